"""Runs of items that lie end to end: run r is from `bounds[r]` up to `bounds[r + 1]`.

So lie a batch's drawings among its strokes, and its strokes among their samples and segments.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def bounds_of(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    bounds = np.zeros(len(sizes) + 1, np.int64)
    bounds[1:] = sizes
    return np.add.accumulate(bounds)


def joined_bounds(parts: Iterable[np.ndarray]) -> np.ndarray:
    return bounds_of(np.concatenate([bounds[1:] - bounds[:-1] for bounds in parts]))


def run_of_each(bounds: np.ndarray) -> np.ndarray:
    """The run that each item is in."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def taken(bounds: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items of the chosen runs in turn, and the bounds that those runs then have."""
    sizes = bounds[chosen + 1] - bounds[chosen]
    packed = bounds_of(sizes)
    return np.arange(packed[-1]) + (bounds[chosen] - packed[:-1]).repeat(sizes), packed


def groups(bounds: np.ndarray, most: int) -> Iterator[tuple[int, int]]:
    """Ranges of runs that hold at most this many items, or else one run."""
    first = 0
    while first < len(bounds) - 1:
        end = max(first + 1, int(bounds.searchsorted(bounds[first] + most, "right")) - 1)
        yield first, end
        first = end


def joined_lists(
    lists: Sequence[Sequence[Item | None] | None], sizes: Iterable[int]
) -> list[Item | None] | None:
    """Columns end to end. None stands for one that holds nothing else."""
    if not any(lists):
        return None
    pairs = zip(lists, sizes, strict=True)
    return [*chain.from_iterable(column or repeat(None, size) for column, size in pairs)]


def joined_readings(arrays: Sequence[np.ndarray | None], sizes: Iterable[int]) -> np.ndarray | None:
    """The same for arrays, where None stands for NaN throughout."""
    if all(array is None for array in arrays):
        return None
    pairs = zip(arrays, sizes, strict=True)
    return np.concatenate([np.full(size, np.nan) if one is None else one for one, size in pairs])
