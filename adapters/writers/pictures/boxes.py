"""The box round each stroke, from its segments, since unpacked ink has no samples."""

import numpy as np

from stream_seg.models.course import course_of, is_straight, point_at
from stream_seg.models.course_pieces import even_parameter, piece_count
from stream_seg.models.jit import kernel

# With this many probes for each quarter turn, a box is right to a hundredth of a segment's size.
PROBES, QUARTER_TURN = 8, 0.7


def stroke_boxes(rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each stroke that has rows: its least x and y, and then its greatest."""
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(bounds) - 1, 1))
    _widen(boxes, rows)
    return boxes[np.diff(bounds) > 0]


@kernel(nogil=True)
def _widen(boxes: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        course, box = course_of(row), boxes[row["stroke"]]
        count = 1 if is_straight(course) else PROBES * piece_count(course, QUARTER_TURN)
        for k in range(count + 1):
            point = point_at(course, even_parameter(course, k / count))
            box[0], box[1] = min(box[0], point.real), min(box[1], point.imag)
            box[2], box[3] = max(box[2], point.real), max(box[3], point.imag)
