"""The edge of the ink that a round pen of varying width leaves along a chain.

The outline runs up one side of the stroke and back down the other. Wherever the side's direction
from the centre line jumps (at a corner, an end, or a change in the taper) it follows the pen's own
circle, on the inner side too. Such a curve winds round a point once for each time that the pen
passed over it, so filling by the non-zero rule gives exactly the ink, with no need to untangle it.
"""

import math

import numpy as np

from stream_seg.adapters.writers.pictures.steps import CUBIC, MOVE, NONE, add
from stream_seg.models.course import Course, course_of, direction_at, part, rescaled
from stream_seg.models.course_measures import length_of, parameter_at
from stream_seg.models.course_pieces import cubic_of
from stream_seg.models.jit import kernel, routine

SPAN = np.dtype(
    [
        ("points", complex, (4,)),  # a cubic Bézier curve
        ("radii", float, (2,)),
        ("headings", float, (2,)),  # in radians, counted on through whole turns
        ("length", float),
    ]
)
"""A short stretch of centre line, along which the pen's radius changes evenly."""

# A span turns by no more than this, and has a weight in this range, unless it is this small a
# share of its segment.
MOST_TURN, LEAST_WEIGHT, MOST_WEIGHT, LEAST_SHARE = 0.7, 0.9, 1.2, 1e-4
# A jump of the side by a smaller angle than this, and a smaller share of the span, is not drawn.
SLIGHT = 0.1


@kernel(nogil=True)
def spans_of(
    spans: np.ndarray, paths: np.ndarray, rows: np.ndarray, knots: np.ndarray, bounds: np.ndarray
) -> int:
    """Fill `spans` for the outlined paths, and note each one's range of them as its steps.

    Row r has the knots of width from `bounds[r]` up to `bounds[r + 1]`.
    """
    at = NONE
    for path in paths:
        if not path["outlined"]:
            continue
        path["steps"][0], scale = at, 0.5 / path["grid"]
        radius, heading = knots[bounds[path["rows"][0]]]["value"] * scale, 0.0
        for row in range(path["rows"][0], path["rows"][1]):
            course = rescaled(course_of(rows[row]), path["origin"], path["grid"])
            length, t, u = length_of(course), 0.0, 0.0
            for k in range(bounds[row], bounds[row + 1] + 1):
                next_u, next_radius = 1.0, radius  # past its last knot, the width holds
                if k < bounds[row + 1]:
                    next_u, next_radius = knots[k]["u"], max(knots[k]["value"], 0.0) * scale
                if next_u > u or next_radius != radius:
                    next_t = 1.0 if next_u >= 1 else max(parameter_at(course, next_u * length), t)
                    radii, reach = (radius, next_radius), (next_u - u) * length
                    at, heading = _cut(spans, at, course, t, next_t, radii, reach, heading)
                    t, u, radius = next_t, next_u, next_radius
        path["steps"][1] = at
    return at


@routine
def _turned(heading: float, direction: complex) -> float:
    """The heading of a direction, reached from this one by the shorter way."""
    turn = math.atan2(direction.imag, direction.real) - heading if direction != 0 else 0.0
    return heading + turn - math.tau * np.rint(turn / math.tau)


@routine
def _cut(
    spans: np.ndarray,
    at: int,
    course: Course,
    t: float,
    end: float,
    radii: tuple[float, float],
    length: float,
    heading: float,
) -> tuple[int, float]:
    """Add the spans from one knot to the next. Returns their count so far, and the heading."""
    radius, stride = radii[0], end - t
    heading = _turned(heading, direction_at(course, t))
    while True:
        ahead = end if t + stride >= end - LEAST_SHARE / 4 else t + stride
        bow, arriving = part(course, t, ahead), _turned(heading, direction_at(course, ahead))
        # The weight of an arc of two whole turns is 1 again.
        gentle = max(abs(arriving - heading), abs(bow.sweep)) <= MOST_TURN
        if not (gentle and LEAST_WEIGHT <= bow.weight <= MOST_WEIGHT) and stride > LEAST_SHARE:
            stride /= 2
            continue
        reach = length if ahead == end else min(length_of(bow), length)
        next_radius = radius + (radii[1] - radius) * (reach / length if reach < length else 1.0)
        if at < len(spans):
            span, (first, second) = spans[at], cubic_of(bow)
            points = span["points"]
            points[0], points[1], points[2], points[3] = bow.start, first, second, bow.end
            span["radii"][0], span["radii"][1] = radius, next_radius
            span["headings"][0], span["headings"][1], span["length"] = heading, arriving, reach
        at += 1
        if ahead == end:
            return at, arriving
        t, heading, radius = ahead, arriving, next_radius
        stride, length = 2 * stride, length - reach


@kernel(nogil=True)
def outlines(steps: np.ndarray, paths: np.ndarray, spans: np.ndarray, ranges: np.ndarray) -> int:
    """Fill `steps` for the outlined paths, which have these ranges of spans."""
    at = NONE
    for number in range(len(paths)):
        if not paths[number]["outlined"]:
            continue
        paths[number]["steps"][0] = at
        first, count = ranges[number, 0], ranges[number, 1] - ranges[number, 0]
        side = 0.0  # the angle, at the centre line, of the point that the outline has reached
        for k in range(2 * count + 1):
            back = count <= k < 2 * count
            span = spans[first + (2 * count - 1 - k if back else k % count)]
            i, j = (1, 0) if back else (0, 1)
            p, r0, r1 = span["points"], span["radii"][i], span["radii"][j]
            points = (p[3], p[2], p[1], p[0]) if back else (p[0], p[1], p[2], p[3])
            # Where the pen widens, the side touches its circle further back.
            slope = min(max((r1 - r0) / (span["length"] + 1e-9), -1.0), 1.0)
            offset = math.acos(-slope) - math.pi * (k // count)
            leaving, arriving = span["headings"][i] + offset, span["headings"][j] + offset
            jump = leaving - side
            if k == 0:
                at = add(steps, at, MOVE, points[0] + r0 * _spoke(leaving), 0j, 0j)
            elif abs(jump) > SLIGHT or r0 * abs(jump) > SLIGHT * span["length"]:
                quarters = math.ceil(abs(jump) / 1.6)
                centre = (points[0], points[0], points[0], points[0])
                for n in range(quarters):
                    angle = side + jump * n / quarters
                    at = _side(steps, at, centre, r0, r0, angle, angle + jump / quarters)
            if k < 2 * count:
                at, side = _side(steps, at, points, r0, r1, leaving, arriving), arriving
        paths[number]["steps"][1] = at
    return at


@routine
def _spoke(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@routine
def _side(
    steps: np.ndarray,
    at: int,
    points: tuple[complex, complex, complex, complex],
    r0: float,
    r1: float,
    leaving: float,
    arriving: float,
) -> int:
    """Add the sum of a centre line's cubic and the cubic of a spoke that turns and grows."""
    a, b, reach = _spoke(leaving), _spoke(arriving), 4 / 3 * math.tan((arriving - leaving) / 4)
    first = points[1] + a * complex(r0 + (r1 - r0) / 3, r0 * reach)
    second = points[2] + b * complex(r1 - (r1 - r0) / 3, -r1 * reach)
    return add(steps, at, CUBIC, points[3] + b * r1, first, second)
