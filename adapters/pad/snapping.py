"""The tidy segments that a page shows in place of strokes."""

import math
from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from stream_seg.figures.drawings import completed_figure
from stream_seg.figures.kinds import CircularArc, StraightLine
from stream_seg.figures.squaring import square_up
from stream_seg.ink.events import Event, ShapeEvent, from_dict
from stream_seg.ink.segment_kinds import Arc, Conic, Line, Point, Segment
from stream_seg.shapes import Circle, Ellipse, Quadrilateral, Shape

USUAL_WOBBLE = 0.02
"""Of ink about a rectangle's sides, as a share of its radius. A `shape` event does not say."""
STEPS = 360
"""The places round a figure at which one stroke may hand over to another."""
NEAR_A_CORNER = 0.03

Points = Annotated[list[Point], msgspec.Meta(min_length=1)]


def warm_up() -> None:
    snap(b"[[[0, 0], [9, 0], [9, 9]], [[9, 9], [0, 9], [0, 0]], [[0, 0], [9, 9]]]")


def snap(request: bytes) -> dict[str, Any] | None:
    """The figure that the last of some strokes completes."""
    strokes = [*map(np.array, msgspec.json.decode(request, type=list[Points]))]
    figure = completed_figure(strokes) if strokes else None
    if figure is None:
        return None
    shape, inks = figure.tidied, [strokes[number] @ (1, 1j) for number in figure.strokes]
    return {
        "shape": shape.kind,
        "strokes": figure.strokes,
        "segments": outline(shape),
        "parts": [outline(shape, *share) for share in _shares(shape, inks)],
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


def outline(shape: Shape, since: float = 0, until: float = 1) -> list[dict[str, Any]]:
    """A figure, or a share of it, as a chain of segments that stand for no samples."""
    stops = [since, (since + until) / 2, until] if isinstance(shape, Ellipse) else [since, until]
    stops[1:1] = [stop for stop in _corners(shape) if since < stop < until]

    def piece(index: int, a: float, b: float) -> Segment:
        start, middle, end = ((z.real, z.imag) for z in _at(shape, [a, (a + b) / 2, b]).tolist())
        ends = index, None, None, start, end, None, None
        if isinstance(shape, Ellipse):
            return Conic(*ends, middle, round(math.cos(math.pi * (b - a)), 12), smooth=index > 0)
        if isinstance(shape, Circle | CircularArc):
            sweep = math.tau if isinstance(shape, Circle) else shape.sweep
            return Arc(*ends, shape.center, shape.radius, sweep * (b - a))
        return Line(*ends)

    return [piece(k, a, b).to_dict() for k, (a, b) in enumerate(pairwise(stops)) if a < b]


def _corners(shape: Shape) -> list[float]:
    """Their shares of the way round, for two laps."""
    sides = len(getattr(shape, "corners", ()))
    return [corner / sides for corner in range(2 * sides)]


def _at(shape: Any, shares: ArrayLike) -> np.ndarray:
    """Complex points at these shares of the way along. A closed figure goes round again."""
    shares = np.asarray(shares, float)
    turned = np.exp(1j * math.tau * (shares % 1))
    match shape:
        case StraightLine(start, end):
            return np.interp(shares, [0, 1], [complex(*start), complex(*end)])
        case CircularArc(start, _, center, _, sweep):
            arm = complex(*start) - complex(*center)
            return complex(*center) + arm * np.exp(1j * sweep * shares)
        case Circle(center, radius):
            return complex(*center) + radius * turned
        case Ellipse(center, (a, b), angle):
            return complex(*center) + (a * turned.real + 1j * b * turned.imag) * np.exp(1j * angle)
    corners = np.array(shape.corners) @ (1, 1j)
    return np.interp(shares * len(corners), range(len(corners)), corners, period=len(corners))


def _shares(shape: Shape, inks: list[np.ndarray]) -> list[list[float]]:
    """From where to where each stroke draws the figure. Each ends where the next is nearer."""
    places = _at(shape, np.arange(STEPS) / STEPS)
    gaps = [np.array([abs(ink - place).min() for place in places]) for ink in inks]
    middles = [int(abs(places - ink[len(ink) // 2]).argmin()) for ink in inks]
    order = sorted(range(len(inks)), key=middles.__getitem__)
    shares = [[0.0, 1.0] for _ in inks]
    is_open = isinstance(shape, StraightLine | CircularArc) or len(inks) == 1
    for k, (one, other) in enumerate(pairwise(order if is_open else order + order[:1]), 1):
        lap = k // len(inks)
        steps = np.arange(middles[one], middles[other] + lap * STEPS + 1)
        cut = float(steps[(gaps[other] - gaps[one])[steps % STEPS].cumsum().argmax()] / STEPS)
        cut = next((at for at in _corners(shape) if abs(at - cut) < NEAR_A_CORNER), cut)
        shares[one][1], shares[other][0] = cut, cut - lap
    return [[a + (a < 0), b + (a < 0)] for a, b in shares]
