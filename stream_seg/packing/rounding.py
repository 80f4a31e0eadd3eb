"""Segmented strokes in; the same ink out, as whole numbers."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from stream_seg.chains import Chains
from stream_seg.engine.arguments import BadStroke
from stream_seg.ink_batch import InkBatch
from stream_seg.models.jit import kernel
from stream_seg.packing.coder import PRICE
from stream_seg.packing.gridding import grid_stroke
from stream_seg.packing.ink_check import MOST_PARTS, PROBE
from stream_seg.packing.knots import FINE_TICKS, close_track, copy_track, fine_step
from stream_seg.packing.outlines import headings, outline_of, ticks_in
from stream_seg.packing.pieces import piece_in
from stream_seg.packing.priors import new_coder
from stream_seg.packing.search import NODE, SEARCH
from stream_seg.packing.strokes import (
    ABSENT,
    COLUMNS,
    KNOTS,
    LEVEL,
    PIECES,
    SHIFT,
    STATE,
    STEP,
    Gridded,
    step_of,
)
from stream_seg.settings import DEFAULT_EFFORT, DEFAULT_TRADEOFF, MODELS

WIDTHS = {"fast": 1, "balanced": 2, "best": 4}
"""Of the search."""
NODES_A_ROW, SPARE_NODES = 96, 256
ANY_LEEWAY, CLOSE_LEEWAY = 1.0, 0.25
"""In tolerances, for a copy of the engine's chain."""

_NO_BYTES = np.empty(0, np.uint8)


def round_strokes(
    ink: InkBatch, chains: Chains, tolerances: np.ndarray, settings: Mapping[str, Any]
) -> Gridded:
    """`tolerances` has one for each stroke. A stroke that has no samples is copied."""
    search = np.zeros(1, SEARCH)
    search["width"] = WIDTHS[settings.get("effort", DEFAULT_EFFORT)]
    search["survey"]["free"] = settings.get("joints") == "free"
    leeway = 0.0 if {"line", "arc"} <= {*settings.get("models", MODELS)} else ANY_LEEWAY
    leeway = CLOSE_LEEWAY if settings.get("tradeoff", 1) < DEFAULT_TRADEOFF else leeway
    strokes, pitches = np.zeros((len(chains), COLUMNS), np.int64), np.zeros(len(chains))
    pieces, knots = _round(
        search,
        new_coder(PRICE),
        _NO_BYTES,
        np.ascontiguousarray(ink.points).view(complex).reshape(-1),
        ink.bounds,
        chains.rows,
        chains.knots,
        chains.bounds,
        tolerances,
        leeway,
        strokes,
        pitches,
    )
    if np.isnan(pitches).any():
        raise BadStroke(int(np.isnan(pitches).argmax()), "no grid can hold its segments")
    return Gridded(strokes, pieces, knots, pitches)


@kernel(nogil=True)
def _round(
    searches: np.ndarray,
    coders: np.ndarray,
    data: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    given: np.ndarray,
    row_bounds: np.ndarray,
    tolerances: np.ndarray,
    leeway: float,
    strokes: np.ndarray,
    pitches: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    most_samples = most_rows = 0
    for n in range(len(strokes)):
        most_samples = max(most_samples, bounds[n + 1] - bounds[n])
        most_rows = max(most_rows, row_bounds[n + 1] - row_bounds[n])
    # Memory is only taken up where it is written to, which is a small part of this.
    room = NODES_A_ROW * most_rows + SPARE_NODES if most_samples else most_rows
    probes, nodes = np.empty(MOST_PARTS * most_samples, PROBE), np.empty(room, NODE)
    spare, ticks = np.empty((most_samples, 7), np.int64), np.empty(room + most_samples, np.int64)
    pieces = np.empty((room + len(points) + len(rows), 7), np.int64)
    knots = np.empty((3 * (len(given) + 2 * len(rows)) + 1, 3), np.int64)
    piece_count = knot_count = first_given = end_given = 0
    for n in range(len(strokes)):
        stroke, tolerance, chain = (
            strokes[n],
            tolerances[n],
            rows[row_bounds[n] : row_bounds[n + 1]],
        )
        if len(chain) == 0:
            continue
        samples = points[bounds[n] : bounds[n + 1]]
        if not (chain[0].first == 0 and chain[-1].last == len(samples) - 1):
            samples = samples[:0]
        own_nodes = nodes[: NODES_A_ROW * len(chain) + SPARE_NODES]
        pieces = _with_room(pieces, piece_count, max(len(own_nodes), len(samples)))
        own = pieces[piece_count:]
        pitches[n] = grid_stroke(
            searches[0],
            coders[0],
            data,
            probes,
            own_nodes,
            samples,
            chain,
            tolerance,
            leeway,
            stroke,
            own,
            spare,
        )
        if math.isnan(pitches[n]):
            break
        piece_count, first_given = piece_count + stroke[PIECES], end_given
        while end_given < len(given) and given[end_given].row < row_bounds[n + 1]:
            end_given += 1
        for track in range(3 if len(samples) == 0 else 0):
            shift, own_given = FINE_TICKS - stroke[LEVEL], given[first_given:end_given]
            code, heading, total = fine_step(chain, own_given, track, tolerance), 1 + 0j, 0
            for k in range(stroke[PIECES]):
                outline = outline_of(piece_in(own[k]), heading)
                heading, total = headings(outline)[1], total + ticks_in(outline, shift)
                ticks[k] = total
            step = step_of(code, track, tolerance)
            count = copy_track(
                chain, row_bounds[n], own_given, track, ticks, step, knots[knot_count:]
            )
            stroke[STATE + track] = close_track(knots[knot_count : knot_count + count])
            if stroke[STATE + track] != ABSENT:
                stroke[STEP + track], stroke[SHIFT + track], stroke[KNOTS + track] = (
                    code,
                    shift,
                    count,
                )
                knot_count += count
    return pieces[:piece_count].copy(), knots[:knot_count].copy()


@kernel
def _with_room(table: np.ndarray, used: int, more: int) -> np.ndarray:
    if used + more <= len(table):
        return table
    larger = np.empty((2 * used + more, table.shape[1]), np.int64)
    for row in range(used):
        for column in range(table.shape[1]):
            larger[row, column] = table[row, column]
    return larger
