"""The numbers in Quick, Draw! strokes, read by a kernel.

This is the format of the largest data sets. Making a Python float of each number would take about
as long as segmenting does, and would hold the lock that threads share.
"""

import math
from typing import Any

import numpy as np

from stream_seg.models.jit import inlined, kernel, routine

_SPACE, _QUOTE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO = b' "+,-.0'
_OPEN, _CLOSE, _E, _SMALL_E, _NULL = b"[]Een"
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
def _digits(text: np.ndarray, at: Any, value: Any) -> tuple[int, int, int]:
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
def _number(text: np.ndarray, at: Any) -> tuple[float, int]:
    """The number that begins here or else NaN, and where it ends."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    first = at + (text[at] == _MINUS)
    digits, power, at = _digits(text, first, np.int64(0))
    if at == first:
        return math.nan, at
    if text[np.uint64(at)] == _POINT:
        digits, dropped, end = _digits(text, at + 1, digits)
        power, at = power + dropped - (end - at - 1), end
    if text[np.uint64(at)] == _E or text[np.uint64(at)] == _SMALL_E:
        falls = text[at + 1] == _MINUS
        exponent, _, at = _digits(text, at + 1 + (falls or text[at + 1] == _PLUS), np.int64(0))
        power += -exponent if falls else exponent
    if power == 0:
        return sign * digits, at
    if digits < 1 << 53 and -_EXACT_POWERS <= power < 0:
        return sign * digits / _TENS[-power], at
    return sign * _scaled(digits, min(max(power, -600), 600)), at


@kernel(nogil=True, _nrt=False)
def read_strokes(
    text: np.ndarray, samples: np.ndarray, bounds: np.ndarray, firsts: np.ndarray
) -> int:
    """Read valid JSON values, each ended by a NUL, up to the first that is no sound drawing.

    Returns how many were. `samples` gets rows of x, y and time, and the others as in `InkBatch`.
    """
    at = depth = drawings = strokes = axis = first = row = end = 0
    while at < len(text):
        byte = text[np.uint64(at)]
        at += 1
        if byte == _COMMA or 0 < byte <= _SPACE:
            continue
        if byte == _OPEN and depth < 3 and axis < 3:
            depth, row = depth + 1, first
        elif byte == _CLOSE and depth == 3:
            end = row if axis == 0 else end
            if axis == 1 and row != end:
                break
            timed, depth, axis = axis == 2 and row == end, 2, axis + 1
            if axis == 3 and not timed:
                samples[first:end, 2] = math.nan
        elif byte == _CLOSE and depth == 2:
            if axis == 1 and end > first:
                break
            if axis == 2:
                samples[first:end, 2] = math.nan
            strokes, depth, axis, first = strokes + 1, 1, 0, end
            bounds[strokes] = end
        elif byte == _CLOSE:
            drawings, depth, at = drawings + 1, 0, at + 1
            firsts[drawings] = strokes
        elif depth == 3:
            quoted: Any = np.int64(byte == _QUOTE)
            value, at = (math.nan, at + 3) if byte == _NULL else _number(text, at - 1 + quoted)
            is_value = text[at] == _QUOTE if quoted else value == value or byte == _NULL
            if not is_value or not (axis == 2 or math.isfinite(value)):
                break
            samples[np.uint64(row), np.uint64(axis)] = value
            row, at = row + 1, at + quoted
        else:
            break
    return drawings
