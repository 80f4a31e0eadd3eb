"""Values as files give them: their units, and what to make of bad ones."""

import math

import numpy as np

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
# A little under a second, so that a kilohertz clock which jitters is still milliseconds.
_LONGEST_STEP = 0.9
_ENOUGH_TICKS = 10_000
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none"})


def clock_unit(clock: np.ndarray) -> str:
    """The unit of a clock that does not say.

    Pens are sampled more than once and up to a thousand times a second, and only one of seconds,
    milli-, micro- and nanoseconds puts the usual step in that range. So 0, 1, 2 is milliseconds,
    though a clock that stands for many samples before each such step counts whole seconds.
    """
    rows = np.flatnonzero(np.isfinite(clock))[:_ENOUGH_TICKS]
    clock = clock[rows]
    steps = (clock[1:] - clock[:-1]) / (rows[1:] - rows[:-1])
    rises = steps[steps > 0]
    step, latest = (np.sort(v)[(len(v) - 1) // 2] if len(v) else 0 for v in (rises, clock))
    longest = 1 if 4 * len(rises) < len(steps) else _LONGEST_STEP
    fitting = (u for u, t in SECONDS.items() if step * t <= longest and latest * t < _LATEST_SECOND)
    return next(fitting, "ns")


def number(word: str) -> float:
    try:
        return float(word.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def positive(text: str | None) -> float | None:
    """Its value, if that is a number above zero. A comma in it could group thousands."""
    value = number(text) if text and "," not in text else 0
    return value if 0 < value < math.inf else None


def rounded(size: float, digits: int = 4) -> float:
    """To so many significant digits. Styles and pages are stored exactly, so each digit costs."""
    return float(f"{size:.{digits}g}")


def page_size(width: float, height: float, scale: float = 1) -> tuple[float, float]:
    return rounded(width * scale, 6), rounded(height * scale, 6)


def filled(values: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Each value that is not given takes the last that is."""
    if given.all():
        return values
    return values[np.maximum.accumulate(np.where(given, np.arange(len(values)), 0))]


def shifted(flags: np.ndarray) -> np.ndarray:
    """For each row, the flag of the row before."""
    before = np.zeros(len(flags), bool)
    before[1:] = flags[:-1]
    return before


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
