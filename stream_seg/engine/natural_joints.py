"""The joints that a piece offers when joints are natural: smooth ones, and a corner at sharp ink.

A piece's furthest end is a poor joint, since the piece is leaving the ink there. So it offers
several, further and further back, and the next level finds which of them is best.
"""

from typing import NamedTuple

import numpy as np

from stream_seg.engine import clean
from stream_seg.engine.check import checked
from stream_seg.engine.fan import curvatures
from stream_seg.engine.frontier import Frontier, Node, add, is_crowded
from stream_seg.engine.intake import Probe, Probes, ink_between
from stream_seg.engine.lanes import GREATEST_CURVATURE
from stream_seg.engine.pieces import UNKNOWN, Link, Piece, is_sound, redrawn, store_curve
from stream_seg.engine.records import NOBODY
from stream_seg.engine.rules import Rules
from stream_seg.engine.state import Search
from stream_seg.models.curve import CIRCLE, LINE, Curve, gradient, running_with, value
from stream_seg.models.jit import inlined, merged, routine
from stream_seg.models.plane import dot, left_of, norm, scaled, squared_distance

# The bounds on a conic's swing are only first-order, so they keep more in hand.
LINE_RADIUS, CONIC_RADIUS = 0.99, 0.96
LONG_EDGE = 4.1
GREATEST_TURN = 0.5  # radians that a line may swing by


class Swing(NamedTuple):
    """How much a piece can change while it keeps its start and the ink so far.

    A curve's curvature changes, and a line after a corner turns, by t. That takes t·`lever`
    from F, so the error is quadratic in t.
    """

    low: float
    high: float
    height: float
    """F at the last probe."""
    lever: float
    squares: float
    evidence: float
    information: float


@inlined
def _bent(piece: Piece, t: float) -> Curve:
    origin, _, slope, bend, stretch = piece.curve
    if piece.model == LINE:
        return Curve(origin, 0.0, slope + scaled(left_of(slope), t), 0.0, 0j)
    return Curve(origin, 0.0, slope, bend - t / 2, stretch)


@inlined
def _narrowed(swing: Swing, piece: Piece, probe: Probe) -> Swing:
    curve, low, high = piece.curve, swing.low, swing.high
    into_frame = left_of(curve.slope.conjugate())
    z, height = (probe.at - curve.origin) * into_frame, value(curve, probe.at)
    lever, weight = z.real if piece.model == LINE else dot(z, z) / 2, probe.step
    if piece.model != LINE and curve.stretch == 0:
        own = -2 * curve.bend
        edge = probe.heading * into_frame
        low, high = curvatures(
            own + low, own + high, z.real, z.imag, edge.real, edge.imag, probe.step
        )
        low, high = low - own, high - own
    elif lever > 0:
        room = LINE_RADIUS
        if piece.model != LINE:
            slope = norm(gradient(curve, probe.at))
            room, weight = CONIC_RADIUS * slope, weight / (slope * slope)
        low, high = max(low, (height - room) / lever), min(high, (height + room) / lever)
        if piece.model != LINE and probe.step > LONG_EDGE:
            middle = probe.at - scaled(probe.heading, probe.step / 2)
            off, room = value(curve, middle), CONIC_RADIUS * norm(gradient(curve, middle))
            per_lever = 2 / squared_distance(middle, curve.origin)
            low, high = max(low, (off - room) * per_lever), min(high, (off + room) * per_lever)
    squares, evidence = swing.squares + weight * height**2, swing.evidence + weight * height * lever
    information = swing.information + weight * lever * lever
    return Swing(min(low, 0.0), max(high, 0.0), height, lever, squares, evidence, information)


@inlined
def _let_swing(node: Node, piece: Piece, swing: Swing) -> None:
    low, width = swing.low, swing.high - swing.low
    store_curve(node.rightmost, _bent(piece, low))
    store_curve(node.leftmost, _bent(piece, swing.high))
    node.low, node.high = low * swing.lever - swing.height, swing.high * swing.lever - swing.height
    node.error_a = swing.squares + low * (low * swing.information - 2 * swing.evidence)
    node.error_b = 2 * width * (low * swing.information - swing.evidence)
    node.error_c = width * width * swing.information


