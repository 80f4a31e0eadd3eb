"""What is stored for a stroke whose samples are at hand. This alone needs the engine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from stream_seg.codec.choices import CLEAN_LEEWAY, choose, mark_clean
from stream_seg.codec.coder import new_coder
from stream_seg.codec.strokes import scratch
from stream_seg.engine.settings import FINEST, TRACKS, Settings, suits_grid
from stream_seg.engine.tracks.fitter import Fitter, as_readings
from stream_seg.engine.tracks.lines import WHOLE_STROKES
from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.ink import runs
from stream_seg.ink.chains import Chains, joined
from stream_seg.ink.lattices import COARSEST_GRID
from stream_seg.ink.retracing import retraced
from stream_seg.ink.rows import KNOT, SEGMENT, WIDTH
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch

LEEWAY = 0.25
"""In tolerances. Models that the grid cannot serve are fitted off it, and then moved this far."""
SPARE = 0.01
FINE_GRID = COARSEST_GRID / 64
"""Ink that comes back from an editor with its joints on this was packed before, and is kept so."""
_NO_BYTES, _NO_KNOTS = np.empty(0, np.uint8), np.empty(0, KNOT)


def packable(batch: SegmentedBatch) -> SegmentedBatch:
    """With the chains that take the fewest bytes. A stroke that has no samples stays as it is."""
    if not len(strokes := np.flatnonzero(_sampled(batch))):
        return batch
    settings = Settings(tolerance=1, **batch.settings or {}).model_dump(exclude={"tolerance"})
    ink, chains = batch.ink, batch.chains
    if partly := len(strokes) < len(chains):
        ink, chains = _some(ink, strokes), chains.take(strokes)
    if suits_grid(settings["models"]) and not settings["grid"]:
        chains = _segmented(ink, 1.0, settings, grid=True)
    chains = _stored(ink, chains, settings)
    if not ink.shared.exact:
        chains = retraced(ink, chains, settings, TRACKS, FINE_GRID)
    if partly:
        order = np.arange(len(batch.chains))
        order[strokes] = len(order) + np.arange(len(strokes))
        chains = Chains.join([batch.chains, chains]).take(order)
    return replace(batch, chains=chains)


def _segmented(ink: InkBatch, share: float, settings: Mapping[str, Any], grid: bool) -> Chains:
    """At this share of the tolerance."""
    ink = replace(ink, tolerances=np.maximum(share * ink.tolerances, FINEST))
    return segment_ink(ink, tracks=(), **{**settings, "grid": grid}).chains


def _some(ink: InkBatch, strokes: np.ndarray) -> InkBatch:
    return replace(ink.take(strokes), firsts=strokes.searchsorted(ink.firsts))


def _sampled(batch: SegmentedBatch) -> np.ndarray:
    """Which strokes have their samples, with every reading that their segments have."""
    ink, rows, knots = batch.ink, batch.chains.rows, batch.chains.knots
    sampled = np.diff(ink.bounds) > 0
    for track, name in enumerate(TRACKS if len(ink.points) else ()):
        values = getattr(ink, name)
        if values is not None and np.isfinite(values).all():
            continue
        stated = knots["row"][knots["track"] == track]
        if track != WIDTH:
            stated = np.append(stated, np.isfinite(rows[name]).nonzero()[0])
        if len(stated := rows["stroke"][stated]) and values is not None:
            known = np.diff(runs.bounds_of(np.isfinite(values))[ink.bounds])
            stated = stated[known[stated] == 0]
        sampled[stated] = False
    return sampled


def _stored(ink: InkBatch, chains: Chains, settings: Mapping[str, Any]) -> Chains:
    """The best chain for each stroke, given that on the grid, with tracks that run its length."""
    tolerances, marks = ink.tolerances[ink.owners], np.ones(len(chains), bool)
    points = np.require(ink.points, float, ["C", "W"])
    samples = points.view(complex).reshape(-1), ink.bounds
    models = settings["models"]
    leeway = 0.0 if suits_grid(models) else LEEWAY
    if not leeway:
        mark_clean(*samples, chains.bounds, tolerances, marks)
    figures, counts = chains.rows[:0], np.zeros(len(chains), np.int64)
    if len(marked := np.flatnonzero(marks)):
        share = 1 - max(leeway, CLEAN_LEEWAY) - SPARE
        found = _segmented(_some(ink, marked), share, settings, grid=False)
        figures, counts[marked] = found.rows, np.diff(found.bounds)

    room, grids = len(points) + len(chains.rows) + len(figures), np.empty(len(chains))
    given = *samples, tolerances, chains.rows, chains.bounds, figures, runs.bounds_of(counts)
    allowed = leeway, "line" in models, settings["joints"] == "free"
    work, rows = (np.empty(room, SEGMENT), *scratch(room)[:2]), np.empty(room, SEGMENT)
    rows = rows[: choose(new_coder(learns=False), _NO_BYTES, *given, *allowed, *work, rows, grids)]

    readings = as_readings(len(points), ink.time, ink.pressure, ink.width, settings["keep"])
    knots = _NO_KNOTS
    if any(map(len, readings)):
        fitter = Fitter(2 * int(np.diff(ink.bounds).max()) + 64, WHOLE_STROKES)
        knots = fitter.fit(rows, (points, *readings), ink.bounds, tolerances, grids=grids)[0]
    else:
        rows["time"] = rows["pressure"] = np.nan
    return Chains(joined([rows]), knots, rows["stroke"].searchsorted(np.arange(len(chains) + 1)))
