"""The time, pressure and width of ink without samples, on lattices too fine to matter."""

import math

import numpy as np

from stream_seg.codec.lattices import close_track, fill_ticks, put_knot
from stream_seg.codec.strokes import (
    LARGEST,
    LEVEL,
    TIME,
    WIDTH,
    step_of,
)
from stream_seg.models.jit import kernel, routine, variable

# Knots without samples are rounded within the hundredth of each bound that is left for it.
FINE_TICKS = 11
"""A stroke's level and shift add up to this, which makes a tick 0.0006 tolerances."""
FINE_TIME, FINE_WIDTH, FINE_PRESSURE = -4, -7, -12
"""Powers of two: in milliseconds, in tolerances, and of the highest pressure."""


@routine
def _fine_step(rows: np.ndarray, given: np.ndarray, track: int, tolerance: float) -> int:
    """The code of the step for copying a track."""
    highest = 0.0
    for knot in given:
        highest = max(highest, abs(knot.value)) if knot.track == track else highest
    for row in rows:
        for value in row.time if track == TIME else row.pressure:
            highest = abs(value) if track != WIDTH and abs(value) > highest else highest
    code = 4 * (FINE_TIME, FINE_PRESSURE + math.frexp(highest)[1], FINE_WIDTH)[track]
    while step_of(code, track, tolerance) * (LARGEST // 2) < highest:
        code += 4
    return code


@routine
def _copy_track(
    rows: np.ndarray,
    first_row: int,
    given: np.ndarray,
    track: int,
    ticks: np.ndarray,
    step: float,
    knots: np.ndarray,
) -> int:
    """Fill in knots for the rows' ends and the knots given; returns how many."""
    count = next = low = variable(0)
    for k in range(len(rows)):
        ends, high = rows[k].time if track == TIME else rows[k].pressure, ticks[k]
        held = math.nan
        if track != WIDTH:
            count = put_knot(knots, count, low, ends[0] / step)
        while next < len(given) and given[next].row == first_row + k:
            knot, next = given[next], next + 1
            if knot.track == track:
                if track == WIDTH and held != held:
                    count = put_knot(knots, count, low, knot.value / step)
                held = knot.value
                count = put_knot(
                    knots, count, low + int(np.rint(knot.u * (high - low))), held / step
                )
        if track == WIDTH and held != held:
            count = put_knot(knots, count, low, held / step)
        count, low = (
            put_knot(knots, count, high, (held if track == WIDTH else ends[1]) / step),
            high,
        )
    return count


@kernel(nogil=True)
def copy_knots(
    chosen: np.ndarray,
    rows: np.ndarray,
    row_bounds: np.ndarray,
    given: np.ndarray,
    given_bounds: np.ndarray,
    tolerances: np.ndarray,
    strokes: np.ndarray,
    pieces: np.ndarray,
    piece_bounds: np.ndarray,
    ticks: np.ndarray,
    knots: np.ndarray,
) -> int:
    """Fill in the knots of the chosen strokes, and return how many there are."""
    done = 0
    for n in chosen:
        stroke, chain = strokes[n], rows[row_bounds[n] : row_bounds[n + 1]]
        own, shift = given[given_bounds[n] : given_bounds[n + 1]], FINE_TICKS - stroke[LEVEL]
        fill_ticks(pieces[piece_bounds[n] : piece_bounds[n + 1]], shift, ticks)
        for track in range(3):
            code = _fine_step(chain, own, track, tolerances[n])
            step = step_of(code, track, tolerances[n])
            count = _copy_track(chain, row_bounds[n], own, track, ticks, step, knots[done:])
            done += close_track(stroke, track, code, shift, knots[done : done + count])
    return done
