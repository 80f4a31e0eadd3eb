"""One pen: it decides where strokes begin and end. It does no I/O and has no clock."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from stream_seg.engine.settings import TRACKS
from stream_seg.ink.drawing import Style
from stream_seg.ink.events import Ending, Narrator, TypedEvent
from stream_seg.ink.notation import parse_color
from stream_seg.live.protocols import Batch, Feed
from stream_seg.live.records import Terms, rows_of
from stream_seg.live.samples import Sample
from stream_seg.live.sequence import Sequencer
from stream_seg.live.stroke import OpenStroke, Spares
from stream_seg.live.tally import Tally
from stream_seg.live.trail import Trail

_is_down = attrgetter("down")


@dataclass
class Shared:
    """What the pens of one loop have in common."""

    terms_for: Callable[[Feed], Terms]
    timeout: float = math.inf
    echo: bool = False
    events: list[TypedEvent] = field(default_factory=list)
    """Every pen appends its events here."""
    tally: Tally = field(default_factory=Tally)
    spares: Spares = field(default_factory=Spares)


class Pen:
    def __init__(self, name: str, shared: Shared) -> None:
        self.name = name
        self.narrator = Narrator(name)
        self.sequencer = Sequencer()
        self.trail = Trail()
        self.stroke: OpenStroke | None = None
        self.heard = 0.0
        """When the loop last had a batch for it."""
        self.unsaved_terms: Terms | None = None
        self.unsaved_ink = bytearray()
        """Of the open stroke, as the samples gave it."""
        self._shared = shared
        self._events = shared.events
        self._tally = shared.tally

    def take(self, batch: Batch) -> None:
        if batch.gap:
            self._break("the source lost track of the pen")
        self._tally.redelivered += len(batch.samples)
        for jump, run in self.sequencer.sort(batch.samples, batch.may_repeat):
            self._tally.redelivered -= len(run)
            if jump:
                self._note_jump(jump, run[0])
                self.finish("gap")
            if run:
                self._follow(run, batch.feed)
        if batch.doubt > self.trail.doubt:
            self.trail.doubt = batch.doubt

    def _note_jump(self, jump: int, sample: Sample) -> None:
        if jump > 0:
            self._tally.gaps += 1
            self._tally.report(self.name, f"gap: {jump:,} samples missing before seq {sample.seq}")
        else:
            count = "" if sample.seq is None else f": counting from seq {sample.seq}"
            self._tally.report(self.name, f"rebooted or went back{count}")

    def _break(self, cause: str) -> None:
        if self.stroke is not None:
            self._tally.gaps += 1
            self._tally.report(self.name, f"gap: {cause}")
            self.finish("gap")

    def _follow(self, samples: Sequence[Sample], feed: Feed) -> None:
        """Take new samples, among which `seq` shows nothing to be missing."""
        if feed.recorded:
            return self._write(samples, feed)
        pauses, start = self.trail.pauses(samples, self._shared.timeout), 0
        stroke = self.stroke
        if samples[0].seq is None and stroke and not (pauses and pauses[0][0] == 0):
            tolerance = stroke.terms.settings["tolerance"] * (stroke.terms.feed.resolution or 1)
            if self.trail.is_broken(samples, tolerance):
                self._break("samples seem to be missing, and there is no seq to say")
        for place, seconds in pauses:
            self._write(samples[start:place], feed)
            start = place
            if self.stroke is not None and (seconds > 0 or samples[place].down):
                self._tally.report(self.name, f"t moves by {seconds:g} seconds: the stroke ends")
                self.finish("timeout" if seconds > 0 else "gap")
        self._write(samples[start:], feed)

    def _write(self, samples: Sequence[Sample], feed: Feed) -> None:
        for down, group in groupby(samples, _is_down):
            if not down:
                self.finish("pen_up")
                continue
            ink = [*group]
            if self.stroke is None:
                self.open(self._shared.terms_for(self._with_brush(feed, ink[0])))
            self.trail.extend(ink)
            self.draw(rows_of(ink))

    def _with_brush(self, feed: Feed, first: Sample) -> Feed:
        if feed.recorded or (first.color is None and first.width is None):
            return feed
        style = feed.style or Style()
        if first.width is not None:
            per_mm = (feed.unit is None and feed.resolution) or 1
            style = replace(style, width=first.width / per_mm)
        if paint := first.color and parse_color(first.color):
            style = replace(style, color=paint[0], opacity=paint[1] if paint[1] < 1 else None)
        elif first.color is not None:
            self._tally.refuse(self.name, f"the color {first.color!r}; its ink is kept")
        return replace(feed, style=None if style == Style() else style)

    def open(self, terms: Terms, announce: bool = True) -> OpenStroke:
        self.stroke = OpenStroke(terms, self._shared.spares)
        self.unsaved_terms = terms
        feed = terms.feed
        self.narrator.style = feed.style
        if announce:
            heading = self.narrator.heading(
                source=feed.source,
                label=feed.label,
                tolerance=terms.settings["tolerance"],
                unit="mm" if feed.resolution else feed.unit,
                y_up=feed.y_up,
                page=feed.page,
                background=feed.background,
                settings=terms.settings,
            )
            self._events.append(heading)
        return self.stroke

    def draw(self, rows: np.ndarray) -> None:
        assert self.stroke is not None
        ink = scaled(rows, self.stroke.terms.feed)
        try:
            segments = self.stroke.draw(ink)
        except ValueError as error:
            if len(rows) == 1:
                self._tally.refuse(self.name, str(error))
            else:
                for half in np.array_split(rows, 2):
                    self.draw(half)
            return
        self.unsaved_ink += rows.tobytes()
        self._tally.samples += len(rows)
        if self._shared.echo:
            style = self.narrator.style if self.stroke.samples == len(ink) else None
            readings = dict(zip(TRACKS, map(_readings, ink.T[2:]), strict=True))
            self._events.append(self.narrator.samples(ink[:, :2].tolist(), style=style, **readings))
        if segments:
            self._events += self.narrator.segments(segments)

    def finish(self, ended: Ending) -> None:
        """End the open stroke, if there is one."""
        if (stroke := self.stroke) is not None:
            segments, shape = stroke.finish()
            self._events += self.narrator.segments(segments)
            self._events += self.narrator.end_stroke(stroke.samples, ended, shape)
            self.stroke = self.unsaved_terms = None
            self.unsaved_ink.clear()
            self.trail.lift()


def scaled(rows: np.ndarray, feed: Feed) -> np.ndarray:
    """Rows of `COLUMNS` in the unit of the events."""
    per_mm = feed.resolution
    return rows / (per_mm, per_mm, 1, 1, per_mm) if per_mm else rows


def _readings(column: np.ndarray) -> list[float | None] | None:
    values = [None if math.isnan(value) else value for value in column.tolist()]
    return None if values.count(None) == len(values) else values
