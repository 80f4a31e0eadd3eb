"""Ink that is segmented already, as the events of a live feed."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Iterable

import numpy as np

from stream_seg.adapters.live.pace import Pace
from stream_seg.ink.events import Event
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.live.protocols import Sink
from stream_seg.live.tally import Tally

UNTIMED_SEGMENT = 0.1
"""Seconds for a segment that has no time."""


class Playback:
    """It stands in for a `Loop`. Each segment comes when the pen reached its end."""

    def __init__(
        self,
        drawings: Iterable[SegmentedDrawing],
        speed: float = 1.0,
        rush: float = 0,
        y_up: bool | None = None,
    ) -> None:
        self.tally = Tally()
        self._drawings = drawings
        self._pace = Pace(speed, rush)
        self._direction = {} if y_up is None else {"y_up": y_up}
        self._stopped = False

    async def run(self, *sinks: Sink) -> None:
        async with contextlib.aclosing(self.rounds()) as rounds:
            async for events in rounds:
                for sink in sinks:
                    await sink(events)

    def stop(self) -> None:
        """The open stroke is finished at once."""
        self._stopped = True
        self._pace.hurry()

    async def rounds(self) -> AsyncGenerator[list[Event], None]:
        for drawing in self._drawings:
            heading, *events = drawing.events()
            heading |= self._direction
            self._pace.next_drawing()
            stroke: list[Event] = []
            for event in events:
                stroke.append(event)
                if event["event"] != "stroke":
                    continue
                await asyncio.sleep(0)  # even at full speed, others have their turn
                if self._stopped:
                    return
                times = _times(stroke)
                async for due in self._pace.stroke([{**heading}, *stroke], times, UNTIMED_SEGMENT):
                    self.tally.events += len(due)
                    yield due
                stroke = []


def _times(stroke: list[Event]) -> np.ndarray:
    """At pen-down, and at the end of each segment."""
    ends = [event.get("time", (None, None)) for event in stroke if event["event"] == "segment"]
    return np.array([ends[0][0] if ends else None, *(end for _, end in ends)], float)
