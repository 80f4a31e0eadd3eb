"""All the pens of one loop: which are awake, which have fallen silent, and what to journal."""

import math
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from stream_seg.ink.events import Ending, Event
from stream_seg.live.limits import MAX_JOURNALLED_STROKE
from stream_seg.live.pen import Pen
from stream_seg.live.protocols import Batch, Break
from stream_seg.live.records import Journal, Step
from stream_seg.live.saving import restored, step_of, summary_of
from stream_seg.live.scribe import Shared

MAX_TIMEOUTS_A_ROUND = 64
"""Pens that fall silent together are put to rest a few at a time, so that no round is slow."""


@dataclass
class Desk:
    """Of a pen at rest only a summary is kept, in the journal if there is one."""

    shared: Shared
    journal: Journal | None
    max_pens: int
    previews: bool
    clock: float = 0.0
    """Seconds spent caught up with the source."""

    def __post_init__(self) -> None:
        self._events, self.tally = self.shared.events, self.shared.tally
        self._awake: OrderedDict[str, Pen] = OrderedDict()  # longest silent first
        self._lifted: OrderedDict[str, Pen] = OrderedDict()  # those with no open stroke
        self._leaving: dict[str, Pen] = {}  # at rest from the end of this round
        self._resting: dict[str, Step] = {}
        self._changed: dict[str, Pen] = {}
        self._unpreviewed: dict[str, Pen] = {}
        self._waiting: dict[str, Pen] = {}  # those with early messages

    @property
    def is_waiting(self) -> bool:
        """Whether something falls due soon, even if no more comes."""
        return bool(self._waiting or self.shared.unsent)

    def recover(self) -> None:
        if (journal := self.journal) is not None:
            if journal.rolled_back:
                self.tally.lose(
                    "the journal was damaged and has lost its latest ink; "
                    f"events go on under a new epoch, {journal.epoch}"
                )
            for name in journal.active_pens():
                self._touch(restored(name, self.shared, journal.recall(name), journal.rolled_back))

    def take(self, items: Iterable[Batch | Break]) -> None:
        for item in items:
            if isinstance(item, Batch):
                self._take(item)
                continue
            if item.loss is not None:
                self.tally.lose(item.loss)
            for pen in [*self._waiting.values()]:
                if pen.lobby.waiting and pen.lobby.waiting[0].batch.samples[0].seq is None:
                    self._let_in(pen, math.inf)  # the doubt lies after them
            for pen in self._awake.values():
                pen.trail.doubt = max(pen.trail.doubt, item.doubt)
        for pen in [*self._waiting.values()]:
            self._let_in(pen, self.clock)
        self._time_out()

    def _let_in(self, pen: Pen, now: float) -> None:
        count = len(pen.lobby.waiting)
        pen.use(pen.lobby.due(now))
        if len(pen.lobby.waiting) < count:
            self._touch(pen)

    def finish(self) -> None:
        for pen in [*self._awake.values()]:
            self._put_to_rest(pen, "shutdown")

    def commit(self, round: int, last: bool) -> list[Event]:
        """The events since the last call. With a journal, they and their ink are now durable.

        The `last` commit of a run leaves no finished ink there.
        """
        now = math.inf if last else self.shared.now
        for scribe in [each for each, parcel in self.shared.unsent.items() if parcel.due <= now]:
            scribe.send()
        events, marks = self._events.copy(), self.shared.marks or []
        steps = {name: step_of(pen) for name, pen in self._changed.items()}
        summaries = {name: summary_of(pen) for name, pen in self._leaving.items()}
        if self.journal is None:
            self._resting |= summaries
        else:
            for name in self._awake if last else self.journal.due_pens():
                summaries[name] = summaries.get(name) or summary_of(self._awake[name])
            self.journal.commit(steps, summaries, round, events, marks)
        if self.previews:
            self._unpreviewed |= self._changed
        for done in (self._events, marks, self._changed, self._leaving):
            done.clear()
        return events

    def preview(self) -> list[Event]:
        """One for each pen that has moved since the last call."""
        pens, self._unpreviewed = self._unpreviewed.values(), {}
        return [event for pen in pens for event in pen.scribe.preview()]

    def _take(self, batch: Batch) -> None:
        name = batch.pen
        if batch.problem is not None:
            self.tally.refuse(name, batch.problem)
        if not (batch.samples or batch.last or batch.gap):
            return
        pen = self._awake.get(name)
        if pen is None:
            if len(self._awake) >= self.max_pens:
                if not self._lifted:
                    self.tally.refuse(name, f"{self.max_pens:,} other pens are down, the limit")
                    return
                self._put_to_rest(next(iter(self._lifted.values())), "timeout")
            pen = self._leaving.pop(name, None) or self._wake(name)
        pen.take(batch, self.clock)
        if self.journal is not None and pen.scribe.samples >= MAX_JOURNALLED_STROKE:
            pen.finish("timeout")
        if batch.last:
            pen.use(pen.lobby.due(math.inf))
            pen.finish("shutdown")
        self._touch(pen)
        if batch.last and self.journal is None:
            self._put_to_rest(pen, "shutdown")
            del self._leaving[name]

    def _wake(self, name: str) -> Pen:
        if self.journal is not None:
            return restored(name, self.shared, self.journal.recall(name))
        summary = self._resting.pop(name, None)
        return restored(name, self.shared, [summary] if summary else [])

    def _touch(self, pen: Pen) -> None:
        pen.heard = self.clock
        self._awake[pen.name] = self._changed[pen.name] = pen
        self._awake.move_to_end(pen.name)
        self._lifted.pop(pen.name, None)
        self._waiting.pop(pen.name, None)
        if pen.lobby.waiting:
            self._waiting[pen.name] = pen
        elif pen.scribe.terms is None:
            self._lifted[pen.name] = pen

    def _put_to_rest(self, pen: Pen, ended: Ending) -> None:
        self._let_in(pen, math.inf)
        pen.finish(ended)
        self._leaving[pen.name] = self._awake.pop(pen.name)
        self._lifted.pop(pen.name, None)

    def _time_out(self) -> None:
        for _ in range(min(len(self._awake), MAX_TIMEOUTS_A_ROUND)):
            pen = next(iter(self._awake.values()))
            if self.clock - pen.heard <= self.shared.timeout:
                return
            self._put_to_rest(pen, "timeout")
