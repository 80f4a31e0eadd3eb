"""The search, from top to bottom.

It keeps a few chains, and goes by *generations*, each of which takes them one piece further:

1. The escort looks a little ahead of the leader.
2. Pieces are offered: each chain's way with several ends, and the filters' estimates.
3. From every offer's end, the ways on race along the ink.
4. The shortest messages, less the worth of how far their ways got, are the new chains.

When the leader has more than two pending pieces, the first is final.
"""

import math

from stream_seg.engine import race
from stream_seg.engine.clean import offer_clean_piece
from stream_seg.engine.criterion import price, worth
from stream_seg.engine.delay import (
    fall_due,
    find_witness,
    has_seen_past,
    is_on_time,
    open_escort,
    run_escort,
)
from stream_seg.engine.estimates import offer_estimates
from stream_seg.engine.grid import cell_corner, offer_on_grid
from stream_seg.engine.intake import Intake, Probes, ink_between, is_near
from stream_seg.engine.joints import offer_joints
from stream_seg.engine.lanes import in_frame
from stream_seg.engine.offers import begin_draft, is_final, offer
from stream_seg.engine.pieces import PENDING, Chain, along_of
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import DELAY, MOST_CHAINS, Search
from stream_seg.engine.sweeps import sweep
from stream_seg.engine.turns import LONGEST_ARM, judge_turns, next_cusp
from stream_seg.engine.ways import enter_line, enter_ways
from stream_seg.engine.wedge import load_wedge, middle_of
from stream_seg.models.jit import UNTRUE, inlined, merged
from stream_seg.models.kinds import ARC, DOT, LINE
from stream_seg.models.plane import dot, left_of, scaled

LATE = 1e9


@inlined
def start_search(search: Search, intake: Intake, probes: Probes) -> None:
    """The newest probe is the first to have left the place where the pen came down."""
    root = search.witness
    root.kind, root.clean, root.cost, root.chain, root.slot = DOT, False, 0.0, 0, 0
    root.end, root.exit, root.first, root.last, root.past = (
        intake.resting_place,
        1,
        0,
        intake.count - 2,
        0.0,
    )
    copy(search.chains[0].pieces[0], root)
    search.chains[0].depth, search.chains[0].way.reach, search.chains[0].way.exact = 0, 0, False
    search.kept, search.judged, search.pen, search.pace = 0, 0, intake.count - 1, 0.0
    search.racing = search.finished = search.ended = False
    search.rested = intake.rested
    for due in range(DELAY):
        search.dues[due] = 0
    open_escort(search, probes)


@inlined
def earliest_needed(search: Search) -> int:
    root = search.chains[0].pieces[0]
    return max(root.first, root.last - LONGEST_ARM) if root.kind != DOT else root.first


@merged
def run_generation(search: Search, probes: Probes) -> bool:
    """False if it must wait for ink; it then goes on from there when it is called again."""
    rules = search.rules
    if not search.racing:
        if not run_escort(search, probes):
            return False
        search.judged = judge_turns(probes, earliest_needed(search), search.judged, search.pen)
        search.is_rough = rules.natural and item(probes, search.pen).roughness > rules.t[35]
        _offer_pieces(search, probes)
        enter_ways(search, probes)
        search.racing = True
    race.run(search.race, probes, rules.t[29], rules.hindmost)
    if not has_seen_past(search, probes, search.race.furthest):
        return False
    _choose_chains(search, probes)
    open_escort(search, probes)
    search.racing = False
    return True


@merged
def _offer_pieces(search: Search, probes: Probes) -> None:
    rules, leader, escort = search.rules, search.chains[0], load_wedge(search.escort)
    search.offered = search.race.count = 0
    offer(search, search.witness, search.racing)
    search.offers[0].cost += rules.t[30] if rules.natural else 0.3
    enter_line(search, probes, search.offered - 1, escort, escort.last, 0.0)
    if search.kept == 0:
        _offer_starts(search, probes, middle_of(escort))
        return
    newest, witness = leader.pieces[leader.depth], search.witness
    turning = abs(witness.curvature) * ink_between(probes, witness.first, witness.last)
    closes = not witness.smooth and turning > 5
    for slot in range(leader.depth + (newest.kind <= LINE), 0 if rules.grid else leader.depth + 2):
        if offer_clean_piece(search, probes, slot):
            return
    for slot in range(max(1, leader.depth), 0 if rules.grid else leader.depth + 1 + closes):
        if offer_estimates(search, probes, slot):
            return
    for number in range(search.kept):
        chain = search.chains[number]
        begin_draft(search, number, chain.depth + 1)
        draft = search.draft
        stop = next_cusp(probes, draft.first, search.pen, search.pen)
        stop = search.pen if stop < search.dues[chain.depth] else stop
        first, reach = sweep(search, probes, chain.way, stop)
        if rules.grid:
            offer_on_grid(search, probes, chain.way, first, reach, stop)
        elif reach > first:
            offer_joints(search, probes, chain.way, first, reach)


@inlined
def _offer_starts(search: Search, probes: Probes, heading: complex) -> None:
    """A stroke may start on its first sample or a little to either side."""
    start, at = search.draft, probes[0].at
    copy(start, search.witness)
    if search.rested or item(probes, start.last).along > 5.9:
        offer(search, start, not UNTRUE)
    if search.rested:
        return
    for place in range(4 if search.rules.grid else min(3, search.rules.corners)):
        side = scaled(left_of(heading), search.rules.t[31] * ((place + 1) % 3 - 1))
        start.end, start.last = cell_corner(at, place) if search.rules.grid else at + side, 0
        start.cost = 0.01 * place
        if is_near(start.end, at):
            offer(search, start, not UNTRUE)


