"""The message length K = λR + (1 − λ)e, by which chains are ranked. Here it is divided by λ.

R is counted in numbers or, on the grid, in bits; then those count as so many to a number.
"""

import math

from stream_seg.engine.rules import Rules
from stream_seg.models.jit import inlined
from stream_seg.models.kinds import ARC, LINE, NUMBERS

NATS_A_NUMBER = 5.5
BITS_A_NUMBER = 6.0


@inlined
def price(rules: Rules, kind: int, smooth: bool) -> float:
    """R for a piece, apart from what its length adds on the grid."""
    if not rules.grid:
        return NUMBERS[rules.stored_as[kind]] - smooth
    if smooth:
        return rules.t[10] / BITS_A_NUMBER
    extra = rules.t[11] if kind == LINE else rules.t[12] if kind == ARC else rules.t[13]
    return (rules.t[10] + extra) / BITS_A_NUMBER


@inlined
def price_of_length(rules: Rules, steps: float, is_loose: bool) -> float:
    """What a piece adds by ending so many steps of the grid away."""
    digits = math.log2(max(steps, 1.0))
    return (rules.t[14] * digits + (0.0 if is_loose else digits + rules.t[15])) / BITS_A_NUMBER


@inlined
def price_of_error(rules: Rules, error: float, length: float) -> float:
    """Of e over a length of ink, less what any chain would pay there."""
    usual = rules.t[1] / (1 + rules.t[2] * rules.error_weight)
    return rules.error_weight * rules.t[0] * (error - usual * length) / NATS_A_NUMBER


@inlined
def worth(rules: Rules, pace: float) -> float:
    """Of getting one tolerance further, where pieces are of about this length."""
    return rules.t[3] / (pace + rules.t[4])
