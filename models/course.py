"""The one interface to a segment's curve, whatever its kind, for compiled code and for Python.

Points are complex numbers. The parameter t runs from 0 at the start to 1 at the end. An arc turns
evenly with t. Anything else is a conic: a line is one whose shoulder is the middle of its chord.
With x = 2t − 1, k = (1 − w)/(1 + w), h half the chord and r the rise from the chord's middle to
the shoulder S,

    P = S + (1 + k)(hx − rx²)/(1 + kx²)

`course_pieces` cuts a course up for drawing, and `course_measures` measures it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.models.jit import inlined, routine


class Course(NamedTuple):
    start: complex
    middle: complex
    """The point at t = ½, or shoulder."""
    end: complex
    weight: float
    """As a rational quadratic Bézier curve. An arc's is cos(sweep/2)."""
    sweep: float = 0.0
    """Zero unless it is an arc."""
    velocity: complex = 0j
    """An arc's, at its middle. Its centre may be too far away to compute with."""


@routine
def line_course(start: complex, end: complex) -> Course:
    return Course(start, (start + end) * 0.5, end, 1.0, 0.0, 0j)


@routine
def arc_course(start: complex, end: complex, center: complex, sweep: float) -> Course:
    spoke, quarter = start - center, complex(math.cos(sweep / 4), math.sin(sweep / 4))
    middle, half = start + spoke * quarter * complex(0, 2 * quarter.imag), quarter * quarter
    return Course(start, middle, end, half.real, sweep, spoke * half * complex(0, sweep))


@routine
def course_of(row: Any) -> Course:
    """From a record of `start`, `end`, `control`, `sweep` and `weight`, NaN where it has none."""
    start, end = complex(row["start"][0], row["start"][1]), complex(row["end"][0], row["end"][1])
    control = complex(row["control"][0], row["control"][1])
    if not math.isnan(row["sweep"]):
        return arc_course(start, end, control, row["sweep"])
    if not math.isnan(row["weight"]):
        return Course(start, control, end, row["weight"], 0.0, 0j)
    return line_course(start, end)


@inlined
def rise_of(course: Course) -> complex:
    """From the middle of the chord to the shoulder."""
    return course.middle - (course.start + course.end) * 0.5


@inlined
def is_straight(course: Course) -> bool:
    return course.sweep == 0 and rise_of(course) == 0 and course.weight == 1


@inlined
def size_of(course: Course) -> float:
    """A rough length that is quick to find and cannot overflow; zero only for a dot."""
    a, b, c = course.end - course.start, rise_of(course), course.velocity
    return abs(a.real) + abs(a.imag) + abs(b.real) + abs(b.imag) + abs(c.real) + abs(c.imag)


@routine
def rescaled(course: Course, origin: complex, unit: float) -> Course:
    """As measured from `origin` in lengths of `unit`."""
    scale = 1 / unit
    start, end = (course.start - origin) * scale, (course.end - origin) * scale
    middle = (start + end) * 0.5 + rise_of(course) * scale
    return Course(start, middle, end, course.weight, course.sweep, course.velocity * scale)


@inlined
def motion_at(course: Course, t: Any) -> tuple[Any, Any, Any]:
    """The point, and its first and second derivatives. In Python `t` may be an array."""
    if course.sweep:
        angle = (t - 0.5) * (course.sweep / 2)
        sine = np.sin(angle)
        turn = np.cos(angle) + 1j * sine
        velocity = course.velocity * turn * turn
        point = course.middle + course.velocity * turn * (2 * sine / course.sweep)
        return point, velocity, velocity * complex(0, course.sweep)
    return conic_motion_at(course, t)


@inlined
def conic_motion_at(course: Course, t: Any) -> tuple[Any, Any, Any]:
    """The same where it is known not to be an arc, which makes less code to compile."""
    w, x = course.weight, 2 * t - 1
    half_chord, rise = (course.end - course.start) * 0.5, rise_of(course)
    scale = 2 / (1 + w + (1 - w) * x * x)
    offset = (half_chord - rise * x) * (x * scale)
    pull = rise * 2 + offset * (1 - w)
    velocity = (half_chord - pull * x) * (2 * scale)
    return course.middle + offset, velocity, (pull + velocity * ((1 - w) * x)) * (-4 * scale)


@routine
def point_at(course: Course, t: float) -> complex:
    """The ends are exact."""
    return course.start if t == 0 else course.end if t == 1 else motion_at(course, t)[0]


@routine
def direction_at(course: Course, t: float) -> complex:
    """Of length one, or zero for a dot."""
    _, velocity, acceleration = motion_at(course, t)
    if velocity == 0:  # at the tip of a conic that is folded flat
        velocity = acceleration if t < 1 else -acceleration
    return velocity * (1 / abs(velocity)) if velocity != 0 else 0j


@routine
def part(course: Course, t0: float, t1: float) -> Course:
    """The stretch from `t0` to `t1`, as a course of its own."""
    start, end = point_at(course, t0), point_at(course, t1)
    if course.sweep:
        middle, velocity, _ = motion_at(course, (t0 + t1) / 2)
        sweep = course.sweep * (t1 - t0)
        return Course(start, middle, end, math.cos(sweep / 2), sweep, velocity * (t1 - t0))
    if is_straight(course):
        return line_course(start, end)
    w, x0, x1 = course.weight, 2 * t0 - 1, 2 * t1 - 1
    a, b = math.sqrt(1 + w + (1 - w) * x0 * x0), math.sqrt(1 + w + (1 - w) * x1 * x1)
    middle = conic_motion_at(course, (t0 * b + t1 * a) / (a + b))[0]
    return Course(start, middle, end, (1 + w + (1 - w) * x0 * x1) / (a * b), 0.0, 0j)
