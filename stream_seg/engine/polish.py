"""The maximum-likelihood circle for an arc that closes on itself."""

import math

import numpy as np

from stream_seg.engine.check import is_near, sweep
from stream_seg.engine.gates import X, Y
from stream_seg.engine.intake import Probes
from stream_seg.engine.pieces import Piece
from stream_seg.models.circle_mle import refine_circle
from stream_seg.models.curve import CIRCLE, Curve, center, foot, starting_at
from stream_seg.models.jit import inlined, routine

CLOSED = math.radians(300)  # an arc that turns further closes on itself, or nearly


@inlined
def wants_polish(piece: Piece) -> bool:
    """Another circle would not leave a smooth joint in the same direction."""
    is_long_arc = piece.model == CIRCLE and piece.half_turns >= 2 and abs(sweep(piece)) >= CLOSED
    return is_long_arc and not piece.smooth


@routine
def likeliest_circle(
    piece: Piece, starts_freely: bool, probes: Probes, gates: np.ndarray
) -> tuple[Curve, bool]:
    """The circle for an arc's samples, and whether there is one. The gates are overwritten.

    A stroke's start can still move. After a lead-in, the circle goes through the joint.
    """
    joined, joint = not starts_freely, piece.curve.origin
    xs, ys, count = gates[X], gates[Y], int(joined)
    xs[0], ys[0] = joint.real, joint.imag
    for i in range(piece.first, piece.last + 1):
        xs[count], ys[count], count = probes[i].at.real, probes[i].at.imag, count + 1
    rough = center(piece.curve)
    x, y, radius, converged = refine_circle(xs[:count], ys[:count], rough.real, rough.imag, joined)
    bend = math.copysign(0.5 / radius, piece.curve.bend)
    circle = Curve(complex(x, y), -bend * radius * radius, 0j, bend, 0j)
    if not joined:
        joint = foot(circle, probes[0].at)
    return starting_at(circle, joint), converged and (joined or is_near(joint, probes[0].at))
