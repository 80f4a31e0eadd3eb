"""The event loop: samples from any source, a segmenter for each pen, events to any sinks.

source → Inbox → Desk → Pen → Scribe → OpenStroke
                  ↓ ↓
            journal Outbox → sinks
"""

import asyncio
import contextlib
import functools
import logging
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import msgspec

from stream_seg.engine.settings import Settings, suits_grid
from stream_seg.ink.events import Event
from stream_seg.ink.tolerance import Tolerance
from stream_seg.live.desk import Desk
from stream_seg.live.inbox import Inbox
from stream_seg.live.limits import DEFAULT_MAX_PENS, DEFAULT_TIMEOUT
from stream_seg.live.outbox import Outbox
from stream_seg.live.pen import Pen
from stream_seg.live.protocols import Batch, Feed, Sink, Source
from stream_seg.live.records import Journal, Store, Terms
from stream_seg.live.samples import Sample
from stream_seg.live.scribe import Shared
from stream_seg.shapes import compile_now

TICK = 0.1
"""Seconds between looks for silent pens. A stall of the loop counts as two ticks at most."""
SHORT_TICK = 0.01
"""The same while something is about to fall due."""
SHORTEST_ROUND = 0.005
"""Seconds, with a journal. A commit costs as much as five messages, so it pays to gather them."""

_log = logging.getLogger("stream_seg")


@functools.cache
def warm_up(packed: bool = False) -> None:
    """Compile or load every kernel that live ink can reach."""
    compile_now()
    terms = Terms(Feed(), {"tolerance": 0.01})
    pen = Pen("", Shared(lambda _: terms, packed=packed))
    ring = [Sample(math.cos(k / 10), math.sin(k / 10), k, k % 2, width=k % 3) for k in range(64)]
    pen.use([Batch("", ring)])
    pen.scribe.preview()
    pen.finish("pen_up")


