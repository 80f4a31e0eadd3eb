"""Where along the curve each sample lies. Lengths are in tolerances.

A curve of any kind is laid out as *bends*: short arcs, on which it is easy to tell what lies near
a point. A *stay* is a sample and its repeats. It may stand for the first stretch near it that the
pen has not left behind. The guarantee says that there is one, however often the curve passes.
"""

import math

import numpy as np

from stream_seg.ink.rows import GRID
from stream_seg.models.course import Course, motion_at, size_of
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.plane import cross, dot, norm, scaled

NEAR, OFF_CURVE = 0.999, 0.0005
"""The tolerance, less a little; and what a bend may be off by."""
MARGIN = 0.05
"""A stretch loses this at each end, for rounding and for those who measure length roughly."""
MOST_BENDS_A_STRETCH = 16

STAY = np.dtype([("first", int), ("end", int), ("low", float, (2,)), ("high", float, (2,))])
"""Samples from `first` up to `end`, and their stretches within one and two tolerances."""
BEND = np.dtype(
    [("at", complex), ("heading", complex)]
    + [(name, float) for name in ("curvature", "start", "along", "end")]
    + [("last", int)]
)
"""It passes through `at` on that heading. Then come lengths along the curve, and the last sample
that its row stands for."""


@routine
def _arc_over(chord: float, curvature: float) -> float:
    sine = min(abs(curvature) * chord / 2, 1.0)
    if sine < 0.05:
        return chord * (1 + sine * sine / 6)
    return 2 * math.asin(sine) / abs(curvature)


@inlined
def _beside(bend: np.void, point: complex) -> tuple[complex, float, float]:
    """The point's spoke over that of `at`, its length, and the distance from the whole circle."""
    seen, curvature = (point - bend["at"]) * bend["heading"].conjugate(), bend["curvature"]
    spoke = complex(1 - curvature * seen.imag, curvature * seen.real)
    size = norm(spoke)
    return spoke, size, abs(curvature * dot(seen, seen) - 2 * seen.imag) / (1 + size)


@routine
def _motion(course: Course, t: float) -> tuple[complex, complex]:
    return motion_at(course, t)[:2]


@routine
def lay_bends(course: Course, along: float, last: int, bends: np.ndarray, count: int) -> int:
    """Add a curve that starts `along` the run. Returns the count, or more than there is room for.

    A dot counts as one tolerance long.
    """
    longest, slack = 2 / max(abs(course.sweep), 2.0), OFF_CURVE + 1e-14 * size_of(course)
    t, stride, (start, leaving) = 0.0, longest, _motion(course, 0.0)
    while t < 1 and count < len(bends):
        ahead, bend = t + stride if t + stride < 1 - 1e-12 else 1.0, bends[count]
        middle, (end, arriving) = _motion(course, (t + ahead) / 2)[0], _motion(course, ahead)
        before, after, chord = norm(middle - start), norm(end - middle), end - start
        heading, size = (middle - start) * (end - middle) * chord.conjugate(), norm(chord)
        scale = 1 / (before * after * size + 1e-300)
        bend["at"], bend["heading"], bend["last"] = middle, scaled(heading, scale), last
        bend["curvature"] = curvature = 2 * cross(middle - start, end - middle) * scale
        if not course.sweep and stride > 1e-9 and before + after > 0:
            early = _motion(course, (3 * t + ahead) / 4)[0]
            late = _motion(course, (t + 3 * ahead) / 4)[0]
            off = max(_beside(bend, early)[2], _beside(bend, late)[2])
            # A conic that is folded flat may turn back between any points of it.
            onward = min(dot(leaving, chord), dot(arriving, chord)) > 0
            even = max(before, after) < 3 * min(before, after)
            is_speck = (norm(leaving) + norm(arriving)) * stride < slack and before + after < slack
            if not (is_speck or (off <= slack and onward and even)):
                stride /= 2
                continue
        whole = 0.0 if size_of(course) else 0.5
        bend["start"], bend["along"] = along, along + _arc_over(before, curvature) + whole
        bend["end"] = along = bend["along"] + _arc_over(after, curvature) + whole
        t, start, leaving, count = ahead, end, arriving, count + 1
        stride = min(1.5 * stride, longest)
    return count + (t < 1)


