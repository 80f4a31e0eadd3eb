"""Which round edges are rings and discs, and which are parts of letters, polygons or blots."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stream_seg.models.circle_fit import fit_circle
from stream_seg.models.image_circles.edges import BLUR_VARIANCE, MARGIN, Edges, find_edges
from stream_seg.models.image_circles.round_edges import round_edges

# A ring's outer edge is at most this many times its inner; a smaller hole is a disc of its own.
THICKEST_RING = 3.0
# The two edges of a ring have centres within this share of its radius, plus half a pixel.
CONCENTRIC = 0.03
# A line no wider than this share of its radius is a pen's. A bolder one may be a letter O.
PEN_WIDTH = 0.16
# Writing is small and crowded. A circle is crowded when, out to REACH radii, other edges at
# least RIVAL_SLOPE as steep as its own add up to CROWD of its length.
LETTER_RADIUS = 12.0
REACH, RIVAL_SLOPE, CROWD = 2.5, 0.55, 0.15
# In radians. A crowded outline with a wider gap is a C or an @, not a circle that a line crosses.
WIDEST_GAP = 0.6
# This share of the step at a disc's rim is still there well inside and outside it.
LASTING_STEP = 0.7


class Roundness(NamedTuple):
    """The largest waves allowed round a circle, each as (share of the radius, pixels).

    Two or three waves a turn are an oval's or a hand's wobble. More are corners, which the
    pixel grid has too.
    """

    wobble: tuple[float, float]
    corners: tuple[float, float] = (0.012, 0.22)


BY_HAND = Roundness((0.05, 0.1))
TRUE = Roundness((0.012, 0.1))
PERFECT = Roundness((0.01, 0.0))
WAVES = np.arange(2, 13)[:, None]
# In pixels RMS, once those waves are taken out. Anything rougher hops between hatched lines.
ROUGHEST = 0.5


class Outline(NamedTuple):
    """One round edge, or the middle of a ring."""

    points: np.ndarray
    """As complex numbers, like `center`."""
    center: complex
    radius: float
    lighter_outside: bool
    slope: float


def circle_outlines(
    smooth: np.ndarray, smallest: float, largest: float, scale: int
) -> Iterator[Outline]:
    """The rings and discs in a blurred image, each of whose pixels stands for `scale`."""
    edges = find_edges(smooth)
    groups = round_edges(edges, smallest, largest)
    outlines = [_outline(edges, members) for members in groups]
    if not outlines:
        return
    rivals = _rivals(edges, np.concatenate(groups))

    unpaired = dict(enumerate(outlines))
    for i, j in _ring_edges(outlines):
        if i in unpaired and j in unpaired:
            inner, outer = unpaired.pop(i), unpaired.pop(j)
            ring = _between(inner, outer)
            crowded = _is_crowded(ring, edges.at_pixel, rivals)
            roundness = _ring_roundness(ring.radius, outer.radius - inner.radius, crowded)
            if _is_round(ring, roundness, scale) and not (crowded and _is_open(ring, smooth)):
                yield ring
    for rim in unpaired.values():
        if _is_round(rim, TRUE, scale):
            crowded = _is_crowded(rim, edges.at_pixel, rivals)
            letter = crowded and (rim.radius < LETTER_RADIUS or _is_open(rim, smooth))
            if not letter and _is_filled(rim, smooth, crowded):
                yield rim


def _outline(edges: Edges, members: np.ndarray) -> Outline:
    x, y = edges.x[members], edges.y[members]
    fit = fit_circle(np.column_stack([x, y]))
    cx, cy = fit.center
    outwards = (x - cx) @ edges.nx[members] + (y - cy) @ edges.ny[members]
    return Outline(
        x + 1j * y, complex(cx, cy), fit.radius, outwards > 0, edges.slope[members].mean()
    )


def _ring_edges(outlines: list[Outline]) -> list[tuple[int, int]]:
    """Pairs of indices that could be a ring's inner and outer edge, thinnest first."""
    heights = np.array([outline.center.imag for outline in outlines])
    order = np.argsort(heights)
    heights = heights[order]
    pairs = []
    for i, inner in enumerate(outlines):
        slack = 0.5 + CONCENTRIC * inner.radius
        low, high = np.searchsorted(heights, (inner.center.imag - slack, inner.center.imag + slack))
        for j in order[low:high].tolist():
            outer = outlines[j]
            if (
                abs(outer.center - inner.center) < slack
                and inner.lighter_outside != outer.lighter_outside
                and inner.radius < outer.radius < THICKEST_RING * inner.radius
            ):
                pairs.append((outer.radius - inner.radius, i, j))
    return [pair[1:] for pair in sorted(pairs)]


