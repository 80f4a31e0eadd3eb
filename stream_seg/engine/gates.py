"""Gates: what the minimax fit holds a curve to.

A gate reaches nearly one tolerance to each side of the ink, across the filter's curve. There is
one at every probe, and more on long edges, from which a curve could bulge away. A curve passes
through a gate if F is positive at its left post and negative at its right.
"""

import numpy as np

from stream_seg.engine.intake import Probes
from stream_seg.models.curve import Curve, gradient, value
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import norm, scaled

# Rows of the gate table. Each is contiguous so that the scan is vectorised.
X, Y, ACROSS_X, ACROSS_Y, WEIGHT = range(5)
GATE_ROWS = 5

# Gates are a little narrower than the limit, which leaves room for the fit's own allowances
# and for a bulge between them.
HALF_WIDTH = 0.985
ROUNDING = 1e-9
_INDEX_BITS = 2**21 - 1  # the span limit keeps the count of gates well under this


@routine
def set_gates(gates: np.ndarray, probes: Probes, guess: Curve, first: int, last: int) -> None:
    """Put up the gates after the probe `first`, up to `last`."""
    for i in range(np.uint64(first), np.uint64(last)):
        previous, probe = probes[i], probes[np.uint64(i + 1)]
        stride = scaled(probe.at - previous.at, 1 / (probe.gate - previous.gate))
        for gate in range(previous.gate + 1, probe.gate + 1):
            at = probe.at - scaled(stride, probe.gate - gate)
            gates[X, np.uint64(gate)], gates[Y, np.uint64(gate)] = at.real, at.imag
    for i in range(np.uint64(probes[first].gate + 1), np.uint64(probes[last].gate + 1)):
        slope = gradient(guess, complex(gates[X, i], gates[Y, i]))
        gates[WEIGHT, i] = weight = 1 / (norm(slope) + ROUNDING)
        gates[ACROSS_X, i] = slope.real * weight * HALF_WIDTH
        gates[ACROSS_Y, i] = slope.imag * weight * HALF_WIDTH


@inlined
def post(gates: np.ndarray, i: np.uint64, side: float) -> complex:
    """A gate's left post, for side 1, or its right, for −1."""
    across = complex(gates[ACROSS_X, i], gates[ACROSS_Y, i])
    return complex(gates[X, i], gates[Y, i]) + scaled(across, side)


@inlined
def shortfalls(curve: Curve, gates: np.ndarray, i: np.uint64) -> tuple[float, float]:
    """How far a gate's left and right posts are on the wrong side of the curve."""
    left, right = value(curve, post(gates, i, 1.0)), value(curve, post(gates, i, -1.0))
    return -left * gates[WEIGHT, i], right * gates[WEIGHT, i]


@inlined
def worst_gate(curve: Curve, gates: np.ndarray, first: int, last: int) -> np.uint64:
    # Positive floats sort as their bits do, and a shortfall is above −2. With the index in the
    # lowest bits this is an integer maximum, which the compiler vectorises; an argmax it does not.
    worst = last
    for i in range(np.uint64(first + 1), np.uint64(last + 1)):
        left, right = shortfalls(curve, gates, np.uint64(i))
        bits = int(np.float64((left if left > right else right) + 2).view(np.int64))
        worst = max(worst, (bits & ~_INDEX_BITS) | int(np.int64(i)))
    return np.uint64(worst & _INDEX_BITS)


@inlined
def last_probe_passed(
    curve: Curve, gates: np.ndarray, probes: Probes, last: int, limit: int
) -> int:
    """How far beyond the probe `last`, up to `limit`, the curve would do as it is."""
    for gate in range(probes[last].gate + 1, probes[limit].gate + 1):
        left, right = shortfalls(curve, gates, np.uint64(gate))
        if not max(left, right) <= 0:
            break
        last += gate == probes[np.uint64(last + 1)].gate
    return last
