"""SVC: a count of samples, then rows of x, y, time, button[, azimuth, altitude, pressure].

Nothing in a file names its dialect, so the values do:

- SVC2004: button 0 marks a stroke's first sample, and so has pressure.
- PaHaW: button 0 is hover, and y comes before x.
- BDALab's later files: button 0 is hover, and x comes first, in millimetres if it has fractions.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stream_seg.adapters.readers import rows, table
from stream_seg.adapters.readers.cells import Cells
from stream_seg.adapters.readers.columns import Column, as_given, choose
from stream_seg.adapters.readers.row_arrays import Rows
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.table_layout import Layout
from stream_seg.ink.samples import InkBatch

_NAMES = ["x", "y", "time", "down", "-", "-", "pressure"]
# PaHaW was recorded on a Wacom Intuos 4, which has no higher pressure.
_PAHAW_PRESSURE = 2047


def read(source: Source) -> Iterator[InkBatch]:
    lines, text = table.opening(source)
    (count_line, count), (_, first), *_ = [row for row in enumerate(lines, 1) if row[1].strip()]
    width = len(first.split())
    names, given = _NAMES[:width], source.options.columns
    try:
        if given is not None:  # the columns that it leaves off keep their usual names
            names = [*given.split(","), *names[given.count(",") + 1 :]]
        columns = choose(names) if given is None else as_given(names, width)
    except ValueError as error:
        raise source.error(None, error) from None
    blocks = [*table.blocks(source, Layout(" ", width, columns, count_line, ragged=False), text)]
    found = np.concatenate([block.lines for block in blocks])
    if len(found) < int(count) and not any(block.losses for block in blocks):
        raise source.error(int(found[-1]), f"ends after {len(found)} of its {int(count)} samples")
    values = {c.role: np.concatenate([b.cells[c].numbers for b in blocks]) for c in columns}

    lifted, pressure = values.get("down", np.ones(1)) == 0, values.get("pressure")
    marks_starts = pressure is None or (lifted[0] and np.mean(pressure[lifted] > 0) > 0.5)
    in_millimetres = any((np.floor(values[axis]) < values[axis]).any() for axis in "xy")
    changes: dict[str, dict] = {"time": {} if in_millimetres else {"unit": "ms"}}
    notes: tuple[str, ...] = ()
    if given is None and not (marks_starts or in_millimetres):
        x_first, notes = _order(values["x"][~lifted], values["y"][~lifted], values["pressure"])
        if not x_first:
            changes |= {"x": {"role": "y", "name": "y"}, "y": {"role": "x", "name": "x"}}

    def as_meant(block: Rows) -> Rows:
        cells: dict[Column, Cells] = {}
        for column, found in block.cells.items():
            if column.role == "down" and marks_starts:
                column, found = column._replace(role="first"), Cells(1.0 * (found.numbers == 0))
            cells[column if column.unit else column._replace(**changes.get(column.role, {}))] = (
                found
            )
        return replace(block, cells=cells)

    like = source.drawing([], unit="mm" if in_millimetres else None, y_up=True, notes=notes)
    return rows.batches(source, map(as_meant, blocks), like, whole_strokes="down" in values)


def _order(
    first: np.ndarray, second: np.ndarray, pressure: np.ndarray
) -> tuple[bool, tuple[str, ...]]:
    """Whether x is the first column of whole numbers, and a note where that is an assumption."""
    if (pressure > _PAHAW_PRESSURE).any():
        return True, ()
    if _advance(first) > 2 * np.ptp(second) if len(first) else False:
        cause = "SVC was read with x first, since the writing advances along that column"
        return True, (f"{cause}; if it is mirrored, give --columns y,x",)
    return False, ("SVC was read with y first, as in PaHaW; if it is mirrored, give --columns x,y",)


def _advance(values: np.ndarray) -> float:
    """How far a straight line through the values in order rises from its start to its end."""
    share = np.linspace(-0.5, 0.5, len(values))
    with np.errstate(all="ignore"):
        return float(12 * np.mean(share * (values - values.mean())))
