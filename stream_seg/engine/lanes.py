"""The fan's lanes as moves of the search: from nodes into lanes, and from lanes back into links."""

import math
from typing import Annotated

import numpy as np

from stream_seg.engine.check import ending_at
from stream_seg.engine.criterion import allowed_error
from stream_seg.engine.fan import (
    LANES,
    VECTOR,
    ZERO,
    Column,
    Counts,
    Fan,
    add_lane,
    lane_error,
    larger,
    smaller,
    start_lanes,
)
from stream_seg.engine.frontier import Frontier, Node, can_grow, node_at, ring, slots
from stream_seg.engine.intake import Probes
from stream_seg.engine.pieces import UNKNOWN, Link, Piece, load_piece
from stream_seg.engine.records import NOBODY, Index, Record
from stream_seg.engine.rules import Rules
from stream_seg.engine.swing import swung
from stream_seg.engine.turns import Turns, before_any_cusp
from stream_seg.models.curve import CIRCLE, CONIC, LINE, Curve, foot_and_heading
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, left_of, unit

# A tighter arc than this looks like a corner, and the ink there may have one.
GREATEST_CURVATURE = 0.55
LEAST_CURVATURE = 1e-10  # an arc cannot be stored without some
LINES_MISS = 2.0  # tolerances by which a smooth line may miss that probe, and still be tried
SCORE_STEP = 2.0**-14
WORST_SCORE, UNSCORED = np.float32(2**23), np.int32(2**31 - 1)


class Lanes(Record):
    """A level's lanes: its smooth lines, then its smooth arcs, then its arcs from a corner."""

    fan: Fan
    earlier_error: Column
    score: Counts
    """In steps, times LANES, plus the lane."""
    final_error: float
    """What the errors here leave out, since every chain has it."""
    parent: Annotated[list[int], LANES]
    share: Annotated[np.ndarray, LANES]
    """Of the parent's swing."""
    lines: int
    smooth: int
    """Where the lines, and the smooth lanes, end."""
    best: int
    """The lane that gets furthest, or NOBODY."""
    reach: Index


@inlined
def arc_model(rules: Rules) -> int:
    """What an arc is stored as."""
    return CIRCLE if rules.prices[CIRCLE] else CONIC


@inlined
def clear_lanes(lanes: Lanes, probes: Probes, root: Node) -> None:
    """Begin a level. Single precision is enough for what is measured from the root."""
    fan, probe = lanes.fan, probes[root.piece.last]
    fan.count = lanes.lines = lanes.smooth = 0
    fan.zero, fan.origin, fan.zero_along = root.piece.last, probe.at, probe.along
    lanes.best, lanes.reach, lanes.final_error = (
        NOBODY,
        NOBODY,
        root.earlier_error + root.piece.error,
    )


