"""What a fill, clip or mask takes in, and lines cut at its edge.

Shapely combines areas. It cannot cut lines for us, since it would split a stroke wherever it
crosses itself, and lose its order and retraces.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from stream_seg.adapters.readers.svg.lines import Lines, extent
from stream_seg.adapters.readers.svg.values import Affine
from stream_seg.models.jit import kernel, routine

INSIDE, OUTSIDE, BORDER = range(3)
"""What a cut keeps. The last is for an area's own outline, which may run through its inside."""
_UNIT_SQUARE = np.array([0, 1, 1 + 1j, 1j, 0])
_Edges = tuple[np.ndarray, np.ndarray, np.ndarray, int, bool]
"""Their starts and ends; the extent of each run of so many; and whether the rule is even-odd."""


class Area:
    def __init__(self, outline: Lines, even_odd: bool = False) -> None:
        """Each line of the outline is closed."""
        self.outline, self.even_odd = outline, even_odd

    @classmethod
    def of_square(cls, matrix: Affine) -> "Area":
        return cls(Lines(matrix(_UNIT_SQUARE), np.array([0, 5])))

    @classmethod
    def of(cls, geometry: Any) -> "Area":
        rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(geometry)))
        return cls(Lines.of([shapely.get_coordinates(ring) @ [1, 1j] for ring in rings]), True)

    @classmethod
    def joining(cls, areas: list["Area"]) -> "Area":
        return (
            areas[0] if len(areas) == 1 else cls.of(shapely.union_all([a.geometry for a in areas]))
        )

    @cached_property
    def extent(self) -> tuple[float, float, float, float]:
        return extent(self.outline.points)

    @cached_property
    def geometry(self) -> Any:
        """The faces between its edges that the fill rule takes in."""
        rings = [line.view(float).reshape(-1, 2) for line in self.outline.each() if len(line) > 3]
        edges = shapely.union_all([*map(shapely.LineString, rings)])
        faces = shapely.get_parts(shapely.polygonize([edges]))
        inner = shapely.get_coordinates(shapely.point_on_surface(faces)) @ [1, 1j]
        return shapely.union_all(faces[[self.holds(point) for point in inner]])

    @cached_property
    def _edges(self) -> _Edges:
        starts, ends, extents, run = _indexed(*self.outline)
        return starts, ends, extents, run, self.even_odd

    def holds(self, point: complex) -> bool:
        return len(self.cut(Lines(np.array([point]), np.arange(2)), INSIDE, 0.0).points) > 0

    def cut(self, lines: Lines, keep: int, slack: float) -> Lines:
        """What lies on that side, or along the edge within `slack`.

        If that is all of them, it is the same object.
        """
        points, bounds, changed = _cut(*lines, self._edges, keep, slack)
        return Lines(points, bounds) if changed else lines

    def surrounds(self, other: "Area", slack: float) -> bool:
        """False where that is hard to tell: a hole could lie within the other's outline."""
        outline = other.outline
        return len(self.outline.bounds) == 2 and self.cut(outline, INSIDE, slack) is outline


