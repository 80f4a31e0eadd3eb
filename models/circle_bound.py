"""The Cramér-Rao lower bound on the covariance of a circle's (a, b, r): centre and radius.

Equation numbers are Zelniker and Clarkson's.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.models.jit import kernel, routine


@routine
def fill_bound(cos: np.ndarray, sin: np.ndarray, variance: float, bound: np.ndarray) -> None:
    """The inverse of equation 14, σ⁻² Σ (cos θ, sin θ, 1)ᵀ(cos θ, sin θ, 1).

    The three columns are made orthogonal first: on a short arc they are nearly dependent,
    and inverting the sums as they stand would lose every digit.
    """
    n = len(cos)
    mean_cos = mean_sin = 0.0
    for i in range(n):
        mean_cos, mean_sin = mean_cos + cos[i], mean_sin + sin[i]
    mean_cos, mean_sin = mean_cos / n, mean_sin / n
    cos_cos = cos_sin = 0.0
    for i in range(n):
        cos_cos += (cos[i] - mean_cos) * (cos[i] - mean_cos)
        cos_sin += (cos[i] - mean_cos) * (sin[i] - mean_sin)
    slope, unexplained = cos_sin / cos_cos, 0.0
    for i in range(n):
        rest = sin[i] - mean_sin - slope * (cos[i] - mean_cos)
        unexplained += rest * rest

    first, second = (1.0, 0.0, -mean_cos), (-slope, 1.0, slope * mean_cos - mean_sin)
    for i in range(3):
        for j in range(3):
            bound[i, j] = variance * (
                first[i] * first[j] / cos_cos + second[i] * second[j] / unexplained
            )
    bound[2, 2] += variance / n


@kernel
def bound_from_directions(cos: np.ndarray, sin: np.ndarray, variance: float) -> np.ndarray:
    bound = np.empty((3, 3))
    fill_bound(cos, sin, variance, bound)
    return bound


def general_bound(angles: ArrayLike, sigma: float) -> np.ndarray:
    """The 3×3 bound for points at any angles, with noise `sigma` in each coordinate."""
    angles = np.asarray(angles, float).ravel()
    if len(angles) < 3:
        raise ValueError(f"a circle needs three angles at least (got {len(angles)})")
    return bound_from_directions(np.cos(angles), np.sin(angles), float(sigma) ** 2)


def arc_angles(count: int, sweep: float) -> np.ndarray:
    """Equation 15: evenly spaced angles on an arc that is symmetric about the x axis."""
    return (np.arange(count) + 0.5) * sweep / count - sweep / 2


def arc_bound(count: int, sweep: float, sigma: float) -> np.ndarray:
    """The closed form of `general_bound(arc_angles(count, sweep), sigma)`: equations 16 to 18.

    N − Ψ cancels as the arc shrinks: four digits are left at a sweep of 0.01.
    """
    if count < 3 or not 0 < sweep <= math.tau:
        raise ValueError(
            f"the closed form needs three points at least and a sweep in (0, 2π] "
            f"(got {count} and {sweep})"
        )
    sum_cos = math.sin(sweep / 2) / math.sin(sweep / (2 * count))
    xi = math.sin(sweep) / math.sin(sweep / count)
    psi = 2 * sum_cos**2 / count - xi
    omega = 2 * sum_cos**2 / (count + xi)
    f = -2 * sum_cos / (count * (count - psi))  # the paper names this term but does not give it
    return sigma**2 * np.array(
        [[2 / (count - psi), 0, f], [0, 2 / (count - xi), 0], [f, 0, 1 / (count - omega)]]
    )
