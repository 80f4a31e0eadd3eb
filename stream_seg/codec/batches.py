"""Between segmented batches and the leaves of a packed file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import IO, Any

import msgspec
import numpy as np

from stream_seg.codec.frames import USUAL_ITEMS, Damage, read_frames
from stream_seg.codec.leaves import Head, Leaf
from stream_seg.codec.rebuilding import chains_of
from stream_seg.codec.strokes import Gridded
from stream_seg.engine.arguments import BadStroke
from stream_seg.ink.drawing import Drawing, legible
from stream_seg.ink.events import Ending, ShapeEvent, from_dict
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch, Stored
from stream_seg.ink.shape_kinds import Shape

_SETTINGS = ("models", "tradeoff", "effort", "joints", "keep")
_PAPER = ("unit", "y_up", "page", "background")
_common = attrgetter(*_PAPER, *_SETTINGS)


def leaves_of(batch: SegmentedBatch) -> Iterator[Leaf]:
    """One for each drawing."""
    ink, shared, settings = batch.ink, batch.shared, batch.settings or {}
    common = {name: getattr(shared, name) for name in _PAPER}
    common |= {name: settings.get(name) for name in _SETTINGS}
    common = {name: tuple(v) if isinstance(v, list) else v for name, v in common.items()}
    ranges = list(pairwise(ink.firsts.tolist()))
    parts: Iterable[Gridded] = _as_unpacked(batch, ranges) or _rounded(batch, ranges)
    for at, (gridded, (first, end)) in enumerate(zip(parts, ranges, strict=True)):
        id, label, tolerance = ink.ids[at], ink.labels[at], float(batch.tolerances[at])
        head = Head(legible(id), tolerance, label and legible(label), **common)
        styles = ink.styles and ink.styles[first:end]
        yield Leaf(head, gridded, styles, _remarks(batch, first, end), batch.first_stroke == 0)


def _as_unpacked(batch: SegmentedBatch, ranges: list[tuple[int, int]]) -> list[Gridded] | None:
    grids, tolerances = batch.chains.grids, batch.tolerances[batch.owners]
    if grids is None or not len(grids) or (grids["tolerance"] != tolerances).any():
        return None
    parts = [whole.between(k, k + 1, at) for whole, at, k, _ in grids.tolist()]
    whole = Gridded(*map(np.concatenate, zip(*parts, strict=True)))
    at = whole.offsets()
    return [whole.between(first, end, at) for first, end in ranges]


def _rounded(batch: SegmentedBatch, ranges: list[tuple[int, int]]) -> list[Gridded]:
    from stream_seg.codec.rounding import round_strokes  # unpacking needs none of the engine

    owners = batch.owners
    try:
        whole = round_strokes(
            batch.ink, batch.chains, batch.tolerances[owners], batch.settings or {}
        )
    except BadStroke as bad:
        id, number = batch.ids[owners[bad.stroke]], batch.stroke_numbers[bad.stroke]
        raise ValueError(f"drawing {id}, stroke {number}: {bad.cause}") from None
    at = whole.offsets()
    return [whole.between(first, end, at) for first, end in ranges]


def _remarks(batch: SegmentedBatch, first: int, end: int) -> dict[int, dict[str, Any]]:
    """What saved events said of a stroke. Shapes that samples could give are not worked out."""
    remarks: dict[int, dict[str, Any]] = {}
    for stroke, told in enumerate((batch.stored or ())[first:end], first):
        fields = told.shape.to_dict() if told and told.shape else {}
        if told and told.ended != "pen_up":
            fields["ended"] = told.ended
        if fields:
            remarks[stroke - first] = fields
    return remarks


def packed_batches(stream: IO[bytes], source: str, in_passages: bool) -> Iterator[SegmentedBatch]:
    """Small drawings come together. A long one comes whole, unless passages will do."""
    whole: list[Leaf] = []
    begun: list[Leaf] = []
    items = strokes_before = 0
    try:
        for leaf, ends in read_frames(stream):
            lone = not (leaf.opens and ends)
            is_full = lone or items > USUAL_ITEMS
            if whole and (is_full or _common(whole[0].head) != _common(leaf.head)):
                ready, whole, items = whole, [], 0
                yield _batch(ready, source)
            if lone and in_passages:
                strokes_before *= not leaf.opens
                yield _batch([leaf], source, strokes_before)
                strokes_before += len(leaf.gridded.strokes)
                continue
            begun.append(leaf)
            if ends:
                whole.append(Leaf.join(begun))
                begun, items = [], items + whole[-1].gridded.items + 1
    except Damage as damage:
        if whole:
            yield _batch(whole, source)
        raise ValueError(f"{source}: {damage}") from None
    if whole:
        yield _batch(whole, source)


def _batch(leaves: list[Leaf], source: str, first_stroke: int = 0) -> SegmentedBatch:
    head, gridded, styles, remarks, _ = Leaf.join(leaves)
    counts = [len(leaf.gridded.strokes) for leaf in leaves]
    tolerances = np.array([leaf.head.tolerance for leaf in leaves])
    try:
        chains = chains_of(gridded, tolerances.repeat(counts))
        shapes = {at: shape for at, fields in remarks.items() if (shape := _shape(fields))}
        endings = {at: fields["ended"] for at, fields in remarks.items() if "ended" in fields}
        endings = endings and msgspec.convert(endings, dict[int, Ending])
    except ValueError as error:
        raise ValueError(f"{source}: it is damaged: {error}") from None
    ink = InkBatch(
        Drawing("", [], source, **{name: getattr(head, name) for name in _PAPER}),
        [leaf.head.id for leaf in leaves],
        [leaf.head.label for leaf in leaves],
        np.array([0, *accumulate(counts)]),
        np.zeros(len(chains.bounds), np.int64),
        np.empty((0, 2)),
        styles=styles,
        tolerances=tolerances,
    )
    settings = {name: value for name in _SETTINGS if (value := getattr(head, name)) is not None}
    stored = [Stored()] * len(chains)
    for at in remarks:
        stored[at] = Stored(shapes.get(at), None, endings.get(at, "pen_up"))
    grids = np.zeros(len(chains), [("whole", "O"), ("at", "O"), ("k", int), ("tolerance", float)])
    grids["whole"].fill(gridded)
    grids["at"].fill(gridded.offsets())
    grids["k"], grids["tolerance"] = np.arange(len(chains)), tolerances.repeat(counts)
    ink, chains = replace(ink, first_stroke=first_stroke), replace(chains, grids=grids)
    return SegmentedBatch(ink, chains, settings or None, None, stored)


def _shape(fields: dict[str, Any]) -> Shape | None:
    told = from_dict(fields | {"event": "shape", "drawing": "", "stroke": 0})
    return told.shape if isinstance(told, ShapeEvent) else None