@merged
def _choose_chains(search: Search, probes: Probes) -> None:
    rules, scores, count = search.rules, search.scores, search.race.count
    leader = search.chains[0]
    length = item(probes, search.race.furthest).along - item(probes, leader.way.reach).along
    search.pace = 0.7 * search.pace + 0.3 * length if search.kept else length
    newest = leader.pieces[leader.depth]
    rate = worth(
        rules, max(search.pace, rules.t[39] * ink_between(probes, newest.first, newest.last))
    )
    for number in range(count):
        scores[number] = _score(search, probes, number, rate)
    kept = finals = 0
    while kept < rules.chains:
        best = 0
        for number in range(1, count):
            best = number if scores[number] < scores[best] else best
        score, scores[best] = scores[best], math.inf
        if score == math.inf:
            break
        chain = search.chains[MOST_CHAINS + kept]
        is_complete = _put_together(search, chain, best)
        if kept == 0:
            search.finished = is_complete
            if is_complete:
                kept = 1
                break
            if not find_witness(
                search, probes, MOST_CHAINS + kept, race.result_of(search.race, best)[0]
            ):
                continue
            if score < LATE / 2 and not is_on_time(search, probes):
                scores[best] = LATE - along_of(search.witness, probes)
                continue
            search.witness.chain, finals = 0, _finals(chain)
        elif is_complete or not _agree(search.chains[MOST_CHAINS], chain, finals):
            continue
        if kept + 1 < rules.chains:
            own = item(search.offers, chain.way.offer)
            for number in range(count):
                way = item(search.race.ways, number)
                other = item(search.offers, way.offer)
                if (
                    other.last == own.last
                    and way.smooth == chain.way.smooth
                    and way.kind == chain.way.kind
                ):
                    scores[number] += rules.t[37] if way.smooth else rules.t[38]
        kept += 1
    for number in range(kept):
        copy(search.chains[number], search.chains[MOST_CHAINS + number])
    search.kept = kept


@inlined
def _score(search: Search, probes: Probes, number: int, rate: float) -> float:
    """A way's message length so far, less the worth of how far it got."""
    way, rules = item(search.race.ways, number), search.rules
    piece, reach = item(search.offers, way.offer), race.result_of(search.race, number)[1]
    score = piece.cost - rate * item(probes, reach).along
    if _is_complete(search, way, reach):
        return score + (
            price(rules, 1, search.closed) + 1
            if search.closed and piece.kind != DOT and piece.end != piece.home
            else 0.0
        )
    if reach == piece.last:
        if piece.kind == DOT or way.offer == 0 or piece.past:
            return math.inf
        score += rules.t[30] - 3 if rules.natural else 0.0
    lane = race.result_of(search.race, number)[0]
    if reach < search.pen:
        onward = item(probes, reach + 1)
        z = in_frame(lane, onward.at)
        half = dot(z, z) / 2
        miss = max(0.0, max(z.imag - lane.high * half, lane.low * half - z.imag) - 1)
        score -= rate * rules.t[33] * onward.step / (1 + rules.t[34] * miss)
    score += way.toll + price(rules, way.kind, way.smooth)
    return score + (
        price(rules, ARC, rules.natural) if search.ended and reach < search.pen else 0.0
    )


@inlined
def _is_complete(search: Search, way: race.Way, reach: int) -> bool:
    """Whether all the ink that is left stays near the end of the way's offer."""
    piece = item(search.offers, way.offer)
    return is_final(search, piece.last)


@inlined
def _put_together(search: Search, chain: Chain, number: int) -> bool:
    way = item(search.race.ways, number)
    piece = item(search.offers, way.offer)
    for slot in range(piece.slot):
        copy(chain.pieces[slot], search.chains[piece.chain].pieces[slot])
    copy(chain.pieces[piece.slot], piece)
    copy(chain.way, way)
    chain.depth, chain.way.reach = piece.slot, race.result_of(search.race, number)[1]
    return _is_complete(search, way, race.result_of(search.race, number)[1])


@inlined
def _finals(leader: Chain) -> int:
    """How many of the leader's pieces are final. Those before a clean one cannot be bettered."""
    return max(0, leader.depth - PENDING)


@inlined
def _agree(leader: Chain, rival: Chain, finals: int) -> bool:
    one, other = leader.pieces[finals], rival.pieces[finals]
    shares = finals == 0 or (
        rival.depth > finals and one.cost == other.cost and one.end == other.end
    )
    return shares and rival.depth - finals <= PENDING


@inlined
def has_final_piece(search: Search) -> bool:
    """Whether the leader's first pending piece is final."""
    leader = search.chains[0]
    return leader.depth > 0 if search.finished else _finals(leader) > 0


@inlined
def drop_final_piece(search: Search) -> None:
    """Make it the root of every chain."""
    for number in range(search.kept):
        chain = search.chains[number]
        for slot in range(chain.depth):
            copy(chain.pieces[slot], chain.pieces[slot + 1])
        chain.depth -= 1
    search.witness.slot -= 1
    fall_due(search)
