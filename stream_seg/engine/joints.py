"""Where joints are offered when they may stand anywhere: at a few probes, and across each."""

from stream_seg.engine.criterion import price, price_of_error
from stream_seg.engine.drafts import home_of, is_strokes_end, is_wanted
from stream_seg.engine.intake import Probes, earlier, ink_between
from stream_seg.engine.offers import enter_arcs, offer_corner, open_smooth_offer
from stream_seg.engine.pieces import Way
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.sweeps import (
    end_at_point,
    end_of_state,
    end_on_trail,
    lone_at,
    state_through,
)
from stream_seg.engine.turns import BLUNT, CUSP, last_corner
from stream_seg.models.filters import error_of, estimate_lone
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.kinds import ARC, LINE
from stream_seg.models.plane import dot, norm, unit

LEAST_BACK_OFF, BACK_OFF = 0.05, 0.5
"""Smooth joints stand between these shares of a sweep's length back from its reach."""
DENSITY, FILL = 7.5, 0.93
"""The most joints across each tolerance of room, and the share of that room which they span."""
FREE_PLACES = 2
"""With free joints, the furthest places offer corners too."""


@inlined
def _spread(
    search: Search, probes: Probes, way: Way, here: int, most: int, best: float
) -> tuple[int, float, float, int]:
    """Some states across the trail: how many, the first, their spacing, and that nearest `best`."""
    probe = item(probes, here)
    offset, room = probe.at - search.draft.start, probe.high - probe.low
    width = room * (norm(offset) if way.kind == LINE else dot(offset, offset) / 2)
    count = min(most, 1 + int(width * DENSITY))
    lowest, spacing = probe.low + room * (1 - FILL) / 2, room * FILL / max(count - 1, 1)
    nearest = min(max(round((best - lowest) / spacing), 0), count - 1) if count > 1 else 0
    return count, lowest, spacing, nearest


@routine
def _offer_corners(
    search: Search, probes: Probes, way: Way, here: int, most: int, turn: int
) -> None:
    """As near to the sample as can be, and then to the sides."""
    probe = item(probes, here)
    if not is_wanted(search, here, 0.0):
        return
    best = min(max(state_through(search, way, probe.at), probe.low), probe.high)
    count, lowest, spacing, nearest = _spread(search, probes, way, here, most, best)
    for place in range(count):
        state = lowest + (nearest + place) % count * spacing if place else best
        end_on_trail(search, probes, way, here, state)
        offer_corner(search, probes, turn)


@inlined
def _offer_smooth_joints(search: Search, probes: Probes, way: Way, here: int, most: int) -> None:
    """The filter's estimate, ends to the sides of that, and a straight one if there is."""
    probe, draft, rules = item(probes, here), search.draft, search.rules
    best = min(max(estimate_lone(lone_at(probe)), probe.low), probe.high)
    count, lowest, spacing, nearest = _spread(search, probes, way, here, most, best)
    end_on_trail(search, probes, way, here, best)
    limits, error = open_smooth_offer(search, probes), error_of(lone_at(probe), best)
    cost, lone = draft.cost - price(rules, draft.kind, draft.smooth), lone_at(probe)
    straight, curved = (
        price(rules, variable(LINE), draft.smooth),
        price(rules, variable(ARC), draft.smooth),
    )
    weight = price_of_error(rules, 1.0, 0.0)
    for place in range(count + (way.smooth and probe.low < 0 < probe.high)):
        state = best if place == nearest else lowest + place * spacing if place < count else 0.0
        curvature, end, exit = end_of_state(draft.start, way, probe, state)
        extra = (curved if curvature else straight) + weight * (error_of(lone, state) - error)
        enter_arcs(search, probes, end, exit, limits, curvature, cost + extra)


@inlined
def _offer_ending(search: Search, probes: Probes, way: Way, last: int) -> bool:
    """Whether the stroke could be ended: beside its last sample or, if it is closed, at home."""
    start, home = search.draft.start, home_of(search)
    if not search.closed:
        _offer_corners(search, probes, way, last, variable(1), variable(CUSP))
        return True
    heading = unit(home - start) if way.kind == LINE and home != start else way.heading
    closes = end_at_point(search, probes, heading, home, last, 0.0, way.kind != LINE)
    if closes:
        offer_corner(search, probes, variable(CUSP))
    return closes


@inlined
def offer_joints(search: Search, probes: Probes, way: Way, first: int, reach: int) -> None:
    """Along the later part of a sweep's trail."""
    rules = search.rules
    if is_strokes_end(search, reach) and _offer_ending(search, probes, way, reach):
        return
    length = ink_between(probes, search.draft.first, reach)
    nearest = max(first, earlier(probes, reach, first, BACK_OFF * length) - 1)
    corner, turn = last_corner(probes, nearest, reach, search.seen)
    if turn != BLUNT:
        _offer_corners(search, probes, way, corner, rules.across, turn)
        if turn == CUSP:
            return
    places, here = min(reach - nearest, rules.places), reach
    if rules.natural and reach - nearest > places + 1:  # at its reach it is leaving the ink
        here = earlier(probes, reach, first, LEAST_BACK_OFF * length)
    for place in range(places):
        if here > first and is_wanted(search, here, 0.0):
            if rules.curves:
                _offer_smooth_joints(search, probes, way, here, rules.lanes // places)
            if not rules.natural and (place < FREE_PLACES or not rules.curves):
                _offer_corners(search, probes, way, here, (rules.across + 1) // 2, variable(BLUNT))
        here = earlier(probes, here, first, BACK_OFF * length / places)