def _between(inner: Outline, outer: Outline) -> Outline:
    """Both edges of a ring, moved to the middle of its line."""
    center, half_width = (inner.center + outer.center) / 2, (outer.radius - inner.radius) / 2
    moved = [
        edge.points + shift * np.sign(edge.points - center)
        for edge, shift in ((inner, half_width), (outer, -half_width))
    ]
    return outer._replace(
        points=np.concatenate(moved), center=center, radius=inner.radius + half_width
    )


def _ring_roundness(radius: float, between_edges: float, crowded: bool) -> Roundness:
    # The blur alone holds the edges of the finest line over two deviations apart.
    by_pen = between_edges**2 - 5 * BLUR_VARIANCE < (PEN_WIDTH * radius) ** 2
    if crowded and (radius < LETTER_RADIUS or not by_pen):
        return PERFECT
    return BY_HAND if by_pen else TRUE


def _is_open(outline: Outline, smooth: np.ndarray) -> bool:
    """Whether it has a wide gap, as a C has, that the image's border does not explain."""
    angles = np.sort(np.angle(outline.points - outline.center))
    gap = np.diff(angles, append=angles[0] + 2 * np.pi).max()
    x, y, (rows, columns) = outline.center.real, outline.center.imag, smooth.shape
    inside = min(x, y, columns - 1 - x, rows - 1 - y) > outline.radius + MARGIN
    return bool(inside and gap > WIDEST_GAP)


def _is_round(outline: Outline, roundness: Roundness, scale: int) -> bool:
    """Judge the residuals by their waves round the circle, which noise hardly adds to."""
    offsets = outline.points - outline.center
    residuals = abs(offsets) - outline.radius
    waves = abs(np.sign(offsets) ** WAVES @ residuals) * 2 / len(residuals)
    wobble, corners = (share * outline.radius + pixels / scale for share, pixels in roundness)
    if waves[:2].max() > wobble or waves[2:].max() > corners:
        return False
    if residuals.std() > ROUGHEST:
        turns = np.sign(offsets) ** np.arange(WAVES.max() + 1)[:, None]
        basis = np.vstack([turns.real, turns.imag]).T
        residuals -= basis @ np.linalg.lstsq(basis, residuals)[0]
    return bool(residuals.std() <= ROUGHEST)


def _rivals(edges: Edges, claimed: np.ndarray) -> np.ndarray:
    """Each edge point's slope, but zero on or beside a circle, and zero for the index −1."""
    rivals = np.append(edges.slope, 0)
    rows, columns = np.rint([edges.y[claimed], edges.x[claimed]]).astype(int)
    for down, across in np.ndindex(3, 3):
        rivals[edges.at_pixel[rows + down - 1, columns + across - 1]] = 0
    return rivals


def _is_crowded(outline: Outline, index: np.ndarray, rivals: np.ndarray) -> bool:
    """Whether edges that belong to no circle gather in or around this one."""
    column, row = round(outline.center.real), round(outline.center.imag)
    reach = round(REACH * outline.radius)
    near = index[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
    crowd = np.count_nonzero(rivals[near] > RIVAL_SLOPE * outline.slope)
    return bool(crowd > CROWD * 2 * np.pi * outline.radius)


def _is_filled(rim: Outline, smooth: np.ndarray, crowded: bool) -> bool:
    """Whether the step at an edge lasts, as at a disc's rim but not at one side of a line."""
    depths = np.array([1.5, -1.5, rim.radius / 2, -rim.radius / 2, -rim.radius])[:, None]
    places = rim.points + depths * np.sign(rim.center - rim.points)
    rows = np.rint(places.imag).astype(int).clip(0, smooth.shape[0] - 1)
    columns = np.rint(places.real).astype(int).clip(0, smooth.shape[1] - 1)
    levels = np.sort(smooth[rows, columns] * (1 if rim.lighter_outside else -1))
    just_in, just_out, well_in, *outside = levels[:, len(rim.points) // 2]
    # Other discs may hide most of the ground; among other shapes this may be a letter's eye.
    well_out = min(outside) if crowded else levels[3, len(rim.points) * 3 // 4]
    return bool(well_out - well_in > LASTING_STEP * (just_out - just_in))
