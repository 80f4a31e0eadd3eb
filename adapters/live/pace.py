"""When the things in a recording are due."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from typing import TypeVar

import numpy as np

UNTIMED_STEP = 0.01
"""Seconds a sample where the recording has no clock, or one that runs backwards."""
UNTIMED_LIFT = 0.2
"""Likewise between strokes."""
LONGEST_PAUSE = 5.0
"""Seconds. It spares the viewer the writer's lunch, and stays under a listener's timeout."""
MAX_BATCH = 500
"""Samples that are due together go in batches well under the size limit of a message."""

Item = TypeVar("Item")


class Pace:
    """`speed` may be `math.inf`. The first `rush` strokes are played without waiting."""

    def __init__(self, speed: float, rush: float) -> None:
        self._speed = speed
        self._rush = rush
        self._lifted: float | None = None
        self._lifted_at = math.nan
        """The same moment by the recording's clock."""

    def hurry(self) -> None:
        """Wait for nothing more, after the pause in hand."""
        self._rush = math.inf

    def next_drawing(self) -> None:
        self._lifted_at = math.nan

    async def stroke(
        self, items: list[Item], times: np.ndarray, untimed_step: float = UNTIMED_STEP
    ) -> AsyncIterator[list[Item]]:
        """One stroke's items as they fall due. Those beyond `times` come with the last."""
        steps = np.diff(times, prepend=self._lifted_at)
        untimed = np.full(len(steps), untimed_step)
        untimed[0] = UNTIMED_LIFT
        steps = np.where(np.isfinite(steps) & (steps >= 0), steps, untimed)
        pauses = np.zeros(len(items))
        if self._rush <= 0:
            pauses[: len(steps)] = np.minimum(steps / self._speed, LONGEST_PAUSE)
        if self._lifted is None or self._rush > 0:
            self._lifted, pauses[0] = time.monotonic(), 0.0
        due, sent = self._lifted + np.cumsum(pauses), 0
        self._lifted, self._lifted_at, self._rush = due[-1], times[-1], self._rush - 1
        while sent < len(items):
            if self._rush > 0:
                due[:] = -math.inf
            if (wait := due[sent] - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            upto = min(int(due.searchsorted(time.monotonic(), "right")), sent + MAX_BATCH)
            if upto > sent:
                yield items[sent:upto]
                sent = upto
