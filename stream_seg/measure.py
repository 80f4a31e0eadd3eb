"""How long segments are, and how far samples lie from them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.ink.chains import Chains
from stream_seg.ink.segment_kinds import Segment
from stream_seg.models.course import course_of, rescaled, size_of
from stream_seg.models.course_measures import distance_from, length_of, turning_of
from stream_seg.models.jit import kernel
from stream_seg.models.points import as_points


def segment_errors(points: ArrayLike, segments: Sequence[Segment]) -> np.ndarray:
    """A row a segment: the largest and the RMS distance of its samples from it."""
    points = as_points(points)
    return chain_errors(points, np.array([0, len(points)]), Chains.of([segments]))


def chain_errors(points: np.ndarray, bounds: np.ndarray, chains: Chains) -> np.ndarray:
    """The same for many strokes, whose samples run from `bounds[s]` up to `bounds[s + 1]`."""
    return _errors(points, bounds, chains.rows, np.empty(0))


def worst_error(
    points: np.ndarray, bounds: np.ndarray, chains: Chains, tolerances: np.ndarray
) -> tuple[float, float]:
    """The largest share of its stroke's tolerance by which a sample misses, and that distance.

    This is quicker than `chain_errors`, since most samples are soon seen not to be the worst.
    """
    if not len(chains.rows):
        return 0.0, 0.0
    limits = tolerances[chains.rows["stroke"]].astype(float)
    distances = _errors(points, bounds, chains.rows, limits)[:, 0]
    row = (distances / limits).argmax()
    return float(distances[row] / limits[row]), float(distances[row])


def lengths_and_turnings(rows: np.ndarray) -> np.ndarray:
    """Two columns for rows of type SEGMENT."""
    table = np.empty((len(rows), 2))
    _measure_shapes(rows, table)
    return table


def _errors(
    points: np.ndarray, bounds: np.ndarray, rows: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    errors, points = np.empty((len(rows), 2)), np.require(points, float, ["C", "W"])
    if not _measure_errors(points, np.require(bounds, np.int64, ["C", "W"]), rows, limits, errors):
        raise ValueError(f"the segments are not those of these {len(points)} samples")
    return errors


@kernel(nogil=True, _nrt=False)
def _measure_shapes(rows: np.ndarray, table: np.ndarray) -> None:
    for k in range(len(rows)):
        course = course_of(rows[k])
        table[k, 0], table[k, 1] = length_of(course), turning_of(course)


@kernel(nogil=True, _nrt=False, fastmath={"contract"})
def _measure_errors(
    points: np.ndarray, bounds: np.ndarray, rows: np.ndarray, limits: np.ndarray, errors: np.ndarray
) -> bool:
    """Given a limit for each row, only the error that is the largest share of it is exact."""
    worst = 0.0
    for k in range(len(rows)):
        row = rows[k]
        offset, course = bounds[row["stroke"]], course_of(row)
        first, last, start = offset + row["first"], offset + row["last"], course.start
        if not offset <= first <= last < bounds[row["stroke"] + 1]:
            return False
        # Measured in the segment's own size, so that no square overflows at any scale.
        size = size_of(course)
        for i in range(first, last + 1 if size == 0 else first):
            size = max(size, abs(points[i, 0] - start.real), abs(points[i, 1] - start.imag))
        size = size or 1.0
        course, enough = rescaled(course, start, size), worst * limits[k] / size if worst else 0.0
        largest = squares = 0.0
        for i in range(first, last + 1):
            point = (complex(points[i, 0], points[i, 1]) - start) * (1 / size)
            distance = distance_from(course, point, enough)
            largest, squares = max(largest, distance), squares + distance * distance
        errors[k, 0], errors[k, 1] = largest * size, math.sqrt(squares / (last - first + 1)) * size
        if len(limits):
            worst = max(worst, errors[k, 0] / limits[k])
    return True
