"""Recordings in, drawings out. Each format is a module with `read(source)`, loaded on first use."""

import io
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import IO, Any

from stream_seg.adapters.readers import formats, json_text
from stream_seg.adapters.readers.folders import find_recordings
from stream_seg.adapters.readers.options import DEFAULTS, ReadOptions
from stream_seg.adapters.readers.source import OnDamage, Source, refuse, rewound
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch, batched

__all__ = ["Part", "ReadOptions", "find_recordings", "iter_drawings", "read", "split"]

STANDARD_INPUT = "-"
# About a tenth of a second's work: enough to hide the cost of handing it to a worker.
PART_BYTES = 2**20


def read(
    path: str | os.PathLike[str] | Any,
    *,
    resolution: float | None = None,
    columns: str | None = None,
    y_up: bool | None = None,
    on_damage: OnDamage = refuse,
) -> list[Drawing]:
    """The drawings in a file, in a folder, on standard input ("-"), or in a data frame.

    `resolution` is units per millimetre, for ink that does not state its own. `columns` names a
    table's columns in order, such as "x,y,-,pressure". `y_up` overrides the direction of y.
    Damage raises ValueError with its place. Given `on_damage`, that error is passed to it
    instead, and the ink that is sound is returned.
    """
    options: dict[str, Any] = {"resolution": resolution, "columns": columns, "y_up": y_up}
    return list(iter_drawings(path, on_damage=on_damage, **options))


def iter_drawings(
    path: str | os.PathLike[str] | Any, *, on_damage: OnDamage = refuse, **options: Any
) -> Iterator[Drawing]:
    """Like `read`, a drawing at a time."""
    checked = ReadOptions(**options)
    if not isinstance(path, str | bytes | os.PathLike):
        from stream_seg.adapters.readers import frame

        for batch in frame.read(path, checked, on_damage):
            yield from checked.applied(batch, has_columns=True).drawings()
        return
    for name in _names(os.fsdecode(path)):
        try:
            yield from Part(name, 0, checked).drawings(on_damage)
        except ValueError as error:
            on_damage(error)


@dataclass(frozen=True, slots=True)
class Part:
    """A file, or a run of its lines, that any process which can open the file can read.

    Damage that costs only a record, page or row goes to `on_damage`, and reading carries on.
    A `ValueError` is raised for damage that nothing can follow.
    """

    path: str
    size: int
    """In bytes; 0 for a pipe."""
    options: ReadOptions = DEFAULTS
    start: int | None = None
    """Where a run of Quick, Draw! lines begins; None for a whole file."""
    first_line: int = 1

    def drawings(self, on_damage: OnDamage = refuse) -> Iterator[Drawing]:
        for ink in self._ink(on_damage):
            yield from ink.drawings() if isinstance(ink, InkBatch) else [ink]

    def batches(self, on_damage: OnDamage = refuse) -> Iterator[InkBatch]:
        """The same ink as arrays."""
        return batched(self._ink(on_damage))

    def _ink(self, on_damage: OnDamage) -> Iterator[Drawing | InkBatch]:
        piped = self.path == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if piped else open(self.path, "rb") as stream:
            source = Source(self.path, stream, b"", self.options, self.first_line, on_damage)
            if self.start is None:
                head = _head(stream)
                source = replace(source, stream=rewound(head, stream), head=head)
                format = formats.recognise(head, self.path)
                if len(head) < formats.HEAD_BYTES and not head.removeprefix(BOM_UTF8).strip():
                    raise source.error(None, "is empty")
            else:
                stream.seek(self.start)
                source = replace(source, stream=io.BytesIO(stream.read(self.size)))
                format = "quickdraw"
            found, has_columns = formats.read(format, source), format in formats.WITH_COLUMNS
            if self.options != DEFAULTS:
                found = (self.options.applied(batch, has_columns) for batch in batched(found))
            yield from found


def split(path: str | os.PathLike[str], options: ReadOptions = DEFAULTS) -> Iterator[Part]:
    """Parts whose drawings, in order, are those of `iter_drawings`.

    Only files with a drawing a line are cut. A pipe's part must be read in this process.
    """
    for name in _names(path):
        regular = name != STANDARD_INPUT and os.path.isfile(name)
        whole = Part(name, os.path.getsize(name) if regular else 0, options)
        yield from _cut(whole) if whole.size > PART_BYTES else [whole]


def _names(path: str | os.PathLike[str]) -> list[str]:
    return [*map(str, find_recordings([path]))] if os.path.isdir(path) else [os.fspath(path)]


def _cut(whole: Part) -> Iterator[Part]:
    with open(whole.path, "rb") as stream:
        head = _head(stream)
        if formats.recognise(head, whole.path) != "quickdraw" or json_text.is_indented(head):
            yield whole
            return
        start = stream.seek(0)
        for line, block in Source(whole.path, stream).blocks(PART_BYTES):
            yield replace(whole, size=len(block), start=start, first_line=line)
            start += len(block)


def _head(stream: IO[bytes]) -> bytes:
    """Enough to recognise a format, without waiting on a pipe once a whole record has come."""
    head = stream.readline(formats.HEAD_BYTES)
    if head.startswith(b"{") and head.rstrip().endswith(b"}"):
        return head
    return head + stream.read(formats.HEAD_BYTES - len(head))
