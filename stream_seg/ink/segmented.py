"""Samples together with their segments, as columns: what the engine gives and writers take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import stream_seg
from stream_seg.ink import runs
from stream_seg.ink.chains import Chains
from stream_seg.ink.distances import chain_errors, worst_error
from stream_seg.ink.drawing import Drawing, Unsampled
from stream_seg.ink.events import DrawingEvent, Ending, Narrator, TypedEvent
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.shape_kinds import Shape


class Stored(NamedTuple):
    """What is known of a stroke that was stored without its samples."""

    shape: Shape | None = None
    samples: int | None = None
    """How many it had."""
    ended: Ending = "pen_up"


@dataclass(frozen=True, eq=False)
class SegmentedBatch:
    """Consecutive drawings that are alike, with a chain for each stroke."""

    ink: InkBatch
    chains: Chains
    settings: Mapping[str, Any] | None = None
    release: str | None = stream_seg.__version__
    """Of stream-seg. Like `settings`, it is what made the segments, or None if unknown."""
    stored: Sequence[Stored | None] | None = None
    """One for each stroke: None if it has its samples. If not, `ink` has only its style."""

    @classmethod
    def join(cls, parts: Sequence["SegmentedBatch"]) -> "SegmentedBatch":
        """Whole drawings that are alike, and were made alike."""
        if len(parts) == 1:
            return parts[0]
        return replace(
            parts[0],
            ink=InkBatch.join([part.ink for part in parts]),
            chains=Chains.join([part.chains for part in parts]),
            stored=runs.joined_lists([p.stored for p in parts], (len(p.chains) for p in parts)),
        )

    def between(self, first: int, end: int) -> "SegmentedBatch":
        """The drawings from `first` up to `end`."""
        if (first, end) == (0, len(self.ids)):
            return self
        low, high = self.ink.firsts[[first, end]].tolist()
        ink, chains = self.ink.between(first, end), self.chains.between(low, high)
        return replace(self, ink=ink, chains=chains, stored=self.stored and self.stored[low:high])

    def take(self, strokes: np.ndarray) -> "SegmentedBatch":
        """Its one drawing, with only these strokes."""
        ink, chains = self.ink.take(strokes), self.chains.take(strokes)
        stored = self.stored and [self.stored[stroke] for stroke in strokes.tolist()]
        return replace(self, ink=ink, chains=chains, stored=stored)

    shared = property(lambda self: self.ink.shared)
    ids = property(lambda self: self.ink.ids)
    points = property(lambda self: self.ink.points)
    tolerances = property(lambda self: self.ink.tolerances)
    owners = property(lambda self: self.ink.owners)
    first_stroke = property(lambda self: self.ink.first_stroke)
    stroke_numbers = property(lambda self: self.ink.stroke_numbers)

    @property
    def weight(self) -> int:
        """How much work it is, in samples. A segment stands for about ten."""
        return max(self.ink.weight, 10 * len(self.chains.rows))

    @cached_property
    def sampled(self) -> bool:
        """Whether every stroke has its samples."""
        return not (self.stored and any(self.stored))

    @cached_property
    def shapes(self) -> Mapping[int, Shape]:
        """By a stroke's place in the batch, in order."""
        found = stream_seg.find_shapes(self.points, self.ink.bounds) if len(self.points) else {}
        told = {at: one.shape for at, one in enumerate(self.stored or ()) if one and one.shape}
        return dict(sorted((found | told).items()))

    @cached_property
    def errors(self) -> np.ndarray:
        """For each row, the largest and the RMS distance of its samples; NaN without samples."""
        if len(self.points):
            tolerances = self.tolerances[self.owners] if len(self.tolerances) else np.inf
            errors = chain_errors(self.points, self.ink.bounds, self.chains, tolerances)
        else:
            errors = np.full((len(self.chains.rows), 2), np.nan)
        errors.flags.writeable = False
        return errors

    def worst_error(self) -> tuple[float, float]:
        """The largest share of its tolerance that a sample is from its segment, and how far."""
        if not (self.sampled and len(self.chains.rows)):
            return 0.0, 0.0
        tolerances = self.tolerances[self.owners]
        if "errors" not in vars(self):  # else a writer has measured every sample already
            return worst_error(self.points, self.ink.bounds, self.chains, tolerances)
        shares = self.errors[:, 0] / tolerances[self.chains.rows["stroke"]]
        return shares.max(), self.errors[shares.argmax(), 0]

    @cached_property
    def segments(self) -> list[tuple[Segment, ...]]:
        """Each stroke's."""
        return [*map(tuple, self.chains.segments(self.ink.styles))]

    @cached_property
    def drawing(self) -> Drawing:
        """The samples of its one drawing, which cannot be changed."""
        (drawing,) = self.ink.read_only().drawings()
        pairs = zip(drawing.strokes, self.stored or [None] * len(self.chains), strict=True)
        strokes = (Unsampled(ink.points, style=ink.style) if gone else ink for ink, gone in pairs)
        return replace(drawing, strokes=tuple(strokes))

    def closings(self) -> list[tuple[int | None, Ending]]:
        """For each stroke, how many samples it had and how it ended."""
        sizes = np.diff(self.ink.bounds).tolist()
        pairs = zip(sizes, self.stored or [None] * len(sizes), strict=True)
        return [(told.samples, told.ended) if told else (size, "pen_up") for size, told in pairs]

    def heading(self, drawing: int) -> DrawingEvent:
        ink, shared = self.ink, self.shared
        return Narrator(ink.ids[drawing]).heading(
            source=ink.sources[drawing] if ink.sources else shared.source,
            label=ink.labels[drawing],
            tolerance=float(ink.tolerances[drawing]),
            unit=shared.unit,
            y_up=shared.y_up,
            page=shared.page,
            background=shared.background,
            place=shared.place,
            release=self.release,
            settings=self.settings,
        )

    def typed_events(self) -> Iterator[TypedEvent]:
        closings = self.closings()
        for drawing, id in enumerate(self.ids):
            narrator = Narrator(id, self.first_stroke)
            if self.first_stroke == 0:
                yield self.heading(drawing)
            for stroke in range(*self.ink.firsts[drawing : drawing + 2]):
                yield from narrator.segments(self.segments[stroke])
                yield from narrator.end_stroke(*closings[stroke], self.shapes.get(stroke))
