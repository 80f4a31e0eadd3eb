"""Counts of what the loop has done, and reports of what it could not use."""

import logging
import time
from dataclasses import dataclass, field

MAX_REPORTS_A_SECOND = 20
"""A pen that sends nothing but rubbish must not flood the log. Every fault is still counted."""

_log = logging.getLogger("stream_seg")


@dataclass(slots=True)
class Tally:
    samples: int = 0
    """Those that became ink."""
    events: int = 0
    refusals: int = 0
    last_refusal: str = ""
    redelivered: int = 0
    gaps: int = 0
    """Places where one pen's ink is missing."""
    losses: int = 0
    """Times that ink of any pen may have been lost before it was segmented."""
    _second: int = field(default=0, repr=False)
    _reports: int = field(default=0, repr=False)

    def __str__(self) -> str:
        return (
            f"{self.samples:,} samples, {self.events:,} events, {self.refusals:,} refusals, "
            f"{self.redelivered:,} redelivered samples, {self.gaps:,} gaps, "
            f"{self.losses:,} possible losses"
        )

    def refuse(self, pen: str, problem: str) -> None:
        self.refusals += 1
        self.last_refusal = problem
        self.report(pen, f"skipped: {problem}")

    def lose(self, cause: str) -> None:
        self.losses += 1
        _log.warning("ink may be lost: %s", cause)

    def report(self, pen: str, news: str) -> None:
        second = int(time.monotonic())
        self._reports = self._reports + 1 if second == self._second else 1
        self._second = second
        if self._reports <= MAX_REPORTS_A_SECOND:
            _log.warning("pen %.100r: %.300s", pen, news)
