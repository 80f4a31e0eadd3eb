"""SVG line art: a stroke for each subpath of each shape that can be seen."""

import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np

from stream_seg.adapters.extras import needs
from stream_seg.adapters.readers import xml_tree
from stream_seg.adapters.readers.rounding import page_size, rounded
from stream_seg.adapters.readers.source import Source
from stream_seg.ink.drawing import Drawing, Stroke, Style

with needs("svg"):
    import svgelements

# Curves are sampled so that the polyline is within this share of the curve's own size,
ACCURACY = 1e-4
# and within this many millimetres, where the picture states its size.
MILLIMETRE_ACCURACY = 0.002
MOST_STEPS = 2000  # for one curve
# A few lines can ask for work without end: `use` repeats elements, and those can hold more of it.
MOST_REPEATED = 20_000_000  # characters
MOST_SAMPLES = 20_000_000

_PIXELS_A_MILLIMETRE = svgelements.Length("1mm").value(ppi=96)
_LENGTH = re.compile(r"\s*(\d*\.?\d+(?:e[+-]?\d\d?)?)\s*(mm|cm|in|pt|pc|px|)\s*")
_NOT_PATH_DATA = re.compile(r"[^-+.,\d\seachlmqstvz]", re.IGNORECASE)
_UNSEEN = ("clipPath", "marker", "mask", "metadata", "pattern")
_NOT_INK = {"text": "text box", "foreignObject": "text box", "image": "image"}
_LIBRARY_FAULTS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


def read(source: Source) -> Iterator[Drawing]:
    root, left_out = xml_tree.parse(source), Counter[str]()
    _prune(root, left_out)
    physical = _settle_size(root)
    try:
        if _repeated(root) > MOST_REPEATED:
            raise ValueError(f"`use` repeats over {MOST_REPEATED:,} characters")
        picture = svgelements.SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False)
        if picture is None:
            raise ValueError("all of it is hidden")
    except RecursionError:
        raise source.error(None, "SVG is nested too deeply, or `use` refers to itself") from None
    except _LIBRARY_FAULTS as error:
        raise source.error(None, f"broken SVG ({error})") from None
    scale, samples = 1 / _PIXELS_A_MILLIMETRE if physical else 1.0, 0
    strokes: list[Stroke] = []
    page = page_size(picture.width, picture.height, scale) if "width" in root.attrib else None
    background, clipped = None, False
    for shape in picture.elements():
        if not isinstance(shape, svgelements.Shape) or _is_hidden(shape):
            continue
        try:
            lines = _polylines(shape, scale, MILLIMETRE_ACCURACY if physical else math.inf)
        except _LIBRARY_FAULTS:
            source.damaged(int(shape.values["line"]), f"broken {shape.values['tag']}")
            continue
        if not strokes and _is_paper(shape, lines, page):
            background = None if "url(" in shape.values["fill"] else shape.fill.hexrgb
            continue
        if (samples := samples + sum(map(len, lines))) > MOST_SAMPLES:
            raise source.error(None, f"SVG comes to over {MOST_SAMPLES:,} samples")
        style = _style(shape, scale)
        strokes += [Stroke(points, style=style) for points in lines]
        left_out["fill"] += _paints(shape.fill) and any(len(points) > 2 for points in lines)
        clipped |= "clipped" in shape.values
    yield source.drawing(
        strokes,
        unit="mm" if physical else None,
        page=page if page and min(page) > 0 else None,
        background=None if background == "#ffffff" else background,
        left_out=dict(+left_out),
        notes=("clipped and masked shapes are read whole",) if clipped else (),
    )


def _prune(root: Any, left_out: Counter[str]) -> None:
    """Take out what the library would draw though it is not ink, and note each element's line."""
    for parent in root.iter():
        parent.set("line", str(parent.line))
        for child in parent:
            if child.tag in _NOT_INK:
                left_out[_NOT_INK[child.tag]] += 1
            elif child.tag == "symbol" and "viewBox" in child.attrib:
                left_out["scaled symbol"] += 1
            elif child.tag not in _UNSEEN and child.get("opacity") != "0":
                continue
            child.clear()
            child.tag = "defs"
        if parent.tag == "symbol":  # a group that is seen only where it is used
            group = xml_tree.Element("g", parent.attrib)
            group.line, group[:] = parent.line, parent
            parent.tag, parent.attrib, parent[:] = "defs", {}, [group]
        if any("url(" in parent.get(name, "") for name in ("clip-path", "mask")):
            parent.set("clipped", "")
        if parent.tag == "path":  # parsed later, so that a broken one costs only itself
            parent.set("data", parent.get("d", ""))
            parent.set("d", "M0 0h1")


