"""Calling compiled code quickly, and saying why it refuses a sample."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

NOTHING = np.empty((0, 2))


def entry_point(kernel: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel for arguments like these, or of these Numba types, which it does not check.

    Numba's dispatch on the types of arguments takes longer than a sample does.
    """
    if not hasattr(kernel, "compile"):  # as under NUMBA_DISABLE_JIT
        return kernel
    types = [one if isinstance(one, numba.types.Type) else numba.typeof(one) for one in examples]
    return kernel.compile(tuple(types))


class BadStroke(ValueError):
    """One stroke of a batch is refused: `stroke` is its number, and `cause` says why."""

    def __init__(self, stroke: int, cause: str) -> None:
        super().__init__(stroke, cause)
        self.stroke, self.cause = stroke, cause

    def __str__(self) -> str:
        return f"stroke {self.stroke}: {self.cause}"
