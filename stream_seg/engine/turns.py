"""Where the ink is sharp, where it has a cusp, and where it is too rough to follow smoothly.

The ink's turn at a probe is the angle between its *arms*: the chords to the points three
tolerances away on each side. A probe's `sharpness` is 1 − cos of that.
"""

import math

import numpy as np

from stream_seg.engine.intake import Probe, Probes, ink_between
from stream_seg.engine.records import NOBODY, Index, Record, copy
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.plane import dot, norm, scaled, squared_distance

ARM = 3.0
SHARP = 1 - math.cos(math.radians(40.5))
CUSP = 1 - math.cos(math.radians(119))
# A pointed turn keeps this share of its sharpness between shorter arms; a round one loses more.
SHORT_ARM, POINTED = 1.4, 0.7
# An arm that the stroke's ends, a resting pen or the horizon cut short leaves the turn unknown.
# Such a place may have a corner, unless what there is of its arms is blunt.
LONGEST_ARM = 1024
# Denser probes than this are not judged, and count as blunt.
SPACING = 0.71
# Sharp probes this close along the ink belong to one corner.
SAME_CORNER = 1.9
# Roughness is a running mean, over about ten probes, of edges' lengths times their angles.
ROUGHNESS_GAIN = 0.1
STEADY_WEIGHT, ZIGZAG_WEIGHT, SHARP_TURNS_TROUBLE = 0.25, 0.8, 0.3


class Turns(Record):
    cursor: Index
    """The next probe to judge."""
    judged: int
    newest: Index
    """The last that was not skipped, which is also kept in `probe`."""
    probe: Probe
    rising: bool
    """Whether it was sharper than the one before."""
    roughness: float
    turn: float
    """The sine of the angle between its edges."""
    cusp: Index
    cusp_start: Index
    """A piece that starts here or later is at that cusp already, and may run on past it."""
    earlier_cusp: Index
    earlier_cusp_start: Index
    cusp_along: float


@inlined
def open_turns(turns: Turns, probes: Probes) -> None:
    turns.cursor, turns.judged, turns.rising, turns.roughness = 1, 0, False, 0.0
    turns.turn = 0.0
    turns.newest = turns.cusp = turns.earlier_cusp = turns.cusp_start = turns.earlier_cusp_start = 0
    probes[0].sharpness = probes[0].roughness = 0.0
    turns.cusp_along = probes[0].along
    copy(turns.probe, probes[0])


@inlined
def arm_end(probes: Probes, probe: int, direction: int, bound: int, arm: float = ARM) -> int:
    """The first probe that is an arm away, going in this direction; or one past `bound`."""
    at, end = probes[np.uint64(probe)].at, probe + direction
    while end != bound + direction and squared_distance(probes[np.uint64(end)].at, at) < arm * arm:
        end += direction
    return end


@inlined
def _arm(probes: Probes, probe: int, end: int, within: int, arm: float) -> complex:
    """An arm's direction, given the probes that it ends between."""
    at = probes[np.uint64(probe)].at
    near, far = probes[np.uint64(within)].at - at, probes[np.uint64(end)].at - at
    if near == 0:
        return far
    return scaled(near, norm(far) - arm) + scaled(far, arm - norm(near))


@inlined
def sharpness_between(
    probes: Probes, probe: int, behind: int, ahead: int, arm: float = ARM
) -> float:
    """Of a probe whose arms end thus."""
    back = _arm(probes, probe, behind, behind + 1, arm)
    forth = _arm(probes, probe, ahead, ahead - 1, arm)
    return 1 + dot(back, forth) / math.sqrt(dot(back, back) * dot(forth, forth))


@routine
def is_pointed(probes: Probes, probe: int, behind: int, ahead: int, sharpness: float) -> bool:
    """Whether a sharp turn is made at one point, and is not a small round one."""
    if sharpness > CUSP:
        return True
    behind = arm_end(probes, probe, variable(-1), behind, SHORT_ARM)
    ahead = arm_end(probes, probe, variable(1), ahead, SHORT_ARM)
    return sharpness_between(probes, probe, behind, ahead, SHORT_ARM) >= POINTED * sharpness


