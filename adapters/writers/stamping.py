"""Ink stamped on the pages of documents, which keep their text, links and bookmarks."""

import io
import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import pydyf
import pypdfium2

from stream_seg.adapters.documents import POINTS_A_MILLIMETRE, opened
from stream_seg.adapters.writers.pages import Document, Page
from stream_seg.adapters.writers.pdf_objects import Objects
from stream_seg.adapters.writers.pictures.digits import spelt

_LEAST_VERSION = 14  # the first with transparency


def stamped(pages: Sequence[Page], pdfs: Mapping[Document, bytes], others: bytes) -> bytes:
    """One PDF. `others` has the pages that lie on none of these documents, or else a blank one."""
    with ExitStack() as stack:
        sources: dict[Any, Any] = {
            key: stack.enter_context(opened(pdf, key.name)) for key, pdf in pdfs.items()
        }
        # A document is added to in place if it has all its pages, in order. Pages that are copied
        # to another leave their bookmarks behind.
        first, own = next(iter(sources)), stack.enter_context(opened(others, "the ink"))
        numbers = [page.number for page in pages if page.document == first]
        out = sources[first] if numbers == [*range(1, len(sources[first]) + 1)] else own
        at = taken = 0
        for source, run in groupby(pages, lambda page: sources.get(page.document, own)):
            indices = [(page.number or 0) - 1 for page in run]
            if source is own:
                indices, taken = [*range(taken, taken + len(indices))], taken + len(indices)
            if source is not out:
                out.import_pages(source, indices, at)
            at += len(indices)
        if len(out) > len(pages):
            out.del_page(len(pages))
        inked = (at for at, page in enumerate(pages) if page.ink and page.document in sources)
        openings = {at: _make_room(out[at], pages[at]) for at in inked}
        version = max(out.get_version() or 0, _LEAST_VERSION)
        out.save(saved := io.BytesIO(), version, pypdfium2.raw.FPDF_REMOVE_SECURITY)

    objects, stem = Objects(saved.getvalue()), f"Ink{zlib.crc32(pdfs[first]):x}"
    keep_state = objects.add(pydyf.Stream([b"q"]))
    for at, (node, owner) in enumerate(objects.pages()):
        if at in openings:
            ink, name = pages[at].ink, f"{stem}-{at}"
            forms = objects.dictionary(objects.dictionary(owner, b"Resources"), b"XObject")
            forms[name.encode()] = objects.add(ink.as_form())
            stamp = objects.add(pydyf.Stream([f"Q q {openings[at]} /{name} Do Q"]))
            old = objects.read(node.get(b"Contents"))
            streams = old if isinstance(old, list) else [node[b"Contents"]] if old else []
            node[b"Contents"] = pydyf.Array([keep_state, *streams, stamp])
    return objects.saved()


def _make_room(opened_page: Any, page: Page) -> str:
    """Grow the page if ink runs off it, and return the operators that go before the ink."""
    left, bottom, right, top = opened_page.get_bbox()
    # From points rightwards and down from the corner of the page as shown, to the page's own.
    turns = {
        0: (1, 0, 0, -1, left, top),
        90: (0, 1, 1, 0, left, bottom),
        180: (-1, 0, 0, 1, right, bottom),
        270: (0, -1, -1, 0, right, top),
    }
    shown = pypdfium2.PdfMatrix(*turns[opened_page.get_rotation()])
    x, y, width, height = (side * POINTS_A_MILLIMETRE for side in page.box or ())
    x0, y0, x1, y1 = shown.on_rect(x, y, x + width, y + height)
    margins = ""
    if max(left - x0, bottom - y0, x1 - right, y1 - top) > 1:
        grown = min(left, x0), min(bottom, y0), max(right, x1), max(top, y1)
        opened_page.set_mediabox(*grown)
        opened_page.set_cropbox(*grown)
        # White hides what the page's old edge hid.
        boxes = (
            _operands(a, b, c - a, d - b) for a, b, c, d in (grown, (left, bottom, right, top))
        )
        margins = f"1 g {' re '.join(boxes)} re f* "
    opened_page.close()
    scale = width / page.ink.size[0]
    placed = pypdfium2.PdfMatrix(scale, 0, 0, -scale, x, y + height).multiply(shown)
    return f"{margins}{_operands(*placed.get())} cm"


def _operands(*values: float) -> str:
    return " ".join(spelt(value, 5) for value in values)
