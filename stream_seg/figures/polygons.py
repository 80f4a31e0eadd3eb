"""Polygons of any number of sides: straight pieces that follow one another back to the first."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from stream_seg.figures.outlines import distances_from_marks
from stream_seg.figures.pieces import ARC, Pieces
from stream_seg.ink.shape_kinds import Polygon, Quadrilateral, Shape
from stream_seg.shapes.frame import half_angle
from stream_seg.shapes.message import message_length

# A side may be bowed until it is this many times as long as its chord.
BOWED = 1.12
# Pieces that differ by less than this are one side.
FLATTEST = math.radians(18)
# A side under this share of both its neighbours is only the blunt tip of their corner.
STUB = 0.22
# The RMS miss, as a share of the radius.
ROUGHEST = 0.06
# Three lines close by chance too often, as in an A or an arrow, so triangles are left to rings.
FEWEST_SIDES = 4


def polygons_in(
    pieces: Pieces, links: np.ndarray
) -> Iterator[tuple[Shape, float, list[int], float]]:
    """Each one's shape, message length and pieces, and its links' share of its length."""
    chords = np.abs(pieces.marks[:, -1] - pieces.marks[:, 0])
    straight = (pieces.kinds <= ARC) & (pieces.lengths < BOWED * chords)
    is_tip = (pieces.lengths < STUB * pieces.greatest(chords * straight)) & (chords > 0)
    for entries, cost in _cycles(links, (straight | is_tip) & ~pieces.hooks):
        members = [end // 2 for end in entries]
        sides = _sides([pieces.marks[end // 2, :: -1 if end % 2 else 1] for end in entries])
        if len(sides) >= FEWEST_SIDES and (fitted := _polygon(sides)):
            yield *fitted, members, cost / pieces.lengths[members].sum()


def _polygon(sides: list[np.ndarray]) -> tuple[Shape, float] | None:
    """The shape and its message length, unless it crosses itself or is too rough."""
    corners = np.array([_corner(*pair) for pair in pairwise([sides[-1], *sides])])
    marks, edges = np.concatenate(sides), np.column_stack([corners, np.roll(corners, -1)])
    which = np.arange(len(sides)).repeat([*map(len, sides)])
    variance = np.mean(distances_from_marks(edges, which, marks[:, None]) ** 2) / marks.var()
    framed = ((corners - marks[0]) / marks.std()).view(float).reshape(-1, 2)
    if not (variance < ROUGHEST**2 and shapely.Polygon(framed).is_valid):
        return None
    kind = Polygon if len(sides) > 4 else Quadrilateral
    shape = kind(tuple(zip(corners.real.tolist(), corners.imag.tolist(), strict=True)))
    return shape, message_length(2 * len(sides), variance)


def _cycles(links: np.ndarray, straight: np.ndarray) -> Iterator[tuple[list[int], float]]:
    """The ends by which each cycle's pieces are entered, and the cost of its links.

    The walk takes the best link from each piece, and passes each piece once.
    """
    usable = (links["cost"] < np.inf) & straight[links["to"] // 2]
    usable &= links["to"] // 2 != np.arange(len(links))[:, None] // 2
    best = np.arange(len(links)), np.where(usable, links["cost"], np.inf).argmin(1)
    onwards = np.where(usable[best], links["to"][best], -1).tolist()
    costs = links["cost"][best]
    passed: set[int] = set()
    taken: set[int] = set()
    for end in np.flatnonzero(straight.repeat(2)).tolist():
        path = []
        while end >= 0 and end not in passed:
            passed.add(end)
            path.append(end)
            end = onwards[end ^ 1]
        cycle = path[path.index(end) :] if end in path else []
        members = {end // 2 for end in cycle}
        if len(members) == len(cycle) >= FEWEST_SIDES and taken.isdisjoint(members):
            taken |= members
            yield cycle, costs[np.array(cycle) ^ 1].sum()


def _sides(pieces: list[np.ndarray]) -> list[np.ndarray]:
    """The marks of each side, from those of the pieces in order, which may go round again."""
    chords = np.array([marks[-1] - marks[0] for marks in pieces])
    before, after = np.roll(chords, 1), np.roll(chords, -1)
    is_stub = np.abs(chords) < STUB * np.minimum(np.abs(before), np.abs(after))
    kept = np.flatnonzero(~(is_stub & (np.abs(np.sin(np.angle(after / before))) > FLATTEST)))
    turns = np.angle(chords[kept] / np.roll(chords[kept], 1))
    begins = np.flatnonzero(np.abs(turns) > FLATTEST)
    laps = max(round(abs(turns.sum()) / math.tau), 1)
    if not len(begins) or len(begins) % laps:
        return []
    runs, count = np.split(np.roll(kept, -begins[0]), begins[1:] - begins[0]), len(begins) // laps
    return [
        np.concatenate([pieces[piece] for run in runs[side::count] for piece in run])
        for side in range(count)
    ]


def _corner(one: np.ndarray, other: np.ndarray) -> complex:
    """Where the lines through two sides meet or, if that is far off, midway between their ends."""
    (a, along_a), (b, along_b) = (
        (middle := side.mean(), half_angle(((side - middle) ** 2).sum())) for side in (one, other)
    )
    joint, slant = (one[-1] + other[0]) / 2, (along_a / along_b).imag
    corner = a + along_a * ((b - a) / along_b).imag / slant if slant else math.inf
    return corner if abs(corner - joint) < min(abs(a - joint), abs(b - joint)) else joint
