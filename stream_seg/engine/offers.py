"""Offer the draft, with the ways on from its end. Each of their lanes enters the race."""

from stream_seg.engine.bank import heading_from_corner
from stream_seg.engine.drafts import is_strokes_end
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.lanes import RADIUS, Lane, aimed_lane, leave, open_lane
from stream_seg.engine.race import MOST_LANES, add_lane
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import MOST_OFFERS, Search
from stream_seg.engine.turns import BLUNT, ROUND, next_cusp
from stream_seg.engine.wedge import Wedge, followed, middle_of, open_wedge
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import TRUE, UNTRUE, inlined, routine, variable
from stream_seg.models.kinds import ARC, LINE
from stream_seg.models.plane import dot, norm, scaled

AIM = 4.5
"""A smooth lane must pass the first probe that is this far on."""
CORNER_SPREAD = 2.0
"""A corner's lanes fan out by about this much to each side, where its line ends."""
ROUND_TOLL = 3.0
"""For a corner at a small round turn, which looks better as an arc."""


@inlined
def _add_offer(search: Search, kind: int, smooth: bool, aim: int, toll: float) -> None:
    search.offered += 1
    offer = item(search.offers, min(search.offered, MOST_OFFERS) - 1)
    copy(offer.piece, search.draft)
    way = offer.way
    way.kind, way.smooth, way.clean, way.toll, way.aim = kind, smooth, False, toll, aim


@inlined
def _enter(
    search: Search, lane: Lane, reach: int, skipped: float, stop: int, curvature: float, cost: float
) -> None:
    """For the latest offer. Once either table is full, the rest are left out."""
    if search.race.count < MOST_LANES and search.offered < MOST_OFFERS:
        entrant = item(search.entrants, search.race.count)
        entrant.offer, entrant.curvature, entrant.cost = search.offered - 1, curvature, cost
        add_lane(search.race, lane, reach, skipped, stop)


@inlined
def enter_arcs(
    search: Search,
    probes: Probes,
    start: complex,
    heading: complex,
    limits: tuple[int, int],
    curvature: float,
    cost: float,
) -> None:
    """A lane for the latest offer, whose piece then has this end, curvature and cost."""
    (aim, stop), draft = limits, search.draft
    first, skipped, ink = leave(probes, start, draft.last, draft.past, search.seen)
    lane = aimed_lane(start, heading, ink, item(probes, aim).at)
    _enter(search, lane, first, skipped, stop, curvature, cost)


@routine
def offer_line(search: Search, probes: Probes, wedge: Wedge, stop: int, toll: float) -> None:
    """With the middle line of a wedge, from where that has got to."""
    draft, lane = search.draft, Lane(wedge.apex, middle_of(wedge), 0.0, 0.0, wedge.behind)
    if wedge.right == 0:  # the ink has not yet left the joint
        lane = open_lane(wedge.apex, draft.exit, 0.0, 0.0, item(probes, wedge.last).at)
        stop = wedge.last if draft.past else stop
    _add_offer(search, variable(LINE), UNTRUE, wedge.last, toll)
    _enter(search, lane, wedge.last, 0.0, stop, draft.curvature, draft.cost)


@routine
def open_smooth_offer(search: Search, probes: Probes) -> tuple[int, int]:
    """With no lanes yet. Returns the probe that they must pass, and the last that they may."""
    last, seen = search.draft.last, search.seen
    stop, aim = next_cusp(probes, last, seen, last + LONGEST_SPAN), min(last + 1, seen)
    while aim < min(seen, stop) and ink_between(probes, last, aim) < AIM:
        aim += 1
    _add_offer(search, variable(ARC), TRUE, aim, 0.0)
    return aim, stop


@routine
def offer_smooth(search: Search, probes: Probes) -> None:
    draft, limits = search.draft, open_smooth_offer(search, probes)
    enter_arcs(search, probes, draft.end, draft.exit, limits, draft.curvature, draft.cost)


@inlined
def _has_corner_there(search: Search) -> bool:
    """Whether another chain has already offered the same corner, at no greater cost."""
    for number in range(1, min(search.offered, MOST_OFFERS)):
        piece, way = item(search.offers, number).piece, item(search.offers, number).way
        is_corner = not (way.smooth or way.clean)
        if is_corner and piece.end == search.draft.end and piece.cost <= search.draft.cost:
            return True
    return False


@routine
def offer_corner(search: Search, probes: Probes, turn: int) -> None:
    """With a line, and with lanes of arcs round the heading that the circle's filter gives."""
    draft, rules, seen = search.draft, search.rules, search.seen
    if is_strokes_end(search, draft.last):
        offer_line(search, probes, open_wedge(draft.end, draft.last), draft.last, 0.0)
        return
    if search.corners <= 0 or _has_corner_there(search):
        return
    search.corners -= 1
    stop = next_cusp(probes, draft.last, seen, draft.last + LONGEST_SPAN)
    wedge = followed(open_wedge(draft.end, draft.last), probes, min(seen, stop), RADIUS)
    toll = rules.kink if turn == BLUNT else ROUND_TOLL * (turn == ROUND and rules.natural)
    offer_line(search, probes, wedge, stop, toll)
    last = min(wedge.last + 1, seen, stop)
    if not rules.curves or last < draft.last + 2 or wedge.right == 0:
        return
    heading = heading_from_corner(search, probes, draft.end, middle_of(wedge), draft.last, last)
    spread = CORNER_SPREAD / (norm(item(probes, last).at - draft.end) + 2) / rules.corner_lanes
    _add_offer(search, variable(ARC), UNTRUE, wedge.last, toll)
    for lane in range(rules.corner_lanes):
        half = complex(1.0, spread * (lane - (rules.corner_lanes - 1) / 2))
        turned = heading * scaled(half * half, 1 / dot(half, half))
        limits = wedge.last, stop
        enter_arcs(search, probes, draft.end, turned, limits, draft.curvature, draft.cost)
