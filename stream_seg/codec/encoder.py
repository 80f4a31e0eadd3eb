"""From rows and knots to a frame's coded bytes. The segments that are given are those stored."""

import functools
from collections.abc import Callable

import numpy as np

from stream_seg.codec.coder import begin, finish, new_coder
from stream_seg.codec.frames import MOST_BYTES
from stream_seg.codec.grids import find_grid, manner_of
from stream_seg.codec.knots import find_lattice
from stream_seg.codec.strokes import (
    LEVEL,
    MANNER,
    MEMORY,
    PIECES,
    PITCH,
    SETTINGS,
    STYLE,
    USUAL_ITEMS,
    X,
    Y,
    code_more,
    code_stroke,
    grid_of,
    scratch,
)
from stream_seg.ink.chains import Chains
from stream_seg.ink.rows import KNOT, SEGMENT
from stream_seg.models.entry_points import entry_point
from stream_seg.models.jit import kernel, routine

SPARE = 0.001
"""In tolerances: how far a chain that is on no grid may move. The search leaves twice as much."""
STILL_OPEN, NO_GRID = -1, -2
PITCHES, STYLES = range(2)
NO_STYLES = np.empty(0, np.int64)

Written = tuple[int, int, int, int, int]
"""The next stroke; the frame's size, or STILL_OPEN or NO_GRID; its items, pitches and styles."""


@routine
def _first_knot(knots: np.ndarray, row: int) -> int:
    low, high = 0, len(knots)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if knots[middle]["row"] < row else (low, middle)
    return low


@routine
def _number_in(table: np.ndarray, count: int, value: float) -> int:
    """From 1, among the `count` values of a table, which a new one joins. Zero is none."""
    number, table[0], table[count + 1] = 0, 0.0, value
    while table[number] != value:
        number += 1
    return number


@kernel(nogil=True, _nrt=False)
def write_strokes(
    coders: np.ndarray,
    memories: np.ndarray,
    data: np.ndarray,
    tables: np.ndarray,
    rows: np.ndarray,
    knots: np.ndarray,
    bounds: np.ndarray,
    styles: np.ndarray,
    first: int,
    end: int,
    tolerance: float,
    free: bool,
    closes: bool,
    copies: np.ndarray,
    pieces: np.ndarray,
    measures: np.ndarray,
    lines: np.ndarray,
) -> Written:
    """Add the strokes from `first` up to `end` to a frame, which is closed if it fills or `closes`.

    `styles` is empty, or has a number for each stroke, which is 0 for none. From column 1 on,
    `tables` gets the frame's pitches and those numbers. `free` is whether the joints are.
    """
    coder, memory = coders[0], memories[0]
    stroke = memory.stroke
    if memory.strokes == 0:
        begin(coder, data)
        memory.items = memory.pitches = memory.styles = 0
    while first < end and memory.items < USUAL_ITEMS:
        low, high, pitch = bounds[first], bounds[first + 1], 0.0
        chain, own = rows[low:high], knots[_first_knot(knots, low) :]
        for column in range(SETTINGS):
            stroke[column] = memory.settings[column]
        if len(chain):
            pitch, level, heading = find_grid(
                chain, tolerance, SPARE, memory.heading, pieces, copies, measures
            )
            if not heading:
                return first, NO_GRID, 0, 0, 0
            if memory.heading and memory.strokes == 0:
                memory.heading = heading
            grid = grid_of(level, pitch, tolerance)
            stroke[MANNER], stroke[LEVEL] = manner_of(chain, pieces, pitch, level, free), level
            stroke[X] = int(np.rint(chain[0]["start"][0] / grid))
            stroke[Y] = int(np.rint(chain[0]["start"][1] / grid))
            for track in range(3):
                find_lattice(chain, low, own, track, grid, tolerance, measures, lines, stroke)
        style = float(styles[first]) if len(styles) else 0.0
        stroke[PITCH] = _number_in(tables[PITCHES], memory.pitches, pitch)
        stroke[STYLE], stroke[PIECES] = _number_in(tables[STYLES], memory.styles, style), len(chain)
        memory.pitches = max(memory.pitches, stroke[PITCH])
        memory.styles = max(memory.styles, stroke[STYLE])
        code_more(coder, data, memory, first < end)
        code_stroke(coder, data, memory, tables[PITCHES], tolerance, pieces, lines)
        first += 1
    if first == end and not closes:
        return first, STILL_OPEN, 0, 0, 0
    code_more(coder, data, memory, first > end)
    finish(coder, data)
    memory.strokes = 0
    return (
        first,
        NO_GRID if coder.damaged else coder.at,
        memory.items,
        memory.pitches,
        memory.styles,
    )


def _scratch(room: int) -> tuple[np.ndarray, ...]:
    return np.empty(room, SEGMENT), *scratch(room)


@functools.cache
def _compiled() -> Callable[..., Written]:
    state = new_coder(), np.zeros(1, MEMORY), np.empty(0, np.uint8), np.empty((2, 0))
    ink = np.empty(0, SEGMENT), np.empty(0, KNOT), NO_STYLES, NO_STYLES
    return entry_point(write_strokes, *state, *ink, 0, 0, 1.0, True, True, *_scratch(0))


class Encoder:
    """The arrays that one file's frames are coded in. They take memory only as they are used."""

    def __init__(self, learns: bool = True) -> None:
        self.coder, self.memory = new_coder(learns=learns), np.zeros(1, MEMORY)
        self.data, self.tables = np.empty(MOST_BYTES, np.uint8), np.empty((2, USUAL_ITEMS + 2))
        self._scratch, self._room, self._write = _scratch(0), 0, _compiled()

    def write(
        self,
        chains: Chains,
        styles: np.ndarray,
        strokes: tuple[int, int],
        tolerance: float,
        free: bool,
        closes: bool,
    ) -> Written:
        """See `write_strokes`."""
        if (room := 2 * len(chains.rows) + len(chains.knots) + 2) > self._room:
            self._scratch, self._room = _scratch(2 * room), 2 * room
        return self._write(
            self.coder, self.memory, self.data, self.tables, chains.rows, chains.knots,
            chains.bounds, styles, *strokes, tolerance, free, closes, *self._scratch,
        )  # fmt: skip
