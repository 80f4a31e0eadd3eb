"""The engine's state is NumPy records, each declared as a class in the module that works on it.

Compiled code reads a record's fields as attributes. The classes are never instantiated.
"""

import functools
from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

Index = Annotated[int, "of a probe"]
"""Such fields are renumbered when probes that no chain needs are dropped."""
NOBODY = -1


class Record:
    """An array field is `Annotated[list[T], length]` or `Annotated[np.ndarray, *shape]`."""


@functools.cache
def dtype_of(kind: Any) -> np.dtype:
    if kind == Index:
        return np.dtype(int, metadata={"is_index": True})
    if get_origin(kind) is Annotated:
        array, *shape = get_args(kind)
        (element,) = get_args(array) or (float,)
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
