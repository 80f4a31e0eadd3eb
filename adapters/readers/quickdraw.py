"""Quick, Draw! ndjson: a drawing a line, each stroke [[x…], [y…]] or [[x…], [y…], [ms…]]."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from stream_seg.adapters.readers import json_text
from stream_seg.adapters.readers.channels import SECONDS, forward
from stream_seg.adapters.readers.scanning import split_lists
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.samples import InkBatch

_BLOCK_BYTES = 2**20


class _Record(msgspec.Struct, gc=False):
    drawing: msgspec.Raw = msgspec.Raw(b"0")
    """Left as text, since a Python float for each number would take longer than the engine."""
    key_id: Any = None
    word: Any = None


def read(source: Source) -> Iterator[InkBatch]:
    for lines, values in json_text.values(source, _Record | list[_Record], _BLOCK_BYTES):
        places: Sequence[int | str] = lines
        if {*map(type, values)} != {_Record}:
            pairs = [*_listed(lines, values)]
            places, values = [place for place, _ in pairs], [record for _, record in pairs]
        yield from _batches(source, places, values)


def _listed(lines: Sequence[int], values: list[Any]) -> Iterator[tuple[int | str, _Record]]:
    for line, value in zip(lines, values, strict=True):
        if isinstance(value, list):
            yield from ((f"{line}.{index}", record) for index, record in enumerate(value))
        elif value is not None:
            yield line, value


def _batches(
    source: Source, places: Sequence[int | str], records: list[_Record]
) -> Iterator[InkBatch]:
    if not records:
        return
    ink = _Lists([*map(attrgetter("drawing"), records)])
    if faults := ink.faults():
        first = min(faults)
        yield from _batches(source, places[:first], records[:first])
        for record, cause in sorted(faults.items()):
            line, _, index = str(places[record]).partition(".")
            source.damaged(int(line), f"record {index}: {cause}" if index else cause)
        sound = [record for record in range(first, len(records)) if record not in faults]
        yield from _batches(source, [places[at] for at in sound], [records[at] for at in sound])
        return
    ids, labels = [*map(attrgetter("key_id"), records)], [*map(attrgetter("word"), records)]
    if {*map(type, ids)} != {str}:
        named = zip(ids, places, strict=True)
        ids = [f"{source.name}:{place}" if id is None else str(id) for id, place in named]
    if not {*map(type, labels)} <= {str, type(None)}:
        labels = [None if label is None else str(label) for label in labels]
    yield InkBatch(source.drawing([]), ids, labels, ink.firsts, ink.bounds, ink.points, ink.time())


class _Lists:
    """The `drawing` of many records."""

    def __init__(self, drawings: list[msgspec.Raw]) -> None:
        text = np.frombuffer(b"\0".join([*drawings, b""]), np.uint8)
        most = len(text) // 2 + 1
        numbers, ends = np.empty(most), np.empty((3, most + 1), np.int64)
        ends[:, 0], self._misshapen = 0, np.zeros(len(drawings), bool)
        strokes, lists = split_lists(text, numbers, ends, self._misshapen)
        self.firsts = ends[0, : len(drawings) + 1].copy()
        first_list, self._counts = ends[1, :strokes], np.diff(ends[1, : strokes + 1])
        starts = np.append(ends[2, : lists + 1], [ends[2, lists]] * 3)
        lengths = starts[1:] - starts[:-1]
        self._x, self._y, self._t = (
            np.where(self._counts > axis, lengths[first_list + axis], 0) for axis in range(3)
        )
        self._sizes = sizes = np.minimum(self._x, self._y)
        self.bounds = np.append(0, sizes.cumsum())
        at = np.repeat(starts[first_list] - self.bounds[:-1], sizes) + np.arange(self.bounds[-1])
        self.points = np.empty((len(at), 2))
        self.points[:, 0] = numbers[at]
        at += (step := np.repeat(self._x, sizes))
        self.points[:, 1] = numbers[at]
        self._clock = numbers.take(at + step, mode="clip") if self._t.any() else None

    def time(self) -> np.ndarray | None:
        if self._clock is None:
            return None
        if (untimed := self._t != self._x).any():
            self._clock[np.repeat(untimed, self._sizes)] = np.nan
        return forward(self._clock / (1 / SECONDS["ms"]), self.bounds)

    def faults(self) -> dict[int, str]:
        """What is wrong with each record that cannot be read."""
        shape = "`drawing` must be a list of strokes, each [[x…], [y…]] or [[x…], [y…], [t…]]"
        faults = dict.fromkeys(np.flatnonzero(self._misshapen).tolist(), shape)
        bad = (self._x != self._y) | (self._counts > 3)
        if not (finite := np.isfinite(self.points)).all():
            bad[np.searchsorted(self.bounds, np.flatnonzero(~finite.all(1)), "right") - 1] = True
        for stroke in np.flatnonzero(bad)[::-1].tolist():
            record = int(np.searchsorted(self.firsts, stroke, "right")) - 1
            name, count = f"stroke {stroke - self.firsts[record]}", self._counts[stroke]
            if count not in (2, 3):
                cause = f"{name} must be [x, y] or [x, y, t] lists, not {count} lists"
            elif self._x[stroke] != self._y[stroke]:
                cause = f"{name} has {self._x[stroke]} x values but {self._y[stroke]} y values"
            else:
                sample = finite[self.bounds[stroke] : self.bounds[stroke + 1]].all(1).argmin()
                cause = f"{name}, sample {sample} is not finite"
            faults[record] = cause
        return faults
