"""The .sseg container: a signature, then checksummed frames. docs/sseg-format.md specifies it."""

import io
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal, NamedTuple

import msgspec
import numpy as np

from stream_seg.ink import Style
from stream_seg.packing.priors import new_coder
from stream_seg.packing.strokes import (
    COLUMNS,
    MEMORY,
    PITCH,
    STYLE,
    Gridded,
    code_strokes,
)
from stream_seg.packing.values import read_exactly, read_value, read_varint, spell, varint
from stream_seg.settings import COARSEST, FINEST

SIGNATURE, VERSION = b"\x89SG", 1
DRAWING_GOES_ON, DRAWING_ENDS, FILE_ENDS = range(3)

# An item is a stroke, a piece or a knot.
USUAL_ITEMS, MOST_ITEMS = 1 << 14, 1 << 21
"""A frame ends with the stroke that takes it to the first; a stroke is never divided."""
ITEMS_A_BYTE, FREE_ITEMS = 4, 64
"""A frame is padded rather than hold more, so that a small file cannot ask for much memory."""
MOST_BYTES = 1 << 25
MOST_BYTES_AN_ITEM = 160


class Head(msgspec.Struct, frozen=True, gc=False):
    """What a frame says besides its strokes. It spells only what differs from the frame before."""

    id: str = ""
    tolerance: float = 1.0
    label: str | None = None
    joints: Literal["natural", "free"] | None = "natural"
    unit: Literal["mm"] | None = None
    pitches: tuple[float, ...] = ()
    styles: tuple[tuple[Any, ...], ...] = ()
    y_up: bool = False
    page: tuple[float, float] | None = None
    background: str | None = None
    remarks: str | None = None
    effort: str | None = "balanced"
    keep: tuple[str, ...] | None = ("time", "pressure", "width")
    models: tuple[str, ...] | None = ("line", "arc", "conic")
    tradeoff: float | None = 0.99


FIELDS = Head.__struct_fields__
_TYPES = [field.type for field in msgspec.structs.fields(Head)]


class Leaf(NamedTuple):
    """Consecutive strokes of a drawing."""

    head: Head
    """Its tables and remarks are the frame's own business."""
    gridded: Gridded
    styles: list[Style | None] | None
    remarks: dict[int, dict[str, Any]]
    """Fields of a stroke's `shape` and `stroke` events, by its place in the leaf."""
    opens: bool
    """Whether it has the first of the drawing's strokes."""

    def between(self, first: int, end: int, at: np.ndarray) -> "Leaf":
        """`at` is what `gridded.offsets()` gives."""
        remarks = {k - first: self.remarks[k] for k in self.remarks if first <= k < end}
        styles = self.styles and self.styles[first:end]
        part = self.gridded.between(first, end, at)
        return Leaf(self.head, part, styles, remarks, self.opens and first == 0)

    @classmethod
    def join(cls, leaves: list["Leaf"]) -> "Leaf":
        if len(leaves) == 1:
            return leaves[0]
        styles: list[Style | None] = []
        remarks = {}
        for leaf in leaves:
            remarks |= {len(styles) + k: remark for k, remark in leaf.remarks.items()}
            styles += leaf.styles or [None] * len(leaf.gridded.strokes)
        gridded = Gridded(
            *map(np.concatenate, zip(*(leaf.gridded for leaf in leaves), strict=True))
        )
        return cls(
            leaves[0].head, gridded, styles if any(styles) else None, remarks, leaves[0].opens
        )


class Damage(ValueError):
    pass


def write_frames(leaves: Iterable[Leaf], file: IO[bytes]) -> None:
    coder, memory, before = new_coder(), np.zeros(1, MEMORY), Head()
    body, opening, checksum = None, SIGNATURE + bytes([VERSION]), 0

    def write(body: bytes, ending: int) -> None:
        nonlocal opening, checksum
        frame = opening + varint(3 * len(body) + ending) + body
        opening, checksum = b"", zlib.crc32(frame, checksum)
        file.write(frame + checksum.to_bytes(4, "little"))

    for leaf in _frame_sized(leaves):
        if body is not None:
            write(body, DRAWING_ENDS if leaf.opens else DRAWING_GOES_ON)
        body, before = frame_body(leaf, before, coder, memory)
    write(body or b"", FILE_ENDS)


def _frame_sized(leaves: Iterable[Leaf]) -> Iterator[Leaf]:
    """The same ink, cut in the same places however it came."""
    held: list[Leaf] = []
    for leaf in leaves:
        if leaf.opens and held:
            yield Leaf.join(held)
            held = []
        held.append(leaf)
        if sum(part.gridded.items for part in held) < USUAL_ITEMS:
            continue
        whole, first = Leaf.join(held), 0
        at = whole.gridded.offsets()
        items = at.sum(axis=1) + np.arange(len(at))
        while (end := int(items.searchsorted(items[first] + USUAL_ITEMS))) < len(at) - 1:
            yield whole.between(first, end, at)
            first = end
        held = [whole.between(first, len(at) - 1, at)]
    if held:
        yield Leaf.join(held)


def _tabulate(values: Iterable[Any], column: np.ndarray) -> tuple[Any, ...]:
    """The distinct values. `column` gets each one's number among them, from 1; 0 for none."""
    numbers: dict[Any, int] = {}
    column[:] = [numbers.setdefault(value, len(numbers) + 1) if value else 0 for value in values]
    return tuple(numbers)


def _style_fields(style: Style) -> tuple[Any, ...]:
    fields = msgspec.structs.astuple(style)
    while fields and fields[-1] is None:
        fields = fields[:-1]
    return fields


