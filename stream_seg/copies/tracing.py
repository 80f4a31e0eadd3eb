"""A drawing as its parts, and the ink of each as short edges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stream_seg.figures.closed import Closed, closed_figures, owners_of
from stream_seg.figures.drawings import pieces_in
from stream_seg.figures.finding import open_shapes
from stream_seg.figures.joining import join
from stream_seg.figures.nearby import boxes_round
from stream_seg.figures.overtracing import without_repeats
from stream_seg.figures.pieces import ARC, LINE, Pieces
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.shape_kinds import Shape
from stream_seg.models.jit import kernel
from stream_seg.models.plane import norm, unit
from stream_seg.shapes.outline import walk

# The ends of an edge are on the ink. Its direction and length are those that were meant, without
# any tremor.
EDGE = np.dtype(
    (
        np.record,
        [(name, complex) for name in ("start", "end", "direction")]
        + [("length", float)]
        + [(name, int) for name in ("piece", "part", "stroke", "first", "last")],
    )
)
# Edges to the drawing's diagonal, to all its ink at most, and to a curved piece at least.
FINE, COARSE = (70, 600, 24), (20, 120, 8)
# A stroke with this share of other curves has no lines or arcs, as the eye of a spiral is none.
CURVED = 0.85


class Tracing(NamedTuple):
    edges: np.ndarray
    """In the order in which their parts were begun. They count the samples of the whole batch."""
    chords: np.ndarray
    """The same ink in few edges: a straight piece is one."""
    shapes: list[Shape | None]
    """Of each part; None for a stroke's hooks and other curves, which go together as one."""
    size: float
    """The diagonal of its box."""


def tracings_of(ink: InkBatch) -> Iterator[Tracing]:
    pieces, alone, steadied, _ = pieces_in(ink, writing=False)
    if not len(pieces.strokes):
        yield from [Tracing(np.empty(0, EDGE), np.empty(0, EDGE), [], 0.0)] * len(ink.ids)
        return
    shapes, parts = _parts(pieces, alone)
    begun = np.full(parts.max() + 1, len(steadied))
    np.minimum.at(begun, parts, ink.bounds[pieces.strokes] + pieces.samples.min(1))
    order = np.lexsort((pieces.strokes, parts, begun[parts]))
    pieces, parts, sizes = pieces.only(order), parts[order], _diagonals(pieces, len(ink.ids))
    each = (_edges(ink, steadied, pieces, sizes, fine) for fine in (True, False))
    for size, fine, coarse in zip(sizes.tolist(), *each, strict=True):
        own = parts[fine["piece"]]
        is_new = np.diff(own, prepend=-1) != 0
        fine["part"] = is_new.cumsum() - 1
        yield Tracing(
            fine, coarse if len(coarse) else fine, [*map(shapes.get, own[is_new].tolist())], size
        )


def _parts(pieces: Pieces, alone: list[Closed]) -> tuple[dict[int, Shape], np.ndarray]:
    """The shapes of the parts that have one, and each piece's part."""
    closed = without_repeats(closed_figures(pieces, alone), pieces)
    ovals = [figure for figure in closed if not figure.sides]
    parts = owners_of(ovals, pieces)
    is_flick = pieces.hooks & (owners_of(closed, pieces) < 0)
    is_curve = (pieces.kinds > ARC) | (pieces.mean(pieces.kinds > ARC, pieces.strokes) > CURVED)
    plain = np.flatnonzero((parts < 0) & ~is_curve & ~is_flick)
    fits, joined = join(pieces.only(plain))
    parts[plain] = len(ovals) + joined
    shapes = dict(enumerate([*(figure.shape for figure in ovals), *open_shapes(fits)]))
    return shapes, np.where(parts < 0, len(shapes) + pieces.strokes, parts)


def _diagonals(pieces: Pieces, count: int) -> np.ndarray:
    boxes = np.full((count, 4), np.inf)
    np.minimum.at(boxes, pieces.drawings, boxes_round(pieces.marks) * (1, 1, -1, -1))
    return np.hypot(*(boxes[:, :2] + boxes[:, 2:]).T)


def _edges(
    ink: InkBatch, steadied: np.ndarray, pieces: Pieces, sizes: np.ndarray, fine: bool
) -> list[np.ndarray]:
    """Of each drawing."""
    to_diagonal, most, to_curve = FINE if fine else COARSE
    inks = np.bincount(pieces.drawings, pieces.lengths, len(sizes))
    counts = pieces.lengths / np.maximum(sizes / to_diagonal, inks / most)[pieces.drawings]
    counts = np.where(pieces.kinds == LINE, counts * fine, np.maximum(counts, to_curve))
    counts = np.maximum(counts.round().astype(int), 1)
    spans = ink.bounds[pieces.strokes, None] + np.sort(pieces.samples)
    points = np.array(ink.points, float, order="C").view(complex).ravel()
    edges = np.zeros(2 * counts.sum(), EDGE)
    edges = edges[: _trace(points, steadied, spans, pieces.lengths, counts, edges)]
    edges["stroke"], drawings = pieces.strokes[edges["piece"]], pieces.drawings[edges["piece"]]
    return np.split(edges, drawings.searchsorted(np.arange(1, len(sizes))))


@kernel(nogil=True)
def _trace(
    points: np.ndarray, steadied: np.ndarray, spans: np.ndarray, lengths: np.ndarray,
    counts: np.ndarray, edges: np.ndarray,
) -> int:  # fmt: skip
    """Fill `edges` with about `counts` of them for each span of samples, and count them."""
    marks = np.empty(2 * counts.max() + 1, np.complex128)
    passed, size = np.empty(len(marks), np.int64), 0
    for piece in range(len(spans)):
        first, last, step = spans[piece, 0], spans[piece, 1], lengths[piece] / counts[piece]
        ink = steadied[first : last + 1]
        count = max(walk(ink, step, marks[: 2 * counts[piece]], passed), 1)
        count -= count > 1 and norm(ink[-1] - marks[count - 1]) < step / 2
        marks[count], passed[count] = ink[-1], last - first
        for i in range(count):
            edge, along = edges[size], marks[i + 1] - marks[i]
            edge.first, edge.last, edge.piece = first + passed[i], first + passed[i + 1], piece
            edge.start = marks[i] + points[edge.first] - steadied[edge.first]
            edge.end = marks[i + 1] + points[edge.last] - steadied[edge.last]
            edge.direction, edge.length = unit(along), norm(along)
            size += edge.length > 0 and edge.start != edge.end
    return size
