"""Segment whole strokes."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.engine.arguments import BadStroke
from stream_seg.engine.settings import COARSEST, FINEST, Settings
from stream_seg.engine.tracks.fitter import ONE_STROKE, Fitter, as_readings
from stream_seg.engine.workspace import Workspace
from stream_seg.ink.chains import Chains, as_segments, joined, styled
from stream_seg.ink.drawing import Style
from stream_seg.ink.rows import KNOT
from stream_seg.ink.segment_kinds import Segment
from stream_seg.models.points import as_points, as_values

# Most strokes fit in this many probes, and so take one call into the engine.
CAPACITY = 8192
_NUMBERS = (float, int)


class _Kit(NamedTuple):
    """Checking settings and allocating take longer than a short stroke, so both are reused."""

    workspace: Workspace
    fitter: Fitter
    keep: tuple[str, ...]
    idle: list["_Kit"]
    """Where it goes after a call that succeeds."""


@functools.lru_cache(maxsize=16)
def _idle_kits(**settings: Any) -> list[_Kit]:
    return []


def _borrow(settings: dict[str, Any]) -> _Kit:
    try:
        return _idle_kits(**settings).pop()
    except (IndexError, TypeError):  # none is idle, or a setting cannot be a key
        checked = Settings(tolerance=1, **settings)
    try:
        idle = _idle_kits(**settings)
    except TypeError:
        return _borrow({name: getattr(checked, name) for name in settings})
    return _Kit(Workspace(checked, CAPACITY), Fitter(CAPACITY), checked.keep, idle)


def segment(
    points: ArrayLike,
    tolerance: float,
    *,
    time: ArrayLike | None = None,
    pressure: ArrayLike | None = None,
    width: ArrayLike | None = None,
    style: Style | None = None,
    **settings: Any,
) -> list[Segment]:
    """The segments of one stroke, given in shape (n, 2). The other keywords are of `Settings`."""
    if not (isinstance(tolerance, _NUMBERS) and FINEST <= tolerance <= COARSEST):
        tolerance = Settings(tolerance=tolerance).tolerance
    points, kit, knots = as_points(points), _borrow(settings), None
    workspace = kit.workspace
    count = workspace.feed(points, tolerance, True)
    if time is not None or pressure is not None or width is not None:
        readings = as_readings(len(points), time, pressure, width, kit.keep)
        rows, tolerances = workspace.rows[:count], np.array([tolerance], float)
        knots = kit.fitter.fit(rows, (points, *readings), ONE_STROKE, tolerances)[0]
    segments = as_segments(workspace.row_bytes, count, knots)
    if style is not None:
        styled(segments, style)
    workspace.count = 0
    if count > CAPACITY:
        workspace.shrink()
    kit.idle.append(kit)
    return segments


@overload
def segment_many(
    strokes: Iterable[ArrayLike],
    tolerance: float | Sequence[float],
    *,
    return_knots: Literal[False] = False,
    **settings: Any,
) -> np.ndarray: ...
@overload
def segment_many(
    strokes: Iterable[ArrayLike],
    tolerance: float | Sequence[float],
    *,
    return_knots: Literal[True],
    **settings: Any,
) -> tuple[np.ndarray, np.ndarray]: ...
def segment_many(
    strokes: Iterable[ArrayLike],
    tolerance: float | Sequence[float],
    *,
    return_knots: bool = False,
    **settings: Any,
) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
    """The segments of many strokes as one structured array, computed without holding the GIL.

    `tolerance` is one number, or one for each stroke. The keywords `time`, `pressure` and `width`
    take an array, or None, for each stroke; the rest are of `Settings`.
    """
    arrays = _point_arrays(list(strokes))
    bounds = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    for name in ("time", "pressure", "width"):
        if settings.get(name) is not None:
            settings[name] = _end_to_end(list(settings[name]), arrays, name)
    points = np.concatenate([np.empty((0, 2)), *arrays])
    chains = segment_batch(points, bounds, tolerance, **settings)
    return (chains.rows, chains.knots) if return_knots else chains.rows


def _point_arrays(strokes: list[Any]) -> list[np.ndarray]:
    plain = np.dtype(float)
    for number, points in enumerate(strokes):
        if not (type(points) is np.ndarray and points.dtype is plain and points.shape[1:] == (2,)):
            try:
                strokes[number] = as_points(points)
            except ValueError as error:
                raise BadStroke(number, str(error)) from None
    return strokes


def _end_to_end(tracks: list[Any], strokes: list[np.ndarray], name: str) -> np.ndarray:
    if len(tracks) != len(strokes):
        raise ValueError(f"give {name} for each of the {len(strokes)} strokes, not {len(tracks)}")
    for number, (values, size) in enumerate(zip(tracks, map(len, strokes), strict=True)):
        try:
            tracks[number] = (
                np.full(size, np.nan) if values is None else as_values(values, size, name)
            )
        except ValueError as error:
            raise BadStroke(number, str(error)) from None
    return np.concatenate([np.empty(0), *tracks])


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
    points, count, given = as_points(points), len(bounds) - 1, np.asarray(tolerance, float)
    if given.shape not in ((), (count,)):
        raise ValueError(f"give one tolerance, or {count}: one for each stroke")
    for extreme in (given.min(initial=1), given.max(initial=1)):
        if not FINEST <= extreme <= COARSEST:
            Settings(tolerance=float(extreme))
    kit, batch, knots = _borrow(settings), np.empty((count, 3)), np.empty(0, KNOT)
    readings = as_readings(len(points), time, pressure, width, kit.keep)
    batch[:, 0], batch[:, 1], batch[:, 2] = bounds[:-1], bounds[1:], given
    rows = kit.workspace.feed_strokes(points, batch)
    if any(map(len, readings)):
        offsets, tolerances = np.ascontiguousarray(bounds, np.int64), batch[:, 2].copy()
        knots = joined([kit.fitter.fit(rows, (points, *readings), offsets, tolerances)[0]])
    kit.idle.append(kit)
    return Chains(rows, knots, rows["stroke"].searchsorted(np.arange(count + 1)))
