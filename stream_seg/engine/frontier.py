"""The competing chains, held as a tree of nodes in levels.

A *node* is the last piece of a chain. Level c holds the chains that get furthest for c numbers.
The *root* is the last final piece, and the *leader* the chain that the next will be taken from.
"""

from typing import Annotated

from stream_seg.engine.horizon import DELAY, Horizon, escort_from
from stream_seg.engine.intake import Probes
from stream_seg.engine.pieces import (
    POINT,
    Link,
    Piece,
    StoredCurve,
    StoredPiece,
    load_piece,
    store_curve,
    store_piece,
)
from stream_seg.engine.records import NOBODY, Index, Record, copy
from stream_seg.models.curve import line_through
from stream_seg.models.jit import inlined, routine

LEVELS = 8
"""Levels are reused in a ring, which must outlast a conic and the level being built."""
# Nodes are reused in a ring too. Once half are pending the root is moved on, and no more are
# added than a level must have, so that those still needed are never overwritten.
NODES = 256


class Node(Record):
    piece: StoredPiece
    before: StoredPiece
    parent: int
    depth: int
    """How many pieces the chain has, final ones included."""
    level: int
    start: complex
    """Of the whole chain."""
    earlier_error: float
    """Of the chain before this piece."""

    # The piece can *swing* between these two curves, which pass its last probe at the offsets
    # `low` and `high`. The next piece picks the joint, and so settles it.
    rightmost: StoredCurve
    leftmost: StoredCurve
    low: float
    high: float
    # Its error, at a share s of the way from right to left, is a + bs + cs².
    error_a: float
    error_b: float
    error_c: float

    alive: bool
    fixed: bool
    """Its end may not move."""
    takes_corner: bool
    takes_smooth: bool
    clean: bool
    """It follows noise-free straight ink up to a corner."""
    rough: bool
    """The chain has met ink too rough for smooth joints, and has not yet left it."""


class Frontier(Record):
    nodes: Annotated[list[Node], NODES]
    added: int
    """How many nodes the stroke has had. A node's *slot* is its place in that count."""
    root: int
    leader: Node
    level: int
    """The last complete one."""
    level_ends: Annotated[list[int], LEVELS]
    """The slot after each level's last."""
    furthest: Annotated[list[Index], LEVELS]
    """How far any chain of each level, or of a cheaper one, gets."""
    corner: Annotated[list[int], LEVELS]
    """The slot of each level's first node that takes a corner or a clean edge, or NOBODY."""
    cornered: Index
    """The furthest probe at which a chain may turn a corner."""
    led_to: Index
    """Where the leader was when the last level closed."""
    stalled: int
    """For how many levels it has been there."""


@inlined
def node_at(tree: Frontier, slot: int) -> Node:
    return tree.nodes[slot & (NODES - 1)]


@inlined
def ring(level: int) -> int:
    return level & (LEVELS - 1)


@inlined
def plant(tree: Frontier, start: complex, fixed: bool) -> None:
    """Begin a stroke's tree, with a root that is only its starting point."""
    for level in range(LEVELS):
        tree.level_ends[level], tree.furthest[level] = level == 0, 0
        tree.corner[level] = NOBODY if level else 0
    tree.added, tree.root, tree.level, tree.stalled = 1, 0, 0, 0
    tree.cornered = tree.led_to = 0
    root = tree.nodes[0]
    point = Piece(line_through(start, start), POINT, False, 0, 0, start, 0, 0.0)
    store_piece(root.piece, point)
    store_curve(root.rightmost, point.curve)
    store_curve(root.leftmost, point.curve)
    root.parent, root.depth, root.level, root.start, root.earlier_error = NOBODY, 0, 0, start, 0.0
    root.alive, root.fixed, root.takes_corner, root.takes_smooth = True, fixed, True, False
    root.clean = root.rough = False
    copy(tree.leader, root)


@inlined
def slots(tree: Frontier, level: int) -> range:
    """Where a complete level's nodes are, the best first."""
    end = tree.level_ends[ring(level)]
    return range(max(tree.root, tree.level_ends[ring(level - 1)]), end if level >= 0 else 0)


