"""The stretches of strokes whose clock their movement can be measured by, and its intervals."""

from typing import NamedTuple

import numpy as np

# A slower clock, or a longer gap in a moving pen's samples, hides what happens at 10 Hz.
SLOWEST_INTERVAL, LONGEST_GAP = 0.05, 0.1
# A dot or tick with fewer samples or seconds than these has no movement to speak of.
FEWEST_SAMPLES, SHORTEST = 5, 0.05
RESTING = 0.05
"""The share of a stroke's mean speed below which the pen is at rest."""
_JUMP_STEPS = 3
_LONGEST_REST, _REST_INTERVAL = 1.0, 0.02


class Paced(NamedTuple):
    """Stretches that can be measured: whole strokes, or what lies between their gaps."""

    strokes: np.ndarray
    """The stroke that each is in."""
    points: np.ndarray
    """Complex, and each stretch's from its own first."""
    intervals: np.ndarray
    """Seconds since the sample before; 0 for a stretch's first."""
    bounds: np.ndarray
    durations: np.ndarray

    @property
    def ticks(self) -> np.ndarray:
        return sums(self.intervals > 0, self.bounds)

    @property
    def seconds(self) -> np.ndarray:
        """Each one's duration, with its long rests shortened."""
        return sums(self.intervals, self.bounds)

    def only(self, wanted: np.ndarray) -> "Paced":
        if wanted.all():
            return self
        sizes = np.diff(self.bounds)
        taken, bounds = np.repeat(wanted, sizes), np.r_[0, np.cumsum(sizes[wanted])]
        samples = self.points[taken], self.intervals[taken]
        return Paced(self.strokes[wanted], *samples, bounds, self.durations[wanted])


def reduced(join: np.ufunc, values: np.ndarray, bounds: np.ndarray, empty: float) -> np.ndarray:
    """One value for each run of values."""
    filled, found = bounds[1:] > bounds[:-1], np.full(len(bounds) - 1, empty, float)
    found[filled] = join.reduceat(values, bounds[:-1][filled], dtype=float)
    return found


def sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return reduced(np.add, values, bounds, 0)


def steps_of(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Each value less the one before it in its run, or 0."""
    steps = np.zeros(len(values) + 1, values.dtype)
    np.subtract(values[1:], values[:-1], out=steps[1:-1])
    steps[bounds] = 0
    return steps[:-1]


def pace(
    points: np.ndarray, time: np.ndarray, bounds: np.ndarray, mean_speeds: np.ndarray
) -> tuple[Paced, np.ndarray]:
    """The stretches that can be measured, and which strokes are merely too brief.

    A mean speed is NaN where the stroke's duration is unknown or 0.
    """
    sizes, known = np.diff(bounds), np.flatnonzero(time == time)
    skips = np.zeros(len(known), bool)
    if len(known) < len(time):
        points, time, bounds = points[known], time[known], np.searchsorted(known, bounds)
        skips = steps_of(known, bounds) > 1
    intervals = steps_of(time, bounds)
    brief = (sums(intervals, bounds) < SHORTEST) & (mean_speeds == mean_speeds)
    brief |= (sizes < FEWEST_SAMPLES) | (mean_speeds == 0)

    gaps = np.flatnonzero(intervals > LONGEST_GAP)
    after = np.minimum(gaps + 1, len(points) - 1)
    step = abs(points[gaps] - points[gaps - 1])
    beside = abs(points[after] - points[gaps]), abs(points[gaps - 1] - points[gaps - 2])
    owners = np.searchsorted(bounds, gaps, "right") - 1
    before = np.where(gaps - 1 > bounds[owners], beside[1], 0)
    usual = np.maximum(np.where(after < bounds[owners + 1], beside[0], 0), before)
    moving = step > RESTING * mean_speeds[owners] * intervals[gaps]
    unseen = skips[gaps] | (moving & (step > _JUMP_STEPS * usual))

    strokes = np.sort(np.r_[np.arange(len(sizes)), owners[unseen]])
    bounds, intervals[gaps[unseen]] = np.sort(np.r_[bounds, gaps[unseen]]), 0
    counts = np.diff(bounds)
    points = points - np.repeat(points[bounds[:-1][counts > 0]], counts[counts > 0])
    paced = Paced(strokes, points, intervals, bounds, sums(intervals, bounds))
    ticks = paced.ticks
    sound = ((mean_speeds > 0) & ~brief)[strokes] & (paced.durations >= SHORTEST)
    sound &= (ticks >= FEWEST_SAMPLES - 1) & (
        2 * sums(intervals > SLOWEST_INTERVAL, bounds) <= ticks
    )
    return _with_rests_filled(_with_ties_spread(paced.only(sound))), brief


def _with_ties_spread(paced: Paced) -> Paced:
    """Samples that were stamped together, as they arrived, share the interval that led to them."""
    opens = paced.intervals > 0
    opens[paced.bounds[:-1]] = True
    if opens.all():
        return paced
    heads = np.flatnonzero(opens)
    sizes = np.diff(heads, append=len(opens))
    shares = np.minimum(paced.intervals[heads], SLOWEST_INTERVAL) / sizes
    intervals = np.repeat(shares, sizes)
    intervals[heads] = paced.intervals[heads] - shares * (sizes - 1)
    return paced._replace(intervals=intervals)


def _with_rests_filled(paced: Paced) -> Paced:
    """A mouse sends nothing while it rests. Samples across the gap hold the spline still."""
    if not (rests := paced.intervals > LONGEST_GAP).any():
        return paced
    intervals = np.minimum(paced.intervals, _LONGEST_REST)
    parts = np.where(rests, np.ceil(intervals / _REST_INTERVAL), 1).astype(np.int64)
    ends = np.cumsum(parts)
    to_go = np.repeat(ends - 1, parts) - np.arange(ends[-1])
    strides = np.repeat(steps_of(paced.points, paced.bounds) / parts, parts)
    points = np.repeat(paced.points, parts) - to_go * strides
    intervals, bounds = np.repeat(intervals / parts, parts), np.r_[0, ends][paced.bounds]
    return paced._replace(points=points, intervals=intervals, bounds=bounds)
