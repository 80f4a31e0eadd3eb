"""One track along one run of rows, as a line: free of any lattice, or on the coarsest that serves.

Packed ink has lattices. There a run is best a whole stroke, so that a joint costs no knot. While
the pen moves it must be a row, and all the rows of a stroke must share their ticks.
"""

import math

import numpy as np

from stream_seg.engine.tracks.knots import TOO_COARSE, ZERO, choose_knots, make_boxes
from stream_seg.ink.lattices import (
    LENGTHS,
    PRESSURE_BOUND,
    TIME_BOUND,
    USED,
    VALUE,
    bound_of,
    fill_ticks,
    put_knot,
    step_of,
    usual_code,
)
from stream_seg.ink.rows import PRESSURE, TIME
from stream_seg.models.jit import inlined, merged, routine

OFF_GRID, ROW_BY_ROW, WHOLE_STROKES = range(3)
ATTEMPTS = 6
"""At ever finer lattices. If none will do, the knots are free, and the coder rounds them."""


@routine
def extremes(values: np.ndarray, first: int, last: int) -> tuple[float, float]:
    least, most = math.inf, -math.inf
    for i in range(first, min(last + 1, len(values))):
        if math.isfinite(values[i]):
            least, most = min(least, values[i]), max(most, values[i])
    return least, most


@inlined
def _place(measures: np.ndarray, rows: int, track: int, k: int, along: float) -> tuple[int, float]:
    """Of a length along the run, among a track's places; and its row, sought from `k`."""
    while k and along < measures[LENGTHS, k - 1]:
        k -= 1
    while k + 1 < rows and along > measures[LENGTHS, k]:
        k += 1
    since, low = (measures[LENGTHS, k - 1], measures[track, k - 1]) if k else (0.0, 0.0)
    share = min((along - since) / (measures[LENGTHS, k] - since + 1e-300), 1.0)
    return k, low + share * (measures[track, k] - low)


@inlined
def _bound(mode: int, track: int, limits: tuple[float, float, float], tolerance: float) -> float:
    least, most, highest = limits
    if mode == OFF_GRID:
        return (TIME_BOUND, PRESSURE_BOUND * highest, tolerance)[track]
    return bound_of(track, least, highest if track == PRESSURE else most, tolerance)


@merged
def fit_line(
    mode: int,
    track: int,
    stays: np.ndarray,
    values: np.ndarray,
    ends: tuple[float, float, bool],
    limits: tuple[float, float, float],
    tolerance: float,
    shift: int,
    measures: np.ndarray,
    rows: int,
    boxes: np.ndarray,
    line: np.ndarray,
) -> int:
    """Fill in the line, and where the rows end among its places. Returns its count of knots.

    `ends` are the values at the run's ends, and whether the first is fixed on a lattice already.
    `limits` are the least and greatest value, and the highest pressure so far.
    """
    (opening, closing, carried), (least, most, _) = ends, limits
    bound, by_row = _bound(mode, track, limits, tolerance), mode == ROW_BY_ROW
    code, bound = usual_code(bound, track, tolerance), USED * bound
    if by_row and track == PRESSURE:  # its bound grows, and each step must divide the later ones
        code &= ~3
    if carried and track != TIME and abs(closing - opening) < bound:
        closing = opening
    known = opening == opening, closing == closing
    attempt, count = ATTEMPTS if mode == OFF_GRID else ZERO, TOO_COARSE
    while count == TOO_COARSE:
        whole, finer = attempt < ATTEMPTS, code - (4 * attempt if by_row else attempt // 2)
        step = step_of(finer, track, tolerance) if whole else 1.0
        shorter = int(track != TIME) if by_row else attempt
        total = fill_ticks(measures, rows, track, shift + shorter)
        made, first, last = make_boxes(stays, values, int(track == TIME), bound, boxes)
        first, last = opening if known[0] else first, closing if known[1] else last
        # Values count in steps from `base`, and go no further than the samples' do.
        base = np.rint(least / step) if whole else 0.0
        low, high = least / step - base, most / step - base
        start, finish = first / step - base, last / step - base
        if whole:
            low, high = (np.ceil(low), np.floor(high)) if np.ceil(low) <= high else (0.0, 0.0)
            start = start if carried else min(max(np.rint(start), low), high)
            finish = start if last == first else min(max(np.rint(finish), low), high)
        k = ZERO
        for box in boxes[:made]:
            k, box["low"] = _place(measures, rows, track, k, box["low"])
            box["high"] = _place(measures, rows, track, k, box["high"])[1]
            box["under"] = max(box["under"] / step - base, min(low, start))
            box["over"] = min(box["over"] / step - base, max(high, start))
        count, attempt = _lead(boxes, made, start, finish, known, total, whole, line), attempt + 1
    for j in range(count):
        is_carried = carried and line[j, VALUE] == start
        line[j, VALUE] = opening if is_carried else (line[j, VALUE] + base) * step
    return count


@merged
def _lead(
    boxes: np.ndarray,
    made: int,
    start: float,
    finish: float,
    known: tuple[bool, bool],
    total: float,
    whole: bool,
    line: np.ndarray,
) -> int:
    """Through the boxes. Where an end's value is not `known`, none is beyond the nearest box."""
    since = 0.0 if known[0] else boxes[0]["low"] if made else total
    until = total if known[1] else boxes[made - 1]["high"] if made else 0.0
    since, until = (np.floor(since), np.ceil(until)) if whole else (since, until)
    count = ZERO if known[0] else put_knot(line, ZERO, 0.0, math.nan)
    count, last = put_knot(line, count, since, start), boxes[made]
    last["low"], last["high"], last["under"], last["over"] = until, until, finish, finish
    count = choose_knots(boxes[: made + 1], whole, line, count)
    if count != TOO_COARSE:
        count = put_knot(line, count, until, finish)
        count = count if known[1] else put_knot(line, count, total, math.nan)
    return count
