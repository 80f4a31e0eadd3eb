"""Whether a quadrilateral was meant as a rectangle or a square, and the corners of that.

As with a circle and an ellipse, two messages differ only in how they send what sets the figures
apart: as a slip of the hand, which is Gaussian, or as numbers that were meant, which are even over
their range.
"""

import cmath
import math
from typing import Literal

from stream_seg.ink.segment_kinds import Point
from stream_seg.ink.shape_kinds import Quadrilateral, Shape
from stream_seg.shapes.message import MEANT_STRETCH, wobble_in

# The deviations of a side's direction and of the logarithm of a square's proportions: for a steady
# hand, the growth with the ink's distance from the sides, and for the roughest.
TILT, STRETCH = (0.03, 3.3, 0.08), (0.04, 3.0, 0.09)
MEANT_TILT = math.pi / 4


Squared = tuple[Literal["rectangle", "square"], tuple[Point, ...]] | tuple[None, None]


def squared(shape: Shape, length: float) -> Squared:
    """Of any shape, given the length of its message."""
    if not isinstance(shape, Quadrilateral):
        return None, None
    return square_up(shape.corners, wobble_in(length, 4))


def square_up(corners: tuple[Point, ...], wobble: float) -> Squared:
    """`wobble` is the RMS distance of the ink from the sides, as a share of the radius."""
    places = [complex(*corner) for corner in corners]
    # Turned back by their quarter turns, a rectangle's sides all point the same way.
    quarter = 1j if ((places[2] - places[0]) / (places[3] - places[1])).imag < 0 else -1j
    sides = [(places[(i + 1) % 4] - places[i]) / quarter**i for i in range(4)]
    axis = sum(sides) / abs(sum(sides)) if sum(sides) else 1
    tilts = [cmath.phase(side / axis) for side in sides]
    squares = sum((tilt - sum(tilts) / 4) ** 2 for tilt in tilts)
    if not _is_slip(squares, 3, _deviation(wobble, *TILT), MEANT_TILT):
        return None, None
    length, width = (((sides[i] + sides[i + 2]) / axis).real / 2 for i in range(2))
    stretch = math.log(length / width) ** 2
    is_square = _is_slip(stretch, 1, _deviation(wobble, *STRETCH), MEANT_STRETCH)
    if is_square:
        length = width = (length + width) / 2
    center, along, across = sum(places) / 4, axis * length / 2, axis * quarter * width / 2
    moved = (center + x * along + y * across for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
    return "square" if is_square else "rectangle", tuple((z.real, z.imag) for z in moved)


def _deviation(wobble: float, least: float, growth: float, most: float) -> float:
    return min(max(growth * wobble, least), most)


def _is_slip(squares: float, numbers: int, deviation: float, meant: float) -> bool:
    """Of `numbers` values with this sum of squares, which if meant lie between ±`meant`."""
    as_slip = squares / (2 * deviation**2) + numbers * math.log(math.sqrt(math.tau) * deviation)
    return as_slip <= numbers * math.log(2 * meant)
