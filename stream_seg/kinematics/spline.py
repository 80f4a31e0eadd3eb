"""A smooth path through samples at uneven times: the penalised spline of Eilers and Marx (1996).

The path p(t) is a cubic B-spline with a knot every STEP seconds. It minimises

    Σᵢ wᵢ |p(tᵢ) − sampleᵢ|²  +  ∫ |p⁽ⁿ⁾(t)|² dt / (2π cutoff)²ⁿ

where wᵢ is the time that sample i stands for. On an even clock that passes a frequency f with the
gain 1 / (1 + (f / cutoff)²ⁿ), as a Butterworth filter of order n run both ways does. Unlike that
filter it needs no resampling, and no guess at what lies beyond a stroke's ends. A polynomial of
degree below n passes whole.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.kinematics.pacing import Paced
from stream_seg.models.jit import kernel

STEP = 0.01


class Splines(NamedTuple):
    """One for each stretch. Its k-th interval depends on control points k to k + 3."""

    controls: np.ndarray
    bounds: np.ndarray

    def path(self) -> np.ndarray:
        """For each control but a stretch's last three, the point where its interval begins."""
        padded = np.r_[self.controls, 0, 0]
        return (padded[:-2] + 4 * padded[1:-1] + padded[2:]) * (1 / 6)


def smooth(paced: Paced, cutoff: float | np.ndarray, order: int) -> Splines:
    """Each stretch needs as many samples as the order, which is 4 or more, and may have its own
    cutoff."""
    sizes = (paced.seconds / STEP).astype(np.int64) + 4
    bounds = np.r_[0, np.cumsum(sizes)]
    controls = np.zeros(bounds[-1], complex)
    band, basis = np.empty((sizes.max(initial=0), order + 1)), np.empty(4)
    stiffness = (2 * math.pi * STEP * np.broadcast_to(cutoff, len(sizes))) ** -order
    penalties = np.outer(stiffness, np.diff(np.eye(order + 1), order))
    _fit(paced.points, paced.intervals, paced.bounds, penalties, bounds, controls, band, basis)
    return Splines(controls, bounds)


@kernel(nogil=True, _nrt=False)
def _fit(
    points: np.ndarray,
    intervals: np.ndarray,
    bounds: np.ndarray,
    penalties: np.ndarray,
    control_bounds: np.ndarray,
    controls: np.ndarray,
    band: np.ndarray,
    basis: np.ndarray,
) -> None:
    """Set up the normal equations A c = b, with A[i, i + d] in `band[i, d]`, and solve them."""
    width = penalties.shape[1]
    for stretch in range(len(bounds) - 1):
        c = controls[control_bounds[stretch] : control_bounds[stretch + 1]]
        penalty = penalties[stretch]
        size, end, clock = len(c), bounds[stretch + 1], 0.0
        for i in range(size):
            for d in range(width):
                band[i, d] = 0
        for i in range(size - width + 1):
            for a in range(width):
                for b in range(a, width):
                    band[i + a, b - a] += penalty[a] * penalty[b]
        for sample in range(bounds[stretch], end):
            clock += intervals[sample] / STEP
            after = intervals[sample + 1] if sample + 1 < end else 0.0
            weight = (intervals[sample] + after) / (2 * STEP)
            k = min(int(clock), size - 4)
            u = clock - k
            basis[0], basis[3] = (1 - u) * (1 - u) * (1 - u) / 6, u * u * u / 6
            basis[1] = 2 / 3 - u * u * (1 - u / 2)
            basis[2] = 1 - basis[0] - basis[1] - basis[3]
            for a in range(4):
                c[k + a] += weight * basis[a] * points[sample]
                for b in range(a, 4):
                    band[k + a, b - a] += weight * basis[a] * basis[b]
        # A is positive definite, so Gaussian elimination needs no pivots and keeps to the band.
        for i in range(size):
            inverse = 1 / band[i, 0]
            for a in range(1, min(width, size - i)):
                factor = band[i, a] * inverse
                c[i + a] -= factor * c[i]
                for b in range(a, width):
                    band[i + a, b - a] -= factor * band[i, b]
        for i in range(size - 1, -1, -1):
            rest = c[i]
            for a in range(1, min(width, size - i)):
                rest -= band[i, a] * c[i + a]
            c[i] = rest * (1 / band[i, 0])
