"""From batches of drawings to a packed file."""

import math
from collections.abc import Iterable
from typing import IO, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from stream_seg.codec.encoder import NO_GRID, NO_STYLES, STILL_OPEN, Encoder, Written
from stream_seg.codec.frames import MOST_BYTES, FrameWriter
from stream_seg.codec.heads import (
    NO_FRAME,
    PAPER,
    SETTINGS,
    Head,
    read_frame,
    remark_on,
    spell_head,
    style_fields,
)
from stream_seg.codec.strokes import FREE_ITEMS, ITEMS_A_BYTE, MOST_ITEMS
from stream_seg.ink.chains import Chains
from stream_seg.ink.drawing import Style, legible
from stream_seg.ink.segmented import SegmentedBatch

_NO_CHAINS = Chains.of([])


def write_packed(batches: Iterable[SegmentedBatch], file: IO[bytes]) -> None:
    """The bytes are the same however the drawings were batched. Samples play no part."""
    packer = None
    for batch in batches:
        version = 1 if batch.shared.place is None else 2
        if packer is None or version > packer.frames.version:
            if packer:
                packer.close()
            packer = _Packer(file, version)
        packer.add(batch)
    (packer or _Packer(file, 1)).close()


def padded(body: bytes, items: int) -> bytes:
    return body.ljust(math.ceil((items - FREE_ITEMS) / ITEMS_A_BYTE), b"\0")


def _common_head(batch: SegmentedBatch) -> Head:
    shared, settings = batch.shared, batch.settings or {}
    fields = {name: getattr(shared, name) for name in PAPER}
    fields |= {name: settings.get(name) for name in SETTINGS}
    fields = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    return Head(**fields, place=shared.place and msgspec.json.encode(shared.place).decode())


class _Packer:
    """One file. Its last frame stays open, since the next batch may go on with that drawing."""

    def __init__(self, file: IO[bytes], version: int) -> None:
        self.frames, self._encoder = FrameWriter(file, version), Encoder()
        self._head = self._before = Head()
        self._opens = self._is_open = self._is_checked = False
        """Whether the frame opens a drawing, that may go on, and this batch's paper is sound."""
        self._numbers: dict[Style | None, int] = {None: 0}
        self._styles: list[tuple[Any, ...]] = [()]
        self._remarks: list[dict[str, Any]] = []
        """For each stroke of the open frame."""

    def add(self, batch: SegmentedBatch) -> None:
        ink, common = batch.ink, _common_head(batch)
        styles = np.array([*map(self._number, ink.styles)]) if ink.styles else NO_STYLES
        remarks = [*map(remark_on, batch.stored)] if batch.stored else [{}] * len(batch.chains)
        firsts, tolerances, free = (
            ink.firsts.tolist(),
            ink.tolerances.tolist(),
            common.joints == "free",
        )
        if ink.first_stroke == 0:
            self._close_frame()
        self._is_checked = False
        for at, (id, label, tolerance) in enumerate(
            zip(ink.ids, ink.labels, tolerances, strict=True)
        ):
            if not self._is_open:
                names = {"id": legible(id), "label": label and legible(label)}
                self._head, self._opens = replace(common, tolerance=tolerance, **names), True
            self._is_open, first, end = at == len(ink.ids) - 1, firsts[at], firsts[at + 1]
            while True:
                written = self._encoder.write(
                    batch.chains, styles, (first, end), tolerance, free, not self._is_open
                )
                next, size = written[:2]
                if size == NO_GRID:
                    number = next - firsts[at] + ink.first_stroke
                    raise ValueError(
                        f"drawing {id}, stroke {number}: no grid can hold its segments"
                    )
                self._remarks += remarks[first:next]
                if size != STILL_OPEN:
                    self._add_frame(written)
                if (first := next) == end:
                    break

    def close(self) -> None:
        self._close_frame()
        self.frames.close()

    def _number(self, style: Style | None) -> int:
        if (number := self._numbers.setdefault(style, len(self._styles))) == len(self._styles):
            assert style is not None
            self._styles.append(style_fields(style))
        return number

    def _close_frame(self) -> None:
        if self._is_open:
            self._add_frame(self._encoder.write(_NO_CHAINS, NO_STYLES, (0, 0), 1.0, False, True))
        self._is_open = False

    def _add_frame(self, written: Written) -> None:
        (_, size, items, pitches, styles), head, encoder = written, self._head, self._encoder
        if pitches or styles:
            spacings, numbers = encoder.tables[:, 1 : max(pitches, styles) + 1].tolist()
            listed = tuple([self._styles[int(number)] for number in numbers[:styles]])
            head = replace(head, pitches=tuple(spacings[:pitches]), styles=listed)
        told = head
        if any(self._remarks):
            remarks = {at: remark for at, remark in enumerate(self._remarks) if remark}
            told = replace(head, remarks=msgspec.json.encode(remarks).decode())
        try:
            spelt = spell_head(told, self._before)
            # Write nothing that cannot be read.
            if not self._is_checked or head.styles != self._before.styles:
                read_frame(spelt, NO_FRAME._replace(head=self._before), self.frames.version)
        except (TypeError, ValueError) as error:
            raise ValueError(f"drawing {head.id}: its name, page or styles: {error}") from None
        if len(spelt) + size > MOST_BYTES or items > MOST_ITEMS:
            raise ValueError(f"drawing {head.id}: it has a stroke that is too large to pack")
        self.frames.add(padded(spelt + encoder.data.data[:size], items), self._opens)
        self._before, self._remarks, self._opens, self._is_checked = head, [], False, True
