"""Segmented drawings out. Each format is a module that fits `Writer`, loaded on first use."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from stream_seg.results import SegmentedDrawing

FORMATS = ("jsonl", "svg", "png", "dxf", "csv")
PICTURES = ("svg", "png")
STREAMS = ("jsonl", "csv")
"""Formats that are written as they go, and can take a drawing a few strokes at a time."""


class Writer(Protocol):
    """An output format, in two steps so that worker processes can take the first."""

    def render(self, drawing: "SegmentedDrawing", overlay: bool) -> Any:
        """Do the work that one drawing needs. The result can be pickled."""

    def write(self, rendered: Iterable[Any], file: IO[bytes]) -> None:
        """Make one file of what `render` gave."""


def choose_format(path: str | os.PathLike[str] | None, format: str | None, overlay: bool) -> str:
    """The format asked for, else the one that the path's extension names, else JSON lines."""
    if format is None:
        format = "jsonl" if path is None else Path(path).suffix.lower().lstrip(".")
        format = "jsonl" if format == "ndjson" else format
    if format not in FORMATS:
        raise ValueError(f"{path}: choose an extension or a format from {', '.join(FORMATS)}")
    if overlay and format not in PICTURES:
        raise ValueError(f"an overlay needs a picture ({' or '.join(PICTURES)}), not {format}")
    return format


def writer_for(format: str) -> Writer:
    return cast(Writer, import_module(f"{__name__}.{format}"))


def save(
    drawings: Iterable["SegmentedDrawing"],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    overlay: bool = False,
) -> None:
    """Write drawings to one file, in the format that its extension names.

    `overlay` adds samples, joints and model colours to a picture. The file appears whole or not
    at all, and never replaces one that the drawings were read from.
    """
    writer = writer_for(choose_format(path, format, overlay))

    def rendered() -> Iterator[Any]:
        for drawing in drawings:
            refuse_to_replace(path, [drawing.drawing.source])
            yield writer.render(drawing, overlay)

    with whole_file(path) as file:
        writer.write(rendered(), file)


def refuse_to_replace(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | int]
) -> None:
    """Raise if `path` is, under any name, one of these files or file descriptors."""
    for source in inputs if os.path.isfile(path) else ():
        with suppress(OSError):
            if os.path.samefile(path, source):
                raise ValueError(f"{path}: this is one of the inputs; write to another file")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must stay one
        with open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".stream-seg-{secrets.token_hex(6)}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
