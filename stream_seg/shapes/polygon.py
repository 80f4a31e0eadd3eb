"""The least-squares polygon through a lap of ink."""

import math

import numpy as np

from stream_seg.models.jit import routine
from stream_seg.models.plane import cross, dot, norm, scaled, squared_distance
from stream_seg.shapes.frame import half_angle

# Cutting a corner off must change the area by this share, or it is only a bowed side or a blunt
# tip; by more where the sides are rough. A parallelogram's corners hold a half each, and a regular
# hexagon's a sixth.
LEAST_EAR, EAR_PER_ERROR = 0.12, 4.0
# Between sides as straight as a ruler's, far less will do.
RULED_EAR, RULED_EAR_PER_ERROR = 0.02, 16.0
# Round corners and a gap together leave less than a quarter of the perimeter undrawn.
LEAST_INKED = 0.75


@routine
def signed_area(corners: np.ndarray) -> float:
    area = 0.0
    for i in range(len(corners)):
        area += cross(corners[i - 1], corners[i]) / 2
    return area


@routine
def drop_corners(corners: np.ndarray, count: int, wanted: int) -> None:
    """Cut the ring `corners[:count]` down to `wanted`, always losing the least area."""
    for size in range(count, wanted, -1):
        least, flattest = math.inf, 0
        before, here = corners[size - 2], corners[size - 1]
        for i in range(size):
            area = abs(cross(here - before, corners[i] - here))
            if area < least:
                least, flattest = area, i - 1 if i else size - 1
            before, here = here, corners[i]
        for i in range(flattest, size - 1):
            corners[i] = corners[i + 1]


@routine
def polygon_misses(
    corners: np.ndarray, points: np.ndarray, misses: np.ndarray, sides: np.ndarray
) -> None:
    """Each point's distance outside the polygon, and the corner that ends its nearest side."""
    area = signed_area(corners)
    for i in range(len(points)):
        misses[i], sides[i] = math.inf, 0
    for side in range(len(corners)):
        start = corners[side - 1]
        edge = corners[side] - start
        scale = 1 / dot(edge, edge)
        for i in range(len(points)):
            offset = points[i] - start
            share = dot(offset, edge) * scale
            miss = squared_distance(offset, scaled(edge, min(max(share, 0.0), 1.0)))
            # No branches, so that the compiler takes several points at a time.
            inside = (share > 0) & (share < 1) & (cross(edge, offset) * area > 0)
            signed, before, other = -miss if inside else miss, misses[i], sides[i]
            nearer = miss < abs(before)
            misses[i] = signed if nearer else before
            sides[i] = side if nearer else other
    for i in range(len(points)):
        misses[i] = math.copysign(math.sqrt(abs(misses[i])), misses[i])


@routine
def fit_sides(corners: np.ndarray, points: np.ndarray, sides: np.ndarray) -> None:
    """Fit a line to each side's points, and move the corners to where those lines meet."""
    last_middle = last_direction = 0j
    for side in range(-1, len(corners)):
        wanted = side if side >= 0 else len(corners) - 1
        total = squares = 0j
        count = 0
        for i in range(len(points)):
            if sides[i] == wanted:
                total += points[i]
                squares += points[i] * points[i]
                count += 1
        middle = total * (1 / count if count > 1 else math.nan)
        direction = half_angle(squares - total * middle)
        if side >= 0:
            along = cross(last_middle - middle, last_direction) / cross(direction, last_direction)
            corners[side - 1] = middle + direction * along
        last_middle, last_direction = middle, direction


@routine
def is_plain(corners: np.ndarray, ink: float, error: float) -> bool:
    """Whether every corner counts, one at most is concave, and `ink` is enough to draw it."""
    area, perimeter, concave = signed_area(corners), 0.0, 0
    least = min(LEAST_EAR + EAR_PER_ERROR * error, RULED_EAR + RULED_EAR_PER_ERROR * error)
    for i in range(len(corners)):
        edge = corners[i] - corners[i - 1]
        ear = cross(corners[i - 1] - corners[i - 2], edge) / (2 * area)
        if not abs(ear) > least:
            return False
        perimeter += norm(edge)
        concave += ear < 0
    return concave <= 1 and ink > LEAST_INKED * perimeter
