"""Finding the recordings in a folder, among a data set's notes, tables and pictures."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from stream_seg.adapters.readers import formats
from stream_seg.adapters.readers.source import decoded

# Formats whose beginning other files share, and what an ink file has besides.
_HALLMARKS = {
    "inkml": rb"InkML|<(?:\w+:)?ink[\s>]",
    "json_ink": rb'(?is)"(?:strokes|points|drawing|x)"\s*:\s*\[|"freedraw"|'
    rb'"\w*x"\s*:[^{}]{1,200}"\w*y"\s*:[^{}]{1,400}\}[\s,]*[{\]]|\A\s*(?:\[\s*){2,}-?\d',
    "study": rb'\bstrokes\b|[,;\t."]x[,;\t"]|\[\s*[\[(]\s*[-\d\[(]',
    "unipen": rb"(?:^|[\r\n])\.(?:SEGMENT|PEN_DOWN|INCLUDE)\s",
}
_INCLUDE = re.compile(rb"^\.INCLUDE\s+(\S+)", re.MULTILINE)
_PROSE = re.compile(r"(?i)(?:read.?me|licen[cs]e|copying|changelog)(?:\.txt)?$|.*\.(?:md|rst)$")
_DATA = (".csv", ".tsv", ".json", ".xml", ".txt")
_NAMES_SHOWN = 3


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, each folder replaced by the recordings below it in order of name."""
    found: list[Path] = []
    for path in map(Path, paths):
        found += _in_folder(path) if path.is_dir() else [path]
    return found


def _in_folder(folder: Path) -> list[Path]:
    recordings: list[Path] = []
    others: list[Path] = []
    included: set[Path] = set()
    for path in sorted(_files(folder)):
        try:
            with path.open("rb") as stream:
                head = stream.read(formats.HEAD_BYTES)
        except OSError:
            recordings.append(path)  # so that reading it reports why, and the rest go on
            continue
        format = formats.recognise(head, path.name)
        if format == "unipen":
            included.update(_includes(path, head))
        if format == "remarkable_notebook":
            included.update(page.resolve() for page in path.with_suffix("").glob("*.rm"))
        (recordings if _holds_ink(path, head, format) else others).append(path)
    if included:
        recordings, others = (
            [path for path in paths if path.resolve() not in included]
            for paths in (recordings, others)
        )
    if not recordings:
        raise ValueError(f"{folder}: no recordings in this folder")
    if others:
        names = ", ".join(path.name for path in others[:_NAMES_SHOWN])
        more = f" and {len(others) - _NAMES_SHOWN} more" if others[_NAMES_SHOWN:] else ""
        logging.getLogger("stream_seg").info("%s: no ink found in %s%s", folder, names, more)
    return recordings


def _files(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        # Xournal++ keeps the previous save of a document under its name and a tilde.
        yield from (path for path in paths if path.is_file() and not path.name.endswith("~"))


def _holds_ink(path: Path, head: bytes, format: str) -> bool:
    """Whether it is a recording or was one before it was damaged, which reading it will report."""
    suffix = path.suffix.lower()
    if formats.segmented(head) or (_PROSE.match(path.name) and format != "obsidian"):
        return False
    if name := formats.unread(head):
        return name in formats.UNREAD_INK
    if format == "remarkable_notebook":
        return any(path.with_suffix("").glob("*.rm"))
    if suffix in formats.EXTENSIONS:
        return True
    if suffix in _DATA and (not head.strip() or bytes(4) in head):
        return bool(head) or suffix in (".csv", ".tsv")
    text = head.replace(b"\0", b"")  # so that UTF-16 is reported, not passed over
    if format in _HALLMARKS:
        ink_may_follow = format == "unipen" and len(head) == formats.HEAD_BYTES  # a long lexicon
        return ink_may_follow or re.search(_HALLMARKS[format], text) is not None
    if format != "table":
        return format not in ("archive", "svg")
    from stream_seg.adapters.readers.table_layout import looks_like_samples

    lines = decoded(text).lstrip("\N{BYTE ORDER MARK}").splitlines()
    return suffix in (".csv", ".tsv", ".tab", ".txt", ".dat", "") and looks_like_samples(lines)


def _includes(path: Path, head: bytes) -> Iterator[Path]:
    from stream_seg.adapters.readers.unipen_text import find_include

    for name in _INCLUDE.findall(head):
        with suppress(ValueError):  # reading the file reports it
            found = find_include(name.decode(errors="replace"), path)
            if found and found != path.resolve():
                yield found
