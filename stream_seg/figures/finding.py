"""From strokes to figures: cut at corners, close rings, set writing aside, join what is left."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from stream_seg.figures.arrows import aimed_at
from stream_seg.figures.closed import closed_figures, without_spare_hooks
from stream_seg.figures.corners import corners_of
from stream_seg.figures.joining import join
from stream_seg.figures.kinds import CircularArc, StraightLine
from stream_seg.figures.overtracing import with_overtracing, without_repeats
from stream_seg.figures.pieces import ARC, Fits, Pieces, pieces_of
from stream_seg.figures.skeleton import skeleton_of
from stream_seg.figures.writing import find_writing
from stream_seg.shapes import Shape
from stream_seg.shapes.whole import priced_shapes

# A stroke's size is its diagonal or, if that is less, this many strides: so a word's is its height.
SIZE_PER_STRIDE = 1.5


class Finding(NamedTuple):
    strokes: list[int]
    shape: Shape
    length: float
    """Of a closed shape's message."""
    share: float
    """The least share of any of its strokes that it accounts for."""


def find(
    points: np.ndarray, bounds: np.ndarray, drawings: np.ndarray, writing: bool
) -> list[Finding]:
    """The figures of strokes that lie end to end, in the order in which they were begun.

    `drawings` numbers each stroke's drawing. Without `writing`, nothing is taken for that.
    """
    numbers = np.flatnonzero(np.diff(bounds))
    if not len(numbers):
        return []
    bounds = np.append(bounds[numbers], len(points))
    skeleton, alone = skeleton_of(points, bounds), priced_shapes(points, bounds)
    corners = corners_of(skeleton, {stroke: shape for stroke, shape, _ in alone})
    pieces = pieces_of(skeleton, corners, drawings[numbers])
    if not len(pieces.strokes):
        return []

    pieces, closed = without_spare_hooks(pieces, closed_figures(pieces, alone))
    closed = without_repeats(closed, pieces)
    written = np.zeros(len(pieces.strokes), bool)
    if writing:
        heads, targets = aimed_at(closed, pieces)
        sizes = skeleton.sizes * np.minimum(SIZE_PER_STRIDE * skeleton.strides, 1)
        written = find_writing(pieces, sizes[pieces.strokes], closed, targets)
        closed = [*compress(closed, ~heads & ~written[[each.pieces[0] for each in closed]])]
    owners = with_overtracing(closed, pieces, written)
    free = np.flatnonzero(~written & (owners < 0) & (pieces.kinds <= ARC))
    fits, joined = join(pieces.only(free))
    owners[free] = len(closed) + joined
    shapes = [(each.shape, each.length) for each in closed]
    shapes += [(shape, 0.0) for shape in _open_shapes(fits)]
    return _in_order(shapes, owners, pieces._replace(strokes=numbers[pieces.strokes]))


def _in_order(
    shapes: list[tuple[Shape, float]], owners: np.ndarray, pieces: Pieces
) -> list[Finding]:
    """`owners` has the number of each piece's shape, or −1."""
    shares = pieces.lengths / np.bincount(pieces.strokes, pieces.lengths)[pieces.strokes]
    had: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    columns = (column[owners >= 0].tolist() for column in (owners, pieces.strokes, shares))
    for owner, stroke, share in zip(*columns, strict=True):
        had[owner][stroke] += share
    return [Finding([*own], *shapes[owner], min(own.values())) for owner, own in had.items()]


def _open_shapes(fits: Fits) -> Iterator[Shape]:
    columns = fits.marks[:, 0], fits.marks[:, -1], fits.centers, fits.sweeps
    for start, end, center, sweep in zip(*(column.tolist() for column in columns), strict=True):
        ends = (start.real, start.imag), (end.real, end.imag)
        if sweep:
            yield CircularArc(*ends, (center.real, center.imag), abs(start - center), sweep)
        else:
            yield StraightLine(*ends)
