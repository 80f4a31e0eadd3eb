"""The competition for a level: every *move* that could add a chain to it, in turn.

    move              follows                     costs   its reach is found by
    clean edge        a corner on its sample      2       a narrow wedge
    line              a corner                    2       a wedge, then the line's filter and fit
    smooth line       a smooth joint              1       the fan
    smooth arc        a smooth joint              2       the fan
    arc               a corner                    3       the circle's filter, the fan, and a fit
    smooth conic      a smooth joint              4       the conic's filter and fit
    conic             a corner                    5       the conic's filter and fit

With free joints every joint is a corner, and there is no fan. A fit must get further than every
move before it, so a tie goes to the simpler move.

A move may have to wait for ink, and then goes on from where it was. One that the horizon pauses
goes on only if a sound piece covers all that it has accepted. That piece then leads, which moves
the horizon on.
"""

import numpy as np

from stream_seg.engine import clean
from stream_seg.engine.fit_moves import open_corner_conic, open_smooth_conic, run_fit
from stream_seg.engine.frontier import LEVELS, corner_of, node_at, ring
from stream_seg.engine.horizon import SEEN, WAITING, look_at
from stream_seg.engine.intake import Probes
from stream_seg.engine.lanes import add_smooth_lanes, begin_lanes, clear_lanes
from stream_seg.engine.quick_moves import open_arc_lanes, run_lanes, run_wedge
from stream_seg.engine.records import NOBODY
from stream_seg.engine.state import Search
from stream_seg.engine.turns import ARM, LONGEST_ARM, arm_end, judge, skip_dense
from stream_seg.engine.wedge import open_wedge, store_wedge
from stream_seg.models.curve import CIRCLE, CONIC, LINE
from stream_seg.models.jit import inlined, merged, routine, variable

NOT_BEGUN, EDGE, WEDGE, LINE_LANES, ARC_LANES, LINE_FIT, ARC_FIT, SMOOTH_CONIC, CONIC_FIT = range(9)


@inlined
def open_contest(search: Search, probes: Probes) -> None:
    contest, tree = search.contest, search.tree
    contest.move, contest.begun, contest.winner.alive = EDGE, False, False
    contest.reach = contest.edge_end = contest.edge_parent = NOBODY
    tree.furthest[ring(tree.level + 1)] = tree.furthest[ring(tree.level)]
    clear_lanes(search.lanes, probes, node_at(tree, tree.root))


@merged
def _straight_moves(search: Search, probes: Probes) -> bool:
    contest, tree = search.contest, search.tree
    slot = corner_of(tree, tree.level + 1 - search.rules.prices[LINE])
    if slot != NOBODY:
        node = node_at(tree, slot)
        if contest.move == EDGE:
            contest.begun = contest.begun or clean.open_edge(contest, probes, slot, node)
            if contest.begun and not clean.run_edge(search, probes):
                return False
            store_wedge(contest.line, open_wedge(node.piece.end, node.piece.last))
            contest.move = WEDGE
        if node.takes_corner and not run_wedge(search, probes, slot):
            return False
    contest.move, contest.begun = LINE_LANES if search.rules.natural else LINE_FIT, False
    return True


@merged
def _fan_move(search: Search, probes: Probes) -> bool:
    contest, tree, rules = search.contest, search.tree, search.rules
    if not contest.begun:
        straight = contest.move == LINE_LANES
        if straight:
            level = tree.level + 2 - rules.prices[LINE]
            add_smooth_lanes(search.lanes, tree, rules, probes, level, straight)
        elif not open_arc_lanes(search, probes):
            return False
        contest.begun = begin_lanes(search.lanes, rules, straight)
    if contest.begun and not run_lanes(search, probes):
        return False
    contest.move, contest.begun = contest.move + 1, False
    return True


@merged
def _fit_move(search: Search, probes: Probes, gates: np.ndarray) -> bool:
    contest, tree, rules, move = search.contest, search.tree, search.rules, search.contest.move
    model = LINE if move == LINE_FIT else CIRCLE if move == ARC_FIT else CONIC
    level = tree.level + 1 - rules.prices[model]
    runs_at_corners = rules.filters[model] > 0 and move != SMOOTH_CONIC
    runs_at_corners |= model == LINE and level == 0 and search.opens_noisily
    bank = search.banks[ring(level) if runs_at_corners else LEVELS]
    if not contest.begun and rules.prices[model]:
        if move == SMOOTH_CONIC:
            contest.begun = open_smooth_conic(search, probes, bank)
        elif runs_at_corners or model == CONIC:
            slot = corner_of(tree, level)
            contest.begun = slot != NOBODY and node_at(tree, slot).takes_corner
            if contest.begun and not runs_at_corners:
                contest.begun = open_corner_conic(search, probes, bank, node_at(tree, slot))
    if contest.begun and not run_fit(search, probes, gates, model, level, bank):
        return False
    contest.move, contest.begun = move + 1, False
    return True


@routine
def _judge_turns(search: Search, probes: Probes) -> bool:
    """Judge the ink as far as any move has got."""
    turns, tree, contest = search.turns, search.tree, search.contest
    while turns.cursor <= max(contest.reach, contest.edge_end, tree.leader.piece.last):
        if skip_dense(turns, probes):
            continue
        longest = turns.cursor + LONGEST_ARM
        ahead = arm_end(probes, turns.cursor, variable(1), min(longest, len(probes) - 1), ARM)
        sight = look_at(search.horizon, probes, min(ahead, longest))
        if sight == WAITING and search.final == NOBODY:
            return False
        is_known = sight == SEEN and ahead <= longest
        ahead = min(ahead, longest, search.horizon.pen)
        judge(turns, probes, node_at(tree, tree.root).piece.first, ahead, is_known)
    return True


@merged
def compete(search: Search, probes: Probes, gates: np.ndarray) -> bool:
    """Make every move into the next level. Like each of them, False if it needs more ink first."""
    contest = search.contest
    if contest.move <= WEDGE and not _straight_moves(search, probes):
        return False
    while contest.move <= ARC_LANES:
        if not _fan_move(search, probes):
            return False
    while contest.move <= CONIC_FIT:
        if not _fit_move(search, probes, gates):
            return False
    return not search.rules.natural or _judge_turns(search, probes)
