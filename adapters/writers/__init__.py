"""Segmented drawings out. Each format is a module that fits `Writer`, loaded on first use."""

import io
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from stream_seg.adapters.writers.files import refuse_to_replace, whole_file

if TYPE_CHECKING:
    from stream_seg.ink.results import SegmentedDrawing
    from stream_seg.ink.segmented import SegmentedBatch


@dataclass(frozen=True)
class WriteOptions:
    """What a user may ask of an output. `FORMATS` says where each applies."""

    overlay: bool = False
    """Show samples, joints and model colours."""
    plain: bool = False
    """Draw thin centre lines, whatever brush the ink states."""
    over: str | os.PathLike[str] | None = None
    """The PDF that the ink was written on."""
    pen_up: str | None = None
    pen_down: str | None = None
    pen_change: str | None = None
    """The plotter's commands for these."""
    feed: float | None = None
    """In millimetres a minute."""
    size: float | None = None
    """The longer side of a plot, in millimetres."""

    def __post_init__(self) -> None:
        for name in ("feed", "size"):
            value = getattr(self, name)
            if not (value is None or (isinstance(value, Real) and 0 < float(value) < math.inf)):
                raise ValueError(f"{name} must be a number above zero (got {value!r})")
        if self.overlay and self.plain:
            raise ValueError("an overlay and plain lines are different pictures; choose one")
        if self.over is not None and (self.overlay or self.plain):
            raise ValueError("an overlay or plain lines have no pages, so --over cannot be used")


class Format(NamedTuple):
    options: tuple[str, ...] = ()
    """Those of `WriteOptions` that it heeds."""
    in_passages: bool = False
    """Whether it can take a long drawing a few strokes at a time."""
    binary: bool = False
    tracks: tuple[str, ...] = ()
    """The readings that it shows along a segment. Following the others would be wasted."""
    packs: bool = False
    """Whether ink that has its samples is first put on the grid, with tracks of its own."""


_PICTURE = ("overlay", "plain")
_EVERY_TRACK = ("time", "pressure", "width")
FORMATS = {
    "jsonl": Format(in_passages=True, tracks=_EVERY_TRACK),
    "csv": Format(in_passages=True),
    "sseg": Format(in_passages=True, binary=True, packs=True),
    "svg": Format(_PICTURE, tracks=("width",)),
    "png": Format(_PICTURE, binary=True, tracks=("width",)),
    "pdf": Format((*_PICTURE, "over"), binary=True, tracks=("width",)),
    "xopp": Format(("over",), binary=True, tracks=("width",)),
    "inkml": Format(tracks=_EVERY_TRACK),
    "dxf": Format(),
    "gcode": Format(("pen_up", "pen_down", "pen_change", "feed", "size")),
}
PICTURES = tuple(name for name, format in FORMATS.items() if "overlay" in format.options)
_OTHER_EXTENSIONS = {"ndjson": "jsonl", "nc": "gcode", "ngc": "gcode"}


class Writer(Protocol):
    """An output format, in two steps so that worker processes can take the first.

    One that suits only some settings also has `settings_for(chosen) -> dict`. Given those that the
    user chose, it returns those to segment with, or refuses them before any work starts.
    """

    def render(self, batch: "SegmentedBatch", options: WriteOptions) -> Iterable[Any]:
        """Do the work that these drawings need. Each result can be pickled."""

    def write(self, rendered: Iterable[Any], file: IO[bytes], options: WriteOptions) -> None:
        """Make one file of all that `render` gave, however the drawings were batched."""


def choose_format(
    path: str | os.PathLike[str] | None, format: str | None, options: WriteOptions
) -> str:
    """The format asked for, else the one that the path's extension names, else JSON lines."""
    if format is None:
        format = "jsonl" if path is None else Path(path).suffix.lower().lstrip(".")
        format = _OTHER_EXTENSIONS.get(format, format)
    if format not in FORMATS:
        raise ValueError(f"{path}: choose an extension or a format from {', '.join(FORMATS)}")
    for option in fields(options):
        name = option.name
        if getattr(options, name) != option.default and name not in FORMATS[format].options:
            fitting = ", ".join(key for key, other in FORMATS.items() if name in other.options)
            kind = "a picture" if name in _PICTURE else "pages" if name == "over" else "a plot"
            raise ValueError(f"--{name.replace('_', '-')} needs {kind} ({fitting}), not {format}")
    return format


def writer_for(format: str) -> Writer:
    return cast(Writer, import_module(f"{__name__}.{format}"))


def ready_for(format: str, batch: "SegmentedBatch") -> "SegmentedBatch":
    """The batch as the format's writer is to have it."""
    if FORMATS[format].packs:
        from stream_seg.codec.whole import packable

        return packable(batch)
    return _without_conics(batch) if format == "gcode" else batch


def _without_conics(batch: "SegmentedBatch") -> "SegmentedBatch":
    """A conic takes many arcs to follow closely, and its samples only two or three."""
    from stream_seg.engine.whole_strokes import segment_ink
    from stream_seg.models.kinds import CONIC

    if not (batch.sampled and CONIC in batch.chains.rows["kind"]):
        return batch
    settings = {**(batch.settings or {}), "models": ("line", "arc"), "keep": (), "grid": False}
    return segment_ink(batch.ink, **settings)


def save(
    drawings: Iterable["SegmentedDrawing"],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    **options: Any,
) -> None:
    """Write drawings to one file, in the format that its extension names.

    The keywords are those of `WriteOptions`. The file appears whole or not at all, and never
    replaces one that the drawings were read from.
    """
    chosen = WriteOptions(**options)
    format = choose_format(path, format, chosen)

    with whole_file(path) as file:
        _write(drawings, file, format, chosen, path)


def as_bytes(drawings: Iterable["SegmentedDrawing"], format: str, **options: Any) -> bytes:
    """What `save` would write."""
    chosen, file = WriteOptions(**options), io.BytesIO()
    _write(drawings, file, choose_format(None, format, chosen), chosen)
    return file.getvalue()


def _write(
    drawings: Iterable["SegmentedDrawing"],
    file: IO[bytes],
    format: str,
    options: WriteOptions,
    path: str | os.PathLike[str] = "",
) -> None:
    from stream_seg.ink.results import in_batches  # here, so that `--help` does not wait for Numba

    writer = writer_for(format)

    def rendered() -> Iterator[Any]:
        for batch in in_batches(drawings):
            refuse_to_replace(path, [batch.shared.source])
            yield from writer.render(ready_for(format, batch), options)

    writer.write(rendered(), file, options)
