"""The ink on which the packed format is measured, and the half of it that its priors have seen."""

from dataclasses import replace

import numpy as np

import stream_seg
from benchmarks.common import INK, corpus, diagonal
from stream_seg import Drawing, Stroke

PERCENTS = (1, 0.5, 0.2)
FITTED, HELD_OUT, ALL = slice(0, None, 2), slice(1, None, 2), slice(None)


def pages(half):
    """(name, drawing, median diagonal): each file's drawings of ordinary size, on one page."""
    for name, records in corpus().items():
        sizes = [diagonal(strokes) for _, strokes in records]
        median = sorted(sizes)[len(sizes) // 2]
        pairs = list(zip(records, sizes, strict=True))[half]
        usual = [strokes for (_, strokes), size in pairs if median / 2 <= size <= 2 * median]
        corners = [np.floor(np.vstack(strokes).min(axis=0)) for strokes in usual]
        moved = zip(usual, corners, strict=True)
        yield name, Drawing("p", [Stroke(s - at) for strokes, at in moved for s in strokes]), median


def notes():
    return sorted(INK.glob("notes/*"))


def first_halves(paths):
    """Each file's drawings, with the first half of their strokes."""
    for path in paths:
        for drawing in stream_seg.read(path):
            yield replace(drawing, strokes=drawing.strokes[: len(drawing.strokes) // 2])
