"""Segment whole strokes."""

import functools
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.engine.arguments import BadStroke
from stream_seg.engine.settings import COARSEST, FINEST, TRACKS, Settings
from stream_seg.engine.threads import thread_count
from stream_seg.engine.tracks.fitter import ONE_STROKE, Fitter, as_readings, mode_of
from stream_seg.engine.workspace import Workspace
from stream_seg.ink import runs
from stream_seg.ink.chains import Chains, as_segments, joined, styled
from stream_seg.ink.drawing import Drawing, Style
from stream_seg.ink.lattices import COARSEST_GRID
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.retracing import retraced
from stream_seg.ink.rows import KNOT
from stream_seg.ink.samples import BATCH_SAMPLES, InkBatch
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.tolerance import Tolerance
from stream_seg.models.points import as_points, as_values

# Most strokes fit in this many probes, and so take one call into the engine.
CAPACITY = 8192
# Some milliseconds' work, which hides the cost of handing it to a thread.
LEAST_SHARE = 10_000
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
    return _Kit(
        Workspace(checked, CAPACITY), Fitter(CAPACITY, mode_of(checked.grid)), checked.keep, idle
    )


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
    jobs: int | None = None,
    **settings: Any,
) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
    """The segments of many strokes as one structured array, from `jobs` threads or every core.

    `tolerance` is one number, or one for each stroke. The keywords `time`, `pressure` and `width`
    take an array, or None, for each stroke; the rest are of `Settings`.
    """
    arrays = _point_arrays(list(strokes))
    bounds = runs.bounds_of([*map(len, arrays)])
    for name in ("time", "pressure", "width"):
        if settings.get(name) is not None:
            settings[name] = _end_to_end(list(settings[name]), arrays, name)
    points = np.concatenate([np.empty((0, 2)), *arrays])
    chains = segment_batch(points, bounds, tolerance, jobs=jobs, **settings)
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


def segment_drawing(
    drawing: Drawing, tolerance: float | str | None = None, **settings: Any
) -> SegmentedDrawing:
    """Segment every stroke. `tolerance` takes each form that `--tolerance` does."""
    ink = Tolerance.parse(tolerance).applied(InkBatch.of(drawing))
    return SegmentedDrawing.of(segment_ink(ink, **settings))


def segment_ink(
    ink: InkBatch, *, tracks: Iterable[str] = TRACKS, jobs: int | None = None, **settings: Any
) -> SegmentedBatch:
    """Drawings at their own tolerances. Of the readings that are kept, only `tracks` are fitted."""
    settings = Settings(tolerance=1, **settings).model_dump(exclude={"tolerance"})
    readings, owners = {name: getattr(ink, name) for name in tracks}, ink.owners
    try:
        chains = segment_batch(
            ink.points, ink.bounds, ink.tolerances[owners], jobs=jobs, **readings, **settings
        )
    except BadStroke as bad:
        name, number = ink.name(owners[bad.stroke]), ink.stroke_numbers[bad.stroke]
        raise ValueError(f"{name}, stroke {number}: {bad.cause}") from None
    except ValueError as error:
        raise ValueError(f"{ink.name()}: {error}") from None
    chains = retraced(ink, chains, settings, readings, COARSEST_GRID * settings["grid"])
    return SegmentedBatch(ink, chains, settings)


def segment_batch(
    points: np.ndarray,
    bounds: np.ndarray,
    tolerance: ArrayLike,
    *,
    time: np.ndarray | None = None,
    pressure: np.ndarray | None = None,
    width: np.ndarray | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Chains:
    """Segment strokes that lie end to end: stroke s runs from `bounds[s]` up to `bounds[s + 1]`."""
    points, count, given = as_points(points), len(bounds) - 1, np.asarray(tolerance, float)
    if given.shape not in ((), (count,)):
        raise ValueError(f"give one tolerance, or {count}: one for each stroke")
    for extreme in (given.min(initial=1), given.max(initial=1)):
        if not FINEST <= extreme <= COARSEST:
            Settings(tolerance=float(extreme))
    bounds, tolerances = np.ascontiguousarray(bounds, np.int64), np.full(count, given)

    def of_strokes(first: int, end: int) -> Chains:
        samples, own = (points, time, pressure, width), bounds[first : end + 1]
        try:
            return _chains(samples, own, tolerances[first:end], settings)
        except BadStroke as bad:
            raise BadStroke(first + bad.stroke, bad.cause) from None

    threads = min(thread_count(jobs), len(points) // LEAST_SHARE, count)
    if threads <= 1:
        return of_strokes(0, count)
    # Several shares each, since some ink is slower than the rest.
    share = min(max(len(points) // (4 * threads), LEAST_SHARE), BATCH_SAMPLES)
    with ThreadPoolExecutor(threads) as pool:
        return Chains.join([*pool.map(lambda run: of_strokes(*run), runs.groups(bounds, share))])


def _chains(
    samples: tuple[Any, Any, Any, Any],
    bounds: np.ndarray,
    tolerances: np.ndarray,
    settings: dict[str, Any],
) -> Chains:
    points, kit, knots = samples[0], _borrow(settings), np.empty(0, KNOT)
    readings = as_readings(len(points), *samples[1:], kit.keep)
    batch = np.empty((len(tolerances), 3))
    batch[:, 0], batch[:, 1], batch[:, 2] = bounds[:-1], bounds[1:], tolerances
    rows = kit.workspace.feed_strokes(points, batch)
    if any(map(len, readings)):
        knots = joined([kit.fitter.fit(rows, (points, *readings), bounds, tolerances)[0]])
    kit.idle.append(kit)
    return Chains(rows, knots, rows["stroke"].searchsorted(np.arange(len(bounds))))
