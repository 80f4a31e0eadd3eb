"""Offer what the filters make of the ink from one of the leader's joints.

They look back: from the start of the leader's last piece, over that, its way and the escort's ink.
So one line, arc or conic can take the place of several, and grow again at each generation.
"""

import math

from stream_seg.engine.bank import FLAT, observe_ink
from stream_seg.engine.check import walk
from stream_seg.engine.drafts import (
    begin_draft,
    draft_curve,
    end_on_walk,
    home_of,
    is_strokes_end,
    leaders_last,
)
from stream_seg.engine.grid import offer_rounded
from stream_seg.engine.intake import Probes, earlier, ink_between, is_near
from stream_seg.engine.offers import offer_corner, offer_smooth
from stream_seg.engine.pieces import curve_of
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.turns import BLUNT, CUSP, last_corner, next_cusp
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models import filters
from stream_seg.models.circle_mle import refine_circle
from stream_seg.models.curve import Curve, center, curvature_of, foot, starting_at, through
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE
from stream_seg.models.plane import squared_distance

MEAN_SQUARE = 0.3
"""An estimate with a greater error than this is not worth the check."""
CROWDED = 2.0  # probes to a tolerance
BACK_OFF = 0.25
"""Its joints stand along this last share of its length."""
CLOSED = math.radians(300)  # an arc that turns further closes on itself, or nearly
POLISH = 0.5
"""What such an arc is let off for being the likeliest circle, so that it beats other arcs."""


@routine
def offer_estimates(search: Search, probes: Probes, slot: int) -> bool:
    """Returns whether a line or arc replaces the leader's last piece and all its way."""
    rules, leader, draft = search.rules, search.chains[0], search.draft
    begin_draft(search, variable(0), slot)
    newest = leader.pieces[leader.newest]
    replaces, reach = slot == leader.newest, leader.way.reach
    may_close = (
        not draft.smooth
        and abs(draft.curvature) * ink_between(probes, draft.first, reach) > math.pi
    )
    is_short = replaces and reach - draft.first < rules.fewest_probes and not may_close
    if (rules.grid and draft.smooth) or (is_short and not _is_crowded(probes, draft.first, reach)):
        return False
    is_free = search.joint.kind == DOT and not (search.forgot or rules.grid)
    draft.first = 0 if is_free else draft.first
    frame, first = (draft.start, draft.heading), draft.first
    stop = min(next_cusp(probes, first, search.seen, search.seen), first + LONGEST_SPAN)
    ends = min(reach, stop), stop - (stop == search.seen and not search.ended)
    if rules.grid:
        corner = last_corner(probes, leaders_last(search), stop, stop)[0]
        ends = (stop, stop) if is_strokes_end(search, stop) else (corner, corner)
    stages = _run_filters(search, probes, is_free, ends)

    is_better = False
    beaten = passed = leaders_last(search)  # a dearer model must get further than a cheaper one
    for kind in range(LINE, CONIC + 1):
        if (kind != LINE and rules.stored_as[kind] != kind) or not (replaces or kind == ARC):
            continue
        curve, last = FLAT, first
        # Over just the leader's last piece and way, a conic would cost as much as they do.
        first_stage = 1 if kind == CONIC and ends[1] > ends[0] else 0
        for stage in range(first_stage, stages):
            estimate, error = filters.estimate(search.solved[stage], kind)
            if error < MEAN_SQUARE * ink_between(probes, first, ends[stage]):
                curve, last = filters.in_plane(estimate, frame[0], frame[1]), ends[stage]
        if last <= beaten:
            continue
        if rules.grid:
            offer_rounded(search, probes, kind, starting_at(curve, frame[0]), last)
            continue
        turning = abs(curvature_of(curve)) * ink_between(probes, first, last)
        polishes = 1 if kind == ARC and not draft.smooth and turning > CLOSED else 0
        for polish in range(polishes, -1, -1):  # the likeliest circle first, if there is one
            tried = _likeliest_circle(curve, probes, first, last, not is_free) if polish else curve
            draft.start = foot(tried, search.opening) if is_free else frame[0]
            if beaten < last and (not is_free or is_near(draft.start, probes[0].at)):
                tried = starting_at(tried, draft.start)
                beaten = max(beaten, _offer_curve(search, probes, tried, stop, POLISH * polish))
        if (
            replaces
            and kind == newest.kind
            and beaten == passed
            and _is_crowded(probes, first, last)
        ):
            # In jitter the new estimate may fail where the old one passed.
            beaten = max(beaten, _offer_curve(search, probes, curve_of(newest), stop, 0.0))
        is_better |= replaces and kind != CONIC and beaten > passed and beaten >= ends[0]
    return is_better


