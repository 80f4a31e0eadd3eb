"""The pieces that could come next in a chain: they end on the grid, near the ink.

Lengths are in tolerances. The tests here are quick ones, made at the probes alone. A piece that
the search goes on to use gets the engine's check first.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.codec.standin_coder import bit_length
from stream_seg.codec.standin_ink_check import CUSP, GENTLE, LIMIT, PEAK, SHARP
from stream_seg.codec.standin_pieces import (
    ARC,
    BULGE,
    LINE,
    RING_DIGITS,
    TANGENT,
    ring_of,
)
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.plane import cross, dot, norm, scaled, squared_distance, unit

Record = Any

SMOOTHLY, SHARPLY = range(2)
"""The two ways to leave a joint."""
NEAR = LIMIT * LIMIT
MOST_KEPT = 24
MOST_MISSES = 2
"""Pieces from a corner are tried ever longer, until this many lengths in a row fail."""
LONGEST_SPAN = 4096
"""In probes."""
BEHIND, GREATEST_RISE = 2.0, 1.5
"""These keep an arc to little over half a turn, since the quick tests cannot count laps."""
WORK_AN_OFFER = 10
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
        ("work", int),  # so far, in probes looked at
        ("least_bend", int),  # at which a corner may stand, when thorough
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


class Edge(NamedTuple):
    """Of the ink, from a to b, in steps of the grid from a joint."""

    a: complex
    b: complex
    along: float
    length: float
    first: int


class Fan(NamedTuple):
    """The pieces that may leave a joint. Smooth ones have half curvatures in this range."""

    way: int
    low: float
    high: float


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
    back, low, high, reach = heading.conjugate(), -1.0, 1.0, foot.along
    k, end = foot.edge + 1, min(foot.edge + LONGEST_SPAN, survey.probes)
    while k < end:
        probe, room, k = probes[np.uint64(k)], high - low, k + 1
        z = (probe.at - at) * back
        low, high = _narrowed(z, low, high)
        if low > high:
            reach += (probe.along - reach) * room / (room + low - high)
            break
        if z.real < -BEHIND:
            break
        reach = probe.along
        if probe.bend == CUSP or k == end:  # of those that get there, the best has most room
            reach += (high - low) / (1 + high - low)
            break
    survey.work += k - foot.edge + WORK_AN_OFFER
    return reach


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
            allowed = (
                foot.bend >= (survey.least_bend if survey.thorough else SHARP)
                or reach - foot.along < survey.freedom
            )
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
    guess = (
        guess
        if abs(guess) * BULGE < GREATEST_RISE * ring and dot(turn, turn) > 4 and middle > joint.edge
        else 0.0
    )
    bulge, before = 0 if abs(guess) < 1.5 else int(np.rint(guess)), 0
    for _ in range(3):
        half = complex(ring, BULGE * bulge)
        survey.work += foot.edge - joint.edge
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
    survey: Record, probes: np.ndarray, joint: Record, step: complex, foot: Foot, fan: Fan
) -> bool:
    if fan.way == SHARPLY:
        return _from_corner(survey, probes, joint, step, foot)
    across, squared = cross(joint.heading, step), dot(step, step)
    if not fan.low * squared * survey.grid <= across <= fan.high * squared * survey.grid:
        return False
    heading = scaled(step * step * joint.heading.conjugate(), 1 / squared)
    _offer(survey, probes, joint.cell + step, heading, foot, variable(TANGENT), variable(0))
    return True


@inlined
def _try_crossing(
    survey: Record, probes: np.ndarray, joint: Record, edge: Edge, z: complex, ring: int, fan: Fan
) -> bool:
    """Try the two points of a ring on either side of z, where an edge crosses it."""
    upright, found, run = abs(z.real) >= abs(z.imag), False, edge.b - edge.a
    if upright:
        step, beside = complex(math.copysign(ring, z.real), np.floor(z.imag)), 1j
    else:
        step, beside = complex(np.floor(z.real), math.copysign(ring, z.imag)), 1 + 0j
    for _ in range(2):
        share = min(max(dot(step - edge.a, run) / dot(run, run), 0.0), 0.999)
        foot, at = edge.a + scaled(run, share), position(survey, joint.cell + step)
        foot = position(survey, joint.cell + foot)
        if squared_distance(at, foot) < NEAR and (share or edge.first > joint.edge):
            close = probes[np.uint64(edge.first + (share > 0.5))]
            bend = min(close.bend, SHARP) if squared_distance(close.at, at) < NEAR else GENTLE
            place = Foot(foot, edge.along + share * edge.length, edge.first, bend)
            found |= _try(survey, probes, joint, step, place, fan)
        step += beside
    return found


@inlined
def _try_probe(
    survey: Record, probes: np.ndarray, joint: Record, k: int, z: complex, fan: Fan
) -> bool:
    """Try every point of the grid that is near a probe, which is at z."""
    foot, room = Foot(probes[k].at, probes[k].along, k, probes[k].bend), LIMIT / survey.grid
    closing, found = survey.closed and k == survey.probes - 1, False
    for x in range(math.ceil(z.real - room), math.floor(z.real + room) + 1):
        for y in range(math.ceil(z.imag - room), math.floor(z.imag + room) + 1):
            step = complex(x, y)
            fits = joint.cell == -step if closing else squared_distance(step, z) < room * room
            if fits and step:
                found |= _try(survey, probes, joint, step, foot, fan)
    return found


@inlined
def _rings_around(survey: Record, distance: float) -> tuple[int, int]:
    """The loose rings inside and outside a point. When thorough, there are twice as many."""
    whole = int(distance)
    dropped = max(bit_length(whole) - RING_DIGITS - survey.thorough, 0)
    return whole >> dropped << dropped, (whole >> dropped) + 1 << dropped


@routine
def find_successors(
    survey: Record, probes: np.ndarray, joint: Record, way: int, beyond: float
) -> None:
    """Keep the best of the joints that one piece can get to, further along than `beyond`.

    They are sought where the ink crosses a loose ring, and where it is sharpest.
    """
    survey.kept[0] = survey.kept[1] = 0
    sought, horizon = (survey.least_bend, survey.horizon) if survey.thorough else (PEAK, math.inf)
    most_misses = math.inf if way == SMOOTHLY else MOST_MISSES * (1 + 2 * survey.thorough)
    start, back, steps = position(survey, joint.cell), joint.heading.conjugate(), 1 / survey.grid
    a, along, low, high = scaled(joint.foot - start, steps), joint.along, -1.0, 1.0
    misses = inner = outer = 0
    for k in range(joint.edge + 1, min(joint.edge + LONGEST_SPAN, survey.probes)):
        probe, fan = probes[np.uint64(k)], Fan(way, low, high)
        b, length = scaled(probe.at - start, steps), probe.along - along
        far = ring_of(b.real, b.imag)
        if probe.along > beyond and not inner <= far < outer:
            near, (inner, outer) = ring_of(a.real, a.imag), _rings_around(survey, far)
            edge, ring = Edge(a, b, along, length, k - 1), _rings_around(survey, min(near, far))[1]
            while ring <= max(near, far):
                share = (ring - near) / (far - near)
                if along + share * length > beyond:
                    z = a + scaled(b - a, share)
                    found = _try_crossing(survey, probes, joint, edge, z, ring, fan)
                    misses = 0 if found else misses + 1
                ring = _rings_around(survey, float(ring))[1]
        if probe.bend == CUSP or (probe.bend >= sought and probe.along > beyond):
            misses = 0 if _try_probe(survey, probes, joint, k, b, fan) else misses + 1
        if way == SMOOTHLY:
            z = (probe.at - start) * back
            low, high = _narrowed(z, low, high) if z.real >= -BEHIND else (1.0, 0.0)
        if probe.bend == CUSP or low > high or misses >= most_misses or probe.along > horizon:
            break
        a, along = b, probe.along
