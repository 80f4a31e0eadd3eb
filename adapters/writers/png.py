"""PNG: one drawing large, or several as a contact sheet with each scaled to fill its place."""

import math
from collections.abc import Iterable
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stream_seg.adapters.writers import sheet
from stream_seg.adapters.writers.bows import bows
from stream_seg.adapters.writers.raster import trace
from stream_seg.results import SegmentedDrawing
from stream_seg.segment_kinds import Segment

# All in pixels.
PEN, THINNEST_PEN = 4.0, 1.3
SMALLEST_SIDE, LARGEST_SIDE = 800, 4000  # a lone drawing's longer side
SHEET_AREA = 24e6
TALLEST_ROW = 320
WIDEST_TILE = 4  # in row heights
CAPTION, LEGEND = 22, 56  # heights

CAPTION_COLOUR, BORDER_COLOUR = "#59636e", "#e6e9ed"
CAPTION_LETTERS = 300  # more than the widest tile has room for
LEAST_WEIGHT = 0.7  # equal steps along a piece this round are nearly equal in length


class Layer(NamedTuple):
    colour: str
    width: float
    """In pens."""
    curves: np.ndarray
    """As `trace` takes them, or only points, from the top left corner of the upright frame."""


class Tile(NamedTuple):
    frame: sheet.Frame
    layers: list[Layer]
    caption: str
    overlay: bool


def render(drawing: SegmentedDrawing, overlay: bool) -> Tile:
    ink, frame = drawing.drawing, sheet.frame_of(drawing, overlay)
    corner = complex(frame.x, frame.y + frame.height if ink.y_up else frame.y)
    segments = [piece for stroke in drawing.strokes for piece in stroke.segments]

    def spots(points: np.ndarray) -> np.ndarray:
        return points[:, :1] + 1j * points[:, 1:] - corner

    if overlay:
        samples, joints = spots(sheet.samples_of(drawing)), spots(sheet.joints_of(drawing))
        layers = [Layer(sheet.SAMPLES, sheet.SAMPLE, samples)]
        for kind, colour in sheet.COLOURS.items():
            curves = _curves((piece for piece in segments if piece.kind == kind), corner)
            layers.append(Layer(colour, sheet.OVERLAY_DOT if kind == "dot" else 1, curves))
        layers += [Layer(sheet.INK, sheet.JOINT, joints), Layer("white", sheet.JOINT_HOLE, joints)]
    else:
        dots = (stroke.segments[0] for stroke in drawing.strokes if sheet.is_dot(stroke))
        layers = [Layer(sheet.INK, 1, _curves(segments, corner))]
        layers.append(Layer(sheet.INK, sheet.DOT, _curves(dots, corner)))
    if ink.y_up:
        layers = [layer._replace(curves=layer.curves.conj()) for layer in layers]
    caption = " ".join((ink.label or ink.id).split())
    return Tile(frame, [layer for layer in layers if len(layer.curves)], caption, overlay)


def _curves(segments: Iterable[Segment], corner: complex) -> np.ndarray:
    pieces = (bow for segment in segments for bow in bows(segment, LEAST_WEIGHT, corner))
    return np.array([(bow.start, bow.control, bow.end, bow.weight) for bow in pieces], complex)


def write(rendered: Iterable[Tile], file: IO[bytes]) -> None:
    tiles = sheet.gather(rendered)
    scales = _scales([tile.frame for tile in tiles])
    caption = CAPTION if len(tiles) > 1 else 0
    legend = LEGEND if any(tile.overlay for tile in tiles) else 0
    sizes = [
        (math.ceil(tile.frame.width * scale), math.ceil(tile.frame.height * scale) + caption)
        for tile, scale in zip(tiles, scales, strict=True)
    ]
    layout = sheet.arrange(sizes)
    width = max(int(layout.width), SMALLEST_SIDE if legend else 1)
    image = Image.new("RGB", (width, int(layout.height) + legend or 1), "white")
    font = ImageFont.load_default(CAPTION * 0.68)
    for tile, scale, size, (x, y) in zip(tiles, scales, sizes, layout.corners, strict=True):
        pen = max(tile.frame.pen * scale, THINNEST_PEN)
        picture = _paint(tile, scale, size, min(pen, PEN) if caption else pen)
        if caption:
            _set_apart(picture, tile.caption, font)
        image.paste(picture, (int(x), int(y)))
    if legend:
        _draw_legend(image)
    image.save(file, "PNG", compress_level=3)


def _scales(frames: list[sheet.Frame]) -> list[float]:
    """Pixels a unit, for each drawing."""
    if len(frames) == 1:
        side = max(frames[0].width, frames[0].height)
        return [min(max(PEN / frames[0].pen, SMALLEST_SIDE / side), LARGEST_SIDE / side)]
    to_unit_row = [min(1 / frame.height, WIDEST_TILE / frame.width) for frame in frames]
    area = sum(frame.width * scale for frame, scale in zip(frames, to_unit_row, strict=True))
    row = min(TALLEST_ROW, math.sqrt(SHEET_AREA / (area or 1)))
    return [row * scale for scale in to_unit_row]


def _paint(tile: Tile, scale: float, size: tuple[int, int], pen: float) -> Image.Image:
    picture = Image.new("RGB", size, "white")
    for layer in tile.layers:
        curves = np.ones((len(layer.curves), 4), complex)
        curves[:, :3] = layer.curves[:, :3] * scale  # a lone point becomes all three
        if layer.curves.shape[1] == 4:
            curves[:, 3] = layer.curves[:, 3]
        mask = np.zeros(size[::-1], np.uint8)
        trace(mask, curves, pen * layer.width)
        picture.paste(layer.colour, mask=Image.fromarray(mask))
    return picture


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
    draw.rectangle((0, 0, picture.width - 1, picture.height - 1), outline=BORDER_COLOUR)


def _draw_legend(image: Image.Image) -> None:
    keys = {"sample": sheet.SAMPLES, **sheet.COLOURS, "joint": sheet.INK}
    spacing, radius = SMALLEST_SIDE // len(keys), LEGEND // 7
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(LEGEND * 0.42)
    x, y = (image.width - SMALLEST_SIDE) / 2 + 2 * radius, image.height - LEGEND / 2
    for name, colour in keys.items():
        fill = "white" if name == "joint" else colour
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill, colour, radius // 2)
        draw.text((x + 2 * radius, y), name, sheet.INK, font, anchor="lm")
        x += spacing
