"""The message length K = λR + (1−λ)e, in numbers. docs/engine.md derives it."""

from stream_seg.models.jit import inlined

# The squared error, integrated along the ink in cubic tolerances, that takes as many bits
# to describe as one stored number.
ERROR_PER_NUMBER = 5.5
# A filter stops once its message length for a unit of ink is this far above its lowest.
RATE_MARGIN = 1.05
RATE_ROUNDING = 1e-9


@inlined
def message_length(tradeoff: float, numbers: float, error: float) -> float:
    return tradeoff * numbers + (1 - tradeoff) * error / ERROR_PER_NUMBER


@inlined
def allowed_error(tradeoff: float, numbers: float) -> float:
    """The error that adds as much to the message as these numbers do."""
    return numbers * ERROR_PER_NUMBER * tradeoff / (1 - tradeoff + RATE_ROUNDING)
