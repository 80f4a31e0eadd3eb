"""A table with a trial a row and lists in its cells, as jsPsych and PsychoPy write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from stream_seg.adapters.readers import json_text, table, traces
from stream_seg.adapters.readers import table_layout as layout
from stream_seg.adapters.readers.columns import plain_name, role_of
from stream_seg.adapters.readers.json_nested import Finder, traces_in
from stream_seg.adapters.readers.source import Source, decoded
from stream_seg.adapters.readers.traces import Sketch, Trace
from stream_seg.ink.samples import InkBatch

_TRIALS_AT_ONCE = 100
# A list of numbers, lists or objects. One that is cut short still has its opening quote.
_LIST = re.compile(r'"?\[\s*(?:[\[{(]|np\.|(?:[-\d.][\d.e+-]*|True|False|nan)\s*(?:[,\]]|$))')
_AS_JSON = str.maketrans("()'", '[]"')
_COUNTER = re.compile(r"trialindex|.*thisn")
# What a PsychoPy mouse saves after its own name.
_MOUSE = {"x": "x", "y": "y_up", "time": "time_s", "leftbutton": "down"}
_UNPRESSED = "a trial in which the mouse's left button was never down has no ink"


def is_study(lines: list[str]) -> bool:
    """Whether a table's ink is in lists within its cells, and not a sample a row."""
    at, separator, names = _header(lines)
    rows = [layout.cells(line, separator) for line in lines[at + 1 : layout.MAX_PREAMBLE]]
    listed = {place for row in rows for place, cell in enumerate(row) if _LIST.match(cell)}
    if header := layout.named_header(lines[:-1]):  # the last may end within a cell
        return any(role_of(name) == "x" and place in listed for place, name in enumerate(header[2]))
    return bool(names and listed) or {"trial_type", "strokes"} <= {*names}


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line, separator and names. A title above it has few cells."""
    top = takewhile(lambda line: not _LIST.search(line), lines[: layout.MAX_PREAMBLE])
    ways = [
        (at, separator, names)
        for at, line in enumerate(top)
        for separator, names in layout.splittings(line)
        if separator != " " and not layout.share_of_numbers(names)
    ]
    wide = (way for way in ways if sum(map(bool, way[2])) > 2)
    return next(wide, ways[0] if ways else (0, ",", []))


def read(source: Source) -> Iterator[InkBatch]:
    if source.options.columns is not None:  # they may name a sample a row, beside the lists
        with suppress(ValueError):
            layout.find_layout(source, decoded(source.head).splitlines()[: layout.MAX_PREAMBLE])
            return table.read(source)
    return _trials(source)


def _trials(source: Source) -> Iterator[InkBatch]:
    lines = source.text().split("\n", layout.MAX_PREAMBLE)
    at, separator, names = _header(lines)
    keys = [n for n in names if role_of(n) == "drawing" or _COUNTER.fullmatch(plain_name(n))]
    label = next((name for name in names if role_of(name) == "label"), "")
    finder, sketches, whole_strokes, line = Finder(source), list[Sketch](), False, at + 2
    for row in layout.marked("\n".join(lines[at + 1 :]), separator).split(layout.ROW):
        cells = dict(zip(names, map(str.strip, row.split(layout.CELL)), strict=False))
        if found := finder.walk(_trial(source, cells, line, finder.notes), line):
            id = ":".join(filter(None, map(cells.get, keys))) or str(line)
            sketches.append(Sketch(traces_in(found), id, cells.get(label) if label else None))
            whole_strokes |= not isinstance(found, Trace)
        if len(sketches) == _TRIALS_AT_ONCE:
            yield from traces.batches(source, sketches, finder.notes, True, whole_strokes)
            sketches = []
        line += row.count("\n") + 1
    yield from traces.batches(source, sketches, finder.notes, True, whole_strokes)


def _trial(source: Source, cells: dict[str, str], line: int, notes: list[str]) -> dict[str, Any]:
    """A row's lists, as the object that JSON would have. A broken one costs the trial."""
    try:
        lists = {n: _list(source, cell, line) for n, cell in cells.items() if _LIST.match(cell)}
    except ValueError as damage:
        source.on_damage(damage)
        return {}
    plain = {plain_name(name): values for name, values in lists.items()}
    owners = [name[:-1] for name in plain if name.endswith("x") and f"{name[:-1]}y" in plain]
    mice = [
        {ours: plain[owner + theirs] for theirs, ours in _MOUSE.items() if owner + theirs in plain}
        for owner in owners
        if owner and {owner + "time", owner + "leftbutton"} & plain.keys()
    ]
    if not all(any(mouse.get("down", [True])) for mouse in mice):
        notes.append(_UNPRESSED)
    return {"strokes": mice} if mice else lists | {"trial_type": cells.get("trial_type")}


def _list(source: Source, cell: str, line: int) -> Any:
    """JSON, or what Python prints for a list, which may name NumPy's types."""
    if '"' not in cell:
        cell = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell).translate(_AS_JSON)
        cell = cell.replace("None", "null").replace("nan", "null")
        cell = cell.replace("True", "true").replace("False", "false")
    return json_text.parse(source, cell.encode(), line)[1][0]
