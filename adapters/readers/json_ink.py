"""Ink in JSON: samples one after another, as a live pen sends them, or nested in strokes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from stream_seg.adapters.readers import json_text, rows
from stream_seg.adapters.readers.columns import y_runs_up
from stream_seg.adapters.readers.json_feed import Feed
from stream_seg.adapters.readers.json_nested import Finder, Sheet, Trace
from stream_seg.adapters.readers.json_table import Table, cells_of, has_position
from stream_seg.adapters.readers.json_tuples import name_values
from stream_seg.adapters.readers.row_arrays import Rows
from stream_seg.adapters.readers.source import OnDamage, Source
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch

# As objects, values take many times the room of their text.
_BLOCK_BYTES = 2**18
_ENOUGH = 100
_NO_INK = "holds no ink that can be read: no samples with x and y, and no lists of points"


def read(source: Source) -> Iterator[Drawing | InkBatch]:
    said = False

    def tell(damage: ValueError, on_damage: OnDamage = source.on_damage) -> None:
        nonlocal said
        said = True
        on_damage(damage)

    for ink in _feed_or_nested(replace(source, on_damage=tell)):
        said = True
        yield ink
    if not said:
        raise source.error(None, _NO_INK)


def _feed_or_nested(source: Source) -> Iterator[Drawing | InkBatch]:
    """The first value with a sample in it shows which."""
    blocks = json_text.values(source, Any, _BLOCK_BYTES)
    for block in blocks:
        for value in block[1]:
            start = value[:_ENOUGH] if type(value) is list else value
            if (table := Finder(source).samples([start])) is None:
                return _nested(source, chain([block], blocks))
            if has_position(table):
                return Feed(source).batches(chain([block], blocks))
    return iter([])


def _nested(source: Source, blocks: Iterator[json_text.Values]) -> Iterator[Drawing | InkBatch]:
    """Values that are single strokes make one drawing together. Any other has its own."""
    finder, loose, held, alone = Finder(source), Sheet([]), list[Sheet](), True
    for lines, values in blocks:
        if len(held) > 1:
            yield from _sheets(source, finder, held, named=True)
            held, alone = [], False
        for line, value in zip(lines, values, strict=True):
            found = finder.walk(value, line)
            first = len(held)
            if isinstance(found, Trace):
                loose.traces.append(found)
            elif isinstance(found, Sheet):
                held.append(replace(found, id=found.id or str(line)))
            elif found:
                held += [replace(s, id=s.id or f"{line}.{at}") for at, s in enumerate(found)]
            if finder.left_out:
                (held[first] if held[first:] else loose).left_out.update(finder.left_out)
                finder.left_out.clear()
    yield from _sheets(source, finder, held, named=not alone or len(held) + len(loose.traces) > 1)
    if loose.traces or loose.left_out:
        yield from _sheets(source, finder, [loose], named=False, listed=len(loose.traces) > 1)


def _sheets(
    source: Source, finder: Finder, sheets: list[Sheet], named: bool, listed: bool = True
) -> Iterator[Drawing | InkBatch]:
    name_values(source, [trace for sheet in sheets for trace in sheet.traces], finder.notes)

    def kind(sheet: Sheet) -> tuple[Any, ...]:
        alone = not sheet.traces or sheet.left_out
        return sheet.page, sheet.background, id(sheet) if alone else 0

    for _, (sheet, *alike) in groupby(sheets, kind):
        like = source.drawing(
            [],
            page=sheet.page,
            background=sheet.background,
            left_out=dict(sheet.left_out),
            notes=tuple(dict.fromkeys(finder.notes)),
        )
        if sheet.traces:
            yield from _batches(source, [sheet, *alike], like, named, listed)
        else:
            yield replace(like, id=f"{like.id}:{sheet.id}" if named else like.id, label=sheet.label)
    finder.notes.clear()


def _batches(
    source: Source, sheets: list[Sheet], like: Drawing, named: bool, listed: bool
) -> Iterator[InkBatch]:
    """Without `listed`, the one trace is a whole recording, whose lifts are yet to be found."""
    table: Table = {}
    lines, sizes, items, count = [], [], [], 0
    for sheet in sheets:
        first, fields = count, {"drawing": sheet.id if named else None, "label": sheet.label}
        for trace in sheet.traces:
            shared = {name: value for name, value in fields.items() if value is not None}
            repeated = {name: [v] * trace.size for name, v in (trace.fields | shared).items()}
            for name, values in (repeated | trace.table).items():
                column = table.setdefault(name, [])
                column += [None] * (count - len(column))
                column += values
            lines.append(trace.line)
            sizes.append(trace.size)
            items.append(first)
            count += trace.size
    for column in table.values():
        column += [None] * (count - len(column))
    starts, opens = np.zeros((2, count + 1), bool)
    starts[np.cumsum(sizes, dtype=int)] = opens[items] = True
    numbers = np.arange(count) - np.repeat(items, sizes) + 1
    block = Rows(cells_of(source, table), np.repeat(lines, sizes), numbers)
    block.starts, block.opens = starts[:-1], opens[:-1]
    like = replace(like, y_up=y_runs_up([*table]))
    return rows.batches(source, [block], like, whole_strokes=listed)
