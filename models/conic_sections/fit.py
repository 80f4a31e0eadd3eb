"""The conic that best fits some points, by the filter of Amara, Courtellemont and de Brucq."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.models.conic_sections.filter import (
    CONICS,
    Family,
    distance,
    normalise,
    observe,
    reset_covariance,
    start,
    to_world,
)
from stream_seg.models.jit import kernel, routine
from stream_seg.models.points import ROUNDING, checked_points

ConicType = Literal["ellipse", "parabola", "hyperbola"]

# Bookstein's constraint keeps the discriminant between −2, a circle, and 2. Nearer to zero
# than this is rounding.
ZERO_DISCRIMINANT = 1e-9
# Noise never leaves a parabola's discriminant at zero. It counts as zero within this many
# standard errors, unless that would take in an ellipse under about 5 times as long as wide.
PARABOLA_ERRORS = 3.5
WIDEST_PARABOLA = 0.15
# Prior variances, against an observation's 1. The vaguest leaves P half its digits.
FIRST_PRIOR = 1e4
VAGUEST_PRIOR = 1e8
MAX_PASSES = 60
# A pass that changes the cost by less than this share of it is the last.
SETTLED = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class ConicFit:
    coefficients: tuple[float, ...]
    """A … F of Ax² + Bxy + Cy² + Dx + Ey + F = 0, with A² + B²/2 + C² = 1 and A + C ≥ 0."""
    conic_type: ConicType
    error: float
    """The RMS of the points' approximate orthogonal distances."""


def conic_type(coefficients: Sequence[float], doubt: float = 0.0) -> ConicType:
    """The type of a normalised conic, from B² − 4AC, which counts as zero within `doubt`."""
    A, B, C = coefficients[:3]
    discriminant = B * B - 4 * A * C
    if abs(discriminant) <= max(doubt, ZERO_DISCRIMINANT):
        return "parabola"
    return "ellipse" if discriminant < 0 else "hyperbola"


def fit_conic(points: ArrayLike) -> ConicFit:
    """The conic with the least sum of squared approximate orthogonal distances.

    One pass of the filter depends on the points' order and is at the mercy of its start. So
    the five points are taken far apart, an algebraic fit to all of them is tried as well, and
    the filter is iterated until it settles.
    """
    points = checked_points(points)
    if len(points) < 5:
        raise ValueError(f"a conic needs five distinct points at least (got {len(points)})")
    origin = points.mean(axis=0)
    unit = float(np.abs(points - origin).max()) or 1.0
    local = (points - origin) / unit
    algebraic = _taubin(local, ROUNDING * (1 + np.abs(origin).max() / unit))
    five_point = np.empty(6)
    _published_pass(five_point, CONICS, local[_far_apart(local, 5)], local)
    fits = [(*_iterate(x, CONICS, local), x) for x in (algebraic, five_point)]
    cost, P, x = min(fits, key=lambda fit: fit[0])

    slope = np.array([-4 * x[2], 2 * x[1], -4 * x[0]])  # of the discriminant
    variance = abs(slope @ P[:3, :3] @ slope) * cost / max(len(points) - 5, 1)
    kind = conic_type(x.tolist(), min(PARABOLA_ERRORS * math.sqrt(variance), WIDEST_PARABOLA))
    _to_world(x, *origin, unit)
    x *= math.copysign(1, x[0] + x[2])
    return ConicFit(tuple(x.tolist()), kind, unit * math.sqrt(cost / len(points)))


def _taubin(centred: np.ndarray, rounding: float) -> np.ndarray:
    """The conic with the least ΣQ² / Σ‖∇Q‖², if the points single one out."""
    x, y = centred.T
    terms = np.array([x * x, x * y, y * y, x, y])
    means = terms.mean(axis=1)
    design = np.linalg.qr(terms.T - means, mode="r")
    if np.linalg.svd(design, compute_uv=False)[3] <= rounding * math.sqrt(len(x)):
        if (distinct := len(np.unique(centred, axis=0))) < 5:
            raise ValueError(f"a conic needs five distinct points at least (got {distinct})")
        raise ValueError("the points, or all but one, are collinear, so no single conic fits them")
    xx, xy, yy = means[:3]
    gradients = np.eye(5)
    gradients[:3, :3] = [[4 * xx, 2 * xy, 0], [2 * xy, xx + yy, 2 * xy], [0, 2 * xy, 4 * yy]]
    # The small ridge keeps a very thin cloud's matrix positive through rounding.
    whiten = np.linalg.inv(np.linalg.cholesky(gradients + ROUNDING * np.eye(5))).T
    best = whiten @ np.linalg.svd(design @ whiten)[2][-1]
    return np.append(best, -best @ means)


def _far_apart(centred: np.ndarray, count: int) -> list[int]:
    """Indices of points, each the furthest from those before it."""
    z = centred[:, 0] + 1j * centred[:, 1]
    chosen = [int(np.abs(z).argmax())]
    gaps = np.full(len(z), np.inf)
    while len(chosen) < count:
        np.minimum(gaps, np.abs(z - z[chosen[-1]]), out=gaps)
        chosen.append(int(gaps.argmax()))
    return chosen


@kernel
def _published_pass(x: np.ndarray, family: Family, five: np.ndarray, points: np.ndarray) -> None:
    P = np.empty((6, 6))
    start(x, P, family, five)
    reset_covariance(P, family.span, 1.0)
    for i in range(len(points)):
        observe(x, P, x, family.form, points[i, 0], points[i, 1], (1.0, 1.0))


@routine
def _cost(x: np.ndarray, points: np.ndarray) -> float:
    total = 0.0
    for i in range(len(points)):
        d = distance(x, points[i, 0], points[i, 1])[0]
        total += d * d
    return total if total < math.inf else math.inf


@kernel
def _iterate(x: np.ndarray, family: Family, points: np.ndarray) -> tuple[float, np.ndarray]:
    """Run the filter again and again, linearised at its last result; return the cost and P.

    Each pass is a Gauss-Newton step, and the prior is its Levenberg-Marquardt damping.
    """
    trial, P, vaguest_P = np.empty(6), np.empty((6, 6)), np.empty((6, 6))
    normalise(x, family.form)
    cost, prior, vaguest = _cost(x, points), FIRST_PRIOR, 0.0
    for _ in range(MAX_PASSES):
        for i in range(6):
            trial[i] = x[i]
        reset_covariance(P, family.span, prior)
        for i in range(len(points)):
            observe(trial, P, x, family.form, points[i, 0], points[i, 1], (1.0, 1.0))
        if prior >= vaguest:
            vaguest, vaguest_P, P = prior, P, vaguest_P
        normalise(trial, family.form)
        trial_cost = _cost(trial, points)
        settled = not abs(cost - trial_cost) > SETTLED * cost + len(points) * ROUNDING * ROUNDING
        if trial_cost < cost:
            cost, prior = trial_cost, min(prior * 100, VAGUEST_PRIOR)
            for i in range(6):
                x[i] = trial[i]
        else:
            prior /= 100
        if settled:
            break
    return cost, vaguest_P


@kernel
def _to_world(x: np.ndarray, x0: float, y0: float, unit: float) -> None:
    to_world(x, x0, y0, unit)
