"""What a placed shape leaves on the page: lines for the pen, and an area that it fills."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely

from stream_seg.adapters.readers.channels import rounded
from stream_seg.adapters.readers.svg.areas import Area
from stream_seg.adapters.readers.svg.cutting import BORDER
from stream_seg.adapters.readers.svg.document import Document
from stream_seg.adapters.readers.svg.lines import (
    MOST_SAMPLES,
    TOO_MANY_SAMPLES,
    Lines,
    TooLarge,
    dashed,
    flattened,
)
from stream_seg.adapters.readers.svg.styles import Computed
from stream_seg.adapters.readers.svg.values import Affine, Colour, length, turned
from stream_seg.adapters.readers.xml_tree import Element
from stream_seg.ink.drawing import Style

NO_LINES, UNSTYLED = Lines.of([]), Style()
_LUMINANCE = np.array([0.2125, 0.7154, 0.0721]) / 255


class Context(NamedTuple):
    """What an element has from those round it, besides its style."""

    matrix: Affine
    view: complex
    """The size that percentages are of."""
    tree: Element
    """As much of the document as its selectors see."""
    clips: tuple[Area, ...] = ()
    opacity: float = 1.0
    blends: bool = False
    painted_like: Computed | None = None
    """Whose paints `context-stroke` and `context-fill` are."""
    purpose: Literal["paint", "clip", "measure"] = "paint"

    def within(self, inner: Affine) -> "Context":
        return Context(self.matrix @ inner, *self[1:])

    def clipped(self, *areas: Area) -> "Context":
        return self._replace(clips=self.clips + areas)


@dataclass(slots=True)
class Mark:
    """A stroke, or else a fill."""

    lines: Lines
    """What a pen draws for it. A fill is outlined, unless its shape has a stroke."""
    style: Style = UNSTYLED
    clips: tuple[Area, ...] = ()
    area: Area | None = None
    opaque: bool = False

    def clipped_area(self, slack: float) -> Area:
        area = self.area or Area(NO_LINES)
        for clip in self.clips:
            if not clip.surrounds(area, slack):
                area = Area.of(shapely.intersection(area.geometry, clip.geometry))
        return area


class Painter:
    def __init__(self, document: Document, pixel: float, accuracy: float, slack: float) -> None:
        """All three are lengths on the page."""
        self._document, self._pixel, self._accuracy, self.slack = document, pixel, accuracy, slack
        self._samples_left = MOST_SAMPLES
        self._brushes: dict[Any, tuple[Style | None, Style | None, bool]] = {}

    def marks(
        self, shape: Element, style: Computed, pieces: np.ndarray, context: Context
    ) -> list[Mark]:
        if context.purpose != "paint":
            lines = self._lines(pieces, context, closed=True)
            area = Area(lines, style["clip-rule"] == "evenodd")
            return [Mark(lines, UNSTYLED, context.clips, area)] if len(lines.points) else []
        stroke, fill, opaque = self._brush(shape, style, context)
        marks = []
        if fill and not (stroke and shape.tag == "line"):
            area = Area(self._lines(pieces, context, closed=True), style["fill-rule"] == "evenodd")
            outline = NO_LINES if stroke else area.cut(area.outline, BORDER, self.slack / 1000)
            if len((area.outline if stroke else outline).points) > 3:
                marks.append(Mark(outline, fill, context.clips, area, opaque))
            elif len(pieces) > 1 and not stroke:
                self._document.left_out["unstroked line"] += 1
        if stroke:
            lines = self._lines(pieces, context, closed=False)
            if style["stroke-dasharray"]:
                lines = self._spent(self._dashed(shape, style, lines, context))
            if style["stroke-linecap"] == "butt" and _has_dots(lines):  # only a cap shows one
                lines = Lines.of([line for line in lines.each() if len(line) > 1])
            marks.append(Mark(lines, stroke, context.clips))
        return marks

    def _lines(self, pieces: np.ndarray, context: Context, closed: bool) -> Lines:
        return self._spent(flattened(pieces, context.matrix, self._accuracy, closed))

    def _spent(self, lines: Lines) -> Lines:
        self._samples_left -= len(lines.points)
        if self._samples_left < 0:
            raise TooLarge(TOO_MANY_SAMPLES)
        return lines

    def _brush(
        self, shape: Element, style: Computed, context: Context
    ) -> tuple[Style | None, Style | None, bool]:
        """Its stroke and its fill, where they show, and whether the fill hides what is under it."""
        scale = math.sqrt(abs(context.matrix.area))
        key = style, scale, context.view, context.opacity, context.blends, context.painted_like
        if key not in self._brushes:
            scale = scale if style["vector-effect"] == "none" else self._pixel
            width = scale * (self._document.length(shape, style, "stroke-width", context.view) or 0)
            stroke, fill = (
                self._colours(shape, style, name, context) for name in ("stroke", "fill")
            )
            opaque = all(colour.alpha == 1 for colour in fill) and not context.blends
            pen = _style(stroke, rounded(width)) if 0 < width < math.inf else None
            self._brushes[key] = pen, _style(fill), opaque
        return self._brushes[key]

    def _colours(
        self, shape: Element, style: Computed, name: str, context: Context
    ) -> list[Colour]:
        opacity, paint = context.opacity * style[f"{name}-opacity"], style[name]
        if paint in ("context-stroke", "context-fill"):
            style = context.painted_like or style
            paint = style[paint.removeprefix("context-")] if context.painted_like else None
        colours = self._document.colours(shape, style, paint)
        return [Colour(colour.name, colour.alpha * opacity) for colour in colours]

    def _dashed(self, shape: Element, style: Computed, lines: Lines, context: Context) -> Lines:
        def along(name: str, text: str | None = None) -> float:
            return scale * (self._document.length(shape, style, name, context.view, text) or 0)

        scaling, scale = style["vector-effect"] == "none", 1.0
        measure = context.matrix.inverse() if scaling else turned(1 / self._pixel)
        if stated := self._document.parsed(shape, "pathLength", shape.get("pathLength"), length):
            scale = sum(abs(np.diff(measure(line))).sum() for line in lines.each()) / abs(stated)
        dashes = [along("stroke-dasharray", text) for text in style["stroke-dasharray"]]
        gaps = dashes if len(dashes) % 2 else dashes[1::2]
        return dashed(lines, measure, dashes, along("stroke-dashoffset")) if any(gaps) else lines

    def mask(self, marks: list[Mark], by_alpha: bool) -> Area:
        """What these let through, whether fully or faintly."""
        shown = shapely.Polygon()
        for mark in marks:
            style = mark.style
            if mark.area is None:
                lines = [line.view(float).reshape(-1, 2) for line in mark.lines.each()]
                centre = shapely.MultiLineString([line for line in lines if len(line) > 1])
                mark.area = Area.of(centre.buffer((style.width or 0) / 2, cap_style="flat"))
                mark.opaque = style.opacity is None
            geometry = mark.clipped_area(self.slack).geometry
            light = _LUMINANCE @ [*bytes.fromhex((style.color or "#ffffff")[1:])] > 0.02
            if light or by_alpha:
                shown = shown | geometry
            elif mark.opaque:
                shown = shown - geometry
        return Area.of(shown)


def _style(colours: list[Colour], width: float | None = None) -> Style | None:
    """A gradient is drawn in the first of its strongest colours."""
    name, alpha = max(colours, key=lambda colour: colour.alpha, default=Colour(None, 0))
    return Style(name, round(alpha, 2) if alpha < 0.995 else None, width) if alpha > 0.005 else None


def _has_dots(lines: Lines) -> bool:
    return len(lines.points) == 1 or (len(lines.bounds) > 2 and 1 in np.diff(lines.bounds))
