"""Find a chain of arcs and lines between grid points that takes few bits.

Rounding a fitted chain would need a fine grid, since the fit has used up the tolerance, and since
moving the end of one smooth arc turns all that follow. So the grid is inside this search.

It goes by message length, as the engine's does, but in real bits. A chain waits at the *level*
of its cost. At each level in turn, the chains that promise to get furthest are checked and
extended, unless a cheaper one promised as much. The first to reach the stroke's end wins.
"""

import math

import numpy as np

from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import dot
from stream_seg.packing.coder import Coder
from stream_seg.packing.ink_check import CUSP, SHARP, TRIAL, error_of
from stream_seg.packing.outlines import headings, outline_of, resized
from stream_seg.packing.pieces import END, FREE, NATURAL, Past, Piece, code_piece, put_piece
from stream_seg.packing.successors import (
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

LEVELS, SEATS = 64, 12
LEVEL_BITS = 4
CORNER_BITS = 6
"""What a piece from a corner costs over a smooth one. It waits so much longer."""
TOLL = 3
"""Bits added to each piece. It makes fewer segments at no cost in bytes."""
LEAST_SHARE = 0.4
"""A smooth piece goes at least this share of the way that it could."""
LAG = 4.0
"""A corner further than this behind the leader is not worth leaving, unless it is at a cusp."""
CLEAR = 6.0
"""The search is thorough until it is this far past a dead end."""
NOBODY = -1
FINISHED = 1e14
"""The merit of a chain that is complete."""

NODE = np.dtype(
    [("joint", JOINT), ("bits", float), ("parent", int), ("past", int, (5,))], align=True
)
SEARCH = np.dtype(
    [
        ("survey", SURVEY),
        ("trial", TRIAL),
        ("width", int),  # how many chains are extended at each level
        ("nodes", int),  # that have been checked and extended
        ("leader", int),  # the one of them that is furthest along
        ("level", int),
        ("waiting", int),
        ("seated", int, (2 * LEVELS,)),  # for each level and way of leaving
        ("merits", float, (2 * LEVELS, SEATS)),
        ("seats", NODE, (2 * LEVELS * SEATS,)),
    ],
    align=True,
)


@inlined
def _piece(before: Record, joint: Record) -> Piece:
    step = joint.cell - before.cell
    return Piece(joint.kind, int(step.real), int(step.imag), joint.bulge, 0, 0, 0)


@routine
def _wait(
    s: Record, way: int, merit: float, joint: Record, parent: int, bits: float, past: Past
) -> None:
    level = int((bits + way * CORNER_BITS) / LEVEL_BITS)
    row = 2 * (min(max(level, s.level + 1), s.level + LEVELS - 1) % LEVELS) + way
    seat = seat_for(
        s.merits[row], s.seated[row], SEATS if s.survey.thorough else 2 * s.width + 2, merit
    )
    if seat == s.seated[row]:
        s.seated[row], s.waiting = seat + 1, s.waiting + 1
    if seat >= 0:
        node, s.merits[row, seat] = s.seats[row * SEATS + seat], merit
        node.joint, node.bits, node.parent = joint, bits, parent
        node.past[0], node.past[1], node.past[2], node.past[3], node.past[4] = past


@routine
def _extend(
    s: Record,
    coder: Coder,
    data: np.ndarray,
    probes: np.ndarray,
    nodes: np.ndarray,
    index: int,
    way: int,
) -> None:
    survey, node = s.survey, nodes[index]
    joint, p, beyond = node.joint, node.past, node.joint.along
    if not survey.thorough:
        beyond += LEAST_SHARE * (joint.reach - joint.along) if way == SMOOTHLY else 0.0
        beyond = max(beyond, nodes[s.leader].joint.along)
    survey.room = MOST_KEPT if survey.thorough else s.width + 1
    find_successors(survey, probes, joint, way, beyond)
    for then in range(2):
        for seat in range(survey.kept[then]):
            after, merit = survey.joints[then * MOST_KEPT + seat], survey.merits[then, seat]
            coder.bits, past = node.bits + TOLL, Past(p[0], p[1], p[2], p[3], p[4])
            manner = FREE if survey.free else NATURAL
            past = code_piece(coder, data, _piece(joint, after), past, manner)[1]
            merit = FINISHED - coder.bits if after.edge == survey.probes - 1 else merit
            _wait(s, then, merit, after, index, coder.bits, past)


@routine
def _is_sound(s: Record, probes: np.ndarray, before: Record, joint: Record) -> bool:
    """Check the piece between two joints, with their feet standing in for the probes outside."""
    outline = resized(outline_of(_piece(before, joint), before.heading), s.survey.grid)
    end = joint.edge + (joint.foot != probes[joint.edge].at)
    first, last = probes[before.edge], probes[end]
    kept = first.at, last.at
    first.at, last.at = before.foot, joint.foot
    error = error_of(s.trial, outline, position(s.survey, before.cell), probes, before.edge, end)
    first.at, last.at = kept
    joint.heading = headings(outline)[1]
    return error < math.inf


@routine
def _clear(s: Record, level: int) -> None:
    s.level, s.waiting, s.survey.bar[0], s.survey.bar[1] = level, 0, NOWHERE, NOWHERE
    for row in range(2 * LEVELS):
        s.seated[row] = 0


@routine
def _begin(s: Record) -> None:
    """Start from each grid point that is near enough to the first sample."""
    _clear(s, -1)
    survey, joint = s.survey, s.survey.joints[0]
    joint.heading, joint.foot, joint.along, joint.edge, joint.bend = 1, 0j, 0.0, 0, CUSP
    for x in range(-1, 2):
        for y in range(-1, 2):
            joint.cell = complex(x, y)
            at = position(survey, joint.cell)
            if dot(at, at) < NEAR and not (survey.closed and joint.cell):
                _wait(s, SHARPLY, -dot(at, at), joint, NOBODY, 0.0, Past(END, 0, 0, 0, 0))


@inlined
def _take_level(
    s: Record, coder: Coder, data: np.ndarray, probes: np.ndarray, nodes: np.ndarray, way: int
) -> int:
    """Extend the best chains that wait at this level. Returns one that is complete, if any."""
    survey, row = s.survey, 2 * (s.level % LEVELS) + way
    seated, merits, bar = s.seated[row], s.merits[row], survey.bar[way]
    s.waiting, s.seated[row] = s.waiting - seated, 0
    wanted = 4 if survey.thorough else s.width - (way == SHARPLY and survey.free and s.width > 1)
    for _ in range(seated):
        seat = 0
        for other in range(1, seated):
            seat = other if merits[other] > merits[seat] else seat
        merits[seat], node = -math.inf, s.seats[row * SEATS + seat]
        joint = node.joint
        promise = joint.reach if way == SMOOTHLY else joint.along
        behind = way == SHARPLY and s.nodes > 0 and joint.along < nodes[s.leader].joint.along - LAG
        if (
            joint.edge < survey.probes - 1
            and not survey.thorough
            and (promise <= bar or (behind and joint.bend < CUSP))
        ):
            continue
        if node.parent != NOBODY and not _is_sound(s, probes, nodes[node.parent].joint, joint):
            continue
        if s.nodes == len(nodes):
            break
        index, s.nodes = s.nodes, s.nodes + 1
        nodes[index] = node
        if joint.edge == survey.probes - 1:
            return index
        s.leader = index if joint.along > nodes[s.leader].joint.along else s.leader
        survey.bar[way] = NOWHERE if survey.thorough else max(survey.bar[way], promise)
        _extend(s, coder, data, probes, nodes, index, way)
        wanted -= 1
        if wanted == 0:
            break
    return NOBODY


@routine
def search(s: Record, coder: Coder, data: np.ndarray, probes: np.ndarray, nodes: np.ndarray) -> int:
    """The last node of the best chain found, or NOBODY. The survey says where the grid is."""
    survey = s.survey
    s.nodes, s.leader, survey.thorough = 0, 0, False
    _begin(s)
    dead_end, retreats, patience = -math.inf, 0, 0
    while s.nodes < len(nodes):
        furthest = nodes[s.leader].joint.along if s.nodes else 0.0
        survey.thorough &= furthest <= dead_end + CLEAR
        if s.waiting == 0 or (survey.thorough and s.level > patience):
            retreats = retreats + 1 if survey.thorough else 1
            if retreats > 3 or s.nodes == 0:
                break
            index, dead_end, survey.thorough = s.leader, furthest, True
            for _ in range(retreats):
                index = index if nodes[index].parent == NOBODY else nodes[index].parent
            _clear(s, int(nodes[index].bits / LEVEL_BITS))
            patience = s.level + 12 + 4 * retreats
            bend = nodes[index].joint.bend
            for way in range(int(bend == CUSP), 1 + (bend >= SHARP or survey.free)):
                _extend(s, coder, data, probes, nodes, index, way)
        s.level += 1
        for way in (SHARPLY, SMOOTHLY):
            last = _take_level(s, coder, data, probes, nodes, way)
            if last != NOBODY:
                return last
    return NOBODY


@routine
def read_chain(nodes: np.ndarray, last: int, pieces: np.ndarray) -> tuple[int, complex, float]:
    """Fill in the pieces up to a node. Returns their count, the cell where they start, and bits."""
    count, index, bits = 0, last, nodes[last].bits
    while nodes[index].parent != NOBODY:
        count, index = count + 1, nodes[index].parent
    for k in range(count - 1, -1, -1):
        node = nodes[last]
        put_piece(pieces[k], _piece(nodes[node.parent].joint, node.joint))
        last = node.parent
    return count, nodes[index].joint.cell, bits - TOLL * count
