"""The pieces that could come next in a chain: they end on the grid, near the ink.

Lengths are in tolerances. The tests here are quick ones, made at the probes alone. A piece that
the search goes on to use gets the engine's check first.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, norm, scaled, squared_distance, unit
from stream_seg.packing.coder import bit_length
from stream_seg.packing.ink_check import CUSP, DOUBTFUL, GENTLE, LIMIT, PEAK, SHARP
from stream_seg.packing.pieces import (
    ARC,
    BULGE,
    LINE,
    RING_DIGITS,
    TANGENT,
    place_of,
    point_at,
    ring_of,
)

Record = Any

SMOOTHLY, SHARPLY = range(2)
"""The two ways to leave a joint."""
NEAR = LIMIT * LIMIT
MOST_KEPT = 24
MOST_MISSES = 2
"""Pieces from a corner are tried ever longer, until this many lengths in a row fail."""
NOWHERE = -1.0

JOINT = np.dtype(
    [
        ("cell", complex),  # in steps of the grid, from the survey's origin
        ("heading", complex),
        ("foot", complex),  # the point of the ink that it stands for
        ("along", float),  # the length of the ink up to there
        ("reach", float),  # and up to where a smooth piece from here could get
        ("edge", int),  # the last probe that is not past the foot
        ("bend", int),  # how sharp the ink is there
        ("kind", int),  # of the piece that ends here
        ("bulge", int),
    ],
    align=True,
)
SURVEY = np.dtype(
    [
        ("origin", complex),
        ("grid", float),
        ("probes", int),
        ("free", bool),  # whether a corner may stand anywhere
        ("freedom", float),  # a blunt one is tried where a smooth piece could not get this far
        ("closed", bool),  # whether the chain must end at the origin
        ("thorough", bool),  # set to get out of a dead end
        ("horizon", float),  # and then nothing is sought further along than this
        ("least_bend", int),  # at which a corner may stand
        ("room", int),  # how many joints are kept for each way of leaving them
        ("bar", float, (2,)),  # the merit that one must have
        ("kept", int, (2,)),
        ("merits", float, (2, MOST_KEPT)),
        ("joints", JOINT, (2 * MOST_KEPT,)),
    ],
    align=True,
)


class Foot(NamedTuple):
    at: complex
    along: float
    edge: int
    bend: int


@inlined
def position(survey: Record, cell: complex) -> complex:
    return survey.origin + scaled(cell, survey.grid)


@routine
def seat_for(merits: np.ndarray, taken: int, room: int, merit: float) -> int:
    """A free seat, or else that of the least merit if this is greater; or −1."""
    if taken < room:
        return taken
    worst = 0
    for seat in range(1, taken):
        worst = seat if merits[seat] < merits[worst] else worst
    return worst if merits[worst] < merit else -1


@inlined
def _narrowed(z: complex, low: float, high: float) -> tuple[float, float]:
    """Of the arcs that leave zero along +x, the half curvatures of those that also pass z."""
    power = dot(z, z) - NEAR
    if power <= 0:
        return low, high
    inverse = 1 / power
    return max(low, (z.imag - LIMIT) * inverse), min(high, (z.imag + LIMIT) * inverse)


@inlined
def _reach(survey: Record, probes: np.ndarray, at: complex, heading: complex, foot: Foot) -> float:
    back, low, high, before = heading.conjugate(), -1.0, 1.0, foot.along
    for k in range(np.uint64(foot.edge + 1), np.uint64(survey.probes)):
        probe, room = probes[k], high - low
        low, high = _narrowed((probe.at - at) * back, low, high)
        if low > high:
            return before + (probe.along - before) * room / (room + low - high)
        if probe.bend == CUSP:  # of those that get there, the one with most room is best
            return probe.along + (high - low) / (1 + high - low)
        before = probe.along
    return NOWHERE


@routine
def _offer(
    survey: Record,
    probes: np.ndarray,
    cell: complex,
    heading: complex,
    foot: Foot,
    kind: int,
    bulge: int,
) -> None:
    """Keep a joint among the best to leave smoothly, and among the best corners."""
    at = position(survey, cell)
    reach = _reach(survey, probes, at, heading, foot) if foot.bend < CUSP else NOWHERE
    for way in range(2):
        if way == SMOOTHLY:
            merit, wanted = reach, reach > max(survey.bar[way], foot.along)
        else:
            merit = foot.along - squared_distance(at, foot.at)
            allowed = foot.bend >= survey.least_bend or reach - foot.along < survey.freedom
            wanted = foot.bend == CUSP or (allowed and foot.along > survey.bar[way])
        seat = seat_for(survey.merits[way], survey.kept[way], survey.room, merit) if wanted else -1
        if seat >= 0:
            survey.kept[way], survey.merits[way, seat] = max(survey.kept[way], seat + 1), merit
            joint = survey.joints[way * MOST_KEPT + seat]
            joint.cell, joint.heading, joint.reach = cell, heading, reach
            joint.foot, joint.along, joint.edge, joint.bend = foot
            joint.kind, joint.bulge = kind, bulge


@inlined
def _correction(
    probes: np.ndarray, first: int, last: int, start: complex, chord: complex, half: complex
) -> int:
    """0 if an arc passes the probes; else which way its bulge must go, or 2 for both at once."""
    heading = unit(chord * (half * half).conjugate())
    curving, low, high = cross(heading, chord) / dot(chord, chord), 0.0, 0.0
    for k in range(np.uint64(first + 1), np.uint64(last + 1)):
        z = probes[k].at - start
        off = cross(heading, z) - curving * (dot(z, z) - NEAR)
        low, high = min(low, off), max(high, off)
    return 2 if low < -LIMIT and high > LIMIT else int(low < -LIMIT) - int(high > LIMIT)


@routine
def _from_corner(
    survey: Record, probes: np.ndarray, joint: Record, step: complex, foot: Foot
) -> bool:
    """Offer the line that takes this step or else an arc, if there is one."""
    start, chord = position(survey, joint.cell), scaled(step, survey.grid)
    ring, middle = ring_of(step.real, step.imag), (joint.edge + foot.edge + 1) // 2
    via = probes[middle].at - start
    turn = (chord - via) * via.conjugate()
    guess = turn.imag / (norm(turn) + turn.real) * ring / BULGE
    guess = guess if abs(guess) < 4 * ring and dot(turn, turn) > 4 and middle > joint.edge else 0.0
    bulge, before = 0 if abs(guess) < 1.5 else int(np.rint(guess)), 0
    for _ in range(3):
        half = complex(ring, BULGE * bulge)
        change = _correction(probes, joint.edge, foot.edge, start, chord, half)
        if change == 0:
            heading = unit(chord * half * half)
            _offer(survey, probes, joint.cell + step, heading, foot, ARC if bulge else LINE, bulge)
            return True
        if change == 2 or change == -before:
            break
        bulge, before = bulge + change, change
    return False


@inlined
def _try(
    survey: Record,
    probes: np.ndarray,
    joint: Record,
    way: int,
    step: complex,
    foot: Foot,
    low: float,
    high: float,
) -> bool:
    if way == SHARPLY:
        return _from_corner(survey, probes, joint, step, foot)
    across, squared = cross(joint.heading, step), dot(step, step)
    if not low * squared * survey.grid <= across <= high * squared * survey.grid:
        return False
    heading = scaled(step * step * joint.heading.conjugate(), 1 / squared)
    _offer(survey, probes, joint.cell + step, heading, foot, np.int64(TANGENT), np.int64(0))
    return True


@inlined
def _next_ring(survey: Record, ring: int) -> int:
    """The next loose one; or when thorough, one of twice as many."""
    dropped = max(bit_length(ring) - RING_DIGITS - survey.thorough, 0)
    return ((ring >> dropped) + 1) << dropped


@routine
def find_successors(
    survey: Record, probes: np.ndarray, joint: Record, way: int, beyond: float
) -> None:
    """Keep the best of the joints that one piece can get to, further along than `beyond`.

    They are sought where the ink crosses a loose ring, and where it is sharpest.
    """
    survey.kept[0] = survey.kept[1] = 0
    survey.least_bend = DOUBTFUL if survey.thorough else SHARP
    start, back, steps = position(survey, joint.cell), joint.heading.conjugate(), 1 / survey.grid
    room, low, high, misses = LIMIT * steps, -1.0, 1.0, 0
    # The edge a–b of the ink, in steps of the grid from the joint.
    a, along = scaled(joint.foot - start, steps), joint.along
    for k in range(joint.edge + 1, survey.probes):
        probe = probes[k]
        b, length = scaled(probe.at - start, steps), probe.along - along
        if probe.along > beyond:
            near, far = ring_of(a.real, a.imag), ring_of(b.real, b.imag)
            ring = _next_ring(survey, int(min(near, far)))
            while ring <= max(near, far):
                share = (ring - near) / (far - near)
                if along + share * length > beyond:
                    z, misses = a + scaled(b - a, share), misses + 1
                    z = scaled(z, ring / ring_of(z.real, z.imag))
                    place = place_of(int(np.rint(z.real)), int(np.rint(z.imag)), ring)
                    for side in range(-1, 2):
                        x, y = point_at(place + side, ring)
                        step = complex(x, y)
                        share = min(max(dot(step - a, b - a) / dot(b - a, b - a), 0.0), 0.999)
                        z = a + scaled(b - a, share)
                        if squared_distance(step, z) < room * room and (
                            share or k > joint.edge + 1
                        ):
                            close = probes[k if share > 0.5 else k - 1]
                            gap = squared_distance(close.at, position(survey, joint.cell + step))
                            bend = min(close.bend, SHARP) if gap < NEAR else GENTLE
                            at = start + scaled(z, survey.grid)
                            foot = Foot(at, along + share * length, k - 1, bend)
                            if _try(survey, probes, joint, way, step, foot, low, high):
                                misses = 0
                ring = _next_ring(survey, ring)
        peak = (
            probe.bend >= (survey.least_bend if survey.thorough else PEAK) and probe.along > beyond
        )
        if peak or probe.bend == CUSP:
            foot, misses = Foot(probe.at, probe.along, k, probe.bend), misses + 1
            closing = survey.closed and k == survey.probes - 1
            for x in range(math.ceil(b.real - room), math.floor(b.real + room) + 1):
                for y in range(math.ceil(b.imag - room), math.floor(b.imag + room) + 1):
                    step = complex(x, y)
                    fits = (
                        joint.cell == -step if closing else squared_distance(step, b) < room * room
                    )
                    if fits and step and _try(survey, probes, joint, way, step, foot, low, high):
                        misses = 0
        if way == SMOOTHLY:
            low, high = _narrowed((probe.at - start) * back, low, high)
        given_up = way == SHARPLY and misses >= MOST_MISSES * (1 + 2 * survey.thorough)
        if (
            probe.bend == CUSP
            or low > high
            or given_up
            or (survey.thorough and probe.along > survey.horizon)
        ):
            break
        a, along = b, probe.along
