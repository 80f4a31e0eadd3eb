"""Packed documents: gzip of Xournal++ or SVG, and the zip of a Xournal++ or reMarkable notebook."""

import gzip
import io
import zipfile
from collections.abc import Iterator

from stream_seg.adapters.documents import ZIP_DAMAGE, unzipped
from stream_seg.adapters.readers import formats, remarkable_notebook, xournal
from stream_seg.adapters.readers.source import MAX_BYTES, Source
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch

_NO_INK = "holds no Xournal++ or reMarkable ink; unpack other files first"


def read(source: Source) -> Iterator[Drawing | InkBatch]:
    packed = source.data()
    if packed.startswith(b"PK"):
        return _zipped(source, packed)
    data = _gunzip(source, packed)
    kind = formats.recognise(data[: formats.HEAD_BYTES])
    if kind not in ("xournal", "remarkable", "svg"):
        raise source.error(None, _NO_INK)
    return formats.read(kind, source.holding(data))


def _gunzip(source: Source, packed: bytes) -> bytes:
    stream, whole = gzip.GzipFile(fileobj=io.BytesIO(packed)), io.BytesIO()
    try:
        while whole.tell() <= MAX_BYTES and whole.write(stream.read1(2**20)):
            pass
    except EOFError:  # what came before a cut is sound; after other damage, nothing is sure
        source.damaged(None, "cannot be unpacked whole: it ends early")
    except (gzip.BadGzipFile, *ZIP_DAMAGE) as error:
        raise source.error(None, f"cannot be unpacked: {error}") from None
    if whole.tell() > MAX_BYTES:
        raise source.too_large()
    return whole.getvalue()


def _zipped(source: Source, packed: bytes) -> Iterator[Drawing]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(packed))
    except ZIP_DAMAGE as error:
        raise source.error(None, f"cannot be unpacked: {error}") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise source.too_large()

    def unzip(name: str) -> bytes:
        try:
            return unzipped(archive, name, MAX_BYTES)
        except ValueError as error:
            raise source.error(None, f"{name!r} {error}") from None

    names = archive.namelist()
    if "content.xml" in names and b"<xournal" in (content := unzip("content.xml")):
        yield from xournal.read(source.holding(content), zipped=True)
    elif notebooks := remarkable_notebook.folders(names):
        for folder, files in notebooks.items():
            yield from remarkable_notebook.drawings(source, unzip, folder, files)
    else:
        raise source.error(None, _NO_INK)