class Loop:
    """Turns a source's samples into events: `async for event in Loop(source, 0.5)`.

    `previews` adds `preview` events, and `echo` adds `samples` events with the `points` just
    accepted. `packed` adds `packed` events, each with a `message`. A stroke ends after `timeout`
    seconds of silence or of `t`; None waits for ever. Other keywords are those of `Segmenter`.
    """

    def __init__(
        self,
        source: Source,
        tolerance: float | str | None = None,
        *,
        previews: bool = False,
        echo: bool = False,
        packed: bool = False,
        timeout: float | None = DEFAULT_TIMEOUT,
        max_pens: int = DEFAULT_MAX_PENS,
        journal: Journal | None = None,
        store: Store | None = None,
        **settings: Any,
    ) -> None:
        self._source = source
        self._tolerance = Tolerance.parse(tolerance)
        self._settings = Settings(tolerance=1, **settings).model_dump(mode="json")
        if (packed or store) and suits_grid(self._settings["models"]):
            self._settings["grid"] = True
        patience = math.inf if timeout is None else timeout
        shared = Shared(self._terms_for, patience, echo, packed, journal.epoch if journal else None)
        shared.marks = None if store is None else []
        self._desk = Desk(shared, journal, max_pens, previews)
        self._store = store
        self._inbox: Inbox | None = None
        self._serving: list[asyncio.Task[None]] = []
        self._stopped = self._was_full = False
        self.tally = self._desk.tally

    async def __aiter__(self) -> AsyncGenerator[Event, None]:
        async with contextlib.aclosing(self.rounds()) as rounds:
            async for events in rounds:
                for event in events:
                    yield event

    async def rounds(self) -> AsyncGenerator[list[Event], None]:
        """The events in lists: all that were waiting."""
        async with self._running(1) as outbox:
            async for events in outbox.read(0):
                yield events

    async def run(self, *sinks: Sink) -> None:
        """Hand every event to every sink, until the source ends or `stop` is called.

        With a journal, a slow sink holds up neither the source nor the other sinks.
        """

        async def serve(number: int, sink: Sink) -> None:
            async for events in outbox.read(number):
                await sink(events)

        sinks = sinks or (lambda _: asyncio.sleep(0),)
        async with self._running(len(sinks)) as outbox:
            self._serving = [asyncio.create_task(serve(*each)) for each in enumerate(sinks)]
            try:
                done, _ = await asyncio.wait(self._serving, return_when=asyncio.FIRST_EXCEPTION)
                for task in done:
                    if not task.cancelled():
                        task.result()
            finally:
                self.leave_sinks()

    def stop(self) -> None:
        """Stop reading. Open strokes are finished, unless they are journalled."""
        self._stopped = True
        if self._inbox is not None:
            self._inbox.stop()

    def leave_sinks(self) -> None:
        """Wait no longer for the sinks of `run`. What they have not taken stays in any journal."""
        for task in self._serving:
            task.cancel()

    @contextlib.asynccontextmanager
    async def _running(self, sinks: int) -> AsyncIterator[Outbox]:
        if (packed := self._desk.shared.packed) or not warm_up.cache_info().currsize:
            await asyncio.to_thread(warm_up, packed)
        journal = self._desk.journal
        outbox = Outbox(journal, sinks)
        inbox = self._inbox = Inbox(self._source)
        if self._stopped:
            inbox.stop()
        intake = asyncio.create_task(self._take_in(inbox, outbox))
        intake.add_done_callback(lambda _: outbox.close())
        tasks = [intake]
        if self._store is not None:
            tasks.append(asyncio.create_task(self._store.follow(intake)))
            tasks[-1].add_done_callback(lambda _: inbox.stop())
        try:
            yield outbox
        finally:
            inbox.stop()
            if journal is None:
                intake.cancel()
            try:
                await asyncio.wait(tasks)
                if journal is not None and not intake.exception():
                    journal.commit({}, {}, 0, [])  # to erase what has been delivered since
            finally:
                for task in tasks:
                    task.cancel()
                await inbox.close()
        for task in tasks:
            task.result()

    async def _take_in(self, inbox: Inbox, outbox: Outbox) -> None:
        """A round at a time: all that is waiting is segmented, journalled and acknowledged."""
        desk, journal = self._desk, self._desk.journal
        desk.recover()
        ended, then = False, time.monotonic()
        while not ended:
            if journal is None:
                await outbox.until_empty()
            elif journal.is_full:
                await self._wait_for_room(journal, inbox, outbox)
            await inbox.wait(SHORT_TICK if desk.is_waiting else TICK)
            ended, behind, now = inbox.has_ended, inbox.is_full, time.monotonic()
            if not behind and getattr(self._source, "caught_up", True):
                desk.clock += min(now - then, 2 * TICK)
            then = desk.shared.now = now
            items = inbox.take()
            desk.take(items)
            if ended and (journal is None or inbox.is_exhausted):
                desk.finish()
            events = desk.commit(outbox.last_round + 1, last=ended and not inbox.has_failed)
            for item in items:
                if isinstance(item, Batch) and item.receipt is not None:
                    item.receipt.acknowledge()
            if not behind:
                events += desk.preview()
            if events:
                self.tally.events += len(events)
                outbox.put(events)
            rest = now + SHORTEST_ROUND - time.monotonic()
            if journal is not None and rest > 0 and not behind:
                await asyncio.sleep(rest)
            elif items or events:
                await inbox.fill()

    async def _wait_for_room(self, journal: Journal, inbox: Inbox, outbox: Outbox) -> None:
        if not self._was_full:
            self._was_full = True
            _log.warning("the journal is full of events that a sink has not taken: input must wait")
        while journal.is_full and not inbox.is_stopped:
            await asyncio.sleep(TICK)
            self._desk.commit(outbox.last_round + 1, last=False)

    def _terms_for(self, feed: Feed) -> Terms:
        if feed.unit is not None:
            feed = msgspec.structs.replace(feed, resolution=None)
        tolerance = feed.tolerance
        if tolerance is None:
            tolerance = self._tolerance.for_feed(feed.unit_of_events)
        return Terms(feed, self._settings | {"tolerance": tolerance})
