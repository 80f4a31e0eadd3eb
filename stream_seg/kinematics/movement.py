"""Speed, its peaks and pauses, and jerk, along smoothed strokes."""

from typing import NamedTuple

import numpy as np

from stream_seg.kinematics.pacing import RESTING, Paced, reduced, sums
from stream_seg.kinematics.spline import STEP, Splines, smooth
from stream_seg.models.jit import kernel

CUTOFF = 10.0
"""Hz. Nearly all of the energy of handwriting lies below it."""
PROMINENCE = 0.1
"""The share of its highest speed by which a stroke must rise to a peak and fall from it."""
SHORTEST_PAUSE = 0.1
# Jerk is greatest at a movement's two ends. The smoothest movement is a quintic, which only a
# smoother of the sixth order leaves whole there.
_ORDER, _JERK_ORDER = 4, 6
QUICK, QUICKEST = 0.4, 0.15
"""Seconds. A quicker stroke lies at higher frequencies, so its cutoff rises in proportion."""
JERK_SECONDS, JERK_TICKS, JERK_COVERED = 0.14, 8, 0.8
"""The least that a stroke needs for its jerk to be known."""


class Movement(NamedTuple):
    """A value for each stroke; NaN where none of it is paced."""

    covered: np.ndarray
    peak_speed: np.ndarray
    speed_peaks: np.ndarray
    pauses: np.ndarray
    pause_time: np.ndarray
    normalised_jerk: np.ndarray


def movement(paced: Paced, durations: np.ndarray, lengths: np.ndarray) -> Movement:
    """Given each stroke's duration and length."""
    firsts = paced.strokes.searchsorted(np.arange(len(lengths) + 1))

    def total(values: np.ndarray) -> np.ndarray:
        return reduced(np.add, values, firsts, np.nan)

    # In units of the stroke's length no square overflows.
    paced = paced._replace(
        points=paced.points / lengths[paced.strokes].repeat(np.diff(paced.bounds))
    )
    splines, seconds = smooth(paced, _cutoffs(durations[paced.strokes]), _ORDER), paced.seconds
    # At the start of each interval. A stroke's speeds run on across its gaps.
    speeds, bounds = _along(splines, np.r_[-1, 0, 1, 0] / (2 * STEP))
    highest, peaks = reduced(np.maximum, speeds, bounds[firsts], np.nan), total(0 * seconds)
    _count_peaks(speeds, bounds[firsts], PROMINENCE * highest, peaks)

    pauses, steps = _pauses(splines, RESTING * SHORTEST_PAUSE / total(seconds)[paced.strokes])
    resting = steps * STEP + np.where(pauses > 0, np.round(paced.durations - seconds, 6), 0)
    covered = np.round(sums(paced.durations, firsts) / durations, 6)
    jerk = _mean_square_jerk(paced, durations)
    return Movement(
        covered,
        highest * lengths,
        peaks,
        total(pauses),
        total(resting),
        np.sqrt(jerk / 2) * durations**3,
    )


def _cutoffs(durations: np.ndarray) -> np.ndarray:
    return CUTOFF * QUICK / durations.clip(QUICKEST, QUICK)


def _along(splines: Splines, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The size of this sum of each interval's four controls, and the stretches' bounds in those."""
    controls, bounds = splines
    values = abs(np.correlate(np.r_[controls, np.zeros(4)], weights)[:-1])
    spare = bounds[1:, None] - [1, 2, 3]
    return np.delete(values, spare.ravel()), bounds - 3 * np.arange(len(bounds))


def _mean_square_jerk(paced: Paced, durations: np.ndarray) -> np.ndarray:
    """For each stroke, over its stretches."""
    paced = paced.only((paced.ticks >= JERK_TICKS) & (paced.durations >= JERK_SECONDS))
    splines = smooth(paced, _cutoffs(durations[paced.strokes]), _JERK_ORDER)
    jerks, bounds = _along(splines, np.r_[-1, 3, -3, 1] / STEP**3)
    squares = jerks**2
    squares[bounds[1:] - 1] *= paced.seconds / STEP - (np.diff(bounds) - 1)  # the last is a part
    integrals = sums(squares, bounds) * STEP
    seen = np.bincount(paced.strokes, paced.durations, len(durations))
    mean = np.bincount(paced.strokes, integrals, len(durations)) / seen
    return np.where(seen >= JERK_COVERED * durations, mean, np.nan)


@kernel(nogil=True, _nrt=False)
def _count_peaks(
    speeds: np.ndarray, bounds: np.ndarray, prominences: np.ndarray, peaks: np.ndarray
) -> None:
    for stroke in range(len(bounds) - 1):
        extreme, rising = 0.0, False
        for at in range(bounds[stroke], bounds[stroke + 1]):
            turn = extreme - speeds[at] if rising else speeds[at] - extreme
            if turn > prominences[stroke]:
                rising = not rising
                peaks[stroke] += rising
            if turn < 0 or turn > prominences[stroke]:
                extreme = speeds[at]


def _pauses(splines: Splines, reaches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each stretch's count of pauses between two movements, and the steps that they last.

    A pause is made of all the shortest ones that overlap, in which the pen stays within reach.
    """
    path, bounds = splines.path(), splines.bounds
    span, last = round(SHORTEST_PAUSE / STEP), bounds[1:] - 4
    reach = np.repeat(reaches, np.diff(bounds))
    still = np.flatnonzero(abs(path[span:] - path[:-span]) < reach[:-span])
    still = still[still + span <= last[np.searchsorted(bounds, still, "right") - 1]]
    for step in range(1, span):  # or else it went out and came back
        still = still[abs(path[still + step] - path[still]) < reach[still]]
    begins = still[np.diff(still, prepend=-2 * span) > span]
    ends = still[np.diff(still, append=len(path) + span) > span] + span
    owners = np.searchsorted(bounds, begins, "right") - 1
    inner = (begins > bounds[owners]) & (ends < last[owners])
    owners, steps = owners[inner], (ends - begins)[inner]
    return np.bincount(owners, minlength=len(last)), np.bincount(owners, steps, len(last))
