"""Xournal++ and Xournal documents, once unpacked: a drawing for each page with ink."""

import functools
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stream_seg.adapters.readers import xml_tree
from stream_seg.adapters.readers.channels import MILLIMETRES, known, numbers
from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.adapters.readers.rounding import page_size, rounded
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing, Stroke, Style

_POINT = MILLIMETRES["pt"]
_WHITE = "#ffffff"
_INKS = {
    "black": "#000000",
    "blue": "#3333cc",
    "gray": "#808080",
    "green": "#008000",
    "lightblue": "#00c0ff",
    "lightgreen": "#00ff00",
    "magenta": "#ff00ff",
    "orange": "#ff8000",
    "red": "#ff0000",
    "white": _WHITE,
    "yellow": "#ffff00",
}
_PAPERS = {
    "blue": "#a0e8ff",
    "green": "#80ffc0",
    "orange": "#ffc080",
    "pink": "#ffc0d4",
    "yellow": "#ffff80",
}
_DASHES = {"dash": "6 3", "dashdot": "6 3 0.5 3", "dot": "0.5 3"}
# The program ignores the alpha of a colour.
_HIGHLIGHTER_OPACITY = 0.47
_NOT_INK = {"text": "text box", "link": "text box", "image": "image", "teximage": "formula"}
# The program saves control characters that were pasted into a text box, though XML forbids them.
_CONTROL_BYTES = bytes.maketrans(bytes({*range(1, 32)} - {9, 10, 13}), b"?" * 28)
_CONTROL_REFERENCE = re.compile(rb"&#(?:x0*+1?[0-9a-fA-F]|0*+[1-3]?\d);")


def read(source: Source) -> Iterator[Drawing]:
    text = _CONTROL_REFERENCE.sub(b"?", source.data().translate(_CONTROL_BYTES))
    pages = xml_tree.parse(replace(source, stream=io.BytesIO(text)), salvage=True).findall("page")
    drawings = [_drawing(source, page, number) for number, page in enumerate(pages, 1)]
    inked = [drawing for drawing in drawings if drawing.strokes]
    if len(pages) == 1 or not inked:
        inked = [replace(drawings[0], id=source.name) if pages else source.drawing([], unit="mm")]
    # What pages with no ink hold is counted with the first page that has some.
    left_out = Counter(inked[0].left_out if inked[0].strokes else {})
    for drawing in drawings:
        left_out.update({} if drawing.strokes else drawing.left_out)
    yield replace(inked[0], left_out=dict(left_out))
    yield from inked[1:]


def _drawing(source: Source, page: Any, number: int) -> Drawing:
    marks = []
    for element in page.iter("stroke"):
        try:
            marks.append(_mark(element))
        except ValueError as error:
            source.damaged(element.line, f"page {number}: broken stroke: {error}")
    strokes = erased([mark for mark in marks if len(mark.points)])
    left_out = Counter(_NOT_INK[part.tag] for part in page.iter() if part.tag in _NOT_INK)
    left_out["fill"] = _count_fills(marks) - _count_fills(strokes)
    background = page.find("background")
    paper = {} if background is None else background.attrib
    left_out["background"] = int(paper.get("type") in ("pdf", "pixmap"))
    colour = _colour(paper.get("color", ""), _PAPERS)
    width, height = (xml_tree.positive(page, side) for side in ("width", "height"))
    return source.drawing(
        strokes,
        f"{source.name}:{number}",
        unit="mm",
        page=page_size(width, height, _POINT) if width and height else None,
        background=None if colour == _WHITE else colour,
        left_out=dict(+left_out),
    )


def _count_fills(marks: list[Any]) -> int:
    return sum(isinstance(m, Stroke) and bool(m.style and m.style.fill) for m in marks)


def _mark(element: Any) -> Stroke | Eraser:
    values = numbers(element.text or "")
    if len(values) % 2:
        raise ValueError("an x has no y")
    points = values.reshape(-1, 2) * _POINT
    # The pen's own width, then that times the pressure for each step of the stroke.
    own, *words = element.get("width", "").split() or ["0"]
    pen = float(own) * _POINT if 0 < float(own) < np.inf else None
    tool = element.get("tool")
    if tool == "eraser":  # it leaves strokes only as white-out
        return Eraser(points, pen or 0.0)
    style = _style(tool, pen, *map(element.get, ("color", "capStyle", "style", "fill")))
    if pen is None or len(words) < max(len(points) - 1, 1) or not len(points):
        return Stroke(points, style=style)
    # The last point starts no step, so it may have no width, or -1 for none.
    if len(words) > 1 and words[-1].startswith("-"):
        words[-1] = words[-2]
    widths = np.array([*words, words[-1]][: len(points)], float) * _POINT
    pressure: np.ndarray | None = widths / pen
    if not (stated := (widths >= 0) & (widths < np.inf)).all():
        widths, pressure = (
            np.where(stated, widths, pen),
            known(np.where(stated, widths / pen, np.nan)),
        )
    return Stroke(points, None, pressure, None if tool == "highlighter" else widths, style)


@functools.lru_cache(1024)
def _style(
    tool: str | None,
    width: float | None,
    colour: str | None,
    cap: Any,
    pattern: str | None,
    fill: str | None,
) -> Style:
    inside = None if fill is None or int(fill) <= 0 else round(min(int(fill) / 255, 1), 3)
    pattern = pattern or ""
    dash = numbers(pattern[5:] if pattern.startswith("cust:") else _DASHES.get(pattern, ""))
    return Style(
        color=_colour(colour or "", _INKS),
        opacity=(inside or _HIGHLIGHTER_OPACITY) if tool == "highlighter" else None,
        width=width and rounded(width),
        tool="highlighter" if tool == "highlighter" else "pen",
        cap=cap if cap in ("butt", "square") else None,
        dash=tuple(map(rounded, dash * _POINT)) if dash.any() and dash.min() >= 0 else None,
        fill=inside,
    )


def _colour(text: str, names: dict[str, str]) -> str | None:
    return text[:7].lower() if re.match("#[0-9a-fA-F]{6}", text) else names.get(text)
