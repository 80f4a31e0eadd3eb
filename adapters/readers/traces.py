"""Strokes that a file gives as lists, on their way to rows. Values without names get them here."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from stream_seg.adapters.readers import rows
from stream_seg.adapters.readers.cells import Rows
from stream_seg.adapters.readers.columns import as_given, named, role_of, y_runs_up
from stream_seg.adapters.readers.options import UNUSED_COLUMNS
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.samples import InkBatch

_MOST_VALUES = 4  # x, y, time and pressure

Table = dict[str, list[Any]]


@dataclass
class Trace:
    """A list of samples: a stroke, or a recording with its own way to mark them."""

    line: int
    table: Table
    lists: list[list[Any]] = field(default_factory=list)
    """Values without names: a list for each sample or for each axis, to be told from the rest."""
    under: str = ""
    """The field that held it."""
    fields: dict[str, Any] = field(default_factory=dict)
    """What holds for all its samples."""
    origin: tuple[float, float] | None = None

    @property
    def size(self) -> int:
        return max(map(len, self.table.values()), default=0)


@dataclass
class Sketch:
    """The traces of one drawing."""

    traces: list[Trace]
    id: str | None = None
    label: str | None = None
    page: tuple[float, float] | None = None
    background: str | None = None
    left_out: Counter[str] = field(default_factory=Counter)


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def as_rows(source: Source, table: Table, line: np.ndarray, **marks: Any) -> Rows:
    if "down" in table:  # as on a live feed, the pen is down unless a sample says not
        table = table | {"down": [True if state is None else state for state in table["down"]]}
    with source.blamed():
        return Rows({**named(table)}, line, **marks)


def batches(
    source: Source, sketches: list[Sketch], notes: list[str], with_ids: bool, whole_strokes: bool
) -> Iterator[InkBatch]:
    """Without `whole_strokes`, a trace is a recording whose lifts are yet to be found."""
    _name_values(source, [trace for sketch in sketches for trace in sketch.traces], notes)

    def kind(sketch: Sketch) -> tuple[Any, ...]:
        alone = not sketch.traces or sketch.left_out
        return sketch.page, sketch.background, id(sketch) if alone else 0

    for _, (sketch, *alike) in groupby(sketches, kind):
        block, y_up = _rows(source, [sketch, *alike], with_ids)
        like = source.drawing(
            [],
            f"{source.name}:{sketch.id}" if with_ids and not sketch.traces else None,
            label=None if sketch.traces else sketch.label,
            y_up=y_up,
            page=sketch.page,
            background=sketch.background,
            left_out=dict(sketch.left_out),
            notes=tuple(dict.fromkeys(notes)),
        )
        yield from rows.batches(source, [block], like, whole_strokes=whole_strokes)
    notes.clear()


def _rows(source: Source, sketches: list[Sketch], with_ids: bool) -> tuple[Rows, bool]:
    """With whether their y runs up."""
    table: Table = {}
    lines, sizes, firsts, count = [], [], [], 0
    for sketch in sketches:
        first, fields = count, {"drawing": sketch.id if with_ids else None, "label": sketch.label}
        shared = {name: value for name, value in fields.items() if value is not None}
        for trace in sketch.traces:
            size = trace.size
            repeated = {name: [value] * size for name, value in (trace.fields | shared).items()}
            for name, values in (repeated | trace.table).items():
                column = table.setdefault(name, [])
                column += [None] * (count - len(column))
                column += values
            lines.append(trace.line)
            sizes.append(size)
            firsts.append(first)
            count += size
    for column in table.values():
        column += [None] * (count - len(column))
    starts, opens = np.zeros((2, count + 1), bool)
    starts[np.cumsum(sizes, dtype=int)] = opens[firsts] = True
    item = np.arange(count) - np.repeat(firsts, sizes).astype(int) + 1
    line = np.repeat(lines, sizes)
    block = as_rows(source, table, line, item=item, starts=starts[:-1], opens=opens[:-1])
    return block, y_runs_up([*table])


def _name_values(source: Source, traces: list[Trace], notes: list[str]) -> None:
    """Turn each trace's `lists` into columns of its table, and move it to its origin."""
    bare = [trace for trace in traces if trace.lists]
    by_axis = bool(bare) and _by_axis(bare, notes)
    columns = [_columns(source, trace, by_axis) for trace in bare]
    width = max(map(len, columns), default=0)
    if source.options.columns is None:
        names = _guess(source, columns, width)
    elif not bare:
        names = []
        notes.append(UNUSED_COLUMNS)
    else:
        with source.blamed():
            as_given(names := source.options.columns.split(","), width)
    for trace, values in zip(bare, columns, strict=True):
        beside = {n: v for n, v in trace.table.items() if values and len(v) == len(values[0])}
        trace.table, trace.lists = beside | dict(zip(names, values, strict=False)), []
    for trace in traces:
        for name, axis in trace.table.items():
            if trace.origin and role_of(name) in ("x", "y"):
                offset = trace.origin[role_of(name) == "y"]
                axis[:] = [v + offset if is_number(v) else v for v in axis]


def _by_axis(traces: list[Trace], notes: list[str]) -> bool:
    """Whether strokes are [[x…], [y…]] and not [[x, y], …]. All in a file are written alike."""
    counts = {len(trace.lists) for trace in traces}
    sizes = {len(trace.lists[0]) for trace in traces}
    if traces[0].under.startswith("p") or len(counts) > 1 or not 2 <= min(counts) <= _MOST_VALUES:
        return False
    if len(sizes) > 1 or not 2 <= min(sizes) <= _MOST_VALUES:
        return True
    by_axis = min(counts) < min(sizes)
    if min(sizes) > 2 or min(counts) == 2:
        notes.append(f"strokes were read as {'[[x…], [y…]]' if by_axis else '[[x, y], …]'}")
    return by_axis


def _columns(source: Source, trace: Trace, by_axis: bool) -> list[list]:
    lists = trace.lists
    if {*map(type, lists)} != {list}:  # a null among the samples lifts the pen
        lists = [item if type(item) is list else [item] * len(lists[0]) for item in lists]
    if len({*map(len, lists[:2] if by_axis else lists)}) > 1 or (not by_axis and not lists[0][1:]):
        source.damaged(trace.line, "a stroke's lists are not all [x, y] or all of one length")
        return []
    if by_axis:
        return [
            values if len(values) == len(lists[0]) else [None] * len(lists[0]) for values in lists
        ]
    return [*map(list, zip(*lists, strict=True))]


def _guess(source: Source, strokes: list[list[list]], width: int) -> list[str]:
    """After x and y, values that only rise are time, and those from 0 to 1 are pressure."""
    names = ["x", "y"]
    for place in range(2, width):
        try:
            runs = [np.array(stroke[place], float) for stroke in strokes if stroke[place:]]
            values, steps = np.concatenate(runs), np.concatenate([*map(np.diff, runs)])
        except (TypeError, ValueError, OverflowError):
            values = steps = np.array([-1.0])
        is_flag = np.isin(values, (0, 1)).all() and len(np.unique(values)) == 2
        if not is_flag and np.count_nonzero(steps > 0) > 20 * np.count_nonzero(steps < 0):
            name = "time"
        elif not is_flag and not ((values < 0) | (values > 1)).any():
            name = "pressure"
        else:
            name = "?" if steps.any() or is_flag else "-"
        if name == "?" or (name != "-" and name in names):
            example = ",".join([*names, *["-"] * (width - place)])
            raise source.error(
                None,
                f"its samples have {width} values with no names; name them, as in --columns "
                f"{example} (also: time, pressure, down, stroke)",
            )
        names.append(name)
    return names
