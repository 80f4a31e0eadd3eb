"""Shape snapping: the circle, ellipse, triangle or quadrilateral that a closed stroke means."""

from stream_seg.ink.shape_kinds import Circle, Ellipse, Quadrilateral, Shape, Triangle
from stream_seg.shapes.tracker import ShapeTracker
from stream_seg.shapes.whole import compile_now, find_shape, find_shapes

__all__ = [
    "Circle",
    "Ellipse",
    "Quadrilateral",
    "Shape",
    "ShapeTracker",
    "Triangle",
    "compile_now",
    "find_shape",
    "find_shapes",
]
