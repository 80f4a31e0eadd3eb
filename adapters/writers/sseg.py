"""Packed ink. Workers round it to whole numbers, and one coder then runs over the whole file."""

from collections.abc import Iterable
from typing import IO

from stream_seg.adapters.writers import WriteOptions, as_bytes
from stream_seg.codec.batches import leaves_of
from stream_seg.codec.frames import write_frames
from stream_seg.codec.leaves import Leaf
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.segmented import SegmentedBatch


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterable[Leaf]:
    return leaves_of(batch)


def write(rendered: Iterable[Leaf], file: IO[bytes], options: WriteOptions) -> None:
    write_frames(rendered, file)


def pack(drawings: Iterable[SegmentedDrawing] | SegmentedDrawing) -> bytes:
    """The bytes of a .sseg file that holds these drawings."""
    return as_bytes([drawings] if isinstance(drawings, SegmentedDrawing) else drawings, "sseg")
