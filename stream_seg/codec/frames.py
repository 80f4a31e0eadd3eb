"""The .sseg container: a signature, then checksummed frames. docs/sseg-format.md specifies it."""

import io
import math
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec
import numpy as np

from stream_seg.codec.leaves import Head, Leaf, recut
from stream_seg.codec.priors import new_coder
from stream_seg.codec.strokes import (
    COLUMNS,
    MEMORY,
    PITCH,
    STYLE,
    Gridded,
    code_strokes,
)
from stream_seg.codec.values import read_exactly, read_value, read_varint, spell, varint
from stream_seg.engine.settings import COARSEST, FINEST
from stream_seg.ink.drawing import Style

SIGNATURE, VERSION = b"\x89SG", 1
DRAWING_GOES_ON, DRAWING_ENDS, FILE_ENDS = range(3)

# An item is a stroke, a piece or a knot.
USUAL_ITEMS, MOST_ITEMS = 1 << 14, 1 << 21
"""A frame ends with the stroke that takes it to the first; a stroke is never divided."""
ITEMS_A_BYTE, FREE_ITEMS = 4, 64
"""A frame is padded rather than hold more, so that a small file cannot ask for much memory."""
MOST_BYTES = 1 << 25
MOST_BYTES_AN_ITEM = 160

FIELDS = Head.__struct_fields__
_TYPES = [field.type for field in msgspec.structs.fields(Head)]
_TABLES = {"pitches", "styles", "remarks"}
"""All that may change within a drawing."""


class Damage(ValueError):
    pass


def write_frames(leaves: Iterable[Leaf], file: IO[bytes]) -> None:
    encoder, body, opening, checksum = Encoder(), None, SIGNATURE + bytes([VERSION]), 0

    def write(body: bytes, ending: int) -> None:
        nonlocal opening, checksum
        frame = opening + varint(3 * len(body) + ending) + body
        opening, checksum = b"", zlib.crc32(frame, checksum)
        file.write(frame + checksum.to_bytes(4, "little"))

    for leaf in recut(leaves, USUAL_ITEMS):
        if body is not None:
            write(body, DRAWING_ENDS if leaf.opens else DRAWING_GOES_ON)
        body = encoder.body(leaf)
    write(body or b"", FILE_ENDS)


def read_frames(stream: IO[bytes]) -> Iterator[tuple[Leaf, bool]]:
    """Each frame, and whether its drawing ends there. Files may lie end to end."""
    at, ending = 0, FILE_ENDS
    while True:
        if ending == FILE_ENDS:
            if not (opening := stream.read(len(SIGNATURE) + 1)):
                return
            _check_opening(opening, at)
            decoder, checksum, at = _Decoder(), zlib.crc32(opening), at + len(opening)
        opens = ending != DRAWING_GOES_ON
        try:
            size, ending = divmod(count := read_varint(stream), 3)
            if size > MOST_BYTES:
                raise ValueError(f"a frame claims over {MOST_BYTES >> 20} MB")
            frame = varint(count) + (body := read_exactly(stream, size))
            checksum = zlib.crc32(frame, checksum)
            if checksum != int.from_bytes(read_exactly(stream, 4), "little"):
                raise ValueError("the checksum is wrong")
            leaf = None if opens and count == FILE_ENDS else decoder.leaf(body, opens)
        except EOFError:
            raise Damage(f"it is cut short, or damaged, after byte {at:,}") from None
        except (ValueError, RecursionError) as error:
            raise Damage(f"it is damaged after byte {at:,}: {error}") from None
        if leaf is not None:
            yield leaf, ending != DRAWING_GOES_ON
        at += len(frame) + 4


def _check_opening(opening: bytes, at: int) -> None:
    if not SIGNATURE.startswith(opening[: len(SIGNATURE)]):
        raise Damage(f"what follows its end, at byte {at:,}, is not packed ink")
    if opening[len(SIGNATURE) :] not in (b"", bytes([VERSION])):
        raise Damage(
            f"it is damaged, or in version {opening[-1]} of the format; "
            f"this release reads version {VERSION}"
        )


