"""The exact check: walk a curve beside its ink and hold it to the guarantee.

Each probe is matched to a point of the curve that is within the limit and no earlier than the
last match. Between two matches the curve is convex, so it lies in the triangle that their
tangents make; if that is within the limit of the edge between the probes, so is the curve.
Most lines and arcs need no walk, since `band` vouches for them.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.engine.band import within_band
from stream_seg.engine.intake import LIMIT, Probes, ink_between
from stream_seg.engine.pieces import Piece, is_sound, redrawn
from stream_seg.models.curve import (
    CIRCLE,
    LINE,
    Curve,
    foot,
    gradient,
    is_straight,
    quadratic,
    shoulder_and_weight,
)
from stream_seg.models.jit import inlined, merged, routine
from stream_seg.models.plane import (
    cross,
    dot,
    left_of,
    norm,
    scaled,
    squared_distance,
    squared_distance_to_edge,
    unit,
)

# A triangle overstates the bulge; this many smaller ones overstate it 16 times less.
FINE_PARTS = 4
# A match that is held back lies this far from its probe: nearly the limit.
HELD_BACK = 0.985
# Beyond these the stored form of a curve loses the digits that the check relied on.
LARGEST_RADIUS = 1e11
LEAST_WEIGHT, GREATEST_WEIGHT = -0.9999, 1e3
SMALLEST_RISE = 0.01
SHORTEST_CHORD = 0.1
BACK_OFF = 16  # such a piece is tried again without one in this many of its probes


class Place(NamedTuple):
    """How far along a curve the walk has come."""

    point: complex
    normal: complex
    half_turns: int


REFUSED = -1
"""The `half_turns` of a place that the walk may not go to."""


@routine
def is_near(a: complex, b: complex) -> bool:
    return squared_distance(a, b) <= LIMIT * LIMIT


@inlined
def _step(curve: Curve, here: Place, point: complex, a: complex, b: complex) -> Place:
    """Go forward to `point`, by less than a quarter turn and staying near the edge a–b."""
    chord, normal = point - here.point, gradient(curve, point)
    ahead_here, ahead_there = cross(chord, here.normal), cross(chord, normal)
    sound = (ahead_here > 0) & (ahead_there > 0) & (dot(here.normal, normal) > 0)
    # On a hyperbola's other branch the chord would leave on the convex side.
    sound &= quadratic(curve, chord) * quadratic(curve, left_of(curve.slope)) >= 0
    off_here, off_there = abs(dot(chord, here.normal)), abs(dot(chord, normal))
    spread = off_here * ahead_there + off_there * ahead_here
    if spread > 0:
        apex = here.point - scaled(left_of(here.normal), dot(chord, chord) * off_there / spread)
        sound &= squared_distance_to_edge(apex, a, b) <= LIMIT * LIMIT
    turned = (dot(curve.slope, normal) < 0) != (here.half_turns & 1)
    return Place(point, normal, here.half_turns + turned if sound else REFUSED)


@routine
def _steps(curve: Curve, here: Place, point: complex, a: complex, b: complex) -> Place:
    """Go forward to `point` in one step or, failing that, in several smaller ones."""
    there = here
    for parts in (1, FINE_PARTS, FINE_PARTS * FINE_PARTS):
        there = here
        for part in range(1, parts + 1):
            to = point
            if part < parts:
                to = foot(curve, here.point + scaled(point - here.point, part / parts))
                if not squared_distance_to_edge(to, a, b) <= LIMIT * LIMIT:
                    return Place(point, here.normal, REFUSED)
            there = _step(curve, there, to, a, b)
            if there.half_turns == REFUSED:
                break
        if there.half_turns != REFUSED:
            break
    return there


@inlined
def _advance(curve: Curve, here: Place, point: complex, a: complex, b: complex) -> Place:
    """Match b, the end of the edge a–b, to `point`."""
    if not (is_near(point, b) and cross(point - here.point, here.normal) > 0):
        return Place(point, here.normal, REFUSED)
    if is_straight(curve):
        return Place(point, here.normal, 0)
    return _steps(curve, here, point, a, b)


@inlined
def _walk(
    curve: Curve, here: Place, probes: Probes, first: int, last: int, hold_back: bool
) -> tuple[int, Place, float]:
    """Match the probes after `first`, up to `last`, for as long as that can be done.

    Returns the last probe matched, its place, and the squared error integrated along the ink.
    A probe is matched to its foot or, with `hold_back`, to the earliest point that will do,
    which is slower but leaves the pen twice the room to slip backwards.
    """
    error, along = 0.0, probes[first].along
    for i in range(np.uint64(first), np.uint64(last)):
        previous, probe = probes[i], probes[np.uint64(i + 1)]
        if is_near(probe.at, here.point):
            continue
        point = foot(curve, probe.at)
        offset = squared_distance(point, probe.at)
        if hold_back:
            back = math.sqrt(max(0.0, HELD_BACK**2 - offset))
            early = foot(curve, point + scaled(unit(left_of(gradient(curve, point))), back))
            point = early if is_near(early, probe.at) else point
        there = _advance(curve, here, point, previous.at, probe.at)
        if there.half_turns == REFUSED:
            return int(np.int64(i)), here, error
        here, error, along = there, error + offset * (probe.along - along), probe.along
    return last, here, error


@routine
def sweep(piece: Piece) -> float:
    """The angle that a sound piece's direction turns through."""
    curve = piece.curve
    normal = scaled(gradient(curve, piece.end), -1.0 if piece.half_turns & 1 else 1.0)
    rest = math.atan2(cross(curve.slope, normal), dot(curve.slope, normal))
    bending = quadratic(curve, left_of(curve.slope))
    return rest - math.copysign(math.pi * piece.half_turns, bending)


