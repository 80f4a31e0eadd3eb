"""Put a chain on a grid as it is, segment for segment.

This serves ink without samples, clean figures, settings that the search would not respect, and
any stroke on which the search fails.
"""

import math

import numpy as np

from stream_seg.codec.standin_ink_check import error_of, fill_probes, probe_of
from stream_seg.codec.standin_outlines import (
    Outline,
    headings,
    outline_in,
    outline_of,
    point_of,
    resized,
)
from stream_seg.codec.standin_pieces import (
    ARC,
    BULGE,
    CONIC,
    COPIED,
    LARGEST_RING,
    LAST_SAMPLE,
    LINE,
    MOST_TURNS,
    ROUND,
    TANGENT,
    Piece,
    piece_in,
    put_piece,
    ring_of,
)
from stream_seg.codec.standin_strokes import FINEST_LEVEL, LARGEST, cell_of, grid_of, place_stroke
from stream_seg.models.jit import inlined, kernel, routine, variable
from stream_seg.models.plane import cross, dot, norm, scaled

# These lengths are in tolerances.
SPARE = 0.001
"""A copy this close needs no check: the engine and the search each leave twice as much."""
EXACT = 1e-5
"""A chain this close to a grid was unpacked from it, and goes back to the same numbers."""
USUAL_LEVELS = 13
"""If none of these will do, the copy is made to SPARE."""
# A smooth joint may bend by 0.001. One that is smooth by construction must leave some of that
# for the next, which may not be.
MOST_BEND, MOST_DRIFT = 0.00099, 0.0003
WIDEST_ARC = 1.5 * math.pi
"""Past this an arc's bulge is too sensitive to its ends, and its centre is stored."""


@routine
def _quarter(outline: Outline, which: int) -> complex:
    """The point one, two or three quarters of the way along."""
    kind, end, control, amount = outline
    if kind == LINE:
        return scaled(end, which / 4)
    if kind == ARC:
        angle = amount * which / 4
        return control * complex(2 * math.sin(angle / 2) ** 2, -math.sin(angle))
    if which == 2:
        return control
    tip, weight = end if which == 3 else 0j, math.sqrt((1 + amount) / 2)
    apex = control + scaled(tip - scaled(end, 0.5), 1 / (1 + amount))
    return scaled(scaled(tip + control, 0.5) + scaled(apex, weight), 1 / (1 + weight))


@routine
def _distance(copy: Outline, wanted: Outline, offset: complex) -> float:
    """About the furthest that they are apart, when `wanted` starts at `offset`."""
    if copy.kind != wanted.kind:
        return math.inf
    apart = max(norm(offset), norm(copy.end - wanted.end - offset))
    for which in range(1, 4 if copy.kind != LINE else 0):
        apart = max(apart, norm(_quarter(copy, which) - _quarter(wanted, which) - offset))
    if copy.kind == ARC and abs(wanted.amount) > WIDEST_ARC:
        apart = max(apart, 2 * norm(copy.control - wanted.control - offset))
    return apart if abs(copy.amount - wanted.amount) < 1 or copy.kind != ARC else math.inf


@routine
def _nearest(value: float) -> int:
    return int(np.rint(value)) if abs(value) < LARGEST_RING else 0


@routine
def _rounded(wanted: Outline, offset: complex, dx: int, dy: int, smooth: int) -> Piece:
    chord, ring, control = complex(dx, dy), ring_of(dx, dy), wanted.control + offset
    if wanted.kind == CONIC:
        a, b = _nearest(2 * control.real - dx), _nearest(2 * control.imag - dy)
        c = _nearest(math.sqrt(1 + wanted.amount) * max(ring, ring_of(a, b)))
        return Piece(CONIC, dx, dy, a, b, c, smooth)
    if wanted.kind == ARC and abs(wanted.amount) > WIDEST_ARC:
        a, b, rest = _nearest(control.real), _nearest(control.imag), 0.0
        if ring:
            a, b = _nearest(cross(chord, control) / dot(chord, chord) * ring), 0
            rest = 2 * math.atan2(ring, 2.0 * a)
        turns = _nearest((wanted.amount - rest) / (2 * math.pi))
        return Piece(ROUND, dx, dy, a, b, min(max(turns, -MOST_TURNS), MOST_TURNS), smooth)
    if wanted.kind == ARC and ring:
        bulge = max(_nearest(math.tan(abs(wanted.amount) / 4) * ring / BULGE), 1)
        return Piece(ARC, dx, dy, bulge if wanted.amount > 0 else -bulge, 0, 0, smooth)
    return Piece(LINE, dx, dy, 0, 0, 0, smooth)