class Encoder:
    """Makes the bodies of one file's frames, each in the light of those before."""

    def __init__(self) -> None:
        self.coder, self.memory, self.heads = new_coder(), np.zeros(1, MEMORY), _Heads()

    def body(self, leaf: Leaf) -> bytes:
        strokes, pieces, knots, pitch_of_each = leaf.gridded
        strokes, items = strokes.copy(), leaf.gridded.items
        pitches = _tabulate(pitch_of_each.tolist(), strokes[:, PITCH])
        styles = _tabulate(leaf.styles or [None] * len(strokes), strokes[:, STYLE])
        head = msgspec.structs.replace(
            leaf.head,
            pitches=pitches,
            styles=tuple(map(_style_fields, styles)),
            remarks=msgspec.json.encode(leaf.remarks).decode() if leaf.remarks else None,
        )
        try:
            spelt = _spell_head(head, self.heads.head)
            self.heads.read(io.BytesIO(spelt), leaf.opens)  # write nothing that cannot be read
        except (TypeError, ValueError) as error:
            raise ValueError(f"drawing {head.id}: its name, page or styles: {error}") from None
        data = np.empty(MOST_BYTES_AN_ITEM * items + 8, np.uint8)
        tables = np.array((0.0, *pitches)), len(styles), head.tolerance
        size = code_strokes(self.coder, self.memory, data, strokes, pieces, knots, *tables)[3]
        body = spelt + data[:size].tobytes()
        if size < 0 or len(body) > MOST_BYTES or items > MOST_ITEMS:
            raise ValueError(f"drawing {head.id}: it has a stroke that is too large to pack")
        return body.ljust(math.ceil((items - FREE_ITEMS) / ITEMS_A_BYTE), b"\0")


def _spell_head(head: Head, before: Head) -> bytes:
    mask, spelt = 0, b""
    pairs = zip(msgspec.structs.astuple(head), msgspec.structs.astuple(before), strict=True)
    for place, (value, was) in enumerate(pairs):
        if value != was:
            mask, spelt = mask | 1 << place, spelt + spell(value, was)
    return varint(mask) + spelt


def _tabulate(values: Iterable[Any], column: np.ndarray) -> tuple[Any, ...]:
    """The distinct values. `column` gets each one's number among them, from 1; 0 for none."""
    numbers: dict[Any, int] = {}
    column[:] = [
        numbers.setdefault(value, len(numbers) + 1) if value not in (None, 0) else 0
        for value in values
    ]
    return tuple(numbers)


def _style_fields(style: Style) -> tuple[Any, ...]:
    fields = msgspec.structs.astuple(style)
    while fields and fields[-1] is None:
        fields = fields[:-1]
    return fields


class _Decoder:
    def __init__(self) -> None:
        self.coder, self.memory, self.heads = new_coder(reads=True), np.zeros(1, MEMORY), _Heads()

    def leaf(self, body: bytes, opens: bool) -> Leaf:
        stream, heads = io.BytesIO(body), self.heads
        remarks = heads.read(stream, opens)
        room = min(FREE_ITEMS + ITEMS_A_BYTE * len(body), MOST_ITEMS)
        strokes = np.empty((min(room, USUAL_ITEMS), COLUMNS), np.int64)
        pieces, knots = np.empty((room, 7), np.int64), np.empty((room, 3), np.int64)
        data = np.frombuffer(bytearray(stream.read()), np.uint8)
        tables = heads.pitches, len(heads.styles) - 1, heads.head.tolerance
        *counts, size = code_strokes(self.coder, self.memory, data, strokes, pieces, knots, *tables)
        if size < 0 or sum(counts) > room:
            raise ValueError("a frame's numbers are out of range")
        strokes, pieces = strokes[: counts[0]].copy(), pieces[: counts[1]].copy()
        gridded = Gridded(
            strokes, pieces, knots[: counts[2]].copy(), heads.pitches[strokes[:, PITCH]]
        )
        styles = (
            [heads.styles[k] for k in strokes[:, STYLE].tolist()] if heads.head.styles else None
        )
        return Leaf(heads.head, gridded, styles, remarks, opens)


class _Heads:
    """The head as it stands, with its tables ready to be indexed."""

    def __init__(self) -> None:
        self.head, self.pitches = Head(), np.zeros(1)
        self.styles: list[Style | None] = [None]

    def read(self, stream: IO[bytes], opens: bool) -> dict[int, dict[str, Any]]:
        """Take in the fields that change, and return the frame's remarks."""
        mask, changes = read_varint(stream), {}
        for place in range(min(mask.bit_length(), len(FIELDS))):
            if mask >> place & 1:
                value = read_value(stream, getattr(self.head, FIELDS[place]))
                changes[FIELDS[place]] = msgspec.convert(value, _TYPES[place])
        if mask >> len(FIELDS) or not (opens or changes.keys() <= _TABLES):
            raise ValueError("a head has a field that it may not have")
        remarks = changes.pop("remarks", None)
        self.head = head = msgspec.structs.replace(self.head, **changes)
        if not (FINEST <= head.tolerance <= COARSEST and min(changes.get("pitches") or [1]) > 0):
            raise ValueError("a tolerance or pitch is out of range")
        if "pitches" in changes:
            self.pitches = np.array((0.0, *head.pitches))
        if "styles" in changes:
            named = (zip(Style.__struct_fields__, fields, strict=False) for fields in head.styles)
            self.styles = [None, *(msgspec.convert(dict(fields), Style) for fields in named)]
        return msgspec.json.decode(remarks, type=dict[int, dict[str, Any]]) if remarks else {}
