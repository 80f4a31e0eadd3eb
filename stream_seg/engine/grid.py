"""Where joints are offered on the grid of packed ink, and the pieces that it can store.

The format codes a step by its *ring*: the square about its start on which it ends. A *loose* ring,
whose size has only three binary digits, is the cheapest.
"""

import math

import numpy as np

from stream_seg.engine.check import walk
from stream_seg.engine.criterion import price_of_ring
from stream_seg.engine.drafts import draft_curve, end_on_walk, home_of, is_strokes_end, is_wanted
from stream_seg.engine.intake import PITCH, Probes, is_near
from stream_seg.engine.lanes import RADIUS
from stream_seg.engine.offers import offer_corner, offer_smooth
from stream_seg.engine.pieces import Way, along_of
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.sweeps import end_at_point
from stream_seg.engine.turns import BLUNT, CUSP, last_corner
from stream_seg.engine.wedge import Wedge, admits, followed
from stream_seg.models.curve import Curve, conic_of, heading_at, shoulder_and_weight, through
from stream_seg.models.jit import TRUE, UNTRUE, inlined, routine, variable
from stream_seg.models.kinds import CONIC, LINE
from stream_seg.models.plane import dot, norm, rounded, scaled, square_root, squared_distance, unit

BULGE = 1.5
"""An arc from a corner has tan(sweep/4) = BULGE·A/ring, for a whole number A."""
BACK_OFF = 0.7
"""Joints stand along this last share of a sweep."""
WITNESS_TRIES = 12


@inlined
def _ring_of(offset: complex) -> float:
    return max(abs(offset.real), abs(offset.imag)) / PITCH


@inlined
def _loose_ring_under(ring: float) -> float:
    """The largest loose ring that is no larger than this."""
    size = 1.0
    while ring >= 8 * size:
        size *= 2
    return math.floor(ring / size) * size


@inlined
def grid_point_by(point: complex, which: int) -> complex:
    """One of the four points of the grid round a point."""
    x, y = math.floor(point.real / PITCH), math.floor(point.imag / PITCH)
    return complex((x + (which & 1)) * PITCH, (y + (which >> 1)) * PITCH)


@routine
def end_on_grid(
    search: Search, probes: Probes, way: Way, end: complex, last: int, past: float, trailed: bool
) -> bool:
    """End the draft at a point of the grid, as a piece that the format has; if it can."""
    draft, heading = search.draft, way.heading
    chord = end - draft.start
    ring = np.rint(_ring_of(chord))
    if ring == 0:
        return False
    if not way.smooth:
        half_sweep = chord * heading.conjugate()
        rise = half_sweep.imag / max(norm(chord) + half_sweep.real, 1e-9)
        bulge = 0.0 if way.kind == LINE else np.rint(min(max(rise, -4.0), 4.0) * ring / BULGE)
        quarter = complex(ring, -BULGE * bulge)
        heading = unit(chord * quarter * quarter)
    if not end_at_point(search, probes, heading, end, last, past, trailed and way.smooth):
        return False
    draft.cost += price_of_ring(ring, _loose_ring_under(ring) == ring)
    return True


@routine
def _offer_round(search: Search, probes: Probes, way: Way, here: int, turn: int) -> None:
    """Offer each point of the grid that is near a probe."""
    at, closing = item(probes, here).at, is_strokes_end(search, here) and search.closed
    if not is_wanted(search, here, 0.0):
        return
    for which in range(4):
        end = grid_point_by(at, which)
        may_end = is_near(end, at) and (not closing or end == home_of(search))
        if may_end and end_on_grid(search, probes, way, end, here, 0.0, TRUE):
            offer_corner(search, probes, turn)


@inlined
def _offer_crossing(
    search: Search, probes: Probes, way: Way, last: int, at: complex, ring: float
) -> None:
    """Offer the two points of a ring on either side of where the edge after `last` crosses it."""
    start, edge, origin = search.draft.start, item(probes, last + 1), item(probes, last).at
    z = scaled(at - start, 1 / PITCH)
    if abs(z.real) >= abs(z.imag):
        step, beside = complex(math.copysign(ring, z.real), np.floor(z.imag)), 1j
    else:
        step, beside = complex(np.floor(z.real), math.copysign(ring, z.imag)), 1 + 0j
    for _ in range(2):
        end, step = start + scaled(step, PITCH), step + beside
        past = min(max(dot(end - origin, edge.heading), 0.0), edge.step)
        if not is_near(end, origin + scaled(edge.heading, past)):
            continue
        here, past = (last, past) if past < 0.999 * edge.step else (last + 1, 0.0)
        if is_wanted(search, here, past) and end_on_grid(
            search, probes, way, end, here, past, TRUE
        ):
            if search.rules.curves:
                offer_smooth(search, probes)
            if not search.rules.natural:
                offer_corner(search, probes, variable(BLUNT))


