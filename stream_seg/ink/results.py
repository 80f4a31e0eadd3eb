"""Ink together with its segments: as arrays for writers, and as objects for those who ask.

InkBatch → Passage (with tolerances) → SegmentedBatch → SegmentedDrawing → SegmentedStroke
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, Self, cast

import numpy as np

from stream_seg import __version__
from stream_seg.engine.arguments import BadStroke
from stream_seg.engine.settings import TRACKS, Settings
from stream_seg.engine.whole_strokes import segment_batch
from stream_seg.ink.chains import KINDS, Chains
from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.ink.events import DrawingEvent, Ending, Event, Narrator, TypedEvent
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.tolerance import Tolerance
from stream_seg.measure import chain_errors, worst_error
from stream_seg.shapes import Shape, find_shapes

# Enough that NumPy's cost for each call is lost, and little enough to stay in cache.
BATCH_SAMPLES = 100_000
SAMPLES_A_DRAWING = 100  # a drawing, however small, is as much work as this many samples
KIND_NAMES: list[str] = [kind.kind for kind in cast(list[type[Segment]], KINDS)]
_BY_STROKE = ("stored_shapes", "stored_samples", "endings")


@dataclass(frozen=True, eq=False)
class _Drawings:
    ink: InkBatch
    tolerances: np.ndarray
    """One for each drawing."""
    first_stroke: int = field(default=0, kw_only=True)
    """Above zero where this continues a drawing that comes a passage at a time."""
    sources: list[str] | None = field(default=None, kw_only=True)
    """One for each drawing, in place of `shared.source`, where small files were put together."""

    def between(self, first: int, end: int) -> Self:
        """The drawings from `first` up to `end`."""
        ink, sources = self.ink.between(first, end), self.sources and self.sources[first:end]
        if sources:
            ink = replace(ink, shared=replace(ink.shared, source=sources[0]))
        return replace(self, ink=ink, tolerances=self.tolerances[first:end], sources=sources)

    @property
    def shared(self) -> Drawing:
        return self.ink.shared

    @property
    def ids(self) -> list[str]:
        return self.ink.ids

    @property
    def points(self) -> np.ndarray:
        return self.ink.points

    @property
    def owners(self) -> np.ndarray:
        """The drawing that each stroke is in."""
        return np.repeat(np.arange(len(self.ids)), np.diff(self.ink.firsts))

    @property
    def stroke_numbers(self) -> np.ndarray:
        """Each stroke's number in its drawing."""
        owners = self.owners
        return np.arange(len(owners)) - self.ink.firsts[owners] + self.first_stroke


@dataclass(frozen=True, eq=False)
class Passage(_Drawings):
    """Whole drawings, or consecutive strokes of one, with the tolerances that they call for."""

    partial: bool = False
    """Whether its drawing has more strokes, in other passages."""
    tracks: tuple[str, ...] = TRACKS
    """The readings to follow along the segments, if the settings keep them."""

    @classmethod
    def whole(
        cls, ink: InkBatch, tolerance: float | str | None, size: float | None = None
    ) -> "Passage":
        given = Tolerance.parse(tolerance)
        try:
            return cls(ink, given.for_batch(ink, size))
        except ValueError as error:
            raise ValueError(f"{_name(ink, 0)}: {error}") from None

    @classmethod
    def join(cls, passages: Sequence["Passage"]) -> "Passage":
        """Whole drawings that are alike but for their sources."""
        return cls(
            _joined_ink(passages),
            np.concatenate([passage.tolerances for passage in passages]),
            sources=[passage.shared.source for passage in passages for _ in passage.ids],
        )

    def cut(self, samples: int, longest: float) -> Iterator["Passage"]:
        """Passages of about `samples`. Only a drawing with more than `longest` is divided."""
        if len(self.points) <= samples:
            yield self
            return
        ink = self.ink
        for first, end in _runs(ink.bounds[ink.firsts], samples):
            passage = self.between(first, end)
            if end - first > 1 or len(passage.points) <= longest:
                yield passage
                continue
            for low, high in _runs(passage.ink.bounds, samples):
                # As the one drawing of a batch, a run of strokes can be taken by `between`.
                run = replace(passage.ink, firsts=np.array([low, high])).between(0, 1)
                yield replace(passage, ink=run, first_stroke=low, partial=True)

    def segment(self, **settings: Any) -> "SegmentedBatch":
        ink, owners = self.ink, self.owners
        settings = Settings(tolerance=1, **settings).model_dump(exclude={"tolerance"})
        readings = {name: getattr(ink, name) for name in self.tracks}
        try:
            tolerances = self.tolerances[owners]
            chains = segment_batch(ink.points, ink.bounds, tolerances, **readings, **settings)
        except BadStroke as bad:
            name, number = _name(ink, owners[bad.stroke]), self.stroke_numbers[bad.stroke]
            raise ValueError(f"{name}, stroke {number}: {bad.cause}") from None
        except ValueError as error:
            raise ValueError(f"{_name(ink, 0)}: {error}") from None
        place: dict[str, Any] = {"first_stroke": self.first_stroke, "sources": self.sources}
        return SegmentedBatch(ink, self.tolerances, chains, settings, **place)


