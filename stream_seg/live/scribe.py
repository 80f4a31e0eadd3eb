"""What is told of one pen's strokes, pages and erasers, once it is known where each begins."""

import math
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from stream_seg.engine.settings import TRACKS
from stream_seg.ink.events import DrawingEvent, Ending, EraserEvent, Event, Narrator, TypedEvent
from stream_seg.ink.segment_kinds import Segment
from stream_seg.live.packing import Parcel
from stream_seg.live.protocols import Feed
from stream_seg.live.records import ROW_BYTES, Mark, Terms, Tip, drawing_id, scaled
from stream_seg.live.stroke import OpenStroke, Spares
from stream_seg.live.tally import Tally

MOST_PAGES = 1000
"""Of a pen, whose strokes count from 0. On any more they take the pen's own count."""


@dataclass
class Shared:
    """What the pens of one loop have in common."""

    terms_for: Callable[[Feed], Terms]
    timeout: float = math.inf
    echo: bool = False
    packed: bool = False
    epoch: str | None = None
    marks: list[Mark] | None = None
    """Every pen appends what it has finished here, if there is a store."""
    events: list[Event] = field(default_factory=list)
    """And its events here."""
    unsent: "dict[Scribe, Parcel]" = field(default_factory=dict)
    now: float = 0.0
    """When the round began."""
    tally: Tally = field(default_factory=Tally)
    spares: Spares = field(default_factory=Spares)

    def __post_init__(self) -> None:
        self.wire_epoch = int(self.epoch, 16) if self.epoch else secrets.randbits(48)


