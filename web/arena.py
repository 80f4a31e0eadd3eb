"""Arrays in WebAssembly's memory. package/machine.js lends it for the length of a call."""

from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

Address = int

_OPTIONS: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled: Any = numba.njit(**_OPTIONS)
"""Like `routine`, but it may return an array."""


def _imported(name: str, signature: Any) -> Any:
    llvm.add_symbol(name, 1)  # Numba links its code for this machine too, where it is never run
    return types.ExternalFunction(name, signature)


_allocate = _imported("allocate", types.uint32(types.float64))
_give = _imported("give", types.void(types.uint32, types.int32))
keep = _imported("keep", types.void())
"""All that has been allocated is to outlast this call."""


@intrinsic
def _pointer(context: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.int64), build


@compiled
def at(address: Address, shape: Any, dtype: Any = np.float64) -> np.ndarray:
    return numba.carray(_pointer(np.int64(address)), shape, dtype)  # type: ignore[call-arg]


@compiled
def empty(shape: Any, dtype: Any = np.float64) -> np.ndarray:
    size = at(0, shape, dtype).nbytes
    return at(_allocate(float(size)), shape, dtype)


@compiled
def copied(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`target`, which now starts with the bytes of `source`. They go by eights."""
    old = at(source.ctypes.data, source.nbytes // 8, np.int64)
    new = at(target.ctypes.data, len(old), np.int64)
    for k in range(len(old)):
        new[k] = old[k]
    return target


@compiled
def zeros(count: int, dtype: Any) -> np.ndarray:
    array = empty(count, dtype)
    at(array.ctypes.data, array.nbytes, np.uint8).fill(0)
    return array


@compiled
def give(array: np.ndarray) -> None:
    """To the JavaScript that called."""
    _give(array.ctypes.data, len(array))


def allocating(function: Callable[..., Any]) -> Any:
    """Compile a function whose `np.empty` is to be ours."""
    numpy = ModuleType("numpy_in_the_arena")
    vars(numpy).update(vars(np), __name__=numpy.__name__, empty=empty)
    return compiled(FunctionType(function.__code__, function.__globals__ | {"np": numpy}))