@inlined
def has_closed_arc(search: Search, probes: Probes) -> bool:
    """Whether the leader's way is an arc from a corner that goes nearly right round."""
    arc = search.witness
    return not arc.smooth and abs(arc.curvature) * ink_between(probes, arc.first, arc.last) > CLOSED


@inlined
def _is_crowded(probes: Probes, first: int, last: int) -> bool:
    """Such ink may jitter, and only the filters see through that."""
    chord = squared_distance(item(probes, first).at, item(probes, last).at)
    return CROWDED**2 * chord < (last - first) ** 2


@inlined
def _run_filters(search: Search, probes: Probes, is_free: bool, ends: tuple[int, int]) -> int:
    """From the draft's start to each end in turn. Returns at how many the conic follows the ink."""
    draft, back = search.draft, search.draft.heading.conjugate()
    conic = Curve(0j, 0.0, 1j, -draft.curvature / 2, draft.stretch * back * back)
    filters.start(search.bank, not is_free, draft.smooth)
    for stage in range(2):
        seen, last, solved = ends[0] if stage else draft.first, ends[stage], search.solved[stage]
        if last <= seen:
            return stage
        observe_ink(search.bank, probes, (draft.start, draft.heading), conic, seen, last, solved)
        conic, error = filters.estimate(solved, variable(CONIC))
        if not error < MEAN_SQUARE * ink_between(probes, draft.first, last):
            return stage
    return 2


@inlined
def _likeliest_circle(curve: Curve, probes: Probes, first: int, last: int, joined: bool) -> Curve:
    """The maximum-likelihood circle for the probes: through the curve's origin, if `joined`."""
    points, rough, at = probes["at"][first : last + 1], center(curve), probes[first].at
    probes[first].at = curve.origin if joined else at  # the fit takes its fixed point from there
    x, y, radius, found = refine_circle(points.real, points.imag, rough.real, rough.imag, joined)
    probes[first].at = at
    bend = math.copysign(0.5 / radius, curve.bend)
    return Curve(complex(x, y), -bend * radius * radius, 0j, bend, 0j) if found else curve


@routine
def _offer_curve(search: Search, probes: Probes, curve: Curve, stop: int, bonus: float) -> int:
    """Check a curve, and offer it with a few ends. Returns the furthest probe that has one."""
    rules, first, home = search.rules, search.draft.first, home_of(search)
    closes = is_strokes_end(search, stop) and search.closed and rules.curves
    curve = draft_curve(search, through(curve, home) if closes else curve)
    reach, places, furthest = walk(curve, probes, first, stop), max(rules.places - 2, 1), first
    passed = max(first, leaders_last(search))
    span = min(BACK_OFF * ink_between(probes, first, reach), ink_between(probes, passed, reach))
    here, turn = last_corner(probes, earlier(probes, reach, first, span), reach, search.seen)
    # Place 0 is that corner, and the rest go back from the reach.
    for place in range(int(turn == BLUNT or is_strokes_end(search, reach)), places + 1):
        if place:
            here = reach if place == 1 else earlier(probes, here, first, span / places)
        end = foot(curve, item(probes, here).at)
        if closes and here == stop and squared_distance(foot(curve, home), home) < 1e-12:
            end = home
        if here > first and end_on_walk(search, probes, curve, here, end):
            search.draft.cost, furthest = search.draft.cost - bonus, max(furthest, here)
            if place == 0 or (place == 1 and not rules.natural) or is_strokes_end(search, here):
                offer_corner(search, probes, variable(BLUNT) if place else turn)
            if is_strokes_end(search, here) or (place == 0 and turn == CUSP):
                break
            if place and rules.curves:
                offer_smooth(search, probes)
    return furthest