@routine
def add_smooth_lanes(
    lanes: Lanes, tree: Frontier, rules: Rules, probes: Probes, level: int, straight: bool
) -> None:
    """Add lanes across the swing of each of a level's nodes."""
    fan = lanes.fan
    fan.begun, fan.cursor = fan.count, len(probes)
    most, curvature = (rules.line_lanes, 0.0) if straight else (rules.lanes, GREATEST_CURVATURE)
    room = fan.count + min(rules.most_lanes, (LANES - 2 * VECTOR) // 2)
    # A line is of little use unless it gets about as far as the level before did.
    target = probes[tree.furthest[ring(tree.level)]].at
    for slot in slots(tree, level):
        node = node_at(tree, slot)
        if not (node.takes_smooth and can_grow(tree, node)):
            continue
        probe = probes[np.uint64(node.piece.last)]
        count = min(most, 1 + int((node.high - node.low) * rules.lane_density), room - fan.count)
        for place in range(count):
            share = 0.5 + (place - 0.5 * (count - 1)) * rules.lane_spread / count
            start, heading = foot_and_heading(swung(node, share), probe.at)
            if straight and abs(cross(heading, target - start)) > LINES_MISS:
                continue
            lane = add_lane(fan, start, heading, node.piece.last, probe.along, curvature)
            own = node.error_a + share * (node.error_b + share * node.error_c)
            lanes.parent[lane], lanes.share[lane] = slot, share
            lanes.earlier_error[lane] = node.earlier_error - lanes.final_error + own
    lanes.smooth = fan.count


@inlined
def add_corner_lanes(
    lanes: Lanes, probes: Probes, slot: int, node: Node, heading: complex, spread: float, count: int
) -> None:
    """Add arcs that leave a corner at up to `spread` radians to either side of `heading`."""
    for place in range(count):
        direction = heading * unit(complex(1, spread * ((2 * place + 1) / count - 1)))
        lane = add_lane(
            lanes.fan,
            node.piece.end,
            direction,
            node.piece.last,
            probes[node.piece.last].along,
            GREATEST_CURVATURE,
        )
        lanes.parent[lane], lanes.earlier_error[lane] = (
            slot,
            node.earlier_error - lanes.final_error + node.piece.error,
        )


@inlined
def begin_lanes(lanes: Lanes, rules: Rules, straight: bool) -> bool:
    """Ready the lanes that were added last. False if there are none."""
    start_lanes(lanes.fan, allowed_error(rules.tradeoff, 1.0))
    if straight:
        lanes.lines = lanes.smooth = lanes.fan.count
    return lanes.fan.count > lanes.fan.begun


@inlined
def stop_at_cusps(fan: Fan, turns: Turns, probes: Probes) -> None:
    if turns.cusp > fan.earliest:
        for lane in range(np.uint64(fan.begun), np.uint64(fan.count)):
            first, reach = fan.zero + fan.first[lane], fan.zero + fan.reach[lane]
            last = before_any_cusp(turns, first, reach)
            if last < reach:
                fan.reach[lane], fan.along[lane] = (
                    last - fan.zero,
                    probes[last].along - fan.zero_along,
                )


@routine
def furthest_lane(lanes: Lanes) -> tuple[int, int]:
    """Of the lanes that get furthest, the one with least error, and its reach; or NOBODY twice."""
    fan, best = lanes.fan, np.int32(-1)
    for lane in range(np.uint64(fan.count)):
        # A maximum of integers is vectorised, so the ranking and the lane are packed into one.
        error = np.int32(
            smaller(np.float32(LANES - 1), lanes.earlier_error[lane] + fan.error[lane])
        )
        key = np.int32((fan.reach[lane] * LANES + (LANES - 1 - error)) * LANES + np.int32(lane))
        best = max(best, key if fan.reach[lane] > fan.first[lane] else np.int32(-1))
    chosen, reach = int(best) % LANES, fan.zero + int(best) // (LANES * LANES)
    return (chosen, reach) if best >= 0 else (NOBODY, NOBODY)


@routine
def score_lanes(lanes: Lanes, floor: int, goal: float, error_price: float, price: float) -> None:
    """Score the lanes that pass `floor` by their error, and by the ink left up to `goal`."""
    fan, lowest, along = lanes.fan, np.int32(floor - lanes.fan.zero), np.float32(goal)
    per_error, per_shortfall = np.float32(error_price / SCORE_STEP), np.float32(price / SCORE_STEP)
    for lane in range(np.uint64(fan.count)):
        steps = per_error * (lanes.earlier_error[lane] + lane_error(fan, np.uint64(lane)))
        steps = smaller(
            WORST_SCORE, larger(ZERO, steps + per_shortfall * (along - fan.along[lane]))
        )
        counts = (fan.reach[lane] > fan.first[lane]) & (fan.reach[lane] > lowest)
        lanes.score[lane] = (
            np.int32(np.int32(steps) * LANES + np.int32(lane)) if counts else UNSCORED
        )


@inlined
def best_lane(lanes: Lanes) -> tuple[int, float]:
    """The lane with the least score of those not yet made into links, and that score."""
    best = UNSCORED
    for lane in range(np.uint64(lanes.fan.count)):
        best = min(best, lanes.score[lane])
    return int(best) % LANES, int(best) // LANES * SCORE_STEP if best < UNSCORED else math.inf


@routine
def lane_link(lanes: Lanes, lane: int, tree: Frontier, rules: Rules, probes: Probes) -> Link:
    """A lane's piece, unchecked, after its parent's, which is checked and may be unsound.

    Of the lane's curves, it is the one that passes nearest to its last probe.
    """
    fan, place, smooth = lanes.fan, np.uint64(lane), lane < lanes.smooth
    node, last = node_at(tree, lanes.parent[place]), fan.zero + int(fan.reach[place])
    before, lanes.score[place] = load_piece(node.piece), UNSCORED
    start, heading = before.end, unit(complex(fan.heading_x[place], fan.heading_y[place]))
    if smooth:
        curve = swung(node, lanes.share[place])
        start, heading = foot_and_heading(curve, probes[before.last].at)
        before = ending_at(before, curve, probes, start)
    model, curvature, normal = LINE, 0.0, left_of(heading)
    if lane >= lanes.lines:
        offset, model = probes[last].at - start, arc_model(rules)
        curvature = 2 * dot(normal, offset) / max(dot(offset, offset), 1.0)
        curvature = min(float(fan.high[place]), max(float(fan.low[place]), curvature))
        curvature = curvature if abs(curvature) > LEAST_CURVATURE else LEAST_CURVATURE
    curve = Curve(start, 0.0, normal, -curvature / 2, 0j)
    piece = Piece(curve, model, smooth, before.last, last, UNKNOWN, 0, 0.0)
    return Link(lanes.parent[place], before, piece)
