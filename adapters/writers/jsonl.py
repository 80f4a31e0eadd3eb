"""Events, one JSON object a line: those of `SegmentedBatch.typed_events`, a field at a time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import IO, Any

import numpy as np
from msgspec import to_builtins
from orjson import dumps

from stream_seg.adapters.writers import WriteOptions
from stream_seg.adapters.writers.weave import Framed, Part, Texts, weave
from stream_seg.ink.chains import KNOT_FIELDS, Chains
from stream_seg.ink.drawing import Style, legible
from stream_seg.ink.events import ShapeEvent, StrokeEvent
from stream_seg.ink.rows import NO_SAMPLE
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.table import Coded, Field, geometry_fields

_numbers = Texts.of_numbers


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[bytes]:
    if not batch.ids:
        return
    names = _json(map(legible, batch.ids))
    places = {"drawing": names.take(batch.owners), "stroke": _numbers(batch.stroke_numbers)}
    # Before a stroke go the headings not yet given. Those that remain are of empty drawings.
    given = np.append(0, batch.owners + 1) * (batch.first_stroke == 0)
    headings = _headings(batch, names)
    segments = _segments(batch, places).runs(batch.chains.bounds)
    strokes = weave([headings.runs(given), segments, _shapes(batch), _closings(batch, places)])
    yield bytes(strokes.data)
    if batch.first_stroke == 0 and given[-1] < len(batch.ids):
        yield bytes(headings.data[headings.starts[given[-1]] :])


def write(rendered: Iterable[bytes], file: IO[bytes], options: WriteOptions) -> None:
    file.writelines(rendered)


def _json(values: Iterable[Any]) -> Texts:
    return Texts.of([*map(dumps, values)])


def _lines(fields: Mapping[str, Any]) -> Texts:
    """Objects with these fields. A column's empty cell leaves its field out."""
    parts: list[Part] = []
    for name, value in fields.items():
        key = (b"," if parts else b"{") + dumps(name) + b":"
        if isinstance(value, Framed):
            parts.append(value._replace(before=key + value.before))
        else:
            parts.append(Framed(key, value) if isinstance(value, Texts) else key + dumps(value))
    return weave([*parts, b"}\n"])


def _headings(batch: SegmentedBatch, names: Texts) -> Texts:
    labels = _json(label and legible(label) for label in batch.ink.labels)
    own = {"drawing": names, "label": labels, "tolerance": _numbers(batch.tolerances)}
    if batch.ink.sources:
        own["source"] = _json(map(legible, batch.ink.sources))
    return _lines(batch.heading(0).to_dict() | own)


def _closings(batch: SegmentedBatch, places: Mapping[str, Texts]) -> Texts:
    own = {**places, "segments": _numbers(np.diff(batch.chains.bounds))}
    if batch.sampled:
        own["samples"] = _numbers(np.diff(batch.ink.bounds))
    else:
        own["samples"], own["ended"] = map(_json, zip(*batch.closings(), strict=True))
    return _lines(StrokeEvent("", 0, None, 0, "pen_up").to_dict() | own)


def _shapes(batch: SegmentedBatch) -> Texts:
    strokes = np.array([*batch.shapes], np.int64)
    names = (legible(batch.ids[owner]) for owner in batch.owners[strokes].tolist())
    events = map(ShapeEvent, names, batch.stroke_numbers[strokes].tolist(), batch.shapes.values())
    lines = Texts.of([dumps(event.to_dict()) + b"\n" for event in events])
    return lines.spread(strokes, len(batch.chains))


def _segments(batch: SegmentedBatch, places: Mapping[str, Texts]) -> Texts:
    rows, stroke = batch.chains.rows, batch.chains.rows["stroke"].copy()
    fields: dict[str, Any] = {"event": "segment"}
    fields |= {name: column.take(stroke) for name, column in places.items()}
    for name, values, where in chain(geometry_fields(rows), _ends(rows)):
        cells = (
            _json(values.values).take(values.codes)
            if isinstance(values, Coded)
            else _numbers(values)
        )
        fields[name] = cells if where is None else cells.spread(where, len(rows))
    for name in ("first", "last"):
        fields[name] = fields[name].unless(rows[name] == NO_SAMPLE, b"null")
    fields["smooth"] = Texts.of([b"", b"true"]).take(rows["smooth"].astype(np.int64))
    fields |= _knots(batch.chains)
    if styles := batch.ink.styles:
        fields["style"] = _styles(styles, batch.chains)
    return _lines(fields)


def _ends(rows: np.ndarray) -> Iterator[Field]:
    for name in ("time", "pressure"):
        if len(known := np.flatnonzero(~np.isnan(np.fmax(*rows[name].T)))):
            yield Field(name, rows[name][known], known)


def _knots(chains: Chains) -> dict[str, Framed]:
    fields, knots = {}, chains.knots
    for track, name in enumerate(KNOT_FIELDS):
        if len(chosen := np.flatnonzero(knots["track"] == track)):
            pairs = _numbers(np.column_stack([knots["u"][chosen], knots["value"][chosen]]))
            counts = np.bincount(knots["row"][chosen] + 1, minlength=len(chains.rows) + 1)
            fields[name] = Framed(b"[", pairs.runs(counts.cumsum()), b"]")
    return fields


def _styles(styles: list[Style | None], chains: Chains) -> Texts:
    drawn = np.flatnonzero(np.diff(chains.bounds))
    cells = Texts.of([b"" if style is None else dumps(to_builtins(style)) for style in styles])
    return cells.take(drawn).spread(chains.bounds[drawn], len(chains.rows))