@routine
def _near(bend: np.void, point: complex, radius: float) -> tuple[float, float]:
    """The stretch of a bend's circle that is within a radius of the point. It may be empty."""
    spoke, size, distance = _beside(bend, point)
    if not distance <= radius:
        return math.inf, -math.inf
    curvature = bend["curvature"]
    if abs(spoke.imag) < 1e-4 * spoke.real or not curvature:
        foot = dot(point - bend["at"], bend["heading"]) / spoke.real
    else:
        foot = math.atan2(spoke.imag, spoke.real) / curvature
    reach = _arc_over(math.sqrt((radius**2 - distance**2) / (size + 1e-9)), curvature)
    return bend["along"] + foot - reach, bend["along"] + foot + reach


@inlined
def _next_pass(
    bends: np.ndarray, k: int, floor: float, point: complex, radius: float
) -> tuple[int, float, float]:
    """The first bend from `k` on that is near the point at or after `floor`, and the stretch of its
    circle that is."""
    low = high = floor
    while k < len(bends):
        low, high = _near(bends[k], point, radius)
        if max(low, floor, bends[k]["start"]) <= min(high, bends[k]["end"]):
            break
        k += 1
    return k, low, high


@inlined
def _stretch(
    bends: np.ndarray, k: int, low: float, high: float, point: complex, radius: float
) -> tuple[float, float]:
    """From a stretch of one bend's circle, that of the curve."""
    before = after = k
    while before > max(k - MOST_BENDS_A_STRETCH, 0) and low < bends[before]["start"]:
        joint, before = bends[before]["start"], before - 1
        low, until = _near(bends[before], point, radius)
        low = low if low <= joint <= until else joint
    while after + 1 < min(k + MOST_BENDS_A_STRETCH, len(bends)) and high > bends[after]["end"]:
        joint, after = bends[after]["end"], after + 1
        since, high = _near(bends[after], point, radius)
        high = high if since <= joint <= high else joint
    return max(low, bends[before]["start"]), min(high, bends[after]["end"])


@inlined
def _set(stay: np.void, which: int, low: float, high: float, length: float) -> None:
    margin = min(MARGIN, (high - low) / (2 if low > 0 and high < length else 1))
    stay["low"][which] = min(low + margin, high) if low > 0 else low
    stay["high"][which] = max(high - margin, stay["low"][which]) if high < length else high


@inlined
def cell_of(point: complex, anchor: complex, tolerance: float) -> complex:
    offset, scale = point - anchor, GRID / tolerance
    return complex(np.rint(offset.real * scale), np.rint(offset.imag * scale))


@routine
def find_stays(
    bends: np.ndarray,
    origin: complex,
    anchor: complex,
    tolerance: float,
    points: np.ndarray,
    first: int,
    last: int,
    resting: bool,
    wanted: tuple[bool, bool],
    stays: np.ndarray,
) -> int:
    """Fill `stays` for the samples `first` to `last`, with the `wanted` stretches; count them.

    The bends start at `origin`, and `anchor` is the stroke's first sample. If `resting`, the
    samples that open the curve within the tolerance of its start are one stay.
    """
    count, bend, floor, scale, length = 0, variable(0), 0.0, 1 / tolerance, bends[-1]["end"]
    while first <= last:
        given, end, stay = complex(points[first, 0], points[first, 1]), first + 1, stays[count]
        cell, point = cell_of(given, anchor, tolerance), scaled(given - origin, scale)
        while end <= last:
            other = complex(points[end, 0], points[end, 1])
            at_start = resting and norm(scaled(other - origin, scale)) <= 1
            if not (at_start or cell_of(other, anchor, tolerance) == cell):
                break
            end += 1
        while bend + 1 < len(bends) and bends[bend]["last"] < first:
            bend += 1
            floor = bends[bend]["start"]
        stay["first"], stay["end"], count, first = first, end, count + 1, end
        k, radius, low, high = len(bends), NEAR, 0.0, 0.0
        while k == len(bends) and not resting and radius < 1e6:  # once, if the guarantee holds
            k, low, high = _next_pass(bends, bend, floor, point, radius)
            radius = radius if k < len(bends) else 2 * radius - 0.99 * NEAR
        if k == len(bends):
            _set(stay, 0, floor, floor, length)
            _set(stay, 1, floor, floor, length)
            resting = False
            continue
        bend, floor = k, max(floor, low, bends[k]["start"])
        if wanted[0]:
            low, high = _stretch(bends, k, low, high, point, radius)
            _set(stay, 0, low, high, length)
        if wanted[1]:
            low, high = _near(bends[bend], point, 2 * radius)
            low, high = _stretch(bends, bend, low, high, point, 2 * radius)
            # However many bends lie there, this much is near, so times keep their order.
            low, high = min(low, max(floor - NEAR, 0.0)), max(high, min(floor + NEAR, length))
            _set(stay, 1, low, high, length)
    return count