@inlined
def pending(tree: Frontier, node: Node) -> int:
    """How many of a chain's pieces are not final."""
    return node.depth - node_at(tree, tree.root).depth


@inlined
def can_grow(tree: Frontier, node: Node) -> bool:
    return node.alive and pending(tree, node) < DELAY


@inlined
def corner_of(tree: Frontier, level: int) -> int:
    """The slot of a level's first node that can still turn a corner, or NOBODY."""
    if level >= 0 and tree.corner[ring(level)] != NOBODY:
        for slot in range(max(tree.root, tree.corner[ring(level)]), tree.level_ends[ring(level)]):
            node = node_at(tree, slot)
            if (node.takes_corner or node.clean) and can_grow(tree, node):
                return slot
    return NOBODY


@inlined
def is_crowded(tree: Frontier) -> bool:
    return tree.added - tree.root >= NODES // 2


@inlined
def chain_start(tree: Frontier, link: Link) -> complex:
    return (
        link.piece.curve.origin if link.before.model == POINT else node_at(tree, link.parent).start
    )


@routine
def attach(tree: Frontier, node: Node, link: Link) -> None:
    """Make a node a chain of the next level, which as yet neither swings nor takes a joint."""
    parent = node_at(tree, link.parent)
    store_piece(node.piece, link.piece)
    store_piece(node.before, link.before)
    node.parent, node.depth, node.level = link.parent, parent.depth + 1, tree.level + 1
    node.start, node.earlier_error = (
        chain_start(tree, link),
        parent.earlier_error + link.before.error,
    )
    store_curve(node.rightmost, link.piece.curve)
    store_curve(node.leftmost, link.piece.curve)
    node.error_a, node.error_b, node.error_c = link.piece.error, 0.0, 0.0
    node.alive, node.rough = True, parent.rough
    node.fixed = node.takes_corner = node.takes_smooth = node.clean = False


@inlined
def link_of(node: Node) -> Link:
    return Link(node.parent, load_piece(node.before), load_piece(node.piece))


@inlined
def add_copy_of_leader(tree: Frontier) -> Node:
    node, tree.added = node_at(tree, tree.added), tree.added + 1
    copy(node, tree.leader)
    node.level, node.takes_corner, node.clean = tree.level + 1, False, False
    return node


@inlined
def add(tree: Frontier, link: Link) -> Node:
    node, tree.added = node_at(tree, tree.added), tree.added + 1
    attach(tree, node, link)
    level = ring(tree.level + 1)
    tree.furthest[level] = max(tree.furthest[level], link.piece.last)
    return node


@routine
def lead_with(tree: Frontier, horizon: Horizon, probes: Probes, link: Link) -> bool:
    """Make a sound chain the leader, if it can keep the delay."""
    depth = node_at(tree, link.parent).depth + 1
    if not escort_from(horizon, probes, link.piece.end, link.piece.last, depth):
        return False
    attach(tree, tree.leader, link)
    return True


@inlined
def second_pending(tree: Frontier, node: Node) -> Node:
    """The node that follows a chain's first pending piece, and holds it settled."""
    while pending(tree, node) > 2:
        node = node_at(tree, node.parent)
    return node


@inlined
def move_root(tree: Frontier, second: Node) -> None:
    """Fix the joint before a node, and drop every chain that does not pass through it."""
    tree.root, root = second.parent, node_at(tree, second.parent)
    copy(root.piece, second.before)
    root.fixed, root.takes_smooth = True, False
    furthest, tree.cornered = tree.leader.piece.last, root.piece.last
    for slot in range(tree.root + 1, tree.added):
        node = node_at(tree, slot)
        if node.parent == tree.root:
            node.alive &= node.before.end == root.piece.end
        else:
            node.alive &= node.parent > tree.root and node_at(tree, node.parent).alive
        if node.alive:
            furthest = max(furthest, node.piece.last)
            tree.cornered = max(tree.cornered, node.piece.last if node.takes_corner else 0)
    for level in range(LEVELS):
        tree.furthest[level] = min(tree.furthest[level], furthest)
