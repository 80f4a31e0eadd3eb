"""The whole numbers of a track, found from its knots: on the coarsest lattice that holds it."""

import math

import numpy as np

from stream_seg.codec.grids import ROUNDING
from stream_seg.codec.strokes import ABSENT, FINEST_LEVEL, KNOTS, PATCHY, SHIFT, STATE, STEP, WHOLE
from stream_seg.ink.lattices import (
    PLACE,
    PRESSURE_BOUND,
    SPANS,
    VALUE,
    bound_of,
    coarsest_shift,
    fill_ticks,
    put_knot,
    step_of,
    usual_code,
)
from stream_seg.ink.rows import PRESSURE, TIME, WIDTH
from stream_seg.models.jit import merged, routine, variable

GIVEN = 3
"""The line that has the track as it came. A place on it is a row's number plus a share of it."""
SHIFTS, CODES = 13, 36
"""How many are tried, from those that a fit would start with."""
# A track that is on no lattice is rounded within what a fit leaves for that.
EXACT, PLACE_SLACK, VALUE_SLACK = 1e-7, 0.0005, 0.0049
"""The last two are in tolerances, and of the track's bound. Thinning and rounding each take one."""


@merged
def _gather(rows: np.ndarray, first: int, knots: np.ndarray, track: int, line: np.ndarray) -> int:
    """Each row's ends and the knots between. `first` is the number by which they know `rows[0]`."""
    count = next = variable(0)
    for k in range(len(rows)):
        ends = rows[k]["time"] if track == TIME else rows[k]["pressure"]
        opening, closing = (math.nan, math.nan) if track == WIDTH else (ends[0], ends[1])
        count = put_knot(line, count, float(k), opening)
        while next < len(knots) and knots[next]["row"] == first + k:
            knot, next = knots[next], next + 1
            if knot["track"] == track:
                count = put_knot(line, count, k + min(max(knot["u"], 0.0), 1.0), knot["value"])
                closing = knot["value"] if track == WIDTH and knot["u"] >= 1 else closing
        count = put_knot(line, count, k + 1.0, closing)
    return count


@merged
def _to_ticks(
    given: np.ndarray, measures: np.ndarray, rows: int, track: int, slack: float, line: np.ndarray
) -> int:
    """Returns the count of knots, or 0 if one is over `slack` steps of the grid from a tick."""
    count, tick = variable(0), 0.0
    for j in range(len(given)):
        k, value = min(int(given[j, PLACE]), rows - 1), given[j, VALUE]
        low, share = measures[track, k - 1] if k else 0.0, given[j, PLACE] - k
        ticks = measures[track, k] - low
        if abs(np.rint(share * ticks) / ticks - share) * measures[SPANS, k] > slack:
            return 0
        tick, known = max(tick, low + np.rint(share * ticks)), math.isfinite(value)
        # The last knot at a joint gives the value on both sides, so a gap before it is idle.
        if known and count and line[count - 1, PLACE] == tick and (tick or track == WIDTH):
            count -= math.isnan(line[count - 1, VALUE])
        count = put_knot(line, count, tick, value if known else math.nan)
    return count


@routine
def _thin(line: np.ndarray, count: int, slack: float) -> int:
    """Drop the knots, such as most joints, that the line would pass without them."""
    kept, low, high = variable(1), -math.inf, math.inf
    for j in range(1, count):
        since, before = line[kept - 1, PLACE], line[kept - 1, VALUE]
        place, value = line[j, PLACE], line[j, VALUE]
        if j + 1 < count and since < place < line[j + 1, PLACE]:
            after = line[j + 1, VALUE]
            low = max(low, (value - before - slack) / (place - since))
            high = min(high, (value - before + slack) / (place - since))
            passes = (
                value == value and low <= (after - before) / (line[j + 1, PLACE] - since) <= high
            )
            if passes or (before != before and value != value and after != after):
                continue
        kept, low, high = put_knot(line, kept, place, value), -math.inf, math.inf
    return kept


@routine
def _round(line: np.ndarray, top: int, track: int, tolerance: float, slack: float) -> int:
    """Round to the coarsest step within the slack. Returns how far its code is under `top`."""
    for finer in range(CODES):
        step, j = step_of(top - finer, track, tolerance), 0
        while (
            j < len(line)
            and not abs(np.rint(line[j, VALUE] / step) * step - line[j, VALUE]) > slack
        ):
            j += 1
        if j == len(line):
            for j in range(len(line)):
                line[j, VALUE] = np.rint(line[j, VALUE] / step) * step
            return finer
    return CODES


@routine
def find_lattice(
    rows: np.ndarray,
    first: int,
    knots: np.ndarray,
    track: int,
    grid: float,
    tolerance: float,
    measures: np.ndarray,
    lines: np.ndarray,
    stroke: np.ndarray,
) -> None:
    """Enter a track in the stroke's numbers, and fill in its line, in ticks and steps."""
    given, line = lines[GIVEN], lines[track]
    given, least, most = given[: _gather(rows, first, knots, track, given)], math.inf, -math.inf
    for j in range(len(given)):
        if math.isfinite(given[j, VALUE]):
            least, most = min(least, given[j, VALUE]), max(most, given[j, VALUE])
    stroke[STATE + track] = ABSENT if least > most else WHOLE
    if least > most:
        return
    bound = bound_of(track, least, most, tolerance)
    # The highest pressure, by which a fit chose its step, may be a bound above the highest knot.
    top = usual_code(bound / (1 - PRESSURE_BOUND) if track == PRESSURE else bound, track, tolerance)
    exact = EXACT * bound + ROUNDING * max(most, -least)
    count, shift, finer = variable(0), 0, CODES
    for attempt in range(2 * SHIFTS):
        shift = min(coarsest_shift(grid, tolerance) + attempt % SHIFTS, FINEST_LEVEL)
        off, slack = (
            (EXACT, exact) if attempt < SHIFTS else (PLACE_SLACK, exact + VALUE_SLACK * bound)
        )
        off = off * tolerance / grid if attempt + 1 < 2 * SHIFTS else math.inf
        fill_ticks(measures, len(rows), track, shift)
        count = _to_ticks(given, measures, len(rows), track, off, line)
        if count:
            count = _thin(line, count, slack)
            finer = _round(line[:count], top, track, tolerance, slack)
            if finer < CODES:
                if attempt >= SHIFTS:  # now as it will be found when it is packed again
                    count = _thin(line, count, exact)
                    finer = _round(line[:count], top, track, tolerance, exact)
                break
    step = step_of(top - finer, track, tolerance)
    for j in range(count):
        line[j, VALUE] = np.rint(line[j, VALUE] / step)
        stroke[STATE + track] = PATCHY if math.isnan(line[j, VALUE]) else stroke[STATE + track]
    stroke[STEP + track], stroke[SHIFT + track], stroke[KNOTS + track] = top - finer, shift, count
