"""Segmented strokes in; the same ink out, as whole numbers.

Each step is a kernel of its own, so that only those which some ink needs are ever compiled.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from stream_seg.codec.copied_knots import copy_knots
from stream_seg.codec.copying import EXACT, copy_strokes
from stream_seg.codec.fitted_knots import NO_LATTICE, fit_knots
from stream_seg.codec.ink_check import MOST_PARTS, PROBE
from stream_seg.codec.pieces import LAST_SAMPLE
from stream_seg.codec.priors import new_coder
from stream_seg.codec.rebuilding import chains_of
from stream_seg.codec.search import NODE, SEARCH
from stream_seg.codec.strokes import COLUMNS, KNOTS, PIECES, WIDTH, Gridded
from stream_seg.codec.tracing import ANY_LEEWAY, NODES_A_ROW, SPARE_NODES, trace_strokes
from stream_seg.engine.arguments import BadStroke
from stream_seg.engine.settings import DEFAULT_EFFORT, DEFAULT_TRADEOFF, MODELS, TRACKS
from stream_seg.engine.tracks.knots import BOX
from stream_seg.engine.tracks.stays import MOST_STATIONS, STATION, STAY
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
) -> Gridded:
    """`tolerances` has one for each stroke. A stroke that has no samples is copied."""
    rows, sampled = np.diff(chains.bounds), _sampled(ink, chains)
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

    paths = Gridded(strokes, pieces, _NO_KNOTS, pitches)
    fitted = _fitted_knots(
        paths, np.flatnonzero(sampled), ink, tolerances, settings.get("keep", TRACKS)
    )
    knots = _copied_knots(paths, np.flatnonzero(~sampled & (rows > 0)), chains, tolerances)
    knots = _interleaved(sampled.repeat(strokes[:, KNOTS:].sum(axis=1)), fitted, knots)
    return Gridded(strokes, np.ascontiguousarray(pieces[:, :LAST_SAMPLE]), knots, pitches)


def _sampled(ink: InkBatch, chains: Chains) -> np.ndarray:
    """Which strokes have all the samples and readings that their segments were made from."""
    rows, samples, sampled = chains.rows, np.diff(ink.bounds), np.diff(chains.bounds) > 0
    sampled[sampled] = rows["last"][chains.bounds[1:][sampled] - 1] == samples[sampled] - 1
    lacking = [track for track, name in enumerate(TRACKS) if getattr(ink, name) is None]
    ends = (rows[TRACKS[track]] for track in lacking if track != WIDTH)
    if np.isin(chains.knots["track"], lacking).any() or not all(np.isnan(e).all() for e in ends):
        sampled[:] = False
    return sampled & (samples > 0)


def _fitted_knots(
    paths: Gridded, chosen: np.ndarray, ink: InkBatch, tolerances: np.ndarray, keep: Collection[str]
) -> np.ndarray:
    given = (getattr(ink, name) if name in keep else None for name in TRACKS)
    tracks = tuple(np.empty(0) if values is None else np.array(values, float) for values in given)
    if not (len(chosen) and any(map(len, tracks))):
        return _NO_KNOTS
    strokes, pieces, _, pitches = paths
    decoded = chains_of(paths, tolerances)
    room, most = np.diff(ink.bounds).max() + 3, strokes[:, PIECES].max()
    by_piece = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
    stays = np.empty(room, STAY), np.empty(room, STAY), np.empty(MOST_STATIONS, STATION)
    scratch = *by_piece, *stays, np.empty(room, BOX), np.empty((room, 2)), np.empty(room)
    knots = np.empty((sum(map(len, tracks)) + 15 * len(chosen), 3), np.int64)
    samples = np.require(ink.points, float, ["C", "W"]), tracks, ink.bounds
    numbers = pitches, strokes, pieces, decoded.bounds
    count = fit_knots(chosen, *samples, decoded.rows, tolerances, *numbers, scratch, knots)
    if count <= NO_LATTICE:
        raise BadStroke(NO_LATTICE - count, "no lattice can hold its time, pressure and width")
    return knots[:count]


def _copied_knots(
    paths: Gridded, chosen: np.ndarray, chains: Chains, tolerances: np.ndarray
) -> np.ndarray:
    rows, given, counts = chains.rows, chains.knots, paths.strokes[:, PIECES]
    if not len(chosen) or (not len(given) and np.isnan([rows["time"], rows["pressure"]]).all()):
        return _NO_KNOTS
    ticks = np.empty(counts.max(), np.int64)
    knots = np.empty((len(given) + 6 * len(rows) + 1, 3), np.int64)
    source = rows, chains.bounds, given, given["row"].searchsorted(chains.bounds), tolerances
    numbers = paths.strokes, paths.pieces, np.r_[0, counts.cumsum()]
    return knots[: copy_knots(chosen, *source, *numbers, ticks, knots)]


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
