"""An adaptive binary arithmetic coder, and the ways in which integers are spelt in its bits.

Each routine takes a value and returns one, and serves three jobs. A coder that writes codes the
value. One that reads ignores it, and returns what was coded. With None for `data`, a coder only
adds up the bits that writing would take. So the format is stated once. All that decides a bit is
integer arithmetic.
"""

from typing import Any

import numpy as np

from stream_seg.codec.standin_contexts import ROWS
from stream_seg.models.jit import inlined, routine, variable

Coder = Any
"""An element of CODER."""
Data = Any
"""An array of bytes, or None."""

# A row has a weight for a sign, for each fork of a tree, and for a flag.
SIGN, TREE_DEPTH, FLAG, NODES = 0, 5, 36, 37
LEAVES = 1 << TREE_DEPTH
NAT = 1 << 16
"""A weight is a log of odds, in these parts."""
RATE = 8
"""A weight moves by its error in 4096ths, times this, over 16."""
LONGEST_NUMBER = 52
"""In bits, so that a double holds it."""

_STEPS = 255
_ODDS = np.exp(np.arange(-_STEPS, _STEPS + 1) / 32)
CHANCES = np.rint(4096 * _ODDS / (1 + _ODDS)).astype(np.int64)
_PRICES = -np.log2(CHANCES / 4096)

CODER = np.dtype(
    [
        ("reads", np.int64),
        ("rate", np.int64),
        ("low", np.int64),
        ("high", np.int64),
        ("window", np.int64),  # four bytes of what is being read
        ("at", np.int64),  # the next byte
        ("damaged", np.int64),
        ("bits", np.float64),
        ("weights", np.int64, (ROWS, NODES)),
    ],
    align=True,
)


@inlined
def _next_byte(coder: Coder, data: np.ndarray) -> int:
    coder.at += 1
    return int(np.int64(data[coder.at - 1])) if coder.at <= len(data) else 0


@routine
def begin(coder: Coder, data: np.ndarray) -> None:
    coder.low, coder.high, coder.window, coder.at, coder.damaged = 0, 0xFFFFFFFF, 0, 0, 0
    for _ in range(4 if coder.reads else 0):
        coder.window = coder.window << 8 | _next_byte(coder, data)


@inlined
def _put_byte(coder: Coder, data: np.ndarray, byte: int) -> None:
    if coder.at < len(data):
        data[coder.at] = byte
    coder.at += 1


@routine
def finish(coder: Coder, data: np.ndarray) -> None:
    """One more byte is enough, as zeros are read past the end."""
    if coder.low and not coder.reads:
        _put_byte(coder, data, (coder.low >> 24) + 1)


@inlined
def _narrow(coder: Coder, data: np.ndarray, bit: int, chance: int) -> int:
    low, high = coder.low, coder.high
    middle = low + ((high - low) * chance >> 12)
    bit = int(coder.window <= middle) if coder.reads else bit
    low, high = low if bit else middle + 1, middle if bit else high
    while (low ^ high) < 1 << 24:
        if coder.reads:
            coder.window = (coder.window & 0xFFFFFF) << 8 | _next_byte(coder, data)
        else:
            _put_byte(coder, data, low >> 24)
        low, high = (low & 0xFFFFFF) << 8, (high & 0xFFFFFF) << 8 | 0xFF
    coder.low, coder.high = low, high
    return bit


@inlined
def _learnt(coder: Coder, data: Data, bit: int, a: int, b: int, node: int) -> int:
    """A bit whose odds are the product of what rows a and b have learnt at this node."""
    weights, i, j, k = coder.weights, np.uint64(a), np.uint64(b), np.uint64(node)
    step = min(max((weights[i, k] + weights[j, k] + 1024) >> 11, -_STEPS), _STEPS)
    if data is None:
        coder.bits += _PRICES[np.uint64(_STEPS + (step if bit else -step))]
        return bit
    chance = CHANCES[np.uint64(_STEPS + step)]
    bit = _narrow(coder, data, bit, chance)
    change = (((bit << 12) - chance) * coder.rate + 8) >> 4
    weights[i, k] += change
    weights[j, k] += change
    return bit


@routine
def flag(coder: Coder, data: Data, value: bool, a: int, b: int, node: int) -> bool:
    return _learnt(coder, data, int(value), variable(a), variable(b), variable(node)) == 1


@routine
def plain(coder: Coder, data: Data, value: int, bits: int) -> int:
    """The low bits of a value, highest first, each at even odds."""
    if data is None:
        coder.bits += bits
        return value & ((1 << bits) - 1)
    coded = 0
    for place in range(bits - 1, -1, -1):
        coded = 2 * coded + _narrow(coder, data, value >> place & 1, variable(2048))
    return coded


@inlined
def bit_length(value: int) -> int:
    length = 0
    while value >> length > 255:
        length += 8
    return length + int(_LENGTHS[np.uint64(value >> length)])


_LENGTHS = np.array([value.bit_length() for value in range(256)])


@inlined
def rank(value: int) -> int:
    """The half octave that a value is in: 0, 1, 2, 3, then 4 for 4–5, 5 for 6–7, 6 for 8–11..."""
    dropped = max(bit_length(value) - 2, 0)
    return 2 * dropped + (value >> dropped)


@routine
def leading(coder: Coder, data: Data, value: int, a: int, b: int) -> tuple[int, int]:
    """A value's top two bits, by its rank, and how many bits lie below them."""
    wanted, node = 0 if coder.reads else rank(value), variable(1)
    path = min(wanted, LEAVES - 1)
    while node < LEAVES:
        path *= 2
        node = 2 * node + _learnt(coder, data, path >> TREE_DEPTH & 1, a, b, node)
    coded = node - LEAVES
    if coded == LEAVES - 1:
        coded += plain(coder, data, wanted - coded, variable(7))
    if coded >= 2 * LONGEST_NUMBER:
        coder.damaged, coded = 1, 0
    below = max(coded // 2 - 1, 0)
    return coded - 2 * below, below


@routine
def number(coder: Coder, data: Data, value: int, a: int, b: int) -> int:
    top, below = leading(coder, data, value, a, b)
    return top << below | plain(coder, data, value, below)


@routine
def signed(coder: Coder, data: Data, value: int, a: int, b: int) -> int:
    size = number(coder, data, abs(value), a, b)
    return -size if size and flag(coder, data, value < 0, a, b, SIGN) else size


@routine
def below(coder: Coder, data: Data, value: int, end: int, a: int, b: int) -> int:
    """A value under `end`, by halving. The first halvings are learnt, and more of them near 0.

    With no rows (−1), none is.
    """
    low, node, a, b = 0, variable(1 if a >= 0 else FLAG), variable(a), variable(b)
    while end - low > 1:
        middle = (low + end) >> 1
        if node < FLAG:
            upper = _learnt(coder, data, int(value >= middle), a, b, node)
            if node < LEAVES // 2:
                node = 2 * node + upper
            else:
                node = FLAG if low or upper else max(node + 1, LEAVES)
        else:
            upper = plain(coder, data, int(value >= middle), variable(1))
        low, end = middle if upper else low, end if upper else middle
    return low
