"""The text of a path's `d` as pieces: moves, lines, cubic Béziers and arcs of ellipses."""

import math
from typing import Any

import numpy as np

from stream_seg.adapters.readers.decimals import number_at
from stream_seg.models.jit import kernel, routine, variable

MOVE, LINE, CLOSE, CUBIC, ARC = np.arange(5)
PIECE = np.dtype(
    [("verb", int), ("end", complex), ("first", complex), ("second", complex), ("sweep", float)]
)
"""It starts where the one before ends. `first` and `second` are a cubic's controls; an arc is at
start + first·(cos θ − 1) + second·sin θ, for θ from 0 to `sweep`."""

_M, _L, _H, _V, _C, _S, _Q, _T, _A, _Z = b"mlhvcsqtaz"
_COUNTS = np.full(256, -1)  # of the numbers that each command takes
_COUNTS[[_M, _L, _H, _V, _C, _S, _Q, _T, _A, _Z]] = 2, 2, 1, 1, 6, 4, 4, 2, 7, 0
_SPACE, _COMMA, _ZERO = b" ,0"
_LOWER = 0x20  # the bit that makes a letter small
_TINY, _HUGE = 1e-38, 1e38  # browsers compute in single precision


def parse(text: str) -> tuple[np.ndarray, bool]:
    """The pieces up to the first fault, as a browser draws them, and whether there was none."""
    data = (text + "\0\0\0").encode()  # so that looking ahead needs no check
    count, whole = _parse(data, pieces := np.empty(len(data) // 6 + 8, PIECE), np.empty(7))
    if count > len(pieces):
        _parse(data, pieces := np.empty(count, PIECE), np.empty(7))
    return pieces[:count], whole


@routine
def _past_gap(data: Any, at: int) -> int:
    while 0 < data[at] <= _SPACE or data[at] == _COMMA:
        at += 1
    return at


@routine
def _arc(chord: complex, numbers: np.ndarray) -> tuple[complex, complex, float]:
    """Its `first`, `second` and `sweep`, found in the frame where the ellipse is a unit circle."""
    tilt = math.radians(numbers[2])
    axis, rx, ry = complex(math.cos(tilt), math.sin(tilt)), abs(numbers[0]), abs(numbers[1])
    half = chord * axis.conjugate() * 0.5
    half = complex(half.real / rx, half.imag / ry)
    reach = abs(half)
    if reach > 1 - 1e-12:  # radii that are too small grow
        rx, ry, half, reach = rx * reach, ry * reach, half * (1 / reach), 1.0
    sweep = 2 * (math.pi - math.asin(reach) if numbers[3] else math.asin(reach))
    side = 1j if numbers[4] else -1j
    spoke = -half * (1 + side * (math.cos(sweep / 2) / reach))
    ahead = spoke * side
    first = complex(spoke.real * rx, spoke.imag * ry)
    second = complex(ahead.real * rx, ahead.imag * ry)
    return first * axis, second * axis, sweep


@routine
def _add(
    pieces: np.ndarray, count: int, verb: Any, end: complex, shape: tuple[complex, complex, float]
) -> int:
    if count < len(pieces):
        piece = pieces[count]
        piece["verb"], piece["end"] = verb, end
        piece["first"], piece["second"], piece["sweep"] = shape
    return count + 1


@kernel(nogil=True, _nrt=False)
def _parse(data: Any, pieces: np.ndarray, numbers: np.ndarray) -> tuple[int, bool]:
    """Returns how many pieces there are, even if there is no room for them all."""
    count, at = variable(0), _past_gap(data, variable(0))
    here = home = control = 0j
    command, relative, plain = _Z, False, (0j, 0j, 0.0)
    while data[at]:
        before = command
        if _COUNTS[data[at] | _LOWER] >= 0:
            command, relative = data[at] | _LOWER, data[at] & _LOWER != 0
            at = _past_gap(data, at + 1)
        elif command == _M:
            command = _L
        elif command == _Z:
            return count, False
        if count == 0 and command != _M:
            return count, False
        size = _COUNTS[command]
        for k in range(size):
            if command == _A and 3 <= k <= 4:  # a flag is one digit, and needs no gap after it
                numbers[k] = data[at] - _ZERO if 0 <= data[at] - _ZERO <= 1 else math.nan
                at += 1
            else:
                numbers[k], at = number_at(data, at)
            if not abs(numbers[k]) < _HUGE:
                return count, False
            at = _past_gap(data, at)

        base = here if relative else 0j
        verb, shape, end = LINE, plain, home
        if command == _H:
            end = complex(base.real + numbers[0], here.imag)
        elif command == _V:
            end = complex(here.real, base.imag + numbers[0])
        elif command != _Z:
            end = base + complex(numbers[size - 2], numbers[size - 1])
        if command == _M:
            verb, home = MOVE, end
        elif command == _Z:
            verb = CLOSE
        elif command == _A and min(abs(numbers[0]), abs(numbers[1]), abs(end - here)) > _TINY:
            verb, shape = ARC, _arc(end - here, numbers)
        elif command in (_C, _S):
            first = 2 * here - control if before in (_C, _S) else here
            first = base + complex(numbers[0], numbers[1]) if command == _C else first
            control = base + complex(numbers[size - 4], numbers[size - 3])
            verb, shape = CUBIC, (first, control, 0.0)
        elif command in (_Q, _T):
            control = 2 * here - control if before in (_Q, _T) else here
            control = base + complex(numbers[0], numbers[1]) if command == _Q else control
            first, second = here + (control - here) * (2 / 3), end + (control - end) * (2 / 3)
            verb, shape = CUBIC, (first, second, 0.0)
        count, here = _add(pieces, count, verb, end, shape), end
    return count, True
