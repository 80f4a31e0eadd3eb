"""Erasers that a file keeps as marks over the ink, cut out of the strokes drawn before them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from stream_seg.ink.drawing import Stroke
from stream_seg.ink.samples import InkBatch

# A long scribble is taken in runs of this many steps, so that the work stays local.
_RUN = 16
_SLIVER = 1e-6  # of a step
_FURTHEST = 1e50  # only damage goes beyond, where the geometry would overflow
_NO_WIDTH = "an eraser's marks have no width, so the ink under them is kept"
_NO_INK = "every stroke of a drawing is marked as an eraser's, so it has no ink"


class Eraser(NamedTuple):
    points: np.ndarray
    width: float | None
    """Of the band that it rubs out along its path; None if it clears all that it encloses."""


def erased(marks: Sequence[Stroke | Eraser]) -> list[Stroke]:
    """The ink that is left to see. `marks` are in the order in which they were made."""
    strokes: list[Stroke] = []
    erasers = []  # each with the count of strokes under it
    for mark in marks:
        if isinstance(mark, Stroke):
            strokes.append(mark)
        elif strokes and len(mark.points):
            erasers.append((mark, len(strokes)))
    if not erasers:
        return strokes
    with np.errstate(all="ignore"):
        gaps = _gaps(strokes, erasers)
    return [
        piece
        for number, stroke in enumerate(strokes)
        for piece in (_pieces(stroke, gaps[number]) if number in gaps else [stroke])
    ]


def erased_batch(batch: InkBatch, erases: np.ndarray) -> InkBatch:
    """The same for drawings in which the strokes that `erases` marks are an eraser's."""
    drawings, notes = [], dict.fromkeys(batch.shared.notes)
    for drawing, flags in zip(batch.drawings(), np.split(erases, batch.firsts[1:]), strict=False):
        marks, only_erasers = list[Stroke | Eraser](), flags.all()
        for stroke, is_eraser in zip(drawing.strokes, flags, strict=True):
            if not is_eraser:
                marks.append(stroke)
            elif only_erasers:
                notes[_NO_INK] = None
            elif stroke.style and stroke.style.width:
                marks.append(Eraser(stroke.points, stroke.style.width))
            else:
                notes[_NO_WIDTH] = None
        drawings.append(replace(drawing, strokes=erased(marks)))
    return InkBatch.of(*(replace(d, notes=(*notes,)) for d in drawings)) if drawings else batch


def _gaps(
    strokes: list[Stroke], erasers: list[tuple[Eraser, int]]
) -> dict[int, list[tuple[float, float]]]:
    """By stroke, the spans that are erased. A place along a stroke is counted in samples."""
    import shapely

    paths = [_path(stroke.points) for stroke in strokes]
    steps = np.concatenate([np.stack((path[:-1], path[1:]), 1) for path in paths])
    counts = [len(path[1:]) for path in paths]
    owners, firsts = np.repeat(range(len(paths)), counts), np.cumsum([0, *counts])
    shapes = shapely.linestrings(steps)
    still = (steps[:, 0] == steps[:, 1]).all(1)
    shapes[still] = shapely.points(steps[still, 0])
    tree, gone = shapely.STRtree(shapes), np.zeros(len(steps), bool)

    found = []
    for eraser, under in erasers:
        for region in _regions(eraser):
            near = tree.query(region)
            near = near[(owners[near] < under) & ~gone[near]]
            shapely.prepare(region)
            near = near[shapely.intersects(region, shapes[near])]
            gone[near] = shapely.covers(region, shapes[near])
            crossing = near[~gone[near]]
            parts, which = shapely.get_parts(
                shapely.intersection(shapes[crossing], region), return_index=True
            )
            for part, step in zip(parts, crossing[which], strict=True):
                if part.length:
                    start, end = steps[step]
                    along = (shapely.get_coordinates(part) - start) @ (end - start)
                    along /= (end - start) @ (end - start)
                    found.append((step, along.min(), along.max()))
    found += [(step, 0.0, 1.0) for step in np.flatnonzero(gone)]

    gaps = defaultdict(list)
    for step, low, high in found:
        place = step - firsts[owners[step]]
        gaps[int(owners[step])].append((place + low, place + high))
    return gaps


def _path(points: np.ndarray) -> np.ndarray:
    """A lone point as a step of no length."""
    return points.clip(-_FURTHEST, _FURTHEST).repeat(2 if len(points) == 1 else 1, 0)


def _regions(eraser: Eraser) -> Iterator[Any]:
    import shapely

    path = _path(eraser.points)
    if eraser.width is not None:
        radius = min(eraser.width / 2, _FURTHEST)
        for first in range(0, len(path) - 1, _RUN):
            yield shapely.linestrings(path[first : first + _RUN + 1]).buffer(radius)
    elif len(path) > 2:
        # Every face of a lasso that crosses itself is inside it.
        loop = shapely.linestrings(np.vstack([path, path[:1]]))
        yield shapely.union_all(shapely.polygonize([shapely.union_all(loop)]))


def _pieces(stroke: Stroke, gaps: list[tuple[float, float]]) -> Iterator[Stroke]:
    """What the gaps leave of a stroke, with a new sample at each edge of a gap."""
    style = stroke.style
    if style is not None and style.fill is not None:  # a piece encloses something else
        style = msgspec.structs.replace(style, fill=None)
    last, start = len(stroke.points) - 1, 0.0
    for low, high in [*sorted(gaps), (last, last)]:
        if low - start > _SLIVER:
            inner = np.arange(np.floor(start + _SLIVER) + 1, low - _SLIVER)
            places = np.concatenate([[start], inner, [low]])
            points = np.column_stack([_at(places, axis) for axis in stroke.points.T])
            time, pressure = _at(places, stroke.time), _at(places, stroke.pressure)
            yield Stroke(points, time, pressure, _at(places, stroke.width), style)
        start = max(start, high)


def _at(places: np.ndarray, values: np.ndarray | None) -> Any:
    return None if values is None else np.interp(places, np.arange(len(values)), values)
