"""The segmentation of Amara, Courtellemont and de Brucq (section 3). It bounds no error."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.models.conic_sections.filter import (
    CIRCLES,
    CONICS,
    LINES,
    Family,
    constraint,
    gradient,
    observe,
    reset_covariance,
    start,
    to_world,
)
from stream_seg.models.conic_sections.fit import conic_type
from stream_seg.models.jit import kernel, routine
from stream_seg.models.points import checked_points

FAMILIES = {"conic": CONICS, "circle": CIRCLES, "line": LINES}
NUMBERS = {"conic": 8, "circle": 4, "line": 2}
"""What the paper stores for a section, beside two numbers for the stroke's start."""

CONFIRMATIONS = 3
# The paper gives no variances. These are the distance's and the constraint's, against a prior of
# ‖x‖², with lengths in units of the path through the starting points. Bookstein's constraint is
# loose because a tight one, observed at every sample, freezes A, B and C at the five-point guess.
NOISE = {"conic": (1e-4, 1.0), "circle": (1e-4, 1e-6), "line": (1e-4, 1e-6)}


@dataclass(frozen=True, slots=True)
class Section:
    """A curve that stands for the samples `first` to `last` of a stroke."""

    first: int
    last: int
    coefficients: tuple[float, ...]
    """A … F, scaled as `fit_conic`'s are; a line's so that D² + E² = 1."""
    kind: str
    """`ellipse`, `parabola`, `hyperbola`, `circle` or `line`."""


def find_sections(points: ArrayLike, angle: float = 0.25, model: str = "conic") -> list[Section]:
    """Cut a stroke where the pen strays `angle` radians from the model three steps running.

    A stroke that never moves has no sections.
    """
    if model not in FAMILIES:
        raise ValueError(f"model must be one of {', '.join(FAMILIES)} (got {model!r})")
    if not 0 < angle < math.pi:
        raise ValueError(f"angle must be in radians, between 0 and π (got {angle!r})")
    points = checked_points(points)
    # A repeated sample has no direction, so the filter sees only the last of each run.
    kept = np.flatnonzero(np.diff(points, axis=0, append=np.nan).any(axis=1))
    ends, curves = _cut(points[kept], FAMILIES[model], float(angle), NOISE[model])
    lasts = kept[ends].tolist()
    return [
        _section(first, last, curve, model)
        for first, last, curve in zip([0, *lasts], lasts, curves.tolist(), strict=False)
    ]


def stored_numbers(sections: list[Section], model: str) -> int:
    """The numerator of the paper's reduction rate, for one stroke."""
    return 2 + NUMBERS[model] * len(sections)


def _section(first: int, last: int, curve: list[float], model: str) -> Section:
    A, B, C, D, E, _ = curve
    quadratic = math.copysign(math.hypot(A, B / math.sqrt(2), C), A + C)
    norm = quadratic or math.hypot(D, E)
    coefficients = tuple(value / norm + 0.0 for value in curve)  # adding zero clears −0
    kind = "line" if not quadratic else "circle" if model == "circle" else conic_type(coefficients)
    return Section(first, last, coefficients, kind)


@routine
def _heading(x: np.ndarray, ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    """The step from a to b, along the curve and across it, to a common factor.

    A chord of a conic is exactly square to the gradient at its midpoint.
    """
    gx, gy = gradient(x, (ax + bx) / 2, (ay + by) / 2)
    return gx * (by - ay) - gy * (bx - ax), gx * (bx - ax) + gy * (by - ay)


@routine
def _follow(
    points: np.ndarray,
    family: Family,
    angle: float,
    noise: tuple[float, float],
    curve: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> int:
    """Run a filter from the first point, put its curve in `curve` and return its last point."""
    x, P, seeds = scratch
    count, unit = min(family.start_points, len(points)), 0.0
    for i in range(1, count):
        unit += math.hypot(points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1])
    x0, y0 = points[0, 0], points[0, 1]
    for i in range(count):
        seeds[i, 0], seeds[i, 1] = (points[i, 0] - x0) / unit, (points[i, 1] - y0) / unit
    start(x, P, family, seeds[:count])
    size = 0.0
    for i in range(6):
        size += x[i] * x[i]
    reset_covariance(P, family.span, size)

    last, px, py, agreed = 0, 0.0, 0.0, (0.0, 0.0, 0.0, 0.0)
    for i in range(len(points)):
        step = px, py, (points[i, 0] - x0) / unit, (points[i, 1] - y0) / unit
        px, py = step[2], step[3]
        along, across = _heading(x, *step)
        forwards = math.copysign(1.0, _heading(x, *agreed)[0])
        agrees = i < count or math.atan2(abs(across), along * forwards) <= angle
        observe(x, P, x, family.form, px, py, noise)
        # A stray sample stays in the section if the pen comes back, or lifts, in time.
        if not agrees and i - last == CONFIRMATIONS:
            break
        if agrees or i == len(points) - 1:
            last, agreed = i, step
            if constraint(x, family.form)[0] > -1:  # or a circle's radius is imaginary
                for j in range(6):
                    curve[j] = x[j]
    to_world(curve, x0, y0, unit)
    return last


@kernel
def _cut(
    points: np.ndarray, family: Family, angle: float, noise: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Each section's last point and coefficients."""
    most = len(points) // (family.start_points - 1) + 1
    ends, curves = np.empty(most, np.int64), np.empty((most, 6))
    scratch = np.empty(6), np.empty((6, 6)), np.empty((family.start_points, 2))
    first = count = 0
    while first < len(points) - 1:
        first += _follow(points[first:], family, angle, noise, curves[count], scratch)
        ends[count] = first
        count += 1
    return ends[:count], curves[:count]
