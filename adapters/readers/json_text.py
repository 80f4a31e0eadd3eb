"""JSON values with their line numbers, whether written a line each or spread over many."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from stream_seg.adapters.readers.source import NULS, Source, count_lines, decoded

# A file with so many broken lines in a row is something else, and is not worth a message for each.
MAX_BROKEN_LINES = 100
_SPACE = re.compile(r"\s*")
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"')
_STRAY_BYTE = re.compile(r"(?<!\\)\\x")
_FIRST_KEY = re.compile(rb'\[?\{\s*"[^"]*"')
_ANY = msgspec.json.Decoder()

Values = tuple[Sequence[int], list[Any]]
"""The lines on which some top-level values begin, and those values."""


def is_indented(head: bytes) -> bool:
    """Whether the first value runs on past its line, and is not just a record cut short."""
    first, *others = head.removeprefix(BOM_UTF8).strip().splitlines()[:2] or [b""]
    if not (others and _is_open(first)):
        return False
    key = _FIRST_KEY.match(first)
    return not (key and others[0].startswith(key[0]) and others[0].rstrip()[-1] in b"]}")


def _is_open(line: bytes) -> bool:
    bare = _STRING.sub(b"", line)
    return bare.count(b"[") + bare.count(b"{") > bare.count(b"]") + bare.count(b"}")


def values(source: Source, type: Any, size: int) -> Iterator[Values]:
    """Those in each run of about `size` bytes. A broken line is reported and gives a None."""
    decoder = msgspec.json.Decoder(type)
    if is_indented(source.head):
        yield parse(source, source.data(), source.first_line, decoder)
        return
    broken = 0
    for first, block in source.blocks(size):
        lines, found = range(first, first + count_lines(block)), []
        with suppress(ValueError, RecursionError):
            found = decoder.decode_lines(block)
        if len(found) == len(lines):
            broken = 0
            yield lines, found
            continue
        places: list[int] = []
        found = []
        for number, line in enumerate(block.splitlines(), first):
            try:
                _, more = parse(source, line, number, decoder)
                broken = 0
            except ValueError as damage:
                yield places, found  # first, in case damage ends the reading
                if (broken := broken + 1) > MAX_BROKEN_LINES:
                    raise source.error(number, "too many lines in a row are broken") from None
                source.on_damage(damage)
                places, found, more = [], [], [None]
            places += [number] * len(more)
            found += more
        yield places, found


def parse(source: Source, data: bytes, line: int, decoder: msgspec.json.Decoder = _ANY) -> Values:
    """Python's parser is slower, but takes NaN and several values, and says where it stopped."""
    with suppress(ValueError, RecursionError):
        return [line], [decoder.decode(data)]
    if (at := data.find(b"\0")) >= 0:
        raise source.error(line + data.count(b"\n", 0, at), NULS)
    # Escaped once more, the backslash of a stray byte is text to JSON as well.
    text = _STRAY_BYTE.sub(r"\\\\x", decoded(data.removeprefix(BOM_UTF8))).rstrip()
    first_line, counted, end = line, 0, 0
    places, found = [], []
    while end < len(text):
        start = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            plain, end = json.JSONDecoder().raw_decode(text, start)
            found.append(decoder.decode(msgspec.json.encode(plain)))
        except json.JSONDecodeError as error:
            cause = f"broken JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
            raise source.error(first_line + error.lineno - 1, cause) from None
        except RecursionError:
            raise source.error(line, "JSON is nested too deeply") from None
        except ValueError as error:
            raise source.error(line, error) from None
        places.append(line)
    return places, found
