"""A smooth path through samples at uneven times: the penalised spline of Eilers and Marx (1996).

The path p(t) is a cubic B-spline with a knot every STEP seconds. It minimises

    Σᵢ wᵢ |p(tᵢ) − sampleᵢ|²  +  ∫ |p⁗(t)|² dt / (2π cutoff)⁸

where wᵢ is the time that sample i stands for. On an even clock that passes a frequency f with the
gain 1 / (1 + (f / cutoff)⁸), as a fourth-order Butterworth filter run both ways does. Unlike that
filter it needs no resampling, and no guess at what lies beyond a stroke's ends.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.kinematics.pacing import Paced
from stream_seg.models.jit import kernel

STEP = 0.01
_FOURTH_DIFFERENCE = np.array([1.0, -4, 6, -4, 1])


class Splines(NamedTuple):
    """One for each stroke. Its k-th interval depends on control points k to k + 3."""

    controls: np.ndarray
    bounds: np.ndarray

    def path(self) -> np.ndarray:
        """For each control point but a stroke's last three, the point where its interval begins."""
        padded = np.r_[self.controls, 0, 0]
        return (padded[:-2] + 4 * padded[1:-1] + padded[2:]) * (1 / 6)


def smooth(paced: Paced, cutoff: float) -> Splines:
    sizes = (paced.seconds / STEP).astype(np.int64) + 4
    bounds = np.r_[0, np.cumsum(sizes)]
    controls = np.zeros(bounds[-1], complex)
    band, basis = np.empty((sizes.max(initial=0), 5)), np.empty(4)
    stiffness = (2 * math.pi * cutoff * STEP) ** -8
    _fit(paced.points, paced.intervals, paced.bounds, stiffness, bounds, controls, band, basis)
    return Splines(controls, bounds)


@kernel(nogil=True, _nrt=False)
def _fit(
    points: np.ndarray,
    intervals: np.ndarray,
    bounds: np.ndarray,
    stiffness: float,
    control_bounds: np.ndarray,
    controls: np.ndarray,
    band: np.ndarray,
    basis: np.ndarray,
) -> None:
    """Set up the normal equations A c = b, with A[i, i + d] in `band[i, d]`, and solve them."""
    for stroke in range(len(bounds) - 1):
        c = controls[control_bounds[stroke] : control_bounds[stroke + 1]]
        size, end, clock = len(c), bounds[stroke + 1], 0.0
        for i in range(size):
            for d in range(5):
                band[i, d] = 0
        for i in range(size - 4):
            for a in range(5):
                for b in range(a, 5):
                    band[i + a, b - a] += stiffness * _FOURTH_DIFFERENCE[a] * _FOURTH_DIFFERENCE[b]
        for sample in range(bounds[stroke], end):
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
            for a in range(1, min(5, size - i)):
                factor = band[i, a] * inverse
                c[i + a] -= factor * c[i]
                for b in range(a, 5):
                    band[i + a, b - a] -= factor * band[i, b]
        for i in range(size - 1, -1, -1):
            rest = c[i]
            for a in range(1, min(5, size - i)):
                rest -= band[i, a] * c[i + a]
            c[i] = rest * (1 / band[i, 0])
