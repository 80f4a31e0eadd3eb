"""PDF: a page for each drawing, at true size where its unit is known."""

import functools
import math
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import pydyf

from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.adapters.writers.pictures.digits import Phrases, number, text_of
from stream_seg.adapters.writers.pictures.pdf_text import pdf_text
from stream_seg.adapters.writers.pictures.scene import Paint, Picture, pictures
from stream_seg.adapters.writers.sheet import INK
from stream_seg.ink.segmented import SegmentedBatch

POINTS_A_MILLIMETRE = 72 / 25.4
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


class Page(NamedTuple):
    size: tuple[float, float]
    operators: bytes
    blends: list[Blend]
    compressed: bool = False


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Page]:
    for picture in pictures(batch, options, svg=False):
        frame = picture.frame
        side = max(frame.width, frame.height)
        scale = POINTS_A_MILLIMETRE if picture.unit == "mm" else SIDE_WITHOUT_UNIT / side
        scale = min(scale, LONGEST_SIDE / side)
        size = (max(frame.width * scale, SHORTEST_SIDE), max(frame.height * scale, SHORTEST_SIDE))
        # As fine as the picture's grid, within what viewers can hold.
        decimals = min(max(math.ceil(picture.decimals - math.log10(scale)), 2), 5)
        page = page_of(picture, size, scale, frame.pen, decimals)
        yield page._replace(operators=zlib.compress(page.operators, 1), compressed=True)


def page_of(
    picture: Picture, size: tuple[float, float], scale: float, pen: float, decimals: int
) -> Page:
    """The picture at the top left of a page. `scale` is points to a unit of the drawing."""
    width, height = (number(side, 3) for side in size)
    opening = f"{_rgb(picture.paper)} rg 0 0 {width} {height} re f\n" if picture.paper else ""
    bottom = number(size[1] - picture.frame.height * scale, 3)
    opening += f"1 0 0 1 0 {bottom} cm 1 j\n" if picture.y_up else f"1 0 0 -1 0 {height} cm 1 j\n"
    dashed = any(paint.style.dash for paint in picture.paints)
    phrases, blends = _phrases(picture.paints, scale if dashed else 0.0)
    text = text_of(pdf_text, picture.paths, picture.steps, phrases, decimals, pen, scale)
    return Page(size, opening.encode() + text, blends)


def _rgb(colour: str) -> str:
    return " ".join(number(level / 255, 4) for level in bytes.fromhex(colour[1:]))


@functools.lru_cache(64)
def _phrases(paints: tuple[Paint, ...], scale: float) -> tuple[Phrases, list[Blend]]:
    phrases, blends = [], [*map(Blend.of, paints)]
    for (style, part), blend in zip(paints, blends, strict=True):
        colour = _rgb(style.color or INK)
        dash = " ".join(number(length * scale, 3) for length in style.dash or ())
        phrases.append(
            f" w /{blend.name} gs {colour} RG {colour} rg {_CAPS[style.cap]} J [{dash}] 0 d "
        )
        phrases.append("f\n" if part != "line" else "B\n" if style.fill else "S\n")
    return Phrases.of(*phrases), blends


def write(rendered: Iterable[Page], file: IO[bytes], options: WriteOptions) -> None:
    blank = Page((SIDE_WITHOUT_UNIT, SIDE_WITHOUT_UNIT), b"", [])  # a PDF must have a page
    document = pydyf.PDF()
    for page in sheet.gather(rendered) or [blank]:
        contents = pydyf.Stream(
            [page.operators], {"Filter": "/FlateDecode"} if page.compressed else {}
        )
        document.add_object(contents)
        states = {
            blend.name: pydyf.Dictionary(
                {
                    "CA": blend.line,
                    "ca": blend.inside,
                    "BM": "/Multiply" if blend.multiplies else "/Normal",
                }
            )
            for blend in page.blends
        }
        fields = {
            "Type": "/Page",
            "Parent": document.pages.reference,
            "MediaBox": pydyf.Array([0, 0, *(number(side, 3) for side in page.size)]),
            "Contents": contents.reference,
            "Resources": pydyf.Dictionary({"ExtGState": pydyf.Dictionary(states)}),
        }
        document.add_page(pydyf.Dictionary(fields))
    document.write(file)
