"""A piece is made as the *draft*: it is given a start, then one end after another."""

from stream_seg.engine.check import can_land
from stream_seg.engine.criterion import price, price_of_error
from stream_seg.engine.intake import Probes
from stream_seg.engine.pieces import along_of
from stream_seg.engine.records import copy, item
from stream_seg.engine.state import Search
from stream_seg.models.curve import Curve, heading_at
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE
from stream_seg.models.plane import left_of, norm, scaled


@routine
def begin_draft(search: Search, chain: int, slot: int) -> None:
    """It leaves as the piece in this slot does or, after the newest, by the chain's way."""
    draft, joint, own = search.draft, search.joint, item(search.chains, chain)
    copy(joint, item(own.pieces, slot - 1))
    if slot <= own.newest:
        copy(draft, item(own.pieces, slot))
    else:
        draft.start, draft.heading, draft.first = joint.end, own.way.heading, joint.last
        draft.smooth, draft.toll = own.way.smooth, own.way.toll
        draft.curvature, draft.stretch = 0.0, 0j
    draft.chain, draft.slot, draft.clean = chain, slot, False


@inlined
def home_of(search: Search) -> complex:
    """Where the draft's chain starts, and so where it must end if the stroke is closed."""
    return search.draft.start if search.joint.kind == DOT else search.joint.home


@inlined
def kind_of(curvature: float, stretch: complex) -> int:
    return CONIC if stretch != 0 else ARC if curvature != 0 else LINE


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
    draft.kind, draft.home = kind_of(draft.curvature, draft.stretch), home_of(search)
    draft.cost = joint.cost + draft.toll + price(rules, draft.kind, draft.smooth)
    draft.cost += price_of_error(rules, error, along_of(draft, probes) - along_of(joint, probes))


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
    if not (is_wanted(search, last, 0.0) and can_land(curve, probes, first, last, end)):
        return False
    end_draft(search, probes, end, heading_at(curve, end), last, 0.0, item(probes, last).squares)
    return True


@inlined
def leaders_last(search: Search) -> int:
    """The probe at the leader's last joint."""
    return item(search.chains[0].pieces, search.chains[0].newest).last


@inlined
def is_wanted(search: Search, last: int, past: float) -> bool:
    """Whether the draft, ended there, would be on time and get past the leader's last joint."""
    newest = item(search.chains[0].pieces, search.chains[0].newest)
    is_further = last > newest.last or (last == newest.last and past > newest.past)
    return is_further and last >= item(search.dues, search.draft.slot - 1)


@inlined
def is_strokes_end(search: Search, probe: int) -> bool:
    """Whether this probe is known to be the stroke's last."""
    return search.ended and probe == search.seen
