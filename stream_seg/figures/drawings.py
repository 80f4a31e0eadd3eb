"""The figures of whole drawings, and the figure that a pen has just completed."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.figures.accounts import accounts_of
from stream_seg.figures.finding import UNEXPLAINED, WRITING, Cut, Findings, cut_up, find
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


AnyDrawing = Drawing | SegmentedDrawing | Iterable[ArrayLike]


def find_figures(drawing: AnyDrawing, *, writing: bool = True) -> Figures:
    """The figures in a drawing, or in strokes of shape (n, 2), and the relations between them.

    `writing=False` says that no ink is handwriting.
    """
    return figures_of(ink_of(drawing), writing=writing)[0]


def figures_of(ink: InkBatch, relations: bool = True, writing: bool = True) -> list[Figures]:
    """`find_figures` of each drawing, far faster than a call for each if they are small."""
    findings = find(pieces_in(ink, writing))
    figures = _figures(findings, ink)
    counts = [*map(len, figures)]
    told: list[list[Relation]] = [[] for _ in ink.ids]
    crowded: set[int] = set()
    if findings.shapes and relations:
        drawings, firsts = np.arange(len(counts)).repeat(counts), np.cumsum([0, *counts])
        rows, too_many = relate(outline_of([f.shape for own in figures for f in own]), drawings)
        crowded.update(too_many.tolist())
        owners = drawings[rows["first"]]
        every = as_relations(rows, firsts[owners])
        told = [every[a:b] for a, b in pairwise(owners.searchsorted(range(len(firsts))).tolist())]
    pieces = findings.pieces
    whole = np.bincount(pieces.drawings, pieces.lengths, len(counts))
    written, unexplained = (
        np.bincount(pieces.drawings, pieces.lengths * (findings.owners == owner), len(counts))
        / np.where(whole > 0, whole, 1)
        for owner in (WRITING, UNEXPLAINED)
    )
    return [
        Figures(
            ink, n, figures[n], told[n], n not in crowded, float(written[n]), float(unexplained[n])
        )
        for n in range(len(counts))
    ]


def completed_figure(strokes: Iterable[ArrayLike]) -> Figure | None:
    """The figure that the last stroke completes, if it accounts for all of every stroke in it.

    It is for a pen whose holder has said that a figure is meant, so nothing is taken for writing.
    """
    ink = ink_of(strokes)
    _, _, pieces, owners = findings = find(pieces_in(ink, writing=False))
    for owner in np.unique(owners[(pieces.strokes == len(ink.bounds) - 2) & (owners >= 0)]):
        own = owners == owner
        if pieces.mean(own | pieces.hooks, pieces.strokes)[own].min() > WHOLE:
            alone = [findings.shapes[owner]], [findings.lengths[owner]], pieces, own - 1
            return _figures(Findings(*alone), ink)[0][0]
    return None


def ink_of(drawing: AnyDrawing) -> InkBatch:
    if isinstance(drawing, SegmentedDrawing):
        return InkBatch.of(_sampled(drawing))
    return InkBatch.of(drawing if isinstance(drawing, Drawing) else _drawing_of(drawing))


def pieces_in(ink: InkBatch, writing: bool) -> Cut:
    if not (usable := np.abs(ink.points) < LARGEST).all():
        sample = usable.argmin() // 2
        stroke = ink.bounds.searchsorted(sample, "right") - 1
        drawing = ink.firsts.searchsorted(stroke, "right") - 1
        names = dict.fromkeys(filter(None, [ink.drawing(drawing).source, ink.ids[drawing]]))
        fault = "too large" if np.isfinite(ink.points[sample]).all() else "not finite"
        place = f"stroke {stroke - ink.firsts[drawing]}: sample {sample - ink.bounds[stroke]}"
        raise ValueError(": ".join([*names, f"{place} is {fault}"]))
    return cut_up(ink.points, ink.bounds, ink.owners, writing)


def _figures(findings: Findings, ink: InkBatch) -> list[list[Figure]]:
    """Each drawing's, in the order in which they were begun."""
    figures: list[list[Figure]] = [[] for _ in ink.ids]
    if not findings.shapes:
        return figures
    owned, firsts = findings.owners >= 0, ink.firsts.tolist()
    points, pieces = np.ascontiguousarray(ink.points, float), findings.pieces.only(owned)
    accounts = accounts_of(findings.shapes, findings.owners[owned], pieces, points, ink.bounds)
    for (samples, shape, error, gap), length in sorted(
        zip(accounts, findings.lengths, strict=True), key=lambda pair: pair[0].samples
    ):
        drawing = bisect_right(firsts, samples[0][0]) - 1
        samples = tuple([(stroke - firsts[drawing], a, b) for stroke, a, b in samples])
        strokes, own = tuple({run[0]: None for run in samples}), figures[drawing]
        own.append(Figure(len(own), strokes, shape, samples, error, gap, *squared(shape, length)))
    return figures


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
