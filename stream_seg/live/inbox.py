"""The bounded queue between a source and the loop."""

import asyncio
import contextlib

from msgspec.structs import replace

from stream_seg.live.protocols import Batch, Break, Source
from stream_seg.live.samples import Sample

CAPACITY = 32_768
"""Samples and batches together. A source that is this far ahead of the loop has to wait."""
DEFAULT_PEN = "pen"
LONGEST_JOINED = 100
"""Samples. To join more saves little."""
TURNS, TRICKLE = 5, 500
"""Turns of asyncio's, enough to hand events on; and the least load in them that is a backlog."""


class Inbox:
    """Reads a source in a task of its own, so that batches gather while the loop is busy."""

    def __init__(self, source: Source) -> None:
        self._batches: list[Batch | Break] = []
        self.is_exhausted = False
        """The source came to its end, and neither failed nor was stopped."""
        self.is_stopped = False
        self._load = 0
        self._news = asyncio.Event()
        self._room = asyncio.Event()
        self._reader = asyncio.create_task(self._read(source))
        self._reader.add_done_callback(lambda _: self._news.set())

    async def _read(self, source: Source) -> None:
        items = aiter(source)
        try:
            async for item in items:
                batch = Batch(DEFAULT_PEN, [item]) if isinstance(item, Sample) else item
                if not isinstance(batch, Batch | Break):
                    raise TypeError(f"a source must give a Sample or a Batch (got {item!r:.60})")
                self._batches.append(batch)
                self._load += 1 + len(batch.samples) if isinstance(batch, Batch) else 1
                self._news.set()
                if self.is_full:
                    self._room.clear()
                    await self._room.wait()
            self.is_exhausted = True
        finally:
            if close := getattr(items, "aclose", None):
                await close()

    @property
    def is_full(self) -> bool:
        return self._load >= CAPACITY

    @property
    def has_ended(self) -> bool:
        return self._reader.done()

    @property
    def has_failed(self) -> bool:
        return self.has_ended and not (self.is_exhausted or self._reader.cancelled())

    async def wait(self, seconds: float) -> None:
        """Return when there are batches, the source has ended, or the time is up."""
        alarm = asyncio.get_running_loop().call_later(seconds, self._news.set)
        await self._news.wait()
        alarm.cancel()

    async def fill(self) -> None:
        """Let the sinks run, and the source too for as long as it has a backlog."""
        load = -TRICKLE
        while self._load >= load + TRICKLE and not self.is_full:
            load = self._load
            for _ in range(TURNS):
                await asyncio.sleep(0)

    def take(self) -> list[Batch | Break]:
        batches, self._batches, self._load = self._batches, [], 0
        self._news.clear()
        self._room.set()
        return _joined(batches)

    def stop(self) -> None:
        if not self.is_stopped:
            self.is_stopped = True
            self._reader.cancel()

    async def close(self) -> None:
        """Stop reading, and raise the source's error if it had one."""
        self.stop()
        await asyncio.wait([self._reader])
        with contextlib.suppress(asyncio.CancelledError):
            self._reader.result()


def _joined(items: list[Batch | Break]) -> list[Batch | Break]:
    """A pen's messages as one, where `seq` runs on. So the further behind, the less each costs."""
    places: dict[str, int] = {}
    for place, item in enumerate(items):
        if isinstance(item, Batch):
            before = items[at := places.setdefault(item.pen, place)]
            if at < place and isinstance(before, Batch) and _runs_on(before, item):
                items[at] = replace(before, samples=[*before.samples, *item.samples])
                items[place] = replace(item, samples=())
            else:
                places[item.pen] = place
    return items


def _runs_on(before: Batch, after: Batch) -> bool:
    if not (0 < len(before.samples) < LONGEST_JOINED and after.samples) or before.last or after.gap:
        return False
    seq = before.samples[-1].seq
    return seq is not None and after.samples[0].seq == seq + 1 and before.feed == after.feed
