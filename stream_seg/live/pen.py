"""One pen: samples in, events out. It does no I/O and has no clock."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from stream_seg.events import (
    Ending,
    Event,
    drawing_event,
    preview_event,
    segment_event,
    shape_event,
    stroke_event,
)
from stream_seg.live.protocols import Feed
from stream_seg.live.samples import Sample
from stream_seg.live.sequence import Sequencer
from stream_seg.live.tally import Tally
from stream_seg.segment_kinds import Point, Segment
from stream_seg.shapes import ShapeTracker
from stream_seg.streaming import Segmenter

SPARES = 64
"""A segmenter is large and slow to make, so a pen that lifts leaves its own for the next."""
ROW = np.dtype(("<f8", 4))
"""A sample as the engine takes it and journals store it: x, y, t, pressure; NaN where absent."""

_is_down = attrgetter("down")
_values = attrgetter("x", "y", "t", "pressure")


class Terms(msgspec.Struct, frozen=True):
    """All that a stroke's events depend on, other than its samples."""

    feed: Feed
    settings: dict[str, Any]
    """The keywords for `Segmenter`, the tolerance among them."""


class Tip(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where the segments emitted for an open stroke stop."""

    segments: int
    last: int
    end: Point


class Step(msgspec.Struct, array_like=True, gc=False):
    """A pen's state, and what it has gained since its last step. Journals store these."""

    stroke: int
    """The number of the open stroke, or else of the next."""
    terms: Terms | None
    """Present in the step that opens the stroke."""
    ink: bytes
    """Rows of `ROW`."""
    tip: Tip | None
    seen: bytes
    expected: int | None
    highest: int
    repeats: list[Sample]
    left_off: int | None = None


@dataclass
class Shared:
    """What the pens of one loop have in common."""

    terms_for: Callable[[Feed], Terms]
    echo: bool = False
    events: list[Event] = field(default_factory=list)
    """Every pen appends its events here."""
    tally: Tally = field(default_factory=Tally)
    spares: deque[tuple[Terms, Segmenter]] = field(default_factory=lambda: deque(maxlen=SPARES))

    def segmenter_for(self, terms: Terms) -> Segmenter:
        if self.spares and self.spares[-1][0].settings == terms.settings:
            return self.spares.pop()[1]
        return Segmenter(**terms.settings)


class Pen:
    def __init__(self, name: str, shared: Shared) -> None:
        self.name = name
        self.stroke = 0
        self.is_down = False
        self.samples = 0
        """In the open stroke."""
        self.heard = 0.0
        """When the loop last had a batch for it."""
        self._shared = shared
        self._events = shared.events
        self._tally = shared.tally
        self._sequencer = Sequencer()
        self._shapes = ShapeTracker()
        self._segmenter: Segmenter
        self._terms: Terms
        self._tip: Tip | None = None
        self._unsaved_terms: Terms | None = None
        self._unsaved_ink = bytearray()

    def take(self, samples: Sequence[Sample], feed: Feed) -> None:
        self._tally.redelivered += len(samples)
        for jump, run in self._sequencer.sort(samples):
            self._tally.redelivered -= len(run)
            if jump:
                self._note_jump(jump, run[0])
                self.finish("gap")
            for down, group in groupby(run, _is_down):
                if not down:
                    self.finish("pen_up")
                    continue
                if not self.is_down:
                    self._open(self._shared.terms_for(feed))
                self._draw(np.array([*map(_values, group)], ROW.base))

    def interrupt(self) -> None:
        """Ink of unknown extent was lost here."""
        if self.is_down:
            self._tally.gaps += 1
            self._tally.report(self.name, "gap: the source lost track of the pen")
            self.finish("gap")

    def _note_jump(self, jump: int, sample: Sample) -> None:
        if jump > 0:
            self._tally.gaps += 1
            self._tally.report(self.name, f"gap: {jump:,} samples missing before seq {sample.seq}")
        else:
            self._tally.report(self.name, f"rebooted or went back: counting from seq {sample.seq}")

    def _open(self, terms: Terms) -> None:
        self._segmenter = self._shared.segmenter_for(terms)
        self._terms = self._unsaved_terms = terms
        self.is_down = True
        feed, tolerance = terms.feed, terms.settings["tolerance"]
        unit = "mm" if feed.resolution else feed.unit
        self._events.append(
            drawing_event(
                self.name,
                source=feed.source,
                label=feed.label,
                tolerance=tolerance,
                unit=unit,
                y_up=feed.y_up,
            )
        )

    def _draw(self, rows: np.ndarray) -> None:
        resolution = self._terms.feed.resolution
        points = rows[:, :2] / resolution if resolution else rows[:, :2].copy()
        try:
            segments = self._segmenter.extend(points, rows[:, 2], rows[:, 3])
        except ValueError as error:
            if len(rows) == 1:
                self._tally.refuse(self.name, str(error))
            else:
                for half in np.array_split(rows, 2):
                    self._draw(half)
            return
        self._shapes.extend(points)
        self._unsaved_ink += rows.tobytes()
        self.samples += len(rows)
        self._tally.samples += len(rows)
        if self._shared.echo:
            place = {"drawing": self.name, "stroke": self.stroke}
            self._events.append({"event": "samples", **place, "points": points.tolist()})
        self._emit(segments)

    def _emit(self, segments: list[Segment]) -> None:
        for segment in segments:
            self._events.append(segment_event(self.name, self.stroke, segment))
            self._tip = Tip(segment.index + 1, segment.last, segment.end)

    def finish(self, ended: Ending) -> None:
        """End the open stroke, if there is one."""
        if not self.is_down:
            return
        self._emit(self._segmenter.pen_up())
        self._shared.spares.append((self._terms, self._segmenter))
        if (shape := self._shapes.pen_up()) is not None:
            self._events.append(shape_event(self.name, self.stroke, shape))
        self._close(ended)

    def _close(self, ended: Ending) -> None:
        segments = self._tip.segments if self._tip else 0
        self._events.append(stroke_event(self.name, self.stroke, self.samples, segments, ended))
        del self._segmenter
        self.stroke += 1
        self.is_down, self.samples, self._tip = False, 0, None
        self._forget_unsaved()

    def _forget_unsaved(self) -> None:
        self._unsaved_terms = None
        self._unsaved_ink.clear()

    def preview(self) -> Event:
        return preview_event(self.name, self.stroke, self._segmenter.preview())

    def step(self) -> Step:
        """What has changed since the last call."""
        step = self._state(self._unsaved_terms, bytes(self._unsaved_ink), self._sequencer.unsaved)
        self._sequencer.unsaved = 0
        self._forget_unsaved()
        return step

    def summary(self) -> Step:
        """All that is worth keeping, apart from the open stroke."""
        return self._state(None, b"", len(self._sequencer.seen))

    def _state(self, terms: Terms | None, ink: bytes, seen_bytes: int) -> Step:
        count = self._sequencer
        seen = bytes(count.seen[-seen_bytes:]) if seen_bytes else b""
        place = count.expected, count.highest, count.repeats, count.left_off
        return Step(self.stroke, terms, ink, self._tip, seen, *place)

    def restore(self, steps: list[Step]) -> None:
        """Become the pen that took these steps, without emitting its events again."""
        if not steps:
            return
        latest, count = steps[-1], self._sequencer
        self.stroke = latest.stroke
        count.expected, count.highest = latest.expected, latest.highest
        count.repeats, count.left_off = latest.repeats, latest.left_off
        for step in steps:
            count.remember(step.seen)
        current = [step for step in steps if step.stroke == self.stroke]
        if terms := next((step.terms for step in current if step.terms), None):
            ink = np.frombuffer(b"".join(step.ink for step in current), ROW)
            self._resume(terms, ink, latest.tip)

    def _resume(self, terms: Terms, ink: np.ndarray, tip: Tip | None) -> None:
        emitted, counted = len(self._events), self._tally.samples
        self._open(terms)
        self._draw(ink)
        self._forget_unsaved()
        if tip is None:
            del self._events[emitted]  # only the opening event is known to have gone out
        else:
            del self._events[emitted:]
        if tip is not None and tip != self._tip:
            # Another release made other segments, and those are final. The stroke ends with
            # them, and the rest of its ink begins a new one.
            self._shapes.pen_up()
            self._tip, self.samples = tip, tip.last + 1
            self._close("shutdown")
            self._open(terms)
            self._draw(ink[tip.last :])
        self._tally.samples = counted