@inlined
def offer_on_grid(
    search: Search, probes: Probes, way: Way, first: int, reach: int, stop: int
) -> None:
    """Along the trail of a sweep: at its last corner, and where the ink crosses a loose ring."""
    start, joint, before = search.draft.start, search.joint, search.offered
    if is_strokes_end(search, reach):
        _offer_round(search, probes, way, reach, variable(CUSP))
        if search.offered > before:
            return
    along = along_of(joint, probes)
    nearest = along + (1 - BACK_OFF) * (item(probes, reach).along - along)
    corner, turn = last_corner(probes, first, reach, search.seen)
    if turn != BLUNT and item(probes, corner).along >= nearest:
        _offer_round(search, probes, way, corner, turn)
        if turn == CUSP and search.offered > before:
            return
    here = min(reach + 1, stop)  # the ink may leave the trail late in that edge
    far = _ring_of(item(probes, here).at - start)
    while here > joint.last and item(probes, here).along > nearest:
        edge, near = item(probes, here), _ring_of(item(probes, here - 1).at - start)
        ring = _loose_ring_under(max(near, far))
        while ring > min(near, far):
            back = edge.step * (far - ring) / (far - near)
            if edge.along - back > nearest:
                at = edge.at - scaled(edge.heading, back)
                _offer_crossing(search, probes, way, here - 1, at, ring)
            ring = _loose_ring_under(ring - 1)
        here, far = here - 1, near


@inlined
def _rounded_conic(curve: Curve, end: complex) -> Curve:
    """The format has a conic's shoulder in half steps, and √(1 + weight) in shares of its size."""
    start, (shoulder, weight) = curve.origin, shoulder_and_weight(through(curve, end), end)
    rise = scaled(rounded(scaled(2 * shoulder - start - end, 1 / PITCH)), PITCH)
    size = max(_ring_of(end - start), _ring_of(rise))
    weight = (np.rint(square_root(1 + weight) * size) / size) ** 2 - 1
    return conic_of(start, end, scaled(rise, 0.5), weight)


@routine
def offer_rounded(search: Search, probes: Probes, kind: int, curve: Curve, last: int) -> None:
    """Offer an estimate from a corner to a corner, moved to each point of the grid there.

    Elsewhere a joint is cheaper on a loose ring, which an estimate would seldom pass.
    """
    draft, way, at = search.draft, search.rounding, item(probes, last).at
    way.kind, way.heading = kind, heading_at(curve, curve.origin)
    turn = variable(CUSP) if is_strokes_end(search, last) else item(probes, last).turn
    if turn == BLUNT or not is_wanted(search, last, 0.0):
        return
    for which in range(4):
        end, draft.stretch = grid_point_by(at, which), 0j
        if not is_near(end, at) or end == draft.start:
            continue
        if kind != CONIC:
            is_sound = end_on_grid(search, probes, way, end, last, 0.0, UNTRUE)
        else:
            conic = draft_curve(search, _rounded_conic(curve, end))
            is_sound = search.joint.past == 0 and walk(conic, probes, draft.first, last) == last
            is_sound = is_sound and end_on_walk(search, probes, conic, last, end)
            draft.cost += price_of_ring(_ring_of(end - draft.start), UNTRUE)
        if is_sound:
            offer_corner(search, probes, turn)


@inlined
def end_furthest_on_grid(search: Search, probes: Probes, way: Way) -> bool:
    """End the draft at a point of the grid that is near its way's reach, if there is one."""
    joint, last, past = search.joint, way.reach, 0.0
    for _ in range(WITNESS_TRIES):
        if last < joint.last or (last == joint.last and past <= joint.past):
            break
        at = item(probes, last).at
        at += scaled(item(probes, last + 1).heading, past) if past else 0j
        for which in range(4):
            end = grid_point_by(at, which)
            if is_near(end, at) and end_on_grid(search, probes, way, end, last, past, UNTRUE):
                return True
        past -= PITCH
        while past < 0 and last > joint.last:
            last, past = last - 1, past + item(probes, last).step
    return False


@routine
def followed_on_grid(
    wedge: Wedge, end: complex, probes: Probes, limit: int
) -> tuple[Wedge, complex]:
    """Follow a wedge for as long as, at each probe, one of its lines ends on the grid."""
    while wedge.last < limit:
        longer = followed(wedge, probes, wedge.last + 1, RADIUS)
        if longer.last == wedge.last:
            break
        at, before = item(probes, longer.last).at, item(probes, wedge.last).at
        if not is_near(end, at):
            best, least = end, math.inf
            for which in range(4):
                point = grid_point_by(at, which)
                chord, distance = point - wedge.apex, squared_distance(point, at)
                is_ahead = dot(point - before, chord) >= wedge.behind * norm(chord)
                fits = wedge.right == 0 or (admits(wedge, point) and is_ahead and chord != 0)
                if fits and distance < least:
                    best, least = point, distance
            if not is_near(best, at):
                break
            end = best
        wedge = longer
    return wedge, end
