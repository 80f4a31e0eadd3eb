"""The extended Kalman filter of Amara, Courtellemont and de Brucq, whose equations are cited.

The state x is (A, B, C, D, E, F) in Q = Ax² + Bxy + Cy² + Dx + Ey + F. Circles and lines are
the same filter with its covariance confined to their part of the state.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.models.conic_sections.kalman import update
from stream_seg.models.jit import routine

Six = tuple[float, float, float, float, float, float]

# The start's observations are exact; this is as near to that as the update's rounding allows.
START_VARIANCE = 1e-13
# Collinear points give no quadratic part for Bookstein's constraint to scale. They start as
# a circle this flat, in units of the points' extent.
FLATTEST_START = 1e-3
# A start that has shrunk from 1 to this is mostly rounding.
VANISHED = 1e-6


class Family(NamedTuple):
    span: np.ndarray
    """The 6×6 projection onto the family's coefficients."""
    form: np.ndarray
    """The symmetric M of its constraint xᵀMx = 1."""
    start_points: int
    needs_curvature: bool = False


CONICS = Family(np.eye(6), np.diag([1, 0.5, 1, 0, 0, 0]), 5, needs_curvature=True)
LINES = Family(np.diag([0.0, 0, 0, 1, 1, 1]), np.diag([0.0, 0, 0, 1, 1, 0]), 2)
# A = C and B = 0, with Pratt's D² + E² − 4AF = 1, which lets a circle straighten.
CIRCLES = Family(LINES.span.copy(), LINES.form.copy(), 3)
CIRCLES.span[0:3:2, 0:3:2] = 0.5
CIRCLES.form[[0, 2, 5, 5], [5, 5, 0, 2]] = -1


@routine
def gradient(x: np.ndarray, px: float, py: float) -> tuple[float, float]:
    return 2 * x[0] * px + x[1] * py + x[3], x[1] * px + 2 * x[2] * py + x[4]


@routine
def dot(H: Six, x: np.ndarray) -> float:
    return H[0] * x[0] + H[1] * x[1] + H[2] * x[2] + H[3] * x[3] + H[4] * x[4] + H[5] * x[5]


@routine
def distance(x: np.ndarray, px: float, py: float) -> tuple[float, Six]:
    """Equation 7: the approximate orthogonal distance Q/v, with v = ‖∇Q‖, and its Jacobian

        (∂Q/∂x − (Q/v)·∂v/∂x) / v

    A point where the gradient vanishes tells the filter nothing.
    """
    gx, gy = gradient(x, px, py)
    v = math.sqrt(gx * gx + gy * gy)
    over_v = 1 / v if v else 0.0
    d = dot((px * px, px * py, py * py, px, py, 1.0), x) * over_v
    ex, ey = d * gx * over_v, d * gy * over_v  # from the curve to the point
    return d, (
        (px * px - 2 * px * ex) * over_v,
        (px * py - py * ex - px * ey) * over_v,
        (py * py - 2 * py * ey) * over_v,
        (px - ex) * over_v,
        (py - ey) * over_v,
        over_v,
    )


@routine
def constraint(x: np.ndarray, form: np.ndarray) -> tuple[float, Six]:
    """Equation 11: N = xᵀMx − 1 and its Jacobian; for conics, A² + B²/2 + C² − 1."""
    twice = 2 * x[0], 2 * x[1], 2 * x[2], 2 * x[3], 2 * x[4], 2 * x[5]
    H = (
        dot(twice, form[0]),
        dot(twice, form[1]),
        dot(twice, form[2]),
        dot(twice, form[3]),
        dot(twice, form[4]),
        dot(twice, form[5]),
    )
    return dot(H, x) / 2 - 1, H


@routine
def normalise(x: np.ndarray, form: np.ndarray) -> None:
    factor = 1 / math.sqrt(constraint(x, form)[0] + 1)
    for i in range(6):
        x[i] *= factor


@routine
def observe(
    x: np.ndarray,
    P: np.ndarray,
    about: np.ndarray,
    form: np.ndarray,
    px: float,
    py: float,
    R: tuple[float, float],
) -> None:
    """Equation 10: observe that a point is on the curve and that the constraint holds.

    Both are linearised at `about`, which in the paper is x itself. Their noises, R, are
    independent, so two scalar updates equal the vector one.
    """
    d, H_Q = distance(about, px, py)
    n, H_N = constraint(about, form)
    Y_Q, Y_N = dot(H_Q, about) - d, dot(H_N, about) - n
    update(x, P, H_Q, Y_Q - dot(H_Q, x), R[0])
    update(x, P, H_N, Y_N - dot(H_N, x), R[1])


@routine
def reset_covariance(P: np.ndarray, span: np.ndarray, variance: float) -> None:
    for i in range(6):
        for j in range(6):
            P[i, j] = variance * span[i, j]


@routine
def start(x: np.ndarray, P: np.ndarray, family: Family, points: np.ndarray) -> None:
    """Set x to the normalised least-squares curve through a few points about a unit apart.

    It is found recursively from the line through the first two, so where the points allow
    many curves, as collinear ones do, it is the one nearest that line. P is overwritten.
    """
    nx, ny = points[0, 1] - points[1, 1], points[1, 0] - points[0, 0]
    length = math.sqrt(nx * nx + ny * ny)
    x[0] = x[1] = x[2] = 0.0
    x[3], x[4], x[5] = nx / length, ny / length, -(nx * points[0, 0] + ny * points[0, 1]) / length
    reset_covariance(P, family.span, 1.0)
    for i in range(len(points)):
        px, py = points[i, 0], points[i, 1]
        H = px * px, px * py, py * py, px, py, 1.0
        update(x, P, H, -dot(H, x), START_VARIANCE)
    if abs(x[3]) + abs(x[4]) + abs(x[5]) < VANISHED:
        # The line had no part of the curve in it. Any column of P is a multiple of the curve.
        widest = 0
        for i in range(6):
            widest = i if P[i, i] > P[widest, widest] else widest
        for i in range(6):
            x[i] = P[i, widest]
    flattest = FLATTEST_START * (abs(x[3]) + abs(x[4]))
    if family.needs_curvature and abs(x[0]) + abs(x[1]) + abs(x[2]) < flattest:
        x[0], x[1], x[2] = flattest, 0.0, flattest
    normalise(x, family.form)


@routine
def to_world(x: np.ndarray, x0: float, y0: float, unit: float) -> None:
    """Rewrite a curve in (p − (x0, y0))/unit as one in p, keeping A, B and C."""
    x[3], x[4], x[5] = x[3] * unit, x[4] * unit, x[5] * unit * unit
    x[5] = dot((x0 * x0, x0 * y0, y0 * y0, -x0, -y0, 1.0), x)
    x[3], x[4] = gradient(x, -x0, -y0)
