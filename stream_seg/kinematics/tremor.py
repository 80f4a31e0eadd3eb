"""The pen's oscillation between 3 and 12 Hz, from a reassigned spectrum (Auger and Flandrin, 1995).

A window of a second or two smears each frequency over a few hertz: slow movement, which is far the
larger, leaks into the band, and tremor near its edges leaks out. But each part of the smear still
turns at its true frequency, which its change of phase over one step shows. Power is counted there.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_seg.ink import runs
from stream_seg.kinematics.pacing import Paced, steps_of, sums
from stream_seg.kinematics.spline import STEP, smooth

LOWEST, HIGHEST = 3.0, 12.0
"""The band, in Hz."""
_MARGIN = 0.05  # Hz: tremor on the band's very edge is in it
_CUTOFF, _ORDER = 20.0, 6  # which leaves the band whole
_WINDOWS = 128, 192, 256, 384  # steps; a stretch takes the longest that it holds
# Slower clocks would fold faster movement into the band.
_LEAST_RATE = 29.0
_CLOCK_ERROR = 1e-4
"""Seconds. Tremor less than the pen's travel in this time has no frequency to speak of."""
# A few bins lie beyond each edge, to tell a peak from the flank of movement outside the band.
_INNER_BINS, _OUTER_BINS = 36, 3
_BINS, _BIN = _INNER_BINS + 2 * _OUTER_BINS, (HIGHEST - LOWEST + 2 * _MARGIN) / _INNER_BINS
_FIRST = LOWEST - _MARGIN - _OUTER_BINS * _BIN


class Spectra(NamedTuple):
    """A row for each stretch that is long enough. Each value is summed over its time."""

    strokes: np.ndarray
    seconds: np.ndarray
    travel: np.ndarray
    power: np.ndarray
    """In each bin."""
    moment: np.ndarray
    """The same, times its frequency."""


def spectra(paced: Paced) -> Spectra:
    seconds = paced.seconds
    paced = paced.only((seconds >= _WINDOWS[0] * STEP) & (paced.ticks / seconds >= _LEAST_RATE))
    splines = smooth(paced, _CUTOFF, _ORDER)
    # Acceleration has no drift, and far less of slow movement.
    bends = np.diff(splines.controls, 2)
    room = np.diff(splines.bounds) - 3
    kinds = np.searchsorted(_WINDOWS[1:], room, "right")
    power, moment = np.zeros((2, len(room), _BINS))
    for kind in np.unique(kinds):
        chosen, size = np.flatnonzero(kinds == kind), _WINDOWS[kind]
        # Windows overlap by at least three quarters, and reach both ends.
        spare = np.maximum(room[chosen] - size, 0)
        counts = -(-spare // (size // 4)) + 1
        bounds = runs.bounds_of(counts)
        owners = runs.run_of_each(bounds)
        shares = (np.arange(bounds[-1]) - bounds[owners]) / np.maximum(counts - 1, 1)[owners]
        starts = splines.bounds[chosen][owners] + (shares * spare[owners]).astype(int)
        window, hertz, squares = _lines(sliding_window_view(bends, size + 1)[starts])
        places = chosen[owners[window]], ((hertz - _FIRST) / _BIN).astype(int)
        squares *= (paced.seconds[chosen] / counts)[owners[window]]
        np.add.at(power, places, squares)
        np.add.at(moment, places, squares * hertz)
    travel = sums(abs(steps_of(paced.points, paced.bounds)), paced.bounds)
    return Spectra(paced.strokes, paced.seconds, travel, power, moment)


def _lines(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each line within the bins: its window, true frequency and mean square displacement."""
    size = windows.shape[1] - 1
    taper, top = np.blackman(size + 2)[1:-1], int((HIGHEST + 3) * size * STEP)
    axes = np.stack([windows.real, windows.imag])
    now, then = (np.fft.rfft(axes[..., k : k + size] * taper)[..., :top] for k in (0, 1))
    turns = np.angle((then * now.conj()).sum(axis=0))
    hertz = turns / (2 * np.pi * STEP)
    inside = (hertz > _FIRST) & ((hertz - _FIRST) / _BIN < _BINS)
    squares = (abs(now[:, inside]) ** 2).sum(axis=0) * 2 / (size * np.sum(taper**2))
    # From the second differences of controls back to the path: see `Splines.path`.
    cosines = np.cos(turns[inside])
    squares *= ((2 + cosines) / 3 / (2 - 2 * cosines)) ** 2
    return np.nonzero(inside)[0], hertz[inside], squares


def tremor(found: Spectra, owners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and power for each of `count` groups of stretches; `owners` are in order."""
    frequencies, totals = np.full((2, count), np.nan)
    groups, firsts = np.unique(owners, return_index=True)
    seconds, travel, power, moment = (np.add.reduceat(column, firsts) for column in found[1:])
    totals[groups] = power[:, _OUTER_BINS:-_OUTER_BINS].sum(axis=1) / seconds
    # A peak spans three bins, and tops those that are up to two bins along.
    power, moment = (column[:, :-2] + column[:, 1:-1] + column[:, 2:] for column in (power, moment))
    is_peak = power[:, 2:-2] >= 0.99 * sliding_window_view(power, 5, axis=1).max(axis=2)
    power, hertz = power[:, 2:-2], (moment / power)[:, 2:-2]
    is_peak &= abs(hertz - hertz.clip(LOWEST, HIGHEST)) < _MARGIN
    is_peak &= power > ((_CLOCK_ERROR * travel) ** 2 / seconds)[:, None]
    # Slow movements are the larger, so peaks are compared by the power of their velocity.
    best = np.arange(len(groups)), np.where(is_peak, power * hertz**2, 0).argmax(axis=1)
    frequencies[groups] = np.where(is_peak[best], hertz[best].clip(LOWEST, HIGHEST), np.nan)
    return frequencies, totals
