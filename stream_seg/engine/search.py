"""The search over chains, level by level, and when its leading piece becomes final.

docs/engine.md has the theory of operation.
"""

import numpy as np

from stream_seg.engine.bank import NOISY_ADVANCE, open_corner_bank
from stream_seg.engine.compete import NOT_BEGUN, compete, open_contest
from stream_seg.engine.frontier import (
    is_crowded,
    move_root,
    node_at,
    pending,
    plant,
    second_pending,
    slots,
)
from stream_seg.engine.horizon import DELAY, SEEN, WAITING, look_at, note_final_piece, open_horizon
from stream_seg.engine.intake import Intake, Probes, resting_place
from stream_seg.engine.levels import close_level
from stream_seg.engine.pieces import Piece, load_piece
from stream_seg.engine.records import NOBODY
from stream_seg.engine.rules import DEAREST
from stream_seg.engine.state import Search
from stream_seg.engine.turns import open_turns
from stream_seg.models.curve import LINE
from stream_seg.models.jit import inlined, merged, routine, variable
from stream_seg.models.plane import norm, squared_distance

WAIT, FINAL_PIECE, LAST_PIECE = range(3)


# A last piece that must land, and has not, is kept after this many levels bring no better.
LANDING_PATIENCE = 5
LANDED = 0.1


@routine
def start_search(search: Search, intake: Intake, probes: Probes) -> None:
    """Begin with the ink so far, which has only just left the place where the pen came down."""
    # From the middle of that place, one line of the escort covers all of it.
    for start in (resting_place(intake) if intake.rested else 0j, resting_place(intake)):
        plant(search.tree, start, intake.forgot)
        open_horizon(search.horizon, start)
        if look_at(search.horizon, probes, intake.count - 1) == SEEN and search.horizon.depth <= 2:
            break
    open_turns(search.turns, probes)
    open_corner_bank(search.banks[0], search.rules, probes, variable(0))
    newest = probes[intake.count - 1]
    search.opens_noisily = norm(newest.at) < NOISY_ADVANCE * newest.along
    search.banks[0].filters[LINE].running |= search.opens_noisily
    search.contest.move = NOT_BEGUN


@inlined
def _is_finished(search: Search, probes: Probes) -> bool:
    leader = search.tree.leader
    if leader.piece.last != search.final:
        return False
    if not search.must_land or search.tree.stalled >= LANDING_PATIENCE:
        return True
    if search.closed:
        return leader.piece.end == leader.start
    return squared_distance(leader.piece.end, probes[search.final].at) < LANDED * LANDED


@inlined
def _is_due(search: Search) -> bool:
    """Whether the leader's first pending piece should become final."""
    tree, leader = search.tree, search.tree.leader
    depth = pending(tree, leader)
    if depth >= DELAY or (depth > 1 and is_crowded(tree)):
        return True
    if depth < search.rules.depth or tree.level - node_at(tree, tree.root).level < DEAREST:
        return False  # too shallow, or some model has yet to be tried from the root
    if leader.clean or leader.level < tree.level:
        return True
    # A clean chain one number behind gets its next edge first, which may put it back ahead.
    for slot in slots(tree, tree.level - 1):
        rival = node_at(tree, slot)
        if rival.alive:
            return not (rival.clean and pending(tree, rival) == search.rules.depth)
    return True


@merged
def next_final_piece(search: Search, probes: Probes, gates: np.ndarray) -> tuple[int, Piece]:
    """Search until a piece becomes final, or until more ink is needed."""
    tree, contest = search.tree, search.contest
    while True:
        if contest.move == NOT_BEGUN:
            finished = _is_finished(search, probes)
            if finished and pending(tree, tree.leader) == 1:
                return LAST_PIECE, load_piece(tree.leader.piece)
            if finished or _is_due(search):
                second = second_pending(tree, tree.leader)
                move_root(tree, second)
                note_final_piece(search.horizon)
                return FINAL_PIECE, load_piece(second.before)
            sight = look_at(search.horizon, probes, tree.leader.piece.last + 1)
            if sight == WAITING and search.final == NOBODY:
                return WAIT, load_piece(tree.leader.piece)
            open_contest(search, probes)
        if not compete(search, probes, gates):
            return WAIT, load_piece(tree.leader.piece)
        close_level(search, probes, gates)
        contest.move = NOT_BEGUN
