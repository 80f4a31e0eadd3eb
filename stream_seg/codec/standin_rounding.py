"""Segmented strokes in; the same ink out, as whole numbers.

Each step is a kernel of its own, so that only those which some ink needs are ever compiled.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stream_seg.codec.standin_copying import EXACT, copy_strokes
from stream_seg.codec.standin_ink_check import MOST_PARTS, PROBE
from stream_seg.codec.standin_pieces import LAST_SAMPLE
from stream_seg.codec.standin_priors import new_coder
from stream_seg.codec.standin_rebuilding import chains_of
from stream_seg.codec.standin_search import NODE, SEARCH
from stream_seg.codec.standin_strokes import COLUMNS, PIECES, Gridded
from stream_seg.codec.standin_tracing import ANY_LEEWAY, NODES_A_ROW, SPARE_NODES, trace_strokes
from stream_seg.engine.arguments import BadStroke
from stream_seg.engine.settings import DEFAULT_EFFORT, DEFAULT_TRADEOFF, MODELS
from stream_seg.ink.chains import Chains
from stream_seg.ink.samples import InkBatch

WIDTHS = {
    "natural": {"fast": (1, 1), "balanced": (2, 1), "best": (4, 3)},
    "free": {"fast": (1, 1), "balanced": (2, 2), "best": (5, 4)},
}
"""Of the search, for smooth joints and corners: as wide as about twice the engine's time allows."""
FREEDOM = 10.0
"""With free joints, a blunt corner is tried where no smooth piece gets this many tolerances."""
CLOSE_LEEWAY = 0.25
"""In tolerances, for a user who has asked for a smaller error."""

_NO_KNOTS = np.empty((0, 3), np.int64)


def round_strokes(
    ink: InkBatch, chains: Chains, tolerances: np.ndarray, settings: Mapping[str, Any]
) -> Chains:
    """`tolerances` has one for each stroke. A stroke that has no samples is copied."""
    rows, sampled = np.diff(chains.bounds), np.diff(ink.bounds) > 0
    leeways = np.where(sampled, _leeway(settings), EXACT) * (rows > 0)
    strokes, pitches = np.zeros((len(chains), COLUMNS), np.int64), np.zeros(len(chains))
    # These tables are roomy, but memory is only taken up where it is written to.
    probes = np.empty(MOST_PARTS * np.diff(ink.bounds).max(initial=0), PROBE)
    points = np.require(ink.points, float, ["C", "W"]).view(complex).reshape(-1)
    given = points, ink.bounds, chains.rows, chains.bounds, tolerances, leeways, strokes

    traced, done = [np.empty((0, LAST_SAMPLE + 1), np.int64)], 0 if sampled.any() else len(strokes)
    while (first := done) < len(strokes):
        nodes = np.empty(NODES_A_ROW * rows.max() + SPARE_NODES, NODE)
        pieces = np.empty((len(nodes) + len(points), LAST_SAMPLE + 1), np.int64)
        tools = _search(settings), new_coder(), probes, nodes
        done = trace_strokes(*tools, *given, pitches, pieces, first)
        traced.append(pieces[: strokes[first:done, PIECES].sum()])
    pieces = np.concatenate(traced)

    if (copied := leeways > 0).any():
        copies = np.empty((rows[copied].sum(), LAST_SAMPLE + 1), np.int64)
        if (bad := copy_strokes(probes, *given, copies)) >= 0:
            raise BadStroke(bad, "no grid can hold its segments")
        pieces = _interleaved(copied.repeat(strokes[:, PIECES]), copies, pieces)

    paths = Gridded(strokes, np.ascontiguousarray(pieces[:, :LAST_SAMPLE]), _NO_KNOTS, pitches)
    found = chains_of(paths, tolerances)
    found.rows["last"] = pieces[:, LAST_SAMPLE]
    found.rows["first"] = np.where(found.rows["index"], np.roll(found.rows["last"], 1), 0)
    return found


def _leeway(settings: Mapping[str, Any]) -> float:
    """How far a copy may stray from the engine's chain; 0 if the search may replace that."""
    if settings.get("tradeoff", 1) < DEFAULT_TRADEOFF:
        return CLOSE_LEEWAY
    return 0.0 if {"line", "arc"} <= {*settings.get("models", MODELS)} else ANY_LEEWAY


def _search(settings: Mapping[str, Any]) -> np.ndarray:
    search, free = np.zeros(1, SEARCH), settings.get("joints") == "free"
    search["widths"] = WIDTHS["free" if free else "natural"][settings.get("effort", DEFAULT_EFFORT)]
    search["survey"]["free"], search["survey"]["freedom"] = free, FREEDOM if free else -np.inf
    return search


def _interleaved(from_one: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    if not (len(one) and len(other)):
        return one if len(one) else other
    both = np.empty((len(from_one), one.shape[1]), np.int64)
    both[from_one], both[~from_one] = one, other
    return both
