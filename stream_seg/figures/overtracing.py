"""Ink that goes over a closed figure again: a side or a bit of one, or the whole of it."""

import numpy as np

from stream_seg.figures.closed import Closed, drawings_of, owners_of
from stream_seg.figures.nearby import boxes_round, overlapping, pairs_between
from stream_seg.figures.outlines import Outlines, distances_from, outline_of
from stream_seg.figures.pieces import Pieces
from stream_seg.shapes.message import wobble_in

# Such ink keeps within a band round the outline. In widths of the figure, the band grows with the
# figure's own wobble.
NARROWEST_BAND, BAND_PER_WOBBLE, WIDEST_BAND = 0.04, 3.0, 0.14
# What looks like writing must keep within this share of the band.
WRITTEN_BAND = 0.5
# In its own lengths: how far off a piece may be in any case, and how far it may drift across.
BAND_PER_LENGTH, DRIFT = 0.06, 0.33
# A piece that is shorter than this share of the width counts only with most of its stroke.
LONG_PIECE, MOST_OF_STROKE = 0.6, 0.7
# Two figures are compared at this many places each. In bands, this is the worst miss, at a corner
# say; and the mean, which is less since one that is inside all the way round was likely meant so.
PLACES, WORST_BAND, NESTED_BAND = 8, 1.5, 0.7
MOST_NEIGHBOURS = 4


def without_repeats(closed: list[Closed], pieces: Pieces) -> list[Closed]:
    """A figure that goes over another gives its pieces to the tidier of the two."""
    closed = sorted(closed, key=lambda figure: figure.length)
    while len(closed) > 1:
        outlines = outline_of([figure.shape for figure in closed])
        bands = _bands(closed, outlines)
        a, b, _ = overlapping(outlines.boxes(bands), drawings_of(closed, pieces), MOST_NEIGHBOURS)
        steps = np.diff(outlines.bounds)[:, None] * np.arange(PLACES) // PLACES
        places = outlines.places[outlines.bounds[:-1, None] + steps]
        misses = np.hstack(
            [distances_from(outlines, a, places[b]), -distances_from(outlines, b, places[a])]
        )
        misses /= np.maximum(bands[a], bands[b])[:, None]
        same = (np.abs(misses).max(1) < WORST_BAND) & (np.abs(misses.mean(1)) < NESTED_BAND)
        gone: set[int] = set()
        for first, repeat in zip(a[same].tolist(), b[same].tolist(), strict=True):
            if first not in gone and repeat not in gone:
                closed[first].pieces.extend(closed[repeat].pieces)
                gone.add(repeat)
        if not gone:
            break
        closed = [figure for number, figure in enumerate(closed) if number not in gone]
    return closed


def with_overtracing(closed: list[Closed], pieces: Pieces, written: np.ndarray) -> np.ndarray:
    """As `owners_of`, but a figure also has the other pieces that go along its outline."""
    before = owners_of(closed, pieces)
    if not closed:
        return before
    outlines, free = outline_of([figure.shape for figure in closed]), np.flatnonzero(before < 0)
    widest = WIDEST_BAND * outlines.widths
    figure, piece = pairs_between(
        outlines.boxes(widest), drawings_of(closed, pieces),
        boxes_round(pieces.marks[free]), pieces.drawings[free],
    )  # fmt: skip
    piece = free[piece]
    misses = distances_from(outlines, figure, pieces.marks[piece, 2::4])  # its ends may overshoot
    lengths = pieces.lengths[piece]
    bands = _bands(closed, outlines)[figure] * np.where(written[piece], WRITTEN_BAND, 1)
    worst = np.abs(misses).max(1) / (BAND_PER_LENGTH * lengths).clip(bands, widest[figure])
    along = (worst < 1) & (np.abs(np.diff(misses)).sum(1) < DRIFT * lengths)
    nearest_last = np.flatnonzero(along)[np.argsort(-worst[along])]
    owners = before.copy()
    owners[piece[nearest_last]] = figure[nearest_last]
    long = ~written & (pieces.lengths > LONG_PIECE * outlines.widths[owners])
    return np.where(
        long | (pieces.mean(owners >= 0, pieces.strokes) > MOST_OF_STROKE), owners, before
    )


def _bands(closed: list[Closed], outlines: Outlines) -> np.ndarray:
    wobbles = np.array([wobble_in(figure.length, figure.sides) for figure in closed])
    return np.minimum(NARROWEST_BAND + BAND_PER_WOBBLE * wobbles, WIDEST_BAND) * outlines.widths
