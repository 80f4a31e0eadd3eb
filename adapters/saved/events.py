"""Saved events, from a run over files or from a live feed, put back together as drawings."""

import cmath
import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import attrgetter

import msgspec
import numpy as np

from stream_seg.adapters.readers.erasing import Eraser
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.saved.cutting import cut
from stream_seg.engine.settings import Settings
from stream_seg.ink.chains import Chains
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.events import (
    DrawingEvent,
    Ending,
    EraserEvent,
    SegmentEvent,
    ShapeEvent,
    StrokeEvent,
    TypedEvent,
    from_dict,
)
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segment_kinds import Arc, Segment
from stream_seg.ink.segmented import SegmentedBatch, Stored
from stream_seg.ink.shape_kinds import Shape

MOST_HELD = 50_000
"""Events. Past this, the drawings that have no open stroke are taken to be complete."""
MOST_STROKES_REPEATED = 200
MOST_SWEEP = 4096 * math.tau
MISFIT = 0.01
"""Of the tolerance: how far an arc's own numbers may disagree."""

_decode = msgspec.json.Decoder(dict).decode


@dataclass
class _Stroke:
    number: int
    first_index: int = 0
    segments: list[Segment] = field(default_factory=list)
    shape: Shape | None = None
    ended: Ending | None = None
    samples: int | None = None


@dataclass
class _Drawing:
    heading: DrawingEvent
    strokes: list[_Stroke] = field(default_factory=list)
    erasers: list[tuple[Eraser, int]] = field(default_factory=list)
    """Each with the count of strokes under it."""


class _Desk:
    """The drawings under way. A live feed mixes its pens, and repeats a heading for each stroke."""

    def __init__(self) -> None:
        self.drawings: list[_Drawing] = []
        self.latest: dict[str, _Drawing] = {}
        self.headed: set[str] = set()
        """The names whose last event was a heading."""

    def take(self, event: TypedEvent) -> None:
        name, drawing = event.drawing, self.latest.get(event.drawing)
        if isinstance(event, DrawingEvent):
            Settings(**(event.settings or {}) | {"tolerance": event.tolerance})
            if drawing is None or drawing.heading != event or not drawing.strokes:
                self._begin(event)
            self.headed.add(name)
            return
        if isinstance(event, EraserEvent):
            self.headed.discard(name)
            if drawing is not None and not drawing.strokes:  # its heading was only the eraser's
                self.drawings.remove(self.latest.pop(name))
            elif drawing is not None and event.points and (event.width or 0) > 0:
                under = bisect_left(drawing.strokes, event.stroke, key=attrgetter("number"))
                drawing.erasers.append((Eraser(np.array(event.points), event.width), under))
            return
        assert isinstance(event, SegmentEvent | ShapeEvent | StrokeEvent)
        if drawing is None:
            raise ValueError(f"no `drawing` event comes before this one of {name!r}")
        if name in self.headed and drawing.strokes and event.stroke == 0:
            drawing = self._begin(drawing.heading)
        self.headed.discard(name)
        strokes = drawing.strokes
        if strokes and event.stroke < strokes[-1].number and _is_repeat(event, strokes):
            return
        if not strokes or event.stroke != strokes[-1].number:
            strokes.append(_Stroke(event.stroke))
        if isinstance(event, SegmentEvent):
            _add(strokes, event.segment, drawing.heading.tolerance)
        elif isinstance(event, ShapeEvent):
            strokes[-1].shape = event.shape
        else:
            stroke = strokes[-1]
            stroke.ended, stroke.samples = event.ended, event.samples
            if event.segments != stroke.first_index + len(stroke.segments):
                raise ValueError(f"stroke {event.stroke} lacks some of its segments")

    def _begin(self, heading: DrawingEvent) -> _Drawing:
        self.latest[heading.drawing] = drawing = _Drawing(heading)
        self.drawings.append(drawing)
        return drawing

    def release(self, busy: str) -> list[_Drawing]:
        """The drawings that can be let go, but for that of the last event."""
        done: list[_Drawing] = []
        kept: list[_Drawing] = []
        for drawing in self.drawings:
            name, strokes = drawing.heading.drawing, drawing.strokes
            is_open = name in (busy, *self.headed) or (strokes and strokes[-1].ended is None)
            (kept if is_open and self.latest[name] is drawing else done).append(drawing)
        self.drawings, self.latest = kept, {drawing.heading.drawing: drawing for drawing in kept}
        return done


