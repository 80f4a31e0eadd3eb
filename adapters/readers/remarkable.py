"""reMarkable pages: their pens and erasers, and the plain layout of versions 3 and 5."""

import functools
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from stream_seg.adapters.readers.channels import MILLIMETRES, known
from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.adapters.readers.source import Source
from stream_seg.ink import Drawing, Stroke, Style

HEADER_BYTES, _VERSION_AT = 43, 32
SCREEN = (1404, 1872)
_PIXEL = MILLIMETRES["in"] / 226
# Tool and colour, then size and padding, then the count of points.
_STROKE_HEADERS = {b"3": struct.Struct("<II8xI"), b"5": struct.Struct("<II12xI")}
_COUNT = struct.Struct("<I")
FLOAT_POINT = np.dtype([(name, "<f4") for name in ("x", "y", "speed", "way", "width", "pressure")])

_RUBBER, _LASSO, _SHADER = 6, 8, 23
_HIGHLIGHTERS, _PENCILS = {5, 18}, {1, 7, 13, 14}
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


class Line(NamedTuple):
    tool: int
    colour: int
    samples: np.ndarray
    """Rows of x, y and width in pixels, and pressure from 0 to 1."""
    rgba: tuple[int, int, int, int] | None = None
    """Its own colour, which newer tablets give highlighters and shaders."""


class Page(NamedTuple):
    """Upright, with the top left corner of its paper at the origin."""

    layers: list[list[Line]]
    size: tuple[int, int]
    left_out: dict[str, int]
    notes: tuple[str, ...] = ()


def read(source: Source, landscape: bool = False) -> Iterator[Drawing]:
    data = source.data()
    version = data[_VERSION_AT : _VERSION_AT + 1]
    if version == b"6":
        from stream_seg.adapters.readers.remarkable_scene import scene_page

        page = scene_page(source, data, landscape)
    elif version in _STROKE_HEADERS:
        page = _plain_page(source, data, _STROKE_HEADERS[version], landscape)
    else:
        raise source.error(None, "only versions 3, 5 and 6 of reMarkable's format can be read")
    lines = [line for layer in page.layers for line in layer]
    has_widths = any(line.samples[:, 2].any() for line in lines)
    strokes = []
    for number, layer in enumerate(page.layers, 1):
        marks = []
        for index, line in enumerate(layer, 1):
            if not np.isfinite(line.samples[:, :3]).all():
                cause = f"layer {number}, stroke {index} has a point that is not finite"
                source.damaged(None, cause)
            # Erasing leaves specks of no width, which the tablet does not draw.
            elif len(line.samples) and (line.samples[:, 2:].any() or not has_widths):
                marks.append(_mark(line))
        strokes += erased(marks)
    unknown = sorted({line.colour for line in lines if line.rgba is None} - _COLOURS.keys())
    yield source.drawing(
        strokes,
        unit="mm",
        page=(page.size[0] * _PIXEL, page.size[1] * _PIXEL),
        left_out=page.left_out,
        notes=(*page.notes, *(f"unknown colour {n} has the tool's usual colour" for n in unknown)),
    )


def samples_of(points: np.ndarray) -> np.ndarray:
    """A `Line`'s samples, from points as they are stored."""
    samples = np.empty((len(points), 4))
    with np.errstate(invalid="ignore"):  # damage can make a signalling NaN
        for column, name in enumerate(("x", "y", "width", "pressure")):
            samples[:, column] = points[name]
    return samples


def _plain_page(source: Source, data: bytes, header: struct.Struct, landscape: bool) -> Page:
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
                samples = samples_of(np.frombuffer(data, FLOAT_POINT, count, at))
                at += count * FLOAT_POINT.itemsize
                if landscape:  # these versions keep the axes of the upright screen
                    samples[:, :2] = np.column_stack([SCREEN[1] - samples[:, 1], samples[:, 0]])
                layers[-1].append(Line(tool, colour, samples))
    except (struct.error, ValueError):
        source.damaged(None, "damaged reMarkable page: it ends early")
    return Page(layers, SCREEN[::-1] if landscape else SCREEN, {})


def _mark(line: Line) -> Stroke | Eraser:
    points, widths = line.samples[:, :2] * _PIXEL, line.samples[:, 2].clip(0) * _PIXEL
    widest = float(widths.max())
    if line.tool in (_RUBBER, _LASSO):
        return Eraser(points, widest if line.tool == _RUBBER else None)
    varies = widths.min() < widest
    # Rounded, so that the strokes of one pen share a few styles.
    width = float(f"{widths.mean():.2g}") if varies else widest
    style = _style(line.tool, line.colour, line.rgba, width or None)
    pressure = known(line.samples[:, 3].clip(0))
    return Stroke(points, pressure=pressure, width=widths if varies else None, style=style)


@functools.lru_cache(1024)
def _style(tool: int, colour: int, rgba: tuple[int, ...] | None, width: float | None) -> Style:
    own = None if rgba is None else f"#{bytes(rgba[:3]).hex()}"
    if tool in _HIGHLIGHTERS:
        # Before it had colours, a highlighter was stored as black, grey or white.
        tint = _COLOURS.get(colour, _YELLOW) if colour > 2 else _YELLOW
        return Style(own or tint, 0.7 if own else 0.3, width, "highlighter", cap="square")
    opacity = 0.7 if tool in _PENCILS else None
    if tool == _SHADER:
        opacity = 0.1 if rgba is None else round(rgba[3] / 255, 3)
    return Style(own or _COLOURS.get(colour, _BLACK), opacity, width, "pen")
