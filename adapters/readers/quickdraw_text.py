"""The numbers in Quick, Draw! strokes, read by a kernel.

This is the format of the largest data sets. Making a Python float of each number would take about
as long as segmenting does, and would hold the lock that threads share.
"""

import math
from typing import Any

import numpy as np

from stream_seg.adapters.readers.decimals import number_at
from stream_seg.models.jit import kernel

_SPACE, _QUOTE, _COMMA, _OPEN, _CLOSE, _NULL = b' ",[]n'


@kernel(nogil=True, _nrt=False)
def read_strokes(
    text: np.ndarray, samples: np.ndarray, bounds: np.ndarray, firsts: np.ndarray
) -> int:
    """Read valid JSON values, each ended by a NUL, up to the first that is no sound drawing.

    Returns how many were. `samples` gets rows of x, y and time, and the others as in `InkBatch`.
    """
    at = depth = drawings = strokes = axis = first = row = end = 0
    while at < len(text):
        byte = text[np.uint64(at)]
        at += 1
        if byte == _COMMA or 0 < byte <= _SPACE:
            continue
        if byte == _OPEN and depth < 3 and axis < 3:
            depth, row = depth + 1, first
        elif byte == _CLOSE and depth == 3:
            end = row if axis == 0 else end
            if axis == 1 and row != end:
                break
            timed, depth, axis = axis == 2 and row == end, 2, axis + 1
            if axis == 3 and not timed:
                samples[first:end, 2] = math.nan
        elif byte == _CLOSE and depth == 2:
            if axis == 1 and end > first:
                break
            if axis == 2:
                samples[first:end, 2] = math.nan
            strokes, depth, axis, first = strokes + 1, 1, 0, end
            bounds[strokes] = end
        elif byte == _CLOSE:
            drawings, depth, at = drawings + 1, 0, at + 1
            firsts[drawings] = strokes
        elif depth == 3:
            quoted: Any = np.int64(byte == _QUOTE)
            value, at = (math.nan, at + 3) if byte == _NULL else number_at(text, at - 1 + quoted)
            is_value = text[at] == _QUOTE if quoted else value == value or byte == _NULL
            if not is_value or not (axis == 2 or math.isfinite(value)):
                break
            samples[np.uint64(row), np.uint64(axis)] = value
            row, at = row + 1, at + quoted
        else:
            break
    return drawings
