"""Packed documents: Xournal++'s gzip and zip files, and reMarkable's zip of a notebook."""

import gzip
import io
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from stream_seg.adapters.readers import formats, remarkable, xournal
from stream_seg.adapters.readers.source import MAX_BYTES, Source
from stream_seg.ink.drawing import Drawing

# zipfile raises RuntimeError for a password, and ValueError for some broken offsets.
_DAMAGE = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError)
_NO_INK = "holds no Xournal++ or reMarkable ink; unpack other files first"


class _Field(msgspec.Struct):
    value: str | int = ""


class _Entry(msgspec.Struct):
    id: str
    idx: _Field = msgspec.field(default_factory=_Field)
    """Pages are in the alphabetical order of these."""
    deleted: _Field = msgspec.field(default_factory=_Field)


class _Entries(msgspec.Struct):
    pages: list[_Entry] | None = None


class _Index(msgspec.Struct):
    """A reMarkable notebook's `.content` file."""

    cPages: _Entries | None = None
    pages: list[str] | None = None
    orientation: str | None = None
    fileType: str | None = None


def read(source: Source) -> Iterator[Drawing]:
    packed = source.data()
    if not packed.startswith(b"PK"):
        return _document(source, _gunzip(source, packed))
    try:
        archive = zipfile.ZipFile(io.BytesIO(packed))
    except _DAMAGE as error:
        raise source.error(None, f"cannot be unpacked: {error}") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise source.too_large()
    if "content.xml" in archive.namelist():
        return _document(source, _unzip(source, archive, "content.xml"))
    return _notebooks(source, archive)


def _holding(source: Source, data: bytes) -> Source:
    return replace(source, stream=io.BytesIO(data), head=b"")


def _document(source: Source, data: bytes) -> Iterator[Drawing]:
    """Xournal++'s document, or a lone reMarkable page that was compressed."""
    kind = formats.recognise(data[: formats.HEAD_BYTES])
    if kind not in ("xournal", "remarkable"):
        raise source.error(None, _NO_INK)
    return (xournal if kind == "xournal" else remarkable).read(_holding(source, data))


def _gunzip(source: Source, packed: bytes) -> bytes:
    stream, whole = gzip.GzipFile(fileobj=io.BytesIO(packed)), io.BytesIO()
    try:
        while whole.tell() <= MAX_BYTES and whole.write(stream.read1(2**20)):
            pass
    except EOFError:  # what came before a cut is sound; after other damage, nothing is sure
        source.damaged(None, "cannot be unpacked whole: it ends early")
    except _DAMAGE as error:
        raise source.error(None, f"cannot be unpacked: {error}") from None
    if whole.tell() > MAX_BYTES:
        raise source.too_large()
    return whole.getvalue()


def _unzip(source: Source, archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    try:
        # Only with these methods, and a size, does zipfile stop where the archive says.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is compressed by a method other than deflate")
        return archive.open(member).read(member.file_size)
    except _DAMAGE as error:
        raise source.error(None, f"cannot be unpacked: {error}") from None


def _notebooks(source: Source, archive: zipfile.ZipFile) -> Iterator[Drawing]:
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for name in archive.namelist():
        path = PurePosixPath(name)
        if path.suffix == ".rm" and not path.name.startswith("."):
            folders[str(path.parent)][path.stem] = name
    if not folders:
        raise source.error(None, _NO_INK)
    for folder, files in folders.items():
        index = _index(source, archive, f"{folder}.content")
        shown = _shown(index, list(files))
        left_out = Counter({"deleted page": len(files) - len(shown)})
        for stem in shown:
            page = replace(source, name=f"{source.name}:{stem}")
            try:
                page = _holding(page, _unzip(page, archive, files[stem]))
                (drawing,) = remarkable.read(page, index.orientation == "landscape")
            except ValueError as error:
                source.on_damage(error)
                continue
            left_out.update(drawing.left_out, background=int(index.fileType in ("pdf", "epub")))
            yield replace(drawing, source=source.name, left_out=dict(+left_out))
            left_out.clear()
        if not shown:
            yield source.drawing([], unit="mm", left_out=dict(left_out))


def _index(source: Source, archive: zipfile.ZipFile, name: str) -> _Index:
    try:
        archive.getinfo(name)
        return msgspec.json.decode(_unzip(source, archive, name), type=_Index)
    except KeyError:
        pass
    except (ValueError, RecursionError):
        source.damaged(None, f"its index, {name!r}, is damaged, so deleted pages may be shown")
    return _Index()


def _shown(index: _Index, stems: list[str]) -> list[str]:
    """Of the pages that have a file, those that the notebook shows, in its order."""
    if index.cPages and index.cPages.pages:
        entries = sorted(index.cPages.pages, key=lambda entry: str(entry.idx.value))
        ids = [entry.id for entry in entries if not entry.deleted.value]
    elif index.pages:
        # Older exports name a page's file by its place in the list.
        named = not {*index.pages}.isdisjoint(stems)
        ids = index.pages if named else [*map(str, range(len(index.pages)))]
    else:
        return sorted(stems, key=lambda stem: int(stem) if re.fullmatch("[0-9]{1,9}", stem) else -1)
    return [*filter({*stems}.__contains__, dict.fromkeys(ids))]
