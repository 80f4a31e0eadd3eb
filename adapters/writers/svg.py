"""SVG in the drawing's units: a group a drawing and a path a stroke."""

import functools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.adapters.writers.pictures.digits import Phrases, spelt, text_of
from stream_seg.adapters.writers.pictures.scene import (
    Paint,
    Painted,
    Picture,
    centre_line,
    pictures,
)
from stream_seg.adapters.writers.pictures.svg_text import svg_text
from stream_seg.adapters.writers.sheet import BORDER, INK, xml_text
from stream_seg.ink.drawing import Style
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.segmented import SegmentedBatch

__all__ = ["path_data", "render", "write"]

PEN_PIXELS = 2.5  # sets the size on screen of ink that has no unit
MOST_PIXELS = 8000
DWARFED = 10  # times smaller than the largest drawing


class Group(NamedTuple):
    attributes: str
    title: str
    paths: bytes
    frame: sheet.Frame
    """In the coordinates of its paths."""
    decimals: int
    y_up: bool
    unit: str | None
    paper: str | None

    @property
    def top(self) -> float:
        """Where its frame begins once it is upright."""
        return -self.frame.y - self.frame.height if self.y_up else self.frame.y


def path_data(segments: Sequence[Segment], tolerance: float, origin: complex = 0j) -> str:
    """The `d` of one stroke's path, with coordinates measured from `origin`, x + iy."""
    paths, steps, decimals = centre_line(segments, tolerance, origin)
    return text_of(svg_text, paths, steps, Phrases.of("", "", ""), decimals, 1.0).decode()


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Group]:
    return map(_group, pictures(batch, options, svg=True))


def _group(picture: Picture) -> Group:
    frame, origin, decimals = picture.frame, picture.origin, picture.decimals
    attributes = f' data-drawing="{xml_text(picture.id)}" stroke-width="{frame.pen:.3g}"'
    if origin:
        frame = frame._replace(x=frame.x - origin.real, y=frame.y - origin.imag)
        attributes += f' data-origin="{origin.real!r} {origin.imag!r}"'
    paths = text_of(
        svg_text, picture.paths, picture.steps, _phrases(picture.paints), decimals, frame.pen
    )
    title = xml_text(picture.title)
    return Group(
        attributes, title, paths, frame, decimals, picture.y_up, picture.unit, picture.paper
    )


@functools.lru_cache(64)
def _phrases(paints: tuple[Paint, ...]) -> Phrases:
    return Phrases.of('<path d="', '" stroke-width="', *(f'"{_painted(*p)}/>\n' for p in paints))


def _painted(style: Style, part: Painted) -> str:
    attributes: dict[str, object] = {"stroke": "none", "fill": style.color or INK}
    if part == "outline":
        attributes["fill-opacity"] = style.opacity
    elif part == "inside":
        attributes["fill-opacity"] = style.fill
    else:
        attributes["stroke"], attributes["stroke-linecap"] = style.color, style.cap
        attributes["stroke-dasharray"] = " ".join(f"{dash:g}" for dash in style.dash or ()) or None
        if not style.fill:
            del attributes["fill"]
        if style.fill == style.opacity:  # one even tone, with no darker rim
            attributes["opacity"] = style.opacity
        else:
            attributes["stroke-opacity"], attributes["fill-opacity"] = style.opacity, style.fill
    if style.tool == "highlighter":
        attributes["style"] = "mix-blend-mode:multiply"
    given = (
        (name, xml_text(str(value))) for name, value in attributes.items() if value is not None
    )
    return "".join(f' {name}="{value}"' for name, value in given)


def write(rendered: Iterable[Group], file: IO[bytes], options: WriteOptions) -> None:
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
    view = [spelt(side, decimals) for side in (left, top, layout.width or 1, layout.height or 1)]
    file.write(
        f'<svg xmlns="http://www.w3.org/2000/svg" {_size(groups, zooms, view[2], view[3])} '
        f'viewBox="{" ".join(view)}" style="background:#fff" fill="none" stroke="{INK}" '
        'stroke-linecap="round" stroke-linejoin="round">\n'.encode()
    )
    for group, zoom, (x, y) in zip(groups, zooms, layout.corners, strict=True):
        shift = (left + x - zoom * group.frame.x, top + y - zoom * group.top)
        moves = [f"translate({' '.join(spelt(v, decimals) for v in shift)})"] if any(shift) else []
        if group.y_up or zoom > 1:
            moves.append(f"scale({zoom} {-zoom if group.y_up else zoom})")
        transform = f' transform="{" ".join(moves)}"' if moves else ""
        opening = f"<g{group.attributes}{transform}><title>{group.title}</title>\n"
        paper = _paper(group, bordered=len(groups) > 1)
        file.writelines([(opening + paper).encode(), group.paths, b"</g>\n"])
    file.write(b"</svg>\n")


def _paper(group: Group, bordered: bool) -> str:
    """A lone white page has none, since a plotter would draw it."""
    if group.paper is None or (group.paper == "#ffffff" and not bordered):
        return ""
    sides = zip(("x", "y", "width", "height"), group.frame, strict=False)
    box = " ".join(f'{name}="{spelt(side, group.decimals)}"' for name, side in sides)
    return f'<rect {box} fill="{group.paper}" stroke="{BORDER if bordered else "none"}"/>\n'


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
