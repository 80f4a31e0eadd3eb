"""The Numba decorators. With NUMBA_DISABLE_JIT=1, all that they mark runs as plain Python."""

import functools
import gc
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import typeof_impl

from stream_seg.models.kernel_cache import cached, folder_for

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config
_njit: Any = numba.njit

# Division by zero gives inf or NaN, as in NumPy; without that no loop is vectorised.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Leaving out reference counts makes passing an array free. Of the fast-math liberties, only
# fused multiply-add is taken.
_INNER: dict[str, Any] = _OPTIONS | {"_nrt": False, "fastmath": {"contract"}}

variable: Any = np.int64
"""Wraps a constant argument. Numba compiles a routine again for each literal that it is given."""
TRUE: Any = np.bool_(True)
UNTRUE: Any = np.bool_(False)

KERNELS: set[Any] = set()
"""Those of the modules imported so far."""
UNSAVED: list[str] = []
"""Why code could not be saved, each time that it could not."""

_ONCE = "each feature is compiled once, or all by `stream-seg compile`"
_EVERY_TIME = "it is compiled at every start until NUMBA_CACHE_DIR names a writable folder"


def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk."""
    if function is None:
        return functools.partial(kernel, **options)
    if _config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)
    compiled = cached(function, **_OPTIONS | options)
    compiled.compile = functools.partial(_even_if_unsaved, compiled.compile)
    KERNELS.add(compiled)
    return compiled


def _even_if_unsaved(compile: Callable[[Any], Any], signature: Any) -> Any:
    try:
        return compile(signature)
    except OSError as error:  # as on a full disk
        UNSAVED.append(str(error.strerror))
        _say(f"compiled code could not be saved ({error.strerror}); {_EVERY_TIME}")
        return compile(signature)  # which it has by now


def routine(function: Function) -> Function:
    """Compile a function into the kernels that call it. It may not allocate.

    Called from Python, it runs as plain Python.
    """
    return _compiled_for_kernels(function)


def inlined(function: Function) -> Function:
    """A routine of the innermost loops, where a call would cost as much as the work."""
    return _compiled_for_kernels(function, forceinline=True)


def merged(function: Function) -> Function:
    """A routine with one caller and many callees, compiled as part of that caller.

    Numba optimises all that a function calls once more for each level of calls above it.
    """
    return cast(Function, _njit(**_INNER, inline="always")(function))


def _compiled_for_kernels(function: Function, **options: Any) -> Function:
    return function if _config.DISABLE_JIT else cast(Function, _Routine(function, **options))


class _Routine:
    """A function that is compiled for compiled callers, and stays itself for Python's.

    Leaving out the wrapper by which Python would call machine code halves the time to compile.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self.function, self._options = function, options

    @functools.cached_property
    def compiled(self) -> Any:
        """Not made unless a caller has to be compiled: there are hundreds."""
        return _njit(**_INNER, **self._options, no_cpython_wrapper=True)(self.function)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


@typeof_impl.register(_Routine)
def _type_of_routine(routine: _Routine, context: Any) -> Any:
    return numba.typeof(routine.compiled)


class _Announcer(event.Listener):
    """Tells the user why nothing seems to be happening, and rests the collector meanwhile."""

    def __init__(self) -> None:
        self._was_collecting: list[bool] = []

    def on_start(self, compiling: event.Event) -> None:
        if (compiled := compiling.data["dispatcher"]) in KERNELS:
            how_often = _ONCE if folder_for(compiled.py_func) else _EVERY_TIME
            _say(f"compiling stream-seg for this machine, which can take a minute; {how_often}")
            self._was_collecting.append(gc.isenabled())
            gc.disable()  # it would search the compiler's many objects again and again

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] in KERNELS and self._was_collecting.pop():
            gc.enable()


@functools.cache
def _say(message: str) -> None:
    logging.getLogger("stream_seg").warning("%s", message)


event.register("numba:compile", _Announcer())
