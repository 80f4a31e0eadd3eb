"""From columns of samples to strokes, in millimetres and seconds."""

import numpy as np

from stream_seg.ink.drawing import Stroke

MILLIMETRES = {
    "m": 1000.0,
    "cm": 10.0,
    "mm": 1.0,
    "himetric": 0.01,
    "in": 25.4,
    "pc": 25.4 / 6,
    "pt": 25.4 / 72,
}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
# Seconds since 1970 stay below this for three thousand years.
_LATEST_SECOND = 1e11
_ENOUGH_TICKS = 10_000


def infer_tick(clock: np.ndarray) -> float:
    """Seconds in a unit of a clock that does not say.

    Pens are sampled between once and a thousand times a second, and only one of seconds, milli-,
    micro- and nanoseconds puts the usual step in that range.
    """
    clock = clock[np.isfinite(clock)][:_ENOUGH_TICKS]
    steps = clock[1:] - clock[:-1]
    step, latest = (
        np.sort(values)[(len(values) - 1) // 2] if len(values) else 0
        for values in (steps[steps > 0], clock)
    )
    fitting = (t for t in SECONDS.values() if step * t <= 1 and latest * t < _LATEST_SECOND)
    return next(fitting, SECONDS["ns"])


def shifted(flags: np.ndarray) -> np.ndarray:
    """For each row, the flag of the row before."""
    before = np.zeros(len(flags), bool)
    before[1:] = flags[:-1]
    return before


def stroke_bounds(ink: np.ndarray, starts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Where strokes begin and end among the rows that are `ink`, and each one's first row.

    A stroke is a run of such rows, cut again before each one in `starts`.
    """
    continues = ink & shifted(ink)
    if starts is not None:
        continues &= ~starts
    heads = np.flatnonzero(ink & ~continues)
    skipped = np.flatnonzero(~ink)
    return np.append(heads - skipped.searchsorted(heads), len(ink) - len(skipped)), heads


def cut_strokes(
    points: np.ndarray,
    time: np.ndarray | None = None,
    pressure: np.ndarray | None = None,
    *,
    ink: np.ndarray | None = None,
    starts: np.ndarray | None = None,
) -> list[Stroke]:
    """The strokes that `stroke_bounds` finds."""
    bounds = np.array([0, len(points)][: len(points) + 1])
    if ink is not None or starts is not None:
        ink = np.ones(len(points), bool) if ink is None else ink
        bounds, points = stroke_bounds(ink, starts)[0], points[ink]
        time, pressure = (None if values is None else values[ink] for values in (time, pressure))
    points = np.ascontiguousarray(points, float)
    time, pressure = forward(time, bounds), not_negative(pressure)
    return [
        Stroke(
            points[run],
            None if time is None else time[run],
            None if pressure is None else pressure[run],
        )
        for run in map(slice, bounds[:-1].tolist(), bounds[1:].tolist())
    ]


def forward(time: np.ndarray | None, bounds: np.ndarray) -> np.ndarray | None:
    """Known times, with NaN for each that would make its stroke's clock run back."""
    if (time := known(time)) is None:
        return None
    if (rises := time[1:] >= time[:-1]).all():
        return time
    doubts = np.flatnonzero(~rises) + 1
    doubts = doubts[time[doubts] == time[doubts]]
    strokes = np.searchsorted(bounds, doubts, "right") - 1
    strokes = np.unique(strokes[doubts != bounds[strokes]])
    time = time.copy() if len(strokes) else time
    for first, end in zip(bounds[strokes].tolist(), bounds[strokes + 1].tolist(), strict=True):
        clock = time[first:end]
        # A lone time far ahead is the bad one, and not all that follow it.
        clock[1:-2][(clock[:-3] <= clock[2:-1]) & (clock[1:-2] > clock[3:])] = np.nan
        clock[clock < np.fmax.accumulate(clock)] = np.nan
    return time


def not_negative(values: np.ndarray | None) -> np.ndarray | None:
    """Known pressures or widths. Below zero, a device means that it has none."""
    if values is not None and (negative := values < 0).any():
        values = np.where(negative, np.nan, values)
    return known(values)


def known(values: np.ndarray | None) -> np.ndarray | None:
    """Times or pressures with NaN for each bad one, or None if none is good."""
    if values is None or not (good := np.isfinite(values)).any():
        return None
    return np.ascontiguousarray(values, float) if good.all() else np.where(good, values, np.nan)


def numbers(text: str) -> np.ndarray:
    """The finite numbers that white space separates."""
    values = np.array(text.split(), float)
    if not np.isfinite(values).all():
        raise ValueError("a value is not finite")
    return values
