"""The pages of an output: one for each drawing, those without ink, and the document under them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from stream_seg.adapters import documents
from stream_seg.adapters.writers import sheet
from stream_seg.adapters.writers.files import refuse_to_replace
from stream_seg.ink.drawing import Inkless
from stream_seg.ink.segmented import SegmentedBatch

Box = tuple[float, float, float, float]
_SAME_SIZE = 0.99


class Document(NamedTuple):
    name: str
    notebook: str | None
    """The file that named it. None for stored ink, whose source is only a claim."""


class Page(NamedTuple):
    size: tuple[float, float] | None
    """Of the paper. Like `box`, in millimetres."""
    box: Box | None
    """The left, top, width and height that are shown. None if the ink has no true size."""
    background: str | None = None
    ink: Any = None
    """In the writer's own form."""
    document: Document | None = None
    number: int | None = None
    """The document's page under it, from 1."""
    before: tuple[Inkless, ...] = ()
    after: tuple[Inkless, ...] = ()


def page_of(batch: SegmentedBatch, at: int, box: Box, paper: str | None, ink: Any) -> Page:
    """For one of a batch's drawings, of which `box` is shown, in its own coordinates."""
    shared, sources, (x, y, width, height) = batch.shared, batch.ink.sources, box
    if shared.y_up:
        y = shared.page[1] - y - height if shared.page else 0
    page = Page(shared.page, (x, y, width, height) if shared.unit else None, paper, ink)
    if not (place := shared.place):
        return page
    notebook = (sources[at] if sources else shared.source) if batch.sampled else None
    document = None if place.document is None else Document(place.document, notebook)
    return page._replace(
        document=document, number=place.page, before=place.before, after=place.after
    )


def gather(
    rendered: Iterable[Page], over: str | os.PathLike[str] | None, output: IO[bytes]
) -> tuple[list[Page], dict[Document, bytes]]:
    """Every page in order, and those of their documents that are at hand."""
    pages = sheet.gather(page for drawn in rendered for page in _with_inkless(drawn))
    files = {Document(os.fspath(over), None): Path(over)} if over is not None else _found(pages)
    refuse_to_replace(
        getattr(output, "name", ""), [f for f in files.values() if isinstance(f, Path)]
    )
    pdfs = {key: documents.content(key.notebook or "", file) for key, file in files.items()}
    sizes = {key: documents.page_sizes(pdf, key.name) for key, pdf in pdfs.items()}
    if over is not None:
        pages = _laid_over(pages, *next(iter(sizes.items())))
    for page in pages:
        if page.document in sizes and (page.number or 0) > len(sizes[page.document]):
            raise ValueError(f"{page.document.name}: it has no page {page.number}")
    return pages, pdfs


def _found(pages: list[Page]) -> dict[Document, Any]:
    named = dict.fromkeys(page.document for page in pages if page.document)
    files = {key: key.notebook and documents.find(key.notebook, key.name) for key in named}
    return {key: file for key, file in files.items() if file}


def _with_inkless(drawn: Page) -> Iterator[Page]:
    def inkless(runs: tuple[Inkless, ...]) -> Iterator[Page]:
        for run in runs:
            blank = Page(run.size, (0, 0, *run.size), sheet.checked(run.background))
            for k in range(run.count):
                on = run.page and blank._replace(document=drawn.document, number=run.page + k)
                yield on or blank

    yield from inkless(drawn.before)
    yield drawn if drawn.number else drawn._replace(document=None)
    yield from inkless(drawn.after)


def _laid_over(pages: list[Page], over: Document, sizes: list[tuple[float, float]]) -> list[Page]:
    if len(names := {page.document.name for page in pages if page.document}) > 1:
        raise ValueError(f"--over gives one document, but the ink lies on {len(names)}")
    if not names:
        if not all(page.box for page in pages):
            raise ValueError("--over needs ink in millimetres: give --resolution (units per mm)")
        if len(pages) != len(sizes):
            raise ValueError(
                f"{over.name}: the ink does not say which pages it lies on, so it needs one for "
                f"each of the document's {len(sizes):,}, but has {len(pages):,}"
            )
        pages = [page._replace(document=over, number=n) for n, page in enumerate(pages, 1)]
    for page in pages:
        if page.size and page.number and page.number <= len(sizes):
            (width, height), stated = sizes[page.number - 1], page.size
            # A page may have been given margins, but is never smaller than the document's.
            if min(stated[0] / width, stated[1] / height) < _SAME_SIZE:
                raise ValueError(
                    f"{over.name}: its page {page.number} is {width:.0f} × {height:.0f} mm, but "
                    f"the ink was written on one of {stated[0]:.0f} × {stated[1]:.0f}"
                )
    return [page._replace(document=page.document and over) for page in pages]
