"""The SVG of what a page shows. It sends its samples, which always give the same segments."""

import math
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from stream_seg.adapters.writers import as_bytes, sheet
from stream_seg.ink import Drawing, Stroke
from stream_seg.results import SegmentedDrawing, SegmentedStroke
from stream_seg.segment_kinds import Arc, Conic, Line, Point, Segment
from stream_seg.shapes import Circle, Ellipse, Quadrilateral, Shape, Triangle, find_shape
from stream_seg.whole_strokes import segment


class ShownStroke(msgspec.Struct):
    points: Annotated[list[Point], msgspec.Meta(min_length=1)]
    snapped: bool


class ShownDrawing(msgspec.Struct):
    """The fields of a `drawing` event, and the strokes on screen."""

    drawing: str
    label: str | None
    tolerance: float
    unit: Literal["mm"] | None
    y_up: bool
    strokes: list[ShownStroke]


def svg_of(request: bytes, settings: dict[str, Any]) -> bytes:
    shown = sheet.gather(msgspec.json.decode(request, type=list[ShownDrawing]))
    return as_bytes((_segmented(one, settings) for one in shown), "svg")


def _segmented(shown: ShownDrawing, settings: dict[str, Any]) -> SegmentedDrawing:
    strokes = []
    for stroke in shown.strokes:
        points = np.array(stroke.points)
        if stroke.snapped and (shape := find_shape(points)):
            segments = outline(shape)
            # The frame is made to hold the ink, and a shape's corners may lie well outside that.
            points = np.concatenate([piece.at(np.linspace(0, 1, 33)) for piece in segments])
        else:
            segments = segment(points, shown.tolerance, **settings)
        strokes.append(SegmentedStroke(Stroke(points), segments))
    ink = [stroke.ink for stroke in strokes]
    drawing = Drawing(shown.drawing, ink, label=shown.label, unit=shown.unit, y_up=shown.y_up)
    return SegmentedDrawing(drawing, shown.tolerance, strokes)


def outline(shape: Shape) -> list[Segment]:
    """A shape as a closed chain of segments, which stand for no samples in particular."""

    def piece(kind: type[Segment], index: int, start: Point, end: Point, *more: Any) -> Segment:
        return kind(index, 0, 0, start, end, None, None, *more)

    if isinstance(shape, Circle):
        start = (shape.center[0] + shape.radius, shape.center[1])
        return [piece(Arc, 0, start, start, shape.center, shape.radius, math.tau)]
    if isinstance(shape, Ellipse):
        (x, y), (a, b) = shape.center, shape.axes
        cos, sin = math.cos(shape.angle), math.sin(shape.angle)
        upright = (a, 0.0), (0.0, b), (-a, 0.0), (0.0, -b)
        tips = [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in upright]
        # A conic of weight zero is half an ellipse.
        return [piece(Conic, k, tips[2 * k], tips[2 - 2 * k], tips[2 * k + 1], 0.0) for k in (0, 1)]
    assert isinstance(shape, Triangle | Quadrilateral)
    sides = zip(shape.corners, (*shape.corners[1:], shape.corners[0]), strict=True)
    return [piece(Line, index, start, end) for index, (start, end) in enumerate(sides)]
