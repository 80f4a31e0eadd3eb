"""The search for rings: pieces that follow one another, end to end, back to the first.

End 2p is the start of piece p, and 2p + 1 its finish. `inwards[end]` are its marks from that end.
A *link* joins two ends at the marks where they come closest; what lies beyond is overshoot.
"""

import math

import numpy as np

from stream_seg.models.jit import kernel
from stream_seg.models.plane import cross, dot, norm, squared_distance

LINK = np.dtype(
    [(name, int) for name in ("to", "leaves", "enters")]
    + [(name, float) for name in ("cost", "rank", "turn")]
)
# Each end keeps its best links, and each piece the cheapest rings in which it is the longest.
MOST_LINKS, MOST_RINGS, MOST_PIECES = 5, 5, 8
# A link costs its gap, and this share of its overshoot, which is this many marks at most.
OVERSHOOT_PRICE, LONGEST_OVERSHOOT = 0.3, 9
# Pieces that turn by more than this do not overlap but cross, and may overshoot only so far.
CROSSING, LONGEST_CROSSING = math.radians(40), 6
# The widest gap, in lengths of the shorter piece and of the longer.
GAP_PER_SHORTER, GAP_PER_LONGER = 0.6, 0.12
# A sharper turn goes back over the same side.
SHARPEST = math.radians(168)
# A convex ring turns once. This leaves room for wobbles, or for one concave corner.
MOST_TURNING = math.radians(600)
# All links together, as a share of the ring's length; and the price of a piece, in the same unit.
DEAREST_RING, PIECE_PRICE = 0.2, 0.004
# The search from one piece gives up after this many steps, which bounds the time on a tangle.
PATIENCE = 1500
# Directions are taken over this many marks.
BASE = 5


@kernel(nogil=True)
def link_ends(
    inwards: np.ndarray,
    lengths: np.ndarray,
    ends: np.ndarray,
    others: np.ndarray,
    links: np.ndarray,
) -> None:
    """Fill each end's row of `links`, best first, from these pairs of ends."""
    steps = inwards.shape[1] - 1
    for pair in range(len(ends)):
        a, b = ends[pair], others[pair]
        length_a, length_b = lengths[a // 2], lengths[b // 2]
        cost, gap, at_a, at_b = math.inf, 0.0, 0, 0
        for i in range(LONGEST_OVERSHOOT + 1):
            for j in range(LONGEST_OVERSHOOT + 1):
                spare = cost - OVERSHOOT_PRICE * (i * length_a + j * length_b) / steps
                if spare <= 0:
                    break
                if squared_distance(inwards[a, i], inwards[b, j]) < spare * spare:
                    gap, at_a, at_b = norm(inwards[a, i] - inwards[b, j]), i, j
                    cost = gap + OVERSHOOT_PRICE * (i * length_a + j * length_b) / steps
        arrives = inwards[a, at_a] - inwards[a, at_a + BASE]
        leaves = inwards[b, at_b + BASE] - inwards[b, at_b]
        turn = abs(math.atan2(cross(arrives, leaves), dot(arrives, leaves)))
        widest = GAP_PER_SHORTER * min(length_a, length_b) + GAP_PER_LONGER * max(
            length_a, length_b
        )
        crosses = turn > CROSSING and (
            max(at_a, at_b) > LONGEST_CROSSING or at_a + at_b > LONGEST_OVERSHOOT
        )
        if gap > widest or turn > SHARPEST or crosses:
            continue
        rank = cost / min(length_a, length_b)  # or letters near a corner would crowd out its side
        for _ in range(2):
            row, slot = links[a], MOST_LINKS - 1
            if rank < row[slot].rank:
                while slot and rank < row[slot - 1].rank:
                    row[slot] = row[slot - 1]
                    slot -= 1
                link = row[slot]
                link.to, link.leaves, link.enters = b, at_a, at_b
                link.cost, link.rank, link.turn = cost, rank, turn
            a, b, at_a, at_b = b, a, at_b, at_a


@kernel(nogil=True)
def search_rings(
    links: np.ndarray, lengths: np.ndarray, turns: np.ndarray, rings: np.ndarray, costs: np.ndarray
) -> None:
    """Fill `rings[piece]` with paths of links, as indices of the flattened `links`, ended by −1."""
    exits, slots = np.empty(MOST_PIECES, np.int64), np.empty(MOST_PIECES, np.int64)
    spent, drawn, turned = np.empty(MOST_PIECES), np.empty(MOST_PIECES), np.empty(MOST_PIECES)
    for piece in range(len(lengths)):
        depth, exits[0], slots[0] = 0, 2 * piece + 1, -1
        spent[0], drawn[0], turned[0] = 0.0, lengths[piece], turns[piece]
        for _ in range(PATIENCE):
            slots[depth] += 1
            if slots[depth] == MOST_LINKS or links[exits[depth], slots[depth]].cost == math.inf:
                depth -= 1
                if depth < 0:
                    break
                continue
            link = links[exits[depth], slots[depth]]
            cost, turn, then = spent[depth] + link.cost, turned[depth] + link.turn, link.to // 2
            if turn > MOST_TURNING or cost > DEAREST_RING * (drawn[depth] + 3 * lengths[piece]):
                continue
            if link.to == 2 * piece:
                price, worst = cost / drawn[depth] + PIECE_PRICE * depth, 0
                for kept in range(MOST_RINGS):
                    worst = kept if costs[piece, kept] > costs[piece, worst] else worst
                if price < min(costs[piece, worst], DEAREST_RING):
                    costs[piece, worst] = price
                    for i in range(MOST_PIECES):
                        rings[piece, worst, i] = (
                            exits[i] * MOST_LINKS + slots[i] if i <= depth else -1
                        )
                continue
            free = lengths[then] < lengths[piece] or (
                lengths[then] == lengths[piece] and then > piece
            )
            for i in range(depth + 1):
                free &= exits[i] // 2 != then
            if free and depth + 1 < MOST_PIECES:
                depth += 1
                exits[depth], slots[depth], spent[depth] = link.to ^ 1, -1, cost
                drawn[depth], turned[depth] = drawn[depth - 1] + lengths[then], turn + turns[then]
