"""The message length K = λR + (1 − λ)e, by which chains are ranked. Here it is divided by λ.

R is counted in numbers. On the grid it is counted in bits, so many of which make a number.
"""

import math

from stream_seg.engine.intake import Probe
from stream_seg.engine.lanes import Lane, in_frame
from stream_seg.engine.rules import Rules
from stream_seg.models.jit import inlined
from stream_seg.models.kinds import NUMBERS
from stream_seg.models.plane import dot

ERROR_PRICE = 4 / 5.5
"""Numbers for each cubic tolerance of squared error along the ink; docs/engine.md derives it."""
BREAK_EVEN = 0.7
"""Ink that is fitted with a mean square under this is a gain, since it need not be fitted again."""

BITS_A_NUMBER = 6.0
SMOOTH_BITS, BITS_A_DOUBLING = 9.0, 0.85
CORNER_BITS = (0.0, 2.0, 4.0, 45.0)
"""What each kind of piece takes more when it leaves a corner."""

WORTH_OF_A_PIECE, SHORTEST_PACE = 8.0, 4.0
"""Getting one piece further is worth so many numbers: more than it costs, as it opens the way."""
NEAR_MISS, MISS_FADING = 1.2, 0.2


@inlined
def price(rules: Rules, kind: int, smooth: bool) -> float:
    """R for a piece, apart from what its length adds on the grid."""
    if rules.grid:
        return (SMOOTH_BITS + (0.0 if smooth else CORNER_BITS[kind])) / BITS_A_NUMBER
    return NUMBERS[rules.stored_as[kind]] - smooth


@inlined
def price_of_ring(ring: float, is_loose: bool) -> float:
    """What a piece adds by ending so many steps of the grid away."""
    return (BITS_A_DOUBLING + (not is_loose)) * math.log2(max(ring, 1.0)) / BITS_A_NUMBER


@inlined
def price_of_error(rules: Rules, error: float, length: float) -> float:
    """Of the squared error along a length of ink."""
    gain = BREAK_EVEN / (1 + rules.error_weight) * length
    return rules.error_weight * ERROR_PRICE * (error - gain)


@inlined
def worth(pace: float) -> float:
    """Of getting one tolerance further, where pieces are of about this length."""
    return WORTH_OF_A_PIECE / (pace + SHORTEST_PACE)


@inlined
def progress_beyond(lane: Lane, probe: Probe) -> float:
    """A lane that only just misses the next probe is as good as there. This ranks sparse ink."""
    z = in_frame(lane, probe.at)
    lever = dot(z, z) / 2
    miss = max(z.imag - lane.high * lever, lane.low * lever - z.imag) - 1
    return NEAR_MISS * probe.step / (1 + MISS_FADING * max(miss, 0.0))
