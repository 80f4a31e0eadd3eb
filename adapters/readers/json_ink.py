"""Ink in JSON: samples one after another, as a live pen sends them, or nested in strokes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from stream_seg.adapters.readers import json_text, traces
from stream_seg.adapters.readers.json_nested import Finder, has_position
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.traces import Sketch, Trace
from stream_seg.ink.samples import InkBatch

# As objects, values take many times the room of their text.
_BLOCK_BYTES = 2**18
_ENOUGH = 100


def read(source: Source) -> Iterator[InkBatch]:
    """The first value with a sample in it shows which kind a file is."""
    blocks = json_text.values(source, Any, _BLOCK_BYTES)
    for block in blocks:
        for value in block[1]:
            start = value[:_ENOUGH] if type(value) is list else value
            if (table := Finder(source).samples([start])) is None:
                return nested(source, chain([block], blocks))
            if has_position(table):
                from stream_seg.adapters.readers.json_feed import Feed

                return Feed(source).batches(chain([block], blocks))
    return iter([])


def nested(source: Source, blocks: Iterable[json_text.Values]) -> Iterator[InkBatch]:
    """Values that are single strokes make one drawing together. Any other has its own."""
    finder, loose, held, alone = Finder(source), Sketch([]), list[Sketch](), True
    for lines, values in blocks:
        if len(held) > 1:
            yield from traces.batches(source, held, finder.notes, True, True)
            held, alone = [], False
        for line, value in zip(lines, values, strict=True):
            found = finder.walk(value, line)
            first = len(held)
            if isinstance(found, Trace):
                loose.traces.append(found)
            elif isinstance(found, Sketch):
                held.append(replace(found, id=found.id or str(line)))
            elif found:
                held += [replace(s, id=s.id or f"{line}.{at}") for at, s in enumerate(found)]
            if finder.left_out:
                (held[first] if held[first:] else loose).left_out.update(finder.left_out)
                finder.left_out.clear()
    with_ids = not alone or len(held) + len(loose.traces) > 1
    yield from traces.batches(source, held, finder.notes, with_ids, True)
    if loose.traces or loose.left_out:
        yield from traces.batches(source, [loose], finder.notes, False, len(loose.traces) > 1)
