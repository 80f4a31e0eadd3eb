"""One pen: it decides where strokes begin and end. It does no I/O and has no clock."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from stream_seg.ink.drawing import Style
from stream_seg.ink.events import Ending
from stream_seg.ink.notation import parse_color
from stream_seg.live.ordering import Lobby
from stream_seg.live.protocols import Batch, Doubt, Feed
from stream_seg.live.records import ink_of
from stream_seg.live.samples import Sample
from stream_seg.live.scribe import Scribe, Shared
from stream_seg.live.sequence import Sequencer
from stream_seg.live.trail import Trail

_state = attrgetter("down", "page", "tool")


class Pen:
    def __init__(self, name: str, shared: Shared) -> None:
        self.name = name
        self.sequencer = Sequencer()
        self.trail = Trail()
        self.lobby = Lobby(self.sequencer, self.trail)
        self.scribe = Scribe(name, shared)
        self.heard = 0.0
        """When the loop last had a batch for it."""
        self._shared = shared
        self._tally = shared.tally

    def take(self, batch: Batch, now: float) -> None:
        is_message = batch.may_repeat and batch.samples
        self.use(self.lobby.enter(batch, now) if is_message else [batch])

    def use(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            if batch.gap:
                self._break("the source lost track of the pen")
            self._tally.redelivered += len(batch.samples)
            clock = self.sequencer.clock
            for jump, run in self.sequencer.sort(batch.samples, batch.may_repeat):
                self._tally.redelivered -= len(run)
                if jump:
                    self._note_jump(jump, run[0])
                    self.finish("gap")
                if run:
                    if clock and _is_out_of_turn(run[0], *clock):
                        self.trail.doubt = Doubt.GRAVE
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
        if self.scribe.terms is not None:
            self._tally.gaps += 1
            self._tally.report(self.name, f"gap: {cause}")
            self.finish("gap")

    def _follow(self, samples: Sequence[Sample], feed: Feed) -> None:
        """Take new samples, among which `seq` shows nothing to be missing."""
        if feed.recorded:
            return self._write(samples, feed)
        pauses, start = self.trail.pauses(samples, self._shared.timeout), 0
        terms = self.scribe.terms
        if samples[0].seq is None and terms and not (pauses and pauses[0][0] == 0):
            tolerance = terms.settings["tolerance"] * (terms.feed.resolution or 1)
            if self.trail.is_broken(samples, tolerance):
                self._break("samples seem to be missing, and there is no seq to say")
        for place, seconds in pauses:
            self._write(samples[start:place], feed)
            start = place
            if self.scribe.terms is not None and (seconds > 0 or samples[place].down):
                self._tally.report(self.name, f"t moves by {seconds:g} seconds: the stroke ends")
                self.finish("timeout" if seconds > 0 else "gap")
        self._write(samples[start:], feed)

    def _write(self, samples: Sequence[Sample], feed: Feed) -> None:
        scribe = self.scribe
        for (down, page, tool), group in groupby(samples, _state):
            erases = tool is not None and "eraser" in tool.lower()
            turns = page not in (None, "") and str(page) != scribe.page
            if not down or turns or (tool and scribe.terms and erases != scribe.terms.erases):
                self.finish("pen_up")
            if turns:
                scribe.turn_to(str(page))
            if down:
                ink = [*group]
                if scribe.terms is None:
                    terms = self._shared.terms_for(self._with_brush(feed, ink[0]))
                    scribe.begin(replace(terms, erases=True) if erases else terms)
                self.trail.extend(ink)
                scribe.draw(ink_of(ink))

    def _with_brush(self, feed: Feed, first: Sample) -> Feed:
        if feed.recorded or (first.color is None and first.width is None and first.tool is None):
            return feed
        style = feed.style or Style()
        if first.width is not None:
            per_mm = (feed.unit is None and feed.resolution) or 1
            style = replace(style, width=first.width / per_mm)
        if first.tool is not None and "highlight" in first.tool.lower():
            style = replace(style, tool="highlighter")
        if paint := first.color and parse_color(first.color):
            style = replace(style, color=paint[0], opacity=paint[1] if paint[1] < 1 else None)
        elif first.color is not None:
            self._tally.refuse(self.name, f"the color {first.color!r}; its ink is kept")
        return replace(feed, style=None if style == Style() else style)

    def finish(self, ended: Ending) -> None:
        """End the open stroke, if there is one."""
        if self.scribe.terms is not None:
            self.scribe.end(ended)
            self.trail.lift()


def _is_out_of_turn(first: Sample, latest: float, highest: float) -> bool:
    """Whether a message without `seq` goes back in time, or goes on after one that did."""
    return first.t is not None and (first.t < latest or latest < highest < first.t)
