"""Steps as the operators of a PDF page."""

import math

import numpy as np

from stream_seg.adapters.writers.pictures.digits import (
    ROOM,
    SPACE,
    put_number,
    put_phrase,
    put_within,
)
from stream_seg.adapters.writers.pictures.steps import CUBIC, LINE, NONE
from stream_seg.models.jit import kernel, routine

_OPERATORS = tuple(b"ml?c")  # by verb; PDF has no quadratic curve


@kernel(nogil=True)
def pdf_text(
    out: np.ndarray,
    paths: np.ndarray,
    steps: np.ndarray,
    text: np.ndarray,
    bounds: np.ndarray,
    decimals: int,
    pen: float,
    scale: float,
) -> int:
    """Fill `out` and return its length, or more than there is room for.

    `scale` is points to a unit of the drawing. Each paint has two phrases: one that follows a
    path's width, and one that follows its steps.
    """
    at, room = NONE, len(out) - ROOM - len(text)
    for path in paths:
        if at > room:
            return 2 * len(out)
        width = scale * (path["pens"] * pen if math.isnan(path["width"]) else path["width"])
        at, phrase = put_within(out, at, width, NONE, width / 1000), 2 * path["paint"]
        at = put_phrase(out, at, text, bounds[phrase], bounds[phrase + 1])
        units = path["grid"] * scale * 10.0**decimals
        for k in range(path["steps"][0], path["steps"][1]):
            if at > room:
                return 2 * len(out)
            step = steps[k]
            end = step["end"] * units
            if step["verb"] == CUBIC:
                at = _put_point(out, at, step["first"] * units, decimals)
                at = _put_point(out, at, step["second"] * units, decimals)
            elif step["verb"] == LINE and abs(end - steps[k - 1]["end"] * units) < 1:
                end += 1.5  # viewers disagree about a line of no length
            at = _put_point(out, at, end, decimals) + 2
            out[at - 2], out[at - 1] = _OPERATORS[step["verb"]], SPACE
        at = put_phrase(out, at, text, bounds[phrase + 1], bounds[phrase + 2])
    return at


@routine
def _put_point(out: np.ndarray, at: int, point: complex, decimals: int) -> int:
    for value in (point.real, point.imag):
        at = put_number(out, at, value, decimals) + 1
        out[at - 1] = SPACE
    return at
