"""The search, from top to bottom.

A *chain* is a row of *pieces*, each a line, an arc or a conic. A few chains are kept; the best is
the *leader*. Each has a *way*: the line, or the lane of arcs, by which it will go on, though it has
not yet chosen where that ends. A *generation* takes every chain one piece further:

1. A line, the *escort*, looks a little beyond the leader's way. The turns of that ink are judged.
2. Pieces are *offered*: the filters' estimates, and each chain's way with several ends.
3. The ways on from all those ends *race* along the ink, to see how far each gets.
4. The shortest messages, less the worth of how far their ways got, are the new chains.

Once the leader has a piece after its pending one, the pending one is final.
"""

import math

from stream_seg.engine import delay
from stream_seg.engine.clean import offer_clean_piece
from stream_seg.engine.criterion import price, progress_beyond, worth
from stream_seg.engine.drafts import begin_draft, is_strokes_end, kind_of
from stream_seg.engine.estimates import has_closed_arc, offer_estimates
from stream_seg.engine.grid import grid_point_by, offer_on_grid
from stream_seg.engine.intake import Intake, Probes, ink_between, is_near
from stream_seg.engine.joints import offer_joints
from stream_seg.engine.offers import offer_corner, offer_line
from stream_seg.engine.pieces import NEW, PENDING, ROOT, Chain
from stream_seg.engine.polygons import is_rough, offer_edge, offer_polygon
from stream_seg.engine.race import result_of
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import Search
from stream_seg.engine.sweeps import sweep
from stream_seg.engine.turns import CUSP, LONGEST_ARM, judge_turns, next_cusp
from stream_seg.engine.wedge import load_wedge, middle_of
from stream_seg.models.jit import inlined, merged, variable
from stream_seg.models.kinds import ARC, DOT, LINE
from stream_seg.models.plane import left_of, scaled

START_ASIDE = 0.6
PACE_GAIN, LONG_PIECES_SHARE = 0.28, 0.7
"""The pace follows the ways' lengths, but is at least this share of the leader's last piece."""
RESTLESS = 5.9
"""A stroke that travels further than this before it gets anywhere opens with a resting pen."""
LAST_RESORT = 0
"""The first lane of each race: the leader's way to its very end, then a corner and the escort."""
LAST_RESORTS_TOLL, OUT_OF_THE_RUNNING = 0.5, 1000.0
CLOSING_TOLL = 5.0
"""For a closed stroke that needs a last short line to get home."""


@inlined
def start_search(search: Search, intake: Intake, probes: Probes) -> None:
    """The newest probe is the first to have left the place where the pen came down."""
    root, leader = search.witness, search.chains[0]
    root.kind, root.clean, root.cost, root.chain, root.slot = DOT, False, 0.0, 0, ROOT
    root.end, root.exit, root.curvature, root.stretch = intake.resting_place, 1, 0.0, 0j
    root.first, root.last, root.past = 0, intake.count - 2, 0.0
    copy(leader.pieces[ROOT], root)
    leader.newest, leader.way.reach, leader.way.clean = ROOT, 0, False
    search.kept, search.judged, search.pace, search.forgot = 0, 0, 0.0, intake.forgot
    search.racing = search.finished = False
    is_restless = intake.forgot or probes[root.last].along > RESTLESS
    search.opening = intake.resting_place if is_restless else probes[0].at
    delay.start(search, probes, intake.count - 1)


@merged
def run_generation(search: Search, probes: Probes) -> bool:
    """False if it must wait for ink; it then goes on from there when it is called again."""
    while not search.racing:
        if not delay.run_escort(search, probes):
            return False
        search.judged = judge_turns(probes, earliest_needed(search), search.judged, search.seen)
        search.racing = _offer_pieces(search, probes)
    if not delay.finish_race(search, probes):
        return False
    _score_ways(search, probes)
    _choose_chains(search, probes)
    delay.open_escort(search, probes)
    search.racing = False
    return True


@merged
def _offer_pieces(search: Search, probes: Probes) -> bool:
    """False if the leader's way runs on past the pen, and its escort has been sent further."""
    rules, leader, escort = search.rules, search.chains[0], load_wedge(search.escort)
    search.offered, search.race.count, search.corners = 0, 0, rules.corners
    copy(search.draft, search.witness)
    search.draft.cost += rules.kink + LAST_RESORTS_TOLL
    offer_line(search, probes, escort, escort.last, 0.0)
    if search.kept == 0:
        _offer_starts(search, probes, middle_of(escort))
        return True

    # A piece that is clean, or replaces the leader's last and all its way, needs no rival.
    is_settled = False
    for slot in range(PENDING, leader.newest + 2):
        is_settled = is_settled or (not rules.grid and offer_clean_piece(search, probes, slot))
    for slot in range(PENDING, leader.newest + 2):
        if not is_settled and (slot == leader.newest or has_closed_arc(search, probes)):
            is_settled = offer_estimates(search, probes, slot)
    if is_settled:
        search.entrants[LAST_RESORT].cost += OUT_OF_THE_RUNNING
        return True

    for number in range(search.kept):
        chain = search.chains[number]
        begin_draft(search, number, chain.newest + 1)
        stop = next_cusp(probes, search.draft.first, search.seen, search.seen)
        stop = search.seen if stop < search.dues[chain.newest] else stop
        first, reach = sweep(search, probes, chain.way, stop)
        if rules.grid:
            if number == 0 and delay.follows_further(search, probes, reach):
                return False
            offer_on_grid(search, probes, chain.way, first, reach, stop)
        elif reach > first:
            offer_joints(search, probes, chain.way, first, reach)
            if is_rough(search, probes):
                offer_polygon(search, probes, chain.way, first, reach)
    return True