def _joined_ink(batches: Sequence[_Drawings]) -> InkBatch:
    return InkBatch.of(*(drawing for batch in batches for drawing in batch.ink.drawings()))


def _runs(bounds: np.ndarray, most: int) -> Iterator[tuple[int, int]]:
    """Ranges of items that hold at most this much, or else one item."""
    first = 0
    while first < len(bounds) - 1:
        end = max(first + 1, int(bounds.searchsorted(bounds[first] + most, "right")) - 1)
        yield first, end
        first = end


def _name(ink: InkBatch, drawing: int) -> str:
    id, source = ink.ids[drawing], ink.shared.source
    return ": ".join(filter(None, [source, "" if id == source else f"drawing {id}"]))


@dataclass(frozen=True, eq=False)
class SegmentedBatch(_Drawings):
    """Consecutive drawings of one source, with a chain for each stroke. Iterate for the drawings.

    Its mappings are keyed by a stroke's place in the batch.
    """

    chains: Chains
    settings: Mapping[str, Any] | None = None
    release: str | None = __version__
    """Of stream-seg. Like `settings`, it is what made the segments, or None if unknown."""
    sampled: bool = True
    """False for unpacked ink, whose strokes in `ink` have a style and no samples."""
    stored_shapes: Mapping[int, Shape] = field(default_factory=dict)
    stored_samples: Mapping[int, int] = field(default_factory=dict)
    """The shapes of ink without samples, and how many it had, where these are known."""
    endings: Mapping[int, Ending] = field(default_factory=dict)
    """Of strokes that did not end by a pen-up."""
    packed: Sequence[Any] | None = None
    """For each unpacked drawing, what lets it be packed again without rounding again."""

    @classmethod
    def join(cls, batches: Sequence["SegmentedBatch"]) -> "SegmentedBatch":
        """Whole drawings that are alike, and were made alike."""
        if len(batches) == 1:
            return batches[0]
        starts = accumulate((len(batch.chains) for batch in batches), initial=0)
        placed = [*zip(starts, batches, strict=False)]
        by_stroke: dict[str, Any] = {
            name: {at + s: value for at, b in placed for s, value in getattr(b, name).items()}
            for name in _BY_STROKE
        }
        return replace(
            batches[0],
            ink=_joined_ink(batches),
            tolerances=np.concatenate([batch.tolerances for batch in batches]),
            chains=Chains.join(batch.chains for batch in batches),
            **by_stroke,
            packed=batches[0].packed and [one for batch in batches for one in batch.packed or ()],
        )

    def __iter__(self) -> Iterator["SegmentedDrawing"]:
        return (SegmentedDrawing.of(self, at) for at in range(len(self.ids)))

    def between(self, first: int, end: int) -> Self:
        """The drawings from `first` up to `end`."""
        if (first, end) == (0, len(self.ids)):
            return self
        low, high = self.ink.firsts[[first, end]].tolist()

        def within(values: Mapping[int, Any]) -> dict[int, Any]:
            strokes = range(low, high) if values else ()
            return {stroke - low: values[stroke] for stroke in strokes if stroke in values}

        by_stroke: dict[str, Any] = {name: within(getattr(self, name)) for name in _BY_STROKE}
        return replace(
            super().between(first, end),
            chains=self.chains.between(low, high),
            **by_stroke,
            packed=self.packed and self.packed[first:end],
        )

    @cached_property
    def shapes(self) -> Mapping[int, Shape]:
        return find_shapes(self.points, self.ink.bounds) if self.sampled else self.stored_shapes

    @cached_property
    def errors(self) -> np.ndarray:
        """For each row, the largest and the RMS distance of its samples; NaN without samples."""
        if not self.sampled:
            return np.full((len(self.chains.rows), 2), np.nan)
        return chain_errors(self.points, self.ink.bounds, self.chains)

    def worst_error(self) -> tuple[float, float]:
        """The largest share of its tolerance that a sample is from its segment, and how far."""
        if not (self.sampled and len(self.chains.rows)):
            return 0.0, 0.0
        tolerances = self.tolerances[self.owners]
        if "errors" not in vars(self):  # else a writer has measured every sample already
            return worst_error(self.points, self.ink.bounds, self.chains, tolerances)
        shares = self.errors[:, 0] / tolerances[self.chains.rows["stroke"]]
        return shares.max(), self.errors[shares.argmax(), 0]

    def heading(self, drawing: int) -> DrawingEvent:
        ink = self.shared
        return Narrator(self.ids[drawing]).heading(
            source=self.sources[drawing] if self.sources else ink.source,
            label=self.ink.labels[drawing],
            tolerance=float(self.tolerances[drawing]),
            unit=ink.unit,
            y_up=ink.y_up,
            page=ink.page,
            background=ink.background,
            release=self.release,
            settings=self.settings,
            place=ink.place,
        )

    def typed_events(self) -> Iterator[TypedEvent]:
        ink = self.ink
        chains, samples = self.chains.segments(ink.styles), np.diff(ink.bounds).tolist()
        for drawing, id in enumerate(self.ids):
            narrator = Narrator(id, self.first_stroke)
            if self.first_stroke == 0:
                yield self.heading(drawing)
            for stroke in range(*ink.firsts[drawing : drawing + 2]):
                yield from narrator.segments(chains[stroke])
                yield from narrator.end_stroke(
                    samples[stroke] if self.sampled else self.stored_samples.get(stroke),
                    self.endings.get(stroke, "pen_up"),
                    self.shapes.get(stroke),
                )


