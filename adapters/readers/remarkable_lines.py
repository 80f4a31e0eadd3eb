"""What a reMarkable page holds, in any version of its format."""

from typing import NamedTuple

import numpy as np

HEADER_BYTES = 43
SCREEN = (1404, 1872)
X, Y, SPEED, DIRECTION, WIDTH, PRESSURE = range(6)
FLOAT_POINT = np.dtype(("<f4", 6))
OVER_TEXT = -1
"""Stands for the tool of a highlight that the tablet snapped to a document's words."""


class Line(NamedTuple):
    tool: int
    colour: int
    samples: np.ndarray
    """A `FLOAT_POINT` a row, in pixels and with pressure from 0 to 1."""
    rgba: tuple[int, int, int, int] | None = None
    """Its own colour, which newer tablets give highlighters and shaders."""


class Page(NamedTuple):
    layers: list[list[Line]]
    screen: tuple[int, int]
    """In pixels, upright."""
    left_out: dict[str, int]
    notes: tuple[str, ...] = ()
