"""SVG in the drawing's units: a group a drawing and a path a stroke."""

import html
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np

from stream_seg.adapters.writers import sheet
from stream_seg.adapters.writers.svg_path import decimals_for, number, path_data
from stream_seg.results import SegmentedDrawing

__all__ = ["path_data", "render", "write"]

# Browsers draw in single precision. Ink that is further from the origin than this many
# tolerances, and than its own size, is measured from a nearby point instead.
FAR_IN_TOLERANCES = 1e5
PEN_PIXELS = 2.5  # sets the size on screen of ink that has no unit
MOST_PIXELS = 8000
DWARFED = 10  # times smaller than the largest drawing

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Group(NamedTuple):
    attributes: str
    body: str
    frame: sheet.Frame
    """In the coordinates of its paths."""
    decimals: int
    y_up: bool
    unit: str | None

    @property
    def top(self) -> float:
        """Where its frame begins once it is upright."""
        return -self.frame.y - self.frame.height if self.y_up else self.frame.y


def render(drawing: SegmentedDrawing, overlay: bool) -> Group:
    ink, frame = drawing.drawing, sheet.frame_of(drawing, overlay)
    decimals, origin = decimals_for(drawing.tolerance), 0j
    attributes = f' data-drawing="{_text(ink.id)}" stroke-width="{frame.pen:.3g}"'
    far = max(FAR_IN_TOLERANCES * drawing.tolerance, frame.width, frame.height)
    if max(abs(frame.x), abs(frame.y)) > far:
        origin = complex(round(frame.x, decimals), round(frame.y, decimals))
        frame = frame._replace(x=frame.x - origin.real, y=frame.y - origin.imag)
        attributes += f' data-origin="{origin.real!r} {origin.imag!r}"'
    paths = (_overlay if overlay else _strokes)(drawing, frame.pen, origin)
    body = f"<title>{_text(ink.label or ink.id)}</title>\n{''.join(paths)}"
    return Group(attributes, body, frame, decimals, ink.y_up, ink.unit)


def _text(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", text))


def _path(data: str, colour: str | None = None, width: float | None = None) -> str:
    style = f' stroke="{colour}"' if colour else ""
    style += f' stroke-width="{width:.3g}"' if width else ""
    return f'<path d="{data}"{style}/>\n' if data else ""


def _strokes(drawing: SegmentedDrawing, pen: float, origin: complex) -> Iterator[str]:
    for stroke in drawing.strokes:
        data = path_data(stroke.segments, drawing.tolerance, origin)
        yield _path(data, width=sheet.DOT * pen if sheet.is_dot(stroke) else None)


def _overlay(drawing: SegmentedDrawing, pen: float, origin: complex) -> Iterator[str]:
    decimals = decimals_for(drawing.tolerance)

    def spots(points: np.ndarray) -> str:
        moved = (points - [origin.real, origin.imag]).tolist()
        return "".join(f"M{number(x, decimals)} {number(y, decimals)}h0" for x, y in moved)

    for stroke in drawing.strokes:
        yield _path(spots(stroke.ink.points), sheet.SAMPLES, sheet.SAMPLE * pen)
    segments = [piece for stroke in drawing.strokes for piece in stroke.segments]
    for kind, colour in sheet.COLOURS.items():
        data = (path_data([one], drawing.tolerance, origin) for one in segments if one.kind == kind)
        yield _path("".join(data), colour, sheet.OVERLAY_DOT * pen if kind == "dot" else None)
    joints = spots(sheet.joints_of(drawing))
    yield _path(joints, sheet.INK, sheet.JOINT * pen)
    yield _path(joints, "#fff", sheet.JOINT_HOLE * pen)


def write(rendered: Iterable[Group], file: IO[bytes]) -> None:
    groups = sheet.gather(rendered)
    zooms = _zooms(groups)
    layout = sheet.arrange(
        [
            (g.frame.width * zoom, g.frame.height * zoom)
            for g, zoom in zip(groups, zooms, strict=True)
        ]
    )
    # The view starts at the first drawing's corner, so a lone one keeps its coordinates.
    left, top = (groups[0].frame.x, groups[0].top) if groups else (0, 0)
    decimals = max((group.decimals for group in groups), default=0)
    view = [number(side, decimals) for side in (left, top, layout.width or 1, layout.height or 1)]
    file.write(
        f'<svg xmlns="http://www.w3.org/2000/svg" {_size(groups, zooms, view[2], view[3])} '
        f'viewBox="{" ".join(view)}" style="background:#fff" fill="none" stroke="{sheet.INK}" '
        'stroke-linecap="round" stroke-linejoin="round">\n'.encode()
    )
    for group, zoom, (x, y) in zip(groups, zooms, layout.corners, strict=True):
        shift = (left + x - zoom * group.frame.x, top + y - zoom * group.top)
        moves = [f"translate({' '.join(number(v, decimals) for v in shift)})"] if any(shift) else []
        if group.y_up or zoom > 1:
            moves.append(f"scale({zoom} {-zoom if group.y_up else zoom})")
        transform = f' transform="{" ".join(moves)}"' if moves else ""
        file.write(f"<g{group.attributes}{transform}>{group.body}</g>\n".encode())
    file.write(b"</svg>\n")


def _zooms(groups: list[Group]) -> list[int]:
    """Unknown units have no true size to keep, so a drawing that others would dwarf is enlarged."""
    if all(group.unit == "mm" for group in groups):
        return [1] * len(groups)
    sizes = [max(group.frame.width, group.frame.height) for group in groups]
    largest = max(sizes)
    return [round(largest / size / 2) if size * DWARFED < largest else 1 for size in sizes]


def _size(groups: list[Group], zooms: list[int], width: str, height: str) -> str:
    """True size where the unit is known, and otherwise one that suits a screen."""
    if all(group.unit == "mm" for group in groups):
        return f'width="{width}mm" height="{height}mm"'
    pens = (group.frame.pen * zoom for group, zoom in zip(groups, zooms, strict=True))
    scale = PEN_PIXELS / statistics.median(pens)
    scale = min(scale, MOST_PIXELS / max(float(width), float(height)))
    return f'width="{float(width) * scale:.0f}" height="{float(height) * scale:.0f}"'
