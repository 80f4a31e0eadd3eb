"""The tree of competing chains, and the horizon that keeps the search from looking too far."""

import numpy as np
import pytest
from engine_parts import probes_of

from stream_seg.engine import frontier
from stream_seg.engine.frontier import NODES, Frontier, node_at, pending
from stream_seg.engine.horizon import (
    DELAY,
    PAUSED,
    SEEN,
    WAITING,
    Horizon,
    due_of,
    escort_from,
    look_at,
    note_final_piece,
    open_horizon,
)
from stream_seg.engine.pieces import Link, line_piece, load_piece
from stream_seg.engine.records import NOBODY, records

SIDE = 4
# Each side takes one line of the escort, so the piece at depth d ends at the probe d·SIDE.
ZIGZAG = probes_of(
    np.interp(np.arange(49) / SIDE, range(13), np.arange(13) % 2 * 40j + np.r_[:260:20])
)


@pytest.fixture
def horizon():
    (horizon,) = records(Horizon, 1)
    open_horizon(horizon, 0j)
    return horizon


@pytest.fixture
def tree():
    (tree,) = records(Frontier, 1)
    frontier.plant(tree, 0j, False)
    return tree


def link_to(tree, parent, last, shift=0):
    """A line from a node to a probe, with the joint between them moved by `shift`."""
    before = load_piece(node_at(tree, parent).piece)
    before = before._replace(end=before.end + shift, error=1.0)
    return Link(parent, before, line_piece(before.end, ZIGZAG[last].at, before.last, last))


def grow(tree, parent, last, shift=0):
    frontier.add(tree, link_to(tree, parent, last, shift))
    return tree.added - 1


def test_the_pen_waits_for_ink_and_then_goes_no_further_than_it_is_asked(horizon):
    assert (look_at(horizon, ZIGZAG[:3], 6), horizon.pen) == (WAITING, 2)
    assert (look_at(horizon, ZIGZAG, 6), horizon.pen, horizon.depth) == (SEEN, 6, 2)
    assert (look_at(horizon, ZIGZAG, 1), horizon.pen) == (SEEN, 6)


def test_the_pen_pauses_four_pieces_past_the_first_that_is_not_final(horizon):
    for final in range(6):
        assert look_at(horizon, ZIGZAG, len(ZIGZAG)) == PAUSED
        assert horizon.pen == (final + DELAY) * SIDE + 1
        note_final_piece(horizon)
        assert due_of(horizon, final + 1 + DELAY) == horizon.pen


def test_a_chain_that_has_spent_its_pieces_cannot_be_escorted(horizon):
    look_at(horizon, ZIGZAG, len(ZIGZAG))
    before = horizon.tobytes()
    assert not escort_from(horizon, ZIGZAG, ZIGZAG[SIDE].at, SIDE, 2)
    assert horizon.tobytes() == before
    assert escort_from(horizon, ZIGZAG, ZIGZAG[2 * SIDE].at, 2 * SIDE, 1)
    assert look_at(horizon, ZIGZAG, horizon.pen + 1) == SEEN


def test_nor_can_a_chain_that_would_miss_what_is_due(horizon):
    look_at(horizon, ZIGZAG, len(ZIGZAG))
    note_final_piece(horizon)
    assert escort_from(horizon, ZIGZAG, ZIGZAG[2 * SIDE].at, 2 * SIDE, 2)
    assert not escort_from(horizon, ZIGZAG, ZIGZAG[2 * SIDE].at, 2 * SIDE, 3)


def test_a_chain_counts_its_pieces_and_error_and_stops_growing_at_the_delay(tree):
    slot = tree.root
    for depth in range(1, DELAY + 1):
        assert frontier.can_grow(tree, node_at(tree, slot))
        slot = grow(tree, slot, depth * SIDE, shift=0.5 * (depth == 1))
    node = node_at(tree, slot)
    assert (pending(tree, node), node.earlier_error, node.start) == (DELAY, DELAY, 0.5)
    assert not frontier.can_grow(tree, node)
    assert frontier.second_pending(tree, node).piece.last == 2 * SIDE


def test_only_a_chain_that_can_keep_the_delay_leads(tree, horizon):
    look_at(horizon, ZIGZAG, len(ZIGZAG))
    assert not frontier.lead_with(tree, horizon, ZIGZAG, link_to(tree, tree.root, 2))
    assert tree.leader.piece.last == 0
    assert frontier.lead_with(tree, horizon, ZIGZAG, link_to(tree, tree.root, SIDE))
    assert tree.leader.piece.last == SIDE


@pytest.mark.parametrize("spent", [0, NODES - 4], ids=["at the start", "where the ring wraps"])
def test_moving_the_root_drops_every_chain_with_another_joint(tree, spent):
    tree.root, tree.added = spent, spent + 1
    tree.nodes[spent] = tree.nodes[0]
    first, rival = grow(tree, tree.root, 4), grow(tree, tree.root, 3)
    second, sibling = grow(tree, first, 8, shift=0.5), grow(tree, first, 7, shift=0.5)
    moved, rivals_child = grow(tree, first, 8, shift=-0.5), grow(tree, rival, 9)
    third, moveds_child = grow(tree, second, 12), grow(tree, moved, 16)
    frontier.move_root(tree, node_at(tree, second))
    alive = {slot for slot in range(first, tree.added) if node_at(tree, slot).alive}
    assert alive == {first, second, sibling, third}
    assert not alive & {rivals_child, moveds_child}
    assert (tree.root, node_at(tree, first).piece.end) == (first, ZIGZAG[4].at + 0.5)
    assert node_at(tree, first).fixed
    assert tree.furthest.max() == 12


def test_a_new_tree_has_its_start_as_its_only_corner(tree):
    assert [list(frontier.slots(tree, level)) for level in (-2, -1, 0)] == [[], [], [0]]
    assert [frontier.corner_of(tree, level) for level in (-1, 0, 1)] == [NOBODY, 0, NOBODY]
