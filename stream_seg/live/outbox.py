"""The events that the sinks have yet to take. Each sink goes at its own pace."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from itertools import takewhile

from stream_seg.ink.events import Event
from stream_seg.live.records import Journal

IN_MEMORY = 20_000
"""Events. A sink that is further behind reads from the journal, and so misses previews."""


class Outbox:
    def __init__(self, journal: Journal | None, sinks: int) -> None:
        self.last_round = journal.last_round if journal else 0
        self._journal = journal
        self._taken = [0] * sinks
        """The last round that each sink has had."""
        self._rounds: deque[tuple[int, list[Event]]] = deque()
        self._events = 0
        self._closed = False
        self._news = asyncio.Event()
        self._emptied = asyncio.Event()

    def put(self, events: list[Event]) -> None:
        """Add a round, which any journal has stored under its number."""
        self.last_round += 1
        self._rounds.append((self.last_round, events))
        self._events += len(events)
        while self._journal is not None and self._events > IN_MEMORY:
            self._events -= len(self._rounds.popleft()[1])
        self._news.set()

    def close(self) -> None:
        self._closed = True
        self._news.set()

    async def until_empty(self) -> None:
        while self._rounds:
            self._emptied.clear()
            await self._emptied.wait()

    async def read(self, sink: int) -> AsyncGenerator[list[Event], None]:
        """Events count as delivered when the sink comes back for more."""
        while (after := self._taken[sink]) < self.last_round or not self._closed:
            if after == self.last_round:
                self._news.clear()
                await self._news.wait()
                continue
            upto, events = self._following(after)
            if events:
                yield events
            self._taken[sink] = upto
            self._forget(min(self._taken))

    def _following(self, after: int) -> tuple[int, list[Event]]:
        on_disk = self.last_round - len(self._rounds)
        if self._journal is not None and after < on_disk:
            return self._journal.waiting(after, on_disk)
        rounds = [*takewhile(lambda each: each[0] > after, reversed(self._rounds))]
        return self.last_round, [event for _, events in reversed(rounds) for event in events]

    def _forget(self, upto: int) -> None:
        while self._rounds and self._rounds[0][0] <= upto:
            self._events -= len(self._rounds.popleft()[1])
        if self._journal is not None:
            self._journal.delivered(upto)
        self._emptied.set()
