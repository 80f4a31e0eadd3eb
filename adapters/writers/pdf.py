"""PDF: a page for each drawing, at true size where its unit is known, and on its document."""

import functools
import io
import math
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, NamedTuple

import pydyf

from stream_seg.adapters.documents import POINTS_A_MILLIMETRE
from stream_seg.adapters.writers import WriteOptions, pages
from stream_seg.adapters.writers.pages import Document, Page
from stream_seg.adapters.writers.pictures.digits import Phrases, spelt, text_of
from stream_seg.adapters.writers.pictures.pdf_text import pdf_text
from stream_seg.adapters.writers.pictures.scene import Paint, Picture, pictures
from stream_seg.adapters.writers.sheet import INK
from stream_seg.ink.segmented import SegmentedBatch

# In points. Viewers take pages from 3 to 14,400 a side.
SHORTEST_SIDE, LONGEST_SIDE, SIDE_WITHOUT_UNIT = 3, 14_400, 595
_CAPS = {"butt": 0, None: 1, "square": 2}


class Blend(NamedTuple):
    """The part of a paint that PDF keeps outside the page's operators."""

    line: float
    inside: float
    multiplies: bool

    @classmethod
    def of(cls, paint: Paint) -> "Blend":
        style = paint.style
        line = 1 if style.opacity is None else style.opacity
        inside = line if paint.part == "outline" else style.fill or 1
        return cls(round(line, 3), round(inside, 3), style.tool == "highlighter")

    @property
    def name(self) -> str:
        return f"{'M' if self.multiplies else 'N'}{self.line:g}-{self.inside:g}"


class _Spelt(pydyf.Object):
    """An object as its text, which is far quicker to write than one of pydyf's own."""

    data = b""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.data = data


class Content(NamedTuple):
    """Of a page, in points."""

    size: tuple[float, float]
    operators: bytes = b""
    blends: tuple[Blend, ...] = ()
    paper: str | None = None
    """Its colour, which is not painted over a document."""
    compressed: bool = False

    def stream(self, fields: bytes = b"") -> pydyf.Object:
        fields += b"/Filter/FlateDecode" if self.compressed else b""
        data = self.operators
        return _Spelt(b"<</Length %d%s>>\nstream\n%s\nendstream" % (len(data), fields, data))

    def as_form(self) -> pydyf.Object:
        """For another page to draw."""
        return self.stream(b"/Subtype/Form/BBox[%s]%s" % (self.box, _resources(self.blends)))

    @property
    def box(self) -> bytes:
        return b"0 0 %.3f %.3f" % self.size


def points_a_unit(unit: str | None, width: float, height: float) -> float:
    side = max(width, height)
    return min(POINTS_A_MILLIMETRE if unit else SIDE_WITHOUT_UNIT / side, LONGEST_SIDE / side)


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Page]:
    for at, picture in enumerate(pictures(batch, options, svg=False)):
        x, y, width, height, pen = picture.frame
        size, scale = _fitted(picture.unit, width, height)
        # As fine as the picture's grid, within what viewers can hold.
        decimals = min(max(math.ceil(picture.decimals - math.log10(scale)), 2), 5)
        ink = content_of(picture, size, scale, pen, decimals)
        ink = ink._replace(operators=zlib.compress(ink.operators, 1), compressed=True)
        if options.overlay or options.plain:
            yield Page(None, None, ink=ink)
        else:
            yield pages.page_of(batch, at, (x, y, size[0] / scale, size[1] / scale), ink.paper, ink)


def _fitted(unit: str | None, width: float, height: float) -> tuple[tuple[float, float], float]:
    scale = points_a_unit(unit, width, height)
    return (max(width * scale, SHORTEST_SIDE), max(height * scale, SHORTEST_SIDE)), scale


