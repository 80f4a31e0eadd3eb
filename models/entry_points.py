"""Calling compiled code quickly."""

from collections.abc import Callable
from typing import Any

import numba


def entry_point(kernel: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel for arguments like these, or of these Numba types, which it does not check.

    Numba's dispatch on the types of arguments takes longer than a sample does.
    """
    if not hasattr(kernel, "compile"):  # as under NUMBA_DISABLE_JIT
        return kernel
    types = [one if isinstance(one, numba.types.Type) else numba.typeof(one) for one in examples]
    return kernel.compile(tuple(types))
