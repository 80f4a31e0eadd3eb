"""Paths, and the steps that draw them, as arrays that compiled code can walk."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stream_seg.models.jit import routine

# As NumPy integers, because Numba compiles a routine again for each plain one that it is given.
MOVE, LINE, QUADRATIC, CUBIC, ARC = np.arange(5)
NONE: Any = np.int64(0)
"""A count of zero, likewise."""

STEP = np.dtype(
    [
        ("verb", int),
        ("end", complex),
        ("first", complex),  # a Bézier control, or an arc's two radii
        ("second", complex),  # another; or the tilt of an arc's axis, and the sign of its turn
        ("strain", float),  # how far, as a share of themselves, an arc's radii may be rounded
    ]
)
"""Measured from its path's origin, in units of its path's grid."""

PATH = np.dtype(
    [
        ("rows", int, (2,)),  # from and up to
        ("steps", int, (2,)),
        ("drawing", int),
        ("paint", int),
        ("outlined", bool),  # whether its steps go round the ink, and not along it
        ("width", float),  # as the ink states it, or NaN
        ("pens", float),  # or else its width in the picture's own pens
        ("origin", complex),
        ("grid", float),  # the spacing of the coordinates that will be written
        ("accuracy", float),  # how far the steps may be from the segments, in grid units
    ],
    align=True,
)


@routine
def add(
    steps: np.ndarray, at: int, verb: Any, end: complex, first: complex, second: complex
) -> int:
    """Append a step if there is room, and count it in any case."""
    if at < len(steps):
        step = steps[at]
        step["verb"], step["end"], step["first"], step["second"] = verb, end, first, second
    return at + 1


def filled_by(fill: Callable[..., int], dtype: Any, guess: int, *arguments: Any) -> np.ndarray:
    """Call a kernel that fills an array and returns the room that it needs, until it has that."""
    while (needed := fill(out := np.empty(guess, dtype), *arguments)) > guess:
        guess = needed
    return out[:needed]