@dataclass(frozen=True, eq=False)
class SegmentedStroke:
    ink: Stroke
    segments: list[Segment]
    _place: tuple[SegmentedBatch, int] | None = field(default=None, repr=False)

    @cached_property
    def _home(self) -> tuple[SegmentedBatch, int]:
        return self._place or (SegmentedDrawing(Drawing("", [self.ink]), 1, [self]).batch, 0)

    @property
    def shape(self) -> Shape | None:
        batch, stroke = self._home
        return batch.shapes.get(stroke)

    @property
    def errors(self) -> np.ndarray:
        """A row a segment: the largest and the RMS distance of its samples from it."""
        batch, stroke = self._home
        return batch.errors[slice(*batch.chains.bounds[stroke : stroke + 2])]

    @property
    def numbers(self) -> int:
        """How many numbers it takes to store: the first point, then each segment."""
        return 2 + sum(piece.numbers for piece in self.segments) if self.segments else 0


class SegmentedDrawing:
    """One drawing with its segments. `batch` holds it as arrays; objects are made on first use."""

    def __init__(
        self,
        drawing: Drawing,
        tolerance: float,
        strokes: Sequence[SegmentedStroke],
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """From segments that were made a stroke at a time."""
        ink = InkBatch.of(replace(drawing, strokes=[stroke.ink for stroke in strokes]))
        chains = Chains.of([stroke.segments for stroke in strokes])
        self._home = SegmentedBatch(ink, np.array([tolerance], float), chains, settings)
        self._at = 0

    @classmethod
    def of(cls, batch: SegmentedBatch, at: int = 0) -> "SegmentedDrawing":
        """One of a batch's drawings."""
        segmented = cls.__new__(cls)
        segmented._home, segmented._at = batch, at
        return segmented

    @classmethod
    def fit(
        cls, drawing: Drawing, tolerance: float | str | None = None, **settings: Any
    ) -> "SegmentedDrawing":
        segmented = cls.of(Passage.whole(InkBatch.of(drawing), tolerance).segment(**settings))
        segmented.drawing = drawing
        return segmented

    def __reduce__(self) -> tuple[Any, ...]:
        return SegmentedDrawing.of, (self.batch,)  # without the other drawings of its home

    @cached_property
    def batch(self) -> SegmentedBatch:
        return self._home.between(self._at, self._at + 1)

    @property
    def tolerance(self) -> float:
        return float(self._home.tolerances[self._at])

    @property
    def chains(self) -> Chains:
        return self.batch.chains

    @cached_property
    def drawing(self) -> Drawing:
        return self.batch.ink.drawing(0)

    @cached_property
    def strokes(self) -> list[SegmentedStroke]:
        pairs = zip(self.drawing.strokes, self.chains.segments(self.batch.ink.styles), strict=True)
        return [SegmentedStroke(*pair, (self.batch, at)) for at, pair in enumerate(pairs)]

    def events(self) -> Iterator[Event]:
        return (event.to_dict() for event in self.batch.typed_events())

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, **options: Any
    ) -> None:
        """Write it in the format that the path's extension names; see `stream_seg.save`."""
        from stream_seg import save

        save([self], path, format=format, **options)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each segment, and the columns of the CSV output."""
        from stream_seg import to_frame

        return to_frame(self)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw it on Matplotlib axes, and return those; see `stream_seg.plot`."""
        from stream_seg import plot

        return plot(self, ax, **options)

    def __repr__(self) -> str:
        return (
            f"<SegmentedDrawing {self.batch.ids[0]!r}: {len(self.chains)} strokes, "
            f"{len(self.chains.rows)} segments, tolerance {self.tolerance:g}>"
        )

    def _repr_svg_(self) -> str:
        """How Jupyter shows it."""
        from stream_seg.adapters.writers import as_bytes

        return as_bytes([self], "svg").decode()


def in_batches(drawings: Iterable[SegmentedDrawing]) -> Iterator[SegmentedBatch]:
    """The same drawings in order, with small ones that are alike put together."""
    held: list[SegmentedBatch] = []
    weight = 0
    for batch in _neighbours(drawings):
        if held and (weight >= BATCH_SAMPLES or not _go_together(held[0], batch)):
            yield SegmentedBatch.join(held)
            held, weight = [], 0
        held.append(batch)
        weight += SAMPLES_A_DRAWING * len(batch.ids) + max(
            len(batch.points), len(batch.chains.rows)
        )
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
    made = [(b.settings, b.release, b.sampled, b.packed is None) for b in (first, second)]
    whole = first.first_stroke == second.first_stroke == 0
    return whole and made[0] == made[1] and first.shared.is_alike(second.shared)
