"""Waiting for ink, and the delay: a piece is final before the pen is four pieces beyond it.

Only the escort and the race look at new ink, and all that they follow keeps the guarantee by
construction. So however long they wait, a chain of at most four pending pieces reaches the pen.
A lane may have no end on the grid, so there the race may only look as far as a second line does,
after the escort's.

When a piece becomes final, the fourth after it falls *due* at the pen of that moment. A chain may
lead only if it can meet every due: by its *witness*, the piece that goes all its way, and then by
lines. The first of those lines is the *escort*. It enters the next race, so some chain always can.
"""

from stream_seg.engine.drafts import begin_draft, end_draft
from stream_seg.engine.grid import end_furthest_on_grid, followed_on_grid
from stream_seg.engine.intake import Probes, ink_between, last_near
from stream_seg.engine.lanes import RADIUS, Lane, end_beside
from stream_seg.engine.polygons import NOISE_FREE, is_rough
from stream_seg.engine.race import run_race
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import DELAY, Search
from stream_seg.engine.wedge import (
    StoredWedge,
    Wedge,
    followed,
    load_wedge,
    middle_of,
    open_wedge,
    store_wedge,
)
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.kinds import LINE
from stream_seg.models.plane import unit

WITNESS_ERROR = 0.4
"""The mean square that a witness, which strains the tolerance, is taken to have."""


@inlined
def start(search: Search, probes: Probes, seen: int) -> None:
    search.seen, search.ended = seen, False
    for due in range(DELAY):
        search.dues[due] = 0
    open_escort(search, probes)


@inlined
def _has_seen_past(search: Search, probes: Probes, reach: int) -> bool:
    """Look at the probe after `reach`. False if that must be waited for."""
    if reach + 1 < len(probes):
        search.seen = max(search.seen, reach + 1)
    elif search.lifted:
        search.seen, search.ended = reach, True
    return reach + 1 < len(probes) or search.lifted


@routine
def _line(
    search: Search, probes: Probes, wedge: Wedge, end: complex, limit: int, radius: float
) -> tuple[Wedge, complex]:
    """Take a line on as far as it goes, up to `limit`. Returns its wedge and its end."""
    if search.rules.grid:
        return followed_on_grid(wedge, end, probes, limit)
    wedge = followed(wedge, probes, limit, radius)
    if wedge.right == 0:
        return wedge, wedge.apex
    lane = Lane(wedge.apex, middle_of(wedge), 0.0, 0.0, wedge.behind)
    return wedge, end_beside(lane, 0.0, item(probes, wedge.last).at)[0]


@routine
def open_escort(search: Search, probes: Probes) -> None:
    """A polygon's sees only the next edge, or the polygon would have to cut corners to keep up."""
    witness, is_edge = search.witness, search.chains[0].way.clean and is_rough(search, probes)
    search.escort_radius = NOISE_FREE if is_edge and witness.last + 1 >= search.seen else RADIUS
    search.escort_end = witness.end
    store_wedge(search.escort, open_wedge(witness.end, witness.last))


@inlined
def _run_line(search: Search, probes: Probes, line: StoredWedge) -> int:
    wedge, limit, radius = load_wedge(line), len(probes) - 1, search.escort_radius
    wedge, search.escort_end = _line(search, probes, wedge, search.escort_end, limit, radius)
    store_wedge(line, wedge)
    return wedge.last


@inlined
def run_escort(search: Search, probes: Probes) -> bool:
    """False if it must wait for ink."""
    reach = _run_line(search, probes, search.escort)
    store_wedge(search.second_line, open_wedge(search.escort_end, reach))
    return _has_seen_past(search, probes, reach)


@inlined
def finish_race(search: Search, probes: Probes) -> bool:
    """False if it must wait for ink."""
    rules, race, limit = search.rules, search.race, len(probes) - 1
    if rules.grid:
        limit = max(_run_line(search, probes, search.second_line), search.seen - 1)
    run_race(race, probes[: limit + 2], rules.hindmost)
    return _has_seen_past(search, probes, min(race.furthest, limit))


@routine
def find_witness(search: Search, probes: Probes, chain: int, lane: Lane) -> bool:
    """Make it the draft, for a chain whose way has left this lane. The grid may have none."""
    begin_draft(search, chain, search.chains[chain].newest + 1)
    way, draft, joint = search.chains[chain].way, search.draft, search.joint
    limit = min(search.seen, joint.last + LONGEST_SPAN)
    last, end, exit = last_near(probes, joint.end, joint.last, limit), joint.end, joint.exit
    if search.rules.grid:
        if way.kind == LINE:
            wedge, point = followed_on_grid(open_wedge(end, joint.last), end, probes, limit)
            if wedge.last > last and point != end:
                last, end, exit = wedge.last, point, unit(point - end)
        if last < way.reach and end_furthest_on_grid(search, probes, way) and draft.last >= last:
            return True
        draft.heading, draft.curvature = exit, 0.0
    elif last < way.reach:
        last = way.reach
        draft.curvature = 0.0 if lane.low <= 0 <= lane.high else (lane.low + lane.high) / 2
        end, exit = end_beside(lane, draft.curvature, item(probes, last).at)
    stays = end == joint.end and draft.curvature == 0
    if stays and last - joint.first <= LONGEST_SPAN:  # the piece before takes in that ink
        copy(draft, joint)
        draft.chain, draft.slot = chain, search.chains[chain].newest
        draft.last, draft.past = last, joint.past * (last == joint.last)
    else:
        error, draft.smooth = ink_between(probes, joint.last, last), draft.smooth and not stays
        end_draft(search, probes, end, exit, last, 0.0, WITNESS_ERROR * error)
    return last > joint.last or way.reach == joint.last


@routine
def is_on_time(search: Search, probes: Probes) -> bool:
    """Whether the draft, and lines after it, meet every due and reach the pen."""
    last, end = search.draft.last, search.draft.end
    for due in range(search.draft.slot - 1, DELAY):
        if due >= 0 and last < search.dues[due]:
            return False
        if last + 1 >= search.seen:  # any line covers one more edge
            return True
        wedge, end = _line(search, probes, open_wedge(end, last), end, search.seen, RADIUS)
        last = wedge.last
    return last >= search.seen


@inlined
def follows_further(search: Search, probes: Probes, reach: int) -> bool:
    """On the grid, a way that gets to the pen may have been held back. If so, look beyond it."""
    leader = search.chains[0]
    if reach < search.seen or search.ended:
        return False
    leader.way.reach, unused = reach, Lane(0j, 0j, 0.0, 0.0, 0.0)
    is_found = find_witness(search, probes, variable(0), unused)
    if is_found and search.draft.last > search.witness.last and is_on_time(search, probes):
        copy(search.witness, search.draft)
        open_escort(search, probes)
        return True
    begin_draft(search, variable(0), leader.newest + 1)
    return False


@inlined
def fall_due(search: Search) -> None:
    """A piece has become final."""
    for due in range(DELAY - 1):
        search.dues[due] = search.dues[due + 1]
    search.dues[DELAY - 1] = search.seen
