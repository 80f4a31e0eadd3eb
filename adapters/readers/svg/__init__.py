"""SVG art as the ink that a browser shows: a stroke for each stretch of line that can be seen.

`scene` walks the `document` and places its `shapes`, styled by the cascade in `styles`. Their
`path_data` becomes `lines`, which paint turns into `marks`. `showing` cuts those at the edges of
`areas`: clips, masks, the page, and fills that lie over them.
"""

import cmath
import re
from collections.abc import Iterator

import numpy as np

from stream_seg.adapters.readers.channels import page_size
from stream_seg.adapters.readers.source import Source
from stream_seg.adapters.readers.svg import values
from stream_seg.adapters.readers.svg.document import NO_VIEW, Document
from stream_seg.adapters.readers.svg.lines import TooLarge
from stream_seg.adapters.readers.svg.marks import Context, Painter
from stream_seg.adapters.readers.svg.scene import Scene
from stream_seg.adapters.readers.svg.showing import show
from stream_seg.adapters.readers.svg.styles import Computed
from stream_seg.adapters.readers.svg.values import Colour
from stream_seg.ink.drawing import Drawing, Stroke

# How closely curves are sampled: in millimetres, or else as a share of the page's diagonal.
MILLIMETRE_ACCURACY, PAGE_ACCURACY = 0.002, 1e-5
SLACK = 5
"""A line this many accuracies from an edge is on it, as a border is on its page's."""

WHITE = "#ffffff"
_PHYSICAL = re.compile(rf"[\d.]({'|'.join(values.PIXELS)})\s*$", re.IGNORECASE)
_INKSCAPE_VERSION = "{http://www.inkscape.org/namespaces/inkscape}version"
_MOVING = ("animate", "animateMotion", "animateTransform", "set", "script")


def read(source: Source) -> Iterator[Drawing]:
    try:
        yield _drawing(Document(source))
    except RecursionError:
        raise source.error(None, "SVG is nested too deeply") from None
    except TooLarge as error:
        raise source.error(None, error) from None


def _drawing(document: Document) -> Drawing:
    style = document.style_in_place(document.root)
    size, physical = _size(document, style)
    pixel = 1 / values.PIXELS["mm"] if physical else 1.0
    page = None if cmath.isnan(size) else size * pixel
    accuracy = MILLIMETRE_ACCURACY if physical else PAGE_ACCURACY * abs(page or 1000)

    painter = Painter(document, pixel, accuracy, SLACK * accuracy)
    marks = Scene(document, painter).page(
        style, size, Context(values.turned(pixel), size, document.root)
    )
    behind = style["background-color"]
    paper = behind.name if isinstance(behind, Colour) and behind.alpha == 1 else None
    paper = show(marks, page, paper or WHITE, painter.slack, document.left_out)
    strokes = [
        Stroke(line.view(np.float64).reshape(-1, 2), style=mark.style)
        for mark in marks
        for line in mark.lines.each()
    ]
    _note_what_is_elsewhere(document)
    return document.source.drawing(
        strokes,
        unit="mm" if physical else None,
        page=page_size(page.real, page.imag) if page and page.real and page.imag else None,
        background=None if paper == WHITE else paper,
        left_out=dict(+document.left_out),
        notes=(*document.notes.values(), *_doubts_about_scale(document, physical)),
        exact=True,
    )


def _size(document: Document, style: Computed) -> tuple[complex, bool]:
    """In pixels, and whether it was stated in a physical unit.

    A side that is left to the window follows from the other, or both from the `viewBox`.
    """
    root, view = document.root, document.view_box(document.root)
    texts = [(root.get(name) or style[name] or "").strip() for name in ("width", "height")]
    width, height = (
        None if text.endswith("%") else document.length(root, style, name, NO_VIEW, text)
        for name, text in zip(("width", "height"), texts, strict=True)
    )
    physical = any(map(_PHYSICAL.search, texts))
    if width is not None and height is not None:
        return complex(max(width, 0), max(height, 0)), physical
    if view is None or view.is_empty:
        return NO_VIEW, physical
    scale = width / view.size.real if width else height / view.size.imag if height else 1
    return view.size * scale, physical


def _note_what_is_elsewhere(document: Document) -> None:
    for tag in _MOVING:
        if (element := next(document.root.iter(tag), None)) is not None:
            document.report(element, tag, element.get("attributeName", ""))  # type: ignore[arg-type]
    if b"<?xml-stylesheet" in document.source.head:
        document.report(document.root, "xml-stylesheet", "")


def _doubts_about_scale(document: Document, physical: bool) -> Iterator[str]:
    """Inkscape took 90 pixels for an inch until 0.92. Browsers take 96."""
    version = re.match(r"0\.(\d+)", document.root.get(_INKSCAPE_VERSION, ""))
    if not version or int(version[1]) >= 92:
        return
    doubt = f"Inkscape {version[0]} probably meant 90 dots an inch"
    if physical and "viewBox" not in document.root.attrib:
        yield f"{doubt}, so the art is 6% too small; a newer Inkscape offers to convert it"
    elif not physical and document.source.options.resolution is None:
        yield f"{doubt}; for that size give --resolution {90 / 25.4:.4f}"
