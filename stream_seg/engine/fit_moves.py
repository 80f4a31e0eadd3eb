"""The moves in which a filter says how far its model reaches, and a minimax fit makes that real."""

import numpy as np

from stream_seg.engine import clean
from stream_seg.engine.bank import Bank, estimated_curve, open_bank, run_bank, stop
from stream_seg.engine.check import checked
from stream_seg.engine.criterion import message_length
from stream_seg.engine.fits import longest_fit
from stream_seg.engine.frontier import Node, attach, can_grow, lead_with, link_of, node_at, slots
from stream_seg.engine.gates import set_gates
from stream_seg.engine.horizon import PAUSED, SEEN, WAITING, due_of
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.pieces import (
    UNKNOWN,
    Link,
    Piece,
    is_sound,
    load_curve,
    load_piece,
    store_piece,
)
from stream_seg.engine.records import copy
from stream_seg.engine.state import Search, unless_finished
from stream_seg.engine.swing import start_posts
from stream_seg.engine.turns import before_any_cusp
from stream_seg.models.curve import CIRCLE, CONIC, LINE, heading_at
from stream_seg.models.jit import inlined, merged, routine


@inlined
def _repays_a_conic(search: Search, probes: Probes, first: int, last: int) -> bool:
    """Whether ink that simpler moves have covered is long and even enough to try one on."""
    is_long = ink_between(probes, first, last) >= search.rules.shortest_conic
    return is_long and search.turns.roughness <= search.rules.roughest_conic


@inlined
def open_smooth_conic(search: Search, probes: Probes, bank: Bank) -> bool:
    """Try one conic in place of the two smooth arcs that get furthest, if they bend one way."""
    lanes, contest = search.lanes, search.contest
    if not lanes.lines <= lanes.best < lanes.smooth or lanes.reach < contest.reach:
        return False
    node = node_at(search.tree, lanes.parent[lanes.best])
    arc = node.piece
    bend_one_way = arc.curve.bend * lanes.fan.curvature[lanes.best] < 0
    if not (arc.smooth and arc.model == CIRCLE and bend_one_way):
        return False
    if not _repays_a_conic(search, probes, arc.first, contest.reach):
        return False
    copy(contest.source.piece, node.before)
    contest.source.fixed, contest.source_slot = True, node.parent
    open_bank(
        bank, probes, arc.first, node.before.end, heading_at(load_curve(arc.curve), node.before.end)
    )
    bank.filters[CONIC].running = True
    return True


@inlined
def open_corner_conic(search: Search, probes: Probes, bank: Bank, corner: Node) -> bool:
    """Start a conic's filter from a corner at which it was not running."""
    first, last = corner.piece.last, max(search.contest.reach, search.tree.led_to)
    is_promising = search.tree.cornered == first and _repays_a_conic(search, probes, first, last)
    if not (is_promising or clean.starts_on_sample(corner, probes, search.horizon.pen)):
        return False
    open_bank(bank, probes, first, probes[first].at, 0j)
    bank.filters[CONIC].running = True
    return True


@inlined
def _is_promising(
    search: Search, probes: Probes, model: int, bank: Bank, beaten: int, limit: int
) -> bool:
    """Whether a filter's reach is far enough past every other move's to repay a fit."""
    winner = search.contest.winner
    if model == LINE or (winner.alive and winner.piece.model == model):
        return True
    gain, reach = ink_between(probes, beaten, limit), ink_between(probes, bank.first, limit)
    return gain >= search.rules.least_gain * reach


@inlined
def _rate(search: Search, probes: Probes, link: Link) -> float:
    """A chain's message length for each unit of ink since the last final joint."""
    tree = search.tree
    root, earlier = node_at(tree, tree.root), node_at(tree, link.parent).earlier_error
    error = earlier + link.before.error + link.piece.error - root.earlier_error - root.piece.error
    length = ink_between(probes, root.piece.last, link.piece.last)
    return message_length(search.rules.tradeoff, tree.level + 1 - root.level, error) / length