@routine
def _can_be_stored(piece: Piece) -> bool:
    curve, chord = piece.curve, piece.end - piece.curve.origin
    if piece.half_turns == 0 and dot(chord, chord) < SHORTEST_CHORD * SHORTEST_CHORD:
        return False
    if piece.model == LINE:
        return True
    if piece.model == CIRCLE:
        return dot(curve.slope, curve.slope) < (2 * curve.bend * LARGEST_RADIUS) ** 2
    shoulder, weight = shoulder_and_weight(curve, piece.end)
    return (
        LEAST_WEIGHT < weight < GREATEST_WEIGHT
        and abs(cross(chord, shoulder - curve.origin)) > SMALLEST_RISE * norm(chord)
        and (piece.half_turns < 2 or abs(sweep(piece)) < 2 * math.pi)
    )


@routine
def _walked(piece: Piece, probes: Probes, last: int, end: complex) -> Piece:
    """Check a piece by walking it. If that fails, the result's `last` is worth trying next.

    Where the pen slips back, the walk is made again with every match held back.
    """
    curve, end_is_free = piece.curve, math.isnan(end.real)
    first, start = piece.first, Place(curve.origin, curve.slope, 0)
    if is_sound(piece):
        first, start = piece.last, Place(piece.end, gradient(curve, piece.end), piece.half_turns)
    body = last  # the probes after it are all matched to the end
    while body > first and is_near(probes[np.uint64(body)].at, end):
        body -= 1
    reached = last - 1
    for attempt in range(2 if body < last or end_is_free else 0):
        reached, here, error = _walk(curve, start, probes, first, body, attempt > 0)
        if reached < body:
            slipped_back = cross(probes[reached + 1].at - here.point, here.normal) <= 0
            if slipped_back:
                continue
            break
        a, b = probes[np.uint64(body)].at, probes[np.uint64(min(body + 1, last))].at
        there = _advance(curve, here, foot(curve, b) if end_is_free else end, a, b)
        if there.half_turns == REFUSED and (end_is_free or end == here.point):
            there = here
        if there.half_turns != REFUSED:
            at = probes[np.uint64(last)].at
            error += piece.error + squared_distance(there.point, at) * ink_between(
                probes, body, last
            )
            model, smooth, first = piece.model, piece.smooth, piece.first
            walked = Piece(curve, model, smooth, first, last, there.point, there.half_turns, error)
            if _can_be_stored(walked):
                return walked
            # What cannot be stored is mostly a conic that has come full circle.
            reached = last - 1 - (last - first) // BACK_OFF
            break
    return redrawn(piece, curve, min(reached, last - 1))


@routine
def checked(piece: Piece, probes: Probes, last: int, end: complex, need: int) -> Piece:
    """Hold a piece to the guarantee up to `last` or, failing that, as far as it can be.

    It must stop at `end`, a point of its curve, unless that is UNKNOWN. The result is unsound if
    it would fall short of `need`. A piece that is sound already is walked on from its old end.
    """
    while last >= need:
        if piece.curve.stretch == 0 and not is_sound(piece):
            vouched = within_band(piece, probes, last, end)
            if is_sound(vouched) and _can_be_stored(vouched):
                return vouched
        piece = _walked(piece, probes, last, end)
        if is_sound(piece):
            return piece
        last = piece.last
    return redrawn(piece, piece.curve, last)


@merged
def ending_at(piece: Piece, curve: Curve, probes: Probes, end: complex) -> Piece:
    """Check the whole of a piece again, with another curve and this end."""
    return checked(redrawn(piece, curve, piece.last), probes, piece.last, end, piece.last)
