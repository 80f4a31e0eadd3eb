"""The figures of whole drawings, and the figure that a pen has just completed."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.figures.finding import Finding, find
from stream_seg.figures.found import Figures
from stream_seg.figures.kinds import Figure, Relation
from stream_seg.figures.outlines import outline_of
from stream_seg.figures.relations import as_relations, relate
from stream_seg.figures.squaring import squared
from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch

# A figure that replaces strokes must account for this share of each.
WHOLE = 0.85
# Beyond this, products of coordinates would overflow.
LARGEST = 1e100


def find_figures(drawing: Drawing | SegmentedDrawing | Iterable[ArrayLike]) -> Figures:
    """The figures in a drawing, or in strokes of shape (n, 2), and the relations between them."""
    if isinstance(drawing, SegmentedDrawing):
        drawing = _sampled(drawing)
    elif not isinstance(drawing, Drawing):
        drawing = _drawing_of(drawing)
    return figures_of(InkBatch.of(drawing))[0]


def figures_of(ink: InkBatch, relations: bool = True) -> list[Figures]:
    """`find_figures` of each drawing, far faster than a call for each if they are small."""
    findings = _find(ink, writing=True)
    drawings = ink.firsts.searchsorted([each.strokes[0] for each in findings], "right") - 1
    firsts = drawings.searchsorted(np.arange(len(ink.firsts)))
    told: list[list[Relation]] = [[] for _ in ink.ids]
    crowded: set[int] = set()
    if findings and relations:
        rows, too_many = relate(outline_of([each.shape for each in findings]), drawings)
        crowded.update(too_many.tolist())
        owners = drawings[rows["first"]]
        every = as_relations(rows, firsts[owners])
        told = [
            every[a:b] for a, b in pairwise(owners.searchsorted(np.arange(len(firsts))).tolist())
        ]
    found = []
    for number, (first, end) in enumerate(pairwise(firsts.tolist())):
        stroke = int(ink.firsts[number])
        figures = [_figure(index, each, stroke) for index, each in enumerate(findings[first:end])]
        found.append(Figures(figures, told[number], number not in crowded, ink, number))
    return found


def completed_figure(strokes: Iterable[ArrayLike]) -> Figure | None:
    """The figure that the last stroke completes, if it accounts for all of every stroke in it.

    It is for a pen whose holder has said that a figure is meant, so nothing is taken for writing.
    """
    ink = InkBatch.of(_drawing_of(strokes))
    for finding in _find(ink, writing=False):
        if finding.strokes[-1] == len(ink.bounds) - 2 and finding.share > WHOLE:
            return _figure(0, finding, 0)
    return None


def _find(ink: InkBatch, writing: bool) -> list[Finding]:
    if not (usable := np.abs(ink.points) < LARGEST).all():
        sample = usable.argmin() // 2
        stroke = ink.bounds.searchsorted(sample, "right") - 1
        drawing = ink.firsts.searchsorted(stroke, "right") - 1
        names = dict.fromkeys(filter(None, [ink.shared.source, ink.ids[drawing]]))
        fault = "too large" if np.isfinite(ink.points[sample]).all() else "not finite"
        place = f"stroke {stroke - ink.firsts[drawing]}: sample {sample - ink.bounds[stroke]}"
        raise ValueError(": ".join([*names, f"{place} is {fault}"]))
    drawings = np.arange(len(ink.ids)).repeat(np.diff(ink.firsts))
    return find(ink.points, ink.bounds, drawings, writing)


def _figure(index: int, finding: Finding, first_stroke: int) -> Figure:
    strokes = tuple([stroke - first_stroke for stroke in finding.strokes])
    return Figure(index, strokes, finding.shape, *squared(finding.shape, finding.length))


def _drawing_of(strokes: Iterable[ArrayLike]) -> Drawing:
    checked = []
    for number, points in enumerate(strokes):
        try:
            checked.append(points if isinstance(points, Stroke) else Stroke(points))  # type: ignore[arg-type]
        except ValueError as error:
            raise ValueError(f"stroke {number}: {error}") from None
    return Drawing("", checked)


def _sampled(segmented: SegmentedDrawing) -> Drawing:
    """Unpacked ink has no samples, so its segments stand in for them."""
    if segmented.batch.sampled:
        return segmented.drawing
    accuracy, none = segmented.tolerance / 10, np.empty((0, 2))
    strokes = [
        Stroke(np.vstack([none, *(each.flatten(accuracy) for each in stroke.segments)]))
        for stroke in segmented.strokes
    ]
    return replace(segmented.drawing, strokes=strokes)
