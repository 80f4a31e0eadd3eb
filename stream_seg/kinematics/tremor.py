"""The pen's oscillation about its path, by Welch's averaged spectrum."""

import numpy as np

from stream_seg.kinematics.pacing import Paced, sums
from stream_seg.kinematics.spline import STEP, Splines, smooth

LOWEST, HIGHEST = 3.0, 12.0
"""The band, in Hz."""
# What is left between the paths smoothed at these two is whole across the band.
_CUTOFFS = 20.0, 2.0
_WINDOW_STEPS = 128
# Slower clocks would fold faster movement into the band.
_LEAST_RATE = 29.0

_SPACING = 0.25
_FREQUENCIES = np.arange(LOWEST - _SPACING, HIGHEST + 1.5 * _SPACING, _SPACING)
_WINDOW = np.hanning(_WINDOW_STEPS + 2)[1:-1]
# Scaled so that the squares of a window's amplitudes add up to its mean square.
_TRANSFORM = np.exp(2j * np.pi * STEP * np.outer(np.arange(_WINDOW_STEPS), _FREQUENCIES))
_TRANSFORM *= _WINDOW[:, None] * np.sqrt(2 * _SPACING * STEP / np.sum(_WINDOW**2))


def spectra(paced: Paced) -> tuple[np.ndarray, np.ndarray]:
    """The power at each frequency in each window, and the stroke that each window is in."""
    seconds = paced.seconds
    rates = sums(paced.intervals > 0, paced.bounds) / seconds
    paced = paced.only((seconds >= _WINDOW_STEPS * STEP) & (rates >= _LEAST_RATE))
    (fine, bounds), (coarse, _) = (smooth(paced, cutoff) for cutoff in _CUTOFFS)
    wobble = Splines(fine - coarse, bounds).path()
    # Windows overlap by at least half, and reach both ends of the stroke.
    room = np.maximum(np.diff(bounds) - 3 - _WINDOW_STEPS, 0)
    counts = -(-room // (_WINDOW_STEPS // 2)) + 1
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    starts = bounds[owners] + places * room[owners] // np.maximum(counts - 1, 1)[owners]
    windows = wobble[starts[:, None] + np.arange(_WINDOW_STEPS)]
    power = abs(windows.real @ _TRANSFORM) ** 2 + abs(windows.imag @ _TRANSFORM) ** 2
    return power, paced.strokes[owners]


def tremor(power: np.ndarray, owners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and power for each of `count` groups of windows; `owners` are in order."""
    frequencies, totals = np.full((2, count), np.nan)
    groups, firsts, sizes = np.unique(owners, return_index=True, return_counts=True)
    mean = np.add.reduceat(power, firsts) / sizes[:, None]
    totals[groups] = mean[:, 1:-1].sum(1)
    # Slow movements are the larger, so peaks are compared by the power of their velocity.
    is_peak = (mean[:, 1:-1] > mean[:, :-2]) & (mean[:, 1:-1] >= mean[:, 2:])
    best = np.where(is_peak, mean[:, 1:-1] * _FREQUENCIES[1:-1] ** 2, 0).argmax(1) + 1
    below, top, above = (np.log(mean[np.arange(len(best)), best + side]) for side in (-1, 0, 1))
    shift = (below - above) / (2 * (below - 2 * top + above))  # to the top of a parabola
    frequencies[groups] = np.where(is_peak.any(1), _FREQUENCIES[best] + _SPACING * shift, np.nan)
    return frequencies, totals
