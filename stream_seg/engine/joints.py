"""Where joints are offered when they may stand anywhere: at a few probes, and a few places across."""  # noqa: E501

from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.offers import home_of, is_final, is_wanted, offer
from stream_seg.engine.pieces import Way
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.sweeps import end_at_point, end_on_trail, lone_at, state_through
from stream_seg.engine.turns import BLUNT, CUSP
from stream_seg.models.filters import estimate_lone
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import LINE
from stream_seg.models.plane import dot, norm, unit


@inlined
def earlier(probes: Probes, here: int, first: int, distance: float) -> int:
    """The probe that is about so far before this one along the ink, and at least one before."""
    along = item(probes, here).along - distance
    here = max(here - 1, first)
    while here > first and item(probes, here).along + item(probes, here - 1).along > 2 * along:
        here -= 1
    return here


@inlined
def last_corner(probes: Probes, first: int, last: int) -> int:
    """The last sharp probe after `first`; or else that."""
    while last > first and item(probes, last).turn == BLUNT:
        last -= 1
    return last


@routine
def _offer_across(
    search: Search, probes: Probes, way: Way, here: int, most: int, cornered: bool
) -> None:
    """Offer the filter's estimate, then ends that are spread across the trail at one probe."""
    probe, t = item(probes, here), search.rules.t
    if not is_wanted(search, probes, here, 0.0):
        return
    low, high, offset = probe.low, probe.high, probe.at - search.draft.start
    lever = norm(offset) if way.kind == LINE else dot(offset, offset) / 2
    count = min(most, 1 + int((high - low) * lever * t[5]))
    best = state_through(search, way, probe.at) if cornered else estimate_lone(lone_at(probe))
    best = min(max(best, low), high)
    if way.kind != LINE and low < 0 < high and (best != 0) and way.smooth:
        end_on_trail(search, probes, way, here, 0.0)
        offer(search, search.draft, cornered)
    spacing = (high - low) * t[6] / max(count - 1, 1)
    edge = low + (high - low) * (1 - t[6]) / 2
    nearest = round((best - edge) / spacing) if count > 1 else 0
    nearest = min(max(nearest, 0), count - 1)
    for place in range(count):
        state = best if place == nearest else edge + place * spacing
        if way.kind == LINE or state == 0 or abs(state) > 1e-11:
            end_on_trail(search, probes, way, here, state)
            offer(search, search.draft, cornered)


@inlined
def offer_joints(search: Search, probes: Probes, way: Way, first: int, reach: int) -> None:
    """Along the trail of a sweep."""
    rules, t = search.rules, search.rules.t
    if is_final(search, reach):
        home, _before = home_of(search), search.offered
        if not search.closed:
            _offer_across(search, probes, way, reach, 1 + 0 * reach, search.ended)
            return
        heading = (
            unit(home - search.draft.start)
            if way.kind == LINE and home != search.draft.start
            else way.heading
        )
        if end_at_point(search, probes, heading, home, reach, 0.0, way.kind != LINE):
            offer(search, search.draft, True)
            return
    length = ink_between(probes, search.draft.first, reach)
    nearest = max(first, earlier(probes, reach, first, t[7] * length) - 1)
    corner = last_corner(probes, nearest, reach)
    if rules.natural and corner > nearest:
        _offer_across(search, probes, way, corner, int(t[8]), rules.natural)
        if item(probes, corner).turn == CUSP:
            return
    if rules.natural and item(probes, search.pen).roughness > t[35]:
        for here in range(reach, first, -1):
            probe = item(probes, here)
            if (
                probe.low <= state_through(search, way, probe.at) <= probe.high
                and probe.behind == 0
            ):
                _offer_across(search, probes, way, here, 1 + 0 * reach, rules.natural)
                break
    places = min(reach - nearest, (rules.offers + int(t[9]) - 1) // int(t[9]))
    here = reach
    if rules.natural and reach - nearest > places + 1:
        here = earlier(probes, reach, first, t[16] * length)
    for _ in range(places):
        if here > first:
            _offer_across(search, probes, way, here, rules.offers // places, not rules.natural)
            here = earlier(probes, here, first, t[7] * length / places)
