"""Figures of every kind as polylines, so that one piece of geometry serves them all."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_seg.figures.kinds import CircularArc, StraightLine
from stream_seg.ink.shape_kinds import Circle, Ellipse, Polygon, Quadrilateral, Shape, Triangle
from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import cross, dot, squared_distance

# A chord of 4° lies within 0.06% of the radius from its arc.
EDGES = 90
_LAP = np.exp(2j * math.pi * (np.arange(EDGES + 1) % EDGES) / EDGES)


class Outlines(NamedTuple):
    places: np.ndarray
    """Complex, an outline after another. A closed one ends on its first."""
    bounds: np.ndarray
    closed: np.ndarray
    curved: np.ndarray
    lengths: np.ndarray
    widths: np.ndarray
    """Of a closed one, four areas over the length: a circle's diameter. Else the length."""

    def boxes(self, margins: np.ndarray) -> np.ndarray:
        points, starts = self.places.view(float).reshape(-1, 2), self.bounds[:-1]
        low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        return np.hstack([low - margins[:, None], high + margins[:, None]])


def places_on(shape: Shape) -> Sequence[complex] | np.ndarray:
    match shape:
        case StraightLine(start, end):
            return [complex(*start), complex(*end)]
        case Triangle(corners) | Quadrilateral(corners) | Polygon(corners):
            return [complex(*corner) for corner in (*corners, corners[0])]
        case Circle(center, radius):
            return complex(*center) + radius * _LAP
        case Ellipse(center, (major, minor), angle):
            return complex(*center) + np.exp(1j * angle) * (
                major * _LAP.real + 1j * minor * _LAP.imag
            )
        case CircularArc(start, _, center, _, sweep):
            edges = math.ceil(abs(sweep) / math.tau * EDGES)
            turns = np.exp(1j * sweep / edges * np.arange(edges + 1))
            return complex(*center) + (complex(*start) - complex(*center)) * turns
    raise TypeError(f"{shape!r} is not a figure")


def outline_of(shapes: Sequence[Shape]) -> Outlines:
    """There must be a shape."""
    each = [places_on(shape) for shape in shapes]
    counts = np.array([len(places) for places in each])
    places, bounds = np.concatenate(each), np.concatenate([[0], counts.cumsum()])
    spokes = places - places[bounds[:-1]].repeat(counts)
    edges = np.diff(spokes, append=0)
    edges[bounds[1:] - 1] = 0
    lengths = np.add.reduceat(np.abs(edges), bounds[:-1])
    areas = np.abs(np.add.reduceat((spokes.conj() * edges).imag, bounds[:-1])) / 2
    closed = np.array([not isinstance(shape, StraightLine | CircularArc) for shape in shapes])
    widths = np.where(closed, 4 * areas / lengths, lengths)
    curved = np.array([isinstance(shape, Circle | Ellipse | CircularArc) for shape in shapes])
    return Outlines(places, bounds, closed, curved, lengths, widths)


@routine
def nearest_on(outline: np.ndarray, place: complex) -> tuple[float, int, float]:
    """The distance to an outline, below 0 if inside it; and the edge, and share of it, nearest."""
    least, nearest, at, inside = math.inf, 0, 0.0, False
    for i in range(len(outline) - 1):
        edge, offset = outline[i + 1] - outline[i], place - outline[i]
        share = min(max(dot(offset, edge) / dot(edge, edge), 0.0), 1.0)
        square = squared_distance(offset, edge * share)
        if square < least:
            least, nearest, at = square, i, share
        if (outline[i].imag > place.imag) != (outline[i + 1].imag > place.imag):
            inside ^= cross(edge, offset) * edge.imag > 0
    inside &= outline[0] == outline[-1]
    return -math.sqrt(least) if inside else math.sqrt(least), nearest, at


def project(outlines: Outlines, which: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each row of places' distances from its outline, and how many edges along it they lie."""
    return _project(outlines.places, outlines.bounds, which, np.ascontiguousarray(places))


def distances_from(outlines: Outlines, which: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Of each row of places from its outline; below 0 inside a closed one."""
    return project(outlines, which, places)[0]


def distances_from_marks(marks: np.ndarray, which: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Of each row of places from the polyline through its row of `marks`."""
    bounds = np.arange(len(marks) + 1) * marks.shape[1]
    return np.abs(_project(marks.ravel(), bounds, which, np.ascontiguousarray(places))[0])


@kernel(nogil=True)
def _project(
    outlines: np.ndarray, bounds: np.ndarray, which: np.ndarray, places: np.ndarray
) -> np.ndarray:
    out = np.empty((2, len(which), places.shape[1]))
    for row in range(len(which)):
        outline = outlines[bounds[which[row]] : bounds[which[row] + 1]]
        for column in range(places.shape[1]):
            out[0, row, column], edge, share = nearest_on(outline, places[row, column])
            out[1, row, column] = edge + share
    return out
