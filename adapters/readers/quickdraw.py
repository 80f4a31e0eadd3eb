"""Quick, Draw! ndjson: a drawing a line, each stroke [[x…], [y…]] or [[x…], [y…], [ms…]]."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from stream_seg.adapters.readers import json_text
from stream_seg.adapters.readers.channels import forward
from stream_seg.adapters.readers.quickdraw_text import read_strokes
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.samples import InkBatch

_BLOCK_BYTES = 2**20


class _Record(msgspec.Struct, gc=False):
    drawing: msgspec.Raw = msgspec.Raw(b"0")
    key_id: Any = None
    word: Any = None


def read(source: Source) -> Iterator[InkBatch]:
    for lines, records in json_text.values(source, _Record | list[_Record], _BLOCK_BYTES):
        places: Any = lines
        if {*map(type, records)} != {_Record}:
            pairs = [pair for found in map(_listed, lines, records) for pair in found]
            places, records = [place for place, _ in pairs], [record for _, record in pairs]
        text = np.frombuffer(b"\0".join([*(record.drawing for record in records), b""]), np.uint8)
        samples, bounds = np.empty((len(text) // 2, 3)), np.zeros(len(text) // 2 + 1, np.int64)
        firsts, done = np.zeros(len(records) + 1, np.int64), 0
        while done < len(records):
            count = read_strokes(text, samples, bounds, firsts)
            sound, done = slice(done, done + count), done + count + 1
            if count:
                names = _names(source, places[sound], records[sound])
                edges = bounds[: firsts[count] + 1].copy()
                points, time = samples[: edges[-1], :2].copy(), samples[: edges[-1], 2] / 1000
                strokes = firsts[: count + 1].copy()
                yield InkBatch(
                    source.drawing([]), *names, strokes, edges, points, forward(time, edges)
                )
            if done <= len(records):
                line, _, index = str(places[done - 1]).partition(".")
                cause = _fault(records[done - 1])
                source.damaged(int(line), f"record {index}: {cause}" if index else cause)
                text = text[sum(len(r.drawing) + 1 for r in records[sound.start : done]) :]


def _listed(line: int, value: Any) -> list[tuple[int | str, _Record]]:
    if isinstance(value, list):
        return [(f"{line}.{index}", record) for index, record in enumerate(value)]
    return [] if value is None else [(line, value)]


def _names(source: Source, places: Any, records: list[_Record]) -> tuple[list[str], list[Any]]:
    ids = [
        f"{source.name}:{place}" if record.key_id is None else str(record.key_id)
        for record, place in zip(records, places, strict=True)
    ]
    return ids, [None if record.word is None else str(record.word) for record in records]


def _fault(record: _Record) -> str:
    with suppress(TypeError, ValueError, OverflowError, RecursionError):
        for number, stroke in enumerate(json.loads(bytes(record.drawing))):
            sizes, name = [*map(len, stroke)], f"stroke {number}"
            if any(sizes) and len(sizes) not in (2, 3):
                return f"{name} must be [x, y] or [x, y, t] lists, not {len(sizes)} lists"
            if len({*sizes[:2]}) > 1:
                return f"{name} has {sizes[0]} x values but {sizes[1]} y values"
            if not (finite := np.isfinite(np.array(stroke[:2], float)).all(0)).all():
                return f"{name}, sample {finite.argmin()} is not finite"
    return "`drawing` must be a list of strokes, each [[x…], [y…]] or [[x…], [y…], [t…]]"
