"""A short proof that a line or an arc keeps the guarantee, which serves for most of them.

If all the ink lies in the band round a circle, and passes from the arc's start to its end, then
each point of the arc has ink straight across from it. A probe that has slipped back is matched
to the furthest point so far, so its band is narrower. Nothing here needs a root.

In the frame of the start, for curvature κ = 1/R, and points at r, r₁ and r₂ from the centre:

    height = y − κ(x² + y²)/2 = d − κd²/2       for a point d to the left of the circle
    ahead  = Δx + κ·cross(z, Δz) = κ·r₁r₂·sin θ     for a step that turns θ about the centre
    distance² ≤ d² + (r/R)·behind²              to the point `behind` further round the circle

Within the band r/R is between 1 − |κ| and 1 + |κ|, which turns `ahead` into bounds on Rθ.
"""

import math

import numpy as np

from stream_seg.engine.intake import LIMIT, Probes, ink_between
from stream_seg.engine.pieces import Piece, redrawn
from stream_seg.models.curve import foot
from stream_seg.models.jit import inlined
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, squared_distance

# Round a tighter circle, ink could pass the centre on the other side.
GREATEST_CURVATURE = 0.38
LONGEST_SWEEP = 5.5
SINE_MARGIN = 1.03  # an angle that the pen may slip back through, over its sine


@inlined
def within_band(piece: Piece, probes: Probes, last: int, end: complex) -> Piece:
    """The piece up to `last`, filled in if this can show that it is sound. See `checked`."""
    curve, per_slope = piece.curve, 1 / norm(piece.curve.slope)
    into_frame, curvature = (
        left_of(scaled(curve.slope, per_slope).conjugate()),
        -2 * curve.bend * per_slope,
    )
    size = abs(curvature)
    if size > GREATEST_CURVATURE or size * ink_between(
        probes, piece.first, last
    ) > LONGEST_SWEEP * (1 - size):
        return redrawn(piece, curve, last)
    # These are under 1/(1 + |κ|)² and, up to the greatest curvature, over 1/(1 − |κ|)².
    forwards, backwards = (1 - size) ** 2, SINE_MARGIN * (1 + 4.3 * size)
    z = (probes[np.uint64(piece.first)].at - curve.origin) * into_frame
    # A first probe that is behind the start, by x, has a foot at most x/(1 − |κ|) behind it.
    behind, error, sound = max(0.0, -z.real) * (1 + 2 * size), 0.0, True
    for i in range(np.uint64(piece.first), np.uint64(last)):
        previous, probe = z, probes[np.uint64(i + 1)]
        z = (probe.at - curve.origin) * into_frame
        edge = z - previous
        ahead, length = edge.real + curvature * cross(z, edge), dot(edge, edge)
        behind = max(0.0, behind - ahead * (forwards if ahead > 0 else backwards))
        room = LIMIT * LIMIT - behind * behind * (1 + size)
        height = z.imag - 0.5 * curvature * dot(z, z)
        sound &= (height + 0.5 * curvature * room) ** 2 <= room
        # Where the edge is nearest to the centre, it must not have dipped out of the band.
        past = curvature * (curvature * dot(z, edge) - edge.imag)
        is_beside = (past > 0) & (past < curvature * curvature * length)
        sound &= (not is_beside) | (ahead * ahead >= (1 - size * LIMIT) ** 2 * length)
        error += height * height * (probe.along - probes[i].along)
    at = probes[np.uint64(last)].at
    end = foot(curve, at) if math.isnan(end.real) else end
    w = (end - curve.origin) * into_frame
    # The end must be no earlier than any match.
    beyond = w.real - z.real + curvature * cross(z, w)
    sound &= beyond * forwards >= behind - 1e-9 and squared_distance(end, at) <= LIMIT * LIMIT
    half_turns = 1 if curvature * w.imag > 1 else 2 if w.real < 0 else 0
    # An end that is behind the start of short ink has not gone round to get there.
    if not sound or (half_turns == 2 and size * ink_between(probes, piece.first, last) < 2):
        return redrawn(piece, curve, last)
    return Piece(curve, piece.model, piece.smooth, piece.first, last, end, half_turns, error)
