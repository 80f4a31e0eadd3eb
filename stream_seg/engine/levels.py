"""Close a level: keep its best chains as nodes, and see that the leader gets on."""

import numpy as np

from stream_seg.engine import clean
from stream_seg.engine.bank import open_corner_bank
from stream_seg.engine.contenders import add_contenders
from stream_seg.engine.frontier import (
    add,
    add_copy_of_leader,
    chain_start,
    lead_with,
    node_at,
    ring,
)
from stream_seg.engine.horizon import due_of, first_escort_line
from stream_seg.engine.intake import Probes
from stream_seg.engine.natural_joints import is_rough, offer_corner
from stream_seg.engine.pieces import Link, line_piece, load_piece
from stream_seg.engine.records import NOBODY
from stream_seg.engine.refit import stroke_end
from stream_seg.engine.state import Search
from stream_seg.engine.swing import measure_swing
from stream_seg.engine.turns import SHARP
from stream_seg.engine.wedge import line_end
from stream_seg.models.curve import LINE
from stream_seg.models.jit import merged, routine

# With natural joints, a corner where the ink is not sharp is the last resort, and waits for this
# many levels in which nothing else gets further. That is its price in the message.
KINK_PRICE = 3


@routine
def _add_clean_edge(search: Search, probes: Probes) -> None:
    tree, contest, rules = search.tree, search.contest, search.rules
    link = clean.edge_link(contest, tree, probes)
    parent, last = node_at(tree, link.parent), link.piece.last
    if last <= link.piece.first or last < due_of(search.horizon, parent.depth + 1):
        return
    if last == search.final and link.piece.end != stroke_end(
        search, probes, chain_start(tree, link)
    ):
        return
    if parent.rough and not parent.takes_corner:
        # It is the only way on for its chain, which is kept for as long as smooth ones would be.
        leads = last >= contest.reach
        if last <= tree.furthest[ring(tree.level + 1 - rules.slack)]:
            return
    else:
        furthest = tree.furthest[ring(tree.level)]
        leads = clean.edge_leads(link.piece, probes, furthest, contest.reach, search.final)
        if not leads:
            return
    node = add(tree, link)
    node.clean, node.low, node.high = True, 0.0, 0.0
    if rules.natural:
        node.rough = is_rough(search, probes, node)
        node.takes_smooth = not node.rough and last != search.turns.cusp
    if not rules.natural or probes[last].pointed:
        offer_corner(search, probes, node)
    if leads and last > tree.led_to and lead_with(tree, search.horizon, probes, link):
        tree.leader.clean, tree.leader.rough = True, node.rough


@routine
def _unstall(search: Search, probes: Probes) -> None:
    """Where nothing has passed the leader, let it turn a corner, and then follow its escort."""
    tree, rules = search.tree, search.rules
    patience = KINK_PRICE if rules.natural else 0
    if tree.stalled == patience:
        node = add_copy_of_leader(tree)
        node.rough |= probes[node.piece.last].sharpness < SHARP
    elif tree.stalled >= patience + rules.prices[LINE]:
        before = load_piece(add_copy_of_leader(tree).piece)
        line = first_escort_line(probes, before.end, before.last, search.horizon.pen)
        piece = line_piece(before.end, line_end(line, probes), line.first, line.last)
        link = Link(tree.added - 1, before, piece)
        lead_with(tree, search.horizon, probes, link)
        node, tree.stalled = add(tree, link), patience
    else:
        return
    measure_swing(node, probes)
    offer_corner(search, probes, node)


@merged
def close_level(search: Search, probes: Probes, gates: np.ndarray) -> None:
    tree, contest, first_slot = search.tree, search.contest, search.tree.added
    if contest.edge_parent != NOBODY:
        _add_clean_edge(search, probes)
    if contest.reach >= 0:
        add_contenders(search, probes, gates)
    tree.stalled = 0 if tree.leader.piece.last > tree.led_to else tree.stalled + 1
    if tree.stalled and tree.leader.piece.last != search.final:
        _unstall(search, probes)
    tree.level, tree.led_to = tree.level + 1, tree.leader.piece.last
    level = ring(tree.level)
    tree.level_ends[level], tree.corner[level] = tree.added, NOBODY
    for slot in range(first_slot, tree.added):
        node = node_at(tree, slot)
        if tree.corner[level] == NOBODY and (node.takes_corner or node.clean):
            tree.corner[level] = slot
        if node.takes_corner:
            open_corner_bank(search.banks[level], search.rules, probes, node.piece.last)
            break
