"""The filters run along the ink from a joint, and their estimates are checked and offered."""

import math

from stream_seg.engine.check import can_land, walk
from stream_seg.engine.criterion import price
from stream_seg.engine.intake import Probes, ink_between, is_near
from stream_seg.engine.joints import earlier, last_corner
from stream_seg.engine.offers import begin_draft, end_draft, home_of, is_final, is_wanted, offer
from stream_seg.engine.pieces import load_curve, store_curve
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.turns import CUSP, next_cusp
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models import filters
from stream_seg.models.circle_mle import refine_circle
from stream_seg.models.curve import (
    Curve,
    center,
    curvature_of,
    foot,
    heading_at,
    starting_at,
    through,
)
from stream_seg.models.jit import UNTRUE, inlined, merged, routine, variable
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE
from stream_seg.models.plane import left_of, norm, scaled, squared_distance

FLAT = Curve(0j, 0.0, 1j, 0.0, 0j)
CLOSED = math.radians(300)  # an arc that turns further closes on itself, or nearly
POLISH = 0.5
"""What such an arc is let off for being the likeliest circle, so that it beats other arcs."""


@routine
def observe_ink(
    search: Search, probes: Probes, frame: tuple[complex, complex], at: Curve, first: int, last: int
) -> None:
    """Give the filters the ink after `first`, in a frame and linearised at a curve; then solve."""
    origin, back, along = frame[0], frame[1].conjugate(), item(probes, first).along
    for here in range(first + 1, last + 1):
        probe = item(probes, here)
        if probe.along - along < search.rules.t[18] and here < last:
            continue
        # A curve may bulge away from a long edge, so its middle is observed too.
        weight, along = probe.along - along, probe.along
        z, parts = (probe.at - origin) * back, 2 if probe.step > search.rules.t[19] else 1
        for _ in range(parts):
            filters.observe(search.bank, at, z, weight / parts)
            z -= scaled(probe.heading * back, probe.step / 2)
    filters.solve(search.bank, search.solved)


@inlined
def heading_from_corner(
    search: Search, probes: Probes, start: complex, line: complex, first: int, last: int
) -> complex:
    """The circle's filter says in which direction an arc should leave a corner."""
    filters.start(search.bank, not UNTRUE, UNTRUE)
    observe_ink(search, probes, (start, line), FLAT, first, last)
    slope = filters.estimate(search.solved, variable(ARC))[0].slope
    return -left_of(scaled(slope, 1 / norm(slope))) * line if norm(slope) < math.inf else line


@routine
def draft_curve(search: Search, curve: Curve) -> Curve:
    """Make the draft a curve that starts at its origin. Returns that, with a unit slope."""
    draft, scale = search.draft, 1 / norm(curve.slope)
    slope, stretch = scaled(curve.slope, scale), scaled(curve.stretch, scale)
    draft.start, draft.heading = curve.origin, -left_of(slope)
    draft.curvature, draft.stretch = -2 * curve.bend * scale, stretch
    return Curve(curve.origin, 0.0, slope, curve.bend * scale, stretch)


@routine
def end_on_walk(search: Search, probes: Probes, curve: Curve, last: int, end: complex) -> bool:
    """End the draft at a point of its curve, beside a probe that a walk has matched; if it can."""
    first = search.draft.first
    if not (is_wanted(search, probes, last, 0.0) and can_land(curve, probes, first, last, end)):
        return False
    end_draft(search, probes, end, heading_at(curve, end), last, 0.0, item(probes, last).squares)
    return True


@inlined
def _likeliest_circle(curve: Curve, probes: Probes, first: int, last: int, joined: bool) -> Curve:
    """The maximum-likelihood circle for the probes: through the curve's origin, if `joined`."""
    points, rough, at = probes["at"][first : last + 1], center(curve), probes[first].at
    probes[first].at = curve.origin if joined else at
    x, y, radius, found = refine_circle(points.real, points.imag, rough.real, rough.imag, joined)
    probes[first].at = at
    bend = math.copysign(0.5 / radius, curve.bend)
    return Curve(complex(x, y), -bend * radius * radius, 0j, bend, 0j) if found else curve


