"""The moves that need no linear program: the wedge of lines from a corner, and the fan.

Each returns False if it needs more ink.
"""

from stream_seg.engine import clean
from stream_seg.engine.band import within_band
from stream_seg.engine.bank import estimated_curve, run_bank
from stream_seg.engine.check import SHORTEST_CHORD, checked
from stream_seg.engine.criterion import allowed_error
from stream_seg.engine.fan import run_fan
from stream_seg.engine.frontier import attach, corner_of, lead_with, link_of, node_at, ring
from stream_seg.engine.horizon import PAUSED, SEEN, WAITING, due_of, look_at
from stream_seg.engine.intake import ESCORT_RADIUS, Probes, ink_between
from stream_seg.engine.lanes import (
    add_corner_lanes,
    add_smooth_lanes,
    arc_model,
    furthest_lane,
    lane_link,
    stop_at_cusps,
)
from stream_seg.engine.pieces import UNKNOWN, Link, is_sound, line_piece, load_piece
from stream_seg.engine.records import NOBODY
from stream_seg.engine.state import Search, unless_finished
from stream_seg.engine.turns import before_any_cusp
from stream_seg.engine.wedge import line_end, load_wedge, narrowed, store_wedge
from stream_seg.models.curve import CIRCLE, heading_at
from stream_seg.models.jit import UNTRUE, inlined, merged, routine, variable
from stream_seg.models.plane import squared_distance

# A lane's filter stops when its error would add as much to the message as one number, and this
# many more for each tolerance of ink, which is for noise.
NUMBERS_FOR_NOISE = 0.012
NARROWEST_WEDGE = 0.15
WIDEST_SPREAD = 0.7


@inlined
def _follow_wedge(search: Search, probes: Probes) -> int:
    """Narrow the contest's wedge for as long as it can be. Returns what `look_at` last said."""
    line, sight = load_wedge(search.contest.line), SEEN
    # A wedge has no filter to stop it, so where error weighs more it is given less room.
    radius = ESCORT_RADIUS * min(1.0, NARROWEST_WEDGE + search.rules.tradeoff)
    limit = before_any_cusp(search.turns, line.first, len(probes) + 1)
    while line.last < limit and line.last != search.final:
        sight = look_at(search.horizon, probes, line.last + 1)
        longer = narrowed(line, probes, radius) if sight == SEEN else line
        if longer.last == line.last:
            break
        line = longer
    store_wedge(search.contest.line, line)
    return sight


@routine
def run_wedge(search: Search, probes: Probes, slot: int) -> bool:
    """Follow the lines from a corner, and make the longest the winner."""
    contest, tree, horizon = search.contest, search.tree, search.horizon
    node = node_at(tree, slot)
    while True:
        sight = _follow_wedge(search, probes)
        if sight == WAITING:
            return False
        line = load_wedge(contest.line)
        beaten = max(clean.to_beat(tree, probes, line.last, search.final), line.first)
        if line.last <= beaten or line.last < due_of(horizon, node.depth + 1):
            return True
        piece = line_piece(line.apex, line_end(line, probes), line.first, line.last)
        if squared_distance(piece.end, line.apex) < SHORTEST_CHORD * SHORTEST_CHORD:
            return True
        measured = within_band(piece, probes, piece.last, piece.end)  # for its error
        link = Link(slot, load_piece(node.piece), measured if is_sound(measured) else piece)
        attach(tree, contest.winner, link)
        contest.reach = line.last
        if sight == SEEN or not lead_with(tree, horizon, probes, link):
            return True


@merged
def open_arc_lanes(search: Search, probes: Probes) -> bool:
    """Add the level's smooth arcs, and arcs from a corner round the filter's estimate of one."""
    tree, rules = search.tree, search.rules
    level = tree.level + 1 - rules.prices[arc_model(rules)]
    slot, bank = corner_of(tree, level), search.banks[ring(level)]
    has_corner = slot != NOBODY and node_at(tree, slot).takes_corner and rules.prices[CIRCLE] > 0
    if has_corner:
        sight = run_bank(bank, rules, variable(CIRCLE), probes, search.horizon)
        if unless_finished(search, sight, bank.cursor - 1) == WAITING:
            return False
    add_smooth_lanes(search.lanes, tree, rules, probes, level + 1, UNTRUE)
    last = bank.cursor - 1 if bank.filters[CIRCLE].running else bank.filters[CIRCLE].reach
    if has_corner and last > bank.first:
        node = node_at(tree, slot)
        heading = heading_at(estimated_curve(bank, CIRCLE, probes[last].at), node.piece.end)
        spread = min(WIDEST_SPREAD, rules.corner_spread / ink_between(probes, bank.first, last))
        add_corner_lanes(search.lanes, probes, slot, node, heading, spread, rules.corner_lanes)
    return True


@merged
def run_lanes(search: Search, probes: Probes) -> bool:
    lanes, rules, tree, horizon = search.lanes, search.rules, search.tree, search.horizon
    while True:
        sight = run_fan(
            lanes.fan, allowed_error(rules.tradeoff, NUMBERS_FOR_NOISE), probes, horizon
        )
        sight = unless_finished(search, sight, lanes.fan.cursor - 1)
        if sight == WAITING:
            return False
        stop_at_cusps(lanes.fan, search.turns, probes)
        lanes.best, lanes.reach = furthest_lane(lanes)
        if sight != PAUSED or lanes.reach != horizon.pen:
            break
        # Checking a long lane from its start at every pause would take quadratic time.
        parent, before, piece = link_of(tree.leader)
        if tree.leader.level > tree.level:
            piece = checked(piece, probes, lanes.reach, UNKNOWN, lanes.reach)
        if not (is_sound(piece) and piece.last == lanes.reach):
            parent, before, piece = lane_link(lanes, lanes.best, tree, rules, probes)
            piece = checked(piece, probes, piece.last, UNKNOWN, piece.last)
        if not (is_sound(before) and is_sound(piece)):
            break
        if not lead_with(tree, horizon, probes, Link(parent, before, piece)):
            break
    search.contest.reach = max(search.contest.reach, lanes.reach)
    return True
