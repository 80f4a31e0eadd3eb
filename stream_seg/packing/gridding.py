"""Put each stroke's path on a grid, in whichever of three ways suits it.

- `search` finds a new chain for the samples. It is the smallest, and the usual way.
- `polygons` keeps pixel ink exactly, where the tolerance is so fine that this is smaller still.
- `copying` rounds the engine's own chain. It serves ink without samples, clean figures, settings
  that the search would not respect, and any stroke on which the search fails.
"""

import math
from typing import Any

import numpy as np

from stream_seg.engine.rows import DOT_ROW, LINE_ROW
from stream_seg.models.jit import routine
from stream_seg.models.plane import scaled
from stream_seg.packing.coder import Coder
from stream_seg.packing.copying import copy_chain, outline_in, point_of
from stream_seg.packing.ink_check import error_of, fill_probes, probe_of
from stream_seg.packing.outlines import headings, outline_of, resized
from stream_seg.packing.pieces import (
    COPIED,
    FREE,
    NATURAL,
    POLYGON,
    code_piece,
    no_past,
    piece_in,
)
from stream_seg.packing.polygons import pitch_of, trace_polygon
from stream_seg.packing.search import NOBODY, read_chain, search
from stream_seg.packing.strokes import (
    COARSEST_GRID,
    FINEST_LEVEL,
    LEVEL,
    MANNER,
    PIECES,
    X,
    Y,
    grid_of,
)

Record = Any

# All of these lengths are in tolerances.
SPARE = 0.001
"""A copy this close needs no check: the engine, and the search here, leave twice as much."""
EXACT, FINEST_EXACT_LEVEL = 1e-5, 12
"""A chain this close to a grid was unpacked from it, and goes back to the same numbers."""
CLEAN_ACCURACY, CLEAN_ERROR, CLEAN_LENGTH = 0.06, 0.05, 20.0
"""A chain is copied that closely if its RMS error is this small and its segments this long."""
SEARCHED_LEVELS = 2
FINEST_PITCH, FINEST_CLEAN_PITCH = 1.2, 1 / 32
BITS_A_NUMBER = 6.0
"""The search seldom takes fewer for each of the engine's, so a cheaper polygon is taken at once."""


@routine
def _set(stroke: np.ndarray, manner: int, level: int, start: complex, count: int) -> None:
    stroke[MANNER], stroke[LEVEL], stroke[PIECES] = manner, level, count
    stroke[X], stroke[Y] = int(start.real), int(start.imag)


@routine
def _cell(point: complex, grid: float) -> complex:
    return complex(np.rint(point.real / grid), np.rint(point.imag / grid))


@routine
def _price(coder: Coder, data: np.ndarray, pieces: np.ndarray, manner: int) -> float:
    coder.bits, past = 0.0, no_past()
    for k in range(len(pieces)):
        past = code_piece(coder, data, piece_in(pieces[k]), past, manner)[1]
    return coder.bits


@routine
def _is_clean(
    s: Record, rows: np.ndarray, probes: np.ndarray, anchor: complex, tolerance: float
) -> bool:
    if probes[s.survey.probes - 1].along < CLEAN_LENGTH * len(rows):
        return False
    last = 0
    for row in rows:
        first, last = last, probe_of(probes, last, row.last)
        start = scaled(point_of(row.start) - anchor, 1 / tolerance)
        error = error_of(s.trial, outline_in(row, tolerance), start, probes, first, last)
        if not error <= CLEAN_ERROR**2 * (probes[last].along - probes[first].along):
            return False
    return True


@routine
def _is_sound(
    s: Record, rows: np.ndarray, pieces: np.ndarray, probes: np.ndarray, start: complex, grid: float
) -> bool:
    last, heading, cell = 0, 1 + 0j, 0j
    for k in range(len(rows)):
        first, last = last, probe_of(probes, last, rows[k].last)
        outline, at = outline_of(piece_in(pieces[k]), heading), start + scaled(cell, grid)
        if error_of(s.trial, resized(outline, grid), at, probes, first, last) == math.inf:
            return False
        heading, cell = headings(outline)[1], cell + outline.end
    return True


