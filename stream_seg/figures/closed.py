"""Closed figures: the strokes and rings that make a shape, and the ink that goes over it again."""

import math
from collections.abc import Iterable
from itertools import combinations, starmap
from typing import NamedTuple

import numpy as np

from stream_seg.figures.corners import MANY_CORNERS
from stream_seg.figures.nearby import boxes_round, pairs_between
from stream_seg.figures.outlines import distances_from, outline_of
from stream_seg.figures.pieces import LINE, Pieces
from stream_seg.figures.rings import find_rings
from stream_seg.figures.squaring import squared
from stream_seg.segment_kinds import Point
from stream_seg.shapes import Circle, Ellipse, Quadrilateral, Shape, Triangle
from stream_seg.shapes.message import message_length, wobble_in
from stream_seg.shapes.whole import priced_shapes

# The nats that a ring pays for links as long as itself, and for each stroke: a little, and more by
# the share of that stroke which it leaves unexplained.
LINK_PRICE, STROKE_PRICE, LEFT_OVER_PRICE = 150.0, 1.0, 10.0
# A ring is only a flourish if its strokes have this much other ink, for its own length, that is not
# plain; or a piece this many times its own size.
MOST_ROUGH, LONGEST_OTHER = 0.25, 2.5
# A polygon in one stroke, whose ends are this share of its size apart, may have a side in another.
GAPING = 0.15
# Sides seldom close by chance, so a ring may cost this much more than they would apart.
LEAST_SAVING = -14.0
# A rectangle needs three numbers fewer, of which sending its slips takes back about half.
RECTANGLE_CREDIT = 1.5
# A round ring with more than this share of straight pieces is a polygon of many sides, unless it
# has few, and a message as short as only a smooth ring's is.
MOST_STRAIGHT, SMOOTH = 2 / 3, 45.0
# Ink goes over a figure if it keeps within a band round the outline, and drifts across by under a
# share of its own length. In widths of the figure, the band grows with the figure's own wobble.
NARROWEST_BAND, BAND_PER_WOBBLE, WIDEST_BAND, DRIFT = 0.04, 3.0, 0.14, 0.33
# What looks like writing must keep within this share of that band.
WRITTEN_BAND = 0.5
# A long piece may in any case be this share of its length away.
BAND_PER_LENGTH = 0.06
# A piece that is shorter than this share of the width counts only with most of its stroke.
LONG_PIECE, MOST_OF_STROKE = 0.6, 0.7
# A piece under this share of a ring, from a stroke that is mostly elsewhere, only happened to be in
# a gap.
PASSER_BY = 0.1


class Closed(NamedTuple):
    shape: Shape
    length: float
    """Of its message."""
    pieces: list[int]
    size: float
    """The greatest distance across it."""


def owners_of(closed: list[Closed], pieces: Pieces) -> np.ndarray:
    """For each piece, the number of the closed figure that has it, or −1."""
    owners = np.full(len(pieces.lengths), -1)
    had = [piece for figure in closed for piece in figure.pieces]
    owners[had] = np.arange(len(closed)).repeat([len(figure.pieces) for figure in closed])
    return owners


def closed_figures(pieces: Pieces, alone: Iterable[tuple[int, Shape, float]]) -> list[Closed]:
    """The shapes of single strokes, then the rings that shorten the message most, none sharing."""
    closed: list[Closed] = []
    gaping: list[Closed] = []
    for stroke, shape, length in alone:
        first, end = pieces.strokes.searchsorted([stroke, stroke + 1]).tolist()
        figure = Closed(shape, length, [*range(first, end)], _size(shape))
        if end - first > MANY_CORNERS and not _corners(shape):
            continue
        gap = abs(pieces.marks[first, 0] - pieces.marks[end - 1, -1])
        lacks_side = end - first > 1 and gap > GAPING * figure.size and _corners(shape)
        (gaping if lacks_side else closed).append(figure)
    free = np.flatnonzero(owners_of(closed, pieces) < 0)
    rings = [
        each._replace(pieces=free[each.pieces].tolist()) for each in _candidates(pieces.only(free))
    ]
    taken: set[int] = set()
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


def _corners(shape: Shape) -> tuple[Point, ...]:
    return shape.corners if isinstance(shape, Triangle | Quadrilateral) else ()


