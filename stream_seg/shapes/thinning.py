"""A copy of a stroke that never outgrows a fixed number of samples."""

import math

import numpy as np

from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import norm, squared_distance

# Five seconds of a fast pen, in 16 kB. Most shapes are therefore fitted to all their samples.
CAPACITY = 1024


@routine
def _add(
    point: complex, kept: np.ndarray, count: int, merged: int, spacing: float
) -> tuple[int, int]:
    """Keep the point, or merge it into the last one kept, which is the mean of `merged`."""
    if count and squared_distance(point, kept[count - 1]) <= spacing * spacing:
        kept[count - 1] += (point - kept[count - 1]) * (1 / (merged + 1))
        return count, merged + 1
    kept[count] = point
    return count + 1, 1


@kernel
def thin(
    points: np.ndarray, kept: np.ndarray, count: int, merged: int, spacing: float
) -> tuple[int, int, float]:
    """Add points to `kept[:count]`, averaging each run that stays within `spacing`.

    At CAPACITY the spacing widens so that at least half of the copy goes. Returns the last three
    arguments anew; or, with nothing changed, the count −1 − i if point i is not finite.
    """
    for i in range(len(points)):
        if not (math.isfinite(points[i, 0]) and math.isfinite(points[i, 1])):
            return -1 - i, merged, spacing
    for i in range(len(points)):
        count, merged = _add(complex(points[i, 0], points[i, 1]), kept, count, merged, spacing)
        if count == CAPACITY:
            length = 0.0
            for j in range(1, CAPACITY):
                length += norm(kept[j] - kept[j - 1])
            count, spacing = count - CAPACITY, 2 * length / CAPACITY
            for j in range(CAPACITY):
                count, merged = _add(kept[j], kept, count, merged, spacing)
    return count, merged, spacing