@routine
def _within(a: complex, b: complex, angle: float) -> bool:
    return dot(a, b) > 0 and abs(cross(a, b)) <= angle


@routine
def _copy_chain(rows: np.ndarray, grid: float, accuracy: float, pieces: np.ndarray) -> bool:
    """Fill in a piece for each row. False if the grid is too coarse for them.

    `accuracy` is in steps of the grid. The chain starts at the grid point nearest its own start.
    """
    heading = arrived = 1 + 0j
    for k in range(len(rows)):
        row = rows[k]
        x, y = row.start[0] / grid, row.start[1] / grid
        offset, wanted = complex(x - np.rint(x), y - np.rint(y)), outline_in(row, grid)
        across = np.rint(row.end[0] / grid) - np.rint(x)
        down = np.rint(row.end[1] / grid) - np.rint(y)
        if not (ring_of(across, down) < LARGEST_RING and ring_of(x, y) < LARGEST - LARGEST_RING):
            return False
        dx, dy, directions = int(across), int(down), headings(wanted)
        smooth = k > 0 and row.smooth and _within(arrived, directions[0], MOST_BEND)
        piece = Piece(TANGENT, dx, dy, 0, 0, 0, 0)
        copy = outline_of(piece, heading)
        follows = smooth and ring_of(dx, dy) > 0 and _distance(copy, wanted, offset) <= accuracy
        if not (follows and _within(headings(copy)[1], directions[1], MOST_DRIFT)):
            piece = _rounded(wanted, offset, dx, dy, int(smooth))
            copy = outline_of(piece, heading)
            if not _distance(copy, wanted, offset) < accuracy:
                return False
            if smooth and not _within(heading, headings(copy)[0], MOST_BEND):
                return False
        put_piece(pieces[k], piece)
        pieces[k, LAST_SAMPLE] = row.last
        heading, arrived = headings(copy)[1], directions[1]
    return True


@inlined
def _is_sound(pieces: np.ndarray, probes: np.ndarray, start: complex, grid: float) -> bool:
    last, heading, cell = variable(0), 1 + 0j, 0j
    for k in range(len(pieces)):
        first, last = last, probe_of(probes, last, pieces[k, LAST_SAMPLE])
        outline, at = outline_of(piece_in(pieces[k]), heading), start + scaled(cell, grid)
        if error_of(resized(outline, grid), at, probes, first, last) == math.inf:
            return False
        heading, cell = headings(outline)[1], cell + outline.end
    return True


@kernel(nogil=True)
def copy_strokes(
    probes: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    row_bounds: np.ndarray,
    tolerances: np.ndarray,
    leeways: np.ndarray,
    strokes: np.ndarray,
    pieces: np.ndarray,
) -> int:
    """Copy the strokes that have a leeway, each to the coarsest grid that keeps within it.

    Returns the first that no grid can hold, or −1.
    """
    done = 0
    for n in range(len(strokes)):
        if not leeways[n]:
            continue
        chain, tolerance, anchor = rows[row_bounds[n] : row_bounds[n + 1]], tolerances[n], 0j
        own, done, start = (
            pieces[done : done + len(chain)],
            done + len(chain),
            point_of(chain[0].start),
        )
        if leeways[n] > SPARE:
            anchor = points[bounds[n]]
            fill_probes(points[bounds[n] : bounds[n + 1]], tolerance, probes)
        for attempt in range(USUAL_LEVELS + FINEST_LEVEL + 1):
            sure = attempt >= USUAL_LEVELS
            level, leeway = attempt - sure * USUAL_LEVELS, SPARE if sure else leeways[n]
            grid, size = grid_of(level, 0.0, tolerance), grid_of(level, 0.0, 1.0)
            cell = cell_of(start, grid)
            at = scaled(scaled(cell, grid) - anchor, 1 / tolerance)
            copied = _copy_chain(chain, grid, leeway / size, own)
            if copied and (leeway <= SPARE or _is_sound(own, probes, at, size)):
                place_stroke(strokes[n], COPIED, level, cell, len(chain))
                break
        else:
            return n
    return -1
