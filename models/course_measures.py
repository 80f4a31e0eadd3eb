"""A course's length and turning, and its nearest point to another."""

import math

from stream_seg.models.course import (
    Course,
    conic_motion_at,
    is_straight,
    rescaled,
    rise_of,
    size_of,
)
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, norm

# Four Gauss points, each a place and a weight, measure a stride of so many radians to a millionth.
STRIDE = 0.5
GAUSS = (
    (0.0694318442029737, 0.1739274225687269),
    (0.3300094782075719, 0.3260725774312731),
    (0.6699905217924281, 0.3260725774312731),
    (0.9305681557970263, 0.1739274225687269),
)
# Strides shrink towards the tip of a conic that is folded flat, and this steps over it.
LEAST_STRIDE = 1e-9
EXACT = 1e-28  # a squared distance that is only rounding, for a course of size one


@routine
def _normalised(course: Course) -> tuple[Course, float]:
    """In units of its own size, from its start, so that no square overflows; and that size."""
    size = size_of(course) or 1.0
    return rescaled(course, course.start, size), size


@inlined
def stride(
    course: Course, t: float, velocity: complex, acceleration: complex, angle: float
) -> float:
    """A conic's next t, by which its velocity has changed by about `angle` of itself."""
    rate = dot(acceleration, acceleration) / (dot(velocity, velocity) + 1e-300)
    # It also changes quickly near the poles of its formula.
    k = (1 - course.weight) / (1 + course.weight)
    divisor = 1 + k * (2 * t - 1) ** 2
    rate = max(rate, 8 * abs(k) / (divisor * min(divisor, 1.0)))
    return min(t + max(angle / math.sqrt(rate + 1e-9), LEAST_STRIDE), 1.0)


@routine
def length_between(course: Course, t0: float, t1: float) -> float:
    """Of a conic, within one stride."""
    total = 0.0
    for node, weight in GAUSS:
        total += weight * norm(conic_motion_at(course, t0 + node * (t1 - t0))[1])
    return total * (t1 - t0)


@routine
def _walk(course: Course, most: float) -> tuple[float, float, float]:
    """Stride along until the next stride would pass the length `most`.

    Returns the length so far, t, and the t at the end of that next stride.
    """
    length = t = 0.0
    while t < 1:
        _, velocity, acceleration = conic_motion_at(course, t)
        ahead = stride(course, t, velocity, acceleration, STRIDE)
        further = length + length_between(course, t, ahead)
        if further > most:
            return length, t, ahead
        length, t = further, ahead
    return length, t, t


@routine
def length_of(course: Course) -> float:
    """Accurate to about a millionth."""
    if course.sweep:
        return abs(course.velocity)
    if is_straight(course):
        return abs(course.end - course.start)
    course, size = _normalised(course)
    return _walk(course, math.inf)[0] * size


@routine
def parameter_at(course: Course, length: float) -> float:
    """The t at this length from the start."""
    if course.sweep or is_straight(course):
        return min(length / (length_of(course) or 1.0), 1.0)
    course, size = _normalised(course)
    before, low, high = _walk(course, length / size)
    t = low
    for _ in range(4):
        short = length / size - before - length_between(course, low, t)
        t = min(max(t + short / (norm(conic_motion_at(course, t)[1]) + 1e-300), low), high)
    return t


@routine
def turning_of(course: Course) -> float:
    """The angle that its direction turns through, positive from +x towards +y."""
    if course.sweep or is_straight(course):
        return course.sweep
    # The tangents at the ends are wh ± (1 + w)r, and the tangent at the shoulder is h.
    course, _ = _normalised(course)
    half_chord, rise = course.end * 0.5, rise_of(course) * (1 + course.weight)
    across, along = cross(rise, half_chord), dot(rise, half_chord)
    ahead = course.weight * dot(half_chord, half_chord)
    return math.atan2(across, ahead + along) + math.atan2(across, ahead - along)


@routine
def nearest(course: Course, point: complex) -> tuple[float, float]:
    """The t of its nearest point, and the distance."""
    size = max(size_of(course), abs(point - course.start)) or 1.0
    course, point = rescaled(course, course.start, size), (point - course.start) * (1 / size)
    if course.sweep:
        spoke, distance = beside_arc(course, point)
        t = 0.5 + math.atan2(spoke.imag, spoke.real) / course.sweep
        t, distance = (t, distance) if 0 <= t <= 1 else _nearer_end(course, point)
    elif is_straight(course):
        t, distance = _nearest_on_line(course, point)
    else:
        t, distance = _nearest_on_conic(course, point, 0.0)
    return t, distance * size


