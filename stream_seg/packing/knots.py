"""Put a stroke's time, pressure and width on lattices: ticks along it, and steps of value."""

import math

import numpy as np

from stream_seg.models.jit import inlined, routine
from stream_seg.packing.strokes import (
    ABSENT,
    LARGEST,
    LAST_TICK,
    MISSING,
    PATCHY,
    TICK,
    TIME,
    VALUE,
    WHOLE,
    WIDTH,
    step_of,
)

# Knots without samples are rounded within the hundredth of each bound that is left for it.
FINE_TICKS = 11
"""A stroke's level and shift add up to this, which makes a tick 0.0006 tolerances."""
FINE_TIME, FINE_WIDTH, FINE_PRESSURE = -4, -7, -12
"""Powers of two: in milliseconds, in tolerances, and of the highest pressure."""


@inlined
def _put(knots: np.ndarray, count: int, tick: int, value: float, step: float) -> int:
    """Add a knot, unless it repeats the one before."""
    missing = value != value
    knot, steps = knots[count], 0 if missing else int(np.rint(value / step))
    knot[TICK], knot[VALUE], knot[MISSING] = tick, steps, missing
    before = knots[max(count - 1, 0)]
    same = before[TICK] == tick and before[VALUE] == steps and before[MISSING] == missing
    return count if count and same else count + 1


@routine
def fine_step(rows: np.ndarray, given: np.ndarray, track: int, tolerance: float) -> int:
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
def copy_track(
    rows: np.ndarray,
    first_row: int,
    given: np.ndarray,
    track: int,
    ticks: np.ndarray,
    step: float,
    knots: np.ndarray,
) -> int:
    """Fill in knots for the rows' ends and the knots given; returns how many."""
    count, next, low = 0, 0, 0
    for k in range(len(rows)):
        ends, high = rows[k].time if track == TIME else rows[k].pressure, ticks[k]
        held = math.nan
        if track != WIDTH:
            count = _put(knots, count, low, ends[0], step)
        while next < len(given) and given[next].row == first_row + k:
            knot, next = given[next], next + 1
            if knot.track == track:
                if track == WIDTH and held != held:
                    count = _put(knots, count, low, knot.value, step)
                held = knot.value
                count = _put(knots, count, low + int(np.rint(knot.u * (high - low))), held, step)
        if track == WIDTH and held != held:
            count = _put(knots, count, low, held, step)
        count, low = _put(knots, count, high, held if track == WIDTH else ends[1], step), high
    return count


@routine
def close_track(knots: np.ndarray) -> int:
    """Mark the last knot, and return the track's state."""
    missing = 0
    for k in range(len(knots)):
        missing += knots[k, MISSING]
    if missing == len(knots):
        return ABSENT
    knots[-1, TICK] = LAST_TICK
    return PATCHY if missing else WHOLE
