"""Shapes for whole strokes, one or many at a time."""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.ink.shape_kinds import Circle, Ellipse, Quadrilateral, Shape, Triangle
from stream_seg.models.points import as_points
from stream_seg.shapes.choice import CIRCLE, ELLIPSE, FOUND, ROOM, TRIANGLE, recognise

# As records, whose fields are attributes in plain Python too.
_ROOM, _FOUND = np.dtype((np.record, ROOM)), np.dtype((np.record, FOUND))


def find_shape(points: ArrayLike) -> Shape | None:
    """The shape that one stroke, of shape (n, 2), closes into; None if it is open or a scribble."""
    points = writable(as_points(points))
    shape = shape_of(points, 0.0)
    if shape is None and np.count_nonzero(finite := np.isfinite(points)) < finite.size:
        raise ValueError(f"sample {finite.argmin() // 2} is not finite")
    return shape


def find_shapes(points: np.ndarray, bounds: np.ndarray) -> dict[int, Shape]:
    """The shapes of many strokes, by number. Stroke i is `points[bounds[i] : bounds[i + 1]]`.

    A stroke with a sample that is not finite has none.
    """
    return {stroke: shape for stroke, shape, _ in priced_shapes(points, bounds)}


def priced_shapes(points: np.ndarray, bounds: np.ndarray) -> list[tuple[int, Shape, float]]:
    """The number of each stroke that has a shape, that shape, and the length of its message."""
    points, bounds = writable(as_points(points)), np.array(bounds, np.int64)
    found = np.empty(len(bounds), _FOUND)
    found = found[: recognise(points, bounds, 0.0, np.empty(1, _ROOM), found)]
    pen_downs = points[bounds[found["stroke"]]].view(complex).ravel()
    shapes = map(_shape, found["figure"].tolist(), found["values"].tolist(), pen_downs.tolist())
    return list(zip(found["stroke"].tolist(), shapes, found["length"].tolist(), strict=True))


def shape_of(points: np.ndarray, thinned: float) -> Shape | None:
    """The shape of one stroke whose samples have been thinned to this spacing."""
    found = np.empty(1, _FOUND)
    if not recognise(points, np.array((0, len(points))), thinned, np.empty(1, _ROOM), found):
        return None
    return _shape(found["figure"].item(), found["values"][0].tolist(), complex(*points[0].tolist()))


def writable(points: np.ndarray) -> np.ndarray:
    """Numba would compile again for a read-only array."""
    return points if points.flags.writeable else points.copy()


def compile_now() -> None:
    """Compile or load all that shapes need, so that the first pen-up does not wait for it."""
    find_shape([(0, 0)])


def _shape(figure: int, values: list[complex], pen_down: complex) -> Shape:
    if figure == CIRCLE:
        center, a, b, c, d = values[:5]
        radius, xx, xy, xr, yy, yr, rr = a.real, a.imag, b.real, b.imag, c.real, c.imag, d.real
        covariance = (xx, xy, xr), (xy, yy, yr), (xr, yr, rr)
        return Circle((center.real, center.imag), radius, covariance)
    if figure == ELLIPSE:
        center, axes, direction = values[:3]
        angle = cmath.phase(direction) % math.pi
        return Ellipse((center.real, center.imag), (axes.real, axes.imag), angle)
    corners = values[:figure]
    distances = [abs(corner - pen_down) for corner in corners]
    first = distances.index(min(distances))
    ordered = tuple([(corner.real, corner.imag) for corner in corners[first:] + corners[:first]])
    return Triangle(ordered) if figure == TRIANGLE else Quadrilateral(ordered)
