"""The least-squares ellipse through points that lie roughly round the unit circle."""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.models.jit import routine
from stream_seg.models.plane import dot, norm
from stream_seg.shapes.frame import Frame, half_angle

UNKNOWNS = 5
ROW = UNKNOWNS + 1


class Oval(NamedTuple):
    """The points `center` + u with xx·uₓ² + 2xy·uₓuᵧ + yy·uᵧ² = 1."""

    center: complex
    xx: float
    xy: float
    yy: float


@routine
def eliminate(system: np.ndarray) -> None:
    """Solve positive definite equations by Gauss-Jordan. The last column becomes the solution."""
    for pivot in range(len(system)):
        for row in range(len(system)):
            factor = (system[row, pivot] - (row == pivot)) / system[pivot, pivot]
            for column in range(len(system) + 1):
                system[row, column] -= factor * system[pivot, column]


@routine
def fit_oval(points: np.ndarray, system: np.ndarray) -> Oval:
    """Solve x² + y² = a(x² − y²) + 2bxy + 2cx + 2dy + e; NaN unless that is an ellipse.

    Near a circle this residual is proportional to orthogonal distance, so one pass is enough.
    `system` is room for the normal equations.
    """
    n = float(len(points))
    sx = sy = sp = sq = sr = px = py = qx = qy = rx = ry = pp = pq = qq = pr = qr = 0.0
    for i in range(len(points)):
        x, y = points[i].real, points[i].imag
        p, q, r = x * x - y * y, 2 * x * y, x * x + y * y
        sx, sy, sp, sq, sr = sx + x, sy + y, sp + p, sq + q, sr + r
        px, py, qx, qy, rx, ry = (
            px + p * x,
            py + p * y,
            qx + q * x,
            qy + q * y,
            rx + r * x,
            ry + r * y,
        )
        pp, pq, qq, pr, qr = pp + p * p, pq + p * q, qq + q * q, pr + p * r, qr + q * r
    xx, xy, yy = (sr + sp) / 2, sq / 2, (sr - sp) / 2
    equations = (
        pp, pq, px, py, sp, pr,
        pq, qq, qx, qy, sq, qr,
        px, qx, xx, xy, sx, rx,
        py, qy, xy, yy, sy, ry,
        sp, sq, sx, sy, n, sr,
    )  # fmt: skip
    for i in range(UNKNOWNS * ROW):
        system[i // ROW, i % ROW] = equations[i]
    eliminate(system)
    solution = system[:, UNKNOWNS]
    a, b, c, d, e = solution[0], solution[1], solution[2] / 2, solution[3] / 2, solution[4]
    determinant = 1 - a * a - b * b
    x, y = ((1 + a) * c + b * d) / determinant, (b * c + (1 - a) * d) / determinant
    level = e + c * x + d * y if determinant > 0 else math.nan
    return Oval(complex(x, y), (1 - a) / level, -b / level, (1 + a) / level)


@routine
def oval_misses(oval: Oval, points: np.ndarray, misses: np.ndarray) -> None:
    """Each point's distance outside the ellipse, to first order."""
    for i in range(len(points)):
        u = points[i] - oval.center
        normal = complex(oval.xx * u.real + oval.xy * u.imag, oval.xy * u.real + oval.yy * u.imag)
        level = dot(u, normal)
        misses[i] = (level - math.sqrt(level)) / norm(normal)


@routine
def oval_axes(oval: Oval, frame: Frame) -> tuple[float, float, complex]:
    """The semi-axes outside the frame, and the direction of the longer."""
    aspect = frame.length / frame.width
    xx, xy, yy = oval.xx, oval.xy * aspect, oval.yy * aspect * aspect
    stretch = complex((yy - xx) / 2, -xy)
    mean, excess = (xx + yy) / 2, norm(stretch)
    major, minor = frame.length / math.sqrt(mean - excess), frame.length / math.sqrt(mean + excess)
    return major, minor, frame.axis * half_angle(stretch)
