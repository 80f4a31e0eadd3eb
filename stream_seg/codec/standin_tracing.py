"""Trace each stroke's samples anew on a grid: by the search, or as a polygon if that is smaller."""

import math

import numpy as np

from stream_seg.codec.standin_coder import Coder
from stream_seg.codec.standin_ink_check import error_of, fill_probes, mark_bends, probe_of
from stream_seg.codec.standin_outlines import outline_in, point_of
from stream_seg.codec.standin_pieces import FREE, NATURAL, POLYGON, code_piece, no_past, piece_in
from stream_seg.codec.standin_polygons import pitch_of, trace_polygon
from stream_seg.codec.standin_search import read_chain, search
from stream_seg.codec.standin_strokes import cell_of, grid_of, place_stroke
from stream_seg.ink.rows import CONIC_ROW, DOT_ROW, LINE_ROW
from stream_seg.models.jit import inlined, kernel, variable
from stream_seg.models.plane import scaled

# These lengths are in tolerances.
ANY_LEEWAY = 1.0
CLEAN_LEEWAY, CLEAN_ERROR, CLEAN_LENGTH = 0.06, 0.05, 20.0
"""A chain is copied that closely if its RMS error is this small and its segments this long."""
FINEST_PITCH, FINEST_CLEAN_PITCH, OFF_PITCH = 1.2, 1 / 32, 0.001
SEARCHED_LEVELS = 2
NODES_A_ROW, SPARE_NODES = 96, 512
MOST_BITS_A_NUMBER = 24.0
"""A copy seldom takes more for each of the engine's numbers. It wins on many laps of a circle."""
BITS_A_NUMBER = 6.0
"""The search seldom takes fewer, so a cheaper polygon is taken at once."""


@inlined
def _is_clean(rows: np.ndarray, probes: np.ndarray, anchor: complex, tolerance: float) -> bool:
    if probes[-1].along < CLEAN_LENGTH * len(rows):
        return False
    last = variable(0)
    for row in rows:
        first, last = last, probe_of(probes, last, row.last)
        start = scaled(point_of(row.start) - anchor, 1 / tolerance)
        error = error_of(outline_in(row, tolerance), start, probes, first, last)
        if not error <= CLEAN_ERROR**2 * (probes[last].along - probes[first].along):
            return False
    return True


@inlined
def _tally(rows: np.ndarray) -> tuple[int, bool]:
    """How many numbers a chain has, and whether it is all lines."""
    numbers, straight = 0, True
    for row in rows:
        numbers += 1 + row.kind + (row.kind == CONIC_ROW) - row.smooth
        straight &= row.kind == LINE_ROW
    return numbers, straight


@kernel(nogil=True)
def trace_strokes(
    searches: np.ndarray,
    coders: np.ndarray,
    probes: np.ndarray,
    nodes: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    row_bounds: np.ndarray,
    tolerances: np.ndarray,
    leeways: np.ndarray,
    strokes: np.ndarray,
    pitches: np.ndarray,
    pieces: np.ndarray,
    first: int,
) -> int:
    """Trace the strokes from `first` on, for as long as `pieces` has room; return the next.

    `leeways` says how far a copy of the engine's chain may stray from it. A stroke that has none is
    searched. One that is traced is left with none, and any other with some.
    """
    s, coder, done = searches[0], coders[0], 0
    survey = s.survey
    for n in range(first, len(strokes)):
        samples, chain = points[bounds[n] : bounds[n + 1]], rows[row_bounds[n] : row_bounds[n + 1]]
        own_nodes, own = nodes[: NODES_A_ROW * len(chain) + SPARE_NODES], pieces[done:]
        if len(own) < max(len(own_nodes), len(samples)):
            return n
        if len(chain) == 0 or 0 < leeways[n] < CLEAN_LEEWAY:
            continue
        anchor, tolerance = samples[0], tolerances[n]
        survey.probes, survey.closed = (
            fill_probes(samples, tolerance, probes),
            anchor == samples[-1],
        )
        clean = False
        searched = not (clean or leeways[n] or chain[0].kind == DOT_ROW)
        leeways[n] = CLEAN_LEEWAY if clean else leeways[n] if leeways[n] else ANY_LEEWAY

        (numbers, _), pitch, edges, price = _tally(chain), 0.0, 0, math.inf
        if False:
            pitch = pitch_of(samples, tolerance * (FINEST_CLEAN_PITCH if clean else FINEST_PITCH))
            edges = trace_polygon(samples, pitch, OFF_PITCH * tolerance, own) if pitch else 0
        if edges and not (clean and edges > len(chain)):
            price = _price(coder, own[:edges])
        most_bits = MOST_BITS_A_NUMBER * (numbers + 4)
        price = price if clean or price < most_bits else math.inf

        for level in range(SEARCHED_LEVELS if searched and price > BITS_A_NUMBER * numbers else 0):
            if level == 0:
                mark_bends(probes[: survey.probes], survey.free)
            grid = grid_of(level, 0.0, tolerance)
            origin, survey.grid = cell_of(anchor, grid), grid_of(level, 0.0, 1.0)
            survey.origin = scaled(scaled(origin, grid) - anchor, 1 / tolerance)
            if search(s, coder, probes, own_nodes, level == SEARCHED_LEVELS - 1):
                count, cell = read_chain(own_nodes[: s.nodes], probes, min(price, most_bits), own)
                if count:
                    manner = FREE if survey.free else NATURAL
                    place_stroke(strokes[n], manner, level, origin + cell, count)
                    leeways[n], done, price = 0.0, done + count, math.inf
                break
        if price < math.inf:
            place_stroke(strokes[n], variable(POLYGON), variable(0), cell_of(anchor, pitch), edges)
            leeways[n], pitches[n], done = 0.0, pitch, done + edges
    return len(strokes)


@inlined
def _price(coder: Coder, edges: np.ndarray) -> float:
    coder.bits, past = 0.0, no_past()
    for k in range(len(edges)):
        past = code_piece(coder, None, piece_in(edges[k]), past, variable(POLYGON))[1]
    return coder.bits
