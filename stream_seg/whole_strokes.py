"""Segment whole strokes."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.chains import Chains
from stream_seg.engine.arguments import NOTHING, BadStroke, as_readings
from stream_seg.engine.rows import KNOT
from stream_seg.engine.workspace import Workspace
from stream_seg.models.points import as_points, as_values
from stream_seg.segment_kinds import Segment
from stream_seg.settings import (
    COARSEST,
    DEFAULT_EFFORT,
    DEFAULT_JOINTS,
    DEFAULT_TRADEOFF,
    FINEST,
    MODELS,
    TRACKS,
    Effort,
    Joints,
    Settings,
)

# Most strokes fit in this many probes, and so take one call into the engine.
CAPACITY = 8192


@functools.lru_cache(maxsize=16)
def _idle_workspaces(*settings: Any) -> list[Workspace]:
    """Checking settings and allocating take longer than a short stroke, so both are reused."""
    return []


def _model_names(models: Any) -> Any:
    """In a form that can key the cache; `Settings` judges what that is."""
    return tuple(models) if isinstance(models, Iterable) and not isinstance(models, str) else models


def segment(
    points: ArrayLike,
    tolerance: float,
    *,
    time: ArrayLike | None = None,
    pressure: ArrayLike | None = None,
    models: Iterable[str] | str = MODELS,
    tradeoff: float = DEFAULT_TRADEOFF,
    effort: Effort = DEFAULT_EFFORT,
    joints: Joints = DEFAULT_JOINTS,
    keep: Iterable[str] | str = TRACKS,
) -> list[Segment]:
    """The segments of one stroke, given in shape (n, 2). See `Settings` for the keywords."""
    if not (isinstance(tolerance, float) and FINEST <= tolerance <= COARSEST):
        tolerance = Settings(tolerance=tolerance).tolerance
    points = as_points(points)
    readings = as_readings(len(points), time, pressure)
    if models is not MODELS:
        models = _model_names(models)
    try:
        idle = _idle_workspaces(models, tradeoff, effort, joints, _model_names(keep))
        workspace = idle.pop()
    except (IndexError, TypeError):  # none is idle, or `Settings` is about to refuse these
        settings = Settings(
            tolerance=tolerance,
            models=models,
            tradeoff=tradeoff,
            effort=effort,
            joints=joints,
            keep=keep,
        )
        workspace = Workspace(settings, CAPACITY)
    segments = workspace.feed(points, readings, tolerance, True, readings is not NOTHING)
    idle.append(workspace)
    return segments


def segment_many(
    strokes: Iterable[ArrayLike], tolerance: float | Sequence[float], **settings: Any
) -> np.ndarray:
    """The segments of many strokes as one structured array, computed without holding the GIL.

    `tolerance` is one number, or one for each stroke.
    """
    arrays = [NOTHING]
    for number, points in enumerate(strokes):
        try:
            arrays.append(as_points(points))
        except ValueError as error:
            raise BadStroke(number, str(error)) from None
    bounds = np.cumsum([len(points) for points in arrays])
    return segment_batch(np.concatenate(arrays), bounds, tolerance, **settings).rows


def segment_batch(
    points: np.ndarray,
    bounds: np.ndarray,
    tolerance: ArrayLike,
    *,
    time: np.ndarray | None = None,
    pressure: np.ndarray | None = None,
    width: np.ndarray | None = None,
    **settings: Any,
) -> Chains:
    """Segment strokes that lie end to end: stroke s runs from `bounds[s]` up to `bounds[s + 1]`."""
    points, count = as_points(points), len(bounds) - 1
    if np.shape(tolerance) not in ((), (count,)):
        raise ValueError(f"give one tolerance, or {count}: one for each stroke")
    given = np.asarray(tolerance, float)
    for extreme in (given.min(initial=1), given.max(initial=1)):
        checked = Settings(tolerance=float(extreme), **settings)
    batch = np.column_stack([bounds[:-1], bounds[1:], np.full(count, given)])
    rows = Workspace(checked, CAPACITY).feed_strokes(points, batch)
    ends = bounds[rows["stroke"], None] + np.column_stack([rows["first"], rows["last"]])
    for name, values in (("time", time), ("pressure", pressure)):
        if values is not None and name in checked.keep:
            rows[name] = as_values(values, len(points), name)[ends]
    return Chains(rows, np.empty(0, KNOT), np.searchsorted(rows["stroke"], np.arange(count + 1)))
