"""Decimal numbers in bytes, for kernels that read text. The text must not end with a number."""

import math
from typing import Any

import numpy as np

from stream_seg.models.jit import inlined, routine

_PLUS, _MINUS, _POINT, _ZERO, _E, _SMALL_E = b"+-.0Ee"
_EXACT_POWERS = 22
_TENS = np.array([float(10**power) for power in range(_EXACT_POWERS + 1)])
_FIVES = np.array([5**power for power in range(_EXACT_POWERS + 1)])


@routine
def _scaled(digits: int, power: int) -> float:
    """digits × 10^power, for those that one floating-point division would round wrongly."""
    if digits == 0:
        return 0.0
    if not -_EXACT_POWERS <= power < 0:
        return digits * math.pow(10.0, power // 2) * math.pow(10.0, power - power // 2)
    # Long division by 5^-power, until the quotient has more bits than a float keeps.
    divisor = _FIVES[-power]
    quotient, rest, scale = digits // divisor, digits % divisor, divisor / _TENS[-power]
    while quotient < 1 << 54:
        quotient, rest = (quotient << 8) + (rest << 8) // divisor, (rest << 8) % divisor
        scale /= 256
    return (quotient | (rest > 0)) * scale


@inlined
def _digits(text: Any, at: Any, value: Any) -> tuple[int, int, int]:
    """The value with these digits added, how many of them it cannot hold, and their end."""
    dropped = 0
    while True:
        digit = np.int64(text[np.uint64(at)]) - _ZERO
        if digit < 0 or digit > 9:
            return value, dropped, at
        if value < 10**17:
            value = value * 10 + digit
        else:
            dropped += 1
        at += 1


@inlined
def number_at(text: Any, at: Any) -> tuple[float, int]:
    """The number that begins here or else NaN, and where it ends."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    first = at + (text[at] == _MINUS or text[at] == _PLUS)
    digits, power, at = _digits(text, first, np.int64(0))
    has_point = text[np.uint64(at)] == _POINT
    if has_point:
        digits, dropped, end = _digits(text, at + 1, digits)
        power, at = power + dropped - (end - at - 1), end
    if at == first + has_point:
        return math.nan, at
    if text[np.uint64(at)] == _E or text[np.uint64(at)] == _SMALL_E:
        falls = text[at + 1] == _MINUS
        exponent, _, at = _digits(text, at + 1 + (falls or text[at + 1] == _PLUS), np.int64(0))
        power += -exponent if falls else exponent
    if power == 0:
        return sign * digits, at
    if digits < 1 << 53 and -_EXACT_POWERS <= power < 0:
        return sign * digits / _TENS[-power], at
    return sign * _scaled(digits, min(max(power, -600), 600)), at
