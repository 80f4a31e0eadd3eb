"""Segmented drawings and strokes as users hold them: views of a batch, which cannot be changed."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, Self, cast

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

import stream_seg
from stream_seg.ink.chains import Chains
from stream_seg.ink.distances import chain_errors, strokes_near
from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.ink.events import Event
from stream_seg.ink.samples import BATCH_SAMPLES, InkBatch
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.segmented import SegmentedBatch, Stored
from stream_seg.ink.shape_kinds import Shape
from stream_seg.models.points import checked_points


class _View:
    """One stroke, or one drawing, of a batch."""

    _home: SegmentedBatch
    _at: int

    @classmethod
    def of(cls, batch: SegmentedBatch, at: int = 0) -> Self:
        view = cls.__new__(cls)
        vars(view).update(_home=batch, _at=at)
        return view

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"{name} cannot be changed; with_strokes() makes a new drawing")

    __delattr__ = __setattr__


class SegmentedStroke(_View):
    def __init__(self, ink: Stroke, segments: Iterable[Segment]) -> None:
        """From segments that follow one another. Samples are kept only if those span them all."""
        chain = _renumbered([*segments])
        style = ink.style or (chain[0].style if chain else None)
        spanned = (chain[0].first, chain[-1].last) if chain else (0, -1)
        stored = None if spanned == (0, len(ink.points) - 1) else [Stored()]
        if stored:
            chain = [structs.replace(piece, first=None, last=None) for piece in chain]
        kept = Stroke(np.empty((0, 2))) if stored or not chain else ink
        alone = InkBatch.of(Drawing("", [replace(kept, style=style)]))
        vars(self).update(_home=SegmentedBatch(alone, Chains.of([chain]), stored=stored), _at=0)

    def __reduce__(self) -> tuple[Any, ...]:
        return SegmentedStroke.of, (self._home.take(np.array([self._at])),)

    @property
    def ink(self) -> Stroke:
        return self._home.drawing.strokes[self._at]

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self._home.segments[self._at]

    @property
    def shape(self) -> Shape | None:
        return self._home.shapes.get(self._at)

    @property
    def errors(self) -> np.ndarray:
        """A row a segment: the largest and the RMS distance of its samples from it."""
        return self._home.errors[slice(*self._home.chains.bounds[self._at : self._at + 2])]

    @property
    def numbers(self) -> int:
        """How many numbers it takes to store: the first point, then each segment."""
        return 2 + sum(piece.numbers for piece in self.segments) if self.segments else 0

    def __repr__(self) -> str:
        return f"<SegmentedStroke: {len(self.segments)} segments>"


def _renumbered(chain: list[Segment]) -> list[Segment]:
    for number, (before, piece) in enumerate(pairwise(chain), 1):
        if piece.start != before.end:
            raise ValueError(f"segment {number} does not start where the one before it ends")
    if [piece.index for piece in chain] == [*range(len(chain))]:
        return chain
    return [
        structs.replace(piece, index=index, smooth=piece.smooth and index > 0)
        for index, piece in enumerate(chain)
    ]


class SegmentedDrawing(_View):
    """One drawing with its segments. `batch` holds it as columns; objects are made on first use."""

    def __init__(
        self,
        drawing: Drawing,
        tolerance: float,
        strokes: Iterable[SegmentedStroke],
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """These strokes, in place of those of `drawing`."""
        blank = InkBatch.of(replace(drawing, strokes=[]))
        blank = replace(blank, tolerances=np.array([tolerance], float))
        home = _filled(SegmentedBatch(blank, Chains.of([]), settings), strokes)
        vars(self).update(_home=home, _at=0)

    @classmethod
    def each(cls, batch: SegmentedBatch) -> list[Self]:
        return [cls.of(batch, at) for at in range(len(batch.ids))]

    def __reduce__(self) -> tuple[Any, ...]:
        return SegmentedDrawing.of, (replace(self.batch),)  # without its neighbours or its objects

    @cached_property
    def batch(self) -> SegmentedBatch:
        return self._home.between(self._at, self._at + 1)

    @property
    def tolerance(self) -> float:
        return float(self._home.tolerances[self._at])

    @property
    def chains(self) -> Chains:
        return self.batch.chains

    @property
    def drawing(self) -> Drawing:
        return self.batch.drawing

    @cached_property
    def strokes(self) -> tuple[SegmentedStroke, ...]:
        return tuple([SegmentedStroke.of(self.batch, at) for at in range(len(self.chains))])

    def with_strokes(self, strokes: Iterable[SegmentedStroke]) -> "SegmentedDrawing":
        """A drawing like this one that has these strokes, which may come from any drawings."""
        return SegmentedDrawing.of(_filled(self.batch, strokes))

    def near(self, point: ArrayLike, distance: float) -> list[int]:
        """The numbers of the strokes whose segments come within `distance` of a point."""
        if not 0 <= distance <= math.inf:
            raise ValueError(f"distance must be zero or more (got {distance!r})")
        ((x, y),) = checked_points(cast(ArrayLike, [point])).tolist()
        return strokes_near(self.chains, complex(x, y), float(distance)).tolist()

    def events(self) -> Iterator[Event]:
        return (event.to_dict() for event in self.batch.typed_events())

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, **options: Any
    ) -> None:
        """Write it in the format that the path's extension names; see `stream_seg.save`."""
        stream_seg.save([self], path, format=format, **options)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each segment, and the columns of the CSV output."""
        return stream_seg.to_frame(self)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw it on Matplotlib axes, and return those; see `stream_seg.plot`."""
        return stream_seg.plot(self, ax, **options)

    def __repr__(self) -> str:
        return (
            f"<SegmentedDrawing {self.batch.ids[0]!r}: {len(self.chains)} strokes, "
            f"{len(self.chains.rows)} segments, tolerance {self.tolerance:g}>"
        )

    def _repr_svg_(self) -> str:
        """How Jupyter shows it."""
        return stream_seg.as_bytes([self], "svg").decode()


