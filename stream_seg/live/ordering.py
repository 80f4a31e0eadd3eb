"""Putting a pen's messages back in order, for a broker that may swap them.

A message that does not go on from the ink so far is *early*. It waits a moment for what is
missing, and later ones wait behind it.
"""

import math
from bisect import insort
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from stream_seg.live.protocols import Batch
from stream_seg.live.samples import Sample
from stream_seg.live.sequence import Sequencer
from stream_seg.live.trail import Trail

WAIT_BY_SEQ = 0.5
"""Seconds, where the count shows that samples are missing."""
WAIT_BY_TIME = 0.15
"""Seconds, where only `t` does. Every pause and every new stroke looks so, and has to wait."""
MOST_WAITING = 1024
"""Samples."""


class Early(NamedTuple):
    place: float
    came: float
    batch: Batch


class Lobby:
    """One pen's early messages. Use each that it gives out before asking for the next."""

    __slots__ = ("_count", "_trail", "waiting")

    def __init__(self, count: Sequencer, trail: Trail) -> None:
        self.waiting: list[Early] = []
        self._count, self._trail = count, trail

    def enter(self, batch: Batch, now: float) -> Iterator[Batch]:
        """The messages that may be used, now that this one has come."""
        first, waiting = batch.samples[0], self.waiting
        place = first.t if first.seq is None else first.seq
        if waiting and place is not None and _life(first) != _life(waiting[0].batch.samples[0]):
            yield from self.due(math.inf)
        if waiting or self._wait_for(batch):
            place = waiting[-1].place if place is None else place
            insort(waiting, Early(place, now, batch), key=attrgetter("place"))
            yield from self.due(now)
        else:
            yield batch

    def due(self, now: float) -> Iterator[Batch]:
        """The messages that need wait no longer."""
        waiting = self.waiting
        while waiting and (
            now >= min(early.came for early in waiting) + self._wait_for(waiting[0].batch)
            or sum(len(early.batch.samples) for early in waiting) > MOST_WAITING
        ):
            yield waiting.pop(0).batch

    def _wait_for(self, batch: Batch) -> float:
        first, count = batch.samples[0], self._count
        if first.seq is None:
            return WAIT_BY_TIME * self._trail.leaves_room(batch.samples)
        if count.expected is None or first.boot not in (None, count.boot):
            return WAIT_BY_SEQ * (first.seq > 1)
        return WAIT_BY_SEQ * (first.seq > count.expected)


def _life(sample: Sample) -> tuple[int | None, bool]:
    """Only samples that agree in this can be put in order."""
    return sample.boot, sample.seq is None
