"""The engine's state is NumPy records, each declared as a class in the module that works on it.

Compiled code reads a record's fields as attributes. The classes are never instantiated.
"""

import functools
import operator
from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

Index = Annotated[int, "of a probe"]
"""Such fields are renumbered when probes that no chain needs are dropped."""
NOBODY = -1


class Record:
    """An array field is `Annotated[list[T], length]`, or `Annotated[np.ndarray, *shape]`
    with a type before the shape unless it is float.
    """


@functools.cache
def dtype_of(kind: Any) -> np.dtype:
    if kind == Index:
        return np.dtype(int, metadata={"is_index": True})
    if get_origin(kind) is Annotated:
        array, *shape = get_args(kind)
        (element,) = get_args(array) or (float if isinstance(shape[0], int) else shape.pop(0),)
        return np.dtype((dtype_of(element), tuple(shape)))
    if not issubclass(kind, Record):
        return np.dtype(kind)
    fields = get_type_hints(kind, include_extras=True).items()
    return np.dtype([(name, dtype_of(field)) for name, field in fields], align=True)


def records(kind: Any, count: int) -> np.ndarray:
    """Zeroed records, whose fields plain Python can also read as attributes."""
    return np.zeros(count, (np.record, kind if isinstance(kind, np.dtype) else dtype_of(kind)))


def index_offsets(dtype: np.dtype, start: int = 0) -> Iterator[int]:
    """Where, in bytes, a record holds each `Index`."""
    for offset in range(start, start + dtype.itemsize, dtype.base.itemsize):
        if dtype.base.metadata:
            yield offset
        for field, within, *_ in (dtype.base.fields or {}).values():
            yield from index_offsets(field, offset + within)


def copy(target: Any, source: Any) -> None:
    """Copy a record. Numba's own assignment goes byte by byte, which is slow to compile."""
    for name in source.dtype.names:
        target[name] = source[name]


@type_callable(copy)
def _type_of_copy(context: Any) -> Any:
    return lambda target, source: numba.none if target == source else None


@lower_builtin(copy, numba.types.Record, numba.types.Record)
def _compile_copy(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    size = context.get_constant(numba.intp, signature.args[0].size)
    target, source = arguments
    cgutils.raw_memmove(builder, target, source, size, 1)
    return context.get_dummy_value()


def item(array: Any, index: int) -> Any:
    """`array[index]`, without the test for a negative index."""
    return array[index]


@type_callable(item)
def _type_of_item(context: Any) -> Any:
    return lambda array, index: array.dtype


@lower_builtin(item, numba.types.Array, numba.types.Integer)
def _compile_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    unsigned = signature.return_type(signature.args[0], numba.uint64)
    return context.get_function(operator.getitem, unsigned)(builder, arguments)
