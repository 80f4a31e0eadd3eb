"""The fields of a `segment` event as columns, from which JSON and tables are written."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stream_seg.ink.chains import KIND_NAMES, KINDS, ROW_NAMES
from stream_seg.ink.drawing import legible
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segment_kinds import CONIC_TYPES, conic_types


class Coded(NamedTuple):
    """A column of few values: row i holds `values[codes[i]]`."""

    values: Sequence[Any]
    codes: np.ndarray


Column = np.ndarray | Coded | str | float | bool | None
"""Numbers with NaN for what is unknown, coded values, or one value for every row."""


def name_columns(ink: InkBatch, drawings: np.ndarray) -> dict[str, Column]:
    """What names each row's drawing."""
    sources = ink.sources and Coded([*map(legible, ink.sources)], drawings)
    return {
        "drawing": Coded([*map(legible, ink.ids)], drawings),
        "label": Coded([label and legible(label) for label in ink.labels], drawings),
        "source": sources or legible(ink.shared.source),
        "unit": ink.shared.unit,
    }


class Field(NamedTuple):
    name: str
    values: np.ndarray | Coded
    """A number, a pair or a name for each row that has the field."""
    rows: np.ndarray | None = None
    """Those rows, unless all have it."""


def geometry_fields(rows: np.ndarray) -> Iterator[Field]:
    """Those that say which curve a segment is, in the event's order."""
    kinds = rows["kind"].copy()
    yield Field("index", rows["index"])
    yield Field("kind", Coded(KIND_NAMES, kinds))
    yield from (Field(name, rows[name]) for name in ("first", "last", "start", "end"))
    for number, kind in enumerate(KINDS):
        own = np.flatnonzero(kinds == number)
        for name in kind.geometry:
            if name == "conic_type":
                yield Field(name, Coded(CONIC_TYPES, conic_types(rows["weight"][own])), own)
            else:
                yield Field(name, rows[ROW_NAMES.get(name, name)][own], own)
