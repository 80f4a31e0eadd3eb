"""Naming the values of samples that JSON gives as bare lists, such as [[x, y, t], …]."""

import numpy as np

from stream_seg.adapters.readers.columns import as_given, role_of
from stream_seg.adapters.readers.json_nested import Trace, is_number
from stream_seg.adapters.readers.options import UNUSED_COLUMNS
from stream_seg.adapters.readers.source import Source

_MOST_VALUES = 4  # x, y, time and pressure


def name_values(source: Source, traces: list[Trace], notes: list[str]) -> None:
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
        try:
            as_given(names := source.options.columns.split(","), width)
        except ValueError as error:
            raise source.error(None, error) from None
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
