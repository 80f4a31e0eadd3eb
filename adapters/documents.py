"""The PDF that a notebook was written on: where it may be read from, and its pages' sizes."""

import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

POINTS_A_MILLIMETRE = 72 / 25.4
MOST_BYTES = 2**30
# zipfile raises RuntimeError for a password, and ValueError for some broken offsets.
ZIP_DAMAGE = (EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError)

_PDFIUM = threading.RLock()  # it may not be used by two threads at once


def find(notebook: str, name: str) -> Path | zipfile.ZipInfo | None:
    """A document that a notebook names: in the notebook's archive, or else in its folder.

    Nowhere else will do, or a stranger's notebook could have any of one's files copied out.
    """
    if Path(notebook).is_file():
        with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(notebook) as archive:
            return archive.getinfo(name)
        folder = Path(notebook).parent.resolve()
        if (path := (folder / name).resolve()).is_relative_to(folder) and path.is_file():
            return path
    return None


def content(notebook: str, found: Path | zipfile.ZipInfo) -> bytes:
    if isinstance(found, Path):
        return found.read_bytes()
    with zipfile.ZipFile(notebook) as archive:
        try:
            return unzipped(archive, found.filename, MOST_BYTES)
        except ValueError as error:
            raise ValueError(f"{notebook}: {found.filename!r} {error}") from None


def unzipped(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    member = archive.getinfo(name)
    try:
        # Only with these methods, and a size, does zipfile stop where the archive says.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is compressed by a method other than deflate")
        if member.file_size > most:
            raise ValueError(f"it is over the limit of {most >> 20} MB")
        return archive.open(member).read(member.file_size)
    except ZIP_DAMAGE as error:
        raise ValueError(f"cannot be unpacked: {error}") from None


@contextmanager
def opened(pdf: bytes, name: str) -> Iterator[Any]:
    """As PDFium's document, whose faults name it."""
    import pypdfium2  # here, since most notebooks have no document

    try:
        with _PDFIUM, pypdfium2.PdfDocument(pdf) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        raise ValueError(f"{name}: cannot be read as a PDF: {error}") from None


def page_sizes(pdf: bytes, name: str) -> list[tuple[float, float]]:
    """In millimetres, as a viewer shows each: cropped, and turned."""
    with opened(pdf, name) as document:
        sizes = map(document.get_page_size, range(len(document)))
        return [(width / POINTS_A_MILLIMETRE, high / POINTS_A_MILLIMETRE) for width, high in sizes]
