"""An *offer* is a piece that keeps the guarantee, and could be added to a chain."""

from stream_seg.engine.criterion import price, price_of_error
from stream_seg.engine.intake import Probes
from stream_seg.engine.pieces import Piece, along_of
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import MOST_OFFERS, Search
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE


@routine
def begin_draft(search: Search, chain: int, slot: int) -> None:
    """Start a piece that leaves as the one in this slot does or, after the last, by the chain's way."""  # noqa: E501
    draft, own = search.draft, item(search.chains, chain)
    joint = item(own.pieces, slot - 1)
    if slot <= own.depth:
        copy(draft, item(own.pieces, slot))
    else:
        draft.start, draft.heading, draft.first = joint.end, own.way.heading, joint.last
        draft.smooth, draft.toll, draft.curvature, draft.stretch = (
            own.way.smooth,
            own.way.toll,
            0,
            0,
        )
    copy(search.joint, joint)
    draft.chain, draft.slot, draft.clean = chain, slot, False


@routine
def end_draft(
    search: Search,
    probes: Probes,
    end: complex,
    exit: complex,
    last: int,
    past: float,
    error: float,
) -> None:
    """Give the draft an end, and so a cost."""
    draft, joint, rules = search.draft, search.joint, search.rules
    draft.end, draft.exit, draft.last, draft.past = end, exit, last, past
    draft.kind = CONIC if draft.stretch != 0 else ARC if draft.curvature != 0 else LINE
    draft.home = draft.start if joint.kind == DOT else joint.home
    draft.cost = joint.cost + draft.toll + price(rules, draft.kind, draft.smooth)
    draft.cost += price_of_error(rules, error, along_of(draft, probes) - along_of(joint, probes))


@inlined
def is_wanted(search: Search, probes: Probes, last: int, past: float) -> bool:
    """Whether the draft, ended there, would be on time and get past the leader's last joint."""
    leader = search.chains[0]
    joint = item(leader.pieces, leader.depth)
    is_further = last > joint.last or (last == joint.last and past > joint.past)
    return is_further and last >= item(search.dues, search.draft.slot - 1)


@inlined
def offer(search: Search, piece: Piece, cornered: bool) -> None:
    if search.offered < MOST_OFFERS:
        offered = item(search.offers, search.offered)
        copy(offered, piece)
        offered.cornered, search.offered = cornered, search.offered + 1


@inlined
def is_final(search: Search, last: int) -> bool:
    """Whether this probe is known to be the stroke's last."""
    return search.ended and last == search.pen


@inlined
def home_of(search: Search) -> complex:
    """Where the draft's chain starts, and so where it must end if the stroke is closed."""
    joint = search.joint
    return search.draft.start if joint.kind == DOT else joint.home
