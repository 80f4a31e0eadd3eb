"""Which pieces are handwriting, judged by their looks and their company.

*Scrawl*, a stroke with much that is no plain line, arc or closed shape, is writing. So is a sure
word. So is a likely word, and whatever is hardly taller than the drawing's letters, unless the way
in which it hangs on the figures says otherwise.
"""

import numpy as np

from stream_seg.figures.closed import Closed, owners_of
from stream_seg.figures.nearby import boxes_round, pairs_between
from stream_seg.figures.outlines import distances_from_marks
from stream_seg.figures.pieces import LINE, Pieces
from stream_seg.figures.words import LIKELY_WORD, find_words

SCRAWL, SURE_WORD = 0.27, 2.4
# A drawing with no words, or little but one short word, is a sketch; unless it keeps to one slant
# as cursive does: by this much, where a line has 1 and a circle 0.
SLANTED = 0.56
# A stroke under this share of a usual one's size is a speck.
SPECK = 0.04
# In heights of the middling letter: the least closed figure, the tallest capital or descender, and
# what is beyond any doubt.
SMALLEST, TALLEST, BEYOND_DOUBT = 0.9, 1.6, 2.5
# A closed figure is tidy if its message is shorter than this, and its strokes have less than this
# share left over. The bowls of b and p are not.
TIDY, MOST_LEFT_OVER = 68.0, 0.2
# A stroke with this share of lines hangs on what comes within this share of its size.
STRAIGHT, TOUCHING = 0.9, 0.1


def find_writing(pieces: Pieces, closed: list[Closed], targets: np.ndarray) -> np.ndarray:
    """For each piece. `targets` are those of `aimed_at`."""
    owners = owners_of(closed, pieces)
    free = owners < 0
    of_figures = [(each.sides, each.size, each.length) for each in closed]
    sides, size, length = np.array([*of_figures, (0, 0, 0)])[owners].T
    boxy, target = sides == 4, np.append(targets, False)[owners]
    # A box's short side is as large as the box.
    sizes = np.maximum(pieces.sizes, pieces.greatest(size))
    scrawl = pieces.mean(free & ~pieces.plain, pieces.strokes) > SCRAWL
    letters, heights = find_words(pieces, sizes, scrawl, ~free, boxy)
    is_sketch = _is_sketch(pieces, letters, heights)
    letters, heights = letters * ~is_sketch, heights * ~is_sketch
    is_letter = (letters >= 1) & (scrawl | (pieces.mean(scrawl, pieces.drawings) > 1 / 2))
    scrawl = np.where(heights > 0, scrawl, is_letter)

    usual = np.exp(pieces.mean(np.log(sizes), pieces.drawings))
    is_line = pieces.kinds == LINE
    sure = scrawl | (letters > SURE_WORD) | (sizes < SPECK * usual)
    doubtful = ~sure & ((letters > LIKELY_WORD) | (sizes < TALLEST * heights))
    long = is_line & (heights > 0) & (pieces.lengths > BEYOND_DOUBT * heights)
    written = (sure | doubtful) & ~(long & (letters <= SURE_WORD))

    straight = pieces.mean(is_line & (free | boxy), pieces.strokes) > STRAIGHT
    loose, firm = np.flatnonzero(doubtful & straight), np.flatnonzero(~written)
    hanging = _touching(pieces, TOUCHING * sizes, loose, firm)
    written &= ~np.isin(pieces.strokes, pieces.strokes[hanging])

    # A closed figure is judged whole. A tidy box, or a tidy ring with a line to it, is no letter.
    def of_figure(values: np.ndarray) -> np.ndarray:
        return pieces.mean(values, owners + 1)

    tidy = (length < TIDY) & (of_figure(pieces.mean(free, pieces.strokes)) < MOST_LEFT_OVER)
    box = boxy & (of_figure(~straight | sure) == 0)
    as_letter = (of_figure(written) > 1 / 2) & ~(tidy & (box | target))
    as_letter |= size < np.where(tidy, SMALLEST, BEYOND_DOUBT) * heights
    return np.where(free, written, as_letter)


def _is_sketch(pieces: Pieces, letters: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """For each piece, whether what might be writing in its drawing is only a rough figure."""
    doubled = np.exp(2j * np.angle(np.diff(pieces.marks))).mean(1)
    shares = doubled.real, doubled.imag, letters >= 1, letters > SURE_WORD
    *slant, worded, surely = (pieces.mean(each, pieces.drawings) for each in shares)
    return ((heights == 0) | (worded > 1 / 2) & (surely == 0)) & (np.hypot(*slant) < SLANTED)


def _touching(pieces: Pieces, reach: np.ndarray, loose: np.ndarray, firm: np.ndarray) -> np.ndarray:
    """Those of the loose pieces that come within their reach of a firm one."""
    b, a = pairs_between(
        boxes_round(pieces.marks[firm]), pieces.drawings[firm],
        boxes_round(pieces.marks[loose], reach[loose]), pieces.drawings[loose],
    )  # fmt: skip
    a, b = loose[a], firm[b]
    return a[distances_from_marks(pieces.marks, b, pieces.marks[a, ::2]).min(1) < reach[a]]
