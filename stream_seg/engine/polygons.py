"""Ink that no smooth chain can follow comes back as its polygon, edge for edge.

That is sparse ink whose long edges zigzag by more than the tolerance. The chain would otherwise
have a kink every few pieces; a polygon's blunt corners are the ink's own.
"""

from stream_seg.engine.drafts import is_wanted
from stream_seg.engine.intake import Probes
from stream_seg.engine.lanes import RADIUS
from stream_seg.engine.offers import offer_line
from stream_seg.engine.pieces import Way
from stream_seg.engine.records import item
from stream_seg.engine.state import MOST_OFFERS, Search
from stream_seg.engine.sweeps import end_on_trail, state_through
from stream_seg.engine.turns import BLUNT
from stream_seg.engine.wedge import admits, followed, open_wedge
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import DOT

NOISE_FREE = 0.005
"""Ink this close to a curve, in tolerances, is taken to lie on it."""
ROUGH, VERY_ROUGH = 1.5, 3.5
"""Above the first a polygon goes on, or follows a kink. Above the second it follows any corner."""
EDGE_BONUS = 5.0


@inlined
def is_rough(search: Search, probes: Probes) -> bool:
    return search.rules.natural and item(probes, search.seen).roughness > ROUGH


@routine
def clean_edge(probes: Probes, start: complex, first: int, limit: int) -> int:
    """The last probe, up to `limit`, of the straight ink from a sample."""
    wedge, last = open_wedge(start, first), first
    for here in range(first + 1, limit + 1):
        wedge = followed(wedge, probes, here, NOISE_FREE)
        if wedge.last < here:
            break
        if wedge.behind == 0 and admits(wedge, item(probes, here).at):
            last = here
    return last


@routine
def offer_edge(search: Search, probes: Probes) -> None:
    """Offer the draft, which ends on a sample, with the clean edge from there."""
    draft, roughness = search.draft, item(probes, search.seen).roughness
    if draft.clean:
        toll = -EDGE_BONUS if roughness > ROUGH else 0.0
    elif draft.kind != DOT and item(probes, draft.last).turn == BLUNT:
        toll = search.rules.kink - EDGE_BONUS  # the best of the kinks, since it is the last
    else:
        toll = -EDGE_BONUS if roughness > VERY_ROUGH else 0.0
    last = clean_edge(probes, draft.end, draft.last, search.seen)
    edge = followed(open_wedge(draft.end, draft.last), probes, last, RADIUS)
    offer_line(search, probes, edge, last, toll)
    item(search.offers, min(search.offered, MOST_OFFERS) - 1).way.clean = True


@inlined
def offer_polygon(search: Search, probes: Probes, way: Way, first: int, reach: int) -> None:
    """From the last sample that a sweep's trail can end on."""
    for here in range(reach, first, -1):
        probe = item(probes, here)
        state = state_through(search, way, probe.at)
        if probe.low <= state <= probe.high and probe.behind == 0 and is_wanted(search, here, 0.0):
            end_on_trail(search, probes, way, here, state)
            offer_edge(search, probes)
            return
