"""From whole numbers back to segments and their knots."""

import math

import numpy as np

from stream_seg.codec.standin_lattices import fill_ticks
from stream_seg.codec.standin_outlines import headings, outline_of
from stream_seg.codec.standin_pieces import ARC, CONIC, TANGENT, piece_in
from stream_seg.codec.standin_strokes import (
    KNOTS,
    LAST_TICK,
    LEVEL,
    MISSING,
    PIECES,
    SHIFT,
    STEP,
    TICK,
    TIME,
    VALUE,
    WIDTH,
    Gridded,
    X,
    Y,
    grid_of,
    step_of,
)
from stream_seg.ink.chains import Chains
from stream_seg.ink.rows import ARC_ROW, CONIC_ROW, DOT_ROW, KNOT, LINE_ROW, NO_SAMPLE, SEGMENT
from stream_seg.models.jit import inlined, kernel, routine, variable
from stream_seg.models.plane import dot, norm


def chains_of(gridded: Gridded, tolerances: np.ndarray) -> Chains:
    """`tolerances` has one for each stroke."""
    strokes, pieces, knots, _ = gridded
    rows, bounds = np.zeros(len(pieces), SEGMENT), np.zeros(len(strokes) + 1, np.int64)
    along = np.empty(len(knots) + 2 * len(pieces) + 1 if len(knots) else 0, KNOT)
    if (count := _rebuild(*gridded, tolerances, rows, along)) < 0:
        raise ValueError("a number is too large")
    strokes[:, PIECES].cumsum(out=bounds[1:])
    return Chains(rows, along[:count], bounds)


@routine
def _fill_rows(stroke: np.ndarray, pieces: np.ndarray, grid: float, rows: np.ndarray) -> bool:
    """Fill in one stroke's geometry. False if a number is too large for a float."""
    x, y, heading, total = stroke[X], stroke[Y], 1 + 0j, 0.0
    for k in range(len(pieces)):
        piece, row = piece_in(pieces[k]), rows[k]
        outline = outline_of(piece, heading)
        kind, end, control, amount = outline
        straight = LINE_ROW if end else DOT_ROW
        row.kind = ARC_ROW if kind == ARC else CONIC_ROW if kind == CONIC else straight
        row.index, row.first, row.last = k, NO_SAMPLE, NO_SAMPLE
        row.start[0], row.start[1] = x * grid, y * grid
        row.control[0] = (x + control.real) * grid if kind >= ARC else math.nan
        row.control[1] = (y + control.imag) * grid if kind >= ARC else math.nan
        x, y = x + piece.dx, y + piece.dy
        row.end[0], row.end[1] = x * grid, y * grid
        row.radius = norm(control) * grid if kind == ARC else math.nan
        row.sweep = amount if kind == ARC else math.nan
        row.weight = amount if kind == CONIC else math.nan
        row.time[0] = row.time[1] = row.pressure[0] = row.pressure[1] = math.nan
        follows = piece.kind == TANGENT and (kind == ARC or dot(heading, end) > 0)
        row.smooth = k > 0 and (follows or piece.smooth != 0)
        heading = headings(outline)[1]
        total = max(total, abs(x) + abs(y) + abs(piece.dx) + abs(piece.dy) + norm(control))
    return grid > 0 and math.isfinite(2 * total * grid)


@inlined
def _reading(knot: np.ndarray, step: float) -> float:
    return math.nan if knot[MISSING] else knot[VALUE] * step


@inlined
def _tick(knot: np.ndarray, total: int) -> int:
    return total if knot[TICK] == LAST_TICK else min(knot[TICK], total)


@inlined
def _add(out: np.ndarray, count: int, row: int, track: int, u: float, value: float) -> int:
    knot = out[count]
    knot.row, knot.track, knot.u, knot.value = row, track, u, value
    return count + (value == value)


@routine
def _cut_tracks(
    stroke: np.ndarray,
    knots: np.ndarray,
    tolerance: float,
    rows: np.ndarray,
    first_row: int,
    ticks: np.ndarray,
    cursors: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    """Share out a stroke's knots among its rows. Those at a joint go to the row that ends there."""
    for k in range(stroke[PIECES]):
        row, end = first_row + k, 0
        for track in range(3):
            end += stroke[KNOTS + track]
            if not stroke[KNOTS + track]:
                continue
            step = step_of(stroke[STEP + track], track, tolerance)
            low, high = ticks[track, k - 1] if k else 0, ticks[track, k]
            total = ticks[track, stroke[PIECES] - 1]
            next = cursors[track] if k else end - stroke[KNOTS + track] + 1
            opening = _value_at(knots, next, end, low, total, step)
            if track == WIDTH:
                count = _add(out, count, row, track, 0.0, opening)
            while next < end and _tick(knots[next], total) <= high:
                tick = _tick(knots[next], total)
                if tick < high or (next + 1 < end and _tick(knots[next + 1], total) == high):
                    u = (tick - low) / (high - low)
                    count = _add(out, count, row, track, u, _reading(knots[next], step))
                next += 1
            cursors[track], closing = next, _value_at(knots, next, end, high, total, step)
            if track == WIDTH:
                count = _add(out, count, row, track, 1.0, closing)
            else:
                ends = rows[row].time if track == TIME else rows[row].pressure
                ends[0], ends[1] = opening, closing
    return count


@routine
def _value_at(knots: np.ndarray, next: int, end: int, tick: int, total: int, step: float) -> float:
    """At a tick from that of the knot before `next`, and short of that of `next`."""
    since, value = _tick(knots[next - 1], total), _reading(knots[next - 1], step)
    if tick == since or next == end:
        return value
    share = (tick - since) / (_tick(knots[next], total) - since)
    return value + share * (_reading(knots[next], step) - value)


@kernel(nogil=True)
def _rebuild(
    strokes: np.ndarray,
    pieces: np.ndarray,
    knots: np.ndarray,
    pitches: np.ndarray,
    tolerances: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> int:
    """Fill in the rows and their knots, and count the knots; −1 if a float overflows."""
    ticks, cursors = (
        np.empty((3, len(pieces) if len(knots) else 0), np.int64),
        np.empty(3, np.int64),
    )
    first = knot = count = variable(0)
    for number in range(len(strokes)):
        stroke, tolerance = strokes[number], tolerances[number]
        end, grid = first + stroke[PIECES], grid_of(stroke[LEVEL], pitches[number], tolerance)
        if not _fill_rows(stroke, pieces[first:end], grid, rows[first:end]):
            return -1
        for row in range(first, end):
            rows[row].stroke = number
        own = knots[knot:]
        for track in range(3):
            step = step_of(stroke[STEP + track], track, tolerance)
            for k in range(knot, knot + stroke[KNOTS + track]):
                if not math.isfinite(2 * step * knots[k, VALUE]):
                    return -1
            if stroke[KNOTS + track]:
                fill_ticks(pieces[first:end], stroke[SHIFT + track], ticks[track])
            knot += stroke[KNOTS + track]
        count = _cut_tracks(stroke, own, tolerance, rows, first, ticks, cursors, out, count)
        first = end
    return count
