"""Lines cut at the edges of an area.

Shapely cannot do this for us, since it would split a stroke wherever it crosses itself, and lose
its order and retraces.
"""

import math

import numpy as np

from stream_seg.adapters.readers.svg.lines import extent
from stream_seg.models.jit import inlined, kernel, routine, variable
from stream_seg.models.plane import cross, squared_distance_to_edge

INSIDE, OUTSIDE, BORDER = range(3)
"""What a cut keeps. The last is for an area's own outline, which may run through its inside."""

Edges = tuple[np.ndarray, np.ndarray, np.ndarray, bool]
"""Points, of which each joins the next; a tree of extents; each leaf's run of edges; and whether
the fill rule is even-odd. Node 1 is the root, and node n has the children 2n and 2n + 1."""
_RUN, _BITS = 8, 12


def edges_of(points: np.ndarray, bounds: np.ndarray, even_odd: bool) -> Edges:
    runs, places = _runs(points, bounds)
    runs = runs[places.argsort()]
    return points, _tree(points, runs), runs, even_odd


@kernel(nogil=True)
def _runs(points: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Runs of edges, and their places along a Z-order curve, where neighbours stay together."""
    runs = np.empty((len(points) // _RUN + len(bounds), 2), np.int64)
    places, count = np.zeros(len(runs), np.int64), 0
    left, top, right, bottom = extent(points)
    scale = (2**_BITS - 1) / max(right - left, bottom - top, 1e-300)
    for line in range(len(bounds) - 1):
        for first in range(bounds[line], bounds[line + 1] - 1, _RUN):
            runs[count, 0], runs[count, 1] = first, min(first + _RUN, bounds[line + 1] - 1)
            x, y = int((points[first].real - left) * scale), int((points[first].imag - top) * scale)
            for bit in range(_BITS):
                places[count] |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
            count += 1
    return runs[:count], places[:count]


@kernel(nogil=True)
def _tree(points: np.ndarray, runs: np.ndarray) -> np.ndarray:
    leaves = 1
    while leaves < len(runs):
        leaves *= 2
    tree = np.empty((2 * leaves, 4))
    for node in range(2 * leaves - 1, 0, -1):
        if node < leaves:
            a, b = tree[2 * node], tree[2 * node + 1]
            sides = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        elif node < leaves + len(runs):
            sides = extent(points[runs[node - leaves, 0] : runs[node - leaves, 1] + 1])
        else:
            sides = extent(points[:0])
        tree[node, 0], tree[node, 1], tree[node, 2], tree[node, 3] = sides
    return tree


@inlined
def _box_round(p: complex, q: complex, margin: float) -> tuple[float, float, float, float]:
    left, top = min(p.real, q.real) - margin, min(p.imag, q.imag) - margin
    return left, top, max(p.real, q.real) + margin, max(p.imag, q.imag) + margin


@inlined
def _overlap(a: tuple[float, ...], b: tuple[float, ...]) -> bool:
    return a[0] <= b[2] and a[1] <= b[3] and a[2] >= b[0] and a[3] >= b[1]


@routine
def _next_run(edges: Edges, leaf: int, box: tuple[float, ...]) -> tuple[int, int, int]:
    """The next leaf that overlaps the box, and its range of edges. Leaf 0 stands for none."""
    tree, node, done = edges[1], max(leaf, 1), leaf > 0
    while True:
        if done or not _overlap((tree[node, 0], tree[node, 1], tree[node, 2], tree[node, 3]), box):
            while node % 2:
                node //= 2
            if not node:
                return 0, 0, 0
            node, done = node + 1, False
        elif 2 * node < len(tree):
            node *= 2
        else:
            run = edges[2][node - len(tree) // 2]
            return node, run[0], run[1]


@routine
def _meeting(
    edges: Edges, p: complex, q: complex, after: float, slack: float, own: int
) -> tuple[float, bool]:
    """The share of the way from p to q at which an edge is next met, or 1; and if any is near.

    If it is itself an edge, `own` is its number.
    """
    share, near, box = 1.0, False, _box_round(p, q, slack)
    leaf, first, last = _next_run(edges, variable(0), box)
    while leaf:
        for k in range(first, last):
            start, end = edges[0][k], edges[0][k + 1]
            if abs(k - own) > 1 and _overlap(_box_round(start, end, 0 * slack), box):
                near, across = True, cross(q - p, end - start)
                met = cross(start - p, end - start) / across
                if after + 1e-9 < met < share - 1e-9:
                    beyond = abs(cross(start - p, q - p) / across - 0.5) - 0.5
                    share = met if beyond * abs(end - start) <= slack else share
        leaf, first, last = _next_run(edges, leaf, box)
    return share, near


@routine
def _is_on_edge(edges: Edges, point: complex, slack: float) -> bool:
    box = _box_round(point, point, slack)
    leaf, first, last = _next_run(edges, variable(0), box)
    while leaf:
        for k in range(first, last):
            if squared_distance_to_edge(point, edges[0][k], edges[0][k + 1]) < slack * slack:
                return True
        leaf, first, last = _next_run(edges, leaf, box)
    return False


@routine
def _is_inside(edges: Edges, point: complex) -> bool:
    """By the edges that cross a ray from it to the right."""
    points, _, _, even_odd = edges
    winding, ray = 0, (point.real, point.imag, math.inf, point.imag)
    leaf, first, last = _next_run(edges, variable(0), ray)
    while leaf:
        for k in range(first, last):
            way = int(points[k + 1].imag > point.imag) - int(points[k].imag > point.imag)
            if way * cross(points[k + 1] - points[k], point - points[k]) > 0:
                winding += way
        leaf, first, last = _next_run(edges, leaf, ray)
    return winding % 2 == 1 if even_odd else winding != 0


@routine
def _is_kept(edges: Edges, start: complex, end: complex, keep: int, slack: float) -> bool:
    """For a stretch that crosses no edge."""
    middle = (start + end) * 0.5
    if keep == BORDER:
        aside = (end - start) * (1j * (slack / abs(end - start)))
        return _is_inside(edges, middle + aside) != _is_inside(edges, middle - aside)
    return _is_inside(edges, middle) == (keep == INSIDE) or (
        _is_on_edge(edges, middle, slack)
        and _is_on_edge(edges, start, slack)
        and _is_on_edge(edges, end, slack)
    )


@kernel(nogil=True)
def cut(
    points: np.ndarray, bounds: np.ndarray, edges: Edges, keep: int, slack: float
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The points and bounds of what is kept, and whether anything was not."""
    kept, ends, changed = [0j][:0], [0], False
    for line in range(len(bounds) - 1):
        first, last = bounds[line], bounds[line + 1] - 1
        wanted, was_near, whole, length = False, True, True, 0.0
        for k in range(first, max(last, first + 1)):
            p, q, share = points[k], points[min(k + 1, last)], 0.0
            while share < 1:
                start = p + (q - p) * share
                share, near = _meeting(edges, p, q, share, slack, k if keep == BORDER else -2)
                end = p + (q - p) * share if share < 1 else q
                if near or was_near:  # else it is on the same side as the stretch before
                    wanted = _is_kept(edges, start, end, keep, slack)
                whole, was_near = whole and wanted, near
                if wanted and len(kept) == ends[-1]:
                    kept.append(start)
                if wanted and end != start:
                    kept.append(end)
                    length += abs(end - start)
                if len(kept) > ends[-1] and (not wanted or (k + 1 >= last and share == 1)):
                    if whole or length > 3 * slack:
                        ends.append(len(kept))
                    del kept[ends[-1] :]  # a stub that only touched the edge
                    length = 0.0
        changed |= not whole
    return np.array(kept), np.array(ends), changed
