"""Where strokes stand together as words do, whatever the order in which they were made.

A *glyph* is strokes of like size whose boxes touch. A *word* is glyphs of like size that stand
close together. Each glyph is worth so many *letters*, by how written it looks, and a word is worth
the sum.
"""

from typing import NamedTuple

import numpy as np

from stream_seg.figures.nearby import boxes_round, overlapping
from stream_seg.figures.pieces import Pieces

# How near the strokes of a glyph, and the glyphs of a word, come, in the sizes of each; and how
# many times as large as another one may be.
GLYPH_MARGIN, GLYPH_RATIO = 0.03, 3.0
WORD_MARGIN, WORD_RATIO = 0.3, 2.2
# The share of a glyph's ink that makes it scrawl, or a box.
SCRAWLED, BOXY = 0.4, 0.25
# Scrawl is this many times as long as its box's diagonal, which stairs and wavy lines are not.
WINDING = 1.45
# Scrawl is worth a letter, or one for each length of this many sizes. Then the others' worth.
INK_PER_LETTER, SEVERAL_PIECES, ONE_PIECE, BOX = 3.0, 0.5, 0.25, -1.0
# Glyphs that are worth less than this on average are a row of dashes or rings, however many.
LEAST_MEAN = 0.35
# Words of this many letters show how tall the writing is.
LIKELY_WORD = 1.4
MOST_NEIGHBOURS = 32


class Words(NamedTuple):
    """For each piece."""

    letters: np.ndarray
    """The worth of the word that it is in."""
    heights: np.ndarray
    """The size of the middling letter in its drawing; 0 if that has no words."""


def find_words(
    pieces: Pieces, sizes: np.ndarray, scrawl: np.ndarray, closed: np.ndarray, boxy: np.ndarray
) -> Words:
    """Given, for each piece, its stroke's size and whether it is in scrawl, a figure or a box."""
    stroke = np.unique(pieces.strokes, return_inverse=True)[1]
    strokes = _Blots(boxes_round(pieces.marks), sizes, pieces.drawings).merged(stroke)
    grouping = strokes.grouped(GLYPH_MARGIN, GLYPH_RATIO)
    glyphs, glyph = strokes.merged(grouping), grouping[stroke]
    ink = np.bincount(glyph, pieces.lengths)
    winds = ink > WINDING * np.hypot(*(glyphs.boxes[:, 2:] - glyphs.boxes[:, :2]).T)
    worth = np.select(
        [
            winds & (np.bincount(glyph, pieces.lengths * scrawl) > SCRAWLED * ink),
            np.bincount(glyph, pieces.lengths * boxy) > BOXY * ink,
            np.bincount(glyph, ~closed) > 1,
        ],
        [np.maximum(ink / glyphs.sizes / INK_PER_LETTER, 1), BOX, SEVERAL_PIECES],
        ONE_PIECE,
    )
    word = glyphs.grouped(WORD_MARGIN, WORD_RATIO)
    letters = np.bincount(word, worth)
    letters = (letters * (letters > LEAST_MEAN * np.bincount(word)))[word] * (worth > 0)
    likely = letters > LIKELY_WORD
    heights = _medians(glyphs.sizes[likely], glyphs.drawings[likely], pieces.drawings[-1] + 1)
    return Words(letters[glyph], heights[pieces.drawings])


class _Blots(NamedTuple):
    """Pieces, strokes or glyphs."""

    boxes: np.ndarray
    sizes: np.ndarray
    drawings: np.ndarray

    def grouped(self, margin: float, ratio: float) -> np.ndarray:
        """For each, the number of the group that it makes with neighbours of like size."""
        sizes = self.sizes
        boxes = self.boxes + margin * sizes[:, None] * (-1, -1, 1, 1)
        a, b, _ = overlapping(boxes, self.drawings, MOST_NEIGHBOURS)
        alike = np.maximum(sizes[a], sizes[b]) < ratio * np.minimum(sizes[a], sizes[b])
        return _components(len(sizes), a[alike], b[alike])

    def merged(self, groups: np.ndarray) -> "_Blots":
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        boxes = np.minimum.reduceat(self.boxes[order] * (1, 1, -1, -1), starts) * (1, 1, -1, -1)
        return _Blots(
            boxes, np.maximum.reduceat(self.sizes[order], starts), self.drawings[order[starts]]
        )


def _medians(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Of each group's values; 0 where it has none."""
    counts = np.bincount(groups, minlength=count)
    ordered = np.append(values[np.lexsort((values, groups))], 0)
    return np.where(counts > 0, ordered[counts.cumsum() - counts + counts // 2], 0)


def _components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Number the connected parts of the graph with these edges."""
    labels = np.arange(count)
    while (labels[a] != labels[b]).any():
        np.minimum.at(labels, np.maximum(labels[a], labels[b]), np.minimum(labels[a], labels[b]))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return np.unique(labels, return_inverse=True)[1]
