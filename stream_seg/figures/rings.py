"""Rings of pieces, each redrawn as one stroke so that it can be read as a shape."""

from typing import NamedTuple

import numpy as np

from stream_seg.figures.nearby import boxes_round, overlapping
from stream_seg.figures.pieces import LINE, MARKS, Pieces
from stream_seg.figures.ring_search import (
    BASE,
    LINK,
    MOST_LINKS,
    MOST_PIECES,
    MOST_RINGS,
    link_ends,
    search_rings,
)

# Ends are tried together if they lie within this share of their pieces' lengths, added.
END_REACH, MOST_NEIGHBOURS = 0.25, 48
# The way round by a missing corner is at most this many times the gap.
LONGEST_DETOUR = 2.5


class Rings(NamedTuple):
    members: np.ndarray
    """A row of pieces for each, filled up with −1."""
    costs: np.ndarray
    """Of its links, as a share of its length."""
    points: np.ndarray
    """The marks of all, without their overshoots, and with the corners that gaps cut off."""
    bounds: np.ndarray


def links_of(pieces: Pieces) -> np.ndarray:
    """A row of LINK for each end."""
    inwards = _from_each_end(pieces)
    boxes = boxes_round(inwards[:, :1], END_REACH * pieces.lengths.repeat(2))
    ends, others, _ = overlapping(boxes, pieces.drawings.repeat(2), MOST_NEIGHBOURS)
    links = np.zeros((len(inwards), MOST_LINKS), (np.record, LINK))
    links["cost"] = links["rank"] = np.inf
    link_ends(inwards, pieces.lengths, ends, others, links)
    return links


def _from_each_end(pieces: Pieces) -> np.ndarray:
    return np.stack([pieces.marks, pieces.marks[:, ::-1]], 1).reshape(-1, MARKS)


def find_rings(pieces: Pieces, links: np.ndarray) -> Rings:
    count, inwards = len(pieces.lengths), _from_each_end(pieces)
    headings = np.unwrap(np.angle(np.diff(pieces.marks[:, ::4])))
    turns = np.abs(headings[:, -1] - headings[:, 0])
    paths = np.empty((count, MOST_RINGS, MOST_PIECES), int)
    costs = np.full((count, MOST_RINGS), np.inf)
    search_rings(links, pieces.lengths, turns, paths, costs)
    paths, costs = paths[costs < np.inf], costs[costs < np.inf]

    used = paths >= 0
    ring, place = np.nonzero(used)
    before = np.where(place > 0, place, used.sum(1)[ring]) - 1
    into, out = links.take(paths[ring, before]), links.take(paths[ring, place])
    index = np.arange(MARKS)
    kept = (index >= into["enters"][:, None]) & (index < MARKS - out["leaves"][:, None])
    marks, rows = inwards[into["to"]], np.arange(len(ring))
    corners = _corners(
        marks[rows, MARKS - 1 - out["leaves"]], marks[rows, MARKS - 1 - BASE - out["leaves"]],
        inwards[out["to"], out["enters"]], inwards[out["to"], out["enters"] + BASE],
    )  # fmt: skip
    straight = (pieces.kinds[into["to"] // 2] == LINE) & (pieces.kinds[out["to"] // 2] == LINE)
    kept = np.column_stack([kept, straight & np.isfinite(corners)])
    bounds = np.concatenate([[0], np.bincount(ring, kept.sum(1), len(paths)).cumsum()]).astype(int)
    points = np.column_stack([marks, corners])[kept].view(float).reshape(-1, 2)
    return Rings(np.where(used, paths // MOST_LINKS // 2, -1), costs, points, bounds)


@np.errstate(all="ignore")
def _corners(
    end: np.ndarray, behind: np.ndarray, start: np.ndarray, ahead: np.ndarray
) -> np.ndarray:
    """Where the lines on both sides of each gap meet; NaN unless that is close by."""
    arrives, leaves, gap = end - behind, ahead - start, start - end
    corners = end + arrives * (gap / leaves).imag / (arrives / leaves).imag
    detour = np.abs(corners - end) + np.abs(corners - start)
    return np.where(detour < LONGEST_DETOUR * np.abs(gap), corners, np.nan)
