"""A packed page, with the strokes and erasers that a pen has added to it."""

import logging
import math
from itertools import groupby
from typing import Any

import numpy as np
from msgspec.structs import replace

from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.adapters.saved import extended, unpack
from stream_seg.adapters.saved.cutting import cut
from stream_seg.adapters.writers.sseg import pack
from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.ink.drawing import Drawing, Stroke, Style
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.tolerance import Tolerance
from stream_seg.live.protocols import Feed
from stream_seg.live.records import Mark, Terms, drawing_id, ink_of, scaled
from stream_seg.live.samples import Sample

_log = logging.getLogger("stream_seg")


def with_marks(file: bytes, marks: list[Mark]) -> bytes:
    """`file` may be empty. If it is damaged, that raises ValueError."""
    for _, run in groupby(marks, _making):
        file = _with_sound(file, [*run])
    return file


def _making(mark: Mark) -> tuple[Feed, dict[str, Any]]:
    return replace(mark.terms.feed, style=None), mark.terms.settings


def _with_sound(file: bytes, marks: list[Mark]) -> bytes:
    """A stroke that cannot be packed must not keep out the others."""
    try:
        return _with_alike(file, marks)
    except ValueError as error:
        if half := len(marks) // 2:
            return _with_sound(_with_sound(file, marks[:half]), marks[half:])
        if file:
            unpack(file)  # in case the fault is the file's
        _log.warning("pen %.100r: a stroke is not stored: %.300s", marks[0].pen, error)
        return file


def _with_alike(file: bytes, marks: list[Mark]) -> bytes:
    ink = [_ink(mark) for mark in marks if mark.terms.eraser_width or not mark.terms.erases]
    if file and (erasers := [(each, math.inf) for each in ink if isinstance(each, Eraser)]):
        file = pack([cut(drawing, erasers) for drawing in unpack(file)])
    if not (strokes := erased(ink)):
        return file
    pen, page, feed, settings = marks[0].pen, marks[0].page, *_making(marks[0])
    paper: dict[str, Any] = {"y_up": feed.y_up, "page": feed.page, "background": feed.background}
    drawing = Drawing(drawing_id(pen, page), strokes, "", feed.label, feed.unit_of_events, **paper)
    settings = dict(settings)
    batch = Tolerance.parse(settings.pop("tolerance")).applied(InkBatch.of(drawing))
    # Packing fits the tracks itself.
    return extended(file, SegmentedDrawing.of(segment_ink(batch, tracks=(), jobs=1, **settings)))


def _ink(mark: Mark) -> Stroke | Eraser:
    rows = scaled(mark.ink, mark.terms.feed)
    if mark.terms.erases:
        return Eraser(rows[:, :2], mark.terms.eraser_width)
    time, pressure, width = rows.T[2:]
    varies = np.fmin.reduce(width) < np.fmax.reduce(width)
    return Stroke(rows[:, :2], time, pressure, width if varies else None, mark.terms.feed.style)


def warm_up() -> None:
    """Compile or load every kernel that a page can need."""
    terms = Terms(Feed(style=Style(width=0.5)), {"tolerance": 0.01, "grid": True})
    ink = ink_of(Sample(math.cos(k / 10), math.sin(k / 10), k, k % 2) for k in range(40))
    file = with_marks(b"", [Mark("", None, terms, ink)])
    with_marks(file, [Mark("", None, replace(terms, erases=True), ink_of([Sample(1, 0)]))])
