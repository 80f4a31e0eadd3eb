"""How far samples lie from the segments that stand for them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.engine.rows import ARC_ROW, CONIC_ROW, LINE_ROW
from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import (
    cross,
    dot,
    norm,
    scaled,
    squared_distance,
    squared_distance_to_edge,
)
from stream_seg.models.points import as_points
from stream_seg.segment_kinds import Arc, Conic, Segment

_CURVE = np.dtype(
    [
        ("kind", int),
        ("first", int),
        ("last", int),
        ("start", complex),
        ("end", complex),
        ("control", complex),
        ("sweep_or_weight", float),
    ]
)
# A conic is halved until it bulges by this share of the distance sought, or of its own size.
_FLAT, _NEGLIGIBLE = 5e-4, 1e-12
_DEEPEST = 64  # each halving quarters the bulge, so about 25 are ever needed


def segment_errors(points: ArrayLike, segments: Sequence[Segment]) -> np.ndarray:
    """A row a segment: the largest and the RMS distance of its samples from it."""
    points = as_points(points)
    if any(not 0 <= piece.first <= piece.last < len(points) for piece in segments):
        raise ValueError(f"the segments are not those of these {len(points)} samples")
    table = np.array([_row(piece) for piece in segments], _CURVE)
    errors = np.empty((len(segments), 2))
    _measure(np.require(points, requirements="W"), table, errors, np.empty((_DEEPEST, 4), complex))
    return errors


def _row(piece: Segment) -> tuple[complex, ...]:
    common = (piece.first, piece.last, complex(*piece.start), complex(*piece.end))
    if isinstance(piece, Arc):
        return (ARC_ROW, *common, complex(*piece.center), piece.sweep)
    if isinstance(piece, Conic):
        return (CONIC_ROW, *common, complex(*piece.shoulder), piece.weight)
    return (LINE_ROW, *common, complex(*piece.end), 0.0)


@routine
def _from_arc(point: complex, end: complex, center: complex, sweep: float) -> float:
    angle = math.atan2(cross(-center, point - center), dot(-center, point - center))
    if (angle if sweep > 0 else -angle) % (2 * math.pi) > abs(sweep):
        return min(norm(point), norm(point - end))
    return abs(dot(point, point - 2 * center)) / (norm(point - center) + norm(center))


@routine
def _from_conic(
    point: complex, end: complex, shoulder: complex, w: float, stack: np.ndarray
) -> float:
    """Halve the conic again and again, leaving out the parts that cannot be the nearest."""
    least, pending = min(norm(point), norm(point - end)), 1
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0j, shoulder, end, complex(w)
    while pending:
        pending -= 1
        a, shoulder, b = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        w, middle = stack[pending, 3].real, scaled(a + b, 0.5)
        rise, from_chord = shoulder - middle, math.sqrt(squared_distance_to_edge(point, a, b))
        bulge = norm(rise) if w >= 0 else math.inf  # beyond a half ellipse it overhangs its chord
        if not from_chord - bulge < least:
            continue
        if bulge < _FLAT * from_chord + _NEGLIGIBLE or pending + 2 > _DEEPEST:
            least = min(least, from_chord)
            continue
        least = min(least, norm(point - shoulder))
        if squared_distance(point, b) > squared_distance(point, a):
            a, b = b, a  # the nearer half goes on top
        half = math.sqrt((1 + w) / 2)
        above, aside = middle + scaled(rise, (0.5 + half) / (1 + half)), scaled(b - a, 0.25 / half)
        for part in ((a, above - aside, shoulder), (shoulder, above + aside, b)):
            stack[pending, 0], stack[pending, 1], stack[pending, 2] = part
            stack[pending, 3] = half
            pending += 1
    return least


@kernel(_nrt=False)
def _measure(points: np.ndarray, table: np.ndarray, errors: np.ndarray, stack: np.ndarray) -> None:
    for k, curve in enumerate(table):
        first, last, start = curve.first, curve.last, curve.start
        end, control = curve.end - start, curve.control - start
        # Measured in the segment's own size, so that no square overflows at any scale.
        size = abs(control) or abs(complex(points[first, 0], points[first, 1]) - start) or 1.0
        end, control = scaled(end, 1 / size), scaled(control, 1 / size)
        largest = squares = 0.0
        for i in range(first, last + 1):
            point = scaled(complex(points[i, 0], points[i, 1]) - start, 1 / size)
            if curve.kind == ARC_ROW:
                distance = _from_arc(point, end, control, curve.sweep_or_weight)
            elif curve.kind == CONIC_ROW:
                distance = _from_conic(point, end, control, curve.sweep_or_weight, stack)
            else:
                distance = math.sqrt(squared_distance_to_edge(point, 0j, end))
            largest, squares = max(largest, distance), squares + distance * distance
        errors[k, 0], errors[k, 1] = largest * size, math.sqrt(squares / (last - first + 1)) * size
