"""Closed figures: the single strokes, and the rings of pieces, that make a shape."""

import math
from collections.abc import Iterator
from itertools import combinations, starmap
from typing import NamedTuple

import numpy as np

from stream_seg.figures.pieces import NO_FIGURE, Pieces
from stream_seg.figures.polygons import polygons_in
from stream_seg.figures.rings import Rings, find_rings, links_of
from stream_seg.figures.squaring import squared
from stream_seg.ink.shape_kinds import Circle, Ellipse, Polygon, Quadrilateral, Shape, Triangle
from stream_seg.shapes.message import message_length
from stream_seg.shapes.whole import priced_shapes

# The nats that a ring pays for links as long as itself, and for each stroke: a little, and more by
# the share of that stroke which it leaves unexplained.
LINK_PRICE, STROKE_PRICE, LEFT_OVER_PRICE = 150.0, 1.0, 10.0
# Sides seldom close by chance, so a ring may cost this much more than they would apart.
LEAST_SAVING = -14.0
# A rectangle needs three numbers fewer, of which sending its slips takes back about half.
RECTANGLE_CREDIT = 1.5
# A ring is only a flourish if its strokes have this much other ink, for its own length, that is not
# plain.
MOST_ROUGH = 0.25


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
            case Triangle(corners) | Quadrilateral(corners) | Polygon(corners):
                size = max(starmap(math.dist, combinations(corners[:: 1 + len(corners) // 32], 2)))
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


def closed_figures(pieces: Pieces, alone: list[Closed]) -> list[Closed]:
    """The shapes of single strokes, then the rings that shorten the message most, none sharing."""
    closed = [*alone]
    taken: set[int] = set()
    free = np.flatnonzero((owners_of(closed, pieces) < 0) & (pieces.kinds != NO_FIGURE))
    for _, figure in sorted(_candidates(pieces, free), key=lambda saving: -saving[0]):
        if taken.isdisjoint(figure.pieces):
            taken.update(figure.pieces)
            closed.append(figure)
    return closed


def without_spare_hooks(pieces: Pieces, closed: list[Closed]) -> tuple[np.ndarray, list[Closed]]:
    """The pieces to keep, and the figures renumbered. A hook is kept only as a figure's side."""
    kept = ~pieces.hooks | (owners_of(closed, pieces) >= 0) & (pieces.kinds != NO_FIGURE)
    numbers = np.where(kept, kept.cumsum() - 1, -1).tolist()
    closed = [
        each._replace(pieces=[numbers[n] for n in each.pieces if numbers[n] >= 0])
        for each in closed
    ]
    return kept, closed


def _candidates(every: Pieces, free: np.ndarray) -> Iterator[tuple[float, Closed]]:
    """Each ring or polygon of the free pieces that is worth its shape, and the nats saved."""
    pieces = every.only(free)
    links = links_of(pieces)
    rings = find_rings(pieces, links)
    prices = _prices(rings, pieces)
    for ring, shape, length in priced_shapes(rings.points, rings.bounds):
        members = rings.members[ring]
        figure = Closed.of(shape, length, free[members[members >= 0]].tolist())
        if (saved := _saving(figure) - prices[ring]) > LEAST_SAVING:
            yield saved, figure
    for shape, length, members, cost in polygons_in(pieces, links):
        figure = Closed.of(shape, length, free[members].tolist())
        if (saved := _saving(figure) - LINK_PRICE * cost) > LEAST_SAVING:
            yield min(saved, 0.0), figure  # a ring that saves anything was read with more care


def _saving(figure: Closed) -> float:
    """Sent apart, each side takes four numbers. A round figure is credited as a box."""
    spared = 4 * (figure.sides or 4) + RECTANGLE_CREDIT * any(squared(figure.shape, figure.length))
    return float(message_length(spared, 0.0) - figure.length)


def _prices(rings: Rings, pieces: Pieces) -> np.ndarray:
    """Of each ring's links and strokes, in nats."""
    used, members, strokes = rings.members >= 0, rings.members, pieces.strokes[rings.members]
    lengths, rough = used * pieces.lengths[members], pieces.lengths * ~pieces.plain
    # The length that each member's stroke has in the ring, and the member's share of that.
    together = (strokes[:, :, None] == strokes[:, None, :]) * lengths[:, None, :]
    in_ring = np.where(used, together.sum(2), 1)
    shares = lengths / in_ring

    left_over = 1 - in_ring / np.bincount(pieces.strokes, pieces.lengths)[strokes]
    for_strokes = shares * (STROKE_PRICE + LEFT_OVER_PRICE * left_over)
    prices = LINK_PRICE * rings.costs + for_strokes.sum(1)
    other_rough = shares * np.bincount(pieces.strokes, rough)[strokes] - used * rough[members]
    return np.where(other_rough.sum(1) > MOST_ROUGH * lengths.sum(1), np.inf, prices)
