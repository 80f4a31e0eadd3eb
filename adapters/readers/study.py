"""A table with a trial a row and lists in its cells, as jsPsych and PsychoPy write."""

import re
from collections.abc import Iterator
from typing import Any

from stream_seg.adapters.readers import json_text, traces
from stream_seg.adapters.readers.columns import plain_name, role_of
from stream_seg.adapters.readers.json_nested import Finder, traces_in
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.table_layout import (
    CELL,
    LIST,
    MAX_PREAMBLE,
    ROW,
    marked,
    study_header,
)
from stream_seg.adapters.readers.traces import Sheet, Trace
from stream_seg.ink.samples import InkBatch

_TRIALS_AT_ONCE = 100
_COUNTER = re.compile(r"trialindex|.*thisn")
# What a PsychoPy mouse saves after its own name.
_MOUSE = {"x": "x", "y": "y_up", "time": "time_s", "leftbutton": "down"}
_UNPRESSED = "a trial in which the mouse's left button was never down has no ink"
_AS_JSON = str.maketrans("()'", '[]"')


def read(source: Source) -> Iterator[InkBatch]:
    *top, _ = lines = source.text().split("\n", MAX_PREAMBLE)
    at, separator, header = study_header(top)
    finder, sheets, whole_strokes, line = Finder(source), list[Sheet](), False, at + 2
    for row in marked("\n".join(lines[at + 1 :]), separator).split(ROW):
        cells = dict(zip(header, map(str.strip, row.split(CELL)), strict=False))
        try:
            trial = _trial(source, cells, line, finder.notes)
        except ValueError as damage:
            source.on_damage(damage)
            trial = {}
        if found := finder.walk(trial, line):
            keys = [
                v
                for n, v in cells.items()
                if role_of(n) == "drawing" or _COUNTER.fullmatch(plain_name(n))
            ]
            label = next((v for name, v in cells.items() if role_of(name) == "label"), None)
            sheets.append(Sheet(traces_in(found), ":".join(filter(None, keys)) or str(line), label))
            whole_strokes |= not isinstance(found, Trace)
        if len(sheets) == _TRIALS_AT_ONCE:
            yield from traces.batches(source, sheets, finder.notes, True, whole_strokes)
            sheets = []
        line += row.count("\n") + 1
    yield from traces.batches(source, sheets, finder.notes, True, whole_strokes)


def _trial(source: Source, cells: dict[str, str], line: int, notes: list[str]) -> dict[str, Any]:
    """A row's lists, as the object that JSON would have."""
    lists = {name: _list(source, cell, line) for name, cell in cells.items() if LIST.match(cell)}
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
