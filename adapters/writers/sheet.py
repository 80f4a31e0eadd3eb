"""The colours of a picture, the box that holds each drawing, and where each goes on a sheet."""

import functools
import html
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from stream_seg.adapters.writers.pictures.boxes import stroke_boxes
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.tolerance import Tolerance
from stream_seg.models.kinds import DOT

Item = TypeVar("Item")

OUTPUT_SHARE = 0.001
"""The share of the tolerance that the engine leaves for conversion and rounding."""
# A sheet is laid out in memory, and past this each drawing is too small to see.
MOST_DRAWINGS = 10_000
LONE_DOT_PAGE = 300  # tolerances: a dot has no size of its own to choose a pen by
SHEET_ASPECT = 1.5  # width over height

INK, SAMPLES, BORDER = "#1b1f24", "#b4bac2", "#e6e9ed"
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {"line": "#0072b2", "arc": "#d55e00", "conic": "#009e73", "dot": "#cc79a7"}
# For white ink whose paper is not stated. Red, green and blue differ by this much to be seen.
_GREYS, _CONTRAST = ("#9c9c9c", "#c8c8c8", "#707070"), 16
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def checked(colour: str | None) -> str | None:
    """For a colour is written into a file as it stands."""
    if colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise ValueError(f'a colour must be "#rrggbb" (got {colour!r})')
    return colour


def xml_text(text: str, quote: bool = True) -> str:
    return html.escape(_NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text), quote)


def papers(ink: InkBatch) -> list[str | None]:
    """Each drawing's colour of paper, or None for white. Where that would hide ink, it is grey."""
    if ink.shared.background or not ink.styles or (ink.shared.place and ink.shared.place.page):
        return [checked(ink.shared.background)] * len(ink.ids)
    return [
        _paper(frozenset(style and style.color for style in ink.styles[a:b]), bool(ink.shared.page))
        for a, b in pairwise(ink.firsts.tolist())
    ]


@functools.lru_cache(256)
def _paper(colours: frozenset[str | None], is_page: bool) -> str | None:
    def contrasts(paper: str) -> list[int]:
        inks = (bytes.fromhex((checked(colour) or INK)[1:]) for colour in colours)
        return [max(abs(level - int(paper[-2:], 16)) for level in ink) for ink in inks]

    # A page is white by its writer's choice, and there a white pen hides other ink.
    if not colours or (max if is_page else min)(contrasts("#ffffff")) >= _CONTRAST:
        return None
    return max(_GREYS, key=lambda grey: min(contrasts(grey)))


class Frame(NamedTuple):
    """A box, in a drawing's own coordinates, that holds it with a margin."""

    x: float
    y: float
    width: float
    height: float
    pen: float
    """A line width that suits the drawing."""


def frames(
    batch: SegmentedBatch, widest: np.ndarray | None = None, fine: bool = False
) -> list[Frame]:
    """One for each drawing. With `fine`, the pen is thin enough to show samples apart.

    Given the width of each drawing's `widest` stroke, a frame holds that, and the page if any.
    """
    chains, tolerance, owners = batch.chains, batch.tolerances, batch.owners
    boxes = stroke_boxes(chains.rows, chains.bounds)
    drawn = np.diff(chains.bounds) > 0
    low, high = np.zeros((2, len(batch.ids), 2))
    inked, firsts = np.unique(owners[drawn], return_index=True)
    low[inked] = np.minimum.reduceat(boxes[:, :2], firsts)
    high[inked] = np.maximum.reduceat(boxes[:, 2:], firsts)
    diagonal = np.hypot(*(high - low).T)

    curves = owners[chains.rows["stroke"][chains.rows["kind"] != DOT]]
    only_dots = np.bincount(curves, minlength=len(low)) == 0
    sizeless = only_dots & ((diagonal < tolerance / 10) | bool(batch.shared.unit))
    diagonal = np.where(sizeless, np.maximum(diagonal, LONE_DOT_PAGE * tolerance), diagonal)
    reach = np.where(only_dots, np.minimum(tolerance, diagonal), tolerance)  # to the samples
    edge = (0 * reach if widest is None else widest / 2)[:, None]
    margin = (reach + 0.03 * diagonal)[:, None] + edge
    if widest is not None and (page := batch.shared.page):  # it grows only where ink runs off it
        low, high = np.where(low < 0, low - margin, 0), np.where(high > page, high + margin, page)
        diagonal = np.hypot(*(high - low).T)
    else:
        low, high = low - margin, high + margin

    # Three default tolerances is a ballpoint's 0.3 mm, or fine enough for a typical stroke.
    bounds = 2 * np.append(0, drawn.cumsum())
    by_hand = replace(batch.shared, exact=False)
    corners = replace(batch.ink, shared=by_hand, points=boxes.reshape(-1, 2), bounds=bounds)
    pen = 3 * Tolerance(None).for_batch(corners)
    pen = np.minimum(pen, diagonal / (400 if fine else 150))
    pen = np.maximum(pen, np.hypot(*(high - low).T) / 2000)
    return [*map(Frame._make, np.column_stack([low, high - low, pen]).tolist())]


def gather(rendered: Iterable[Item]) -> list[Item]:
    items = list(islice(rendered, MOST_DRAWINGS + 1))
    if len(items) > MOST_DRAWINGS:
        raise ValueError(
            f"a file of this format holds at most {MOST_DRAWINGS:,} drawings or pages; "
            "split the input, or write jsonl or csv"
        )
    return items


class Arrangement(NamedTuple):
    corners: list[tuple[float, float]]
    """Each box's top left corner, with y running down."""
    width: float
    height: float


def arrange(sizes: Sequence[tuple[float, float]]) -> Arrangement:
    """Boxes in rows, in reading order, none over another."""
    longest_row = math.sqrt(SHEET_ASPECT * sum(width * height for width, height in sizes))
    corners, x, y, right, bottom = [], 0.0, 0.0, 0.0, 0.0
    for width, height in sizes:
        if x + width / 2 > longest_row:
            x, y = 0.0, bottom
        corners.append((x, y))
        x += width
        right, bottom = max(right, x), max(bottom, y + height)
    return Arrangement(corners, right, bottom)
