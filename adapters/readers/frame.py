"""A table in memory: a data frame, a structured array, or a dict of columns."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from stream_seg.adapters.readers import rows
from stream_seg.adapters.readers.cells import Cells, Rows
from stream_seg.adapters.readers.columns import Column, as_given, choose, y_runs_up
from stream_seg.adapters.readers.options import ReadOptions
from stream_seg.adapters.readers.source import OnDamage, Source
from stream_seg.ink.samples import InkBatch

NAME = "table"


def read(frame: Any, options: ReadOptions, on_damage: OnDamage) -> Iterator[InkBatch]:
    source = Source(NAME, io.BytesIO(), options=options, on_damage=on_damage)
    with source.blamed():
        table = _columns(frame, with_index=options.columns is None)
        names = [name for name, _ in table]
        if options.columns is not None:
            names, width = options.columns.split(","), len(names)
        columns = choose(names) if options.columns is None else as_given(names, width)
        if not {"x", "y"} <= {column.role for column in columns}:
            raise ValueError('no columns are named x and y; name them, as in columns="x,y,-,time"')
        cells: dict[Column, Cells] = {}
        for column in columns:
            values = _array(table[column.position][1])
            if values.dtype.kind in "mM":
                values = (values - np.array(0, values.dtype)) / np.timedelta64(1, "s")
                column = column._replace(unit="s")
            cells[column] = values
        count, *others = {*map(len, cells.values())}
        if others:
            raise ValueError("its columns differ in length")
    block = Rows(cells, np.zeros(count, int), item=np.arange(1, count + 1))
    return rows.batches(source, [block], source.drawing([], y_up=y_runs_up(names)))


def _columns(frame: Any, with_index: bool) -> list[tuple[str, Any]]:
    if hasattr(frame, "items"):  # pandas, or a dict
        table = [(str(name), values) for name, values in frame.items()]
    else:
        names = getattr(frame, "column_names", None) or getattr(frame, "columns", None)
        names = names or getattr(getattr(frame, "dtype", None), "names", None)
        if names is None:
            raise ValueError(f"give a path or a table with named columns (got {type(frame)})")
        table = [(str(name), frame[name]) for name in names]
    levels = getattr(getattr(frame, "index", None), "names", []) if with_index else []
    taken = {None, *(name for name, _ in table)}
    return table + [(str(n), frame.index.get_level_values(n)) for n in levels if n not in taken]


def _array(column: Any) -> np.ndarray:
    if np.ma.isMaskedArray(column):
        return np.where(np.ma.getmaskarray(column), np.array(None), column.data)
    # Without its zone, a pandas time is an array and not a list of objects.
    values = np.asarray(column, "M8[ns]" if getattr(getattr(column, "dtype", 0), "tz", 0) else None)
    if values.ndim != 1:
        raise ValueError("each column must hold one value a row")
    if values.dtype.kind == "O":  # pandas' own missing values cannot be compared
        return np.where([str(value) in ("<NA>", "NaT") for value in values], np.array(None), values)
    return values
