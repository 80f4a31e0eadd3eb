"""Lines that aim at small closed figures: the shafts of arrows, at their heads or their targets."""

from typing import NamedTuple

import numpy as np

from stream_seg.figures.closed import Closed, drawings_of, owners_of
from stream_seg.figures.nearby import boxes_round, pairs_between
from stream_seg.figures.outlines import distances_from, outline_of
from stream_seg.figures.pieces import LINE, Pieces

# In sizes of the figure: a shaft's least length, and how far from the figure's middle it begins; by
# how much it may miss that middle; and how far short of the outline it may end.
SHORTEST, BEGINS, AIM, FURTHEST = 0.8, 1.05, 0.35, 0.7
# A shaft ends no further than this from a triangle that is its head, and this deep in a loop.
BEFORE_TRIANGLE, INTO_LOOP = 0.55, 0.15


class Aimed(NamedTuple):
    """For each closed figure."""

    heads: np.ndarray
    """Whether it is the head of an arrow."""
    targets: np.ndarray
    """Whether a line leads to it from outside, or away."""


def aimed_at(closed: list[Closed], pieces: Pieces) -> Aimed:
    heads, targets = np.zeros((2, len(closed)), bool)
    if not closed:
        return Aimed(heads, targets)
    outlines = outline_of([figure.shape for figure in closed])
    sizes = np.array([figure.size for figure in closed])
    lines = np.flatnonzero((owners_of(closed, pieces) < 0) & (pieces.kinds == LINE))
    tips, tails = (pieces.marks[lines][:, ends].ravel() for ends in ([0, -1], [-1, 0]))
    which, end = pairs_between(
        outlines.boxes(FURTHEST * sizes), drawings_of(closed, pieces),
        boxes_round(tips[:, None]), pieces.drawings[lines].repeat(2),
    )  # fmt: skip
    starts = outlines.bounds[:-1]
    middles = np.add.reduceat(outlines.places, starts) - outlines.places[starts]
    middles /= np.diff(outlines.bounds) - 1
    shaft, size = tips[end] - tails[end], sizes[which]
    middle = (middles[which] - tails[end]) * np.exp(-1j * np.angle(shaft)) / size
    aims = (middle.real > BEGINS) & (np.abs(middle.imag) < AIM) & (np.abs(shaft) > SHORTEST * size)
    distance = distances_from(outlines, which, tips[end, None]).ravel() / size
    pointed = np.array([figure.sides == 3 for figure in closed])[which]
    heads[which[aims & (distance < np.where(pointed, BEFORE_TRIANGLE, -INTO_LOOP))]] = True
    targets[which[aims & (distance < FURTHEST)]] = True
    return Aimed(heads, targets & ~heads)
