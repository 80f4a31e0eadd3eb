"""Compiled loops that find the numbers and words in text, so that no Python runs for a sample."""

import math
from typing import Any

import numpy as np

from stream_seg.models.jit import inlined, kernel, routine

_TAB, _NEWLINE, _SPACE, _QUOTE, _HASH = b'\t\n "#'
_PLUS, _COMMA, _MINUS, _POINT, _ZERO, _NINE = b"+,-.09"
_OPEN, _CLOSE, _E, _SMALL_E, _SMALL_N = b"[]Een"

# How a number is written. One such as 1,002 is doubtful: its mark could group thousands.
WHOLE, THREE_DIGITS, POINT, DOUBTFUL_POINT, COMMA, DOUBTFUL_COMMA = FORMS = range(6)
COMMENT = -1
_LONGEST_QUOTED = 2**16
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
def _number(text: np.ndarray, at: Any, other_mark: Any) -> tuple[float, int, int]:
    """The number that begins here or else NaN, where it ends, and its form."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += text[at] == _MINUS or text[at] == _PLUS
    digits, power, end = _digits(text, at, np.int64(0))
    count, at, byte = end - at, end, text[np.uint64(end)]
    form = THREE_DIGITS if count == 3 else WHOLE
    if byte == _POINT or byte == other_mark:  # noqa: SIM109
        digits, dropped, at = _digits(text, end + 1, digits)
        decimals = at - end - 1
        doubtful = decimals == 3 and count <= 3 and digits >= 1000
        form = (POINT if byte == _POINT else COMMA) + doubtful
        count, power, byte = count + decimals, power + dropped - decimals, text[np.uint64(at)]
    if count == 0:
        return math.nan, at, form
    if byte == _E or byte == _SMALL_E:  # noqa: SIM109
        end = first = at + 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
        exponent: Any = 0
        while _ZERO <= text[end] <= _NINE:
            exponent = min(exponent * 10 + (np.int64(text[end]) - _ZERO), 500)
            end += 1
        if end > first:
            power += -exponent if text[at + 1] == _MINUS else exponent
            at = end
    if power == 0:
        return sign * digits, at, form
    if digits < 1 << 53 and -_EXACT_POWERS <= power < 0:
        return sign * digits / _TENS[-power], at, form
    return sign * _scaled(digits, min(max(power, -600), 600)), at, form


@routine
def _quoted(text: np.ndarray, at: int, separator: int, width: int) -> tuple[int, int]:
    """Where the quote that opens here closes, and the line ends between; 0 if the text runs out.

    It is -1 for a mark that quotes nothing, as a ditto or an inch mark: one that is not closed at
    a cell's end, or that would swallow whole rows.
    """
    separators = lines = 0
    end = at + 1
    while end < min(len(text), at + _LONGEST_QUOTED):
        if text[end] == _QUOTE:
            if text[end + 1] != _QUOTE:
                after = end + 1
                while text[after] == _SPACE and separator != _SPACE:
                    after += 1
                ends_cell = text[after] == separator or text[after] <= _NEWLINE
                swallows = lines > 0 and separators >= lines * (width - 1)
                return (end, lines) if ends_cell and not swallows else (-1, 0)
            end += 1
        separators += text[end] == separator
        lines += text[end] == _NEWLINE
        end += 1
    return (0 if end >= len(text) else -1), 0


@kernel(nogil=True, _nrt=False)
def split_cells(
    text: np.ndarray,
    final: bool,
    separator: int,
    slots: np.ndarray,
    largest: np.ndarray,
    numbers: np.ndarray,
    codes: np.ndarray,
    words: np.ndarray,
    word_counts: np.ndarray,
    forms: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int, int]:
    """Read the lines of a table, and return how many rows, bytes and lines were taken.

    A space as `separator` stands for any run of blanks. `slots` has each column's place in the
    other arrays, or -1 to skip it. A cell that is a number up to its slot's `largest` goes in
    `numbers`, and `forms` keeps the first line with each form. Any other that is not empty gets
    a code: the place of its start and end in `words`. `rows` gets each row's offset, line, count
    of cells, and count without trailing empty ones (or COMMENT). Unless the text is `final`, a
    row whose quote may close later is left.
    """
    width, count, at, line = len(slots), 0, 0, 0
    spaced = separator == _SPACE
    other_blank = _SPACE if separator == _TAB else _TAB
    other_separator = _TAB if spaced else separator
    while at < len(text):
        rows[0, count], rows[1, count] = at, line
        cells = filled = 0
        if text[at] == _HASH and (text[at + 1] == _SPACE or text[at + 1] == _NEWLINE):
            filled = COMMENT
            while text[at] != _NEWLINE:
                at += 1
        while filled != COMMENT:
            while text[np.uint64(at)] == _SPACE or text[np.uint64(at)] == other_blank:
                at += 1
            close = -1
            if text[np.uint64(at)] == _QUOTE:
                close, lines = _quoted(text, at, separator, width)
                if close == 0 and not final:
                    return count, rows[0, count], rows[1, count]
                line += lines
            start = at + (close > 0)
            value, number_end, form = _number(
                text, start, _COMMA if close > 0 or separator != _COMMA else _POINT
            )
            at = max(number_end, close)
            while True:
                byte = text[np.uint64(at)]
                if byte == separator or byte == _NEWLINE or byte == other_separator:  # noqa: SIM109
                    break
                at += 1
            end = close if close > 0 else at
            while end > number_end and (text[end - 1] == _SPACE or text[end - 1] == _TAB):
                end -= 1
            slot = slots[cells] if cells < width else -1
            cells += 1
            if end > start:
                filled = cells
            if end > start and slot >= 0:
                if end == number_end and abs(value) <= largest[slot]:
                    numbers[slot, count] = value
                    forms[slot, form] = min(forms[slot, form], line)
                else:
                    code = word_counts[slot]
                    earlier, same = words[slot, code, 0], 0
                    if words[slot, code, 1] - earlier == end - start:
                        while start + same < end and text[earlier + same] == text[start + same]:
                            same += 1
                    if start + same < end:
                        word_counts[slot] = code = code + 1
                        words[slot, code, 0], words[slot, code, 1] = start, end
                    codes[slot, count] = code
            if byte == _NEWLINE:
                break
            at += 1
        rows[2, count], rows[3, count] = cells, filled
        count, at, line = count + 1, at + 1, line + 1
    return count, at, line


@kernel(nogil=True, _nrt=False)
def split_lists(
    text: np.ndarray, numbers: np.ndarray, ends: np.ndarray, misshapen: np.ndarray
) -> tuple[int, int]:
    """Read valid JSON values, each ended by a NUL, that should be numbers three lists deep.

    Null is NaN. `ends[d, i]` is how many items had been read at the depth below when the i-th
    list of depth d ended, counting from 1. A value of any other shape is marked in `misshapen`
    and is empty. Returns how many lists there are at depths 1 and 2.
    """
    at = depth = values = middles = inners = count = 0
    while at < len(text):
        byte = text[np.uint64(at)]
        if depth == 3 and (_ZERO <= byte <= _NINE or byte == _MINUS or byte == _QUOTE):  # noqa: SIM109
            quoted: Any = np.int64(byte == _QUOTE)
            numbers[np.uint64(count)], end, _ = _number(text, at + quoted, np.int64(_POINT))
            if not quoted or text[end] == _QUOTE:
                count, at = count + 1, end + quoted
                at += text[np.uint64(at)] == _COMMA
                continue
        at += 1
        if byte == _OPEN and depth < 3:
            depth += 1
        elif byte == _CLOSE:
            depth -= 1
            if depth == 2:
                inners += 1
                ends[2, inners] = count
            elif depth == 1:
                middles += 1
                ends[1, middles] = inners
        elif byte == 0:
            values += 1
            ends[0, values] = middles
        elif byte == _SMALL_N and depth == 3:
            numbers[count] = math.nan
            count, at = count + 1, at + 3
        elif byte > _SPACE and byte != _COMMA:
            misshapen[values], depth, middles = True, 0, ends[0, values]
            inners = ends[1, middles]
            count = ends[2, inners]
            while text[at] != 0:
                at += 1
    return middles, inners
