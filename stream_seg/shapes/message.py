"""Message lengths, in nats: first a figure's numbers, then the ink's distances from it.

docs/shapes.md derives them. Lengths are in the whitening frame, where a radius is about 1.
"""

import math
from typing import Any

import numpy as np

from stream_seg.models.jit import routine

# No hand means anything by a smaller error, so numbers and distances are sent no more finely.
PRECISION = 0.02
# A hand's errors are smooth: one lap holds about this many independent ones, one every 10°.
OBSERVATIONS = 36
# The plain message, with no figure, is as long as that of an ellipse missed by this much.
ROUGHEST_ELLIPSE = 0.09
ELLIPSE_NUMBERS = 5

# A hand that means a circle stretches it too. The logarithm of the ratio of its axes has a
# deviation of about eight times the wobble that remains, between these bounds.
STRETCH_PER_WOBBLE = 8.0
LEAST_STRETCH, MOST_STRETCH = 0.05, 0.11
# An ellipse that is meant may point any way, and is as a rule up to four times as long as wide.
MEANT_STRETCH = math.log(4)


@routine
def message_length(numbers: Any, variance: Any) -> Any:
    """Of one figure or, called from Python, of arrays of them."""
    errors = OBSERVATIONS / 2 * np.log(1 + variance / (PRECISION * PRECISION))
    return numbers * math.log(1 / PRECISION) + errors


def wobble_in(length: float, corners: int) -> float:
    """The RMS miss that gives this length to a polygon, or with no corners to an ellipse."""
    errors = length - message_length(2 * corners or ELLIPSE_NUMBERS, 0.0)
    return PRECISION * math.sqrt(max(math.expm1(2 * errors / OBSERVATIONS), 0.0))


@routine
def covariance(misses: np.ndarray, lag: int | np.int64) -> float:
    """The mean product of misses `lag` marks apart: at lag 0, their mean square."""
    total = 0.0
    for i in range(lag, len(misses)):
        total += misses[i] * misses[i - lag]
    return float(total / (len(misses) - lag))


@routine
def means_circle(axis_ratio: float, misses: np.ndarray) -> bool:
    """Whether an ellipse's stretch is shorter sent as a slip of the hand than as two numbers."""
    # Misses two marks apart share the hand's wobble but not the sensor's jitter.
    wobble = math.sqrt(max(covariance(misses, np.int64(2)), 0.0))
    deviation = min(max(STRETCH_PER_WOBBLE * wobble, LEAST_STRETCH), MOST_STRETCH)
    slip = math.log(axis_ratio) / deviation
    as_slip = slip * slip / 2 + math.log(2 * math.pi * deviation * deviation)
    return as_slip <= math.log(math.pi * MEANT_STRETCH * MEANT_STRETCH)
