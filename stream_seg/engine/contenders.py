"""Choose a level's best chains by their message length, and make nodes of their joints."""

import math

import numpy as np

from stream_seg.engine import clean
from stream_seg.engine.check import checked
from stream_seg.engine.criterion import message_length
from stream_seg.engine.frontier import add, is_crowded, lead_with, link_of, node_at, ring
from stream_seg.engine.horizon import due_of
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.lanes import best_lane, lane_link, score_lanes
from stream_seg.engine.natural_joints import add_natural_joints, offer_corner
from stream_seg.engine.pieces import UNKNOWN, Link, is_sound, redrawn
from stream_seg.engine.records import NOBODY
from stream_seg.engine.refit import refitted
from stream_seg.engine.state import Search
from stream_seg.engine.swing import measure_swing, widen_swing
from stream_seg.engine.turns import before_any_cusp, furthest_corner
from stream_seg.models.jit import inlined, merged, routine

SHORTER_BY = 0.06  # of the winner's length, from each free joint to the one before
SPARE_TRIES = 3  # contenders that the check may cut short before they count against the width


@inlined
def _score_all(search: Search, probes: Probes, floor: int) -> float:
    """Score the lanes, and return the score of the fits' winner.

    A score is a chain's message length, less what its level has in common. One that falls short
    of the furthest is charged for the numbers and the error that the rest of the ink will cost.
    """
    lanes, winner, rules = search.lanes, search.contest.winner, search.rules
    if lanes.best == NOBODY:
        lanes.fan.count = 0
        return 0.0 if winner.alive else math.inf
    first, last = lanes.fan.zero + lanes.fan.first[lanes.best], lanes.reach
    error = float(lanes.earlier_error[lanes.best] + lanes.fan.error[lanes.best])
    winners_error = winner.earlier_error + winner.piece.error - lanes.final_error
    if winner.alive and winner.piece.last >= last:
        first, last, error = winner.piece.first, winner.piece.last, winners_error
    goal = ink_between(probes, lanes.fan.zero, last)
    numbers = rules.reach_worth / ink_between(probes, first, last)
    per_shortfall = message_length(rules.tradeoff, numbers, max(error, 0.0) / goal)
    per_error = message_length(rules.tradeoff, 0.0, 1.0)
    score_lanes(lanes, floor, goal, per_error, per_shortfall)
    if not winner.alive:
        return math.inf
    return per_error * winners_error + per_shortfall * ink_between(probes, winner.piece.last, last)


@inlined
def _to_lead(search: Search, probes: Probes) -> int:
    """The probe that a contender must pass to become the leader."""
    tree = search.tree
    bar = tree.led_to - (tree.led_to == search.final)
    if not tree.leader.clean:
        return bar
    if tree.leader.level > tree.level:
        return len(probes)  # this level's clean edge has it
    return max(bar, clean.to_beat(tree, probes, search.contest.reach, search.final))


@merged
def _made_sound(
    search: Search, probes: Probes, gates: np.ndarray, link: Link, earliest: int
) -> tuple[Link, bool]:
    """As much of a link as is sound and lands if it must, refitted; and whether it was."""
    piece, is_refitted = link.piece, False
    while True:
        if not is_sound(piece):
            piece = checked(piece, probes, piece.last, UNKNOWN, earliest)
        link = Link(link.parent, link.before, piece)
        if not is_sound(piece):
            return link, is_refitted
        link, is_refitted = refitted(search, probes, gates, link)
        if piece.last != search.final or is_refitted or not search.must_land:
            return link, is_refitted
        piece = redrawn(piece, piece.curve, piece.last - 1)


@merged
def _add_free_joints(search: Search, probes: Probes, link: Link, earliest: int) -> None:
    """Add a link, and then the link stopped short, where it has more room to swing."""
    tree, piece, last = search.tree, link.piece, link.piece.last
    stride = SHORTER_BY * ink_between(probes, piece.first, last)
    for _ in range(search.rules.ends):
        if not is_sound(piece):
            piece = checked(piece, probes, last, UNKNOWN, last)
        if is_sound(piece):
            add(tree, Link(link.parent, link.before, piece)).takes_corner = True
        longer = last
        while last >= earliest and ink_between(probes, last, longer) < stride:
            last -= 1
        if last < earliest or is_crowded(tree):
            break
        piece = redrawn(piece, piece.curve, last)


@inlined
def _before_any_cusp(search: Search, link: Link) -> Link:
    piece = link.piece
    last = before_any_cusp(search.turns, piece.first, piece.last)
    if last == piece.last:
        return link
    return Link(link.parent, link.before, redrawn(piece, piece.curve, last))


@merged
def _add_joints(
    search: Search, probes: Probes, link: Link, earliest: int, floor: int, is_best: bool
) -> None:
    """Add a link's joints from `earliest` on. Smooth ones must also pass `floor`."""
    tree, rules, last = search.tree, search.rules, link.piece.last
    tree.furthest[ring(tree.level + 1)] = max(tree.furthest[ring(tree.level + 1)], last)
    if not rules.natural:
        _add_free_joints(search, probes, link, earliest)
        return
    corner = furthest_corner(probes, tree.cornered, earliest - 1, last)
    ends = rules.ends if is_best else rules.later_ends
    smooth_from, smooth_to = max(earliest, floor + 1), last - (last == search.turns.cusp)
    slot = add_natural_joints(tree, rules, probes, link, ends, smooth_from, smooth_to, corner)
    if slot != NOBODY:
        offer_corner(search, probes, node_at(tree, slot))


@routine
def add_contenders(search: Search, probes: Probes, gates: np.ndarray) -> None:
    """Take the fits' winner and the lanes in order of score, until the level is wide enough.

    Only one that would lead is checked now. The others' joints are checked if they are used.
    """
    tree, rules, lanes, first_slot = search.tree, search.rules, search.lanes, search.tree.added
    floor = tree.furthest[ring(tree.level + 1 - rules.slack)]
    winners_score, to_lead = _score_all(search, probes, floor), _to_lead(search, probes)
    kept, is_polished = 0, False
    for tried in range(rules.width + SPARE_TRIES):
        lane, least = best_lane(lanes)
        if kept == rules.width or min(least, winners_score) == math.inf:
            break
        if winners_score <= least:
            link, winners_score = link_of(search.contest.winner), math.inf
        else:
            link = lane_link(lanes, lane, tree, rules, probes)
        if not is_sound(link.before):
            continue
        due = due_of(search.horizon, node_at(tree, link.parent).depth + 1)
        earliest, promised = max(link.piece.first + 1, due), link.piece.last
        link = _before_any_cusp(search, link)
        if link.piece.last > to_lead or not rules.natural:
            link, is_refitted = _made_sound(search, probes, gates, link, earliest)
            is_polished |= is_refitted
        last = link.piece.last
        if last < earliest:
            continue
        if last > to_lead and lead_with(tree, search.horizon, probes, link):
            to_lead = last
        if to_lead == search.final:
            return
        if last != search.final:
            _add_joints(search, probes, link, earliest, floor, kept == 0)
            if last == promised or tried >= SPARE_TRIES:
                kept += 1
    for slot in range(first_slot, tree.added if rules.swing else first_slot):
        node = node_at(tree, slot)
        if node.takes_corner:
            measure_swing(node, probes)
            if rules.full_swing and not is_polished:
                widen_swing(search.program, gates, probes, node)
