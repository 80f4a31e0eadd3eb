"""The arrays that the compiled engine works in, and the calls that fill them."""

import functools
from collections.abc import Callable

import numpy as np

from stream_seg.engine.arguments import NOTHING, BadStroke
from stream_seg.engine.feed import CALL_AGAIN, DONE, FARTHEST, NEEDS_ROOM, Engine, feed
from stream_seg.engine.intake import Probe
from stream_seg.engine.records import records
from stream_seg.engine.rules import rules_of
from stream_seg.engine.settings import Settings
from stream_seg.ink.rows import SEGMENT
from stream_seg.models.entry_points import entry_point

# The kernel comes back after about this many rows, so that Ctrl-C need not wait.
ROWS_A_CALL = 16384


@functools.cache
def compiled_feed() -> Callable[..., tuple[int, int]]:
    engine, probes, rows = (records(kind, 0) for kind in (Engine, Probe, SEGMENT))
    return entry_point(feed, engine, probes, rows, NOTHING, 0.0, True, NOTHING)


def _refusal(index: int, point: np.ndarray, tolerance: float) -> str:
    sample = f"sample {index}, ({point[0]}, {point[1]}),"
    if not np.isfinite(point).all():
        return f"{sample} is not finite"
    return f"{sample} is over {FARTHEST:g} tolerances from the origin; {tolerance:g} is too fine"


class Workspace:
    """One stroke's state. It grows to what the pending ink needs, which is bounded.

    Final segments gather in `rows[:count]`, until the caller takes them and sets `count` to 0.
    """

    def __init__(self, settings: Settings, capacity: int) -> None:
        self._feed = compiled_feed()
        self._engine = engine = records(Engine, 1)
        self._state = engine.view(np.uint8)
        self._samples, self._taken = engine["intake"]["samples"].data, engine["taken"].data
        self._waiting, self._strokes = (engine["output"][n].data for n in ("waiting", "strokes"))
        self._probes, self.rows, self.count = records(Probe, 0), records(SEGMENT, 0), 0
        for name, value in rules_of(settings).items():
            engine["search"]["rules"][name] = value
        self._grow(capacity)
        self._resize_rows(capacity)

    # These two assign only when all is ready, so that Ctrl-C cannot leave half of a change.

    def _grow(self, capacity: int) -> None:
        probes, held = records(Probe, capacity), self._probes.view(np.uint8)
        probes.view(np.uint8)[: len(held)] = held
        self._probes = probes

    def _resize_rows(self, capacity: int) -> None:
        rows, held = records(SEGMENT, capacity), self.rows[: self.count].view(np.uint8)
        row_bytes = rows.view(np.uint8)
        row_bytes[: len(held)] = held
        self.rows, self.row_bytes = rows, row_bytes.data

    def shrink(self) -> None:
        """Let go of the room that many rows took, once they have been taken."""
        if len(self.rows) > 4 * len(self._probes):
            self._resize_rows(len(self._probes))

    @property
    def samples(self) -> int:
        return self._samples[0]

    def feed(
        self, points: np.ndarray, tolerance: float, lift: bool, batch: np.ndarray = NOTHING
    ) -> int:
        """Take samples, then lift the pen if asked. Returns `count`, which was 0 before."""
        rows = self.rows
        try:
            while True:
                status, count = self._feed(
                    self._engine, self._probes, rows,
                    points, tolerance, lift, batch,
                )  # fmt: skip
                if count:
                    self.count += count
                    self._waiting[0] = 0
                if status == DONE:
                    return self.count
                if status == NEEDS_ROOM:
                    self._grow(2 * len(self._probes))
                elif status != CALL_AGAIN:
                    raise self._refused(status, points, tolerance, batch)
                if self.count + len(self._probes) > len(self.rows):
                    self._resize_rows(2 * self.count + len(self._probes))
                rows = self.rows[self.count : self.count + len(self._probes) + ROWS_A_CALL]
        except BaseException:
            # Ctrl-C is raised as the kernel returns. The samples and rows so far stand.
            self.count += self._waiting[0]
            self._waiting[0] = self._taken[0] = 0
            raise

    def _refused(
        self, index: int, points: np.ndarray, tolerance: float, batch: np.ndarray
    ) -> ValueError:
        if not len(batch):
            return ValueError(_refusal(self.samples + index, points[index], tolerance))
        start, _, tolerance = batch[self._strokes[0]]
        return BadStroke(self._strokes[0], _refusal(index, points[int(start) + index], tolerance))

    def preview(self, tolerance: float) -> int:
        """Lift the pen and take that back. Returns how many `rows` it filled.

        Lifting changes nothing in the probes that will not be written again.
        """
        before = self._state.copy()
        try:
            return self.feed(NOTHING, tolerance, True)
        finally:
            self._state[:], self.count = before, 0

    def feed_strokes(self, points: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """The rows for many whole strokes; `batch` has the start, stop and tolerance of each."""
        self.feed(points if len(batch) else NOTHING, 1.0, True, batch)
        rows = self.rows[: self.count].view(np.uint8).copy().view(SEGMENT)
        self.count = self._strokes[0] = 0
        self.shrink()
        return rows
