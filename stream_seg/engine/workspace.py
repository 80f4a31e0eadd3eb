"""The arrays that the compiled engine works in, and the calls that fill them."""

import functools
import struct
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any

import numba
import numpy as np

from stream_seg.engine.arguments import NOTHING, BadStroke, refusal
from stream_seg.engine.efforts import SEARCHES
from stream_seg.engine.feed import DONE, NEEDS_ROOM, feed
from stream_seg.engine.gates import GATE_ROWS
from stream_seg.engine.rows import ARC_ROW, CONIC_ROW, LINE_ROW, SEGMENT
from stream_seg.engine.state import NUMBERS, PROBE, STROKE
from stream_seg.segment_kinds import Arc, Conic, Dot, Ends, Line, Segment
from stream_seg.settings import MODELS, Settings

# With no weight at all on numbers, even the slightest error would end a piece.
LEAST_TRADEOFF = 1e-3


def _unpacker(*wanted: str) -> Callable[[memoryview], Iterator[tuple[Any, ...]]]:
    """Read these fields of SEGMENT rows, several times as fast as NumPy's `tolist` does."""
    layout = ""
    for name in SEGMENT.names or ():
        field = SEGMENT[name]
        size = 8 if name == "smooth" else field.itemsize
        layout += field.base.char * (size // 8) if name in wanted else f"{size}x"
    return struct.Struct(layout).iter_unpack


_geometries = _unpacker(
    "kind", "index", "first", "last", "start", "end", "control", "radius", "sweep", "weight"
)
_readings = _unpacker("time", "pressure")
_UNTIMED = repeat((None, None))
_ROW_SIZE = SEGMENT.itemsize


@functools.cache
def compiled_feed() -> Callable[..., tuple[int, int]]:
    """`feed` without Numba's dispatch on argument types, which takes longer than a sample."""
    stroke, probes, rows = (np.empty(0, record) for record in (STROKE, PROBE, SEGMENT))
    arguments = (stroke, probes, NOTHING, rows, NOTHING, NOTHING, 0.0, True, NOTHING)
    return feed.compile(tuple(map(numba.typeof, arguments)))


def _ends(first: float, last: float) -> Ends | None:
    """A reading at both ends, with None for one that is not finite (when x − x is not 0)."""
    if first - first == 0:
        return first, last if last - last == 0 else None
    return (None, last) if last - last == 0 else None


def _segments(rows: memoryview, timed: bool) -> list[Segment]:
    readings: Iterable[tuple[Ends | None, Ends | None]] = _UNTIMED
    if timed:
        readings = [(_ends(t0, t1), _ends(p0, p1)) for t0, t1, p0, p1 in _readings(rows)]
    segments: list[Segment] = []
    for row, (time, pressure) in zip(_geometries(rows), readings):  # noqa: B905 (it costs 0.1 µs)
        kind, index, first, last, x0, y0, x1, y1, x, y, radius, sweep, weight = row
        start, end = (x0, y0), (x1, y1)
        segments.append(
            Line(index, first, last, start, end, time, pressure)
            if kind == LINE_ROW
            else Arc(index, first, last, start, end, time, pressure, (x, y), radius, sweep)
            if kind == ARC_ROW
            else Conic(index, first, last, start, end, time, pressure, (x, y), weight)
            if kind == CONIC_ROW
            else Dot(index, first, last, start, end, time, pressure)
        )
    return segments


class Workspace:
    """One stroke's state. It grows to what the pending ink needs, which is bounded."""

    def __init__(self, settings: Settings, capacity: int) -> None:
        self._feed = compiled_feed()
        self._stroke = np.zeros(1, STROKE)
        self._state = self._stroke.view(np.uint8)
        self._undelivered: list[Segment] = []
        self._allocate(capacity)
        costs = [
            cost * (model in settings.models) for model, cost in zip(MODELS, NUMBERS, strict=True)
        ]
        # Straight ink needs a line's fit even where it must be stored as something dearer.
        costs[0] = min(filter(None, costs))
        self._stroke["costs"], self._stroke["tradeoff"] = (
            costs,
            max(settings.tradeoff, LEAST_TRADEOFF),
        )
        self._stroke["search"] = SEARCHES[settings.effort]

    def _allocate(self, capacity: int) -> None:
        self._probes, self._rows = np.empty(capacity, PROBE), np.empty(capacity, SEGMENT)
        self._row_bytes = self._rows.view(np.uint8).data
        self._gates = np.empty((GATE_ROWS, capacity + 1))  # a closed arc's joint is the extra

    def _grow(self) -> None:
        held = self._probes.view(np.uint8)
        self._allocate(2 * len(self._probes))
        self._probes.view(np.uint8)[: len(held)] = held

    @property
    def samples(self) -> int:
        return int(self._stroke["samples"][0])

    def feed(
        self, points: np.ndarray, readings: np.ndarray, tolerance: float, lift: bool, timed: bool
    ) -> list[Segment]:
        """Take samples, then lift the pen if asked. Returns the segments that became final."""
        segments, self._undelivered = self._undelivered, []
        try:
            while True:
                status, count = self._feed(
                    self._stroke, self._probes, self._gates, self._rows,
                    points, readings, tolerance, lift, NOTHING,
                )  # fmt: skip
                if count:
                    segments += _segments(self._row_bytes[: count * _ROW_SIZE], timed)
                if status == DONE:
                    return segments
                if status == NEEDS_ROOM:
                    self._grow()
                elif status >= 0:
                    raise ValueError(refusal(self.samples + status, points[status], tolerance))
        except BaseException:
            # After Ctrl-C the samples taken so far stand, and the next call gives their segments.
            self._stroke["taken"], self._undelivered = 0, segments
            raise

    def preview(self, tolerance: float) -> list[Segment]:
        """Lift the pen and take that back. Lifting changes the state but none of the probes."""
        before = self._state.copy(), self._undelivered.copy()
        try:
            return self.feed(NOTHING, NOTHING, tolerance, True, True)
        finally:
            self._state[:], self._undelivered = before

    def feed_strokes(self, points: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """The rows for many whole strokes; `batch` has the start, stop and tolerance of each."""
        tables = []
        while True:
            rows = np.empty(len(self._probes) + len(points) // 4, SEGMENT)
            status, count = self._feed(
                self._stroke, self._probes, self._gates, rows, points, NOTHING, 1.0, True, batch
            )
            tables.append(rows[:count].view(np.uint8))
            if status == DONE:
                return np.concatenate(tables).view(SEGMENT)
            if status == NEEDS_ROOM:
                self._grow()
            elif status >= 0:
                number = self._stroke["strokes"][0]
                start, _, tolerance = batch[number]
                point = points[int(start) + status]
                raise BadStroke(int(number), refusal(status, point, tolerance))
