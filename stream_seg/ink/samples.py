"""Many drawings as a few arrays, which is how ink passes quickly from a reader to the engine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stream_seg.ink.drawing import Drawing, Stroke, Style

_BATCH_STROKES = 1000


@dataclass(frozen=True, slots=True, eq=False)
class InkBatch:
    """Consecutive drawings of one source, with their samples end to end."""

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

    @classmethod
    def of(cls, *drawings: Drawing) -> "InkBatch":
        """From one drawing, or several that differ only in id, label and strokes."""
        strokes = [stroke for drawing in drawings for stroke in drawing.strokes]
        sizes = [len(stroke.points) for stroke in strokes]
        styles = [stroke.style for stroke in strokes]
        return cls(
            replace(drawings[0], strokes=[]),
            [drawing.id for drawing in drawings],
            [drawing.label for drawing in drawings],
            np.cumsum([0, *(len(drawing.strokes) for drawing in drawings)], dtype=np.int64),
            np.cumsum([0, *sizes], dtype=np.int64),
            np.concatenate([np.empty((0, 2)), *(stroke.points for stroke in strokes)]),
            _joined([stroke.time for stroke in strokes], sizes),
            _joined([stroke.pressure for stroke in strokes], sizes),
            _joined([stroke.width for stroke in strokes], sizes),
            styles if any(styles) else None,
        )

    def between(self, first: int, end: int) -> "InkBatch":
        """The drawings from `first` up to `end`."""
        firsts = self.firsts[first : end + 1]
        bounds = self.bounds[firsts[0] : firsts[-1] + 1]
        run = slice(bounds[0], bounds[-1])
        return InkBatch(
            self.shared,
            self.ids[first:end],
            self.labels[first:end],
            firsts - firsts[0],
            bounds - bounds[0],
            self.points[run],
            None if self.time is None else self.time[run],
            None if self.pressure is None else self.pressure[run],
            None if self.width is None else self.width[run],
            self.styles and self.styles[firsts[0] : firsts[-1]],
        )

    def drawing(self, index: int) -> Drawing:
        return next(self.between(index, index + 1).drawings())

    def drawings(self) -> Iterator[Drawing]:
        """The same ink as objects, whose arrays are views of these."""
        runs = [*map(slice, self.bounds[:-1].tolist(), self.bounds[1:].tolist())]
        tracks = (self._cut(values, runs) for values in (self.time, self.pressure, self.width))
        styles = self.styles or [None] * len(runs)
        strokes = [*map(Stroke, map(self.points.__getitem__, runs), *tracks, styles)]
        ranges = pairwise(self.firsts.tolist())
        for id, label, (first, end) in zip(self.ids, self.labels, ranges, strict=True):
            yield replace(self.shared, id=id, label=label, strokes=strokes[first:end])

    def _cut(self, values: np.ndarray | None, runs: list[slice]) -> list[np.ndarray | None]:
        """Each stroke's values, or None where it has none."""
        if values is None:
            return [None] * len(runs)
        if (known := values == values).all():
            return [values[run] if run.stop > run.start else None for run in runs]
        given = np.diff(np.flatnonzero(known).searchsorted(self.bounds)).tolist()
        return [values[run] if count else None for run, count in zip(runs, given, strict=True)]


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


def _joined(values: list[np.ndarray | None], sizes: list[int]) -> np.ndarray | None:
    if all(part is None for part in values):
        return None
    pairs = zip(values, sizes, strict=True)
    parts = [np.full(size, np.nan) if part is None else part for part, size in pairs]
    return np.concatenate(parts, dtype=float)