@inlined
def _to_pass(search: Search, probes: Probes, limit: int, wins_a_tie: bool) -> int:
    """The probe that a fit, which can reach `limit`, must get past."""
    beaten = max(search.contest.reach, clean.to_beat(search.tree, probes, limit, search.final))
    return min(beaten, limit - 1) if wins_a_tie else beaten


@routine
def _challenge(
    search: Search,
    probes: Probes,
    gates: np.ndarray,
    model: int,
    level: int,
    bank: Bank,
    limit: int,
) -> None:
    """Let a filter's model try to beat the level's best so far, from each joint that it may."""
    tree, contest, rules, winner = search.tree, search.contest, search.rules, search.contest.winner
    sources, is_clean = range(contest.source_slot, contest.source_slot + 1), False
    if not bank.smooth:
        sources = slots(tree, level)
        is_clean = clean.starts_on_sample(node_at(tree, sources.start), probes, search.horizon.pen)
    # Only the whole reach finishes a stroke, or lets a paused filter go on.
    finishes, paused = limit == search.final, bank.filters[model].running
    insist = finishes or paused
    is_covered = winner.alive and winner.piece.last >= limit
    needs_cover = paused and limit == search.horizon.pen and not is_covered
    is_clean_curve = is_clean and finishes and model != LINE
    beaten = _to_pass(search, probes, limit, needs_cover or is_clean_curve)
    if beaten >= limit or not (insist or _is_promising(search, probes, model, bank, beaten, limit)):
        return
    curve, gated = estimated_curve(bank, model, probes[limit].at), limit
    for slot in sources:
        source = contest.source if bank.smooth else node_at(tree, slot)
        first = source.piece.last
        need = max(beaten + 1, first + 1, due_of(search.horizon, node_at(tree, slot).depth + 1))
        if need > limit or not (bank.smooth or (source.takes_corner and can_grow(tree, source))):
            continue
        if first < gated:
            set_gates(gates, probes, curve, first, gated)
            gated = first
        posts = (source.piece.end, source.piece.end)
        if not is_clean:
            posts = start_posts(rules, source, probes[first].at, curve)
        guess = Piece(curve, model, bank.smooth, first, limit, UNKNOWN, 0, 0.0)
        before, piece = longest_fit(
            search.program, gates, probes, rules, source, guess, posts, need, insist
        )
        link = Link(slot, before, piece)
        # It is too early to judge the message of a piece that is still going.
        if is_sound(piece) and (
            not winner.alive
            or (insist and piece.last == limit)
            or _rate(search, probes, link) < _rate(search, probes, link_of(winner))
        ):
            attach(tree, winner, link)
            beaten, contest.reach = piece.last, max(contest.reach, piece.last)


@merged
def run_fit(
    search: Search, probes: Probes, gates: np.ndarray, model: int, level: int, bank: Bank
) -> bool:
    """Run a filter and fit its reach. False if it needs more ink."""
    estimate, contest, winner = bank.filters[model], search.contest, search.contest.winner
    while True:
        sight = run_bank(bank, search.rules, model, probes, search.horizon)
        sight = unless_finished(search, sight, bank.cursor - 1)
        if sight == WAITING:
            return False
        if sight == SEEN:
            stop(estimate, bank.cursor - 1)
        limit = bank.cursor - 1 if sight == PAUSED else estimate.reach
        limit = before_any_cusp(search.turns, bank.first, limit)
        if sight == PAUSED and winner.alive and winner.piece.model == model:
            # Its curve may cover the new ink as it is.
            longer = checked(load_piece(winner.piece), probes, limit, UNKNOWN, limit)
            if winner.piece.last < limit and is_sound(longer):
                store_piece(winner.piece, longer)
                contest.reach = max(contest.reach, limit)
        _challenge(search, probes, gates, model, level, bank, limit)
        covers = winner.alive and winner.piece.last == search.horizon.pen == limit
        if not (
            sight == PAUSED
            and covers
            and lead_with(search.tree, search.horizon, probes, link_of(winner))
        ):
            stop(estimate, limit)
            return True
