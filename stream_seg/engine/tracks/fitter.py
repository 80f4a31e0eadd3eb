"""Time, pressure and width for rows of segments: their ends, and the knots between."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any

import numba
import numpy as np

from stream_seg.engine.arguments import entry_point
from stream_seg.engine.tracks.knots import BOX, ZERO, choose_knots, make_boxes
from stream_seg.engine.tracks.stays import MOST_STATIONS, STATION, STAY, find_stays, may_rest
from stream_seg.ink.rows import KNOT, PRESSURE, SEGMENT, TIME, WIDTH
from stream_seg.models.course import course_of
from stream_seg.models.jit import inlined, kernel
from stream_seg.models.points import as_values

TIME_BOUND = 0.01  # seconds
PRESSURE_BOUND = 0.05  # of the stroke's highest
USED = 0.99
"""The share of each bound that is used. The rest is left for rounding."""

ABSENT = np.empty(0)
"""The values of a track that there is none of."""
EVERY_SAMPLE = np.empty(0, np.int64)
ONE_STROKE = np.zeros(1, np.int64)
"""The `bounds` of a stroke by itself."""
_NO_ROOM = -1


def as_readings(
    count: int, time: Any, pressure: Any, width: Any, keep: Collection[str]
) -> tuple[np.ndarray, ...]:
    """The three tracks, with ABSENT for one that is not given or not kept."""
    return tuple(
        ABSENT if values is None or name not in keep else as_values(values, count, name)
        for name, values in (("time", time), ("pressure", pressure), ("width", width))
    )


@inlined
def _add(knots: np.ndarray, count: int, row: int, track: int, u: float, value: float) -> int:
    knot = knots[count]
    knot["row"], knot["track"], knot["u"], knot["value"] = row, track, min(u, 1.0), value
    return count + 1


@kernel(nogil=True, _nrt=False, fastmath={"contract"})
def _fit(
    rows: np.ndarray,
    points: np.ndarray,
    time: np.ndarray,
    pressure: np.ndarray,
    width: np.ndarray,
    bounds: np.ndarray,
    tolerances: np.ndarray,
    numbers: np.ndarray,
    last: int,
    highest: float,
    stays: np.ndarray,
    stations: np.ndarray,
    boxes: np.ndarray,
    corners: np.ndarray,
    knots: np.ndarray,
) -> tuple[int, int, float]:
    """See `Fitter.fit`. The arrays from `stays` on are to work in."""
    count = ZERO
    for k in range(len(rows)):
        row = rows[k]
        offset, tolerance = bounds[row["stroke"]], tolerances[row["stroke"]]
        if len(numbers):
            first = last
            while numbers[last] < row["last"]:
                last += 1
        else:
            first, last = offset + row["first"], offset + row["last"]
        highest, known = highest if row["index"] else 0.0, False
        for track in range(3):
            values = time if track == TIME else pressure if track == PRESSURE else width
            for i in range(first, last + 1 if len(values) else first):
                if math.isfinite(values[i]):
                    highest, known = max(highest, values[i] if track == PRESSURE else 0.0), True
        if not known:
            continue
        if last - first >= len(stays):
            return _NO_ROOM, last, highest
        anchor = complex(points[offset, 0], points[offset, 1])
        held, length = find_stays(
            course_of(row), points, first, last, tolerance, anchor, may_rest(row), stays, stations
        )
        for track in range(3):
            values = time if track == TIME else pressure if track == PRESSURE else width
            if not len(values):
                continue
            bound = (TIME_BOUND, PRESSURE_BOUND * highest, tolerance)[track]
            radius = 2 if track == TIME else 1
            made, opening, closing = make_boxes(stays[:held], values, radius, USED * bound, boxes)
            if not made:
                continue
            opens, closes = math.isfinite(values[first]), math.isfinite(values[last])
            start, end = 0.0 if opens else boxes[0]["low"], boxes[made]
            end["low"] = end["high"] = length if closes else boxes[made - 1]["high"]
            end["under"] = end["over"] = closing
            between = choose_knots(boxes[: made + 1], start, opening, 0.0, 0.0, corners)
            if count + between + 2 > len(knots):
                return _NO_ROOM, last, highest
            # An end that the row lacks becomes a knot, but one value at one place is said once.
            alone = start == end["high"] and opening == closing and not between
            if track != WIDTH:
                ends = row["time"] if track == TIME else row["pressure"]
                ends[0], ends[1] = opening if opens else math.nan, closing if closes else math.nan
            if track == WIDTH or not (opens or alone):
                count = _add(knots, count, k, track, start / length, opening)
            for j in range(between):
                count = _add(knots, count, k, track, corners[j, 0] / length, corners[j, 1])
            if track == WIDTH or not (closes or (alone and opens)):
                count = _add(knots, count, k, track, end["high"] / length, closing)
    return count, last, highest


def _scratch(samples: int) -> tuple[np.ndarray, ...]:
    """For segments of up to this many samples."""
    stations, boxes = np.empty(MOST_STATIONS, STATION), np.empty(samples + 1, BOX)
    return np.empty(samples, STAY), stations, boxes, np.empty((samples + 1, 2))


@functools.cache
def compiled_fit() -> Callable[..., tuple[int, int, float]]:
    table, column = (numba.types.Array(numba.float64, n, "A", readonly=True) for n in (2, 1))
    samples = (table, column, column, column, EVERY_SAMPLE, ABSENT, EVERY_SAMPLE)
    return entry_point(
        _fit, np.empty(0, SEGMENT), *samples, 0, 0.0, *_scratch(0), np.empty(0, KNOT)
    )


class Fitter:
    """The arrays that tracks are fitted in. It belongs to one thread at a time."""

    def __init__(self, samples: int) -> None:
        self._scratch, self._knots = _scratch(samples), np.empty(samples, KNOT)

    def fit(
        self,
        rows: np.ndarray,
        samples: tuple[np.ndarray, ...],
        bounds: np.ndarray,
        tolerances: np.ndarray,
        numbers: np.ndarray = EVERY_SAMPLE,
        first: int = 0,
        highest: float = 0.0,
    ) -> tuple[np.ndarray, int, float]:
        """Set the rows' `time` and `pressure`. Returns their knots, which last until the next call.

        `samples` is the points, time, pressure and width; `bounds` and `tolerances` go by stroke.
        For a stroke that is fitted a few rows at a time, `numbers` has each sample's index in it,
        `first` is the place in `samples` where the rows start, and `highest` the pressure so far.
        The next `first` and `highest` are returned too.
        """
        scratch, knots, fit = self._scratch, self._knots, compiled_fit()
        if len(rows) > len(knots):
            knots = np.empty(4 * len(rows), KNOT)
        while True:
            count, last, peak = fit(
                rows, *samples, bounds, tolerances, numbers, first, highest, *scratch, knots
            )
            if count != _NO_ROOM:
                return knots[:count], last, peak
            longest = min(int((rows["last"] - rows["first"]).max()) + 1, len(samples[0]))
            if longest > len(scratch[0]):
                scratch = _scratch(longest)
            else:
                knots = np.empty(4 * len(knots), KNOT)
