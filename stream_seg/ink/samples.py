"""Samples as columns, which is how ink passes quickly from a reader to the engine."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from stream_seg.ink import runs
from stream_seg.ink.drawing import Drawing, Stroke, Style

# Enough that NumPy's cost for each call is lost, and little enough to stay in cache.
BATCH_SAMPLES = 100_000
SAMPLES_A_DRAWING = 100  # a drawing, however small, is as much work as this many samples
_BATCH_STROKES = 1000
_READINGS = ("time", "pressure", "width")


@dataclass(frozen=True, slots=True, eq=False)
class InkBatch:
    """Consecutive drawings that are alike, with their samples end to end."""

    shared: Drawing
    """Has no strokes, and what the drawings have in common: all but their ids and labels."""
    ids: list[str]
    labels: list[str | None]
    firsts: np.ndarray
    """Drawing d has the strokes from `firsts[d]` up to `firsts[d + 1]`."""
    bounds: np.ndarray
    """Stroke s has the samples from `bounds[s]` up to `bounds[s + 1]`, which may be none."""
    points: np.ndarray
    time: np.ndarray | None = None
    """Like `pressure` and `width`: a value or NaN for each sample, or None if all are NaN."""
    pressure: np.ndarray | None = None
    width: np.ndarray | None = None
    styles: list[Style | None] | None = None
    """One for each stroke."""
    tolerances: np.ndarray = field(default_factory=lambda: np.empty(0))
    """One for each drawing, once they have been chosen."""
    sources: list[str] | None = None
    """One for each drawing, in place of `shared.source`, where small files were put together."""
    partial: bool = False
    """Whether it is a passage: some strokes of a long drawing, from `first_stroke` on."""
    first_stroke: int = 0

    @classmethod
    def of(cls, *drawings: Drawing) -> "InkBatch":
        """From one drawing, or several that differ only in id, label and strokes."""
        for drawing in drawings:
            drawing.require_samples()
        strokes = [stroke for drawing in drawings for stroke in drawing.strokes]
        sizes = [len(stroke.points) for stroke in strokes]
        styles = [stroke.style for stroke in strokes]
        return cls(
            replace(drawings[0], strokes=[]),
            [drawing.id for drawing in drawings],
            [drawing.label for drawing in drawings],
            np.array([0, *accumulate(len(drawing.strokes) for drawing in drawings)]),
            np.array([0, *accumulate(sizes)]),
            np.concatenate([np.empty((0, 2)), *(stroke.points for stroke in strokes)]),
            **_joined_readings(strokes, sizes),
            styles=styles if any(styles) else None,
        )

    @classmethod
    def join(cls, parts: Sequence["InkBatch"]) -> "InkBatch":
        """Whole drawings that are alike, but perhaps for their sources."""
        sources = [
            name for part in parts for name in part.sources or [part.shared.source] * len(part.ids)
        ]
        strokes = (len(part.bounds) - 1 for part in parts)
        return cls(
            parts[0].shared,
            [id for part in parts for id in part.ids],
            [label for part in parts for label in part.labels],
            runs.joined_bounds(part.firsts for part in parts),
            runs.joined_bounds(part.bounds for part in parts),
            np.concatenate([part.points for part in parts]),
            **_joined_readings(parts, [len(part.points) for part in parts]),
            styles=runs.joined_lists([part.styles for part in parts], strokes),
            tolerances=np.concatenate([part.tolerances for part in parts]),
            sources=sources if len({*sources}) > 1 else None,
        )

    def between(self, first: int, end: int) -> "InkBatch":
        """The drawings from `first` up to `end`."""
        firsts = self.firsts[first : end + 1]
        bounds = self.bounds[firsts[0] : firsts[-1] + 1]
        sources = self.sources and self.sources[first:end]
        return InkBatch(
            replace(self.shared, source=sources[0]) if sources else self.shared,
            self.ids[first:end],
            self.labels[first:end],
            firsts - firsts[0],
            bounds - bounds[0],
            **self._samples(slice(bounds[0], bounds[-1])),
            styles=self.styles and self.styles[firsts[0] : firsts[-1]],
            tolerances=self.tolerances[first:end],
            sources=sources,
            partial=self.partial,
            first_stroke=self.first_stroke,
        )

    def take(self, strokes: np.ndarray) -> "InkBatch":
        """Its one drawing, with only these strokes."""
        samples, bounds = runs.taken(self.bounds, strokes)
        styles = self.styles and [self.styles[stroke] for stroke in strokes.tolist()]
        firsts = np.array([0, len(strokes)])
        return replace(self, firsts=firsts, bounds=bounds, styles=styles, **self._samples(samples))

    def _samples(self, chosen: slice | np.ndarray) -> dict[str, Any]:
        columns = {name: getattr(self, name) for name in ("points", *_READINGS)}
        return {name: column[chosen] for name, column in columns.items() if column is not None}

    def cut(self, divide: bool) -> Iterator["InkBatch"]:
        """Batches of about BATCH_SAMPLES. A longer drawing stays whole, or comes in passages."""
        if len(self.points) <= BATCH_SAMPLES:
            yield self
            return
        for first, end in runs.groups(self.bounds[self.firsts], BATCH_SAMPLES):
            whole = self.between(first, end)
            if not divide or len(whole.points) <= BATCH_SAMPLES:
                yield whole
                continue
            for low, high in runs.groups(whole.bounds, BATCH_SAMPLES):
                run = replace(whole, firsts=np.array([low, high]), partial=True, first_stroke=low)
                yield run.between(0, 1)

    @property
    def weight(self) -> int:
        """How much work it is, in samples."""
        return len(self.points) + SAMPLES_A_DRAWING * len(self.ids)

    @property
    def owners(self) -> np.ndarray:
        """The drawing that each stroke is in."""
        return runs.run_of_each(self.firsts)

    @property
    def stroke_numbers(self) -> np.ndarray:
        """Each stroke's number in its drawing."""
        owners = self.owners
        return np.arange(len(owners)) - self.firsts[owners] + self.first_stroke

    def name(self, drawing: int = 0) -> str:
        """Of one drawing, for a message."""
        id, source = self.ids[drawing], self.between(drawing, drawing + 1).shared.source
        return ": ".join(filter(None, [source, "" if id == source else f"drawing {id}"]))

    def drawing(self, index: int) -> Drawing:
        return next(self.between(index, index + 1).drawings())

    def drawings(self) -> Iterator[Drawing]:
        """The same ink as objects, whose arrays are views of these."""
        slices = [*map(slice, self.bounds[:-1].tolist(), self.bounds[1:].tolist())]
        readings = (self._by_stroke(getattr(self, name), slices) for name in _READINGS)
        styles = self.styles or [None] * len(slices)
        strokes = [*map(Stroke, map(self.points.__getitem__, slices), *readings, styles)]
        ranges = pairwise(self.firsts.tolist())
        for id, label, (first, end) in zip(self.ids, self.labels, ranges, strict=True):
            yield replace(self.shared, id=id, label=label, strokes=strokes[first:end])

    def read_only(self) -> "InkBatch":
        views = self._samples(slice(None))
        for view in views.values():
            view.flags.writeable = False
        return replace(self, **views)

    def _by_stroke(self, values: np.ndarray | None, slices: list[slice]) -> list[Any]:
        """Each stroke's values, or None where it has none."""
        if values is None:
            return [None] * len(slices)
        if (known := values == values).all():
            return [values[run] if run.stop > run.start else None for run in slices]
        given = np.diff(np.flatnonzero(known).searchsorted(self.bounds)).tolist()
        return [values[run] if count else None for run, count in zip(slices, given, strict=True)]


def _joined_readings(parts: Sequence[Stroke | InkBatch], sizes: list[int]) -> dict[str, Any]:
    return {
        name: runs.joined_readings([getattr(part, name) for part in parts], sizes)
        for name in _READINGS
    }


def batched(found: Iterable[Drawing | InkBatch]) -> Iterator[InkBatch]:
    """Small drawings go together, since every batch costs the same few hundred NumPy calls."""
    held: list[Drawing] = []
    strokes = 0
    try:
        for ink in found:
            if held and (
                isinstance(ink, InkBatch) or strokes > _BATCH_STROKES or not held[0].is_alike(ink)
            ):
                yield InkBatch.of(*held)
                held, strokes = [], 0
            if isinstance(ink, InkBatch):
                yield ink
            else:
                held.append(ink)
                strokes += len(ink.strokes) + 1
    except (ValueError, OSError):
        yield from [InkBatch.of(*held)] if held else []
        raise
    yield from [InkBatch.of(*held)] if held else []