def _repeated(root: Any) -> int:
    """About how many characters `use` elements add."""
    named = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}
    sizes: dict[int, int] = {}

    def size(element: Any) -> int:
        if id(element) not in sizes:
            used = named.get(element.get("href")) if element.tag == "use" else None
            parts = [*element] if used is None else [*element, used]
            # An element takes the library as long as this many characters of path do.
            sizes[id(element)] = (
                100 + sum(map(len, element.attrib.values())) + sum(map(size, parts))
            )
        return sizes[id(element)]

    written = sum(100 + sum(map(len, element.attrib.values())) for element in root.iter())
    return size(root) - written


def _settle_size(root: Any) -> bool:
    """Give the picture both a width and a height, or neither. Are they in a physical unit?"""
    width, height = (_LENGTH.fullmatch(root.attrib.pop(name, "")) for name in ("width", "height"))
    box = svgelements.Viewbox(root.get("viewBox", ""))
    if width and height:
        root.attrib.update(width=width[0], height=height[0])
    elif box.width and box.height:  # a side that is not stated follows from the other
        stated, side = (width, box.width) if width else (height, box.height)
        scale, unit = (float(stated[1]) / side, stated[2]) if stated else (1, "")
        root.attrib.update(width=f"{scale * box.width}{unit}", height=f"{scale * box.height}{unit}")
    else:
        root.attrib.pop("viewBox", None)
    return root.get("width", "").strip().endswith(("mm", "cm", "in", "pt", "pc"))


def _paints(color: Any) -> bool:
    return color is not None and color.value is not None and color.alpha > 0


def _is_hidden(shape: Any) -> bool:
    unseen = shape.values.get("visibility") in ("hidden", "collapse") or _opacity(shape) == 0
    return unseen or not (_paints(shape.stroke) or _paints(shape.fill))


def _opacity(shape: Any) -> float:
    try:
        return min(max(float(shape.values.get("opacity", 1)), 0), 1)
    except ValueError:
        return 1


def _is_paper(shape: Any, lines: list[np.ndarray], page: tuple[float, float] | None) -> bool:
    """Whether it is a plain rectangle under the whole page."""
    if not (page and lines and isinstance(shape, svgelements.Rect)) or _paints(shape.stroke):
        return False
    low, high = lines[0].min(axis=0) / page, lines[0].max(axis=0) / page
    return bool(low.max() < 1e-3 and high.min() > 1 - 1e-3)


def _style(shape: Any, scale: float) -> Style:
    """A shape that is only filled is outlined in that colour."""
    stroked = _paints(shape.stroke)
    color = shape.stroke if stroked else shape.fill
    opacity = round(color.opacity * _opacity(shape), 2)
    width = shape.implicit_stroke_width * scale if stroked else 0
    return Style(
        color=color.hexrgb,
        opacity=opacity if opacity < 1 else None,
        width=rounded(width) if 0 < width < math.inf else None,
    )


def _polylines(shape: Any, scale: float, accuracy: float) -> list[np.ndarray]:
    """Curves are sampled before they are transformed, as a skewed arc is not an arc."""
    m = shape.transform
    matrix, shift = scale * np.array([[m.a, m.b], [m.c, m.d]]), scale * np.array([m.e, m.f])
    accuracy /= math.hypot(*matrix.flat) or 1
    is_path = isinstance(shape, svgelements.Path)
    if is_path and _NOT_PATH_DATA.search(shape.values["data"]):  # the library stops there, unheard
        raise ValueError
    subpaths: list[list[Any]] = []
    for part in svgelements.Path(shape.values["data"]) if is_path else shape.segments(False):
        if isinstance(part, svgelements.Move):
            subpaths.append([])
        elif isinstance(part, svgelements.Linear):
            subpaths[-1] += [_xy(part.end)] if subpaths[-1] else [_xy(part.start), _xy(part.end)]
        else:
            points = part.npoint(np.linspace(0, 1, _steps(part, accuracy) + 1)).tolist()
            subpaths[-1] += [*points[bool(subpaths[-1]) : -1], _xy(part.end)]
    with np.errstate(all="raise", under="ignore"):
        lines = [np.array(points, float) @ matrix + shift for points in subpaths if points]
    if not all(np.isfinite(points).all() for points in lines):
        raise ValueError
    return lines


def _xy(point: Any) -> tuple[float, float]:
    return point.x, point.y


def _steps(curve: Any, accuracy: float) -> int:
    """A chord across 1/n of a curve is within a/8n² of it, if its acceleration is at most a."""
    if isinstance(curve, svgelements.Arc):
        radius = max(curve.rx, curve.ry)
        size, acceleration = radius * min(abs(curve.sweep), 2), radius * curve.sweep**2
    else:
        controls = np.array([complex(point.x, point.y) for point in curve])
        degree, size = len(controls) - 1, abs(np.diff(controls)).sum()
        acceleration = degree * (degree - 1) * abs(np.diff(controls, 2)).max()
    if not size:
        return 1
    steps = math.sqrt(acceleration / (8 * min(accuracy, ACCURACY * size)))
    return min(max(math.ceil(steps), 1), MOST_STEPS)
