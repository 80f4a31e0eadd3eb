"""An open stroke, or eraser's path, on its way out as packed messages."""

import math

from stream_seg.codec.wire import Sender, eraser_message
from stream_seg.ink.drawing import Style
from stream_seg.ink.events import DrawingEvent, Ending, EraserEvent
from stream_seg.ink.segment_kinds import Segment

INTERVAL = 0.07
"""Seconds. It keeps a viewer within a tenth, and spreads a message's own bytes over some ink."""


class Parcel:
    """The ink that has gathered since the last message."""

    def __init__(
        self,
        heading: DrawingEvent,
        page: str,
        stroke: int,
        epoch: int,
        style: Style | None,
        now: float,
    ) -> None:
        self.final: list[Segment] = []
        self.rubs: list[EraserEvent] = []
        self.due = math.inf
        self._address, self._epoch = (heading, page, stroke), epoch
        self._sender = Sender(*self._address, epoch, style)
        self._sent = now

    def grow(self, now: float) -> None:
        """Ink that comes an interval after the last message goes at once; other ink waits."""
        self.due = now if now >= self._sent + INTERVAL else min(self.due, now + INTERVAL)

    def message(self, tail: list[Segment], ended: Ending | None, now: float) -> bytes:
        final, rubs = self.final, self.rubs
        self.final, self.rubs, self.due, self._sent = [], [], math.inf, now
        if not rubs:
            return self._sender.message(final, tail, ended)
        points = [point for rub in rubs for point in rub.points]
        return eraser_message(*self._address, rubs[-1].index, points, rubs[-1].width, self._epoch)
