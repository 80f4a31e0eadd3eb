"""From strokes to figures: cut at corners, close rings, set writing aside, join what is left."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from stream_seg.figures.arrows import aimed_at
from stream_seg.figures.closed import Closed, closed_figures, without_spare_hooks
from stream_seg.figures.corners import corners_of
from stream_seg.figures.joining import join
from stream_seg.figures.kinds import CircularArc, StraightLine
from stream_seg.figures.overtracing import with_overtracing, without_repeats
from stream_seg.figures.pieces import ARC, Fits, Pieces, pieces_of
from stream_seg.figures.skeleton import skeleton_of
from stream_seg.figures.writing import find_writing
from stream_seg.ink.runs import run_of_each
from stream_seg.shapes import Shape
from stream_seg.shapes.whole import priced_shapes

UNEXPLAINED, WRITING = -1, -2


class Findings(NamedTuple):
    shapes: list[Shape]
    lengths: list[float]
    """Of each closed shape's message."""
    pieces: Pieces
    owners: np.ndarray
    """For each piece: the number of its shape, UNEXPLAINED or WRITING."""


class Cut(NamedTuple):
    pieces: Pieces
    alone: list[Closed]
    """The strokes that are shapes by themselves."""
    steadied: np.ndarray
    """Every sample without its tremor, as a complex number."""
    writing: bool
    """Whether any of it may be handwriting."""


def cut_up(points: np.ndarray, bounds: np.ndarray, drawings: np.ndarray, writing: bool) -> Cut:
    """Of strokes that lie end to end. `drawings` numbers each stroke's drawing."""
    numbers = np.flatnonzero(np.diff(bounds))
    if not len(numbers):  # a dot gives no pieces either
        return cut_up(np.zeros((1, 2)), np.arange(2), np.zeros(1, int), writing)
    bounds = np.append(bounds[numbers], len(points))
    skeleton = skeleton_of(points, bounds, None if writing else drawings[numbers])
    shapes = priced_shapes(steadied := skeleton.points(), bounds)
    corners = corners_of(skeleton, {stroke: shape for stroke, shape, _ in shapes})
    pieces = pieces_of(skeleton, corners, drawings[numbers])
    alone = [
        Closed.of(shape, length, [*range(*pieces.strokes.searchsorted([stroke, stroke + 1]))])
        for stroke, shape, length in shapes
    ]
    strokes = run_of_each(bounds)
    as_drawn = bounds[strokes] + skeleton.as_drawn(
        strokes, np.arange(len(points)) - bounds[strokes]
    )
    return Cut(
        pieces._replace(strokes=numbers[pieces.strokes]),
        alone,
        steadied.view(complex)[as_drawn, 0],
        writing,
    )


def find(cut: Cut) -> Findings:
    every, alone, _, writing = cut
    if not len(every.strokes):
        return Findings([], [], every, every.strokes)
    kept, closed = without_spare_hooks(every, closed_figures(every, alone))
    pieces = every.only(kept)
    closed = without_repeats(closed, pieces)
    written = np.zeros(len(pieces.strokes), bool)
    if writing:
        heads, targets = aimed_at(closed, pieces)
        written = find_writing(pieces, closed, targets)
        closed = [*compress(closed, ~heads & ~written[[each.pieces[0] for each in closed]])]
    owners = with_overtracing(closed, pieces, written)
    free = np.flatnonzero(~written & (owners < 0) & (pieces.kinds <= ARC))
    fits, joined = join(pieces.only(free))
    owners[free] = len(closed) + joined

    all_owners = np.full(len(kept), UNEXPLAINED)
    all_owners[kept] = np.where(written & (owners < 0), WRITING, owners)
    all_owners[~kept & (every.mean(all_owners == WRITING, every.strokes) > 1 / 2)] = WRITING
    shapes = [*(each.shape for each in closed), *open_shapes(fits)]
    return Findings(
        shapes, [each.length for each in closed] + [0.0] * len(fits.kinds), every, all_owners
    )


def open_shapes(fits: Fits) -> Iterator[Shape]:
    columns = fits.marks[:, 0], fits.marks[:, -1], fits.centers, fits.sweeps
    for start, end, center, sweep in zip(*(column.tolist() for column in columns), strict=True):
        ends = (start.real, start.imag), (end.real, end.imag)
        if sweep:
            yield CircularArc(*ends, (center.real, center.imag), abs(start - center), sweep)
        else:
            yield StraightLine(*ends)
