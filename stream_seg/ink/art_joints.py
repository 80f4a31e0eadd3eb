"""Where the lines and curves of vector art meet, which shows in how they were sampled.

A curve's samples are evenly spaced, and turn evenly. A line has none but its ends.
"""

import numpy as np

from stream_seg.ink import runs
from stream_seg.ink.samples import InkBatch

# A Bézier curve that stands for an arc is this uneven, from one sample to the next.
UNEVEN_STEP, UNEVEN_TURN = 0.12, 0.25


def art_joints(ink: InkBatch, flat: float) -> np.ndarray:
    """Their samples, each stroke's ends among them. A curve's steps sag by `flat` tolerances."""
    points = ink.points.view(complex).ravel()
    steps = np.diff(points, prepend=np.nan, append=np.nan)
    steps[ink.bounds] = np.nan
    lengths, turns = abs(steps), np.angle(steps[1:] * steps[:-1].conj())
    tolerances = ink.tolerances[ink.owners][runs.run_of_each(ink.bounds)]
    even = abs(np.diff(lengths)) < UNEVEN_STEP * lengths[1:]
    even &= lengths[1:] * abs(turns) / 8 < flat * tolerances
    alike = even[1:] & even[:-1] & (abs(np.diff(turns)) <= UNEVEN_TURN * abs(turns[1:]) + 1e-9)
    return np.flatnonzero(~(np.r_[False, alike] | np.r_[alike, False])[: len(points)])