@inlined
def distance_from(course: Course, point: complex, enough: float) -> float:
    """`nearest`'s distance, or any below `enough`, in units of about the course's size."""
    if course.sweep:
        spoke, distance = beside_arc(course, point)
        half = abs(course.sweep) / 2
        beside = half >= math.pi or abs(spoke.imag) * course.weight <= spoke.real * math.sin(half)
        return distance if beside else _nearer_end(course, point)[1]
    if is_straight(course):
        return _nearest_on_line(course, point)[1]
    return _nearest_on_conic(course, point, enough)[1]


@inlined
def _nearer_end(course: Course, point: complex) -> tuple[float, float]:
    from_start, from_end = norm(point - course.start), norm(point - course.end)
    return (0.0, from_start) if from_start <= from_end else (1.0, from_end)


@inlined
def _nearest_on_line(course: Course, point: complex) -> tuple[float, float]:
    chord = course.end - course.start
    t = min(max(dot(point - course.start, chord) * (1 / (dot(chord, chord) + 1e-300)), 0.0), 1.0)
    return t, norm(point - course.start - chord * t)


@inlined
def beside_arc(course: Course, point: complex) -> tuple[complex, float]:
    """The point's spoke over the middle's, and its distance from the whole circle."""
    slowness = 1 / norm(course.velocity)
    seen = (point - course.middle) * (course.velocity.conjugate() * slowness)
    curvature = course.sweep * slowness
    spoke = complex(1 - curvature * seen.imag, curvature * seen.real)
    return spoke, abs(curvature * dot(seen, seen) - 2 * seen.imag) / (1 + norm(spoke))


@inlined
def descend(
    course: Course, point: complex, t: float, low: float, high: float, slack: float
) -> tuple[float, float]:
    """A least distance between `low` and `high`, by Newton's method or else by halving.

    Its square may be too large by `slack`, and by a millionth.
    """
    for _ in range(60):
        at, velocity, acceleration = conic_motion_at(course, t)
        away = at - point
        slope, distance2 = dot(away, velocity), dot(away, away)
        low, high = (t, high) if slope < 0 else (low, t)
        bend = dot(velocity, velocity) + dot(away, acceleration)
        if low == 1 or high == 0 or slope * slope < bend * (1e-6 * distance2 + slack):
            break
        ahead = min(max(t - slope / bend, 0.0), 1.0) if bend > 0 else t
        t = ahead if low < ahead < high else min(max((low + high) / 2, 0.0), 1.0)
    return t, math.sqrt(distance2)


@inlined
def _nearest_on_conic(course: Course, point: complex, enough: float) -> tuple[float, float]:
    w, half_chord, rise = course.weight, (course.end - course.start) * 0.5, rise_of(course)
    seen, area = point - course.middle, cross(half_chord, rise)
    # For a point on the conic, this is its very x.
    x = cross(seen, rise) * (1 + w) / (2 * area + (1 - w) * cross(half_chord, seen) or 1.0)
    t = min(max(0.5 + x / 2, 0.0), 1.0)
    distance = norm(conic_motion_at(course, t)[0] - point)
    if distance < enough:
        return t, distance
    t, distance = descend(course, point, t, -1.0, 2.0, EXACT)
    # The whole conic's tightest radius. A smaller disc meets it in one stretch at most, so that
    # a least distance below this is the least of all.
    spread = (1 - w) * dot(half_chord, half_chord) + (1 + w) * dot(rise, rise)
    spread += math.sqrt(max(spread * spread - 4 * (1 - w * w) * area * area, 0.0))
    tightest = 2 * area * area * math.sqrt(2 * (1 + w) / (spread**3 + 1e-300))
    if w < 0 and (t == 0 or t == 1):  # that stretch may bridge the gap between its ends
        tightest = 0.0
    return (t, distance) if distance < max(tightest, enough) else _search(course, point)


@routine
def _search(course: Course, point: complex) -> tuple[float, float]:
    """Try each stride in which the distance stops falling."""
    best_t, least = _nearer_end(course, point)
    t, before, falling = 0.0, 0.0, False
    while True:
        at, velocity, acceleration = conic_motion_at(course, t)
        rising = dot(at - point, velocity) > 0
        if falling and rising:
            found, distance = descend(course, point, (before + t) / 2, before, t, EXACT)
            best_t, least = (found, distance) if distance < least else (best_t, least)
        if t == 1:
            return best_t, least
        before, falling, t = t, not rising, stride(course, t, velocity, acceleration, STRIDE / 2)
