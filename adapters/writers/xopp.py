"""Xournal++: a page for each drawing, with strokes that can be selected and erased."""

import functools
import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import IO

import numpy as np

from stream_seg import __version__
from stream_seg.adapters.documents import POINTS_A_MILLIMETRE
from stream_seg.adapters.readers.xournal import HIGHLIGHTER_OPACITY
from stream_seg.adapters.writers import WriteOptions, pages, pdf, sheet
from stream_seg.adapters.writers.pages import Box, Document, Page
from stream_seg.adapters.writers.pictures.digits import decimals_for, spelt, spelt_array
from stream_seg.ink.drawing import Style
from stream_seg.ink.flattening import ROUNDING, flattened
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch

THINNEST = 0.01  # points; the program leaves out a step of no width
NEAR_ORIGIN = 300  # mm
_A4 = Page((210, 297), (0, 0, 210, 297))
_ATTACHMENT = "attachments/document.pdf"


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Page]:
    ink = flattened(batch, ["width"])
    frames, papers = sheet.frames(batch, np.zeros(len(ink.ids))), sheet.papers(ink)
    for at, (frame, paper) in enumerate(zip(frames, papers, strict=True)):
        own = ink.between(at, at + 1)
        x, y, width, height = box = _box(own, frame)
        scale = pdf.points_a_unit(ink.shared.unit, width, height)
        points = (own.points - (x, y)) * scale
        if ink.shared.y_up:
            points[:, 1] = height * scale - points[:, 1]
        text = gzip.compress(b"".join(_strokes(own, points, scale, frame.pen)), 1, mtime=0)
        yield pages.page_of(batch, at, box, paper, ((width * scale, height * scale), text))


def _box(ink: InkBatch, frame: sheet.Frame) -> Box:
    """What the page shows. Ink keeps its coordinates unless that would hide most of a stroke."""
    assert ink.width is not None
    starts = ink.bounds[:-1][np.diff(ink.bounds) > 0]
    middles = np.mean([side.reduceat(ink.points, starts) for side in (np.minimum, np.maximum)], 0)
    pens = [style.width or 0 for style in ink.styles or () if style]
    edge = np.nanmax(ink.width, initial=max(pens, default=0)) / 2
    low, high = np.subtract(frame[:2], edge), np.add(frame[:2], frame[2:4]) + edge
    if ink.shared.unit:
        least = middles.min(axis=0) if len(starts) else np.zeros(2)
        is_near = (least >= 0) & ((least < NEAR_ORIGIN) | bool(ink.shared.page))
        low = np.where(is_near, 0, np.floor(low))
    if page := ink.shared.page:
        high = np.where((middles <= page).all(axis=0), page, high)
    return (*low.tolist(), *(high - low).tolist())


def _strokes(ink: InkBatch, points: np.ndarray, scale: float, pen: float) -> Iterator[bytes]:
    assert ink.width is not None
    decimals = int(decimals_for(ROUNDING * scale * ink.tolerances[0]))
    points, widths = points.round(decimals), (ink.width * scale).clip(THINNEST).round(decimals)
    styles = ink.styles or [None] * len(ink.bounds)
    for (first, end), style in zip(pairwise(ink.bounds.tolist()), styles, strict=False):
        if first == end:
            continue
        style, steps, varying = style or Style(), widths[first : end - 1], b""
        width = style.width or pen
        if not math.isnan(steps[0]):
            if _tool(style) == "pen":
                varying = b" " + spelt_array(np.where(steps == steps, steps, width * scale))
            if not (style.width and varying):
                width = np.nanmean(steps) / scale
        opening = _opening(style, width * scale, scale)
        yield b'%s%s">%s</stroke>\n' % (opening, varying, spelt_array(points[first:end].ravel()))


def _tool(style: Style) -> str:
    """The program's pens are opaque, so a faint one would hide what lies under it."""
    faint = style.opacity is not None and style.opacity < HIGHLIGHTER_OPACITY
    return "highlighter" if faint else style.tool or "pen"


