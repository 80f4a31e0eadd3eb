"""Time, pressure and width as polylines along a run of rows, and the lattices of packed ink.

A *line* is a table of knots, each a place and a value, which is NaN where it is unknown. On a
lattice, places are whole *ticks* along the stroke, and values are multiples of a *step*.
"""

import math

import numpy as np

from stream_seg.ink.rows import PRESSURE, TIME, WIDTH
from stream_seg.models.jit import inlined, routine

COARSEST_GRID = 1.25
"""In tolerances. Some point of such a grid is within the tolerance of anywhere."""
TIME_BOUND = 0.01  # seconds
PRESSURE_BOUND = 0.05  # of the stroke's highest
USED = 0.99
"""The share of each bound that a fit uses. The rest is left for rounding."""
LARGEST = 1 << 51
"""Of a whole number in packed ink."""
MOST_TICKS = 2.0**40

PLACE, VALUE = range(2)
SPANS, LENGTHS, MEASURES = 3, 4, 5
"""A table of *measures* has a column for each row. Its first three lines say where the row ends,
among the places of each track. Then come its span in steps of the grid, and where it ends in
tolerances."""


@routine
def step_of(code: int, track: int, tolerance: float) -> float:
    """There are four codes to the octave."""
    base = 0.001 if track == TIME else 1.0 if track == PRESSURE else tolerance
    return math.ldexp(base * (4 + (code & 3)), int(code >> 2) - 2)


@routine
def usual_code(bound: float, track: int, tolerance: float) -> int:
    """Of the coarsest step within a bound. A line's width shows, so it gets half of that."""
    base = 0.001 if track == TIME else 1.0 if track == PRESSURE else 2 * tolerance
    share, exponent = math.frexp(USED * bound / base)
    return 4 * (exponent - 2) + int(8 * share)


@routine
def bound_of(track: int, least: float, most: float, tolerance: float) -> float:
    """How far a track with these extremes may be off on a lattice, which cannot be exact."""
    largest = max(most, -least)
    pressed = most if most > 0 else largest / 1024 if largest else 1.0
    bound = (TIME_BOUND, PRESSURE_BOUND * pressed, tolerance)[track]
    return max(bound, largest / (LARGEST >> 4), 1e-300)  # a float holds no more


@routine
def coarsest_shift(grid: float, tolerance: float) -> int:
    """That which makes a tick one or two tolerances long."""
    return math.frexp(grid / tolerance)[1] - 1


@routine
def fill_ticks(measures: np.ndarray, rows: int, track: int, shift: int) -> float:
    """A step of the grid is about 2^shift ticks. Returns how many there are."""
    total, scale = 0.0, math.ldexp(1.0, int(shift))
    for k in range(rows):
        total += max(np.floor(min(measures[SPANS, k] * scale, MOST_TICKS) + 0.5), 1.0)
        measures[track, k] = total
    return total


@inlined
def put_knot(line: np.ndarray, count: int, place: float, value: float) -> int:
    """Add a knot, unless it repeats the one before. Returns the count."""
    if count and line[count - 1, PLACE] == place:
        before = line[count - 1, VALUE]
        if before == value or (before != before and value != value):
            return count
    line[count, PLACE], line[count, VALUE] = place, value
    return count + 1


@inlined
def _value_at(line: np.ndarray, next: int, place: float) -> float:
    """At a place from that of the knot before `next`, and short of that of `next`."""
    since, value = line[next - 1, PLACE], line[next - 1, VALUE]
    if place == since:
        return value
    return value + (place - since) / (line[next, PLACE] - since) * (line[next, VALUE] - value)


@inlined
def _add(knots: np.ndarray, count: int, row: int, track: int, u: float, value: float) -> int:
    knot = knots[count]
    knot["row"], knot["track"], knot["u"], knot["value"] = row, track, u, value
    return count + (value == value)


@routine
def share_out(
    lines: np.ndarray,
    measures: np.ndarray,
    rows: np.ndarray,
    first: int,
    end: int,
    knots: np.ndarray,
    count: int,
) -> int:
    """Give each of a run of rows its part of the three lines. Returns the count of `knots`.

    After a line's last knot comes one at infinity. Of the knots at a joint, the last gives the
    value there, and the others belong to the row that ends there.
    """
    cursors = (1, 1, 1)
    for k in range(first, end):
        for track in range(3):
            line, next, opening, closing = lines[track], cursors[0], math.nan, math.nan
            if line[0, PLACE] < math.inf:
                low = measures[track, k - first - 1] if k > first else 0.0
                high, opening = measures[track, k - first], _value_at(line, next, low)
                if track == WIDTH:
                    count = _add(knots, count, k, track, 0.0, opening)
                while line[next, PLACE] <= high:
                    place = line[next, PLACE]
                    if place < high or line[next + 1, PLACE] == high:
                        u = (place - low) / (high - low)
                        count = _add(knots, count, k, track, u, line[next, VALUE])
                    next += 1
                closing = _value_at(line, next, high)
            if track == WIDTH:
                count = _add(knots, count, k, track, 1.0, closing)
            else:
                ends = rows[k]["time"] if track == TIME else rows[k]["pressure"]
                ends[0], ends[1] = opening, closing
            cursors = (cursors[1], cursors[2], next)
    return count
