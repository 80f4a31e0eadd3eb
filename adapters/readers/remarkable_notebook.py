"""A reMarkable notebook, zipped or not: its index, its pages, and the document that they lie on."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path, PurePosixPath

import msgspec

from stream_seg.adapters import documents
from stream_seg.adapters.readers import notebook, remarkable
from stream_seg.adapters.readers.channels import page_size
from stream_seg.adapters.readers.source import MAX_BYTES, Source
from stream_seg.ink.drawing import Drawing, Place

Fetch = Callable[[str], bytes]
"""Gives one of the notebook's files by its name, or raises KeyError."""
_UNPLACED = "its document cannot be read ({}), so its pages have the size of the screen"


class _Field(msgspec.Struct, frozen=True):
    value: str | int = ""


class _Entry(msgspec.Struct):
    id: str
    idx: _Field = _Field()
    """Pages are in the alphabetical order of these."""
    deleted: _Field = _Field()
    redir: _Field = _Field(-1)
    """The document's page, from 0; −1 for a page that was put in."""


class _Entries(msgspec.Struct):
    pages: list[_Entry] | None = None


class _Index(msgspec.Struct):
    """A notebook's `.content` file."""

    cPages: _Entries | None = None
    pages: list[str] | None = None
    redirectionPageMap: list[int] | None = None
    orientation: str | None = None
    fileType: str | None = None


def folders(names: list[str]) -> dict[str, dict[str, str]]:
    """For each notebook in an archive, its pages' files by their stems."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        path = PurePosixPath(name)
        if path.suffix == ".rm" and not path.name.startswith("."):
            found[str(path.parent)][path.stem] = name
    return found


def read(source: Source) -> Iterator[Drawing]:
    """From its index, as the tablet keeps it: beside its document, and a folder of its pages."""
    index = Path(source.name)

    def fetch(name: str) -> bytes:
        if not isinstance(path := documents.find(source.name, name), Path):
            raise KeyError(name)
        if path.stat().st_size > MAX_BYTES:
            raise source.too_large()
        return path.read_bytes()

    names = sorted(f"{index.stem}/{page.name}" for page in index.with_suffix("").glob("*.rm"))
    return drawings(source, fetch, index.stem, folders(names)[index.stem])


def drawings(source: Source, fetch: Fetch, folder: str, files: dict[str, str]) -> Iterator[Drawing]:
    index, document = _index(source, fetch, f"{folder}.content"), f"{folder}.pdf"
    sizes, notes = [], []
    try:
        sizes = documents.page_sizes(fetch(document), document)
    except KeyError:
        notes = [_UNPLACED.format("it is missing")] * (index.fileType in ("pdf", "epub"))
    except ValueError as error:
        notes = [_UNPLACED.format(error)]
    shown = _shown(index, list(files), len(sizes))
    deleted = len(files.keys() - shown.keys())

    def pages() -> Iterator[tuple[Drawing, bool]]:
        for stem, under in shown.items():
            paper = page_size(*sizes[under]) if 0 <= under < len(sizes) else None
            drawing = None
            if stem in files:
                drawing = _page(source, fetch, files[stem], index.orientation == "landscape", paper)
            page = drawing or source.drawing([], unit="mm", page=paper)
            if drawing and under >= 0 and (paper or notes):
                left_out = {**page.left_out, "background": 1}
                page = replace(page, left_out=left_out, notes=(*page.notes, *notes))
            yield replace(page, place=paper and Place(document, under + 1)), bool(drawing)

    for drawing in notebook.drawings_of(pages()) if shown else [source.drawing([], unit="mm")]:
        if deleted:
            drawing = replace(drawing, left_out={"deleted page": deleted, **drawing.left_out})
        deleted = 0
        yield drawing


def _page(
    source: Source, fetch: Fetch, name: str, landscape: bool, paper: tuple[float, float] | None
) -> Drawing | None:
    page = replace(source, name=f"{source.name}:{PurePosixPath(name).stem}")
    try:
        (drawing,) = remarkable.read(page.holding(fetch(name)), landscape, paper)
    except KeyError:
        page.damaged(None, "is a link to another folder")
        return None
    except ValueError as error:
        source.on_damage(error)
        return None
    return replace(drawing, source=source.name)


def _index(source: Source, fetch: Fetch, name: str) -> _Index:
    try:
        return msgspec.json.decode(fetch(name), type=_Index)
    except KeyError:
        pass
    except (ValueError, RecursionError):
        source.damaged(None, f"its index, {name!r}, is damaged, so deleted pages may be shown")
    return _Index()


def _shown(index: _Index, stems: list[str], document_pages: int) -> dict[str, int]:
    """The stems of the notebook's pages, in order, each with the document's page under it."""
    if index.cPages and index.cPages.pages:
        entries = sorted(index.cPages.pages, key=lambda entry: str(entry.idx.value))
        kept = ((entry.id, entry.redir.value) for entry in entries if not entry.deleted.value)
        return {id: under if isinstance(under, int) else -1 for id, under in kept}
    if index.pages:
        # Older exports name a page's file by its place in the list.
        named = not {*index.pages}.isdisjoint(stems)
        ids = index.pages if named else [*map(str, range(len(index.pages)))]
        unders = (index.redirectionPageMap or range(len(ids)))[: len(ids)]
        return dict(zip_longest(ids, unders, fillvalue=-1))  # type: ignore[arg-type]
    numbers = {stem: int(stem) if re.fullmatch("[0-9]{1,9}", stem) else -1 for stem in stems}
    if min(numbers.values(), default=0) >= 0:
        numbers |= {str(number): number for number in range(document_pages)}
    return dict(sorted(numbers.items(), key=lambda item: item[1]))
