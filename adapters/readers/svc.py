"""SVC: a count of samples, then rows of x, y, time, button[, azimuth, altitude, pressure].

The button's lowest bit is the pen's tip, and the others are on its barrel. Nothing in a file names
its dialect, so the values do:

- SVC2004: the tip is off at a stroke's first sample, which has pressure.
- PaHaW: the tip is off in hover, and y comes before x.
- BDALab's later files: likewise, but x comes first, in millimetres if it has fractions.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stream_seg.adapters.readers import rows, table
from stream_seg.adapters.readers.cells import Rows, numbers_and_words
from stream_seg.adapters.readers.columns import as_given, choose
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.table_layout import Layout
from stream_seg.ink.samples import InkBatch

_NAMES = ["x", "y", "time", "down", "-", "-", "pressure"]
# PaHaW was recorded on a Wacom Intuos 4, which has no higher pressure.
_PAHAW_PRESSURE = 2047
_MILLIMETRES = "SVC was taken to be in millimetres, since its coordinates have fractions"


def read(source: Source) -> Iterator[InkBatch]:
    lines, text = table.opening(source)
    (count_line, count), (_, first), *_ = [row for row in enumerate(lines, 1) if row[1].strip()]
    width = len(first.split())
    names, given = _NAMES[:width], source.options.columns
    with source.blamed():
        if given is not None:  # the columns that it leaves off keep their usual names
            names = [*given.split(","), *names[given.count(",") + 1 :]]
        columns = {c.role: c for c in (choose(names) if given is None else as_given(names, width))}
    layout = Layout(" ", width, [*columns.values()], count_line, ragged=False)
    (found,) = table.blocks(source, layout, iter(["".join(text)]))
    if len(found.line) < int(count) and not found.losses:
        cause = f"ends after {len(found.line)} of its {int(count)} samples"
        raise source.error(int(found.line[-1]), cause)
    values = {role: numbers_and_words(found.cells[c])[0] for role, c in columns.items()}
    with np.errstate(all="ignore"):
        return _batches(source, found, values)


def _batches(source: Source, found: Rows, values: dict[str, np.ndarray]) -> Iterator[InkBatch]:
    button, pressure = values.get("down", np.ones(len(found.line))), values.get("pressure")
    off = button % 2 == 0
    marks_starts = pressure is None or 2 * np.count_nonzero(pressure[off] > 0) > off.sum() > 0
    in_millimetres = any((np.floor(values[axis]) < values[axis]).any() for axis in "xy")
    notes: tuple[str, ...] = (_MILLIMETRES,) * in_millimetres
    x_first = True
    if source.options.columns is None and not (marks_starts or in_millimetres):
        x_first, notes = _order(values["x"][~off], values["y"][~off], values["pressure"])
    lifted = off & (button > 0) & (pressure == 0) if marks_starts else off
    cells = {}
    for column, given in found.cells.items():
        if column.role == "down":
            states = 1.0 * ~lifted
            given = (
                states
                if np.isfinite(button).all()
                else np.where(button % 1 == 0, states, np.array(given, object))
            )
        elif column.role == "time" and not (column.unit or in_millimetres):
            column = column._replace(unit="ms")
        elif column.role in ("x", "y") and not x_first:
            other = "x" if column.role == "y" else "y"
            column = column._replace(role=other, name=other)
        cells[column] = given
    like = source.drawing([], unit="mm" if in_millimetres else None, y_up=True, notes=notes)
    block = replace(found, cells=cells, starts=off & marks_starts)
    return rows.batches(source, [block], like, whole_strokes="down" in values)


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
    return float(12 * np.mean(share * (values - values.mean())))