def _is_repeat(event: SegmentEvent | ShapeEvent | StrokeEvent, strokes: list[_Stroke]) -> bool:
    """Whether a broker has delivered an event of an earlier stroke again."""
    for stroke in islice(reversed(strokes), MOST_STROKES_REPEATED):
        if stroke.number == event.stroke:
            return not isinstance(event, SegmentEvent) or _has(stroke, event.segment)
    return False


def _has(stroke: _Stroke, segment: Segment) -> bool:
    place = segment.index - stroke.first_index
    return 0 <= place < len(stroke.segments) and stroke.segments[place].end == segment.end


def _add(strokes: list[_Stroke], segment: Segment, tolerance: float) -> None:
    stroke = strokes[-1]
    place = segment.index - stroke.first_index
    if _has(stroke, segment):
        return
    if isinstance(segment, Arc):
        _check(segment, tolerance)
    follows = place == len(stroke.segments) and (
        not place or stroke.segments[-1].end == segment.start
    )
    if not follows:
        # The ink on each side of a hole is kept, as two strokes.
        if stroke.segments:
            stroke.ended = "gap"
            strokes.append(stroke := _Stroke(stroke.number))
        stroke.first_index = segment.index
    if stroke.first_index:
        smooth = segment.smooth and follows
        segment = msgspec.structs.replace(segment, index=len(stroke.segments), smooth=smooth)
    stroke.segments.append(segment)
    if not follows:
        raise ValueError(f"stroke {stroke.number} lacks the segment before this one")


def _check(arc: Arc, tolerance: float) -> None:
    center = complex(*arc.center)
    spoke, end = complex(*arc.start) - center, complex(*arc.end) - center
    misfit = max(abs(abs(spoke) - arc.radius), abs(spoke * cmath.rect(1, arc.sweep) - end))
    if not (misfit <= MISFIT * tolerance and abs(arc.sweep) < MOST_SWEEP):
        raise ValueError("this arc's centre, radius and sweep do not join its ends")


def _lines(source: Source) -> Iterator[tuple[int, bytes]]:
    for first, block in source.blocks(2**20):
        yield from enumerate(block.split(b"\n"), first)


def event_batches(source: Source) -> Iterator[SegmentedBatch]:
    desk, held = _Desk(), 0
    for number, line in _lines(source):
        if not (line := line.removeprefix(b"\xef\xbb\xbf").strip()):
            continue
        if number == 1 and b'"tolerance":null' in line:
            raise source.error(None, "holds figures, not segments")
        try:
            if (event := from_dict(_decode(line))) is None:
                continue
            desk.take(event)
        except (ValueError, RecursionError) as error:
            fault = str(error)
        else:
            if (held := held + 1) >= MOST_HELD:
                held = 0
                yield from _batches(desk.release(event.drawing))
            continue
        source.damaged(number, fault)
    yield from _batches(desk.drawings)


def _batches(drawings: list[_Drawing]) -> Iterator[SegmentedBatch]:
    def common(drawing: _Drawing) -> DrawingEvent:
        return msgspec.structs.replace(drawing.heading, drawing="", label=None, tolerance=0.0)

    for shared, group in groupby(drawings, common):
        alike = list(group)
        strokes = [stroke for drawing in alike for stroke in drawing.strokes]
        styles = [stroke.segments[0].style if stroke.segments else None for stroke in strokes]
        facts = ("unit", "y_up", "page", "background", "place")
        paper = {name: getattr(shared, name) for name in facts}
        ink = InkBatch(
            Drawing("", [], shared.source, **paper),
            [drawing.heading.drawing for drawing in alike],
            [drawing.heading.label for drawing in alike],
            np.cumsum([0, *(len(drawing.strokes) for drawing in alike)]),
            np.zeros(len(strokes) + 1, np.int64),
            np.empty((0, 2)),
            styles=styles if any(styles) else None,
            tolerances=np.array([drawing.heading.tolerance for drawing in alike], float),
        )
        chains = Chains.of([stroke.segments for stroke in strokes])
        stored = [Stored(one.shape, one.samples, one.ended or "gap") for one in strokes]
        batch = SegmentedBatch(ink, chains, shared.settings, shared.release, stored)
        if not any(drawing.erasers for drawing in alike):
            yield batch
            continue
        for page, drawing in zip(SegmentedDrawing.each(batch), alike, strict=True):
            yield cut(page, drawing.erasers).batch
