"""Segments as a plotter's moves: lines, and arcs that its firmware can follow."""

import math

import numpy as np

from stream_seg.adapters.writers.pictures.steps import filled_by
from stream_seg.models.course import Course, course_of, point_at, rescaled, rise_of
from stream_seg.models.course_pieces import even_parameter, flat_count, piece, piece_count
from stream_seg.models.jit import inlined, kernel
from stream_seg.models.plane import cross, dot, norm

LINE, CLOCKWISE, ANTICLOCKWISE = 1, 2, 3
"""As G-code numbers them, with y running up."""
MOVE = np.dtype([("row", int), ("kind", int), ("end", complex), ("center", complex)])

# Firmware takes an arc that ends where it starts for a whole turn, so none comes near that.
LEAST_WEIGHT = math.cos(math.radians(340 / 2))
# Radii in tolerances. Firmware computes in single precision, which fails on a larger circle.
LEAST_RADIUS, MOST_RADIUS = 0.1, 2e5


def moves_of(rows: np.ndarray, tolerances: np.ndarray, share: float) -> np.ndarray:
    """The moves that follow each row to this share of its tolerance. A dot has one too."""
    return filled_by(_fill, MOVE, 2 * len(rows), rows, tolerances, share)


@inlined
def _circle_through(course: Course) -> tuple[complex, float, float]:
    """The centre, radius and side of the circle through its ends and middle."""
    to_start, to_end = course.start - course.middle, course.end - course.middle
    side = cross(to_end, to_start)
    across = to_start * dot(to_end, to_end) - to_end * dot(to_start, to_start)
    spoke = complex(across.imag, -across.real) * (0.5 / side if side else 1e300)
    return course.middle + spoke, norm(spoke), side


@inlined
def _is_circular(course: Course, accuracy: float) -> bool:
    """Whether that circle is this close. A conic strays most a fifth of the way from each end."""
    if norm(rise_of(course)) <= accuracy:
        return True
    center, radius, _ = _circle_through(course)
    most = 0.0
    for t in (0.1, 0.2, 0.35, 0.65, 0.8, 0.9):
        most = max(most, abs(norm(point_at(course, t) - center) - radius))
    return most <= 0.8 * accuracy and norm(rise_of(course)) < norm(course.end - course.start) / 4


@kernel(nogil=True, _nrt=False)
def _fill(moves: np.ndarray, rows: np.ndarray, tolerances: np.ndarray, share: float) -> int:
    """Returns how many moves there are, even if there is no room for them all."""
    made = 0
    for r in range(len(rows)):
        course, tolerance = course_of(rows[r]), tolerances[r]
        origin = course.start
        course = rescaled(course, origin, tolerance)
        count, k = piece_count(course, LEAST_WEIGHT if course.sweep else 0.7), 0
        while k < count and not course.sweep:
            k += 1
            if not _is_circular(piece(course, k - 1, count), share):
                count, k = count + 1 + count // 4, 0
        for k in range(count):
            bow = piece(course, k, count)
            center, radius, side = _circle_through(bow)
            curved = norm(rise_of(bow)) > share and LEAST_RADIUS <= radius <= MOST_RADIUS
            steps = 1 if curved else flat_count(bow, share)
            for step in range(1, steps + 1):
                if made < len(moves):
                    move, end = moves[made], point_at(bow, even_parameter(bow, step / steps))
                    move["row"], move["end"] = r, origin + end * tolerance
                    move["kind"] = (ANTICLOCKWISE if side > 0 else CLOCKWISE) if curved else LINE
                    move["center"] = origin + center * tolerance if curved else origin
                made += 1
    return made
