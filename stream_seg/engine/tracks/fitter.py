"""Time, pressure and width for rows of segments: their ends, and the knots between."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any

import numba
import numpy as np

from stream_seg.engine.tracks.knots import BOX, ZERO
from stream_seg.engine.tracks.lines import OFF_GRID, ROW_BY_ROW, WHOLE_STROKES, extremes, fit_line
from stream_seg.engine.tracks.stays import BEND, STAY, find_stays, lay_bends
from stream_seg.ink.lattices import (
    COARSEST_GRID,
    LENGTHS,
    MEASURES,
    PLACE,
    SPANS,
    VALUE,
    coarsest_shift,
    share_out,
)
from stream_seg.ink.rows import KNOT, LONGEST_SPAN, PRESSURE, SEGMENT, TIME
from stream_seg.models.course import course_of, rescaled
from stream_seg.models.entry_points import entry_point
from stream_seg.models.jit import inlined, kernel, routine
from stream_seg.models.plane import norm
from stream_seg.models.points import as_values

ABSENT = np.empty(0)
"""The values of a track that there is none of."""
EVERY_SAMPLE = np.empty(0, np.int64)
ONE_STROKE = np.zeros(1, np.int64)
"""The `bounds` of a stroke by itself."""
NO_ROOM, NO_ROOM_FOR_KNOTS = -1, -2
SPARE_ROOM = 6

Past = tuple[float, float, float, float]
"""Of a stroke so far: its time, pressure and width at the last joint, and its highest pressure."""
NO_PAST: Past = (math.nan, math.nan, math.nan, 0.0)


def mode_of(grid: bool) -> int:
    return ROW_BY_ROW if grid else OFF_GRID


def as_readings(
    count: int, time: Any, pressure: Any, width: Any, keep: Collection[str]
) -> tuple[np.ndarray, ...]:
    """The three tracks, with ABSENT for one that is not given or not kept."""
    return tuple(
        ABSENT if values is None or name not in keep else as_values(values, count, name)
        for name, values in (("time", time), ("pressure", pressure), ("width", width))
    )


@inlined
def _lay_out(
    rows: np.ndarray,
    offset: int,
    tolerance: float,
    grid: float,
    bends: np.ndarray,
    measures: np.ndarray,
) -> int:
    """Fill in the bends of a run of rows, and its measures. Returns the count of bends."""
    count, along, origin = ZERO, 0.0, complex(rows[0]["start"][0], rows[0]["start"][1])
    for k in range(len(rows)):
        course = rescaled(course_of(rows[k]), origin, tolerance)
        count = lay_bends(course, along, offset + rows[k]["last"], bends, count)
        if count >= len(bends):
            return NO_ROOM
        span = norm(course.middle - course.start) + norm(course.end - course.middle)
        span, along = norm(course.velocity) if course.sweep else span, bends[count - 1]["end"]
        # The coder has it exactly, and rounds a half up.
        measures[SPANS, k], measures[LENGTHS, k] = span * (tolerance / grid) + 1e-7, along
    return count


@inlined
def _at_joint(row: np.void, points: np.ndarray, last: int) -> float:
    """How far the row's end is from its last sample towards the next, as a share."""
    x, y = row["end"][0], row["end"][1]
    behind = max(abs(points[last, 0] - x), abs(points[last, 1] - y))
    ahead = max(abs(points[last + 1, 0] - x), abs(points[last + 1, 1] - y))
    return behind / (behind + ahead) if behind else 0.0


@routine
def _reading(values: np.ndarray, sample: int, share: float) -> float:
    """That share of the way from a sample to the next; NaN if either has none."""
    value = values[sample] if len(values) else math.nan
    if share and value == value:
        value += share * (values[sample + 1] - value)
    return value if math.isfinite(value) else math.nan


