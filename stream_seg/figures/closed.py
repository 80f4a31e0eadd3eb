"""Closed figures: the single strokes, and the rings of pieces, that make a shape."""

import math
from collections.abc import Iterable
from itertools import combinations, starmap
from typing import NamedTuple

import numpy as np

from stream_seg.figures.corners import MANY_CORNERS
from stream_seg.figures.pieces import LINE, SHADING, Pieces
from stream_seg.figures.rings import Rings, find_rings
from stream_seg.figures.squaring import squared
from stream_seg.shapes import Circle, Ellipse, Quadrilateral, Shape, Triangle
from stream_seg.shapes.message import message_length
from stream_seg.shapes.whole import priced_shapes

# A polygon in one stroke, whose ends are this share of its size apart, may have a side in another.
GAPING = 0.15
# The nats that a ring pays for links as long as itself, and for each stroke: a little, and more by
# the share of that stroke which it leaves unexplained.
LINK_PRICE, STROKE_PRICE, LEFT_OVER_PRICE = 150.0, 1.0, 10.0
# Sides seldom close by chance, so a ring may cost this much more than they would apart.
LEAST_SAVING = -14.0
# A rectangle needs three numbers fewer, of which sending its slips takes back about half.
RECTANGLE_CREDIT = 1.5
# A ring is only a flourish if its strokes have this much other ink, for its own length, that is not
# plain; or a line this many times its own size.
MOST_ROUGH, LONGEST_LINE = 0.25, 2.5
# A round ring with more than this share of straight pieces is a polygon of many sides, unless it
# has few, and a message as short as only a smooth ring's is.
MOST_STRAIGHT, SMOOTH = 2 / 3, 45.0
# A piece under this share of a ring, from a stroke that is mostly elsewhere, only happened to be in
# a gap.
PASSER_BY = 0.1


class Closed(NamedTuple):
    shape: Shape
    length: float
    """Of its message."""
    pieces: list[int]
    sides: int
    """0 if it is round."""
    size: float
    """The greatest distance across it."""

    @classmethod
    def of(cls, shape: Shape, length: float, pieces: list[int]) -> "Closed":
        match shape:
            case Triangle(corners) | Quadrilateral(corners):
                size = max(starmap(math.dist, combinations(corners, 2)))
                return cls(shape, length, pieces, len(corners), size)
            case Circle(_, radius) | Ellipse(_, (radius, _)):
                return cls(shape, length, pieces, 0, 2 * radius)
        raise TypeError(f"{shape!r} is not closed")


def owners_of(closed: list[Closed], pieces: Pieces) -> np.ndarray:
    """For each piece, the number of the closed figure that has it, or −1."""
    owners = np.full(len(pieces.lengths), -1)
    had = [piece for figure in closed for piece in figure.pieces]
    owners[had] = np.arange(len(closed)).repeat([len(figure.pieces) for figure in closed])
    return owners


def drawings_of(closed: list[Closed], pieces: Pieces) -> np.ndarray:
    return pieces.drawings[[figure.pieces[0] for figure in closed]]


def closed_figures(pieces: Pieces, alone: Iterable[tuple[int, Shape, float]]) -> list[Closed]:
    """The shapes of single strokes, then the rings that shorten the message most, none sharing."""
    closed: list[Closed] = []
    gaping: list[Closed] = []
    for stroke, shape, length in alone:
        first, end = pieces.strokes.searchsorted([stroke, stroke + 1]).tolist()
        figure = Closed.of(shape, length, [*range(first, end)])
        gap = abs(pieces.marks[first, 0] - pieces.marks[end - 1, -1])
        if figure.sides and gap > GAPING * figure.size:
            gaping.append(figure)
        elif figure.sides or end - first <= MANY_CORNERS:
            closed.append(figure)
    taken: set[int] = set()
    free = np.flatnonzero((owners_of(closed, pieces) < 0) & (pieces.kinds != SHADING))
    gaps = owners_of(gaping, pieces).tolist()
    # A ring that adds nothing to such a polygon only reads it less well.
    rings = [
        ring
        for ring in _ringed(pieces, free)
        if (had := {gaps[piece] for piece in ring.pieces}) == {-1} or len(had) > 1
    ]
    for figure in rings + gaping:
        if taken.isdisjoint(figure.pieces):
            taken.update(figure.pieces)
            closed.append(figure)
    return closed


def without_spare_hooks(pieces: Pieces, closed: list[Closed]) -> tuple[Pieces, list[Closed]]:
    """A hook that is no side of a closed figure is nothing."""
    kept = ~pieces.hooks | (owners_of(closed, pieces) >= 0)
    numbers = (kept.cumsum() - 1).tolist()
    closed = [each._replace(pieces=[numbers[piece] for piece in each.pieces]) for each in closed]
    return pieces.only(kept), closed


def _ringed(every: Pieces, free: np.ndarray) -> list[Closed]:
    """Each ring of the free pieces that is worth its shape, the one that saves most first."""
    pieces = every.only(free)
    rings = find_rings(pieces)
    prices, own, straight, longest_line = _appraise(rings, pieces)
    savings = []
    for ring, shape, length in priced_shapes(rings.points, rings.bounds):
        figure = Closed.of(shape, length, free[rings.members[ring, own[ring]]].tolist())
        smooth = length < SMOOTH and len(figure.pieces) <= MANY_CORNERS + 1
        if not (figure.sides or smooth or straight[ring] < MOST_STRAIGHT):
            continue
        # Sent apart, each side takes four numbers. A round figure is credited as a box.
        spared = 4 * (figure.sides or 4) + RECTANGLE_CREDIT * any(squared(shape, length))
        saved = message_length(spared, 0.0) - length - prices[ring]
        if saved > LEAST_SAVING and longest_line[ring] < LONGEST_LINE * figure.size:
            savings.append((saved, figure))
    return [figure for _, figure in sorted(savings, key=lambda saving: -saving[0])]


def _appraise(rings: Rings, pieces: Pieces) -> tuple[np.ndarray, ...]:
    """For each ring: its price in nats, which members are truly its own, the share of it that is
    straight, and the longest line in its strokes."""
    used, members, strokes = rings.members >= 0, rings.members, pieces.strokes[rings.members]
    lengths, rough = used * pieces.lengths[members], pieces.lengths * ~pieces.plain
    perimeters, is_line = lengths.sum(1), pieces.kinds == LINE
    # The length that each member's stroke has in the ring, and the member's share of that.
    together = (strokes[:, :, None] == strokes[:, None, :]) * lengths[:, None, :]
    in_ring = np.where(used, together.sum(2), 1)
    shares = lengths / in_ring

    left_over = 1 - in_ring / np.bincount(pieces.strokes, pieces.lengths)[strokes]
    for_strokes = shares * (STROKE_PRICE + LEFT_OVER_PRICE * left_over)
    prices = LINK_PRICE * rings.costs + for_strokes.sum(1)
    other_rough = shares * np.bincount(pieces.strokes, rough)[strokes] - used * rough[members]
    prices[other_rough.sum(1) > MOST_ROUGH * perimeters] = np.inf
    return (
        prices,
        used & ((lengths > PASSER_BY * perimeters[:, None]) | (left_over < 1 / 2)),
        (lengths * is_line[members]).sum(1) / perimeters,
        (used * pieces.greatest(pieces.lengths * is_line)[members]).max(1),
    )
