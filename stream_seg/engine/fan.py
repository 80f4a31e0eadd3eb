"""The fan: lines and arcs from many starts at once, each start with its direction given.

From a point and a direction a line has no freedom, and an arc only its curvature κ. In that frame

    F(x, y) = y − κ(x² + y²)/2 = 0

so the circle's filter has one state, and the curvatures that pass a probe are an interval: the
fit needs no linear program. That is cheap enough to try in dozens of *lanes*. They advance
together, in single precision and eight to a vector; whatever is chosen is checked afterwards.
"""

from typing import Annotated, Any

import numpy as np

from stream_seg.engine.horizon import SEEN, Horizon, look_at
from stream_seg.engine.intake import Probe, Probes
from stream_seg.engine.records import Index, Record
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.jit import inlined, routine

LANES = 128
VECTOR = 8
Column = Annotated[np.ndarray, np.float32, LANES]
Counts = Annotated[np.ndarray, np.int32, LANES]
Real = Any
"""Single precision in the fan; double where one curve is followed."""

# A literal would turn the arithmetic into double precision.
ZERO, HALF, ONE, TWO = map(np.float32, (0, 0.5, 1, 2))
RADIUS = np.float32(0.99)
LONGEST_BACKTRACK = ONE
NEVER = -2  # the first probe of a lane that only fills a vector
NO_INFORMATION = np.float32(1e-9)


class Fan(Record):
    x: Column
    """With y, the lane's start, measured from `origin`."""
    y: Column
    heading_x: Column
    heading_y: Column
    first: Counts
    """This and `reach`, the last probe that the lane has passed, count from the probe `zero`."""
    reach: Counts
    along: Column
    """The length of ink from `zero` to the reach."""
    low: Column
    """With `high`, the curvatures that pass every probe so far."""
    high: Column
    backtrack: Column
    curvature: Column
    """The filter's estimate, whose variance is one over `information`."""
    information: Column
    error: Column
    """That of the estimate."""
    allowance: Column
    """The error at which the filter stops."""
    count: int
    begun: int
    """The lanes before this one have stopped."""
    origin: complex
    zero: Index
    zero_along: float
    earliest: Index
    """The first probe of any running lane."""
    cursor: Index
    """The next probe to look at."""


@inlined
def add_lane(
    fan: Fan, start: complex, heading: complex, first: int, along: float, curvature: float
) -> np.uint64:
    """Add a lane whose curve may have up to this curvature."""
    lane, start = np.uint64(fan.count), start - fan.origin
    fan.count, fan.cursor = fan.count + 1, min(fan.cursor, first + 1)
    fan.x[lane], fan.y[lane] = start.real, start.imag
    fan.heading_x[lane], fan.heading_y[lane] = heading.real, heading.imag
    fan.first[lane], fan.high[lane] = first - fan.zero, curvature
    fan.along[lane] = along - fan.zero_along
    return lane


@inlined
def start_lanes(fan: Fan, allowance: float) -> None:
    """Ready the lanes that were added. Some that never run keep the whole loop in vectors."""
    fan.earliest = fan.cursor - 1
    while fan.count % VECTOR:
        fan.first[np.uint64(fan.count)] = NEVER
        fan.count += 1
    for lane in range(np.uint64(fan.begun), np.uint64(fan.count)):
        fan.reach[lane], fan.low[lane] = fan.first[lane], -fan.high[lane]
        fan.backtrack[lane] = fan.curvature[lane] = fan.error[lane] = ZERO
        fan.information[lane], fan.allowance[lane] = NO_INFORMATION, allowance


@inlined
def larger(a: Real, b: Real) -> Real:
    """Unlike `max`, one instruction, since it need not pass on a NaN in b."""
    return b if b > a else a


@inlined
def smaller(a: Real, b: Real) -> Real:
    return b if b < a else a


