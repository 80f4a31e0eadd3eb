"""Segment a stroke while it is being drawn."""

import math
import struct
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.engine.arguments import NOTHING, as_readings
from stream_seg.engine.workspace import Workspace
from stream_seg.models.points import as_points
from stream_seg.segment_kinds import Segment
from stream_seg.settings import Settings

# Small, because a server holds a segmenter for every pen.
FIRST_CAPACITY = 128
_pack_sample = struct.Struct("4d").pack_into


class Segmenter:
    """One pen's engine. It does no I/O, has no clock, and belongs to one thread at a time.

    The keywords are those of `Settings`. A bad sample raises `ValueError` and changes nothing.
    """

    def __init__(self, tolerance: float, **settings: Any) -> None:
        self.settings = Settings(tolerance=tolerance, **settings)
        self._tolerance = self.settings.tolerance
        self._workspace = Workspace(self.settings, FIRST_CAPACITY)
        self._sample = bytearray(32)
        self._point, self._reading = np.frombuffer(self._sample).reshape(2, 1, 2)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Segmenter cannot be copied or pickled; make another from its settings")

    @property
    def samples(self) -> int:
        """How many samples the open stroke has."""
        return self._workspace.samples

    def push(
        self, x: float, y: float, time: float | None = None, pressure: float | None = None
    ) -> list[Segment]:
        """Take one sample. Returns the segments that just became final."""
        time = math.nan if time is None else time
        pressure = math.nan if pressure is None else pressure
        try:
            _pack_sample(self._sample, 0, x, y, time, pressure)
        except struct.error:
            raise ValueError(f"sample {self.samples} must be made of numbers") from None
        return self._workspace.feed(self._point, self._reading, self._tolerance, False, True)

    def extend(
        self, points: ArrayLike, time: ArrayLike | None = None, pressure: ArrayLike | None = None
    ) -> list[Segment]:
        """Take samples in shape (n, 2). Returns the segments that just became final."""
        points = as_points(points)
        readings = as_readings(len(points), time, pressure)
        return self._workspace.feed(points, readings, self._tolerance, False, True)

    def preview(self) -> list[Segment]:
        """Provisional segments up to the newest sample: what `pen_up` would return now."""
        return self._workspace.preview(self._tolerance)

    def pen_up(self) -> list[Segment]:
        """End the stroke and return its remaining segments. The next sample starts a new one."""
        return self._workspace.feed(NOTHING, NOTHING, self._tolerance, True, True)