@inlined
def _offer_curve(search: Search, probes: Probes, curve: Curve, stop: int, bonus: float) -> int:
    """Offer a curve with a few ends. Returns the furthest probe at which one stands."""
    rules, first, t = search.rules, search.draft.first, search.rules.t
    closes, home = is_final(search, stop) and search.closed, home_of(search)
    curve = draft_curve(search, through(curve, home) if closes and home != curve.origin else curve)
    reach = walk(curve, probes, first, stop)
    span, furthest = t[20] * ink_between(probes, first, reach), first
    nearest = earlier(probes, reach, first, span)
    here = corner = last_corner(probes, nearest, reach)
    for place in range(int(corner == nearest or is_final(search, reach)), int(t[21]) + 1):
        if place:
            here = reach if place == 1 else earlier(probes, here, first, span / t[21])
        end = foot(curve, item(probes, here).at)
        if closes and here == stop and squared_distance(foot(curve, home), home) < 1e-12:
            end = home
        if here > first and end_on_walk(search, probes, curve, here, end):
            search.draft.cost, furthest = search.draft.cost - bonus, max(furthest, here)
            offer(search, search.draft, place == 0 or not rules.natural)
            if is_final(search, here) or item(probes, here).turn == CUSP:
                break
    return furthest


@merged
def offer_estimates(search: Search, probes: Probes, slot: int) -> bool:
    """Offer what the filters make of the ink from one of the leader's joints.

    Returns whether one of them takes the place of its last piece and all its way, and costs less.
    """
    rules, leader, draft = search.rules, search.chains[0], search.draft
    newest, way = leader.pieces[leader.depth], leader.way
    begin_draft(search, slot * 0, slot)
    is_free = search.joint.kind == DOT and not search.rested
    draft.first = 0 if is_free else draft.first
    origin, heading, first, smooth = draft.start, draft.heading, draft.first, draft.smooth
    stop = min(next_cusp(probes, first, search.pen, search.pen), first + LONGEST_SPAN)
    reach, back = min(way.reach, stop), heading.conjugate()
    if reach <= newest.last:
        return False

    # The filters take the ink up to the end of the way, and then all that has been seen.
    conic = Curve(0j, 0.0, 1j, -draft.curvature / 2, draft.stretch * back * back)
    filters.start(search.bank, not is_free, smooth)
    seen = first
    for kind in range(LINE, CONIC + 1):
        search.reaches[kind] = first
    for last in (reach, stop - (stop == search.pen and not search.ended)):
        if last <= seen:
            break
        observe_ink(search, probes, (origin, heading), conic, seen, last)
        most, seen = rules.t[22] * ink_between(probes, first, last), last
        for kind in range(CONIC, DOT, -1):
            curve, error = filters.estimate(search.solved, kind)
            if not error < most:
                break
            conic, search.reaches[kind] = curve if kind == CONIC else conic, last
            store_curve(search.estimates[kind], filters.in_plane(curve, origin, heading))
        if search.reaches[CONIC] < last:
            break

    beaten = newest.last  # a dearer model must get further than a cheaper one has
    for kind in range(LINE, CONIC + 1):
        curve, last = load_curve(search.estimates[kind]), search.reaches[kind]
        if slot > leader.depth and kind > way.kind:
            beaten = max(beaten, reach)
        if last <= beaten or (kind != LINE and rules.stored_as[kind] != kind):
            continue
        turning = abs(curvature_of(curve)) * ink_between(probes, first, last)
        for polished in range(int(kind == ARC and not smooth and turning > CLOSED), -1, -1):
            tried = (
                _likeliest_circle(curve, probes, first, last, not is_free) if polished else curve
            )
            start = foot(tried, probes[0].at) if is_free else origin
            if not is_free or is_near(start, probes[0].at):
                draft.start = start
                got = _offer_curve(
                    search, probes, starting_at(tried, start), stop, POLISH * polished
                )
                beaten = max(beaten, got)
                replaced = price(rules, newest.kind, smooth) + price(rules, way.kind, way.smooth)
                if (
                    slot <= leader.depth
                    and got >= reach
                    and price(rules, kind, smooth) < replaced + rules.t[41]
                ):
                    return True
                if got >= last:
                    break
    return False
