"""Joints that leave the samples.

A piece seldom needs the whole tolerance at its end: it can swing a little to either side, and
stop short or run on. The next piece may start anywhere in that room, and so reaches further.
"""

import math

import numpy as np

from stream_seg.engine.check import ending_at, is_near
from stream_seg.engine.frontier import Node
from stream_seg.engine.gates import set_gates
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.pieces import (
    POINT,
    UNKNOWN,
    Piece,
    load_curve,
    load_piece,
    store_curve,
)
from stream_seg.engine.records import copy
from stream_seg.engine.rules import Rules
from stream_seg.engine.simplex import ALL_THE_ROOM, Program, begin, fitted_curve, solve
from stream_seg.models.curve import Curve, blend, foot, gradient, starting_at, value
from stream_seg.models.jit import inlined, merged, routine
from stream_seg.models.plane import cross, dot, left_of, scaled, unit

RIM = 0.98  # how far from its sample a joint is put at most
# Sliding helps only as much as the next piece turns away, and puts this piece's fit at risk.
# A joint slides this far for each radian of that turn.
SLIDE = 3.0
NARROWEST_START = 0.05  # less room than this does not repay settling the piece again
# A target with this much give is approached as closely as the gates allow: missing it by
# two tolerances costs half a percent of excess.
SOFT = 400.0


@routine
def offset_at(curve: Curve, at: complex) -> float:
    """How far to the left of `at` the curve passes."""
    return dot(foot(curve, at) - at, unit(gradient(curve, at)))


@inlined
def swung(node: Node, share: float) -> Curve:
    """A node's curve, this share of the way from its rightmost to its leftmost."""
    return blend(load_curve(node.rightmost), load_curve(node.leftmost), share)


@inlined
def measure_swing(node: Node, probes: Probes) -> None:
    at = probes[node.piece.last].at
    node.low = offset_at(load_curve(node.rightmost), at)
    node.high = offset_at(load_curve(node.leftmost), at)


@routine
def aimed(
    program: Program,
    gates: np.ndarray,
    probes: Probes,
    piece: Piece,
    start: complex,
    targets: tuple[complex, complex],
    give: float,
) -> tuple[Curve, Curve]:
    """Refit a piece from `start` through each target or, given some give, nearest to it.

    Where a target is UNKNOWN or cannot be met, the curve is the piece's own.
    """
    set_gates(gates, probes, piece.curve, piece.first, piece.last)
    first, last = probes[piece.first].gate, probes[piece.last].gate
    one = other = curve = piece.curve
    length = ink_between(probes, piece.first, piece.last)
    begin(program.feasible, piece.model, piece.smooth, curve, start, start, length)
    if solve(program.feasible, gates, first, last, 0.0):
        for target in targets:
            copy(program.trial, program.feasible)
            program.trial.target, program.trial.target_give = target, give
            one, other = other, curve
            room = 0.0 if give else ALL_THE_ROOM
            if target == target and solve(program.trial, gates, first, last, room):
                other = starting_at(fitted_curve(program.trial), start)
    return one, other


@merged
def widen_swing(program: Program, gates: np.ndarray, probes: Probes, node: Node) -> None:
    """Let a node's piece swing as far to each side as any fit of its model could."""
    piece, at = load_piece(node.piece), probes[node.piece.last].at
    normal = unit(gradient(piece.curve, at))
    targets = (at + normal, at - normal)
    leftmost, rightmost = aimed(program, gates, probes, piece, piece.curve.origin, targets, SOFT)
    high, low = offset_at(leftmost, at), offset_at(rightmost, at)
    if high > node.high:
        node.high = high
        store_curve(node.leftmost, leftmost)
    if low < node.low:
        node.low = low
        store_curve(node.rightmost, rightmost)


@inlined
def _post(node: Node, at: complex, normal: complex, towards: complex) -> complex:
    """The place where a node's piece can end that lies furthest in the direction `towards`."""
    across = max(node.low, min(node.high, RIM * dot(towards, normal)))
    room = math.sqrt(max(0.0, RIM * RIM - across * across))
    along = max(-room, min(room, SLIDE * cross(towards, normal)))
    return at + scaled(normal, across) - scaled(left_of(normal), along)


@routine
def start_posts(rules: Rules, node: Node, at: complex, guess: Curve) -> tuple[complex, complex]:
    """The left and right ends of the gate in which a piece like `guess` can follow `node`."""
    if node.fixed or not (rules.swing or node.piece.model == POINT):
        return node.piece.end, node.piece.end
    towards = unit(gradient(guess, at))
    if node.piece.model == POINT:
        left, right = node.piece.end + scaled(towards, RIM), node.piece.end - scaled(towards, RIM)
    else:
        normal = unit(gradient(load_curve(node.piece.curve), at))
        left, right = _post(node, at, normal, towards), _post(node, at, normal, -towards)
    # Moving a joint trades error for numbers, so it is allowed as far as numbers matter.
    share = min(1.0, rules.tradeoff * 1.1) if dot(left - right, towards) > NARROWEST_START else 0.0
    end = node.piece.end
    return end + scaled(left - end, share), end + scaled(right - end, share)


@merged
def settled(node: Node, joint: complex, probes: Probes) -> Piece:
    """The node's piece, checked again to end at `joint` or very near it."""
    piece = load_piece(node.piece)
    if joint == piece.end:
        return piece
    if piece.model == POINT:
        end = joint if is_near(joint, probes[piece.last].at) else UNKNOWN
        return Piece(piece.curve, POINT, False, piece.first, piece.last, end, 0, 0.0)
    beyond_right = value(load_curve(node.rightmost), joint)
    beyond_left = value(load_curve(node.leftmost), joint)
    share = beyond_right / (beyond_right - beyond_left) if beyond_right > beyond_left else 0.0
    curve = swung(node, max(0.0, min(1.0, share)))
    return ending_at(piece, curve, probes, foot(curve, joint))
