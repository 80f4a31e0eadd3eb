"""Xournal++ and Xournal documents, once unpacked: a drawing for each page with ink."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from stream_seg.adapters.readers import notebook, xml_tree
from stream_seg.adapters.readers.channels import MILLIMETRES, numbers, page_size, positive, rounded
from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing, Place, Stroke, Style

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
HIGHLIGHTER_OPACITY = 0.47
_NOT_INK = {"text": "text box", "link": "text box", "image": "image", "teximage": "formula"}
# The program saves control characters that were pasted into a text box, though XML forbids them.
_CONTROL_BYTES = bytes.maketrans(bytes({*range(1, 32)} - {9, 10, 13}), b"?" * 28)
_CONTROL_REFERENCE = re.compile(rb"&#(?:x0*+1?[0-9a-fA-F]|0*+[1-3]?\d);")


def read(source: Source, zipped: bool = False) -> Iterator[Drawing]:
    text = _CONTROL_REFERENCE.sub(b"?", source.data().translate(_CONTROL_BYTES))
    root = xml_tree.parse(source.holding(text), salvage=True)
    pages, document = root.findall("page"), _document(source, root, zipped)
    ids = [f"{source.name}:{n}" if len(pages) > 1 else None for n in range(1, len(pages) + 1)]
    drawings = (_drawing(source, page, n + 1, ids[n], document) for n, page in enumerate(pages))
    if not pages:
        return iter([source.drawing([], unit="mm")])
    return notebook.drawings_of((drawing, bool(drawing.strokes)) for drawing in drawings)


def _document(source: Source, root: Any, zipped: bool) -> str | None:
    """Its name as seen from the notebook's own folder or archive. Only one page states it."""
    if (stated := root.find("page/background[@type='pdf'][@filename]")) is None:
        return None
    name = stated.get("filename")
    if stated.get("domain") == "attach":
        return name if zipped else f"{os.path.basename(source.name)}.{name}"
    path = PureWindowsPath(name)  # which parts at either kind of slash
    return path.name if path.anchor else path.as_posix()


def _drawing(
    source: Source, page: Any, number: int, id: str | None, document: str | None
) -> Drawing:
    marks: list[Stroke | Eraser] = []
    for element in page.iter("stroke"):
        try:
            marks += _marks(element)
        except ValueError as error:
            source.damaged(element.line, f"page {number}: broken stroke: {error}")
    strokes = erased([mark for mark in marks if len(mark.points)])
    left_out = Counter(_NOT_INK[part.tag] for part in page.iter() if part.tag in _NOT_INK)
    left_out["fill"] = _count_fills(marks) - _count_fills(strokes)
    background = page.find("background")
    paper = {} if background is None else background.attrib
    left_out["background"] = int(paper.get("type") in ("pdf", "pixmap"))
    colour = _colour(paper.get("color", ""), _PAPERS)
    width, height = (positive(page.get(side)) for side in ("width", "height"))
    # Some releases wrote "3ll" for 3.
    under = re.match("[1-9][0-9]{0,8}", paper.get("pageno", "1"))
    is_on_document = document and paper.get("type") == "pdf"
    return source.drawing(
        strokes,
        id,
        unit="mm",
        page=page_size(width, height, _POINT) if width and height else None,
        background=None if colour == _WHITE else colour,
        left_out=dict(+left_out),
        place=Place(document, int(under[0])) if under and is_on_document else None,
    )


def _count_fills(marks: list[Any]) -> int:
    return sum(isinstance(m, Stroke) and bool(m.style and m.style.fill) for m in marks)


def _marks(element: Any) -> list[Stroke | Eraser]:
    values = numbers(element.text or "")
    if len(values) % 2:
        raise ValueError("an x has no y")
    points = values.reshape(-1, 2) * _POINT
    # The pen's own width, then that times the pressure for each step of the stroke.
    own, *words = element.get("width", "").split() or ["0"]
    pen = float(own) * _POINT if 0 < float(own) < np.inf else None
    tool = element.get("tool")
    if tool == "eraser":  # it leaves strokes only as white-out
        return [Eraser(points, pen or 0.0)]
    style = _style(tool, pen, *map(element.get, ("color", "capStyle", "style", "fill")))
    if pen is None or len(words) < max(len(points) - 1, 1) or not len(points):
        return [Stroke(points, style=style)]
    stated = np.array([*words, 0][: len(points)], float) * _POINT
    # The program draws no step whose width is not above zero. The last point starts none.
    shown = (stated > 0) & (stated < np.inf)
    edges = np.diff(shown[: max(len(points) - 1, 1)], prepend=False, append=False)
    # Ends that are given twice mark a stroke of ours, whose widths say nothing of pressure.
    is_pressed = (
        len(points) < 4 or words[0] != words[1] or (points[[0, -1]] != points[[1, -2]]).any()
    )
    pieces: list[Stroke | Eraser] = []
    for first, last in np.flatnonzero(edges).reshape(-1, 2).tolist():
        run = slice(first, last + 1)
        widths = np.where(shown[run], stated[run], stated[last - 1])
        pressure = widths / pen if is_pressed else None
        own_widths = None if tool == "highlighter" else widths
        pieces.append(Stroke(points[run], None, pressure, own_widths, style))
    return pieces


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
        opacity=(inside or HIGHLIGHTER_OPACITY) if tool == "highlighter" else None,
        width=width and rounded(width),
        tool="highlighter" if tool == "highlighter" else "pen",
        cap=cap if cap in ("butt", "square") else None,
        dash=tuple(map(rounded, dash * _POINT)) if dash.any() and dash.min() >= 0 else None,
        fill=inside,
    )


def _colour(text: str, names: dict[str, str]) -> str | None:
    return text[:7].lower() if re.match("#[0-9a-fA-F]{6}", text) else names.get(text)
