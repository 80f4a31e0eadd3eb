"""Segments as the steps of a pen that follows them."""

import math

import numpy as np

from stream_seg.adapters.writers.pictures.steps import ARC, CUBIC, LINE, MOVE, NONE, QUADRATIC, add
from stream_seg.models.course import Course, course_of, rescaled, rise_of
from stream_seg.models.course_pieces import (
    LEAST_SWEEP,
    control_of,
    cubic_count,
    cubic_of,
    ellipse_of,
    piece,
    piece_count,
)
from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import cross, rounded

# SVG finds an arc's centre from its ends, which magnifies errors by 1/cos(sweep/2): without
# bound at a half turn. So no piece turns more than 150°.
LEAST_WEIGHT = math.cos(math.radians(150 / 2))
# Rounding the ends of an arc that bulges by fewer grid units than this would change its shape.
LEAST_BULGE = 20


@kernel(nogil=True)
def centre_lines(steps: np.ndarray, paths: np.ndarray, rows: np.ndarray, only_cubics: bool) -> int:
    """Fill `steps` for the paths that are not outlined, and return how many that takes."""
    at = NONE
    for path in paths:
        if path["outlined"]:
            continue
        path["steps"][0], pen = at, complex(math.nan)
        # What is left for the shape of a curve, once its points have moved to the grid.
        allowance = path["accuracy"] - math.sqrt(0.5)
        for row in range(path["rows"][0], path["rows"][1]):
            course = rescaled(course_of(rows[row]), path["origin"], path["grid"])
            if course.start != pen or course.middle == pen:  # after a gap, or for a dot
                at = add(steps, at, MOVE, rounded(course.start), 0j, 0j)
            count, pen = piece_count(course, LEAST_WEIGHT), course.end
            for k in range(count):
                bow, before = piece(course, k, count), at
                if not only_cubics:
                    at = _arc(steps, at, bow, allowance)
                if at == before:
                    at = _beziers(steps, at, bow, allowance, only_cubics)
        path["steps"][1] = at
    return at


@routine
def _beside(dot: complex) -> complex:
    """The second nearest point of the grid. Tools such as vpype drop a line of no length."""
    off = dot - rounded(dot)
    if abs(off.real) >= abs(off.imag):
        return rounded(dot) + math.copysign(1, off.real)
    return rounded(dot) + complex(0, math.copysign(1, off.imag))


@routine
def _arc(steps: np.ndarray, at: int, bow: Course, allowance: float) -> int:
    """Add a circular or elliptical arc, if the bow is one that programs draw well."""
    # Radii that are fitted between the rounded ends do not magnify the rounding.
    w = bow.weight
    drawn = Course(rounded(bow.start), bow.middle, rounded(bow.end), w, 0.0, 0j)
    chord = drawn.end - drawn.start
    half_chord = abs(chord) / 2
    bulge = cross(rise_of(drawn), chord) / (2 * half_chord) if half_chord else 0.0
    if abs(bulge) < LEAST_BULGE:
        return at
    if bow.sweep:
        if abs(bulge) < half_chord * LEAST_SWEEP / 4:
            return at
        major = minor = (half_chord * (half_chord / abs(bulge)) + abs(bulge)) / 2
        # An error in the radius moves the shoulder 1/w − 1 times as far.
        tilt, strain = 0.0, allowance / (major * (1 / w - 1))
    else:
        _, axis, ratio = ellipse_of(drawn)
        if not ratio:
            return at
        major, minor, tilt = abs(axis), abs(axis) * ratio, math.atan2(axis.imag, axis.real)
        # Straining the ellipse by ε moves this piece by at most ε·major·(1 − w)(2 + 1/w).
        strain = allowance / (major * (1 - w) * (2 + 1 / w))
    if at < len(steps):
        steps[at]["strain"] = strain
    return add(steps, at, ARC, drawn.end, complex(major, minor), complex(tilt, bulge))


@routine
def _beziers(steps: np.ndarray, at: int, bow: Course, allowance: float, only_cubics: bool) -> int:
    """Add the simplest polynomial curves that are close enough."""
    rise, w = abs(rise_of(bow)), bow.weight
    if rise <= allowance:
        end = _beside(bow.end) if bow.end == bow.start else rounded(bow.end)
        return add(steps, at, LINE, end, 0j, 0j)
    if rise * abs(w - 1) / (2 * w) <= allowance and not only_cubics:
        return add(steps, at, QUADRATIC, rounded(bow.end), control_of(bow), 0j)
    count = cubic_count(bow, allowance)
    for k in range(count):
        part = piece(bow, k, count)
        first, second = cubic_of(part)
        at = add(steps, at, CUBIC, rounded(part.end), first, second)
    return at
