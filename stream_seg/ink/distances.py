"""How long segments are, and how far points lie from them."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.models.course import course_of, rescaled, size_of
from stream_seg.models.course_measures import distance_from, length_of, turning_of
from stream_seg.models.jit import kernel

if TYPE_CHECKING:  # or each edit to it would compile these kernels again
    from stream_seg.ink.chains import Chains


def chain_errors(
    points: np.ndarray, bounds: np.ndarray, chains: "Chains", tolerances: ArrayLike = math.inf
) -> np.ndarray:
    """The largest and the RMS distance of each row's samples; NaN if its stroke has none.

    On the grid a joint may stand between two samples. So a `first` sample that is over its
    stroke's tolerance from the joint counts only for the row before.
    """
    return _errors(points, bounds, chains, tolerances, exact=True)


def worst_error(
    points: np.ndarray, bounds: np.ndarray, chains: "Chains", tolerances: np.ndarray
) -> tuple[float, float]:
    """The largest share of its stroke's tolerance by which a sample misses, and that distance.

    This is quicker than `chain_errors`, since most samples are soon seen not to be the worst.
    """
    if not len(chains.rows):
        return 0.0, 0.0
    limits = tolerances[chains.rows["stroke"]]
    distances = _errors(points, bounds, chains, tolerances, exact=False)[:, 0]
    row = (distances / limits).argmax()
    return float(distances[row] / limits[row]), float(distances[row])


def strokes_near(chains: "Chains", point: complex, distance: float) -> np.ndarray:
    near = np.zeros(len(chains), bool)
    _mark_near(chains.rows, point, distance, near)
    return np.flatnonzero(near)


def lengths_and_turnings(rows: np.ndarray) -> np.ndarray:
    """Two columns for rows of type SEGMENT."""
    table = np.empty((len(rows), 2))
    _measure_shapes(rows, table)
    return table


def _errors(
    points: np.ndarray, bounds: np.ndarray, chains: "Chains", tolerances: ArrayLike, exact: bool
) -> np.ndarray:
    points, bounds = np.require(points, float, ["C", "W"]), np.require(bounds, np.int64, ["C", "W"])
    errors, limits = np.empty((len(chains.rows), 2)), np.full(len(chains), tolerances, float)
    if not _measure_errors(points, bounds, chains.rows, limits, exact, errors):
        raise ValueError(f"the segments are not those of these {len(points)} samples")
    return errors


@kernel(nogil=True, _nrt=False)
def _measure_shapes(rows: np.ndarray, table: np.ndarray) -> None:
    for k in range(len(rows)):
        course = course_of(rows[k])
        table[k, 0], table[k, 1] = length_of(course), turning_of(course)


@kernel(nogil=True, _nrt=False)
def _mark_near(rows: np.ndarray, point: complex, distance: float, near: np.ndarray) -> None:
    for row in rows:
        course = course_of(row)
        size, away = size_of(course), point - course.start
        # A curve stays within its size of its start, but for an ellipse that is nearly closed.
        reach = size if course.sweep or course.weight >= 0 else size / (1 + course.weight)
        if near[row["stroke"]] or max(abs(away.real), abs(away.imag)) > distance + reach:
            continue
        if abs(away) <= distance:
            near[row["stroke"]] = True
        elif size:
            course = rescaled(course, course.start, size)
            near[row["stroke"]] = distance_from(course, away * (1 / size), 0.0) * size <= distance


@kernel(nogil=True, _nrt=False, fastmath={"contract"})
def _measure_errors(
    points: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    limits: np.ndarray,
    exact: bool,
    errors: np.ndarray,
) -> bool:
    """Unless all are to be `exact`, only the error that is the largest share of its limit is."""
    worst = 0.0
    for k in range(len(rows)):
        row = rows[k]
        offset, course = bounds[row["stroke"]], course_of(row)
        first, last, start = offset + row["first"], offset + row["last"], course.start
        if offset == bounds[row["stroke"] + 1]:
            errors[k, 0] = errors[k, 1] = math.nan
            continue
        if not offset <= first <= last < bounds[row["stroke"] + 1]:
            return False
        limit = limits[row["stroke"]]
        if row["index"] and abs(complex(points[first, 0], points[first, 1]) - start) > limit:
            first += 1
        # Measured in the segment's own size, so that no square overflows at any scale.
        size = size_of(course)
        for i in range(first, last + 1 if size == 0 else first):
            size = max(size, abs(points[i, 0] - start.real), abs(points[i, 1] - start.imag))
        size = size or 1.0
        course, enough = rescaled(course, start, size), worst * limit / size if worst else 0.0
        largest = squares = 0.0
        for i in range(first, last + 1):
            point = (complex(points[i, 0], points[i, 1]) - start) * (1 / size)
            distance = distance_from(course, point, enough)
            largest, squares = max(largest, distance), squares + distance * distance
        errors[k, 0] = largest * size
        errors[k, 1] = math.sqrt(squares / max(last - first + 1, 1)) * size
        if not exact:
            worst = max(worst, errors[k, 0] / limit)
    return True