@functools.lru_cache(1024)
def _opening(style: Style, width: float, scale: float) -> bytes:
    """A stroke's tag, up to the end of its pen's width."""
    colour, tool = sheet.checked(style.color) or sheet.INK, _tool(style)
    if tool != (style.tool or "pen"):
        share = (style.opacity or 0) / HIGHLIGHTER_OPACITY
        paler = bytes(round(255 - share * (255 - level)) for level in bytes.fromhex(colour[1:]))
        colour = f"#{paler.hex()}"
    tag = f'<stroke tool="{tool}" color="{colour}{"ff" if tool == "pen" else "7f"}"'
    tag += f' capStyle="{sheet.xml_text(style.cap or "round")}"'
    if style.fill:
        tag += f' fill="{min(max(round(255 * style.fill), 1), 255)}"'
    if style.dash:
        tag += f' style="cust: {" ".join(spelt(length * scale, 4) for length in style.dash)}"'
    return f'{tag} width="{spelt(max(width, THINNEST), 5)}'.encode()


def write(rendered: Iterable[Page], file: IO[bytes], options: WriteOptions) -> None:
    """With a document, the file is a zip that holds it, so that it can be moved alone."""
    shown, pdfs = pages.gather(rendered, options.over, file)
    if not pdfs:
        file.writelines(_members(shown or [_A4]))
        return
    shown, document = _on_one_document(shown, pdfs)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "application/xournal++\n")
        archive.writestr(zipfile.ZipInfo("META-INF/version"), "current=4\nmin=4\n")
        entry = zipfile.ZipInfo("content.xml")
        entry.compress_type = zipfile.ZIP_DEFLATED
        with archive.open(entry, "w", force_zip64=True) as content:
            content.writelines(zlib.decompress(member, 31) for member in _members(shown, True))
        archive.writestr(zipfile.ZipInfo(_ATTACHMENT), document)


def _on_one_document(shown: list[Page], pdfs: Mapping[Document, bytes]) -> tuple[list[Page], bytes]:
    """The program knows one document, at each page's corner. Failing that, a new one is made."""
    on = [page for page in shown if page.document in pdfs]
    shown = [page if page.document in pdfs else page._replace(document=None) for page in shown]
    if len(pdfs) == 1 and not any(any(page.box[:2]) for page in on if page.box):
        return shown, next(iter(pdfs.values()))
    blank = [page._replace(ink=page.ink and pdf.Content(page.ink[0])) for page in on]
    numbers = iter(range(1, len(on) + 1))
    renumbered = [page._replace(number=page.document and next(numbers)) for page in shown]
    pdf.write_over(blank, pdfs, made := io.BytesIO())
    return renumbered, made.getvalue()


def _members(shown: list[Page], attached: bool = False) -> Iterator[bytes]:
    """The XML, in parts that are each a gzip file."""
    text = f'<?xml version="1.0"?>\n<xournal creator="stream-seg {__version__}" fileversion="4">\n'
    document = next((page.document for page in shown if page.document), None)
    name = _ATTACHMENT if attached else document and sheet.xml_text(document.name)
    reference = f' domain="{"attach" if attached else "absolute"}" filename="{name}"'
    for page in shown:
        size, strokes = page.ink or (np.multiply(page.size or 0, POINTS_A_MILLIMETRE), b"")
        text += f'<page width="{spelt(size[0], 5)}" height="{spelt(size[1], 5)}">\n<background '
        if page.document and (attached or page.document == document):
            text, reference = f'{text}type="pdf"{reference} pageno="{page.number}"', ""
        else:
            text += f'type="solid" color="{page.background or "#ffffff"}ff" style="plain"'
        text += "/>\n<layer>\n"
        if strokes:
            yield from (gzip.compress(text.encode(), mtime=0), strokes)
            text = ""
        text += "</layer>\n</page>\n"
    yield gzip.compress(f"{text}</xournal>\n".encode(), mtime=0)
