"""Ink stamped on the pages of documents, which keep their text, links and bookmarks."""

import hashlib
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import pypdfium2

from stream_seg.adapters.documents import POINTS_A_MILLIMETRE, opened
from stream_seg.adapters.writers.pages import Box, Document, Page

_IDENTIFIERS = re.compile(rb"/ID\[<(\w+)><(\w+)>\]")


def stamped(pages: Sequence[Page], inks: bytes, pdfs: Mapping[Document, bytes]) -> bytes:
    """One PDF. `inks` has a page for each, which stands alone where its document is not at hand."""
    with ExitStack() as stack:
        stamps = stack.enter_context(opened(inks, "the ink"))
        sources = {key: stack.enter_context(opened(pdf, key.name)) for key, pdf in pdfs.items()}

        # A document is added to in place if it has all its pages, in order. Pages that are copied
        # to another leave their bookmarks behind.
        first = next(iter(sources))
        numbers = [page.number for page in pages if page.document == first]
        in_place = numbers == [*range(1, len(sources[first]) + 1)]
        out = sources[first] if in_place else stack.enter_context(opened(inks, "the ink"))
        for document, run in groupby(range(len(pages)), lambda at: pages[at].document):
            places = list(run)
            if document not in sources:
                out.import_pages(stamps, places, places[0])
            elif not (in_place and document == first):
                taken = [(pages[at].number or 0) - 1 for at in places]
                out.import_pages(sources[document], taken, places[0])
        while len(out) > len(pages):
            out.del_page(len(pages))

        for at, page in enumerate(pages):
            if page.document in sources and page.ink is not None and page.box:
                _stamp(out, at, stamps, page.box)
        out.save(saved := io.BytesIO())
    return _repeatable(saved.getvalue())


def _stamp(out: Any, at: int, stamps: Any, box: Box) -> None:
    page = out[at]
    left, bottom, right, top = page.get_bbox()
    # From points rightwards and down from the corner of the page as shown, to the page's own.
    shown = pypdfium2.PdfMatrix(
        *{
            0: (1, 0, 0, -1, left, top),
            90: (0, 1, 1, 0, left, bottom),
            180: (-1, 0, 0, 1, right, bottom),
            270: (0, -1, -1, 0, right, top),
        }[page.get_rotation()]
    )
    x, y, width, height = (side * POINTS_A_MILLIMETRE for side in box)
    sides = stamps.get_page_size(at)
    placed = pypdfium2.PdfMatrix(width / sides[0], 0, 0, -height / sides[1], x, y + height)
    form = stamps.page_as_xobject(at, out)
    stamp = form.as_pageobject()
    stamp.transform(placed.multiply(shown))
    page.insert_obj(stamp)
    page.gen_content()

    x0, y0, x1, y1 = shown.on_rect(x, y, x + width, y + height)
    if max(left - x0, bottom - y0, x1 - right, y1 - top) > 1:  # ink runs off the page
        grown = min(left, x0), min(bottom, y0), max(right, x1), max(top, y1)
        page.set_mediabox(*grown)
        page.set_cropbox(*grown)
    page.close()
    form.close()


def _repeatable(pdf: bytes) -> bytes:
    """PDFium draws a new file's identifier at random. A hash serves as well."""
    if not (found := _IDENTIFIERS.search(pdf, max(len(pdf) - 4096, 0))):
        return pdf
    before, new = pdf[: found.start()], found[2]
    digest = hashlib.sha256(before).hexdigest().encode()[: len(new)]
    return before + found[0].replace(new, digest) + pdf[found.end() :]
