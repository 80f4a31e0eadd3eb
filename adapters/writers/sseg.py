"""Packed ink. One coder runs over the whole file, and stores the segments that it is given."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

from stream_seg.adapters.writers import WriteOptions, as_bytes
from stream_seg.codec.packing import write_packed
from stream_seg.engine.settings import Settings, suits_grid
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.segmented import SegmentedBatch


def settings_for(chosen: Mapping[str, Any]) -> dict[str, Any]:
    return {**chosen, "grid": suits_grid(Settings(tolerance=1, **chosen).models)}


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterable[SegmentedBatch]:
    return [batch]


def write(rendered: Iterable[SegmentedBatch], file: IO[bytes], options: WriteOptions) -> None:
    write_packed(rendered, file)


def pack(drawings: Iterable[SegmentedDrawing] | SegmentedDrawing) -> bytes:
    """The bytes of a .sseg file that holds these drawings."""
    return as_bytes([drawings] if isinstance(drawings, SegmentedDrawing) else drawings, "sseg")