@inlined
def is_rough(search: Search, probes: Probes, node: Node) -> bool:
    """Whether a chain is in ink too rough for smooth joints. Once in, it is slow to leave."""
    last, turns, rules = node.piece.last, search.turns, search.rules
    roughness = probes[last].roughness if last < turns.cursor else turns.roughness
    return roughness > (rules.still_rough if node.rough else rules.rough)


@routine
def offer_corner(search: Search, probes: Probes, node: Node) -> None:
    """Let a node turn a corner. In rough ink only a clean edge may follow, if one can."""
    if search.rules.natural:
        node.rough = is_rough(search, probes, node)
        search.tree.cornered = max(search.tree.cornered, node.piece.last)
        if node.rough and clean.is_on_sample(node, probes):
            node.clean, node.takes_smooth = True, False
            return
    node.takes_corner = True


@inlined
def _next_joint(probes: Probes, rules: Rules, piece: Piece, after: int, later: int) -> int:
    """Where the joint stands that has this many later ones. There must be probes left for them.

    It is the probe nearest to its share of the length.
    """
    length = ink_between(probes, piece.first, piece.last)
    along = (
        probes[np.uint64(piece.last)].along - (rules.first_step + later * rules.joint_step) * length
    )
    joint = after + 1
    while joint < piece.last - later:
        following = probes[np.uint64(joint + 1)]
        if following.along - following.step / 2 >= along:
            break
        joint += 1
    return joint


@inlined
def _unbounded(piece: Piece) -> Swing:
    """A piece's swing before any ink has narrowed it."""
    limit = GREATEST_CURVATURE if piece.model != LINE else 0.0 if piece.smooth else GREATEST_TURN
    own = -2 * piece.curve.bend if piece.model == CIRCLE else 0.0
    return Swing(min(-limit - own, 0.0), max(limit - own, 0.0), 0.0, 0.0, 0.0, 0.0, 0.0)


@merged
def add_natural_joints(
    tree: Frontier,
    rules: Rules,
    probes: Probes,
    link: Link,
    joints: int,
    smooth_from: int,
    smooth_to: int,
    corner: int,
) -> int:
    """Add this many smooth joints of a link, if they fall in that range, and one at `corner`.

    Returns the corner's slot, or NOBODY if it has none.
    """
    parent, before, piece = link
    piece = redrawn(piece, running_with(piece.curve, piece.curve.slope), piece.last)
    swing, slot, first_slot = _unbounded(piece), NOBODY, tree.added
    later = min(joints, piece.last - piece.first) - 1
    joint = _next_joint(probes, rules, piece, piece.first, later)
    for here in range(piece.first + 1, piece.last + 1):
        if later < 0 and here > corner and tree.added > first_slot:
            break
        swing = _narrowed(swing, piece, probes[np.uint64(here)])
        # The very end serves if no other joint would.
        is_joint = here == joint or (here == piece.last and tree.added == first_slot)
        is_smooth = is_joint and smooth_from <= here <= smooth_to
        if here == joint:
            later -= 1
            joint = _next_joint(probes, rules, piece, here, later) if later >= 0 else NOBODY
        if not (is_smooth or here == corner):
            continue
        ended = redrawn(piece, piece.curve, here)
        if here == corner:
            # Of its curves, the one that passes nearest to the sample.
            t = max(swing.low, min(swing.high, swing.height / swing.lever if swing.lever else 0.0))
            nearest = checked(redrawn(piece, _bent(piece, t), here), probes, here, UNKNOWN, here)
            if is_sound(nearest):
                slot, ended = tree.added, nearest
        if is_sound(ended) or (is_smooth and not is_crowded(tree)):
            node = add(tree, Link(parent, before, ended))
            node.takes_smooth = is_smooth
            _let_swing(node, piece, swing)
    return slot
