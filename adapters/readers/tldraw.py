"""tldraw's records: pages, and shapes that lie on a page or within another shape."""

import base64
import cmath
from collections.abc import Callable
from typing import Any

import numpy as np

from stream_seg.adapters.readers.json_apps import felt_pressure
from stream_seg.adapters.readers.traces import Sketch, Trace

_MAX_PARENTS = 100
# The light theme's pen and highlighter, for each of its colours and sizes.
_COLORS = {
    "black": ("#1d1d1d", "#fddd00"),
    "blue": ("#4465e9", "#10acff"),
    "green": ("#099268", "#00ffc8"),
    "grey": ("#9fa8b2", "#cbe7f1"),
    "light-blue": ("#4ba1f1", "#00f4ff"),
    "light-green": ("#4cb05e", "#65f641"),
    "light-red": ("#f87777", "#ff7fa3"),
    "light-violet": ("#e085f4", "#ff88ff"),
    "orange": ("#e16919", "#ffa500"),
    "red": ("#e03131", "#ff636e"),
    "violet": ("#ae3ec9", "#c77cff"),
    "white": ("#ffffff", "#ffffff"),
    "yellow": ("#f1ac4b", "#fddd00"),
}
_WIDTHS = {"s": (3, 20.16), "m": (4.5, 26.88), "l": (6, 40.32), "xl": (11, 49.28)}
_HIGHLIGHTER_OPACITY = 0.82
_Record = dict[str, Any]


def is_record(value: Any) -> bool:
    is_typed = type(value) is dict and "typeName" in value
    return is_typed and type(value.get("id")) is str and ":" in value["id"]


def sketches(values: list[Any], line: int, damaged: Callable[[str], None]) -> list[Sketch]:
    """Each page that has shapes, with its freehand ones from the lowest up."""
    records = {record["id"]: record for record in values if is_record(record)}
    shapes = [_lineage(r, records) for r in records.values() if r["typeName"] == "shape"]
    shapes.sort(key=lambda lineage: [str(record.get("index")) for record in reversed(lineage)])
    pages: dict[str, Sketch] = {}
    for shape, *parents in shapes:
        page = next((parent for parent in parents if parent["typeName"] == "page"), {"id": ""})
        sketch = pages.setdefault(page["id"], Sketch([], str(page.get("name") or "") or None))
        if (kind := shape.get("type")) in ("draw", "highlight"):
            try:
                sketch.traces.append(_trace(shape, parents, line))
            except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError):
                damaged(f"{shape['id'][:40]} has no sound points")
        elif kind != "group":
            sketch.left_out[kind if kind in ("text", "image") else "shape"] += 1
    return [*pages.values()]


def _lineage(shape: _Record, records: dict[str, _Record]) -> list[_Record]:
    lineage = [shape]
    while (parent := records.get(str(lineage[-1].get("parentId")))) and len(lineage) < _MAX_PARENTS:
        lineage.append(parent)
    return lineage


def _trace(shape: _Record, parents: list[_Record], line: int) -> Trace:
    props, is_marker = shape["props"], shape["type"] == "highlight"
    x, y, pressure = np.concatenate([*map(_samples, props["segments"])]).T
    points = x * props.get("scaleX", 1) + 1j * y * props.get("scaleY", 1)
    opacity = _HIGHLIGHTER_OPACITY if is_marker else 1
    for frame in shape, *parents:
        points *= cmath.exp(1j * frame.get("rotation", 0))
        points += complex(frame.get("x", 0), frame.get("y", 0))
        opacity *= frame.get("opacity", 1)
    size = _WIDTHS.get(props.get("size"), _WIDTHS["m"])[is_marker] * props.get("scale", 1)
    color = _COLORS[name][is_marker] if (name := props.get("color")) in _COLORS else name
    fields = {"color": color, "opacity": opacity, "width": size + is_marker, "tool": shape["type"]}
    table = {"x": points.real, "y": points.imag} | ({"p": pressure} if props.get("isPen") else {})
    if props.get("dash") == "draw" and props.get("isPen"):
        share = 0.5 + 0.62 * (pressure - 0.5)
        table["width"] = 2 * (1 + 1.2 * size) * (0.65 * share + 0.35 * np.sin(np.pi / 2 * share))
    elif props.get("dash") == "draw":
        table["width"] = 2 * size * np.sin(np.pi / 4 * (0.5 + felt_pressure(points, size)))
    return Trace(line, {name: values.tolist() for name, values in table.items()}, fields=fields)


def _samples(segment: _Record) -> np.ndarray:
    """Rows of x, y and pressure, from any of the ways in which tldraw has stored them."""
    if type(points := segment.get("points")) is list:
        return np.array([(p["x"], p["y"], p.get("z", 0.5)) for p in points], float).reshape(-1, 3)
    if type(points) is str:
        return np.frombuffer(base64.b64decode(points), "<f2").astype(float).reshape(-1, 3)
    # The first sample is in full, and the others are steps at half the precision.
    path, axes = base64.b64decode(segment["path"]), 2 if segment.get("dim") == 2 else 3
    steps = np.frombuffer(path[: 4 * axes], "<f4"), np.frombuffer(path[4 * axes :], "<f2")
    samples = np.concatenate(steps, dtype=float).reshape(-1, axes).cumsum(0)
    return np.c_[samples, np.full(len(samples), 0.5)][:, :3]
