"""Steps as SVG's <path> elements."""

import math

import numpy as np

from stream_seg.adapters.writers.pictures.digits import (
    ROOM,
    SPACE,
    put_number,
    put_phrase,
    put_within,
)
from stream_seg.adapters.writers.pictures.steps import ARC, CUBIC, MOVE, NONE, QUADRATIC
from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import rounded

# Browsers add up relative moves in single precision, so one in this many is absolute.
ANCHOR_EVERY = 32
OPENING, WIDTH, PAINTS = range(3)
"""The phrases: what comes before a path's data, what before its width, and each paint's ending."""
_LETTERS = tuple(b"mlqca")  # by verb
_CAPITAL, _ZERO, _ONE = ord("A") - ord("a"), ord("0"), ord("1")


@kernel(nogil=True)
def svg_text(
    out: np.ndarray,
    paths: np.ndarray,
    steps: np.ndarray,
    text: np.ndarray,
    bounds: np.ndarray,
    decimals: int,
    pen: float,
) -> int:
    """Fill `out` and return its length, or more than there is room for."""
    at, room = NONE, len(out) - ROOM - len(text)
    for path in paths:
        if at > room:
            return 2 * len(out)
        at = put_phrase(out, at, text, bounds[OPENING], bounds[OPENING + 1])
        # An outline has no promise to keep, and a digit less.
        places, scale = (decimals - 1, 0.1) if path["outlined"] else (decimals, 1.0)
        here, first = 0j, path["steps"][0]
        for k in range(first, path["steps"][1]):
            if at > room:
                return 2 * len(out)
            step = steps[k]
            verb, end = step["verb"], step["end"] * scale
            out[at] = _LETTERS[verb]
            if verb == MOVE or (k - first) % ANCHOR_EVERY == 0:
                out[at], here = _LETTERS[verb] + _CAPITAL, 0j
            at += 1
            if verb == ARC:
                at = _put_arc(out, at, step["first"], step["second"], step["strain"], places)
            if QUADRATIC <= verb <= CUBIC:
                at = _put_point(out, at, step["first"] * scale - here, places)
            if verb == CUBIC:
                at = _put_point(out, at, step["second"] * scale - here, places)
            end = rounded(end)  # so that moves cannot drift
            at, here = _put_point(out, at, end - here, places), end
        width = path["pens"] * pen if math.isnan(path["width"]) else path["width"]
        if width != pen and not path["outlined"]:
            at = put_phrase(out, at, text, bounds[WIDTH], bounds[WIDTH + 1])
            at = put_within(out, at, width / path["grid"], decimals, width / path["grid"] / 1000)
        paint = PAINTS + path["paint"]
        at = put_phrase(out, at, text, bounds[paint], bounds[paint + 1])
    return at


@routine
def _put_point(out: np.ndarray, at: int, point: complex, decimals: int) -> int:
    for value in (point.real, point.imag):
        if out[at - 1] <= _ZERO + 9 and value >= -0.5:  # a letter or a minus sign parts them too
            out[at] = SPACE
            at += 1
        at = put_number(out, at, value, decimals)
    return at


@routine
def _put_arc(
    out: np.ndarray, at: int, radii: complex, turn: complex, strain: float, decimals: int
) -> int:
    # An error in either radius is a strain, and so is one in the tilt over their ratio.
    slack = strain * radii.imag / radii.real
    for value, places, within in (
        (radii.real, decimals, strain * radii.real),
        (radii.imag, decimals, strain * radii.imag),
        (math.degrees(turn.real), NONE, math.degrees(slack)),
    ):
        at = put_within(out, at, value, places, within) + 1
        out[at - 1] = SPACE
    out[at], out[at + 1], out[at + 2] = _ZERO, SPACE, _ONE if turn.imag > 0 else _ZERO
    return at + 3