@inlined
def skip_dense(turns: Turns, probes: Probes) -> bool:
    """Pass over the next probe if it is too close to the last that was judged."""
    probe = probes[np.uint64(turns.cursor)]
    if squared_distance(probe.at, turns.probe.at) >= SPACING * SPACING:
        return False
    probe.sharpness, probe.pointed, probe.roughness = 0.0, False, turns.roughness
    turns.cursor += 1
    return True


@inlined
def _note_roughness(turns: Turns, probe: Probe, following: Probe) -> None:
    """Arcs follow long edges that turn steadily, but not those that zigzag."""
    turned = following.heading * probe.heading.conjugate()
    trouble, turn = SHARP_TURNS_TROUBLE, 0.0
    if turned.real > 1 - SHARP:
        turn = turned.imag
        trouble = STEADY_WEIGHT * abs(turn) + ZIGZAG_WEIGHT * abs(turn - turns.turn)
    length = 2 * probe.step * following.step / (probe.step + following.step)
    turns.turn, turns.judged = turn, turns.judged + 1
    turns.roughness += max(ROUGHNESS_GAIN, 1 / turns.judged) * (trouble * length - turns.roughness)


@inlined
def _turns_between(probes: Probes, probe: int, behind: int, ahead: int) -> bool:
    """Whether ink with an arm cut short may be sharp. It may if it is too short to tell."""
    back, forth = probes[behind].at - probes[probe].at, probes[ahead].at - probes[probe].at
    lengths = norm(back), norm(forth)
    return min(lengths) < SPACING or dot(back, forth) >= (SHARP - 1) * lengths[0] * lengths[1]


@inlined
def _note_cusp(turns: Turns, probes: Probes, earliest: int) -> None:
    turns.earlier_cusp, turns.earlier_cusp_start = turns.cusp, turns.cusp_start
    turns.cusp, turns.cusp_along, start = turns.newest, turns.probe.along, turns.newest
    while start > earliest and turns.cusp_along - probes[start - 1].along < SAME_CORNER:
        start -= 1
    turns.cusp_start = start


@inlined
def judge(turns: Turns, probes: Probes, earliest: int, ahead: int, is_known: bool) -> None:
    """Judge the next probe, whose forward arm ends at `ahead`, or if not known is cut short."""
    here, sharpness = turns.cursor, SHARP
    probe, earliest = probes[np.uint64(here)], max(earliest, here - LONGEST_ARM)
    behind = arm_end(probes, here, variable(-1), earliest, ARM)
    if is_known and behind >= earliest:
        sharpness = sharpness_between(probes, here, behind, ahead, ARM)
        pointed = sharpness >= SHARP and is_pointed(probes, here, behind, ahead, sharpness)
    else:
        pointed = _turns_between(probes, here, max(behind, earliest), ahead)
    if is_known:
        _note_roughness(turns, probe, probes[np.uint64(here + 1)])
    peak = turns.probe.sharpness
    is_past_cusp = turns.rising and peak > CUSP and sharpness <= peak
    if is_past_cusp and turns.probe.along - turns.cusp_along > SAME_CORNER:
        _note_cusp(turns, probes, earliest)
    probe.sharpness, probe.pointed, probe.roughness = sharpness, pointed, turns.roughness
    turns.rising, turns.newest, turns.cursor = sharpness > peak, here, here + 1
    copy(turns.probe, probe)


@inlined
def before_any_cusp(turns: Turns, first: int, last: int) -> int:
    """How far towards `last` a piece may run."""
    if first < turns.earlier_cusp_start:
        return min(turns.earlier_cusp, last)
    return min(turns.cusp, last) if first < turns.cusp_start else last


@routine
def furthest_corner(probes: Probes, cornered: int, first: int, last: int) -> int:
    """The sharpest probe of the last corner after `first`, if it betters `cornered`; or NOBODY."""
    best = latest = max(cornered, first)
    peak = probes[np.uint64(best)].sharpness if best == cornered else 0.0
    for here in range(best + 1, last + 1):
        sharpness = probes[np.uint64(here)].sharpness
        if probes[np.uint64(here)].pointed:
            if sharpness >= peak or ink_between(probes, latest, here) > SAME_CORNER:
                best, peak = here, sharpness
            latest = here
    return best if best > max(cornered, first) else NOBODY
