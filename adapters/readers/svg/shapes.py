"""Each of SVG's shapes as path data."""

import re
from collections.abc import Callable

from stream_seg.adapters.readers.svg.styles import Computed
from stream_seg.adapters.readers.xml_tree import Element

SHAPES = {"path", "line", "polyline", "polygon", "rect", "circle", "ellipse"}
WITH_MARKERS = {"path", "line", "polyline", "polygon"}

Lengths = Callable[[str], float | None]


def path_of(shape: Element, style: Computed, length: Lengths) -> str:
    """`length` gives an attribute's value. A shape with no size has no path."""
    if shape.tag == "path":
        text = style["d"] or shape.get("d", "")
        return (
            re.sub(r"""^\s*(path\(\s*["']|none)|["']\s*\)\s*$""", "", text) if style["d"] else text
        )
    if shape.tag in ("polyline", "polygon"):
        points = shape.get("points", "").strip()
        return points and f"M{points}{'Z' if shape.tag == 'polygon' else ''}"
    if shape.tag == "line":
        return "M{} {} {} {}".format(*(length(name) or 0 for name in ("x1", "y1", "x2", "y2")))
    rx, ry = (length("r"),) * 2 if shape.tag == "circle" else (length("rx"), length("ry"))
    rx, ry = max((ry if rx is None else rx) or 0, 0), max((rx if ry is None else ry) or 0, 0)
    if shape.tag == "rect":
        x, y, width, height = (length(name) or 0 for name in ("x", "y", "width", "height"))
        return _rectangle(x, y, width, height, min(rx, width / 2), min(ry, height / 2))
    x, y, arc = length("cx") or 0, length("cy") or 0, f"A{rx} {ry} 0 0 1 "
    return f"M{x + rx} {y}{arc}{x - rx} {y}{arc}{x + rx} {y}Z" if rx and ry else ""


def _rectangle(x: float, y: float, width: float, height: float, rx: float, ry: float) -> str:
    if min(width, height) <= 0:
        return ""
    right, bottom, arc = x + width, y + height, f"A{rx} {ry} 0 0 1 "
    if not (rx and ry):
        return f"M{x} {y}H{right}V{bottom}H{x}Z"
    return (
        f"M{x + rx} {y}H{right - rx}{arc}{right} {y + ry}V{bottom - ry}{arc}{right - rx} {bottom}"
        f"H{x + rx}{arc}{x} {bottom - ry}V{y + ry}{arc}{x + rx} {y}Z"
    )
