"""How drawings look on a page, and where each goes when there are several."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from stream_seg.results import SegmentedDrawing, SegmentedStroke
from stream_seg.tolerance import Tolerance

Item = TypeVar("Item")

# A sheet is laid out in memory, and past this each drawing is too small to see.
MOST_DRAWINGS = 10_000
LONE_DOT_PAGE = 300  # tolerances: a dot has no size of its own to choose a pen by
SHEET_ASPECT = 1.5  # width over height

INK = "#1b1f24"
SAMPLES = "#b4bac2"
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {"line": "#0072b2", "arc": "#d55e00", "conic": "#009e73", "dot": "#cc79a7"}
# Widths, in pens. A sample is wider than the line over it, and a dot wider than a joint.
DOT, SAMPLE, JOINT, JOINT_HOLE, OVERLAY_DOT = 2.0, 2.2, 2.8, 1.5, 4.0


class Frame(NamedTuple):
    """A box, in a drawing's own coordinates, that holds it with a margin."""

    x: float
    y: float
    width: float
    height: float
    pen: float
    """A line width that suits the drawing."""


def frame_of(segmented: SegmentedDrawing, overlay: bool = False) -> Frame:
    drawing, tolerance = segmented.drawing, segmented.tolerance
    points = samples_of(segmented)
    x, y = points.T if len(points) else np.zeros((2, 1))
    left, low = float(x.min()), float(y.min())
    width, height = float(x.max()) - left, float(y.max()) - low
    diagonal = math.hypot(width, height)
    reach = tolerance  # how far a segment can be from the ink
    if not any(piece.numbers for stroke in segmented.strokes for piece in stroke.segments):
        if drawing.unit or diagonal < tolerance / 10:
            diagonal = max(diagonal, LONE_DOT_PAGE * tolerance)
        reach = min(tolerance, diagonal)
    # Three default tolerances is a ballpoint's 0.3 mm, or fine enough for a typical stroke.
    pen = 3 * Tolerance(None).for_drawing(drawing)
    pen = min(max(pen, diagonal / 2000), diagonal / (400 if overlay else 150))
    margin = reach + 0.03 * diagonal
    return Frame(left - margin, low - margin, width + 2 * margin, height + 2 * margin, pen)


def gather(rendered: Iterable[Item]) -> list[Item]:
    items = list(islice(rendered, MOST_DRAWINGS + 1))
    if len(items) > MOST_DRAWINGS:
        raise ValueError(
            f"a picture or DXF file holds at most {MOST_DRAWINGS:,} drawings; "
            "split the input, or write jsonl or csv"
        )
    return items


class Layout(NamedTuple):
    corners: list[tuple[float, float]]
    """Each box's top left corner, with y running down."""
    width: float
    height: float


def arrange(sizes: Sequence[tuple[float, float]]) -> Layout:
    """Boxes in rows, in reading order, none over another."""
    longest_row = math.sqrt(SHEET_ASPECT * sum(width * height for width, height in sizes))
    corners, x, y, right, bottom = [], 0.0, 0.0, 0.0, 0.0
    for width, height in sizes:
        if x + width / 2 > longest_row:
            x, y = 0.0, bottom
        corners.append((x, y))
        x += width
        right, bottom = max(right, x), max(bottom, y + height)
    return Layout(corners, right, bottom)


def is_dot(stroke: SegmentedStroke) -> bool:
    return {piece.kind for piece in stroke.segments} == {"dot"}


def samples_of(drawing: SegmentedDrawing) -> np.ndarray:
    return np.concatenate([np.empty((0, 2)), *(stroke.ink.points for stroke in drawing.strokes)])


def joints_of(drawing: SegmentedDrawing) -> np.ndarray:
    """The ends of all segments but dots, as an (n, 2) array."""
    joints = []
    for stroke in drawing.strokes:
        if curves := [piece for piece in stroke.segments if piece.kind != "dot"]:
            joints += [curves[0].start, *(piece.end for piece in curves)]
    return np.array(joints).reshape(-1, 2)