@kernel(nogil=True, _nrt=False, fastmath={"contract"})
def fit(
    mode: int,
    rows: np.ndarray,
    points: np.ndarray,
    time: np.ndarray,
    pressure: np.ndarray,
    width: np.ndarray,
    bounds: np.ndarray,
    tolerances: np.ndarray,
    grids: np.ndarray,
    numbers: np.ndarray,
    last: int,
    past: Past,
    stays: np.ndarray,
    bends: np.ndarray,
    boxes: np.ndarray,
    measures: np.ndarray,
    lines: np.ndarray,
    knots: np.ndarray,
) -> tuple[int, int, Past]:
    """See `Fitter.fit`. The arrays from `stays` to `lines` are those of `scratch`.

    The count of knots that it returns may be NO_ROOM, in those, or NO_ROOM_FOR_KNOTS.
    """
    count = end = ZERO
    while end < len(rows):
        row, k, end = rows[end], end, end + 1
        while mode == WHOLE_STROKES and end < len(rows) and rows[end]["index"]:
            end += 1
        stroke, opens, first = row["stroke"], row["index"] == 0, last
        offset, tolerance = bounds[stroke], tolerances[stroke]
        if len(numbers):
            while numbers[last] < row["last"]:
                last += 1
        else:
            first, last = offset + row["first"], offset + rows[end - 1]["last"]
        # On the grid a joint may stand after the sample `first`, and before the one after `last`.
        own, share = first + (mode != OFF_GRID and not opens), 0.0
        final = bounds[stroke + 1] if stroke + 1 < len(bounds) else len(points)
        if mode == ROW_BY_ROW and last + 1 < final:
            share = _at_joint(row, points, last)
        if max(last - first, end - k) + SPARE_ROOM > len(stays):
            return NO_ROOM, last, past
        grid = grids[stroke] if len(grids) else COARSEST_GRID * tolerance
        past, laid, held, needed = NO_PAST if opens else past, ZERO, ZERO, 2 * (end - k) + 1
        highest = max(past[3], extremes(pressure, first, last)[1])
        for track in range(3):
            values = time if track == TIME else pressure if track == PRESSURE else width
            (least, most), line, made = extremes(values, own, last), lines[track], ZERO
            opening = _reading(values, first, 0.0) if own == first else past[0]
            closing = _reading(values, last, share)
            if closing == closing:
                least, most = min(least, closing), max(most, closing)
            elif least > most and opening == opening:
                least = most = opening
            if least <= most:
                if not laid:
                    laid = _lay_out(rows[k:end], offset, tolerance, grid, bends, measures)
                    if laid == NO_ROOM:
                        return NO_ROOM, last, past
                    origin = complex(row["start"][0], row["start"][1])
                    anchor = complex(points[offset, 0], points[offset, 1])
                    resting = opens and row["last"] - row["first"] > 2 * LONGEST_SPAN
                    wanted = len(pressure) + len(width) > 0, len(time) > 0
                    curve = bends[:laid], origin, anchor, tolerance
                    held = find_stays(*curve, points, own, last, resting, wanted, stays)
                ends = opening, closing, own > first and opening == opening
                made = fit_line(
                    mode, track, stays[:held], values, ends, (least, most, highest), tolerance,
                    coarsest_shift(grid, tolerance), measures, end - k, boxes, line,
                )  # fmt: skip
            line[made, PLACE], needed = math.inf, needed + made
            past = (past[1], past[2], line[made - 1, VALUE] if made else math.nan, highest)
        if count + needed > len(knots):
            return NO_ROOM_FOR_KNOTS, last, past
        count = share_out(lines, measures, rows, k, end, knots, count)
    return count, last, past


def scratch(room: int) -> tuple[np.ndarray, ...]:
    """For runs of nearly this many samples, rows or bends."""
    tables = np.empty(room, STAY), np.empty(room, BEND), np.empty(room, BOX)
    return *tables, np.empty((MEASURES, room)), np.empty((3, room, 2))


@functools.cache
def compiled_fit() -> Callable[..., tuple[int, int, Past]]:
    table, column = (numba.types.Array(numba.float64, n, "A", readonly=True) for n in (2, 1))
    ink = (np.empty(0, SEGMENT), table, column, column, column, EVERY_SAMPLE, ABSENT, ABSENT)
    return entry_point(fit, 0, *ink, EVERY_SAMPLE, 0, NO_PAST, *scratch(0), np.empty(0, KNOT))


class Fitter:
    """The arrays that tracks are fitted in. It belongs to one thread at a time."""

    def __init__(self, samples: int, mode: int) -> None:
        self._scratch, self._knots, self._mode = scratch(samples), np.empty(samples, KNOT), mode

    def fit(
        self,
        rows: np.ndarray,
        samples: tuple[np.ndarray, ...],
        bounds: np.ndarray,
        tolerances: np.ndarray,
        numbers: np.ndarray = EVERY_SAMPLE,
        first: int = 0,
        past: Past = NO_PAST,
        grids: np.ndarray = ABSENT,
    ) -> tuple[np.ndarray, int, Past]:
        """Set the rows' `time` and `pressure`. Returns their knots, which last until the next call.

        `samples` is the points, time, pressure and width. `bounds` and `tolerances` go by stroke,
        as do `grids`, where they are not the coarsest. For a stroke that is fitted a few rows at a
        time, `numbers` has each sample's index in it, `bounds` also says how many are held, and
        `first` is the place in `samples` where the rows start. The next `first` and `past` are
        returned too.
        """
        work, knots, kernel = self._scratch, self._knots, compiled_fit()
        if len(rows) > len(knots):
            knots = np.empty(4 * len(rows), KNOT)
        ink = self._mode, rows, *samples, bounds, tolerances, grids, numbers, first, past
        while True:
            count, last, later = kernel(*ink, *work, knots)
            if count == NO_ROOM:
                work = scratch(8 * len(work[0]))
            elif count == NO_ROOM_FOR_KNOTS:
                knots = np.empty(4 * len(knots), KNOT)
            else:
                return knots[:count], last, later
