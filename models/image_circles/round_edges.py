"""Groups of edge points that go round a circle, picked out from whatever else is in an image.

Each smooth run of edge proposes a circle, which then gathers the points along the whole of it.
So a gap, a crossing line or the border does not hide one.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.models.circle_mle import kasa_circle, refine_circle
from stream_seg.models.image_circles.edges import MARGIN, Edges
from stream_seg.models.jit import kernel, routine

SMOOTH_TURN = math.cos(math.radians(45))  # between neighbours in a run
FACES_CENTER = math.cos(math.radians(35))  # between a point's normal and its radius
SHORTEST_SEED = 8  # points
SMALLEST_SWEEP = 0.6  # radians; a shorter seed says too little of where the rest lies
# How far from the proposed circle points are first sought: pixels, and share of the radius.
BAND_PIXELS, BAND_SHARE = 1.5, 0.1
# The band then narrows to this many mean residuals, but never below a pixel's raggedness.
BAND_RESIDUALS, NARROWEST_BAND = 4.0, 0.6
# The share of the visible circle that must have an edge, after each round of gathering.
COVERAGE = 0.25, 0.45, 0.6, 0.7, 0.75
LEAST_VISIBLE = 0.45


class _Work(NamedTuple):
    owner: np.ndarray
    """For each edge point, the number of its circle, or −1."""
    members: np.ndarray
    """The edge points in hand, whose coordinates are `xs` and `ys`."""
    xs: np.ndarray
    ys: np.ndarray


def round_edges(edges: Edges, smallest: float, largest: float) -> list[np.ndarray]:
    """For each circle with a radius in this range, the numbers of its edge points."""
    count = len(edges.x)
    work = _Work(np.full(count, -1), np.empty(count, int), np.empty(count), np.empty(count))
    _claim_all(edges, work, np.zeros(count, bool), np.empty(2 * count + 1, int), smallest, largest)
    claimed = np.flatnonzero(work.owner >= 0)
    claimed = claimed[np.argsort(work.owner[claimed])]
    return np.split(claimed, np.cumsum(np.bincount(work.owner[claimed])))[:-1]


@kernel
def _claim_all(
    edges: Edges, work: _Work, seen: np.ndarray, run: np.ndarray, smallest: float, largest: float
) -> None:
    """Try each run as a seed, then its overlapping halves, their halves and so on."""
    circles, middle = 0, len(seen)
    for point in range(len(seen)):
        if seen[point]:
            continue
        seen[point], run[middle] = True, point
        low, high = _trace(edges, seen, run, -1), _trace(edges, seen, run, 1) + 1
        length = high - low
        while length >= SHORTEST_SEED:
            for first in range(low, high - length + 1, length // 2):
                if work.owner[run[first + length // 2]] >= 0:
                    continue
                count = _grow(edges, work, run[first : first + length], smallest, largest)
                for i in range(count):
                    work.owner[work.members[i]] = circles
                circles += count > 0
            length //= 2


@routine
def _trace(edges: Edges, seen: np.ndarray, run: np.ndarray, direction: int) -> int:
    """Extend a run one way from the middle of `run`, and return where it ends."""
    at = len(seen)
    while True:
        point, nearest, least = run[at], -1, math.inf
        x, y, nx, ny = edges.x[point], edges.y[point], edges.nx[point], edges.ny[point]
        for cell in range(9):
            other = edges.at_pixel[int(y + 0.5) + cell // 3 - 1, int(x + 0.5) + cell % 3 - 1]
            if other < 0 or seen[other]:
                continue
            ahead = ((edges.y[other] - y) * nx - (edges.x[other] - x) * ny) * direction
            if 0 < ahead < least and edges.nx[other] * nx + edges.ny[other] * ny > SMOOTH_TURN:
                nearest, least = other, ahead
        if nearest < 0:
            return at
        at += direction
        seen[nearest], run[at] = True, nearest


@routine
def _grow(edges: Edges, work: _Work, seed: np.ndarray, smallest: float, largest: float) -> int:
    """Gather the circle that a seed lies on into `work`, and return its count; 0 if none."""
    count = len(seed)
    for i in range(count):
        work.xs[i], work.ys[i] = edges.x[seed[i]], edges.y[seed[i]]
    cx, cy, radius = kasa_circle(work.xs[:count], work.ys[:count])
    if not smallest / 2 < radius < min(2 * largest, count / SMALLEST_SWEEP):
        return 0
    band = BAND_PIXELS + BAND_SHARE * radius
    if _needed_band(work, count, cx, cy, radius) > band:
        return 0
    point = seed[count // 2]
    outwards = (edges.x[point] - cx) * edges.nx[point] + (edges.y[point] - cy) * edges.ny[point]
    for needed in COVERAGE:
        count, coverage = _gather(edges, work, cx, cy, radius, band, math.copysign(1, outwards))
        if coverage < needed or count < SHORTEST_SEED:
            return 0
        cx, cy, radius, converged = refine_circle(work.xs[:count], work.ys[:count], cx, cy, False)
        if not (converged and smallest < radius < largest):
            return 0
        band = min(_needed_band(work, count, cx, cy, radius), BAND_PIXELS + BAND_SHARE * radius)
    return count


@routine
def _needed_band(work: _Work, count: int, cx: float, cy: float, radius: float) -> float:
    total = 0.0
    for i in range(count):
        x, y = work.xs[i] - cx, work.ys[i] - cy
        total += abs(math.sqrt(x * x + y * y) - radius)
    return max(BAND_RESIDUALS * total / count, NARROWEST_BAND)


@routine
def _gather(
    edges: Edges, work: _Work, cx: float, cy: float, radius: float, band: float, polarity: float
) -> tuple[int, float]:
    """Take the nearest fitting point on each ray; return their count and the coverage."""
    rows, columns = edges.at_pixel.shape
    rays = int(math.tau * radius) + 1
    turn_x, turn_y = math.cos(math.tau / rays), math.sin(math.tau / rays)
    count = visible = covered = 0
    ux, uy = 1.0, 0.0
    for _ in range(rays):
        ux, uy = ux * turn_x - uy * turn_y, ux * turn_y + uy * turn_x
        x, y = cx + radius * ux, cy + radius * uy
        if not (MARGIN <= x <= columns - 1 - MARGIN and MARGIN <= y <= rows - 1 - MARGIN):
            continue
        visible += 1
        point = _nearest_on_ray(edges, work.owner, x, y, ux * polarity, uy * polarity, band)
        covered += point >= 0
        if (
            point >= 0
            and count < len(work.members)
            and (not count or point != work.members[count - 1])
        ):
            work.members[count] = point
            work.xs[count], work.ys[count] = edges.x[point], edges.y[point]
            count += 1
    return count, covered / visible if visible >= LEAST_VISIBLE * rays else 0.0


@routine
def _nearest_on_ray(
    edges: Edges, owner: np.ndarray, x: float, y: float, nx: float, ny: float, band: float
) -> int:
    """A free edge point near (x, y) with about the normal n, sought along n both ways."""
    rows, columns = edges.at_pixel.shape
    nearest, least = -1, math.inf
    for attempt in range(2 * int(band) + 1):
        offset = (attempt + 1) // 2 * (1 if attempt % 2 else -1)
        column, row = int(x + offset * nx), int(y + offset * ny)
        if not (0 <= column < columns - 1 and 0 <= row < rows - 1):
            continue
        for cell in range(4):  # a ray can slip between the pixels of a diagonal edge
            point = edges.at_pixel[row + cell // 2, column + cell % 2]
            if point < 0 or owner[point] >= 0:
                continue
            dx, dy = edges.x[point] - x, edges.y[point] - y
            facing = edges.nx[point] * nx + edges.ny[point] * ny > FACES_CENTER
            if facing and abs(dx * nx + dy * ny) <= band and dx * dx + dy * dy < least:
                nearest, least = point, dx * dx + dy * dy
        if nearest >= 0:
            break
    return nearest
