"""Time, pressure and width for a chain on a grid, fitted to the samples by the tracks.

A track here runs the length of its stroke, so a joint costs it nothing.
"""

import math

import numpy as np

from stream_seg.codec.lattices import close_track, fill_ticks, put_knot
from stream_seg.codec.pieces import LAST_SAMPLE
from stream_seg.codec.strokes import LARGEST, LEVEL, VALUE, grid_of, step_of
from stream_seg.engine.tracks.fitter import PRESSURE_BOUND, TIME_BOUND, USED
from stream_seg.engine.tracks.knots import TOO_COARSE, choose_knots, make_boxes
from stream_seg.engine.tracks.stays import find_stays
from stream_seg.ink.rows import TIME
from stream_seg.models.course import course_of
from stream_seg.models.jit import inlined, kernel, variable

NO_LATTICE = -1
ATTEMPTS = 24
"""Each has ticks of half the length. The first does for all but one track in thirty."""
STEPS = (1.0, 1.0, 0.5)
"""As shares of the bounds. A line's width shows, so it gets a finer one than it needs."""
LEAST_REACH = 0.0015
"""In tolerances. The curve is this near to any sample's foot for at least twice as far."""


@inlined
def _place_samples(
    rows: np.ndarray,
    pieces: np.ndarray,
    points: np.ndarray,
    tolerance: float,
    stays: np.ndarray,
    stations: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
) -> int:
    """Fill in the stays, and each row's length and where its stays end. Returns their count."""
    count, first, anchor = 0, 0, complex(points[0, 0], points[0, 1])
    for k in range(len(pieces)):
        last = pieces[k, LAST_SAMPLE]
        # The first and last samples given are taken to be at the row's ends, which here they need
        # not be. So it gets a neighbour on each side, whose stays are then dropped.
        before, after = max(first - 1, 0), min(last + 1, len(points) - 1)
        found, lengths[k] = find_stays(
            course_of(rows[k]),
            points,
            before,
            after,
            tolerance,
            anchor,
            first < 0,
            stays[count:],
            stations,
        )
        for stay in stays[count : count + found]:
            stay.first, stay.end = max(stay.first, first), min(stay.end, last + 1)
            if stay.first < stay.end:
                stays[count], count = stay, count + 1
        ends[k], first = count, last + 1
    return count


@inlined
def _in_ticks(
    stays: np.ndarray, ends: np.ndarray, lengths: np.ndarray, ticks: np.ndarray, moved: np.ndarray
) -> None:
    start = first = 0
    for k in range(len(ends)):
        scale = (ticks[k] - start) / lengths[k]
        for i in range(first, ends[k]):
            moved[i] = stays[i]
            for radius in range(2):
                low, high = stays[i].low[radius] - LEAST_REACH, stays[i].high[radius] + LEAST_REACH
                moved[i].low[radius] = start + max(low * scale, 0.0)
                moved[i].high[radius] = min(start + high * scale, ticks[k])
        start, first = ticks[k], ends[k]


@inlined
def _extremes(values: np.ndarray) -> tuple[float, float]:
    least, most = math.inf, -math.inf
    for value in values:
        if math.isfinite(value):
            least, most = min(least, value), max(most, value)
    return least, most


@inlined
def _code_under(step: float, track: int, tolerance: float) -> int:
    share, exponent = math.frexp(step / step_of(variable(0), track, tolerance))
    return 4 * (exponent - 2) + int(8 * share)


@inlined
def _fit_track(
    stays: np.ndarray,
    values: np.ndarray,
    radius: int,
    bound: float,
    total: int,
    boxes: np.ndarray,
    corners: np.ndarray,
    knots: np.ndarray,
) -> int:
    """Fill in the knots and return how many, or TOO_COARSE. Values are in steps; `bound` ≥ 1."""
    made, opening, closing = make_boxes(stays, values, radius, bound, boxes)
    opens, closes = math.isfinite(values[0]), math.isfinite(values[-1])
    start, last = 0.0 if opens else np.floor(boxes[0].low), boxes[made]
    last.low = last.high = total if closes else np.ceil(boxes[made - 1].high)
    least, most = _extremes(values)
    if most - least <= 1:
        between = 0
        opening = closing = (least + most) / 2
    else:  # the boxes go no further than the values do
        least, most = np.ceil(least), np.floor(most)
        for box in boxes[:made]:
            box.under, box.over = max(box.under, least), min(box.over, most)
        opening = min(max(np.rint(opening), least), most)
        last.under = last.over = closing = min(max(np.rint(closing), least), most)
        between = choose_knots(boxes[: made + 1], start, opening, 1.0, 1.0, corners)
    count = variable(0)
    if not opens:
        count = put_knot(knots, count, count, math.nan)
    count = put_knot(knots, count, int(start), opening)
    for j in range(between):
        count = put_knot(knots, count, int(corners[j, 0]), corners[j, 1])
    count = put_knot(knots, count, int(last.high), closing)
    if not closes:
        count = put_knot(knots, count, total, math.nan)
    return TOO_COARSE if between == TOO_COARSE else count


@kernel(nogil=True, _nrt=False, fastmath={"contract"})
def fit_knots(
    chosen: np.ndarray,
    points: np.ndarray,
    tracks: tuple[np.ndarray, ...],
    bounds: np.ndarray,
    rows: np.ndarray,
    tolerances: np.ndarray,
    pitches: np.ndarray,
    strokes: np.ndarray,
    pieces: np.ndarray,
    piece_bounds: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    knots: np.ndarray,
) -> int:
    """Fill in the knots of the chosen strokes, and return how many there are; or NO_LATTICE − n."""
    ticks, ends, lengths, stays, moved, stations, boxes, corners, in_steps = scratch
    done = 0
    for n in chosen:
        stroke, tolerance = strokes[n], tolerances[n]
        own, chain = pieces[piece_bounds[n] : piece_bounds[n + 1]], rows[piece_bounds[n] :]
        samples = points[bounds[n] : bounds[n + 1]]
        held = _place_samples(chain, own, samples, tolerance, stays, stations, ends, lengths)
        # This shift makes a tick one or two tolerances long.
        coarsest = math.frexp(grid_of(stroke[LEVEL], pitches[n], tolerance) / tolerance)[1] - 1
        for track in range(3):
            values = tracks[track][bounds[n] : bounds[n + 1]]
            least, most = _extremes(values)
            if least > most:
                continue
            largest = max(most, -least)
            pressed = most if most > 0 else largest / 1024 if largest else 1.0
            bound = USED * (TIME_BOUND, PRESSURE_BOUND * pressed, tolerance)[track]
            bound = max(bound, largest / (LARGEST >> 4), 1e-300)  # a float holds no more
            code, count = _code_under(bound * STEPS[track], track, tolerance), TOO_COARSE
            for attempt in range(ATTEMPTS):
                shift, finer = coarsest + attempt, code - attempt // 2
                step = step_of(finer, track, tolerance)
                fill_ticks(own, shift, ticks)
                _in_ticks(stays, ends[: len(own)], lengths, ticks, moved)
                base, steps = np.rint(least / step), in_steps[: len(values)]
                for i in range(len(values)):
                    steps[i] = values[i] / step - base
                radius, total, out = 2 if track == TIME else 1, ticks[len(own) - 1], knots[done:]
                count = _fit_track(
                    moved[:held], steps, radius, bound / step, total, boxes, corners, out
                )
                if count != TOO_COARSE:
                    for k in range(count):
                        out[k, VALUE] += int(base)
                    done += close_track(stroke, track, finer, shift, out[:count])
                    break
            if count == TOO_COARSE:
                return NO_LATTICE - n
    return done
