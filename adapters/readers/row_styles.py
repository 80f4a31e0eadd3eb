"""Strokes' brushes, from columns for colour, opacity, width and tool."""

from typing import NamedTuple

import numpy as np

from stream_seg.adapters.readers.channels import not_negative
from stream_seg.adapters.readers.row_arrays import Arrays
from stream_seg.ink.drawing import Style
from stream_seg.ink.notation import parse_color


class Brushes(NamedTuple):
    styles: list[Style | None] | None = None
    width: np.ndarray | None = None
    """At each sample of the strokes in which it varies."""
    notes: tuple[str, ...] = ()


def brushes(
    rows: Arrays, texts: list[str], heads: np.ndarray, width: np.ndarray | None, bounds: np.ndarray
) -> Brushes:
    """`heads` are the strokes' first rows; `width` and `bounds` count only the rows of ink."""
    if not len(heads) or (width is None and not {"color", "opacity", "tool"} & rows.keys()):
        return Brushes()
    widths = [0.0] * len(heads)
    if width is not None:
        first, widest = width[bounds[:-1]], np.fmax.reduceat(width, bounds[:-1])
        varies = np.fmin.reduceat(width, bounds[:-1]) < widest
        widths = np.nan_to_num(np.where(first > 0, first, widest)).tolist()
        width = not_negative(np.where(np.repeat(varies, np.diff(bounds)), width, np.nan))
    colors, tools, opacities = (
        rows[role][heads].tolist() if role in rows else [0 if role != "opacity" else 1] * len(heads)
        for role in ("color", "tool", "opacity")
    )
    colors, tools = ([texts[code] for code in codes] for codes in (colors, tools))
    styles = [*map(_style, colors, opacities, widths, tools)]
    unknown = [color for color in dict.fromkeys(colors) if color and not parse_color(color)]
    notes = tuple(f"the colour {color[:40]!r} is not known" for color in unknown[:2])
    return Brushes(styles if any(styles) else None, width, notes)


def _style(color: str, opacity: float, width: float, tool: str) -> Style | None:
    rgb, alpha = (parse_color(color) if color else None) or (None, 1)
    if 0 <= opacity <= 100:
        alpha *= opacity if opacity <= 1 else opacity / 100
    is_marker = "highlight" in tool.lower()
    style = Style(
        rgb, alpha if alpha < 1 else None, width or None, "highlighter" if is_marker else None
    )
    return None if style == Style() else style