@inlined
def _offer_starts(search: Search, probes: Probes, heading: complex) -> None:
    """A stroke starts where the pen rested, or else on its first sample or to either side."""
    start, at, rules = search.draft, probes[0].at, search.rules
    start.cost = 0.0
    if search.forgot or search.opening != at:
        offer_corner(search, probes, variable(CUSP))
    for place in range(0 if search.forgot else 4 if rules.grid else min(rules.across, 3)):
        side = scaled(left_of(heading), START_ASIDE * ((place + 1) % 3 - 1))
        start.end, start.last = grid_point_by(at, place) if rules.grid else at + side, 0
        start.cost = 0.01 * place  # ties go to the sample itself
        if is_near(start.end, at):
            offer_corner(search, probes, variable(CUSP))
        if start.end == at and is_rough(search, probes) and not rules.grid:
            offer_edge(search, probes)


@inlined
def _score_ways(search: Search, probes: Probes) -> None:
    """Each one's message length, less the worth of how far it got."""
    rules, leader = search.rules, search.chains[0]
    length = ink_between(probes, leader.way.reach, search.race.furthest)
    search.pace += (PACE_GAIN if search.kept else 1.0) * (length - search.pace)
    newest = leader.pieces[leader.newest]
    rate = worth(
        max(search.pace, LONG_PIECES_SHARE * ink_between(probes, newest.first, newest.last))
    )
    for number in range(search.race.count):
        entrant, (lane, reach) = item(search.entrants, number), result_of(search.race, number)
        piece, way = (
            item(search.offers, entrant.offer).piece,
            item(search.offers, entrant.offer).way,
        )
        cost, progress = entrant.cost, item(probes, reach).along
        if is_strokes_end(search, piece.last):
            is_ajar = search.closed and piece.kind != DOT and lane.start != piece.home
            cost += CLOSING_TOLL * is_ajar
        else:
            cost += way.toll + price(rules, way.kind, way.smooth)
            if reach == piece.last:  # a kink must follow
                cost += math.inf if piece.kind == DOT or piece.past else rules.kink
            if reach < search.seen:
                progress += progress_beyond(lane, item(probes, reach + 1))
                cost += search.ended * price(rules, ARC, rules.natural)
        entrant.score = cost - rate * progress


@merged
def _choose_chains(search: Search, probes: Probes) -> None:
    """The leader is the best that can keep the delay. The rest agree with it on what is final."""
    entrants, count, kept, room = search.entrants, search.race.count, 0, search.rules.chains
    while kept < room:
        best = LAST_RESORT
        for number in range(1, count):
            best = number if item(entrants, number).score < item(entrants, best).score else best
        none_left, entrants[best].score = not entrants[best].score < math.inf, math.inf
        if none_left and kept:
            break
        chain, lane = search.chains[room + kept], result_of(search.race, best)[0]
        _put_together(search, chain, best)
        is_complete = is_strokes_end(search, chain.pieces[chain.newest].last)
        if kept > 0:
            kept += not is_complete and _agrees(search.chains[room], chain)
        elif is_complete:
            search.finished, kept = True, 1
            break
        else:
            # Only rounding could leave none that is on time. The last resort then leads anyway.
            has_witness = delay.find_witness(search, probes, room, lane)
            if none_left or (has_witness and delay.is_on_time(search, probes)):
                copy(search.witness, search.draft)
                search.witness.chain, kept = 0, 1
    for number in range(kept):
        copy(search.chains[number], search.chains[room + number])
    search.kept = kept


@inlined
def _put_together(search: Search, chain: Chain, number: int) -> None:
    """The chain that one lane of the race stands for."""
    entrant, (lane, reach) = item(search.entrants, number), result_of(search.race, number)
    offer = item(search.offers, entrant.offer)
    for slot in range(offer.piece.slot):
        copy(chain.pieces[slot], search.chains[offer.piece.chain].pieces[slot])
    chain.newest, piece = offer.piece.slot, chain.pieces[offer.piece.slot]
    copy(piece, offer.piece)
    copy(chain.way, offer.way)
    chain.way.heading, chain.way.reach, piece.cost = lane.heading, reach, entrant.cost
    if chain.way.smooth:
        piece.end, piece.exit, piece.curvature = lane.start, lane.heading, entrant.curvature
        piece.kind = kind_of(piece.curvature, piece.stretch)
        piece.heading = piece.exit if piece.kind == LINE else piece.heading


@inlined
def _agrees(leader: Chain, rival: Chain) -> bool:
    if leader.newest < NEW:  # nothing is final yet
        return rival.newest < NEW
    one, other = leader.pieces[PENDING], rival.pieces[PENDING]
    is_same = one.cost == other.cost and one.end == other.end and one.exit == other.exit
    return rival.newest == NEW and is_same and one.last == other.last and one.past == other.past


@inlined
def has_final_piece(search: Search) -> bool:
    """Whether the leader's pending piece has become final."""
    return search.chains[0].newest >= (PENDING if search.finished else NEW)


@inlined
def drop_final_piece(search: Search) -> None:
    """Make it the root of every chain."""
    for number in range(search.kept):
        chain = search.chains[number]
        for slot in range(chain.newest):
            copy(chain.pieces[slot], chain.pieces[slot + 1])
        chain.newest -= 1
    search.witness.slot -= 1
    delay.fall_due(search)


@inlined
def earliest_needed(search: Search) -> int:
    """The probes before this one may be dropped."""
    root = search.chains[0].pieces[ROOT]
    return root.first if root.kind == DOT else max(root.first, root.last - LONGEST_ARM)
