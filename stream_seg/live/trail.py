"""Telling from a pen's latest samples whether its next ones go on from them."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import median

from stream_seg.live.protocols import Doubt
from stream_seg.live.samples import PEN_UP, Sample

LENGTH = 64
"""Samples on either side of a doubt that show how the pen usually moves."""
GLANCE = 16
"""Samples that show its usual step in `t`, for a question that is put to every message."""
LATE = 1.5
"""Times the usual step in `t`, beyond which there was room for another sample."""
LEAP = 3
"""Times the longest step nearby, beyond which a step is a leap."""
SHORTEST_LEAP = 10
"""In tolerances. A pen that starts from rest makes steps far longer than those before."""


class Trail:
    __slots__ = ("_recent", "_time", "doubt")

    def __init__(self) -> None:
        self.doubt = Doubt.NONE
        """Of what lies between the pen's latest sample and its next."""
        self._recent: deque[Sample] = deque(maxlen=LENGTH)
        self._time: float | None = None

    def extend(self, samples: Sequence[Sample]) -> None:
        self.doubt = Doubt.NONE
        if samples[-1].seq is None:  # or else the count tells all that these could
            self._recent.extend(samples)

    def lift(self) -> None:
        self._recent.append(PEN_UP)

    def pauses(self, samples: Sequence[Sample], longest: float) -> list[tuple[int, float]]:
        """Each sample's place that is further than this in `t` from the one before, and how far."""
        times = [sample.t for sample in samples if sample.t is not None]
        if not times:
            return []
        times.insert(0, times[0] if self._time is None else self._time)
        self._time = times[-1]
        if max(times) - min(times) <= longest:
            return []
        places = [place for place, sample in enumerate(samples) if sample.t is not None]
        steps = zip(places, (b - a for a, b in pairwise(times)), strict=True)
        return [(place, step) for place, step in steps if abs(step) > longest]

    def leaves_room(self, samples: Sequence[Sample]) -> bool:
        """Whether by `t` a message may be missing before this one, which has no `seq`."""
        first = samples[0]
        if first.t is None or (self._time is not None and first.t <= self._time):
            return False
        times: list[float] = []  # of the open stroke, newest first
        for sample in islice(reversed(self._recent), GLANCE):
            if sample.t is None:
                break
            times.append(sample.t)
        if len(times) < 2:
            return first.down or bool(times)
        usual = (times[0] - times[-1]) / (len(times) - 1)
        return first.t - times[0] > usual * (1 + min(len(samples), len(times)) / 2)

    def is_broken(self, samples: Sequence[Sample], tolerance: float) -> bool:
        """Whether samples seem to be missing before these, of an open stroke without `seq`."""
        after = samples[0]
        if not self._recent:
            return False
        before = self._recent[-1]
        waited = None if before.t is None or after.t is None else after.t - before.t
        if not (self.doubt or (waited or 0) < 0):
            return False
        sides = self._recent, samples[:LENGTH]
        steps = [(a, b) for side in sides for a, b in pairwise(side) if a.down and b.down]
        ticks = [b.t - a.t for a, b in steps if a.t is not None and b.t is not None]
        if waited is not None and ticks and 0 <= waited <= LATE * median(ticks):
            return False
        if self.doubt == Doubt.GRAVE:
            return True
        longest = max((_length(*step) for step in steps), default=math.inf)
        return after.down and _length(before, after) > max(
            LEAP * longest, SHORTEST_LEAP * tolerance
        )


def _length(a: Sample, b: Sample) -> float:
    return math.hypot(b.x - a.x, b.y - a.y)
