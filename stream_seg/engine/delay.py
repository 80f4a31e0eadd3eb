"""Waiting for ink, and the delay: a piece is final before the pen is four pieces beyond it.

Only the escort and the race look at new ink, and all that they follow keeps the guarantee by
construction. So however long they wait, a chain of at most four pending pieces reaches the pen.

When a piece becomes final, the fourth after it falls *due* at the pen of that moment. A chain may
lead only if it can meet every due: by its *witness*, the piece that goes all its way, and then by
lines. The first of those lines is the *escort*, which enters the next race, so some chain always can.
"""  # noqa: E501

from stream_seg.engine.grid import end_furthest_on_grid, followed_on_grid
from stream_seg.engine.intake import Probes, ink_between, last_near
from stream_seg.engine.lanes import RADIUS, Lane, end_beside
from stream_seg.engine.offers import begin_draft, end_draft
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import DELAY, Search
from stream_seg.engine.wedge import Wedge, followed, load_wedge, middle_of, open_wedge, store_wedge
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import LINE
from stream_seg.models.plane import unit


@inlined
def has_seen_past(search: Search, probes: Probes, reach: int) -> bool:
    """Move the pen to the probe after `reach`. False if that must be waited for."""
    if reach + 1 < len(probes):
        search.pen = max(search.pen, reach + 1)
    elif search.lifted:
        search.pen, search.ended = reach, True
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


@inlined
def run_escort(search: Search, probes: Probes) -> bool:
    """False if it must wait for ink."""
    wedge, end = load_wedge(search.escort), search.escort_end
    wedge, search.escort_end = _line(
        search, probes, wedge, end, len(probes) - 1, search.escort_radius
    )
    store_wedge(search.escort, wedge)
    return has_seen_past(search, probes, wedge.last)


@inlined
def open_escort(search: Search, probes: Probes) -> None:
    is_polygon = (
        search.chains[0].way.exact and item(probes, search.pen).roughness > search.rules.t[35]
    )
    search.escort_radius = 0.005 if is_polygon and search.witness.last + 1 >= search.pen else RADIUS
    search.escort_end = search.witness.end
    store_wedge(search.escort, open_wedge(search.witness.end, search.witness.last))


@inlined
def find_witness(search: Search, probes: Probes, chain: int, lane: Lane) -> bool:
    """For a chain whose way has been raced, leaving this lane. On the grid there may be none."""
    begin_draft(search, chain, search.chains[chain].depth + 1)
    way, draft, joint, witness = (
        search.chains[chain].way,
        search.draft,
        search.joint,
        search.witness,
    )
    limit = min(search.pen, joint.last + LONGEST_SPAN)
    last, end, exit = last_near(probes, joint.end, joint.last, limit), joint.end, joint.exit
    if search.rules.grid:
        if way.kind == LINE:
            wedge, point = followed_on_grid(open_wedge(end, joint.last), end, probes, limit)
            if wedge.last > last and point != end:
                last, end, exit = wedge.last, point, unit(point - end)
        if last < way.reach and end_furthest_on_grid(search, probes, way) and draft.last >= last:
            copy(witness, draft)
            return True
        draft.heading, draft.curvature = exit, 0.0
    elif last < way.reach:
        last = way.reach
        draft.curvature = 0.0 if lane.low <= 0 <= lane.high else (lane.low + lane.high) / 2
        end, exit = end_beside(lane, draft.curvature, item(probes, last).at)
    stays = end == joint.end and draft.curvature == 0
    if stays and last - joint.first <= LONGEST_SPAN:  # the piece before takes in that ink
        copy(witness, joint)
        witness.chain, witness.slot = chain, draft.slot - 1
        witness.last, witness.past = last, joint.past * (last == joint.last)
    else:
        draft.smooth &= not stays
        end_draft(search, probes, end, exit, last, 0.0, 0.4 * ink_between(probes, joint.last, last))
        copy(witness, draft)
    return last > joint.last or way.reach == joint.last


@inlined
def is_on_time(search: Search, probes: Probes) -> bool:
    """Whether the witness, and lines after it, meet every due and reach the pen."""
    last, end = search.witness.last, search.witness.end
    for due in range(search.witness.slot - 1, DELAY):
        if due >= 0 and last < search.dues[due]:
            return False
        if last + 1 >= search.pen:  # any line covers one more edge
            return True
        wedge, end = _line(search, probes, open_wedge(end, last), end, search.pen, RADIUS)
        last = wedge.last
    return last >= search.pen


@inlined
def fall_due(search: Search) -> None:
    """A piece has become final."""
    for due in range(DELAY - 1):
        search.dues[due] = search.dues[due + 1]
    search.dues[DELAY - 1] = search.pen
