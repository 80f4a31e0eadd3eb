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


class Movement(NamedTuple):
    """A value for each paced stroke."""

    peak_speed: np.ndarray
    speed_peaks: np.ndarray
    pauses: np.ndarray
    pause_time: np.ndarray
    normalised_jerk: np.ndarray


def movement(paced: Paced, durations: np.ndarray, lengths: np.ndarray) -> Movement:
    controls, bounds = smooth(paced, CUTOFF)
    # In units of the stroke's length no square overflows.
    controls /= np.repeat(lengths, np.diff(bounds))
    # At each control point, the speed and jerk as its interval begins. The last three have none.
    padded = np.r_[controls, np.zeros(3)]
    speeds = abs(padded[2:-1] - controls) / (2 * STEP)
    jerks = abs(np.diff(padded, 3) / STEP**3) ** 2
    for spare in 1, 2, 3:
        speeds[bounds[1:] - spare] = jerks[bounds[1:] - spare] = 0
    seconds = paced.seconds
    jerks[bounds[1:] - 4] *= seconds / STEP - (np.diff(bounds) - 4)

    highest = reduced(np.maximum, speeds, bounds, 0)
    peaks = np.zeros(len(highest))
    _count_peaks(speeds, bounds, PROMINENCE * highest, peaks)
    pauses, resting = _pauses(Splines(controls, bounds), RESTING * SHORTEST_PAUSE / seconds)
    return Movement(
        highest * lengths,
        peaks,
        pauses,
        resting * STEP + np.where(pauses > 0, np.round(durations - seconds, 6), 0),
        np.sqrt(sums(jerks, bounds) * STEP * durations**5 / 2),
    )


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
    """Each stroke's count of pauses between two movements, and the steps that they last.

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
