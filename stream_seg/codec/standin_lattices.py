"""A track's knots lie on a lattice: at ticks along the stroke, and at steps of value."""

import math

import numpy as np

from stream_seg.codec.standin_outlines import headings, outline_of, span
from stream_seg.codec.standin_pieces import piece_in
from stream_seg.codec.standin_strokes import (
    KNOTS,
    LAST_TICK,
    MISSING,
    PATCHY,
    SHIFT,
    STATE,
    STEP,
    TICK,
    VALUE,
    WHOLE,
)
from stream_seg.models.jit import routine

MOST_TICKS = 2.0**40


@routine
def fill_ticks(pieces: np.ndarray, shift: int, ticks: np.ndarray) -> None:
    """The tick at which each piece ends. A step of the grid is about 2^shift of them."""
    heading, total = 1 + 0j, 0
    for k in range(len(pieces)):
        outline = outline_of(piece_in(pieces[k]), heading)
        total += max(math.floor(min(math.ldexp(span(outline), shift), MOST_TICKS) + 0.5), 1)
        ticks[k], heading = total, headings(outline)[1]


@routine
def put_knot(knots: np.ndarray, count: int, tick: int, value: float) -> int:
    """Add a knot whose value is in steps, unless it repeats the one before."""
    missing = value != value
    knot, steps = knots[count], 0 if missing else int(np.rint(value))
    knot[TICK], knot[VALUE], knot[MISSING] = tick, steps, missing
    before = knots[max(count - 1, 0)]
    same = before[TICK] == tick and before[VALUE] == steps and before[MISSING] == missing
    return count if count and same else count + 1


@routine
def close_track(stroke: np.ndarray, track: int, code: int, shift: int, knots: np.ndarray) -> int:
    """Enter a track in its stroke, unless it has no value at all. Returns its count of knots."""
    missing = 0
    for k in range(len(knots)):
        missing += knots[k, MISSING]
    if missing == len(knots):
        return 0
    stroke[STATE + track], stroke[KNOTS + track] = PATCHY if missing else WHOLE, len(knots)
    stroke[STEP + track], stroke[SHIFT + track], knots[-1, TICK] = code, shift, LAST_TICK
    return len(knots)
