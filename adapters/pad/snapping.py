"""The tidy segments that a page shows in place of strokes."""

import math
from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np

from stream_seg.figures.drawings import completed_figure
from stream_seg.figures.kinds import CircularArc, StraightLine
from stream_seg.figures.squaring import square_up
from stream_seg.ink.events import Event, ShapeEvent, from_dict
from stream_seg.ink.segment_kinds import Arc, Conic, Line, Point, Segment
from stream_seg.shapes import Circle, Ellipse, Quadrilateral, Shape, Triangle

USUAL_WOBBLE = 0.02
"""Of ink about a rectangle's sides, as a share of its radius. A `shape` event does not say."""

Points = Annotated[list[Point], msgspec.Meta(min_length=1)]


def warm_up() -> None:
    snap(b"[[[0, 0], [9, 0], [9, 9]], [[9, 9], [0, 9], [0, 0]], [[0, 0], [9, 9]]]")


def snap(request: bytes) -> dict[str, Any] | None:
    """The figure that the last of some strokes completes."""
    strokes = [*map(np.array, msgspec.json.decode(request, type=list[Points]))]
    figure = completed_figure(strokes) if strokes else None
    if figure is None:
        return None
    return {
        "shape": figure.shape.kind,
        "strokes": figure.strokes,
        "segments": outline(figure.tidied),
    }


def with_outline(event: Event) -> Event:
    if event["event"] != "shape":
        return event
    typed = from_dict(event)
    assert isinstance(typed, ShapeEvent)
    shape = typed.shape
    if isinstance(shape, Quadrilateral):
        shape = Quadrilateral(square_up(shape.corners, USUAL_WOBBLE)[1] or shape.corners)
    return event | {"segments": outline(shape)}


def outline(shape: Shape) -> list[dict[str, Any]]:
    """A figure as a chain of segments, which stand for no samples."""

    def piece(kind: type[Segment], index: int, *geometry: Any, **more: Any) -> dict[str, Any]:
        start, end, *rest = geometry
        return kind(index, None, None, start, end, None, None, *rest, **more).to_dict()

    match shape:
        case StraightLine(start, end):
            return [piece(Line, 0, start, end)]
        case CircularArc(start, end, center, radius, sweep):
            return [piece(Arc, 0, start, end, center, radius, sweep)]
        case Circle((x, y) as center, radius):
            return [piece(Arc, 0, (x + radius, y), (x + radius, y), center, radius, math.tau)]
        case Ellipse((x, y), (a, b), angle):
            cos, sin = math.cos(angle), math.sin(angle)
            upright = (a, 0.0), (0.0, b), (-a, 0.0), (0.0, -b)
            tips = [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in upright]
            # A conic of weight zero is half an ellipse.
            first = piece(Conic, 0, tips[0], tips[2], tips[1], 0.0)
            return [first, piece(Conic, 1, tips[2], tips[0], tips[3], 0.0, smooth=True)]
    assert isinstance(shape, Triangle | Quadrilateral)
    sides = pairwise([*shape.corners, shape.corners[0]])
    return [piece(Line, index, start, end) for index, (start, end) in enumerate(sides)]