def _size(shape: Shape) -> float:
    if isinstance(shape, Circle | Ellipse):
        return 2 * (shape.radius if isinstance(shape, Circle) else shape.axes[0])
    return max(starmap(math.dist, combinations(_corners(shape), 2)))


def _candidates(pieces: Pieces) -> list[Closed]:
    """Every ring that makes a shape, the one that saves most first."""
    rings = find_rings(pieces)
    used, members = rings.members >= 0, rings.members
    lengths, strokes = used * pieces.lengths[members], pieces.strokes[members]
    perimeters = lengths.sum(1)
    # What a stroke pays is spread over its pieces in the ring, by their lengths.
    together = (strokes[:, :, None] == strokes[:, None, :]) * lengths[:, None, :]
    in_ring = np.where(used, together.sum(2), 1)
    weights, rough = lengths / in_ring, pieces.lengths * ~pieces.plain
    left_over = 1 - in_ring / np.bincount(pieces.strokes, pieces.lengths)[strokes]
    prices = LINK_PRICE * rings.costs + (
        weights * (STROKE_PRICE + LEFT_OVER_PRICE * left_over)
    ).sum(1)
    other_rough = (
        weights * np.bincount(pieces.strokes, rough)[strokes] - used * rough[members]
    ).sum(1)
    longest = np.zeros(pieces.strokes.max(initial=0) + 1)
    np.maximum.at(longest, pieces.strokes, pieces.lengths * (pieces.kinds == LINE))
    longest = (used * longest[strokes]).max(1)
    straight = (lengths * (pieces.kinds[members] == LINE)).sum(1) / perimeters

    own = used & ((lengths > PASSER_BY * perimeters[:, None]) | (left_over < 1 / 2))
    candidates = []
    for ring, shape, length in priced_shapes(rings.points, rings.bounds):
        sides, size = len(_corners(shape)), _size(shape)
        flourish = (
            other_rough[ring] > MOST_ROUGH * perimeters[ring]
            or longest[ring] > LONGEST_OTHER * size
        )
        smooth = length < SMOOTH and not used[ring, MANY_CORNERS + 1]
        if not flourish and (sides or straight[ring] < MOST_STRAIGHT or smooth):
            # Sent apart, each side takes four numbers. A round figure is credited as a box.
            spared = 4 * (sides or 4) + RECTANGLE_CREDIT * (squared(shape, length)[0] is not None)
            saved = message_length(spared, 0.0) - length - prices[ring]
            figure = Closed(shape, length, members[ring, own[ring]].tolist(), size)
            candidates.append((saved, figure))
    candidates.sort(key=lambda candidate: -candidate[0])
    return [figure for saved, figure in candidates if saved > LEAST_SAVING]


def with_overtracing(closed: list[Closed], pieces: Pieces, written: np.ndarray) -> np.ndarray:
    """As `owners_of`, but a figure also has the other pieces that go along its outline."""
    before = owners_of(closed, pieces)
    if not closed:
        return before
    outlines, free = outline_of([figure.shape for figure in closed]), np.flatnonzero(before < 0)
    wobbles = np.array([wobble_in(each.length, len(_corners(each.shape))) for each in closed])
    bands = (NARROWEST_BAND + BAND_PER_WOBBLE * wobbles) * outlines.widths
    drawings = pieces.drawings[[each.pieces[0] for each in closed]]
    shape, piece = pairs_between(
        outlines.boxes(WIDEST_BAND * outlines.widths),
        drawings,
        boxes_round(pieces.marks[free]),
        pieces.drawings[free],
    )
    piece = free[piece]
    misses = distances_from(outlines, shape, pieces.marks[piece, 2::4])  # its ends may overshoot
    lengths = pieces.lengths[piece]
    band = np.maximum(
        bands[shape] * np.where(written[piece], WRITTEN_BAND, 1), BAND_PER_LENGTH * lengths
    )
    worst = np.abs(misses).max(1) / np.minimum(band, WIDEST_BAND * outlines.widths[shape])
    along = (worst < 1) & (np.abs(np.diff(misses)).sum(1) < DRIFT * lengths)
    best_last = np.flatnonzero(along)[np.argsort(-worst[along])]
    owners = before.copy()
    owners[piece[best_last]] = shape[best_last]
    share = pieces.mean(owners >= 0, pieces.strokes)
    counts = (share > MOST_OF_STROKE) | ~written & (
        pieces.lengths > LONG_PIECE * outlines.widths[owners]
    )
    return np.where(counts, owners, before)
