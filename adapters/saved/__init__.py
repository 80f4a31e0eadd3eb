"""Ink that is segmented already, read back: packed files and saved events."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path
from typing import IO

from stream_seg.adapters.readers import STANDARD_INPUT, formats
from stream_seg.adapters.readers.source import OnDamage, Source, refuse, rewound
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.segmented import SegmentedBatch

HEAD_BYTES = 4096
SEALED_BYTES, OVERHEAD_BYTES, MOST_OVERHEAD = 1 << 15, 45, 0.04
"""A file so large is left as it is; a small one costs about so much more than its ink."""


def load(path: str | os.PathLike[str], *, on_damage: OnDamage = refuse) -> list[SegmentedDrawing]:
    """The drawings in a .sseg file, in saved events, or in a folder of them.

    Damage raises ValueError with its place. Given `on_damage`, that error is passed to it
    instead, and the drawings that are sound are returned.
    """
    names = find_saved(path) if os.path.isdir(path) else [path]
    batches = (SavedFile.at(name).batches(on_damage) for name in names)
    return [drawing for of_file in batches for drawing in _drawings(of_file, on_damage)]


def unpack(data: bytes, *, on_damage: OnDamage = refuse) -> list[SegmentedDrawing]:
    """Like `load`, from the bytes of such a file."""
    return _drawings(_batches(io.BytesIO(data), "packed ink", on_damage, False), on_damage)


def extended(file: bytes, more: SegmentedDrawing) -> bytes:
    """A packed file with more strokes, which join its last drawing if name and settings agree.

    They are added as a file of their own. Now and then the last few are packed again as one.
    """
    from stream_seg.adapters.writers.sseg import pack
    from stream_seg.codec.frames import read_frames

    file += pack(more)
    starts = [at for at, opens_file, *_ in read_frames(io.BytesIO(file)) if opens_file]
    parts = reversed([*pairwise([*starts, len(file)])])
    loose = [*takewhile(lambda part: part[1] - part[0] < SEALED_BYTES, parts)]
    overhead = (len(loose) - 1) * (OVERHEAD_BYTES + len(more.batch.ids[0]))
    if overhead <= MOST_OVERHEAD * min(len(file), SEALED_BYTES):
        return file
    return file[: loose[-1][0]] + pack(unpack(file[loose[-1][0] :]))


def _drawings(batches: Iterator[SegmentedBatch], on_damage: OnDamage) -> list[SegmentedDrawing]:
    drawings: list[SegmentedDrawing] = []
    try:
        for batch in batches:
            drawings += SegmentedDrawing.each(batch)
    except ValueError as error:
        on_damage(error)
    return drawings


def find_saved(folder: str | os.PathLike[str]) -> list[Path]:
    """The packed files and saved events below a folder, in order of name."""
    below = sorted(path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    shown = (Path(folder, path) for path in below if "/." not in f"/{path.as_posix()}")
    if found := list(filter(is_saved, shown)):
        return found
    raise ValueError(f"{folder}: no packed ink or saved events in this folder")


def is_saved(path: Path) -> bool:
    if path.suffix.lower() == ".sseg":
        return True
    with path.open("rb") as stream:
        return formats.segmented(stream.read(HEAD_BYTES)) is not None


@dataclass(frozen=True, slots=True)
class SavedFile:
    """Like the readers' `Part`. It can only be read from its start."""

    path: str
    size: int
    in_passages: bool = False
    """Whether a long drawing may come a few strokes at a time."""
    start: None = None

    @classmethod
    def at(cls, path: str | os.PathLike[str], in_passages: bool = False) -> "SavedFile":
        name = os.fspath(path)
        regular = name != STANDARD_INPUT and os.path.isfile(name)
        return cls(name, os.path.getsize(name) if regular else 0, in_passages)

    def batches(self, on_damage: OnDamage = refuse) -> Iterator[SegmentedBatch]:
        piped = self.path == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if piped else open(self.path, "rb") as stream:
            yield from _batches(stream, self.path, on_damage, self.in_passages)


def _batches(
    stream: IO[bytes], name: str, on_damage: OnDamage, in_passages: bool
) -> Iterator[SegmentedBatch]:
    head = stream.read(HEAD_BYTES)
    kind, source = formats.segmented(head), Source(name, rewound(head, stream), on_damage=on_damage)
    if kind == "sseg":
        from stream_seg.codec.unpacking import packed_batches

        yield from packed_batches(source.stream, name, in_passages)
    elif kind == "events":
        from stream_seg.adapters.saved.events import event_batches

        yield from event_batches(source)
    else:
        cause = "it is neither packed ink nor saved events; for a recording, use `segment`"
        raise source.error(None, cause if head else "is empty")
