"""Segments as DXF's own entities."""

import cmath
import math
from typing import Any

import numpy as np

from stream_seg.adapters.writers.pictures.steps import filled_by
from stream_seg.models.course import Course, course_of, is_straight
from stream_seg.models.course_pieces import LEAST_SWEEP, control_of, ellipse_of, piece, piece_count
from stream_seg.models.jit import kernel, routine, variable

POINT, LINE, CIRCLE, ARC, ELLIPSE, SPLINE = np.arange(6)
ENTITY = np.dtype([("row", int), ("kind", int), ("points", complex, 3), ("values", float, 3)])
"""Each kind has as many points and values as it needs, in the order that DXF lists them."""

LEAST_WEIGHT = 0.5  # a spline's weights must be above zero, and small ones put controls far off


def entities_of(rows: np.ndarray, accuracies: np.ndarray, y_up: bool) -> np.ndarray:
    """With y running up. An arc that is within its row's accuracy of a whole turn is a circle."""
    return filled_by(_fill, ENTITY, len(rows) + len(rows) // 4, rows, accuracies, y_up)


@routine
def _upright(course: Course) -> Course:
    start, middle, end, weight, sweep, velocity = course
    return Course(
        start.conjugate(), middle.conjugate(), end.conjugate(), weight, -sweep, velocity.conjugate()
    )


@routine
def _add(out: np.ndarray, at: int, kind: Any, points: Any, values: Any) -> int:
    if at < len(out):
        out[at]["kind"] = kind
        for k in range(3):
            out[at]["points"][k], out[at]["values"][k] = points[k], values[k]
    return at + 1


@routine
def _add_arc(out: np.ndarray, at: int, arc: Course, accuracy: float) -> int:
    """A circle for each whole turn, and an arc for the rest."""
    spoke = arc.velocity * (-1j / arc.sweep)
    center, radius = arc.middle - spoke, abs(spoke)
    negligible = min(accuracy / radius, LEAST_SWEEP / 2)
    turns, rest = divmod(abs(arc.sweep) + negligible, 2 * math.pi)
    for _ in range(int(turns)):
        at = _add(out, at, CIRCLE, (center, 0j, 0j), (radius, 0.0, 0.0))
    if turns and rest <= 2 * negligible:
        return at
    first = math.degrees(cmath.phase(arc.start - center)) % 360
    last = math.degrees(cmath.phase(arc.end - center)) % 360
    angles = (radius, first, last) if arc.sweep > 0 else (radius, last, first)
    return _add(out, at, ARC, (center, 0j, 0j), angles)


@routine
def _add_conic(out: np.ndarray, at: int, conic: Course) -> int:
    center, major, ratio = ellipse_of(conic)
    if ratio:
        tip = (conic.middle - center) / major
        middle, half = math.atan2(tip.imag / ratio, tip.real), math.acos(conic.weight)
        first, last = (middle - half) % (2 * math.pi), (middle + half) % (2 * math.pi)
        return _add(out, at, ELLIPSE, (center, major, 0j), (ratio, first, last))
    count = piece_count(conic, LEAST_WEIGHT)
    for k in range(count):
        bow = piece(conic, k, count)
        at = _add(out, at, SPLINE, (bow.start, control_of(bow), bow.end), (bow.weight, 0.0, 0.0))
    return at


@kernel(nogil=True, _nrt=False)
def _fill(out: np.ndarray, rows: np.ndarray, accuracies: np.ndarray, y_up: bool) -> int:
    """Returns how many entities there are, even if there is no room for them all."""
    at = variable(0)
    for row in range(len(rows)):
        first, course = at, course_of(rows[row]) if y_up else _upright(course_of(rows[row]))
        if is_straight(course):
            kind = POINT if course.start == course.end else LINE
            at = _add(out, at, kind, (course.start, course.end, 0j), (0.0, 0.0, 0.0))
        elif abs(course.sweep) >= LEAST_SWEEP:
            at = _add_arc(out, at, course, accuracies[row])
        else:
            at = _add_conic(out, at, course)
        for k in range(first, min(at, len(out))):
            out[k]["row"] = row
    return at