class Scribe:
    def __init__(self, pen: str, shared: Shared) -> None:
        self.page: str | None = None
        self.pages: dict[str, int] = {}
        """The next stroke's number on each page that the pen has left."""
        self.ended = self.erasers = 0
        """Counts of strokes and erasers' paths, and of `eraser` events."""
        self.narrator = Narrator(pen)
        self.terms: Terms | None = None
        """Of the stroke or eraser's path that is open."""
        self.stroke: OpenStroke | None = None
        self.samples = 0
        self.unsaved_ink = bytearray()
        self.has_unsaved_terms = self.has_unsaved_pages = False
        self._ink = bytearray()
        """All of it if there is a store, and else its last row."""
        self._parcel: Parcel | None = None
        self._pen, self._shared = pen, shared
        self._stamp = {} if shared.epoch is None else {"epoch": shared.epoch}

    def turn_to(self, page: str) -> None:
        pages = self.pages
        if self.page is not None and (self.page in pages or len(pages) < MOST_PAGES):
            pages[self.page], self.has_unsaved_pages = self.narrator.stroke, True
        self.open_page(page, pages.get(page, 0 if len(pages) < MOST_PAGES else self.ended))

    def open_page(self, page: str | None, stroke: int) -> None:
        self.page, self.narrator = page, Narrator(drawing_id(self._pen, page), stroke)
        if page is not None:
            self._stamp["pen"] = self._pen

    def begin(self, terms: Terms) -> None:
        self._tell([self._open(terms)])
        self.has_unsaved_terms = True
        if terms.erases and terms.eraser_width is None:
            self._shared.tally.report(self._pen, "an eraser has no width, so it takes no ink")

    def resume(self, terms: Terms, ink: bytes, tip: Tip | None) -> None:
        """Go on with a journalled stroke, which has been told as far as `tip`."""
        self._open(terms)
        self._keep(ink)
        if self.stroke is not None:
            self.narrator.segments_told = tip.segments if tip else 0
            told, new = self.stroke.resume(scaled(ink, terms.feed), tip)
            self._tell(self.narrator.segments(new))
            self._gather(told + new)  # it is not known how many of them went out

    def salvage(self, terms: Terms, ink: bytes, tip: Tip | None) -> None:
        """How a journalled stroke went on is lost. What may not have been told is told afresh."""
        told = ROW_BYTES * (tip.last if tip else 0)
        self.begin(terms)
        self._keep(ink[:told])
        self.draw(ink[told:])
        self.end("gap")

    def _open(self, terms: Terms) -> DrawingEvent:
        self.terms, feed, shared = terms, terms.feed, self._shared
        heading = self.narrator.heading(
            source=feed.source,
            label=feed.label,
            tolerance=terms.settings["tolerance"],
            unit=feed.unit_of_events,
            y_up=feed.y_up,
            page=feed.page,
            background=feed.background,
            settings=terms.settings,
        )
        if not terms.erases:
            self.stroke, self.narrator.style = OpenStroke(terms, shared.spares), feed.style
        if shared.packed and (self.stroke or terms.eraser_width):
            address = heading, self.page or "", self.narrator.stroke, shared.wire_epoch
            self._parcel = Parcel(*address, feed.style, shared.now)
        return heading

    def draw(self, ink: bytes) -> None:
        assert self.terms is not None
        if self.stroke is None:
            self._rub(ink, self.terms)
        else:
            rows = scaled(ink, self.terms.feed)
            try:
                segments = self.stroke.draw(rows)
            except ValueError as error:
                return self._sift(ink, error)
            self._shared.tally.samples += len(rows)
            if self._shared.echo:
                self._echo(rows)
            if segments:
                self._tell(self.narrator.segments(segments))
            self._gather(segments)
        self.unsaved_ink += ink
        self._keep(ink)

    def _sift(self, ink: bytes, error: ValueError) -> None:
        """Find the samples that the engine refuses, and draw the rest."""
        if half := len(ink) // ROW_BYTES // 2 * ROW_BYTES:
            self.draw(ink[:half])
            self.draw(ink[half:])
        else:
            self._shared.tally.refuse(self._pen, str(error))

    def _keep(self, ink: bytes) -> None:
        self.samples += len(ink) // ROW_BYTES
        self._ink += ink
        if self._shared.marks is None:
            del self._ink[:-ROW_BYTES]

    def _rub(self, ink: bytes, terms: Terms) -> None:
        points = scaled(self._ink[-ROW_BYTES:] + ink, terms.feed)[:, :2].tolist()
        place = self.narrator.drawing, self.narrator.stroke, self.erasers
        self._tell([rub := EraserEvent(*place, points, terms.eraser_width)])
        self.erasers += 1
        if self._parcel is not None:
            self._parcel.rubs.append(rub)
            self._gather([])

    def _gather(self, final: list[Segment]) -> None:
        if (parcel := self._parcel) is not None:
            parcel.final += final
            parcel.grow(self._shared.now)
            self._shared.unsent[self] = parcel

    def send(self, ended: Ending | None = None) -> None:
        """Tell a packed message, if there is any ink for one."""
        shared = self._shared
        if parcel := shared.unsent.pop(self, None):
            tail = self.stroke.preview() if self.stroke and ended is None else []
            try:
                message = parcel.message(tail, ended, shared.now)
            except ValueError as error:
                return shared.tally.report(self._pen, f"a packed message is left out: {error}")
            event = {"event": "packed", "drawing": self.narrator.drawing, "message": message}
            shared.events.append(event | self._stamp)

    def _echo(self, rows: np.ndarray) -> None:
        style = None if self.samples else self.narrator.style
        readings = dict(zip(TRACKS, map(_readings, rows.T[2:]), strict=True))
        self._tell([self.narrator.samples(rows[:, :2].tolist(), style=style, **readings)])

    def preview(self) -> list[Event]:
        if self.stroke is None:
            return []
        return [self.narrator.preview(self.stroke.preview()).to_dict() | self._stamp]

    def end(self, ended: Ending) -> None:
        assert self.terms is not None
        if (stroke := self.stroke) is not None:
            segments, shape = stroke.finish()
            self._tell(self.narrator.segments(segments))
            self._tell(self.narrator.end_stroke(stroke.samples, ended, shape))
            self._gather(segments)
        self.send(ended)
        if self._shared.marks is not None and self._ink:
            self._shared.marks.append(Mark(self._pen, self.page, self.terms, bytes(self._ink)))
        self.ended, self.samples = self.ended + 1, 0
        self.terms = self.stroke = self._parcel = None
        self.has_unsaved_terms = False
        self._ink.clear()
        self.unsaved_ink.clear()

    def _tell(self, events: Iterable[TypedEvent]) -> None:
        self._shared.events += [event.to_dict() | self._stamp for event in events]


def _readings(column: np.ndarray) -> list[float | None] | None:
    values = [None if math.isnan(value) else value for value in column.tolist()]
    return None if values.count(None) == len(values) else values
