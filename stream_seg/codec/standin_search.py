"""Find a chain of arcs and lines between grid points that takes few bits.

Rounding a fitted chain would need a fine grid, since the fit has used up the tolerance, and since
moving the end of one smooth arc turns all that follow. So the grid is inside this search.

It goes by message length, as the engine's does, but in real bits. A chain waits at the *level*
of its cost. At each level in turn, the chains that promise to get furthest are checked and
extended, unless a cheaper one promised as much. The first to reach the stroke's end wins.
"""

import math

import numpy as np

from stream_seg.codec.standin_coder import Coder
from stream_seg.codec.standin_ink_check import CUSP, DOUBTFUL, GENTLE, error_of
from stream_seg.codec.standin_outlines import headings, outline_of, resized
from stream_seg.codec.standin_pieces import (
    FREE,
    LAST_SAMPLE,
    NATURAL,
    Past,
    Piece,
    code_piece,
    no_past,
    put_piece,
)
from stream_seg.codec.standin_successors import (
    JOINT,
    MOST_KEPT,
    NEAR,
    NOWHERE,
    SHARPLY,
    SMOOTHLY,
    SURVEY,
    Record,
    find_successors,
    position,
    seat_for,
)
from stream_seg.models.jit import inlined, merged, routine, variable
from stream_seg.models.plane import dot

QUEUES, SEATS = 128, 12
LEVEL_BITS = 4
CORNER_BITS = 6
"""What a piece from a corner costs over a smooth one. It waits so much longer."""
TOLL = 3
"""Bits added to each piece. It makes fewer segments at no cost in bytes."""
LEAST_SHARE = 0.4
"""A smooth piece goes at least this share of the way that it could."""
LAG = 4.0
"""A corner further than this behind the leader is not worth leaving, unless it is at a cusp."""
RETREATS = ((1, 9, 2, DOUBTFUL), (2, 15, 4, DOUBTFUL), (3, 6, 4, DOUBTFUL), (0, 2, 4, GENTLE))
"""From a dead end, in turn: how many pieces to go back, how far past it to look, the width of the
search, and the least bend at which a corner may stand."""
PATIENCE = 48
"""A retreat is given so many queues to get past its dead end."""
MOST_WORK, SPARE_WORK, CHECK_WORK = 400, 100_000, 4
"""For each probe, and for a stroke. Most ink takes a sixth of this."""
NOBODY = -1
FINISHED = 1e14
"""The merit of a chain that is complete."""

NODE = np.dtype(
    [("joint", JOINT), ("bits", float), ("parent", int), ("past", int, (5,))], align=True
)
SEARCH = np.dtype(
    [
        ("survey", SURVEY),
        ("widths", int, (2,)),  # how many chains are extended at a level, each way
        ("thorough_width", int),
        ("nodes", int),  # that have been checked and extended
        ("leader", int),  # the one of them that is furthest along
        ("furthest", float),
        ("queue", int),  # the one being served. Each level has one for corners, then a smooth one
        ("served", int),  # from it so far
        ("bar", float),  # the survey's, as it was before that
        ("waiting", int),
        ("seated", int, (QUEUES,)),
        ("merits", float, (QUEUES, SEATS)),
        ("seats", NODE, (QUEUES * SEATS,)),
    ],
    align=True,
)


@inlined
def _piece(before: Record, joint: Record) -> Piece:
    step = joint.cell - before.cell
    return Piece(joint.kind, int(step.real), int(step.imag), joint.bulge, 0, 0, 0)


@inlined
def _past(node: Record) -> Past:
    return Past(node.past[0], node.past[1], node.past[2], node.past[3], node.past[4])


