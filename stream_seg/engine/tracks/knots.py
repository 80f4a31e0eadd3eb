"""A polyline with few corners, or knots, through a row of boxes.

From each knot, the slopes that pass every box so far form a wedge, which narrows box by box. When
it would close, a few places for the next knot are tried, and the one that sees furthest is taken.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.ink.lattices import PLACE, VALUE, put_knot
from stream_seg.models.jit import inlined, routine

BOX = np.dtype([(name, float) for name in ("low", "high", "under", "over")])
"""The polyline must have a value from `under` to `over` somewhere from `low` to `high`."""

TINY, ON_THE_SPOT = 1e-9, 1e-6
"""A step on the spot has a slope as if it were the first long. One under the second is such."""
TOO_COARSE = -1
CROWD = 32
ZERO: Any = np.int64(0)
"""To count from. Given a plain 0, Numba compiles a routine for that and again for the rest."""


@routine
def make_boxes(
    stays: np.ndarray, values: np.ndarray, which: int, bound: float, boxes: np.ndarray
) -> tuple[int, float, float]:
    """Boxes in order, two at most for a stay, for the stretches of one of the radii.

    Returns their count, and the first and last values that are not missing.
    """
    count, opening, previous = ZERO, math.nan, math.nan
    for j in range(len(stays)):
        stay, lowest, highest, before = stays[j], math.inf, -math.inf, previous
        for i in range(stay["first"], stay["end"]):
            if math.isfinite(values[i]):
                previous = values[i]
                lowest, highest = min(lowest, previous), max(highest, previous)
                if math.isnan(opening):
                    opening = before = previous
        # A polyline that reaches both extremes of a stay passes all its other values.
        rising = before - lowest <= highest - before
        for k in range(2 if lowest < highest else int(lowest == highest)):
            value = lowest if rising == (k == 0) else highest
            low, high = stay["low"][which], stay["high"][which]
            _insert(boxes, count, low, high, value - bound, value + bound)
            count += 1
    return count, opening, previous


@inlined
def _insert(
    boxes: np.ndarray, count: int, low: float, high: float, under: float, over: float
) -> None:
    """Add a box, before any that lie wholly beyond it."""
    while count and boxes[count - 1]["low"] > high:
        boxes[count] = boxes[count - 1]
        count -= 1
    box = boxes[count]
    box["low"] = max(low, boxes[count - 1]["low"]) if count else low
    box["high"], box["under"], box["over"] = high, under, over


class Wedge(NamedTuple):
    """The lines from one knot that pass a run of boxes."""

    stop: int
    """The first box that none of them can pass too."""
    low: float
    high: float
    """The least and greatest slope."""
    climb: float
    """How far a line must rise, or fall, to have reached every box."""
    above: bool
    """Whether the box that stops them lies above."""


@routine
def _wedge(boxes: np.ndarray, first: int, end: int, x: float, y: float, low: float) -> Wedge:
    """From (x, y) through the boxes from `first` up to `end`, with a slope of `low` or more."""
    high, rise, fall, above = math.inf, 0.0, 0.0, False
    while first < end:
        box = boxes[first]
        # A step on the spot may go through a box, but not through the last, which is a point.
        near = max(box["low"] - x, TINY if box["low"] == box["high"] else TINY**3)
        far = max(box["high"] - x, TINY)
        under, over = box["under"] - y, box["over"] - y
        least, most = under / (near if under < 0 else far), over / (near if over > 0 else far)
        if least > high or most < low:
            above = least > high
            break
        low, high = max(low, least), min(high, most)
        rise, fall, first = max(rise, under), min(fall, over), first + 1
    return Wedge(first, low, high, rise + fall, above)


@inlined
def _rounded(value: float, whole: bool, up: bool) -> float:
    return (np.ceil(value - 1e-9) if up else np.floor(value + 1e-9)) if whole else value


@inlined
def _on_edge(
    wedge: Wedge, last: np.void, ahead: np.void, x: float, y: float, trial: int, whole: bool
) -> tuple[bool, float, float]:
    """Whether a knot can follow the `last` box passed, and where, for `trial` from 0 to 3.

    The places are on the wedge's edges, where these have just reached every box or leave the last.
    """
    upper, early = wedge.above == (trial < 2), trial % 2 == 1
    slope, climb = wedge.high if upper else wedge.low, wedge.climb
    run = max(last["low"] - x, climb / slope if climb else 0.0)
    if not early:
        edge = last["over"] if slope > 0 else last["under"]
        run = max(run, min(last["high"] - x, (edge - y) / slope if slope else math.inf))
    at = _rounded(x + run, whole, early) if run > ON_THE_SPOT else x
    run = max(at - x if whole else run, TINY)
    over = min(y + wedge.high * run, max(last["over"], ahead["over"]))
    under = max(y + wedge.low * run, min(last["under"], ahead["under"]))
    over = min(over, y + climb) if climb < 0 else over
    under = max(under, y + climb) if climb > 0 else under
    value = _rounded(over if upper else under, whole, not upper)
    slack = 1e-9 * abs(value - y)
    between = last["low"] - TINY <= at <= ahead["high"] + TINY
    return between and under - slack <= value <= over + slack, min(at, ahead["high"]), value


@routine
def choose_knots(boxes: np.ndarray, whole: bool, line: np.ndarray, count: int) -> int:
    """Lead a line on from its last knot, to end in the last box. Returns its count of knots.

    It does not fall unless it has to, and gains no more knots than there are boxes. If their
    numbers must be `whole`, the result may be TOO_COARSE.
    """
    x, y, first, end = line[count - 1, PLACE], line[count - 1, VALUE], ZERO, len(boxes)
    least_slope, floor, retreat = 0.0, y, 1
    for k in range(end - 2, -1, -1):
        # A pen that rests makes a crowd of boxes, which a line can only leave at a tick.
        box, tick = boxes[k], np.floor(boxes[k]["high"])
        crowded = whole and k >= CROWD and box["high"] - boxes[k - CROWD]["high"] < 0.5
        box["high"] = min(
            tick if crowded and tick > box["low"] else box["high"], boxes[k + 1]["high"]
        )
    for k in range(end):
        least_slope = least_slope if boxes[k]["over"] >= floor else -math.inf
        floor = boxes[k]["over"]
    wedge = _wedge(boxes, first, end, x, y, least_slope)
    while wedge.stop < end:
        stop, best, best_x, best_y = wedge.stop, wedge, x, y
        last = boxes[max(stop - 1, first)]
        for trial in range(4 if stop > first else 0):
            fits, at, value = _on_edge(wedge, last, boxes[stop], x, y, trial, whole)
            if fits and best.stop < end:
                seen = _wedge(boxes, stop, end, at, value, least_slope)
                if seen.stop > best.stop:
                    best, best_x, best_y = seen, at, value
        if best.stop == stop:
            if stop > first + 1:  # with fewer boxes the wedge is wider
                fewer, retreat = max(stop - 1 - retreat // 4, first + 1), retreat + 1 + retreat // 4
                shorter = _wedge(boxes, first, fewer, x, y, least_slope)
                wedge = Wedge(shorter.stop, shorter.low, shorter.high, shorter.climb, wedge.above)
                continue
            if whole:
                return TOO_COARSE
            # Only rounding leads here. Go to the box itself.
            best_x, best_y = max(x, last["low"]), min(max(y, last["under"]), last["over"])
            stop = first + 1
            best = _wedge(boxes, stop, end, best_x, best_y, least_slope)
        count = put_knot(line, count, best_x, best_y)
        first, x, y, wedge, retreat = stop, best_x, best_y, best, 1
    return count
