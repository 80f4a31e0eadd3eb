"""All that is done for noise-free ink, on which the tolerance should not be spent.

Where the leader has a joint on a sample, and the ink from there lies on one line, circle or conic
for most of the leader's way, that *clean* piece is the only offer. It ends on the last sample that
lies on it. A corner may follow a clean edge even where the ink is blunt, if a clean piece is next.
"""

from stream_seg.engine.bank import FLAT
from stream_seg.engine.check import walk
from stream_seg.engine.drafts import (
    begin_draft,
    draft_curve,
    end_draft,
    end_on_walk,
    home_of,
    is_strokes_end,
    is_wanted,
)
from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.offers import offer_corner, offer_smooth
from stream_seg.engine.pieces import Piece
from stream_seg.engine.polygons import NOISE_FREE, clean_edge, is_rough, offer_edge
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.turns import BLUNT, CUSP
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models import filters
from stream_seg.models.curve import Curve, gradient, through, value
from stream_seg.models.jit import TRUE, UNTRUE, inlined, routine, variable
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE, NUMBERS
from stream_seg.models.plane import dot, squared_distance, unit

SHORTEST, LEAST_SHARE = 5.0, 0.6
"""A clean piece is this long, and covers this share of the leader's way."""
PICKS = 7
"""How many of its samples a curve is fitted to."""
SMOOTH = 0.0005
"""A clean piece that leaves within this angle of the one before is smooth."""


@inlined
def _is_on_sample(piece: Piece, probes: Probes) -> bool:
    return squared_distance(piece.end, item(probes, piece.last).at) < NOISE_FREE**2


@inlined
def _last_on(curve: Curve, probes: Probes, first: int, limit: int) -> int:
    for here in range(first + 1, limit + 1):
        slope, height = gradient(curve, item(probes, here).at), value(curve, item(probes, here).at)
        if not height * height < NOISE_FREE**2 * dot(slope, slope):
            return here - 1
    return limit