@routine
def _wait(
    s: Record, way: int, merit: float, joint: Record, parent: int, bits: float, past: Past
) -> None:
    level = int((bits + way * CORNER_BITS) / LEVEL_BITS)
    level = min(max(level, s.queue // 2 + 1), (s.queue + QUEUES) // 2 - 1)
    queue = (2 * level + 1 - way) % QUEUES
    room = SEATS if s.survey.thorough else 2 * s.widths[way] + 2
    seat = seat_for(s.merits[queue], s.seated[queue], room, merit)
    if seat == s.seated[queue]:
        s.seated[queue], s.waiting = seat + 1, s.waiting + 1
    if seat >= 0:
        node, s.merits[queue, seat] = s.seats[queue * SEATS + seat], merit
        node.joint, node.bits, node.parent = joint, bits, parent
        node.past[0], node.past[1], node.past[2], node.past[3], node.past[4] = past


@merged
def _extend(s: Record, coder: Coder, probes: np.ndarray, node: Record, way: int) -> None:
    """Price the successors of the newest node, and let them wait."""
    survey, joint = s.survey, node.joint
    beyond = joint.along + (LEAST_SHARE * (joint.reach - joint.along) if way == SMOOTHLY else 0.0)
    survey.room = s.thorough_width**2 + 2 if survey.thorough else s.widths[SMOOTHLY] + 1
    find_successors(
        survey, probes, joint, way, joint.along if survey.thorough else max(beyond, s.furthest)
    )
    if way == SMOOTHLY and survey.kept[SHARPLY] and not survey.thorough:
        survey.bar[way] = max(survey.bar[way], joint.reach)
    for then in range(2):
        for seat in range(survey.kept[then]):
            after, merit = survey.joints[then * MOST_KEPT + seat], survey.merits[then, seat]
            coder.bits, manner = node.bits + TOLL, FREE if survey.free else NATURAL
            past = code_piece(coder, None, _piece(joint, after), _past(node), manner)[1]
            merit = FINISHED - coder.bits if after.edge == survey.probes - 1 else merit
            _wait(s, then, merit, after, s.nodes - 1, coder.bits, past)


@inlined
def _is_sound(s: Record, probes: np.ndarray, before: Record, joint: Record) -> bool:
    """Check the piece between two joints, with their feet standing in for the probes outside."""
    outline = resized(outline_of(_piece(before, joint), before.heading), s.survey.grid)
    end = joint.edge + (joint.foot != probes[joint.edge].at)
    first, last = probes[before.edge], probes[end]
    kept = first.at, last.at
    first.at, last.at = before.foot, joint.foot
    error = error_of(outline, position(s.survey, before.cell), probes, before.edge, end)
    first.at, last.at = kept
    s.survey.work += CHECK_WORK * (end - before.edge)
    joint.heading = headings(outline)[1]
    return error < math.inf


@routine
def _clear(s: Record, bits: float) -> None:
    s.queue, s.served, s.waiting = 2 * int(bits / LEVEL_BITS) - 1, 0, 0
    s.bar = s.survey.bar[0] = s.survey.bar[1] = NOWHERE
    for queue in range(QUEUES):
        s.seated[queue] = 0


@inlined
def _begin(s: Record) -> None:
    """Start from each grid point that is near enough to the first sample."""
    survey, joint = s.survey, s.survey.joints[0]
    s.nodes, s.leader, s.furthest, survey.thorough = 0, 0, 0.0, False
    _clear(s, 0.0)
    joint.heading, joint.foot, joint.along, joint.edge, joint.bend = 1, 0j, 0.0, 0, CUSP
    for x in range(-1, 2):
        for y in range(-1, 2):
            joint.cell = complex(x, y)
            at = position(survey, joint.cell)
            if dot(at, at) < NEAR and not (survey.closed and joint.cell):
                _wait(s, variable(SHARPLY), -dot(at, at), joint, variable(NOBODY), 0.0, no_past())


@inlined
def _retreat(s: Record, nodes: np.ndarray, pieces: int) -> None:
    """Start again, thoroughly, from so many pieces before the leader."""
    node, s.survey.thorough = nodes[s.leader], True
    for _ in range(pieces):
        node = node if node.parent == NOBODY else nodes[node.parent]
    _clear(s, node.bits)
    for way in range(2):
        if node.joint.bend < CUSP if way == SMOOTHLY else node.joint.bend >= s.survey.least_bend:
            _wait(s, way, 0.0, node.joint, node.parent, node.bits, _past(node))


@routine
def _next_way(s: Record, probes: np.ndarray, nodes: np.ndarray) -> int:
    """Make a node of the next chain worth extending. Returns how to leave it, or NOBODY."""
    survey = s.survey
    while s.waiting:
        queue, way = s.queue % QUEUES, 1 - s.queue % 2
        seated, merits, seat = s.seated[queue], s.merits[queue], 0
        for other in range(1, seated):
            seat = other if merits[other] > merits[seat] else seat
        enough = s.served == (s.thorough_width if survey.thorough else s.widths[way])
        if enough or seated == 0 or merits[seat] == -math.inf:
            s.waiting, s.seated[queue] = s.waiting - seated, 0
            s.queue, s.served, s.bar = s.queue + 1, 0, survey.bar[1 - way]
            continue
        merits[seat], node = -math.inf, s.seats[queue * SEATS + seat]
        joint = node.joint
        promise = joint.reach if way == SMOOTHLY else joint.along
        behind = way == SHARPLY and joint.along < s.furthest - LAG and joint.bend < CUSP
        if (promise <= s.bar or behind) and joint.edge < survey.probes - 1 and not survey.thorough:
            continue
        if node.parent == NOBODY or _is_sound(s, probes, nodes[node.parent].joint, joint):
            if joint.along > s.furthest:
                s.leader, s.furthest = s.nodes, joint.along
            nodes[s.nodes], s.nodes, s.served = node, s.nodes + 1, s.served + 1
            # A chain that reaches a cusp may yet find no grid point there, so it bars no other
            # that does until it has.
            promise -= way == SMOOTHLY
            survey.bar[way] = NOWHERE if survey.thorough else max(survey.bar[way], promise)
            return way
    return NOBODY


@routine
def search(
    s: Record, coder: Coder, probes: np.ndarray, nodes: np.ndarray, last_chance: bool
) -> bool:
    """Whether a chain is found; it ends at the newest node. The survey says where the grid is.

    At its last chance, a chain may bend at a dead end that nothing smooth gets past.
    """
    _begin(s)
    survey, retreats, deadline, clear = s.survey, 0, 0, 0.0
    survey.work = -SPARE_WORK
    while s.nodes < len(nodes) and survey.work < MOST_WORK * survey.probes:
        survey.thorough &= s.furthest <= clear
        way = _next_way(s, probes, nodes)
        if way != NOBODY and nodes[s.nodes - 1].joint.edge == survey.probes - 1:
            return True
        if way != NOBODY and not (survey.thorough and s.queue > deadline):
            _extend(s, coder, probes, nodes[s.nodes - 1], way)
            continue
        retreats = retreats + 1 if survey.thorough else 0
        if retreats == len(RETREATS) - (not (last_chance or survey.free)) or s.nodes == 0:
            break
        pieces, sight, s.thorough_width, survey.least_bend = RETREATS[retreats]
        survey.horizon, clear = s.furthest + sight, s.furthest + sight / 3
        _retreat(s, nodes, pieces)
        deadline = s.queue + PATIENCE + 8 * pieces
    return False


@routine
def read_chain(
    nodes: np.ndarray, probes: np.ndarray, most_bits: float, pieces: np.ndarray
) -> tuple[int, complex]:
    """Fill in the pieces up to the last node, unless they cost too much.

    Returns their count, and the cell where they start.
    """
    count, node = 0, nodes[-1]
    while node.parent != NOBODY:
        count, node = count + 1, nodes[node.parent]
    start, node = node.joint.cell, nodes[-1]
    count = count if node.bits - TOLL * count <= most_bits else 0
    for k in range(count - 1, -1, -1):
        put_piece(pieces[k], _piece(nodes[node.parent].joint, node.joint))
        pieces[k, LAST_SAMPLE], node = probes[node.joint.edge].sample, nodes[node.parent]
    return count, start
