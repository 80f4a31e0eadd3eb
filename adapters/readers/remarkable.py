"""reMarkable pages: their pens and erasers, and the plain layout of versions 3 and 5."""

import functools
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from msgspec.structs import replace

from stream_seg.adapters.readers.channels import MILLIMETRES, known, page_size, rounded
from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.adapters.readers.remarkable_lines import (
    FLOAT_POINT,
    HEADER_BYTES,
    OVER_TEXT,
    PRESSURE,
    SCREEN,
    WIDTH,
    Line,
    Page,
    X,
    Y,
)
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing, Stroke, Style

_VERSION_AT = 32
# By the screen, for the Paper Pro and the Paper Pro Move. Older tablets are said to have 226, but
# lay a document out at 227.
_PIXELS_AN_INCH = {(1620, 2160): 229, (954, 1696): 264}
# Tool and colour, then size and padding, then the count of points.
_STROKE_HEADERS = {b"3": struct.Struct("<II8xI"), b"5": struct.Struct("<II12xI")}
_COUNT = struct.Struct("<I")

_RUBBER, _LASSO, _SHADER = 6, 8, 23
_HIGHLIGHTERS, _PENCILS = {5, 18, OVER_TEXT}, {1, 7, 13, 14}
_BLACK, _YELLOW = "#000000", "#fbf719"
_COLOURS = {
    0: _BLACK,
    1: "#909090",
    2: "#ffffff",
    3: _YELLOW,
    4: "#00ff00",
    5: "#ffc0cb",
    6: "#4e69c9",
    7: "#b33e39",
    8: "#7d7d7d",
    9: _YELLOW,
    10: "#a1d87d",
    11: "#8bd0e5",
    12: "#b782cd",
    13: "#f7e851",
}


def read(
    source: Source, landscape: bool = False, paper: tuple[float, float] | None = None
) -> Iterator[Drawing]:
    """`paper` is the size of the document's page, if the ink lies on one."""
    data = source.data()
    version = data[_VERSION_AT : _VERSION_AT + 1]
    if version == b"6":
        from stream_seg.adapters.readers.remarkable_scene import scene_page

        page = scene_page(source, data)
    elif version in _STROKE_HEADERS:
        page = _plain_page(source, data, _STROKE_HEADERS[version])
    else:
        raise source.error(None, "only versions 3, 5 and 6 of reMarkable's format can be read")
    lines = [line for layer in page.layers for line in layer]
    size, matrix = _placement(page.screen, version == b"6", landscape, paper)
    marks, strokes = _marks(lines, matrix), []
    for number, layer in enumerate(page.layers, 1):
        sound = []
        for index, mark in enumerate(islice(marks, len(layer)), 1):
            if mark is None:
                cause = f"layer {number}, stroke {index} has a point that is not finite"
                source.damaged(None, cause)
            elif len(mark.points):
                sound.append(mark)
        strokes += erased(sound)
    unknown = sorted({line.colour for line in lines if line.rgba is None} - _COLOURS.keys())
    yield source.drawing(
        strokes,
        unit="mm",
        page=size,
        left_out=page.left_out,
        notes=(*page.notes, *(f"unknown colour {n} has the tool's usual colour" for n in unknown)),
    )


def _placement(
    screen: tuple[int, int], is_scene: bool, landscape: bool, paper: tuple[float, float] | None
) -> tuple[tuple[float, float], np.ndarray]:
    """The page's size, and the matrix from a sample's x, y and 1 to millimetres from its corner."""
    width, height = screen[::-1] if landscape else screen
    pixel = MILLIMETRES["in"] / _PIXELS_AN_INCH.get(screen, 227 if paper else 226)
    size = paper or page_size(width, height, pixel)
    if is_scene:  # at true size, with x measured from the middle
        return size, np.array([[pixel, 0, size[0] / 2], [0, pixel, 0]])
    if paper:  # which was made to fit the screen
        pixel = max(paper[0] / width, paper[1] / height)
    # The axes are those of the upright screen.
    return size, pixel * (np.array([[0, -1, width], [1, 0, 0]]) if landscape else np.eye(2, 3))


def _plain_page(source: Source, data: bytes, header: struct.Struct) -> Page:
    at = HEADER_BYTES

    def take(layout: struct.Struct) -> tuple[Any, ...]:
        nonlocal at
        at += layout.size
        return layout.unpack_from(data, at - layout.size)

    layers: list[list[Line]] = []
    try:
        for _layer in range(*take(_COUNT)):
            layers.append([])
            for _stroke in range(*take(_COUNT)):
                tool, colour, count = take(header)
                samples = np.frombuffer(data, FLOAT_POINT, count, at)
                at += samples.nbytes
                layers[-1].append(Line(tool, colour, samples))
    except (struct.error, ValueError):
        source.damaged(None, "damaged reMarkable page: it ends early")
    return Page(layers, SCREEN, {})


def _marks(lines: list[Line], matrix: np.ndarray) -> Iterator[Stroke | Eraser | None]:
    """One for each line, or None if it is damaged."""
    bounds = np.cumsum([0, *(len(line.samples) for line in lines)])
    with np.errstate(invalid="ignore"):  # damage can make a signalling NaN
        # One row more, so that every line starts at a row, even an empty one at the end.
        rows = np.concatenate([*(line.samples for line in lines), np.zeros((1, 6))], dtype=float)
        points = rows[:, [X, Y]] @ matrix[:, :2].T + matrix[:, 2]
        widths = rows[:, WIDTH].clip(0) * np.hypot(*matrix[:, 0])
        pressure = known(rows[:, PRESSURE].clip(0))
        assert pressure is not None
        columns = [
            np.logical_and.reduceat(np.isfinite(points[:, X] + points[:, Y] + widths), bounds),
            np.minimum.reduceat(widths, bounds),
            np.maximum.reduceat(widths, bounds),
            # Erasing leaves specks of no width or pressure, which the tablet does not draw.
            np.logical_or.reduceat((widths + pressure != 0) | ~widths.any(), bounds),
            bounds,
            bounds[1:],
        ]
    for line, finite, least, most, shows, start, end in zip(
        lines, *(column.tolist() for column in columns), strict=False
    ):
        run = slice(start, end if shows else start)
        if not finite and end > start:
            yield None
        elif line.tool in (_RUBBER, _LASSO):
            yield Eraser(points[start:end], most if line.tool == _RUBBER else None)
        elif least < most:
            # Rounded, so that the strokes of one pen share a few styles.
            style = _style(line.tool, line.colour, line.rgba, rounded(widths[run].mean(), 2))
            yield Stroke(points[run], None, pressure[run], widths[run], style)
        else:
            style = _style(line.tool, line.colour, line.rgba, rounded(most) or None)
            yield Stroke(points[run], None, pressure[run], None, style)


@functools.lru_cache(1024)
def _style(tool: int, colour: int, rgba: tuple[int, ...] | None, width: float | None) -> Style:
    own = None if rgba is None else f"#{bytes(rgba[:3]).hex()}"
    if tool in _HIGHLIGHTERS:
        # Before it had colours, a highlighter was stored as black, grey or white.
        tint = _COLOURS.get(colour, _YELLOW) if colour > 2 else _YELLOW
        highlighter = Style(own or tint, 0.7 if own else 0.3, width, "highlighter", cap="square")
        return replace(highlighter, cap="butt") if tool == OVER_TEXT else highlighter
    opacity = 0.7 if tool in _PENCILS else None
    if tool == _SHADER:
        opacity = 0.1 if rgba is None else round(rgba[3] / 255, 3)
    return Style(own or _COLOURS.get(colour, _BLACK), opacity, width, "pen")
