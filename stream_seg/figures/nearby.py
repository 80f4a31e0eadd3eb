"""Which of many boxes overlap, in time that grows with their number and not its square."""

from typing import NamedTuple

import numpy as np

from stream_seg.models.jit import kernel

GRID = 2**16
MOST_BETWEEN = 48


class Pairs(NamedTuple):
    """Each pair once, the lower number first, in order."""

    first: np.ndarray
    second: np.ndarray
    crowded: np.ndarray
    """The drawings whose boxes lie so thick that some pairs may have been passed over."""


def boxes_round(places: np.ndarray, margins: np.ndarray | float = 0.0) -> np.ndarray:
    """Left, top, right and bottom of each row of complex `places`, with a margin."""
    x, y = places.real, places.imag
    return np.column_stack(
        [x.min(1) - margins, y.min(1) - margins, x.max(1) + margins, y.max(1) + margins]
    )


def overlapping(boxes: np.ndarray, drawings: np.ndarray, most: int, sought: int = 0) -> Pairs:
    """Pairs of boxes in the same drawing. Each box looks for `most` on either side of it.

    The boxes are put in Z-order, in which neighbours mostly lie close, as the leaves of a binary
    tree whose every node is the box round its two children. If the first so many are `sought`, the
    others look only for those.
    """
    count = len(boxes)
    order = np.lexsort((_z_order(boxes, drawings), drawings))
    leaves = 1 << max(count - 1, 1).bit_length()
    # With its far sides negated, the box round two others is their minimum.
    tree = np.full((2 * leaves, 4), np.inf)
    boxes, is_sought = boxes[order] * (1, 1, -1, -1), order < sought
    tree[leaves : leaves + count] = np.where(is_sought[:, None] | (not sought), boxes, np.inf)
    level = leaves
    while level > 1:
        below = tree[level : 2 * level]
        tree[level // 2 : level] = np.minimum(below[::2], below[1::2])
        level //= 2
    crowded = np.zeros(count, bool)
    found = _search(tree, boxes, is_sought, drawings[order], most, crowded)
    one, other = order[found // count], order[found % count]
    keys = np.sort(np.minimum(one, other) * count + np.maximum(one, other))
    return Pairs(keys // count, keys % count, np.unique(drawings[order[crowded]]))


def pairs_between(
    boxes: np.ndarray, drawings: np.ndarray, others: np.ndarray, their_drawings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of each box and each of the `others` that overlap in the same drawing."""
    both = np.vstack([boxes, others]), np.concatenate([drawings, their_drawings])
    first, second, _ = overlapping(*both, MOST_BETWEEN * (len(boxes) > 0), len(boxes))
    return first, second - len(boxes)


def _z_order(boxes: np.ndarray, drawings: np.ndarray) -> np.ndarray:
    """By rank within the drawing, so that neither a far outlier nor another drawing matters."""
    code, sorted_drawings = np.zeros(len(boxes), int), np.sort(drawings)
    begins = sorted_drawings.searchsorted(sorted_drawings)
    counts = sorted_drawings.searchsorted(sorted_drawings, "right") - begins
    cells = (np.arange(len(boxes)) - begins) * GRID // counts
    for shift, mask in (8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555):
        cells = (cells | cells << shift) & mask
    for axis in range(2):
        code[np.lexsort((boxes[:, axis] + boxes[:, axis + 2], drawings))] |= cells << axis
    return code


@kernel(nogil=True)
def _search(
    tree: np.ndarray, boxes: np.ndarray, is_sought: np.ndarray, drawings: np.ndarray, most: int,
    crowded: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Each pair of leaves i, j as i·count + j; and in `crowded`, the leaves that may lack one."""
    leaves, count = len(tree) // 2, len(drawings)
    found, size = np.empty(count + 2 * most, np.int64), 0
    looked_to = np.empty(count, np.int64)  # every pair of a leaf with a later one up to this is in
    for leaf in range(count):
        if size + 2 * most > len(found):
            grown = np.empty(2 * len(found), np.int64)
            for i in range(size):
                grown[i] = found[i]
            found = grown
        box, looked_to[leaf] = boxes[leaf], leaf if is_sought[leaf] else count
        if is_sought[leaf]:
            continue
        for way in range(-1, 2, 2):
            at, span, hits = leaf + way, 1, 0  # the node looked at holds `span` leaves from `at` on
            while 0 <= at < count and drawings[at] == drawings[leaf]:
                if hits == most:
                    if way > 0:
                        looked_to[leaf] = at - 1
                    else:
                        crowded[leaf] = looked_to[at] < leaf
                    break
                node = tree[(leaves + at) // span]
                overlaps = (
                    max(node[0] + box[2], node[1] + box[3], node[2] + box[0], node[3] + box[1]) <= 0
                )
                if overlaps and span > 1:
                    span //= 2
                    continue
                if overlaps:
                    hits += 1
                    if way > 0 or looked_to[at] < leaf:
                        found[size], size = leaf * count + at, size + 1
                at += way * span
                edge = at if way > 0 else at + 1
                span = max(edge & -edge, 1)
    return found[:size]
