"""What a frame says besides its strokes. It spells only what differs from the frame before."""

import io
from itertools import compress, count
from operator import ne
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from stream_seg.codec.values import read_value, read_varint, spell, varint
from stream_seg.ink.drawing import Place, Style
from stream_seg.ink.events import Ending, ShapeEvent, from_dict
from stream_seg.ink.segmented import Stored

FINEST, COARSEST = 1e-280, 1e280
SETTINGS = ("models", "tradeoff", "effort", "joints", "keep")
PAPER = ("unit", "y_up", "page", "background")


class Head(msgspec.Struct, frozen=True, gc=False):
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
    tradeoff: float | None = 0.95
    place: str | None = None
    """As JSON. It came with version 2."""

    def paper(self) -> dict[str, Any]:
        """As a `Drawing` has it."""
        place = None if self.place is None else msgspec.json.decode(self.place, type=Place)
        return {name: getattr(self, name) for name in PAPER} | {"place": place}

    def is_of(self, other: "Head") -> bool:
        """Whether the two may be of one drawing."""
        return replace(self, pitches=other.pitches, styles=other.styles) == other


FIELDS = Head.__struct_fields__
FIELDS_OF_VERSION = {1: len(FIELDS) - 1, 2: len(FIELDS)}
_TYPES = [field.type for field in msgspec.structs.fields(Head)]


class Frame(NamedTuple):
    head: Head
    """Without its remarks."""
    pitches: np.ndarray
    """Those of the head, after a zero."""
    styles: list[Style]
    remarks: dict[int, Stored]
    """By a stroke's place in the frame."""
    data: bytes
    """The coded strokes."""
    size: int
    """Of those and the head."""


NO_FRAME = Frame(Head(), np.zeros(1), [], {}, b"", 0)


def spell_head(head: Head, before: Head) -> bytes:
    mask, spelt = 0, b""
    values, earlier = astuple(head), astuple(before)
    for place in compress(count(), map(ne, values, earlier)):
        mask, spelt = mask | 1 << place, spelt + spell(values[place], earlier[place])
    return varint(mask) + spelt


def style_fields(style: Style) -> tuple[Any, ...]:
    fields = astuple(style)
    while fields and fields[-1] is None:
        fields = fields[:-1]
    return fields


def remark_on(stored: Stored | None) -> dict[str, Any]:
    """What saved events said of a stroke. Shapes that samples could give are not worked out."""
    fields = stored.shape.to_dict() if stored and stored.shape else {}
    return fields | {"ended": stored.ended} if stored and stored.ended != "pen_up" else fields


def read_frame(body: bytes, before: Frame, version: int) -> Frame:
    """Raises ValueError, or EOFError if the head is cut short."""
    stream, (head, pitches, styles) = io.BytesIO(body), before[:3]
    mask, changes = read_varint(stream), {}
    if mask >> FIELDS_OF_VERSION[version]:
        raise ValueError("a head has a field that it may not have")
    while mask:
        place, mask = (mask & -mask).bit_length() - 1, mask & mask - 1
        value = read_value(stream, getattr(head, FIELDS[place]))
        changes[FIELDS[place]] = msgspec.convert(value, _TYPES[place])
    remarks = changes.pop("remarks", None)
    head = replace(head, **changes)
    if not (FINEST <= head.tolerance <= COARSEST and min(changes.get("pitches") or [1]) > 0):
        raise ValueError("a tolerance or pitch is out of range")
    if "pitches" in changes:
        pitches = np.array((0.0, *head.pitches))
    if "styles" in changes:
        named = (zip(Style.__struct_fields__, fields, strict=False) for fields in head.styles)
        styles = [msgspec.convert(dict(fields), Style) for fields in named]
    if "place" in changes:
        head.paper()
    return Frame(
        head, pitches, styles, _stored(remarks) if remarks else {}, stream.read(), len(body)
    )


def _stored(remarks: str) -> dict[int, Stored]:
    stored = {}
    for at, fields in msgspec.json.decode(remarks, type=dict[int, dict[str, Any]]).items():
        told = from_dict(fields | {"event": "shape", "drawing": "", "stroke": 0})
        ended: Any = msgspec.convert(fields.get("ended", "pen_up"), Ending)
        stored[at] = Stored(told.shape if isinstance(told, ShapeEvent) else None, None, ended)
    return stored
