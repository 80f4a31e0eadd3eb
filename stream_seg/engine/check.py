"""The check: walk any curve beside its ink, and hold it to the guarantee.

Each probe is matched to a point of the curve that is within the limit and no earlier than the
last match. Between two matches the curve is convex, so it lies in the triangle that their
tangents make; if that is within the limit of the edge between the probes, so is the curve.
"""

import math
from typing import NamedTuple

from stream_seg.engine.intake import LIMIT, Probes, is_near, last_far
from stream_seg.engine.records import item
from stream_seg.models.curve import Curve, foot, gradient, quadratic, shoulder_and_weight
from stream_seg.models.jit import inlined, routine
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
# After a step this short the pen may slip back, so its match is held back to nearly the limit.
DENSE, HELD_BACK = 2.0, 0.985
# Beyond these the stored form of a curve loses the digits that the check relied on.
SMALLEST_RADIUS, LARGEST_RADIUS = 1.5, 1e11
LEAST_WEIGHT, GREATEST_WEIGHT = -0.9999, 1e3
SMALLEST_RISE = 0.01
SHORTEST_CHORD = 0.1


class Place(NamedTuple):
    """How far along a curve the walk has come."""

    point: complex
    half_turns: int
    """How often its direction has been square to that at the start; or REFUSED."""


REFUSED = -1


@inlined
def _step(curve: Curve, here: Place, point: complex, a: complex, b: complex) -> Place:
    """Go forward to `point`, by less than a quarter turn and staying near the edge a–b."""
    chord, before, after = point - here.point, gradient(curve, here.point), gradient(curve, point)
    ahead_here, ahead_there = cross(chord, before), cross(chord, after)
    sound = (ahead_here > 0) & (ahead_there > 0) & (dot(before, after) > 0)
    # On a hyperbola's other branch the chord would leave on the convex side.
    bending = quadratic(curve, left_of(curve.slope))
    sound &= quadratic(curve, chord) * bending >= 0
    off_here, off_there = abs(dot(chord, before)), abs(dot(chord, after))
    spread = off_here * ahead_there + off_there * ahead_here
    if spread > 0:
        apex = here.point - scaled(left_of(before), dot(chord, chord) * off_there / spread)
        sound &= squared_distance_to_edge(apex, a, b) <= LIMIT * LIMIT
    half_turns = here.half_turns + ((dot(curve.slope, after) < 0) != (here.half_turns & 1))
    if half_turns >= 2 and curve.stretch != 0:  # a conic cannot go right round
        sound &= cross(curve.slope, after) * bending > 0
    return Place(point, half_turns if sound else REFUSED)


@routine
def _advance(curve: Curve, here: Place, point: complex, a: complex, b: complex) -> Place:
    """Match b, the end of the edge a–b, to `point`: in one step or else in several smaller ones."""
    there, parts = Place(point, REFUSED), 1
    while there.half_turns == REFUSED and parts <= FINE_PARTS**2 and is_near(point, b):
        there = here
        for part in range(1, parts + 1):
            to = point
            if part < parts:
                to = foot(curve, here.point + scaled(point - here.point, part / parts))
                if not squared_distance_to_edge(to, a, b) <= LIMIT * LIMIT:
                    return Place(point, REFUSED)
            there = _step(curve, there, to, a, b)
            if there.half_turns == REFUSED:
                break
        parts *= FINE_PARTS
    return there


@routine
def walk(curve: Curve, probes: Probes, first: int, last: int) -> int:
    """Match the probes after `first` for as long as that can be done. Returns the last matched.

    It leaves a trail: each probe's place, and the squared error integrated along the ink.
    """
    here, error, along = Place(curve.origin, 0), 0.0, item(probes, first).along
    for k in range(first, last + 1):
        probe = item(probes, k)
        if k > first and not is_near(probe.at, here.point):
            point = foot(curve, probe.at)
            offset = squared_distance(point, probe.at)
            if probe.step < DENSE:
                back = math.sqrt(max(0.0, HELD_BACK**2 - offset))
                early = foot(curve, point + scaled(unit(left_of(gradient(curve, point))), back))
                point = early if is_near(early, probe.at) else point
            here = _advance(curve, here, point, item(probes, k - 1).at, probe.at)
            if here.half_turns == REFUSED:
                return k - 1
            error, along = error + offset * (probe.along - along), probe.along
        probe.match, probe.half_turns, probe.squares = here.point, here.half_turns, error
    return last


@inlined
def can_land(curve: Curve, probes: Probes, first: int, last: int, end: complex) -> bool:
    """Whether a walk that has matched `last` can end there at this point of its curve."""
    body = last_far(probes, end, first, last)  # the probes after it are all matched to the end
    if body == last:
        return False
    probe = item(probes, body)
    here = Place(probe.match, probe.half_turns)
    there = _advance(curve, here, end, probe.at, item(probes, body + 1).at)
    chord = end - curve.origin
    if there.half_turns == REFUSED or (there.half_turns == 0 and norm(chord) < SHORTEST_CHORD):
        return False
    if curve.stretch == 0:
        return (
            curve.bend == 0
            or SMALLEST_RADIUS < norm(curve.slope) / (2 * abs(curve.bend)) < LARGEST_RADIUS
        )
    shoulder, weight = shoulder_and_weight(curve, end)
    rise = abs(cross(chord, shoulder - curve.origin))
    return LEAST_WEIGHT < weight < GREATEST_WEIGHT and rise > SMALLEST_RISE * norm(chord)