def frame_body(
    leaf: Leaf, before: Head, coder: np.ndarray, memory: np.ndarray
) -> tuple[bytes, Head]:
    strokes, pieces, knots, pitch_of_each = leaf.gridded
    if leaf.gridded.items > MOST_ITEMS:
        raise ValueError(
            f"drawing {leaf.head.id}: a stroke has over {MOST_ITEMS:,} segments and knots"
        )
    strokes, knots = strokes.copy(), knots.copy()
    pitches = _tabulate(pitch_of_each.tolist(), strokes[:, PITCH])
    styles = _tabulate(leaf.styles or [None] * len(strokes), strokes[:, STYLE])
    head = msgspec.structs.replace(
        leaf.head,
        pitches=pitches,
        styles=tuple(map(_style_fields, styles)),
        remarks=msgspec.json.encode(leaf.remarks).decode() if leaf.remarks else None,
    )
    mask, spelt = 0, b""
    pairs = zip(msgspec.structs.astuple(head), msgspec.structs.astuple(before), strict=True)
    for place, (value, was) in enumerate(pairs):
        if value != was:
            mask, spelt = mask | 1 << place, spelt + spell(value, was)
    data = np.empty(MOST_BYTES_AN_ITEM * leaf.gridded.items + 8, np.uint8)
    table = np.array((0.0, *pitches))
    size = code_strokes(
        coder, memory, data, strokes, pieces, knots, table, len(styles), head.tolerance
    )[3]
    body = varint(mask) + spelt + data[:size].tobytes()
    if size < 0 or len(body) > MOST_BYTES:
        raise ValueError(f"drawing {head.id}: it is too large to pack")
    return body.ljust(-((FREE_ITEMS - leaf.gridded.items) // ITEMS_A_BYTE), b"\0"), head


def read_frames(stream: IO[bytes]) -> Iterator[tuple[Leaf, bool]]:
    """Each frame, and whether its drawing ends there. Files may lie end to end."""
    at = 0
    while opening := stream.read(len(SIGNATURE) + 1):
        if not SIGNATURE.startswith(opening[: len(SIGNATURE)]):
            raise Damage(f"what follows its end, at byte {at:,}, is not packed ink")
        if opening[len(SIGNATURE) :] not in (b"", bytes([VERSION])):
            raise Damage(
                f"it is damaged, or in version {opening[-1]} of the format; "
                f"this release reads version {VERSION}"
            )
        coder, memory, head = new_coder(reads=True), np.zeros(1, MEMORY), Head()
        checksum, ending, at = zlib.crc32(opening), DRAWING_ENDS, at + len(opening)
        while ending != FILE_ENDS:
            try:
                opens, count = ending == DRAWING_ENDS, read_varint(stream)
                size, ending = divmod(count, 3)
                if size > MOST_BYTES:
                    raise ValueError(f"a frame claims over {MOST_BYTES >> 20} MB")
                frame = varint(count) + (body := read_exactly(stream, size))
                checksum = zlib.crc32(frame, checksum)
                if checksum != int.from_bytes(read_exactly(stream, 4), "little"):
                    raise ValueError("the checksum is wrong")
            except EOFError:
                raise Damage(f"it is cut short, or damaged, after byte {at:,}") from None
            except ValueError as error:
                raise Damage(f"it is damaged after byte {at:,}: {error}") from None
            if body or not (opens and ending == FILE_ENDS):
                try:
                    leaf = _leaf(body, head, opens, coder, memory)
                except (ValueError, EOFError) as error:
                    raise Damage(
                        f"it is damaged after byte {at:,}: {error or 'a head is cut short'}"
                    ) from None
                head = leaf.head
                yield leaf, ending != DRAWING_GOES_ON
            at += len(frame) + 4


def _leaf(body: bytes, before: Head, opens: bool, coder: np.ndarray, memory: np.ndarray) -> Leaf:
    stream = io.BytesIO(body)
    mask, changes = read_varint(stream), {}
    if mask >> len(FIELDS):
        raise ValueError("a head has an unknown field")
    for place in range(mask.bit_length()):
        if mask >> place & 1:
            value = read_value(stream, getattr(before, FIELDS[place]))
            changes[FIELDS[place]] = msgspec.convert(value, _TYPES[place])
    head = msgspec.structs.replace(before, **changes)
    if not (FINEST <= head.tolerance <= COARSEST and min(head.pitches, default=1) > 0):
        raise ValueError("a tolerance or pitch is out of range")
    room = min(FREE_ITEMS + ITEMS_A_BYTE * len(body), MOST_ITEMS)
    strokes = np.empty((min(room, USUAL_ITEMS), COLUMNS), np.int64)
    pieces, knots = np.empty((room, 7), np.int64), np.empty((room, 3), np.int64)
    data, table = np.frombuffer(bytearray(stream.read()), np.uint8), np.array((0.0, *head.pitches))
    *counts, size = code_strokes(
        coder, memory, data, strokes, pieces, knots, table, len(head.styles), head.tolerance
    )
    if size < 0 or sum(counts) > room:
        raise ValueError("a frame's numbers are out of range")
    strokes = strokes[: counts[0]].copy()
    gridded = Gridded(
        strokes, pieces[: counts[1]].copy(), knots[: counts[2]].copy(), table[strokes[:, PITCH]]
    )
    styles = None
    if head.styles:
        known = [None, *(_style(fields) for fields in head.styles)]
        styles = [known[number] for number in strokes[:, STYLE].tolist()]
    remarks = (
        msgspec.json.decode(head.remarks, type=dict[int, dict[str, Any]]) if head.remarks else {}
    )
    return Leaf(head, gridded, styles, remarks, opens)


def _style(fields: tuple[Any, ...]) -> Style:
    return msgspec.convert(dict(zip(Style.__struct_fields__, fields, strict=False)), Style)
