"""What callers pass as points and readings, as arrays of floats; or an error that says why not."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

ROUNDING = 8 * float(np.finfo(float).eps)
"""A coordinate that has been through a few operations is wrong by this share of itself."""

_FLOAT = np.dtype(float)
_SECOND, _EPOCH = np.timedelta64(1, "s"), np.datetime64(0, "s")


def as_points(points: ArrayLike) -> np.ndarray:
    """Samples as a contiguous (n, 2) array of floats."""
    array = points if type(points) is np.ndarray and points.dtype is _FLOAT else _floats(points)
    if array.ndim == 2 and array.shape[1] == 2:
        return np.ascontiguousarray(array)
    if array.shape == (0,):
        return array.reshape(0, 2)
    raise ValueError(f"points must have shape (n, 2), not {array.shape}")


def _floats(points: Any) -> np.ndarray:
    try:
        array = _keeping_masks(points)
        if array.dtype.kind in "mMc":  # which NumPy would cast to something else
            raise TypeError
        floats = np.asarray(array, float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(_fault_in(points)) from None
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        index = np.argwhere(np.atleast_1d(np.ma.getmaskarray(array)))[0, 0]
        raise ValueError(f"sample {index} is masked: leave it out, or end the stroke there")
    return floats


def _keeping_masks(values: Any) -> np.ndarray:
    first = values[0] if isinstance(values, list | tuple) and values else None
    if isinstance(first, np.ndarray) and type(first) is not np.ndarray:
        return np.ma.array(values)
    return np.asanyarray(values)


def as_values(values: Any, count: int, name: str) -> np.ndarray:
    """A reading for each of `count` samples, as contiguous floats with NaN for those missing.

    For the name "time", durations become seconds, and dates seconds since 1970 in UTC.
    """
    if not (type(values) is np.ndarray and values.dtype is _FLOAT):
        try:
            values = _readings(np.asanyarray(values), name == "time")
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{name} must be made of numbers: {error}") from None
    if values.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), not {values.shape}")
    return np.ascontiguousarray(values)


def _readings(array: np.ndarray, timed: bool) -> np.ndarray:
    if type(array) is not np.ndarray:
        return np.where(np.ma.getmaskarray(array), math.nan, _readings(np.asarray(array), timed))
    if array.dtype.kind == "O":
        return np.reshape([_reading(value, timed) for value in array.flat], array.shape)
    if array.dtype.kind in "mM" and timed:
        return (array - _EPOCH if array.dtype.kind == "M" else array) / _SECOND
    if array.dtype.kind in "mMc":
        raise TypeError(f"it holds {array.dtype}")
    return array.astype(float)


def _reading(value: Any, timed: bool) -> float:
    if isinstance(value, np.generic):
        return float(_readings(np.asarray(value), timed))
    if value is None or (value == value) is not True:  # pandas' NA and NaT do not equal themselves
        return math.nan
    if timed and isinstance(value, timedelta):
        return value.total_seconds()
    if timed and isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    return float(value)


def _fault_in(points: object) -> str:
    for index, sample in enumerate(points if isinstance(points, list | tuple) else ()):
        try:
            x, y = map(float, sample)  # noqa: RUF059
        except (TypeError, ValueError, OverflowError):
            return f"points must be pairs of numbers, and sample {index} is not: {sample!r:.60}"
    return f"points must be pairs of numbers in shape (n, 2), not {points!r:.60}"


def checked_points(points: ArrayLike) -> np.ndarray:
    """The points as a finite, writable, C-contiguous (n, 2) array of floats."""
    array = as_points(points).copy()
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:  # quicker than all() on a few hundred
        raise ValueError(f"point {finite.argmin() // 2} is not finite")
    return array
