"""PNG: one drawing large, or several on a sheet. PDFium paints each from a page of PDF."""

import io
import math
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stream_seg.adapters import documents
from stream_seg.adapters.writers import WriteOptions, pdf, sheet
from stream_seg.adapters.writers.pictures.scene import Picture, pictures
from stream_seg.adapters.writers.sheet import BORDER, COLOURS, INK, SAMPLES
from stream_seg.ink.segmented import SegmentedBatch

# All in pixels.
PEN, THINNEST_PEN = 4.0, 1.3
PAGE_PEN, LEAST_PAGE_PEN = 2.0, 1.0  # for a pen of 0.3 mm, 170 and 85 dots an inch
SMALLEST_SIDE, LARGEST_SIDE = 800, 4000  # a lone drawing's longer side
SHEET_AREA, PAGES_AREA = 24e6, 80e6
TALLEST_ROW = 320
WIDEST_TILE = 4  # in row heights
CAPTION, LEGEND = 22, 56  # heights

PAGE_IN_PENS = 300  # a drawing that is this large is like a page: it could not be read in a row
CAPTION_COLOUR = "#59636e"
CAPTION_LETTERS = 300  # more than the widest tile has room for


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Picture]:
    return pictures(batch, options, svg=False)


def write(rendered: Iterable[Picture], file: IO[bytes], options: WriteOptions) -> None:
    tiles = sheet.gather(rendered)
    caption, legend = CAPTION if len(tiles) > 1 else 0, LEGEND if options.overlay else 0
    sizes, pages = [], []
    for tile, scale in zip(tiles, _scales(tiles, options.overlay), strict=True):
        frame = tile.frame
        sizes.append((math.ceil(frame.width * scale), math.ceil(frame.height * scale) + caption))
        pen = min(max(frame.pen * scale, THINNEST_PEN), PEN if caption else math.inf)
        pages.append(pdf.content_of(tile, sizes[-1], scale, pen / scale, decimals=2))
    layout = sheet.arrange(sizes)
    width = max(int(layout.width), SMALLEST_SIDE if legend else 1)
    image = Image.new("RGB", (width, int(layout.height) + legend or 1), "white")
    font = ImageFont.load_default(CAPTION * 0.68)
    pdf.write_alone(pages, document := io.BytesIO())
    with documents.opened(document.getvalue(), "the ink") as opened:
        for tile, page, (x, y) in zip(tiles, opened, layout.corners, strict=False):
            picture = page.render(rev_byteorder=True, prefer_bgrx=True).to_pil()
            page.close()
            if caption:
                _set_apart(picture, " ".join(tile.title.split()), font)
            image.paste(picture, (int(x), int(y)))
    if legend:
        _draw_legend(image)
    image.save(file, "PNG", compress_level=3)


def _scales(tiles: list[Picture], overlay: bool) -> list[float]:
    """Pixels a unit, for each drawing."""
    _, _, width, height, pen = np.array([tile.frame for tile in tiles]).reshape(-1, 5).T
    side = np.maximum(width, height)
    if len(tiles) == 1:
        return (PEN / pen).clip(SMALLEST_SIDE / side, LARGEST_SIDE / side).tolist()

    def within(area: float, scales: np.ndarray) -> np.ndarray:
        return scales * min(1, math.sqrt(area / (((width * scales) @ (height * scales)) or 1)))

    papers = np.array([tile.paper is not None for tile in tiles], bool)
    pages = papers | (side > (3 if overlay else 1) * PAGE_IN_PENS * pen)
    in_rows = within(SHEET_AREA, TALLEST_ROW * np.minimum(1 / height, WIDEST_TILE / width))
    legible = np.minimum(PAGE_PEN / pen, LARGEST_SIDE / side) * pages
    as_pages = within(PAGES_AREA, legible)
    if (as_pages < legible * LEAST_PAGE_PEN / PAGE_PEN)[papers].any():
        raise ValueError(f"{papers.sum():,} pages are too many to read in one PNG; write a PDF")
    return np.maximum(in_rows, as_pages).tolist()


def _set_apart(
    picture: Image.Image, text: str, font: ImageFont.FreeTypeFont | ImageFont.ImageFont
) -> None:
    """Give one of many drawings a caption and a border."""
    text = text[-CAPTION_LETTERS:]
    # The end of a path or an id says most, so a long caption loses its start.
    spare = picture.width - CAPTION / 2 - font.getlength(text)
    place = (CAPTION / 4 + min(spare, spare / 2), picture.height - CAPTION)
    draw = ImageDraw.Draw(picture)
    draw.text(place, text, CAPTION_COLOUR, font)
    draw.rectangle((0, 0, picture.width - 1, picture.height - 1), outline=BORDER)


def _draw_legend(image: Image.Image) -> None:
    keys = {"sample": SAMPLES, **COLOURS, "joint": INK}
    spacing, radius = SMALLEST_SIDE // len(keys), LEGEND // 7
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(LEGEND * 0.42)
    x, y = (image.width - SMALLEST_SIDE) / 2 + 2 * radius, image.height - LEGEND / 2
    for name, colour in keys.items():
        fill = "white" if name == "joint" else colour
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill, colour, radius // 2)
        draw.text((x + 2 * radius, y), name, INK, font, anchor="lm")
        x += spacing