def content_of(
    picture: Picture, size: tuple[float, float], scale: float, pen: float, decimals: int
) -> Content:
    """The picture at the top left of a page. `scale` is points to a unit of the drawing."""
    height = spelt(size[1], 3)
    bottom = spelt(size[1] - picture.frame.height * scale, 3)
    opening = f"1 0 0 1 0 {bottom} cm 1 j\n" if picture.y_up else f"1 0 0 -1 0 {height} cm 1 j\n"
    dashed = any(paint.style.dash for paint in picture.paints)
    phrases, blends = _phrases(picture.paints, scale if dashed else 0.0)
    text = text_of(pdf_text, picture.paths, picture.steps, phrases, decimals, pen, scale)
    return Content(size, opening.encode() + text, blends, picture.paper)


def _rgb(colour: str) -> str:
    return " ".join(spelt(level / 255, 4) for level in bytes.fromhex(colour[1:]))


@functools.lru_cache(64)
def _phrases(paints: tuple[Paint, ...], scale: float) -> tuple[Phrases, tuple[Blend, ...]]:
    phrases, blends = [], tuple(map(Blend.of, paints))
    for (style, part), blend in zip(paints, blends, strict=True):
        colour = _rgb(style.color or INK)
        dash = " ".join(spelt(length * scale, 3) for length in style.dash or ())
        phrases.append(
            f" w /{blend.name} gs {colour} RG {colour} rg {_CAPS[style.cap]} J [{dash}] 0 d "
        )
        phrases.append("f\n" if part != "line" else "B\n" if style.fill else "S\n")
    return Phrases.of(*phrases), blends


def write(rendered: Iterable[Page], file: IO[bytes], options: WriteOptions) -> None:
    shown, pdfs = pages.gather(rendered, options.over, file)
    for name, notebook in {page.document for page in shown if page.document} - pdfs.keys():
        if notebook is not None:
            cause = (
                "is not in its own folder or archive; give it with --over"
                if os.path.isfile(notebook)
                else "cannot be read through a pipe; name the notebook's file, or use --over"
            )
            raise ValueError(f"{notebook}: its document, {name!r}, {cause}")
    write_over(shown, pdfs, file)


def write_over(shown: Sequence[Page], pdfs: Mapping[Document, bytes], file: IO[bytes]) -> None:
    others = [page.ink or _blank(page) for page in shown if page.document not in pdfs]
    if not pdfs:
        return write_alone(others, file)
    from stream_seg.adapters.writers.stamping import stamped  # PDFium takes a while to load

    write_alone(others, own := io.BytesIO())
    file.write(stamped(shown, pdfs, own.getvalue()))


def _blank(page: Page) -> Content:
    return Content(_fitted("mm", *page.size or (1, 1))[0], paper=page.background)


def write_alone(shown: Sequence[Content], file: IO[bytes]) -> None:
    """These pages, with no document under them."""
    document = pydyf.PDF()
    opening = b"<</Type/Page/Parent %s" % document.pages.reference
    for page in shown or [Content((SIDE_WITHOUT_UNIT,) * 2)]:  # a PDF must have a page
        streams = [page.stream()]
        if page.paper and page.paper != "#ffffff":
            streams.insert(0, pydyf.Stream([f"{_rgb(page.paper)} rg", page.box, "re f"]))
        for stream in streams:
            document.add_object(stream)
        contents = b" ".join(stream.reference for stream in streams)
        fields = opening, page.box, contents, _resources(page.blends)
        document.add_page(_Spelt(b"%s/MediaBox[%s]/Contents[%s]%s>>" % fields))
    document.write(file)


@functools.lru_cache(64)
def _resources(blends: tuple[Blend, ...]) -> bytes:
    states = pydyf.Dictionary()
    for blend in blends:
        mode = "/Multiply" if blend.multiplies else "/Normal"
        states[blend.name] = pydyf.Dictionary({"CA": blend.line, "ca": blend.inside, "BM": mode})
    return b"/Resources<</ExtGState%s>>" % states.data
