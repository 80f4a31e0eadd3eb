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
from stream_seg.models.curve import CIRCLE, LINE, Curve, gradient, value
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


@merged
def add_natural_joints(
    tree: Frontier,
    rules: Rules,
    probes: Probes,
    link: Link,
    joints: int,
    earliest: int,
    corner: int,
    is_cusp: bool,
) -> int:
    """Add a link's smooth joints, from `earliest` on, and a corner at the probe `corner`.

    Returns the corner's slot, or NOBODY if it has none.
    """
    piece, curve, slot = link.piece, link.piece.curve, NOBODY
    first_slot = tree.added
    scale = 1 / norm(curve.slope)
    curve = Curve(
        curve.origin,
        0.0,
        scaled(curve.slope, scale),
        curve.bend * scale,
        scaled(curve.stretch, scale),
    )
    piece = redrawn(piece, curve, piece.last)
    limit = GREATEST_CURVATURE if piece.model != LINE else 0.0 if piece.smooth else GREATEST_TURN
    own = -2 * curve.bend if piece.model == CIRCLE else 0.0
    swing = Swing(min(-limit - own, 0.0), max(limit - own, 0.0), 0.0, 0.0, 0.0, 0.0, 0.0)
    length, joint = ink_between(probes, piece.first, piece.last), joints - 1
    for here in range(piece.first + 1, piece.last + 1):
        probe = probes[np.uint64(here)]
        swing = _narrowed(swing, piece, probe)
        # A joint stands at the probe nearest its share of the length, but on sparse ink
        # early enough to leave a probe for each of the later ones.
        remaining = piece.last - here
        short = ink_between(probes, here, piece.last)
        short -= 0.5 * probes[np.uint64(here + 1)].step if remaining else 0.0
        joint = min(joint, remaining)
        is_joint = joint >= 0 and (
            joint == remaining or short <= (rules.first_step + joint * rules.joint_step) * length
        )
        joint -= is_joint
        is_joint |= remaining == 0 and tree.added == first_slot
        is_smooth = is_joint and here >= earliest and not (is_cusp and here == piece.last)
        if here == corner:
            # The curve that passes nearest to the sample.
            t = max(swing.low, min(swing.high, swing.height / swing.lever if swing.lever else 0.0))
            ended = checked(redrawn(piece, _bent(piece, t), here), probes, here, UNKNOWN, here)
            if is_sound(ended):
                slot, node = tree.added, add(tree, Link(link.parent, link.before, ended))
                node.takes_smooth = is_smooth
                _let_swing(node, piece, swing)
                continue
        if is_smooth and not is_crowded(tree):
            node = add(tree, Link(link.parent, link.before, redrawn(piece, curve, here)))
            node.takes_smooth = True
            _let_swing(node, piece, swing)
        if joint < 0 and here >= corner and tree.added > first_slot:
            break
    return slot
