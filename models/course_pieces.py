"""A course as what drawing programs have: rational and cubic Béziers, ellipses and polylines."""

import cmath
import math
from typing import NamedTuple

from stream_seg.models.course import Course, part, rise_of, size_of
from stream_seg.models.jit import routine

PARABOLA_BAND = 0.01
"""A conic whose weight is this close to 1 is called a parabola."""
# Programs that draw an arc from its centre often do so in single precision, and go astray on
# a circle or ellipse that is far larger than the piece of it that they draw.
LEAST_SWEEP = 0.01  # radians
LEAST_AXIS_RATIO = 0.01
# A float holds no finer a share of a curve's size.
FINEST_SHARE = 1e-12


class Ellipse(NamedTuple):
    center: complex
    major: complex
    """From the centre to one end of the longer axis."""
    ratio: float
    """The shorter axis over the longer."""


@routine
def even_parameter(course: Course, share: float) -> float:
    """The t at which equal steps of `share`, from 0 to 1, cut pieces of equal weight.

    Equal steps of t itself crowd at the ends of a long ellipse.
    """
    if course.sweep or abs(course.weight - 1) < 1e-9:
        return share
    if course.weight < 1:
        angle = math.acos(course.weight)
        ahead, behind = math.sin(share * angle), math.sin((1 - share) * angle)
    else:
        angle = math.acosh(course.weight)
        ahead, behind = math.sinh(share * angle), math.sinh((1 - share) * angle)
    return ahead / (ahead + behind)


@routine
def piece(course: Course, k: int, count: int) -> Course:
    """The kth of `count` pieces of equal weight."""
    if count == 1:
        return course
    return part(course, even_parameter(course, k / count), even_parameter(course, (k + 1) / count))


@routine
def piece_count(course: Course, least_weight: float) -> int:
    """How many pieces it takes for each to have this weight, which is below 1, or more."""
    angle = abs(course.sweep) / 2 if course.sweep else math.acos(min(course.weight, 1.0))
    return max(1, math.ceil(angle / math.acos(least_weight)))


@routine
def flat_count(course: Course, accuracy: float) -> int:
    """How many pieces it takes for each to be within `accuracy` of its chord."""
    accuracy, w = max(accuracy, FINEST_SHARE * size_of(course)), course.weight
    if course.sweep:
        # A chord across the angle a lies at most r·a²/8 from its arc.
        needed = math.sqrt(abs(course.velocity) / accuracy * abs(course.sweep) / 8)
    else:
        # With w = cos θ, a piece rises by its distance from the centre times 1 − cos(θ/count).
        gap, half_chord = max(abs(1 - w), 1e-15), abs(course.end - course.start) / 2
        half_chord /= 1 if w > 0 else math.sqrt((1 - w) * (1 + w))
        furthest = abs(rise_of(course)) * max(w, 1.0) + gap * half_chord
        whole, share = math.sqrt(gap / 2), math.sqrt(accuracy / max(furthest, accuracy))
        if w < 1:
            needed = math.asin(whole) / math.asin(whole * share)
        else:
            needed = math.asinh(whole) / math.asinh(whole * share)
    return max(math.ceil(needed), piece_count(course, 0.7))


@routine
def control_of(course: Course) -> complex:
    """Where the end tangents meet. Like the two that follow, it needs a weight above zero."""
    return course.middle + rise_of(course) * (1 / course.weight)


@routine
def cubic_of(course: Course) -> tuple[complex, complex]:
    """The inner controls of the cubic with the same ends, end directions and shoulder."""
    control, reach = control_of(course), 4 * course.weight / (3 * (1 + course.weight))
    start, end = course.start, course.end
    return start + (control - start) * reach, end + (control - end) * reach


@routine
def cubic_error(course: Course) -> float:
    """How far it can be from that cubic.

    In barycentric coordinates on start, control and end, the conic is f = τ₁² − 4w²τ₀τ₂ = 0,
    and a point is within |f|·max(1, 1/w²)·|control − M|/2 of it, where M halves the chord.
    On that cubic |f| peaks at w²(w − 1)²/(27(w + 1)²).
    """
    w = course.weight
    return abs(rise_of(course)) * (w - 1) ** 2 * max(w, 1 / w) / (54 * (w + 1))


@routine
def cubic_count(course: Course, accuracy: float) -> int:
    """How many pieces it takes for each to be within `accuracy` of its cubic."""
    accuracy = max(accuracy, FINEST_SHARE * size_of(course))
    count, k = piece_count(course, 0.5), 0
    while k < count:
        if cubic_error(piece(course, k, count)) > accuracy:
            count, k = count + 1 + count // 8, 0
        else:
            k += 1
    return count


@routine
def ellipse_of(course: Course) -> Ellipse:
    """The ellipse that it lies on. The ratio is 0 if there is none, or it is too long to draw."""
    w = course.weight
    if 1 - w <= PARABOLA_BAND:
        return Ellipse(0j, 0j, 0.0)
    # With conjugate semi-diameters u and v the ellipse is u·cos φ + v·sin φ, which is the
    # sum of two circles turning opposite ways. The major axis is where they line up.
    u = rise_of(course) * (1 / (1 - w))
    v = (course.end - course.start) * (0.5 / math.sqrt((1 - w) * (1 + w)))
    (r, angle), (other_r, other_angle) = cmath.polar(u - 1j * v), cmath.polar(u + 1j * v)
    if abs(r - other_r) <= LEAST_AXIS_RATIO * (r + other_r):
        return Ellipse(0j, 0j, 0.0)
    major = cmath.rect((r + other_r) / 2, (angle + other_angle) / 2)
    return Ellipse(course.middle - u, major, abs(r - other_r) / (r + other_r))