@inlined
def _clean_curve(
    search: Search, probes: Probes, first: int, sure: int, limit: int
) -> tuple[int, Curve, int]:
    """The kind of curve that the probes up to `sure` lie on, that curve, and the last that does.

    It is fitted again for as long as that takes it further.
    """
    start, heading = search.draft.start, item(probes, first + 1).heading
    kind, curve, last = LINE, FLAT, first
    while sure > last:
        filters.start(search.bank, TRUE, UNTRUE)
        picks = min(PICKS, sure - first)
        for pick in range(1, picks + 1):
            at = item(probes, first + (sure - first) * pick // picks).at
            filters.observe(search.bank, FLAT, (at - start) * heading.conjugate(), 1.0)
        filters.solve(search.bank, search.solved[0])
        furthest = sure - 1
        for model in range(ARC, CONIC + 1):
            # Some curve passes any few samples; it takes one more to show that they meant it.
            if search.rules.stored_as[model] != DOT and picks >= NUMBERS[model]:
                fit = filters.in_plane(filters.estimate(search.solved[0], model)[0], start, heading)
                # A circle that must be stored as a conic is held to a conic's limits.
                stretch = fit.stretch + 1e-30 * (search.rules.stored_as[model] != model)
                fit = Curve(start, 0.0, fit.slope, fit.bend, stretch)
                reach = _last_on(fit, probes, first, limit)
                if reach > furthest:
                    kind, curve, last, furthest = search.rules.stored_as[model], fit, sure, reach
        if furthest < sure:
            break
        sure = furthest
    return kind, curve, last


@inlined
def _end_cleanly(search: Search, probes: Probes, kind: int, curve: Curve, last: int) -> bool:
    draft, before = search.draft, search.joint
    end = (
        home_of(search) if is_strokes_end(search, last) and search.closed else item(probes, last).at
    )
    if not is_wanted(search, last, 0.0) or (kind != ARC and end == draft.start):
        return False
    if kind == LINE:
        draft.heading, draft.curvature, draft.stretch = unit(end - draft.start), 0.0, 0j
    else:
        curve = draft_curve(search, through(curve, end))
    turn = draft.heading * before.exit.conjugate()
    is_tangent = before.kind != DOT and turn.real > 0 and abs(turn.imag) < SMOOTH
    draft.smooth, draft.toll, draft.clean = search.rules.natural and is_tangent, 0.0, True
    if kind == LINE:
        end_draft(search, probes, end, draft.heading, last, 0.0, 0.0)
        return True
    is_sound = abs(value(curve, end)) < 1e-4 and walk(curve, probes, draft.first, last) == last
    return is_sound and end_on_walk(search, probes, curve, last, end)


@inlined
def _longest_clean_piece(
    search: Search, probes: Probes, sure: int, is_next: bool
) -> tuple[int, Curve, int]:
    """Its kind, its curve and its last probe. A curve must at least get to `sure`."""
    draft, way = search.draft, search.chains[0].way
    first, limit = draft.first, min(search.seen, draft.first + LONGEST_SPAN)
    last = clean_edge(probes, draft.start, first, limit)
    if (last >= sure and last > first + 1) or (way.clean and is_rough(search, probes)):
        return LINE, FLAT, last
    sure = min(max(sure, min(first + NUMBERS[CONIC], way.reach)), limit)
    kind, curve, reach = _clean_curve(search, probes, first, sure, limit)
    # After ink that is not clean, a dearer piece than the leader's way must get further than that.
    is_dearer = is_next and kind > search.rules.stored_as[way.kind] and not search.joint.clean
    return (kind, curve, reach) if reach > max(last, is_dearer * way.reach) else (LINE, FLAT, last)


@inlined
def _beats_the_way(search: Search, probes: Probes, kind: int, last: int, least: float) -> bool:
    """Whether a clean piece covers enough of the leader's way to stand in for it."""
    first, way = search.draft.first, search.chains[0].way
    if way.clean or (search.joint.clean and kind != LINE):
        return True
    if is_strokes_end(search, way.reach) and last < way.reach and way.kind <= kind:
        return False
    if kind == LINE and last > first + 1 and ink_between(probes, first, last) >= SHORTEST:
        onward = clean_edge(probes, item(probes, last).at, last, search.seen)
        last = onward if onward > last + 1 else last  # a short edge counts with the next
    return ink_between(probes, first, last) >= least


@routine
def offer_clean_piece(search: Search, probes: Probes, slot: int) -> bool:
    """In the slot after the leader's last, or in place of that. Returns whether there is one."""
    leader, draft, before = search.chains[0], search.draft, search.joint
    way, newest, is_next = leader.way, leader.pieces[leader.newest], slot > leader.newest
    if not is_next and newest.kind == LINE:  # only a curve can have been cut short by the pen
        return False
    begin_draft(search, variable(0), slot)
    if before.kind == DOT and not search.forgot:
        draft.start, draft.first = probes[0].at, 0
    elif not _is_on_sample(before, probes) or (draft.smooth and not before.clean):
        return False

    first = draft.first
    least = max(SHORTEST, LEAST_SHARE * ink_between(probes, first, way.reach))
    sure = first + 1 if is_next else newest.last + (not newest.clean)
    while is_next and sure < way.reach and ink_between(probes, first, sure + 1) < least:
        sure += 1
    kind, curve, last = _longest_clean_piece(search, probes, sure, is_next)
    if is_next and not _beats_the_way(search, probes, kind, last, least):
        return False
    while not _end_cleanly(search, probes, kind, curve, last):
        last -= 1 + (last - first) // 16  # a conic may have come full circle
        if kind != CONIC or last < sure:
            return False

    if is_strokes_end(search, last):
        offer_corner(search, probes, variable(CUSP))
        return True
    offer_edge(search, probes)
    if not (way.clean and is_rough(search, probes)):
        if item(probes, last).turn != BLUNT or not search.rules.natural:
            offer_corner(search, probes, variable(CUSP))
        if search.rules.curves:
            offer_smooth(search, probes)
    return True