@inlined
def curvatures(
    low: Real,
    high: Real,
    x: Real,
    y: Real,
    cosine: Real,
    sine: Real,
    step: Real,
) -> tuple[Real, Real]:
    """Those from `low` to `high` that pass an edge, which arrives at (x, y) at this angle."""
    outside = x * x + y * y - RADIUS * RADIUS
    inverse = TWO / outside
    low = larger(low, (y - RADIUS) * inverse if outside > ZERO else low)
    high = smaller(high, (y + RADIUS) * inverse if outside > ZERO else high)
    # An arc bulges furthest from the edge where it runs parallel to it. If that is beside the
    # edge, then κ is bounded by the arc that just touches the limit there.
    side = ONE if y > ZERO else -ONE
    versine, room = ONE - cosine, RADIUS + side * (x * sine - y * cosine)
    touch, end = side * sine * room, (x * cosine + y * sine) * versine
    beside = (touch < end) & (touch > end - step * versine) & (room > ZERO)
    bound = side * versine / room
    low = larger(low, bound if beside & (side > ZERO) else low)
    high = smaller(high, bound if beside & (side < ZERO) else high)
    return low, high


@inlined
def _advance(fan: Fan, probe: Probe, mean_square: float) -> bool:
    """Show the lanes the probe at the cursor. False if all have stopped."""
    at, previous = probe.at - fan.origin, np.int32(fan.cursor - 1 - fan.zero)
    at_x, at_y = np.float32(at.real), np.float32(at.imag)
    edge_x, edge_y = np.float32(probe.heading.real), np.float32(probe.heading.imag)
    step, allowed = np.float32(probe.step), np.float32(probe.step * mean_square)
    running = np.int32(0)
    # Adding this keeps stores from being compiled as masked ones, which some processors do slowly.
    nothing = step - step
    for lane in range(np.uint64(fan.begun), np.uint64(fan.count)):
        u, v = fan.heading_x[lane], fan.heading_y[lane]
        dx, dy = at_x - fan.x[lane], at_y - fan.y[lane]
        x, y = dx * u + dy * v, dy * u - dx * v
        cosine, sine = edge_x * u + edge_y * v, edge_y * u - edge_x * v
        low, high = curvatures(fan.low[lane], fan.high[lane], x, y, cosine, sine, step)
        ahead = cosine + HALF * (low + high) * (x * sine - y * cosine)
        backtrack = larger(ZERO, fan.backtrack[lane] - step * ahead)
        H = HALF * (x * x + y * y)
        information = fan.information[lane] + step * H * H
        innovation = y - fan.curvature[lane] * H
        gain = step * innovation / information
        error = fan.error[lane] + gain * innovation * fan.information[lane]
        passes = (fan.reach[lane] == previous) & (low <= high)
        passes &= ((backtrack < LONGEST_BACKTRACK) | (H <= HALF)) & (
            error <= fan.allowance[lane] + allowed
        )
        fan.low[lane] = (low if passes else fan.low[lane]) + nothing
        fan.high[lane] = (high if passes else fan.high[lane]) + nothing
        fan.information[lane] = (information if passes else fan.information[lane]) + nothing
        fan.error[lane] = (error if passes else fan.error[lane]) + nothing
        fan.reach[lane] = reach = np.int32(fan.reach[lane] + np.int32(passes))
        fan.along[lane] += step if passes else ZERO
        fan.backtrack[lane] = backtrack if passes & (H > HALF) else ZERO
        fan.curvature[lane] += gain * H if passes else ZERO
        fan.allowance[lane] += allowed if passes else ZERO
        running = np.int32(running | np.int32(reach > previous))
    return running != 0


@routine
def run_fan(fan: Fan, mean_square: float, probes: Probes, horizon: Horizon) -> int:
    """Advance the lanes until all have stopped, or `look_at` holds them up."""
    while fan.cursor - fan.earliest <= LONGEST_SPAN:
        sight = look_at(horizon, probes, fan.cursor)
        if sight != SEEN:
            return sight
        if not _advance(fan, probes[np.uint64(fan.cursor)], mean_square):
            break
        fan.cursor += 1
    return SEEN


@inlined
def lane_error(fan: Fan, lane: np.uint64) -> Real:
    """The lane's error at the allowed curvature that is nearest to the filter's."""
    estimate = fan.curvature[lane]
    miss = smaller(fan.high[lane], larger(fan.low[lane], estimate)) - estimate
    return fan.error[lane] + miss * miss * fan.information[lane]
