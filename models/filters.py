"""The engine's filters: extended Kalman filters for a line, a circle and a conic.

They work in a frame at a joint, with x along the ink, on the curve

    F(x, y) = y + c₀ + c₁x + c₂(x² + y²) + c₃(x² − y²) + c₄·2xy = 0

The state c is constant. A point of the ink is the observation that its distance h = F/‖∇F‖ from
the curve is zero. With ‖∇F‖ taken from the estimate so far, the Jacobian is

    H = (1, x, x² + y², x² − y², 2xy) / ‖∇F‖

In information form, Y = P⁻¹, an observation of variance R only adds to two sums:

    Y ← Y + HᵀH/R        Yc ← Yc − Hᵀ·y/(R‖∇F‖)

The line has the first two states, the circle three and the conic all five. So the three filters
run side by side in one *bank*, and each one's Y is a corner of the conic's. A last row and column
hold −Yc and the squares that give each filter's error.
"""

from typing import NamedTuple

import numpy as np

from stream_seg.models.curve import Curve, gradient
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import NUMBERS
from stream_seg.models.plane import dot

STATES = 5
BANK = (STATES + 1, STATES + 1)
"""The shape of a bank. Only its upper triangle is used."""
UNKNOWN, KNOWN = 1e-9, 1e60
"""The information that a state, which is zero at first, starts with."""


@inlined
def start(bank: np.ndarray, knows_place: bool, knows_heading: bool) -> None:
    """Make the filters flat. After a corner c₀ is known to be 0; after a smooth joint, c₁ too."""
    for i in range(STATES + 1):
        for j in range(STATES + 1):
            bank[i, j] = UNKNOWN if i == j else 0.0
    bank[0, 0] = KNOWN if knows_place else UNKNOWN
    bank[1, 1] = KNOWN if knows_heading else UNKNOWN


@inlined
def observe(bank: np.ndarray, estimate: Curve, z: complex, weight: float) -> None:
    """Take in the point z, with R = 1/weight, linearised at an estimate in the same frame."""
    x, y, slope = z.real, z.imag, gradient(estimate, z)
    weight /= max(dot(slope, slope), 0.04)  # or a point near the centre would outweigh all
    row = (1.0, x, x * x + y * y, x * x - y * y, 2 * x * y, y)
    for i in range(STATES + 1):
        for j in range(i, STATES + 1):
            bank[i, j] += weight * row[i] * row[j]


@routine
def solve(bank: np.ndarray, solved: np.ndarray) -> None:
    """Gaussian elimination, which serves all three filters: each stops after its own states."""
    for i in range(STATES + 1):
        for j in range(STATES + 1):
            solved[i, j] = bank[i, j]
    for state in range(STATES):
        inverse = 1 / solved[state, state]
        for i in range(state + 1, STATES + 1):
            share = solved[state, i] * inverse
            for j in range(i, STATES + 1):
                solved[i, j] -= share * solved[state, j]
            solved[i, state] = share


@inlined
def estimate(solved: np.ndarray, kind: int) -> tuple[Curve, float]:
    """One filter's curve, in the frame, and its error Σh²/R."""
    # A kind has a state for each number that it stores.
    s, states, error = solved, NUMBERS[kind], solved[STATES, STATES]
    for unused in range(states, STATES):
        error += s[STATES, unused] * s[unused, STATES]
    c4 = -s[5, 4] if states > 4 else 0.0
    c3 = -s[5, 3] - s[4, 3] * c4 if states > 3 else 0.0
    c2 = -s[5, 2] - s[4, 2] * c4 - s[3, 2] * c3 if states > 2 else 0.0
    c1 = -s[5, 1] - s[4, 1] * c4 - s[3, 1] * c3 - s[2, 1] * c2
    c0 = -s[5, 0] - s[4, 0] * c4 - s[3, 0] * c3 - s[2, 0] * c2 - s[1, 0] * c1
    return Curve(0j, c0, complex(c1, 1.0), c2, complex(c3, c4)), error


@inlined
def in_plane(curve: Curve, origin: complex, heading: complex) -> Curve:
    """A curve whose frame lies at `origin`, with x along the unit `heading`."""
    stretch = curve.stretch * heading * heading
    return Curve(origin, curve.constant, curve.slope * heading, curve.bend, stretch)


class Lone(NamedTuple):
    """A filter with one state s left, on the curve y = s·q: the same sums, for one row.

    For a line from a corner, s is the slope and q = x. For a circle from a smooth joint, s is the
    curvature and q = (x² + y²)/2.
    """

    information: float
    evidence: float
    squares: float


@inlined
def observe_lone(lone: Lone, q: float, y: float, weight: float) -> Lone:
    information, evidence, squares = lone
    return Lone(information + weight * q * q, evidence + weight * q * y, squares + weight * y * y)


@inlined
def estimate_lone(lone: Lone) -> float:
    return lone.evidence / (lone.information + UNKNOWN)


@inlined
def error_of(lone: Lone, state: float) -> float:
    """Σh²/R for any value of the state."""
    return lone.squares + state * (state * lone.information - 2 * lone.evidence)