def _filled(page: SegmentedBatch, strokes: Iterable[SegmentedStroke]) -> SegmentedBatch:
    """The one drawing of `page` with these strokes. It claims only what is true of them all."""
    parts = [page.take(np.empty(0, np.int64))]
    for home, run in groupby(map(_segmented, strokes), attrgetter("_home")):
        chosen = np.array([stroke._at for stroke in run])
        parts.append(_as_edited(home, page.tolerances[0]).take(chosen))
    whole = SegmentedBatch.join(parts)
    own = whole.ink
    ink = replace(
        own,
        ids=page.ids,
        labels=page.ink.labels,
        firsts=own.firsts[[0, -1]],
        tolerances=own.tolerances.max(keepdims=True),
        sources=None,
    )
    # A stroke that was built by hand has no tolerance, and says nothing of how it was made.
    made = [part for part in parts if len(part.tolerances)]
    settings = page.settings and {
        name: value
        for name, value in page.settings.items()
        if all((part.settings or {}).get(name) == value for part in made)
    }
    release = page.release if all(part.release == page.release for part in made) else None
    return replace(whole, ink=ink, settings=settings or None, release=release)


def _as_edited(home: SegmentedBatch, tolerance: float) -> SegmentedBatch:
    """Segments that were moved by hand lose their samples, or packing would fit those again."""
    if len(home.tolerances) or not len(home.points):
        return home
    if (
        chain_errors(home.points, home.ink.bounds, home.chains, tolerance).max()
        <= 1.001 * tolerance
    ):
        return home
    return SegmentedStroke(Stroke(np.empty((0, 2))), home.segments[0])._home


def _segmented(stroke: object) -> SegmentedStroke:
    if not isinstance(stroke, SegmentedStroke):
        raise ValueError(f"{stroke!r:.60} has no segments: take the strokes of a segmented drawing")
    return stroke


def in_batches(drawings: Iterable[SegmentedDrawing]) -> Iterator[SegmentedBatch]:
    """The same drawings in order, with small ones that are alike put together."""
    held: list[SegmentedBatch] = []
    weight = 0
    for batch in _neighbours(drawings):
        if held and (weight >= BATCH_SAMPLES or not _go_together(held[0], batch)):
            yield SegmentedBatch.join(held)
            held, weight = [], 0
        held.append(batch)
        weight += batch.weight
    if held:
        yield SegmentedBatch.join(held)


def _neighbours(drawings: Iterable[SegmentedDrawing]) -> Iterator[SegmentedBatch]:
    """Drawings that follow one another in a batch need not be taken apart."""

    def origin(numbered: tuple[int, SegmentedDrawing]) -> tuple[SegmentedBatch, int]:
        place, drawing = numbered
        if not isinstance(drawing, SegmentedDrawing):
            raise ValueError(f"{drawing!r:.80} has no segments: call a drawing's segment() first")
        return drawing._home, drawing._at - place

    lone = isinstance(drawings, SegmentedDrawing | Drawing)
    for (home, shift), run in groupby(
        enumerate(cast(Any, [drawings] if lone else drawings)), origin
    ):
        places = [place + shift for place, _ in run]
        yield home.between(places[0], places[-1] + 1)


def _go_together(first: SegmentedBatch, second: SegmentedBatch) -> bool:
    made = [(b.settings, b.release, b.sampled) for b in (first, second)]
    whole = first.first_stroke == second.first_stroke == 0
    return whole and made[0] == made[1] and first.shared.is_alike(second.shared)
