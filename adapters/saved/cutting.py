"""Erasers cut out of ink that has no samples any more. What is left keeps its very curves."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from stream_seg.adapters.readers.erasing import Eraser, erased
from stream_seg.ink.drawing import Stroke
from stream_seg.ink.results import SegmentedDrawing, SegmentedStroke
from stream_seg.ink.segment_kinds import Arc, Conic, Knots, Segment
from stream_seg.models.course import part

ACCURACY = 0.05
"""Of the tolerance: how far a cut may be from the eraser's edge."""
RUN = 64
"""Steps of an eraser's path, for which the strokes nearby are looked up together."""


def cut(drawing: SegmentedDrawing, erasers: Iterable[tuple[Eraser, float]]) -> SegmentedDrawing:
    """Each eraser comes with the count of the drawing's strokes that lie under it."""
    over: dict[int, list[Eraser]] = defaultdict(list)
    for eraser, under in erasers:
        for number in {*_near(drawing, eraser)}:
            if number < under:
                over[number].append(eraser)
    strokes = [[stroke] for stroke in drawing.strokes]
    for number, near in over.items():
        strokes[number] = _left_of(strokes[number][0], near, ACCURACY * drawing.tolerance)
    return drawing.with_strokes(piece for pieces in strokes for piece in pieces)


def _near(drawing: SegmentedDrawing, eraser: Eraser) -> Iterator[int]:
    for first in range(0, len(eraser.points), RUN):
        run = eraser.points[first : first + RUN + 1]
        middle = run[len(run) // 2]
        yield from drawing.near(middle, np.hypot(*(run - middle).T).max() + (eraser.width or 0))


def _left_of(
    stroke: SegmentedStroke, erasers: Sequence[Eraser], accuracy: float
) -> list[SegmentedStroke]:
    """A *place* is a segment's index plus a share of its length. As the time of a polyline that
    follows the stroke, it comes back from `erased` at each cut.
    """
    chain, points, places = stroke.segments, [], []
    for segment in chain:
        shares = np.linspace(0, 1, len(segment.flatten(accuracy)))[min(segment.index, 1) :]
        points.append(segment.at(segment.parameter(shares)))
        places.append(segment.index + shares)
    polyline = Stroke(np.concatenate(points), np.concatenate(places), style=chain[0].style)
    pieces = erased([polyline, *erasers])
    if pieces == [polyline]:
        return [stroke]
    return [
        SegmentedStroke(piece, _between(chain, *piece.time[[0, -1]].tolist()))
        for piece in pieces
        if piece.time is not None
    ]


def _between(chain: Sequence[Segment], low: float, high: float) -> list[Segment]:
    return [
        _part(segment, max(low - segment.index, 0), min(high - segment.index, 1))
        for segment in chain[int(low) : math.ceil(high)]
    ]


def _part(segment: Segment, low: float, high: float) -> Segment:
    """Between two shares of its length."""
    fields: dict[str, Any] = {"style": None}
    if (low, high) == (0, 1):
        return replace(segment, **fields)

    def within(knots: Knots) -> Knots:
        return tuple(((u - low) / (high - low), value) for u, value in knots if low < u < high)

    t0, t1 = (float(segment.parameter(u)) if 0 < u < 1 else u for u in (low, high))
    fields["start"], fields["end"] = map(tuple, segment.at([t0, t1]).tolist())
    if isinstance(segment, Arc):
        fields["sweep"] = segment.sweep * (t1 - t0)
    elif isinstance(segment, Conic):
        _, shoulder, _, fields["weight"], *_ = part(segment.course, t0, t1)
        fields["shoulder"] = shoulder.real, shoulder.imag
    if segment.time:
        fields["time"] = tuple(segment.time_at([low, high]).tolist())
    if segment.pressure:
        fields["pressure"] = tuple(segment.pressure_at([low, high]).tolist())
    if segment.widths:
        first, last = segment.width_at([low, high]).tolist()
        fields["widths"] = ((0.0, first), *within(segment.widths), (1.0, last))
    return replace(
        segment, times=within(segment.times), pressures=within(segment.pressures), **fields
    )
