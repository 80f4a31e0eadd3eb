"""Follow curved ink at constant cost a probe, by narrowing the curvatures that pass it.

A *lane* is the arcs that leave one point in one direction. Like a wedge, it keeps the guarantee
with no further check: if all the ink lies in the band round a circle, and goes from an arc's start
to its end, then each point of the arc has ink straight across from it.

In the frame of the start, for curvature κ, a point z is within ρ of the circle where

    |y − κ(|z|² − ρ²)/2| ≤ ρ

An edge with direction u moves round the circle at the rate

    ahead = uₓ + κ·cross(z, u)

times a factor between 1/(1 + |κ|)² and 1/(1 − |κ|)². Both are linear in κ, so what holds at the
ends of a range of curvatures holds for all of it. Tests are joined by `&`, which does not branch,
so that the race can take many lanes at once.
"""

from typing import NamedTuple

from stream_seg.engine.intake import Probes, last_near
from stream_seg.engine.records import item
from stream_seg.models.jit import inlined
from stream_seg.models.plane import cross, dot, left_of, norm, scaled

RADIUS = 0.995
TIGHTEST = 0.48
"""The greatest curvature. Round a tighter circle, ink could get behind the centre unnoticed."""
FLATTEST, FURTHEST = 1e-12, 5e4
"""A float cannot hold a flatter arc to the tolerance. This short, it is as good as straight."""


class Lane(NamedTuple):
    start: complex
    heading: complex
    low: float
    """With `high`, the range of curvature. It is empty once the lane has closed."""
    high: float
    behind: float
    """At least how far the pen has slipped back from the furthest that it has been."""


@inlined
def in_frame(lane: Lane, point: complex) -> complex:
    return (point - lane.start) * lane.heading.conjugate()


@inlined
def passing(z: complex, room: float, low: float, high: float) -> tuple[float, float]:
    """Of a range of curvatures, those that pass z; with less `room` than the radius, closer."""
    power = dot(z, z) - RADIUS * RADIUS
    if power > 0:
        inverse = 2 / power
        return max(low, (z.imag - room) * inverse), min(high, (z.imag + room) * inverse)
    return low, high


@inlined
def narrowed(lane: Lane, at: complex, direction: complex, step: float, hindmost: float) -> Lane:
    """The arcs that also follow an edge, which arrives `at` a point."""
    start, heading, low, high, behind = lane
    z, u, size = in_frame(lane, at), direction * heading.conjugate(), max(-low, high)
    lever = cross(z, u)
    ahead = step * (u.real + min(low * lever, high * lever))
    # These bound that factor. The second is its series, with 7.6 for all the terms from 3κ² on.
    factor = (1 - size) ** 2 if ahead > 0 else 1 + size * (2 + 7.6 * size)
    behind = max(0.0, behind - ahead * factor)
    # A probe that has slipped back is matched further on, and so has less room to the side.
    room = RADIUS - behind * behind * (1 + size) ** 2 * (1 / RADIUS)
    side = 1.0 if low > 0 or (high >= 0 and u.imag > 0) else -1.0
    low, high = passing(z, room, low, high)
    goes_on = (behind == 0) | ((room > 0) & (dot(z, z) > RADIUS * RADIUS))
    goes_on &= (z.real > hindmost) & (dot(z, z) < FURTHEST * FURTHEST)

    # Between its ends the edge may dip out of the band, on the inside of the flattest arc. It is
    # nearest to the centre at the centre's foot, where it lies (1 − ahead)/|κ| inside the circle.
    # That is at most ρ for the arcs with |κ| ≥ (1 − uₓ)/(ρ ± cross(z, u)).
    flattest, versine = min(max(0.0, low), high), ((1 - u.real) ** 2 + u.imag**2) / 2
    past_centre = flattest * (flattest * dot(u, z) - u.imag)
    depth, margin = versine - flattest * lever, abs(flattest) * RADIUS
    is_beside_centre = (past_centre > 0) & (past_centre < flattest**2 * step)
    if is_beside_centre & (margin < depth) & (depth < 2 - margin):  # keep the arcs that clear it
        clear = versine / max(RADIUS + side * lever, 1e-30)
        low, high = (max(low, clear), high) if side > 0 else (low, min(high, -clear))
        goes_on &= side * flattest > 0
    return Lane(start, heading, low if goes_on else 1.0, high, behind)


@inlined
def open_lane(start: complex, heading: complex, low: float, high: float, ink: complex) -> Lane:
    """`ink` is the point of the ink that the start stands for."""
    behind = max(0.0, -dot(ink - start, heading)) * (1 + 2 * max(-low, high))
    return Lane(start, heading, low, high, behind)


@inlined
def aimed_lane(start: complex, heading: complex, ink: complex, aim: complex) -> Lane:
    """Knowing from the first a point that it must pass, a lane need not allow for wild curves."""
    low, high = passing((aim - start) * heading.conjugate(), RADIUS, -TIGHTEST, TIGHTEST)
    return open_lane(start, heading, low, high, ink)


@inlined
def leave(
    probes: Probes, start: complex, last: int, past: float, seen: int
) -> tuple[int, float, complex]:
    """Pass over the ink that stays near a joint, which stands `past` the probe `last`.

    Returns the same two for where that ends, and the point of the ink there.
    """
    near = last_near(probes, start, last, seen)
    at = item(probes, near).at
    if near > last or past == 0:
        return near, 0.0, at
    return last, past, at + scaled(item(probes, last + 1).heading, past)


@inlined
def end_beside(lane: Lane, curvature: float, at: complex) -> tuple[complex, complex]:
    """Where one of a lane's arcs ends beside the lane's last probe, and its direction there."""
    z = in_frame(lane, at)
    tangent = complex(1 - curvature * z.imag, curvature * z.real)
    length = norm(tangent)
    off = (2 * z.imag - curvature * dot(z, z)) / (1 + length)
    tangent = scaled(tangent, 1 / length)
    z -= scaled(left_of(tangent), off)
    if lane.behind:  # go on to the furthest that the pen may have been
        further = lane.behind * (1 + (curvature * lane.behind) ** 2 / 12)
        half = complex(1.0, curvature * further / 2)
        z += scaled(tangent * half, further / dot(half, half))
        tangent *= scaled(half * half, 1 / dot(half, half))
    return lane.start + z * lane.heading, tangent * lane.heading


@inlined
def arc_to(lane: Lane, end: complex) -> tuple[float, complex]:
    """The curvature of the arc that leaves as a lane does for a point, and its direction there."""
    z = in_frame(lane, end)
    inverse = 1 / dot(z, z)
    return 2 * z.imag * inverse, scaled(z * z, inverse) * lane.heading


@inlined
def is_open(lane: Lane) -> bool:
    return lane.low <= lane.high


@inlined
def is_beyond(lane: Lane, ink: complex, end: complex) -> bool:
    """Whether a point of a lane's one arc is no earlier than any of its ink, up to this."""
    z, w = in_frame(lane, ink), in_frame(lane, end)
    return (w.real - z.real + lane.low * cross(z, w)) * (1 - abs(lane.low)) ** 2 >= lane.behind
