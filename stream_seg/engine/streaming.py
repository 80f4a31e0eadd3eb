"""Segment a stroke while it is being drawn."""

import struct
from math import nan
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.engine.arguments import NOTHING
from stream_seg.engine.settings import TRACKS, Settings
from stream_seg.engine.tracks.fitter import NO_PAST, Fitter, Past, compiled_fit, mode_of
from stream_seg.engine.tracks.pending import USUAL_ROOM, Pending
from stream_seg.engine.workspace import Workspace
from stream_seg.ink.chains import as_segments, styled
from stream_seg.ink.drawing import Style
from stream_seg.ink.segment_kinds import Segment
from stream_seg.models.points import as_points, as_values

# Small, because a server holds a segmenter for every pen.
FIRST_CAPACITY = 128
_PLAIN_TIMES = frozenset([type(None), float, int, np.float64, np.float32, np.int64])
_pack_sample = struct.Struct("5d").pack_into


class Segmenter:
    """One pen's engine. It does no I/O, has no clock, and belongs to one thread at a time.

    The keywords are those of `Settings`. A bad sample raises `ValueError` and changes nothing.
    After Ctrl-C, `samples` says how many were taken, and the next call gives their segments.
    """

    def __init__(self, tolerance: float, **settings: Any) -> None:
        self.settings = Settings(tolerance=tolerance, **settings)
        self.style: Style | None = None
        """For the open stroke's first segment. `pen_up` clears it."""
        self._tolerance = self.settings.tolerance
        self._tolerances = np.array([self._tolerance])
        self._workspace = Workspace(self.settings, FIRST_CAPACITY)
        self._pending, self._past = Pending(self.settings), NO_PAST
        self._fitter = Fitter(FIRST_CAPACITY, mode_of(self.settings.grid))
        self._has_readings = False
        self._undelivered: list[Segment] = []
        self._point = np.empty((1, 2))
        self._xy = self._point[0].data
        compiled_fit()  # now, and not in the middle of a stroke

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Segmenter cannot be copied or pickled; make another from its settings")

    @property
    def samples(self) -> int:
        """How many samples the open stroke has."""
        return self._workspace.samples

    def push(
        self,
        x: float,
        y: float,
        time: Any = None,
        pressure: float | None = None,
        width: float | None = None,
    ) -> list[Segment]:
        """Take one sample. Returns the segments that just became final."""
        pending = self._pending
        if time is not None or pressure is not None or width is not None:
            self._has_readings = True
            if type(time) not in _PLAIN_TIMES:
                (time,) = as_values([time], 1, "time")
        try:
            _pack_sample(
                pending.table_bytes, 40 * pending.count, x, y,
                nan if time is None else time,
                nan if pressure is None else pressure,
                nan if width is None else width,
            )  # fmt: skip
        except struct.error:
            if pending.count < len(pending.table):
                raise ValueError(f"sample {self.samples} must be made of numbers") from None
            pending.make_room(1)
            return self.push(x, y, time, pressure, width)
        xy = self._xy
        xy[0], xy[1] = x, y
        try:
            pending.count += 1
            if self._workspace.feed(self._point, self._tolerance, False):
                self._collect()
        except BaseException:
            self._catch_up()
            raise
        segments, self._undelivered = self._undelivered, []
        return segments

    def extend(
        self,
        points: ArrayLike,
        time: ArrayLike | None = None,
        pressure: ArrayLike | None = None,
        width: ArrayLike | None = None,
    ) -> list[Segment]:
        """Take samples in shape (n, 2). Returns the segments that just became final."""
        points = as_points(points)
        rows = np.empty((len(points), 5))
        rows.fill(nan)
        rows[:, :2] = points
        for column, values in enumerate((time, pressure, width), 2):
            if values is not None:
                rows[:, column] = as_values(values, len(points), TRACKS[column - 2])
                self._has_readings = True
        return self._take(rows, points)

    def extend_rows(self, rows: np.ndarray) -> list[Segment]:
        """`extend` for floats in shape (n, 5): x, y, time, pressure and width, NaN if missing."""
        if not (type(rows) is np.ndarray and rows.dtype == float and rows.shape[1:] == (5,)):
            raise ValueError("rows must be an array of floats in shape (n, 5)")
        self._has_readings = True
        return self._take(rows, rows[:, :2].copy())

    def _take(self, rows: np.ndarray, points: np.ndarray) -> list[Segment]:
        try:
            self._pending.add(rows)
            if self._workspace.feed(points, self._tolerance, False):
                self._collect()
            if len(points) > USUAL_ROOM:
                self._pending.make_room(0)
                self._workspace.shrink()
        except BaseException:
            self._catch_up()
            raise
        segments, self._undelivered = self._undelivered, []
        return segments

    def preview(self) -> list[Segment]:
        """Provisional segments up to the newest sample: what `pen_up` would return now."""
        return self._undelivered + self._segments(self._workspace.preview(self._tolerance))[0]

    def pen_up(self) -> list[Segment]:
        """End the stroke and return its remaining segments. The next sample starts a new one."""
        try:
            self._workspace.feed(NOTHING, self._tolerance, True)
            self._catch_up()
        except BaseException:
            self._catch_up()
            raise
        self.style, self._has_readings = None, False
        segments, self._undelivered = self._undelivered, []
        return segments

    def _segments(self, count: int) -> tuple[list[Segment], int, Past]:
        """For the engine's first rows; then where the next starts, and the tracks' past."""
        pending, workspace, knots = self._pending, self._workspace, None
        first, past = pending.first, self._past
        if self._has_readings:
            knots, first, past = self._fitter.fit(
                workspace.rows[:count], pending.columns, pending.bounds(), self._tolerances,
                pending.numbers, first, past,
            )  # fmt: skip
        segments = as_segments(workspace.row_bytes, count, knots)
        if segments and knots is None:
            first, past = pending.place_of(segments[-1].last), NO_PAST
        if self.style is not None and segments and segments[0].index == 0:
            styled(segments, self.style)
        return segments, first, past

    def _collect(self) -> None:
        segments, first, past = self._segments(self._workspace.count)
        # No call comes between these, so Ctrl-C cannot.
        self._undelivered += segments
        self._pending.first, self._past, self._workspace.count = first, past, 0

    def _catch_up(self) -> None:
        """Agree with the engine, which may have stopped early or ended the stroke."""
        if self._workspace.count:
            self._collect()
        self._pending.keep(self._workspace.samples)
