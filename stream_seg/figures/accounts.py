"""Each figure's account of its ink: which samples, how far off, and what they leave open."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stream_seg.figures.kinds import CircularArc, SampleRange, StraightLine
from stream_seg.figures.outlines import Outlines, outline_of, project
from stream_seg.figures.pieces import Pieces
from stream_seg.ink.shape_kinds import Circle, Ellipse, Shape


class Account(NamedTuple):
    samples: tuple[SampleRange, ...]
    shape: Shape
    """Runs the way that the pen first went."""
    rms_error: float
    gap: float | None


def accounts_of(
    shapes: list[Shape], owners: np.ndarray, pieces: Pieces, points: np.ndarray, bounds: np.ndarray
) -> list[Account]:
    """`owners` has the number of each piece's shape. Every shape must have a piece."""
    order = np.lexsort((pieces.samples.min(1), pieces.strokes, owners))
    owners, pieces, outlines = owners[order], pieces.only(order), outline_of(shapes)
    backwards = pieces.samples[:, 0] > pieces.samples[:, 1]
    marks = np.where(backwards[:, None], pieces.marks[:, ::-1], pieces.marks)[:, ::3]
    # Places along each outline, in laps; a closed one is followed past its first place.
    laps = project(outlines, owners, marks)[1] / (np.diff(outlines.bounds)[owners, None] - 1)
    laps = np.where(outlines.closed[owners, None], np.unwrap(laps, period=1), laps)
    firsts = owners.searchsorted(np.arange(len(shapes)))
    against = laps[firsts, -1] < laps[firsts, 0]

    ranges = ranges_of(owners, pieces.strokes, *np.sort(pieces.samples).T)
    errors = _rms_errors(outlines, ranges, points.view(complex).ravel(), bounds)
    samples = [
        tuple([tuple(row[1:]) for row in rows])
        for _, rows in groupby(ranges.tolist(), lambda row: row[0])
    ]
    drawn = map(_as_drawn, shapes, against.tolist(), marks[firsts, 0].tolist())
    return [*map(Account, samples, drawn, errors.tolist(), _gaps(outlines, owners, laps))]


def ranges_of(
    owners: np.ndarray, strokes: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """Rows of owner, stroke, first sample and last, in order. Runs that touch make one."""
    rows = np.column_stack([owners, strokes, firsts, lasts])[
        np.lexsort((lasts, firsts, strokes, owners))
    ]
    goes_on = (rows[1:, :2] == rows[:-1, :2]).all(1) & (rows[1:, 2] <= rows[:-1, 3])
    begins = np.flatnonzero(np.append(True, ~goes_on))
    return np.column_stack([rows[begins, :3], np.maximum.reduceat(rows[:, 3], begins)])


def _rms_errors(
    outlines: Outlines, ranges: np.ndarray, samples: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    figures, strokes, firsts, lasts = ranges.T
    counts = lasts - firsts + 1
    numbers = np.arange(counts.sum()) + (bounds[strokes] + lasts + 1 - counts.cumsum()).repeat(
        counts
    )
    figures = figures.repeat(counts)
    misses = project(outlines, figures, samples[numbers, None])[0].ravel()
    return np.sqrt(np.bincount(figures, misses**2) / np.bincount(figures))


def _gaps(outlines: Outlines, owners: np.ndarray, laps: np.ndarray) -> list[float | None]:
    """For each closed outline, the distance across the widest stretch that has no ink."""
    gaps: list[float | None] = [0.0 if closed else None for closed in outlines.closed.tolist()]
    closed = outlines.closed[owners]
    begins, spans = laps[closed].min(1) % 1, np.ptp(laps[closed], axis=1)
    rows = sorted(
        zip(owners[closed].tolist(), begins.tolist(), (begins + spans).tolist(), strict=True)
    )
    for figure, own in groupby(rows, lambda row: row[0]):
        stretches = [row[1:] for row in own]
        places = outlines.places[outlines.bounds[figure] : outlines.bounds[figure + 1]]
        inked, widest = max(end for _, end in stretches) - 1, 0.0
        for begin, end in stretches:
            if begin > inked + 1e-9:
                ends = np.interp([inked % 1, begin], np.linspace(0, 1, len(places)), places)
                widest = max(widest, float(abs(ends[1] - ends[0])))
            inked = max(inked, end)
        gaps[figure] = widest
    return gaps


def _as_drawn(shape: Shape, against: bool, pen_down: complex) -> Shape:
    match shape:
        case StraightLine(start, end):
            return StraightLine(end, start) if against else shape
        case CircularArc(start, end, _, _, sweep):
            return replace(shape, start=end, end=start, sweep=-sweep) if against else shape
        case Circle() | Ellipse():
            return shape
    corners = shape.corners[:: -1 if against else 1]  # type: ignore[attr-defined]
    first = corners.index(
        min(corners, key=lambda at: math.dist(at, (pen_down.real, pen_down.imag)))
    )
    return replace(shape, corners=corners[first:] + corners[:first])
