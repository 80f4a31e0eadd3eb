"""What a live feed has drawn, kept for pages that open late or change the tolerance."""

import asyncio
import secrets
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from contextlib import aclosing
from itertools import islice, repeat
from typing import Any

import msgspec

from stream_seg.ink.drawing import Style
from stream_seg.ink.events import Event
from stream_seg.live import PEN_UP, Batch, Feed, Loop, Sample
from stream_seg.live.tally import Tally

KEPT = 300_000
"""Samples and events together: over ten minutes of unbroken writing at 200 Hz."""
NOTICE_SECONDS = 0.25

Rounds = AsyncGenerator[list[Event], None]


def weight(event: Event) -> int:
    return 1 + len(event.get("points", ()))


class _Follower:
    def __init__(self, past: list[Event]) -> None:
        self.waiting = past
        self.behind = 0
        self.news = asyncio.Event()
        self.news.set()


class History:
    """A sink for the live loop, which any number of pages can follow. None can hold it up."""

    def __init__(self, name: str, kept: int = KEPT) -> None:
        self.name = name
        self.kept = kept
        self.tally = Tally()
        """That of the loop which feeds it."""
        self.ending = ""
        """Why no more ink will come."""
        self._run = secrets.token_hex(8)
        self._events: deque[Event] = deque()
        self._weight = 0
        self._forgotten = 0
        self._clears: list[int] = []
        """How many events there had been at each. Those are hidden, and may be shown again."""
        self._headings: dict[str, Event] = {}
        """The `drawing` events of strokes whose beginning has been forgotten."""
        self._followers: set[_Follower] = set()

    @property
    def news(self) -> dict[str, Any]:
        """For a page that begins to follow."""
        clears = sum(place > self._forgotten for place in self._clears)
        return {"run": self._run, "kept": self.kept, "clears": clears}

    async def notices(self) -> AsyncGenerator[dict[str, Any], None]:
        """What a page should say of the feed, now and at each change."""
        told = None
        while True:
            if told != (notice := self._notice()):
                told = notice
                yield {"notice": notice, "hasEnded": bool(self.ending)}
            await asyncio.sleep(NOTICE_SECONDS)

    def _notice(self) -> str:
        tally, lines = self.tally, [self.ending]
        if tally.refusals:
            lines += [f"Bad input skipped: {tally.refusals:,}. Latest: {tally.last_refusal:.200}"]
        if tally.gaps or tally.losses:
            lines += ["Some ink may have been lost on its way here."]
        if self._forgotten > max(self._clears, default=0):
            lines += [f"The oldest ink is gone: the pad keeps {self.kept:,} samples and events."]
        return "\n".join(filter(None, lines))

    async def __call__(self, events: list[Event]) -> None:
        lasting = [event for event in events if event["event"] != "preview"]
        self._events += lasting
        self._weight += sum(map(weight, lasting))
        while self._weight > self.kept:
            oldest = self._events.popleft()
            self._weight -= weight(oldest)
            self._forgotten += 1
            _pass_over(oldest, self._headings)
        load = sum(map(weight, events))
        for follower in [*self._followers]:
            if follower.behind > self.kept:
                self._dismiss(follower)
            else:
                follower.waiting += events
                follower.behind += load
                follower.news.set()

    def clear(self) -> None:
        self._clears.append(self._forgotten + len(self._events))
        self._dismiss_all()

    def unclear(self) -> None:
        del self._clears[-1:]
        self._dismiss_all()

    async def follow(self) -> Rounds:
        """The past and then the present. It ends at a clear or its undo, or if left unread."""
        headings, past = dict(self._headings), iter(self._events)
        for hidden in islice(past, max([self._forgotten, *self._clears]) - self._forgotten):
            _pass_over(hidden, headings)
        follower = _Follower([*headings.values(), *past])
        self._followers.add(follower)
        try:
            while await follower.news.wait() and follower in self._followers:
                follower.news.clear()
                events, follower.waiting, follower.behind = follower.waiting, [], 0
                yield events
        finally:
            self._dismiss(follower)

    def _dismiss(self, follower: _Follower) -> None:
        self._followers.discard(follower)
        follower.waiting = []
        follower.news.set()

    def _dismiss_all(self) -> None:
        for follower in [*self._followers]:
            self._dismiss(follower)


def _pass_over(event: Event, headings: dict[str, Event]) -> None:
    if event["event"] == "drawing":
        headings[event["drawing"]] = event
    elif event["event"] == "stroke":
        del headings[event["drawing"]]


async def segment_again(rounds: Rounds, scale: float, **settings: Any) -> Rounds:
    """The events that the same samples give at `scale` times their tolerance."""
    loop = Loop(_samples_in(rounds, scale), previews=True, echo=True, timeout=None, **settings)
    async with aclosing(rounds), aclosing(loop.rounds()) as again:
        async for events in again:
            for event in events:
                stroke, event["drawing"] = event["drawing"].split(" ", 1)
                if "stroke" in event:
                    event["stroke"] = int(stroke)
            yield events


async def _samples_in(rounds: AsyncIterable[list[Event]], scale: float) -> AsyncIterator[Batch]:
    """Each stroke is a pen of its own, which keeps its number and is freed when it ends."""
    feeds: dict[str, Feed] = {}
    async for events in rounds:
        for event in events:
            kind, name = event["event"], event["drawing"]
            if kind == "drawing":
                facts = event | {"tolerance": scale * event["tolerance"], "recorded": True}
                feeds[name] = msgspec.convert(facts, Feed)
            elif kind == "samples":
                if "style" in event:
                    style = msgspec.convert(event["style"], Style)
                    feeds[name] = msgspec.structs.replace(feeds[name], style=style)
                tracks = (
                    event.get(track) or repeat(None) for track in ("time", "pressure", "width")
                )
                rows = zip(event["points"], *tracks, strict=False)
                samples = [Sample(x, y, t, pressure, width=w) for (x, y), t, pressure, w in rows]
                yield Batch(f"{event['stroke']} {name}", samples, feeds[name])
            elif kind == "stroke":
                yield Batch(f"{event['stroke']} {name}", [PEN_UP], feeds.pop(name), last=True)