@routine
def _copy(
    s: Record,
    rows: np.ndarray,
    probes: np.ndarray,
    anchor: complex,
    tolerance: float,
    accuracy: float,
    finest: int,
    stroke: np.ndarray,
    pieces: np.ndarray,
) -> bool:
    """On the coarsest grid that gives this accuracy and, unless it is SPARE, passes the check."""
    start = point_of(rows[0].start)
    for level in range(finest + 1):
        grid, size = grid_of(level, 0.0, tolerance), grid_of(level, 0.0, 1.0)
        if not copy_chain(rows, grid, accuracy / size, pieces):
            continue
        cell = _cell(start, grid)
        at = scaled(scaled(cell, grid) - anchor, 1 / tolerance)
        if accuracy <= SPARE or _is_sound(s, rows, pieces, probes, at, size):
            _set(stroke, COPIED, level, cell, len(rows))
            return True
    return False


@routine
def _search(
    s: Record,
    coder: Coder,
    data: np.ndarray,
    probes: np.ndarray,
    nodes: np.ndarray,
    anchor: complex,
    tolerance: float,
    stroke: np.ndarray,
    pieces: np.ndarray,
) -> float:
    """The bits that the chain takes, or infinity if none is found."""
    survey = s.survey
    for level in range(SEARCHED_LEVELS):
        grid = grid_of(level, 0.0, tolerance)
        origin = _cell(anchor, grid)
        survey.grid = COARSEST_GRID / (1 << level)
        survey.origin = scaled(scaled(origin, grid) - anchor, 1 / tolerance)
        last = search(s, coder, data, probes, nodes)
        if last != NOBODY:
            count, cell, bits = read_chain(nodes, last, pieces)
            _set(stroke, FREE if survey.free else NATURAL, level, origin + cell, count)
            return bits
    return math.inf


@routine
def grid_stroke(
    s: Record,
    coder: Coder,
    data: np.ndarray,
    probes: np.ndarray,
    nodes: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    tolerance: float,
    leeway: float,
    stroke: np.ndarray,
    pieces: np.ndarray,
    spare: np.ndarray,
) -> float:
    """Fill in a stroke's grid, start and pieces. Returns its pitch, or NaN if no grid holds it.

    `points` may be empty. `leeway` is how far a copy may stray from the engine's chain, or 0 if
    a new chain may take its place.
    """
    anchor, bits, pitch, edges, clean = 0j, math.inf, 0.0, 0, False
    if len(points):
        anchor, s.survey.closed = points[0], points[0] == points[-1]
        s.survey.probes = fill_probes(points, tolerance, probes)
        clean, numbers, straight = _is_clean(s, rows, probes, anchor, tolerance), 0, True
        for row in rows:
            numbers += row.kind * (row.kind - 1) // 2 + 2 - row.smooth
            straight &= row.kind == LINE_ROW
        if rows[0].kind != DOT_ROW and (straight if clean else not leeway):
            pitch = pitch_of(points, tolerance * (FINEST_CLEAN_PITCH if clean else FINEST_PITCH))
            edges = trace_polygon(points, pitch, SPARE * tolerance, spare) if pitch else 0
            edges = 0 if clean and edges > len(rows) else edges
        price = _price(coder, data, spare[:edges], POLYGON) if edges else math.inf
        if not (clean or leeway or rows[0].kind == DOT_ROW) and price > BITS_A_NUMBER * numbers:
            bits = _search(s, coder, data, probes, nodes, anchor, tolerance, stroke, pieces)
        if price < bits:
            for k in range(edges):
                for column in range(pieces.shape[1]):
                    pieces[k, column] = spare[k, column]
            _set(stroke, POLYGON, 0, _cell(anchor, pitch), edges)
            return pitch
        if bits < math.inf:
            return 0.0
    for attempt in range(0 if len(points) else 1, 3):
        accuracy = CLEAN_ACCURACY if clean else leeway if leeway else 1.0
        accuracy = (accuracy, EXACT, SPARE)[attempt]
        finest = FINEST_LEVEL if attempt == 2 else FINEST_EXACT_LEVEL
        if _copy(s, rows, probes, anchor, tolerance, accuracy, finest, stroke, pieces):
            return 0.0
    return math.nan
