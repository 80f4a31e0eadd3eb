"""What is told of one pen's strokes, pages and erasers, once it is known where each begins."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from stream_seg.engine.settings import TRACKS
from stream_seg.ink.events import Ending, EraserEvent, Event, Narrator, TypedEvent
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
    epoch: str | None = None
    marks: list[Mark] | None = None
    """Every pen appends what it has finished here, if there is a store."""
    events: list[Event] = field(default_factory=list)
    """And its events here."""
    tally: Tally = field(default_factory=Tally)
    spares: Spares = field(default_factory=Spares)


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
        self._open(terms)
        self.has_unsaved_terms = True
        feed = terms.feed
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
        self._tell([heading])
        if terms.erases and terms.eraser_width is None:
            self._shared.tally.report(self._pen, "an eraser has no width, so it takes no ink")

    def resume(self, terms: Terms, ink: bytes, tip: Tip | None) -> None:
        """Go on with a journalled stroke, which has been told as far as `tip`."""
        self._open(terms)
        self._keep(ink)
        if self.stroke is not None:
            self.narrator.segments_told = tip.segments if tip else 0
            self._tell(self.narrator.segments(self.stroke.resume(scaled(ink, terms.feed), tip)))

    def salvage(self, terms: Terms, ink: bytes, tip: Tip | None) -> None:
        """How a journalled stroke went on is lost. What may not have been told is told afresh."""
        told = ROW_BYTES * (tip.last if tip else 0)
        self.begin(terms)
        self._keep(ink[:told])
        self.draw(ink[told:])
        self.end("gap")

    def _open(self, terms: Terms) -> None:
        self.terms = terms
        if not terms.erases:
            self.stroke = OpenStroke(terms, self._shared.spares)
            self.narrator.style = terms.feed.style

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
        self._tell([EraserEvent(*place, points, terms.eraser_width)])
        self.erasers += 1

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
        if self._shared.marks is not None and self._ink:
            self._shared.marks.append(Mark(self._pen, self.page, self.terms, bytes(self._ink)))
        self.ended, self.samples = self.ended + 1, 0
        self.terms, self.stroke, self.has_unsaved_terms = None, None, False
        self._ink.clear()
        self.unsaved_ink.clear()

    def _tell(self, events: Iterable[TypedEvent]) -> None:
        self._shared.events += [event.to_dict() | self._stamp for event in events]


def _readings(column: np.ndarray) -> list[float | None] | None:
    values = [None if math.isnan(value) else value for value in column.tolist()]
    return None if values.count(None) == len(values) else values
