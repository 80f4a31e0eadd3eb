"""A *sweep* follows a chain's way along the ink, and leaves a trail of what is possible there.

At each probe, the trail has the range of the way's one free state that keeps the guarantee, and the
filter that estimates that state: a line's slope, or an arc's curvature.
"""

import math

from stream_seg.engine.check import SHORTEST_CHORD
from stream_seg.engine.drafts import end_draft
from stream_seg.engine.intake import Probe, Probes, last_far
from stream_seg.engine.lanes import (
    FLATTEST,
    RADIUS,
    TIGHTEST,
    Lane,
    aimed_lane,
    arc_to,
    end_beside,
    in_frame,
    is_beyond,
    is_open,
    leave,
    narrowed,
    open_lane,
)
from stream_seg.engine.pieces import Way
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.engine.wedge import followed, open_wedge
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.filters import Lone, error_of, observe_lone
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import LINE
from stream_seg.models.plane import cross, dot, scaled, squared_distance, unit

STEEPEST = 3.0
"""Of a line's slope, in its way's frame."""
STRAIGHT = 1e-9
"""An arc whose chord is within this angle of its heading is a line, as it is in packed ink."""


@inlined
def lone_at(probe: Probe) -> Lone:
    return Lone(probe.information, probe.evidence, probe.squares)


@routine
def sweep(search: Search, probes: Probes, way: Way, stop: int) -> tuple[int, int]:
    """From the draft's start, up to `stop`. Returns the probe before the trail, and its last."""
    joint, start, heading = search.joint, search.draft.start, way.heading
    first, skipped, ink = leave(probes, start, joint.last, joint.past, stop)
    lane = aimed_lane(start, heading, ink, item(probes, way.aim).at)
    wedge, lone, hindmost = open_wedge(start, first), Lone(0.0, 0.0, 0.0), search.rules.hindmost
    stop = min(stop, joint.last + LONGEST_SPAN)
    for here in range(first + 1, stop + 1):
        probe = item(probes, here)
        z, step, skipped = in_frame(lane, probe.at), probe.step - skipped, 0.0
        if way.kind == LINE:
            wedge = followed(wedge, probes, here, RADIUS)
            low, high = _slope(heading, wedge.right), _slope(heading, wedge.left)
            low, high = max(low, -STEEPEST), min(high, STEEPEST)
            lane = Lane(start, heading, low if wedge.last == here else math.inf, high, wedge.behind)
        else:
            lane = narrowed(lane, probe.at, probe.heading, step, hindmost)
        if not is_open(lane):
            return first, here - 1
        lone = observe_lone(lone, z.real if way.kind == LINE else dot(z, z) / 2, z.imag, step)
        probe.low, probe.high, probe.behind = lane.low, lane.high, lane.behind
        probe.information, probe.evidence, probe.squares = lone
    return first, max(first, stop)


@inlined
def _slope(heading: complex, direction: complex) -> float:
    return cross(heading, direction) / max(dot(heading, direction), 1e-9)


@inlined
def state_through(search: Search, way: Way, point: complex) -> float:
    """The state of the line or arc that passes through a point."""
    z = (point - search.draft.start) * way.heading.conjugate()
    return _slope(1 + 0j, z) if way.kind == LINE else 2 * z.imag / dot(z, z)


@inlined
def end_of_state(
    start: complex, way: Way, probe: Probe, state: float
) -> tuple[float, complex, complex]:
    """The curvature, end and last direction of a piece with a state that the trail allows."""
    heading, curvature = way.heading, state if abs(state) > FLATTEST else 0.0
    if way.kind == LINE:
        heading, curvature = way.heading * unit(complex(1.0, state)), 0.0
    end, exit = end_beside(Lane(start, heading, 0.0, 0.0, probe.behind), curvature, probe.at)
    return curvature, end, exit


@routine
def end_on_trail(search: Search, probes: Probes, way: Way, last: int, state: float) -> None:
    """End the draft beside a probe."""
    draft, probe = search.draft, item(probes, last)
    draft.curvature, end, exit = end_of_state(draft.start, way, probe, state)
    draft.heading = exit if way.kind == LINE else way.heading
    end = probe.at if squared_distance(end, probe.at) < 1e-16 else end
    end_draft(search, probes, end, exit, last, 0.0, error_of(lone_at(probe), state))


@routine
def end_at_point(
    search: Search,
    probes: Probes,
    heading: complex,
    end: complex,
    last: int,
    past: float,
    trailed: bool,
) -> bool:
    """End the draft at a given point, which stands for the ink `past` the probe `last`; if it can.

    `trailed` says that a sweep with this heading has left its trail.
    """
    draft, joint = search.draft, search.joint
    start = draft.start
    z = (end - start) * heading.conjugate()
    if dot(z, z) < SHORTEST_CHORD**2:
        return False
    curvature, exit = arc_to(Lane(start, heading, 0.0, 0.0, 0.0), end)
    if abs(z.imag) <= STRAIGHT * z.real:
        curvature, exit = 0.0, unit(end - start)
    first, skipped, ink = leave(probes, start, joint.last, joint.past, last)
    body = last_far(probes, end, first, last)  # the probes after it are all matched to the end
    lane, error = open_lane(start, heading, curvature, curvature, ink), 0.0
    if trailed and body > first:
        probe = item(probes, body)
        if not probe.low <= curvature <= probe.high:
            return False
        lane = Lane(start, heading, curvature, curvature, probe.behind)
        first, skipped, ink, error = body, 0.0, probe.at, error_of(lone_at(probe), curvature)
    if not abs(curvature) <= TIGHTEST or 0 < abs(curvature) < FLATTEST:
        return False
    for here in range(first + 1, body + 2):  # the last of these edges leads to the end
        if here > last and past == 0:
            return False
        probe = item(probes, here)
        step, skipped = (probe.step if here <= last else past) - skipped, 0.0
        if here > body and not (step > 0 and is_beyond(lane, ink, end)):
            return False
        ink = probe.at if here <= last else ink + scaled(probe.heading, step)
        lane = narrowed(lane, ink, probe.heading, step, search.rules.hindmost)
        if not is_open(lane):
            return False
        z = in_frame(lane, ink)
        error += (z.imag - curvature * dot(z, z) / 2) ** 2 * step
    draft.heading, draft.curvature = heading, curvature
    end_draft(search, probes, end, exit, last, past, error)
    return True