@kernel(nogil=True)
def _indexed(points: np.ndarray, bounds: np.ndarray) -> tuple[Any, ...]:
    """Edges that follow one another lie together, so a run of them has a small extent."""
    ends, run = np.empty_like(points), int(math.sqrt(len(points))) + 4
    for line in range(len(bounds) - 1):
        for k in range(bounds[line], bounds[line + 1]):
            ends[k] = points[min(k + 1, bounds[line + 1] - 1)]
    extents = np.empty(((len(points) + run - 1) // run, 4))
    for k in range(len(extents)):
        sides = extent(points[k * run : (k + 1) * run + 1])
        extents[k, 0], extents[k, 1], extents[k, 2], extents[k, 3] = sides
    return points, ends, extents, run


@routine
def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@routine
def _is_near(sides: np.ndarray, p: complex, q: complex, slack: float) -> bool:
    """Whether this extent comes near that of p and q."""
    return (
        sides[0] <= max(p.real, q.real) + slack
        and sides[1] <= max(p.imag, q.imag) + slack
        and sides[2] >= min(p.real, q.real) - slack
        and sides[3] >= min(p.imag, q.imag) - slack
    )


@routine
def _meeting(
    edges: _Edges, p: complex, q: complex, after: float, slack: float
) -> tuple[float, bool]:
    """The share of the way from p to q at which an edge is next met, or 1; and if any is near."""
    starts, ends, extents, size, _ = edges
    first, near = 1.0, False
    for run in range(len(extents)):
        if not _is_near(extents[run], p, q, slack):
            continue
        near = True
        for k in range(run * size, min((run + 1) * size, len(starts))):
            edge, offset = ends[k] - starts[k], starts[k] - p
            across = _cross(q - p, edge)
            share = _cross(offset, edge) / across
            if after + 1e-9 < share < first - 1e-9:
                beyond = abs(_cross(offset, q - p) / across - 0.5) - 0.5
                first = share if beyond <= 0 or beyond * abs(edge) <= slack else first
    return first, near


@routine
def _is_on_edge(edges: _Edges, point: complex, slack: float) -> bool:
    starts, ends, extents, size, _ = edges
    for run in range(len(extents)):
        if not _is_near(extents[run], point, point, slack):
            continue
        for k in range(run * size, min((run + 1) * size, len(starts))):
            edge, offset = ends[k] - starts[k], point - starts[k]
            share = (offset * edge.conjugate()).real / (edge * edge.conjugate()).real
            gap = offset - edge * (min(share, 1.0) if share > 0 else 0.0)
            if gap.real * gap.real + gap.imag * gap.imag < slack * slack:
                return True
    return False


@routine
def _is_inside(edges: _Edges, point: complex) -> bool:
    """By the edges that cross a ray from it to the right."""
    starts, ends, extents, size, even_odd = edges
    winding = 0
    for run in range(len(extents)):
        if not _is_near(extents[run], point, complex(math.inf, point.imag), np.float64(0)):
            continue
        for k in range(run * size, min((run + 1) * size, len(starts))):
            way = int(ends[k].imag > point.imag) - int(starts[k].imag > point.imag)
            if way * _cross(ends[k] - starts[k], point - starts[k]) > 0:
                winding += way
    return winding % 2 == 1 if even_odd else winding != 0


@routine
def _is_kept(edges: _Edges, start: complex, end: complex, keep: int, slack: float) -> bool:
    """For a stretch that crosses no edge."""
    middle = (start + end) * 0.5
    if keep == BORDER:
        aside = (end - start) * (1e-3j * (slack / abs(end - start)))
        return end != start and _is_inside(edges, middle + aside) != _is_inside(
            edges, middle - aside
        )
    return _is_inside(edges, middle) == (keep == INSIDE) or (
        _is_on_edge(edges, middle, slack)
        and _is_on_edge(edges, start, slack)
        and _is_on_edge(edges, end, slack)
    )


@kernel(nogil=True)
def _cut(
    points: np.ndarray, bounds: np.ndarray, edges: _Edges, keep: int, slack: float
) -> tuple[np.ndarray, np.ndarray, bool]:
    kept, ends, changed = [np.complex128(0) for _ in range(0)], [0], False
    for line in range(len(bounds) - 1):
        first, last = bounds[line], bounds[line + 1] - 1
        wanted, was_near, whole = False, True, True
        for k in range(first, max(last, first + 1)):
            p, q, share = points[k], points[min(k + 1, last)], 0.0
            while share < 1:
                start = p + (q - p) * share
                share, near = _meeting(edges, p, q, share, slack)
                end = p + (q - p) * share if share < 1 else q
                if near or was_near:  # else it is on the same side as the stretch before
                    wanted = _is_kept(edges, start, end, keep, slack)
                if wanted and len(kept) == ends[-1]:
                    kept.append(start)
                if wanted and end != start:
                    kept.append(end)
                whole, was_near = whole and wanted, near
                if len(kept) > ends[-1] and (not wanted or (k + 1 >= last and share == 1)):
                    length = 0.0
                    for at in range(ends[-1] + 1, len(kept)):
                        length += abs(kept[at] - kept[at - 1]) if length <= 3 * slack else 0.0
                    if whole or length > 3 * slack:
                        ends.append(len(kept))
                    while len(kept) > ends[-1]:  # a stub that only touched the edge
                        kept.pop()
        changed |= not whole
    return np.array(kept), np.array(ends), changed
