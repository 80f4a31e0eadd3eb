"""The few plain values in a frame's head, in fewer bytes than JSON or MessagePack would take."""

import math
import re
import struct
from types import NoneType
from typing import IO, Any

WORD, TEXT, TAIL, DECIMAL, LIST, COLOR, DOUBLE = range(7)
WORDS: tuple[Any, ...] = (None, False, True, "mm", "pen", "highlighter", "butt", "square")
WORDS += ("natural", "free", "fast", "balanced", "best")
WORDS += ("line", "arc", "conic", "time", "pressure", "width")
MOST_DIGITS, DEEPEST_LIST = 12, 3

_COLOR = re.compile("#[0-9a-f]{6}")
_DOUBLE = struct.Struct("<d")


def varint(value: int) -> bytes:
    return bytes((value,)) if value < 128 else bytes((value & 127 | 128,)) + varint(value >> 7)


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data


def read_varint(stream: IO[bytes]) -> int:
    value = shift = 0
    while shift < 49:
        if not (byte := stream.read(1)):
            raise EOFError
        if byte[0] < 128:
            return value | byte[0] << shift
        value, shift = value | (byte[0] & 127) << shift, shift + 7
    raise ValueError("a number is too long")


def _tag(kind: int, count: int = 0) -> bytes:
    return varint(count << 3 | kind)


_SPELT_WORDS = {word: _tag(WORD, number) for number, word in enumerate(WORDS)}


def _zigzag(value: int) -> int:
    return 2 * value if value >= 0 else -2 * value - 1


def _unzigzag(value: int) -> int:
    return -(value + 1 >> 1) if value & 1 else value >> 1


def spell(value: Any, before: Any = None) -> bytes:
    """Text is shorter for starting as the text `before` does."""
    if isinstance(value, tuple):
        return _tag(LIST, len(value)) + b"".join(map(spell, value))
    if not isinstance(value, (str, bool, NoneType)):
        return _spell_number(float(value))
    if word := _SPELT_WORDS.get(value):
        return word
    assert isinstance(value, str)
    if _COLOR.fullmatch(value):
        return _tag(COLOR) + bytes.fromhex(value[1:])
    text = value.encode()
    if isinstance(before, str) and (shared := _shared_bytes(text, before.encode())) > 1:
        return _tag(TAIL, len(text) - shared) + bytes((shared,)) + text[shared:]
    return _tag(TEXT, len(text)) + text


def _shared_bytes(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other), 255)
    differences = int.from_bytes(one[:size]) ^ int.from_bytes(other[:size])
    return size - (differences.bit_length() + 7) // 8


def _spell_number(value: float) -> bytes:
    if not math.isfinite(value):
        raise ValueError(f"{value} cannot be packed")
    if float(text := f"{value:.{MOST_DIGITS - 1}e}") != value:
        return _tag(DOUBLE) + _DOUBLE.pack(value)
    digits, power = text.split("e")
    units, decimals = digits.rstrip("0").split(".")
    return _tag(DECIMAL, _zigzag(int(power) - len(decimals))) + varint(
        _zigzag(int(units + decimals))
    )


def read_value(stream: IO[bytes], before: Any = None, depth: int = 0) -> Any:
    count, kind = divmod(read_varint(stream), 8)
    if kind == WORD and count < len(WORDS):
        return WORDS[count]
    if kind == TEXT:
        return read_exactly(stream, count).decode()
    if kind == TAIL and isinstance(before, str):
        shared = read_exactly(stream, 1)[0]
        return (before[:shared].encode()[:shared] + read_exactly(stream, count)).decode()
    if kind == LIST and depth < DEEPEST_LIST:
        return tuple(read_value(stream, None, depth + 1) for _ in range(count))
    if kind == COLOR:
        return "#" + read_exactly(stream, 3).hex()
    if kind == DECIMAL:
        value = float(f"{_unzigzag(read_varint(stream))}e{_unzigzag(count)}")
    else:
        value = _DOUBLE.unpack(read_exactly(stream, 8))[0] if kind == DOUBLE else math.nan
    if not math.isfinite(value):
        raise ValueError("a value is of no known kind")
    return value
