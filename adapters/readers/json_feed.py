"""JSON samples one after another, alone or in lists, as a live pen sends them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from stream_seg.adapters.readers import json_text, rows
from stream_seg.adapters.readers.cells import Rows
from stream_seg.adapters.readers.columns import y_runs_up
from stream_seg.adapters.readers.json_nested import Finder
from stream_seg.adapters.readers.options import UNUSED_COLUMNS
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.traces import Table, as_rows
from stream_seg.ink.samples import InkBatch
from stream_seg.live.samples import Sample
from stream_seg.live.sequence import REMEMBERED, Sequencer


class Feed:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._names: list[str] = []
        self._sequencer = Sequencer()
        self._unheard = deque[Table]()
        self._next: int | None = None
        self._boot: Any = None
        self._missing = self._first_gap = 0

    def batches(self, blocks: Iterable[json_text.Values]) -> Iterator[InkBatch]:
        source = self._source
        for batch in rows.batches(source, (self._rows(*b) for b in blocks), source.drawing([])):
            notes = batch.shared.notes + (UNUSED_COLUMNS,) * bool(source.options.columns)
            if "t" in self._names:  # which a live pen gives in seconds, so that is no assumption
                notes = tuple(note for note in notes if note != rows.CLOCK_NOTES["s"])
            if self._missing:
                gaps = f"seq skips {self._missing:,}, first at line {self._first_gap}"
                notes, self._missing = (*notes, f"{gaps}; no stroke crosses a gap"), 0
            shared = replace(batch.shared, notes=notes, y_up=y_runs_up(self._names))
            yield replace(batch, shared=shared)

    def _rows(self, lines: Sequence[int], values: list[Any]) -> Rows:
        finder = Finder(self._source)
        if (table := finder.samples(values)) is None:
            for at, value in enumerate(values):
                if finder.samples([value]) is None:
                    self._source.damaged(lines[at], "is not a sample, as the first lines are")
                    values[at] = None
            table = finder.samples(values) or {}
        places = np.arange(lines.start, lines.stop) if type(lines) is range else np.array(lines)
        items = None
        if list in map(type, values):
            sizes = [len(value) if type(value) is list else 1 for value in values]
            places = np.repeat(places, sizes)
            items = np.arange(len(places)) - np.repeat(np.cumsum([0, *sizes])[:-1], sizes) + 1
        self._names += [name for name in table if name not in self._names]
        if "down" in self._names:
            table.setdefault("down", [None] * len(places))
        if "boot" in table:
            table.setdefault("seq", [None] * len(places))
        if "seq" not in table or not len(places) or self._follows_on(table):
            return as_rows(self._source, table, places, item=items)
        kept, starts = self._in_sequence(table, places)
        table = {name: [*map(values.__getitem__, kept)] for name, values in table.items()}
        item = None if items is None else items[kept]
        return as_rows(self._source, table, places[kept], item=item, starts=starts)

    def _follows_on(self, table: Table) -> bool:
        """Whether `seq` just counts on. The sequencer then hears of it only if it must later."""
        numbers = table["seq"]
        if "boot" in table and table["boot"].count(self._boot) < len(numbers):
            self._boot = table["boot"][-1]
            return False
        first = numbers[0] if self._next is None else self._next
        if type(first) is not int or first <= self._sequencer.highest:
            return False
        if numbers != [*range(first, first + len(numbers))]:
            return False
        self._next = first + len(numbers)
        self._unheard.append(table)
        while sum(len(t["seq"]) for t in self._unheard) - len(self._unheard[0]["seq"]) > REMEMBERED:
            self._unheard.popleft()
        return True

    def _in_sequence(self, table: Table, lines: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The rows that are not redeliveries, and which of them follow a jump in `seq`."""
        while self._unheard:
            self._sequencer.sort(_samples(self._unheard.popleft()))
        samples = _samples(table)
        places = {id(sample): row for row, sample in enumerate(samples)}
        kept, starts = [], []
        for jump, run in self._sequencer.sort(samples):
            found = [places[id(sample)] for sample in run if id(sample) in places]
            if jump > 0 and found:
                self._first_gap = self._first_gap if self._missing else int(lines[found[0]])
                self._missing += jump
            kept += found
            starts += [jump != 0 and row == found[0] for row in found]
        self._next = self._sequencer.expected
        return kept, np.array(starts, bool)


def _samples(table: Table) -> list[Sample]:
    """As much of each row as tells a redelivery from new ink."""

    def column(name: str, default: Any, kind: Any = float) -> Iterable[Any]:
        for value in table.get(name) or repeat(None, len(table["seq"])):
            usable = isinstance(value, int | float) and abs(value) <= 2**62
            yield kind(value) if usable else default

    fields = (("x", 0), ("y", 0), ("t", None), ("pressure", None), ("down", True, bool))
    counts = (column(name, None, int) for name in ("seq", "boot"))
    return [*map(Sample, *(column(*field) for field in fields), *counts)]
