"""From a frame's coded bytes to rows and knots. It needs nothing of the engine."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from stream_seg.codec.coder import begin, new_coder, priors
from stream_seg.codec.curves import put_curve
from stream_seg.codec.heads import Frame
from stream_seg.codec.pieces import piece_in
from stream_seg.codec.strokes import (
    FREE_ITEMS,
    ITEMS_A_BYTE,
    KNOTS,
    MEMORY,
    MOST_ITEMS,
    PIECES,
    SHIFT,
    STEP,
    STYLE,
    USUAL_ITEMS,
    Memory,
    X,
    Y,
    code_more,
    code_stroke,
    scratch,
)
from stream_seg.ink.chains import Chains, joined
from stream_seg.ink.drawing import Style
from stream_seg.ink.lattices import PLACE, SPANS, VALUE, fill_ticks, share_out, step_of
from stream_seg.ink.rows import KNOT, NO_SAMPLE, SEGMENT
from stream_seg.models.entry_points import entry_point
from stream_seg.models.jit import kernel, merged

Counts = tuple[int, int, int]
"""Of strokes, rows and knots."""
DAMAGED: Counts = (-1, -1, -1)


@merged
def _fill_rows(
    memory: Memory, pieces: np.ndarray, grid: float, rows: np.ndarray, measures: np.ndarray
) -> bool:
    """False if a number is too large for a float."""
    start, heading, size = complex(memory.stroke[X], memory.stroke[Y]), memory.heading, 0.0
    for k in range(len(rows)):
        piece, row = piece_in(pieces[k]), rows[k]
        _, heading, measures[SPANS, k] = put_curve(row, piece, start, grid, heading)
        row["index"], row["first"], row["last"] = k, NO_SAMPLE, NO_SAMPLE
        start += complex(piece.dx, piece.dy)
        size = max(size, abs(start.real) + abs(start.imag) + measures[SPANS, k])
        size = math.inf if math.isinf(2 * row["radius"]) else size
    if memory.heading and memory.strokes == 1:
        memory.heading = heading
    return grid > 0 and math.isfinite(2 * size * grid)


@merged
def _scale_lines(
    stroke: np.ndarray, tolerance: float, measures: np.ndarray, lines: np.ndarray
) -> bool:
    """From steps to values. False if one is too large for a float."""
    finite = True
    for track in range(3):
        step, count = step_of(stroke[STEP + track], track, tolerance), stroke[KNOTS + track]
        total = fill_ticks(measures, stroke[PIECES] if count else 0, track, stroke[SHIFT + track])
        for k in range(count):
            missing = math.isnan(lines[track, k, VALUE])
            lines[track, k, PLACE] = min(lines[track, k, PLACE], total)
            lines[track, k, VALUE] *= step
            finite &= missing or math.isfinite(2 * lines[track, k, VALUE])
        lines[track, count, PLACE] = math.inf
    return finite


@kernel(nogil=True, _nrt=False)
def read_strokes(
    coders: np.ndarray,
    memories: np.ndarray,
    data: np.ndarray,
    size: int,
    room: int,
    tolerance: float,
    pitches: np.ndarray,
    styles: tuple[int, int],
    counts: Counts,
    pieces: np.ndarray,
    measures: np.ndarray,
    lines: np.ndarray,
    strokes: np.ndarray,
    rows: np.ndarray,
    knots: np.ndarray,
) -> Counts:
    """Add a frame's strokes to the `counts` that the last three arrays hold, and count again.

    The frame may have `room` items, and has those of a list of styles from `styles[0]` up to
    `styles[1]`. `strokes` gets where each one's rows end, and its style in that list.
    """
    coder, memory, data, (number, first, knot) = coders[0], memories[0], data[:size], counts
    memory.strokes, memory.items = 0, 0
    memory.pitches, memory.styles = len(pitches) - 1, styles[1] - styles[0]
    begin(coder, data)
    while code_more(coder, data, memory, size < 0):
        grid = code_stroke(coder, data, memory, pitches, tolerance, pieces, lines)
        if coder.damaged or memory.items > room or memory.strokes > USUAL_ITEMS:
            return DAMAGED
        stroke, end = memory.stroke, first + memory.stroke[PIECES]
        finite = _fill_rows(memory, pieces, grid, rows[first:end], measures)
        if not (_scale_lines(stroke, tolerance, measures, lines) and finite):
            return DAMAGED
        knot = share_out(lines, measures, rows, first, end, knots, knot)
        for k in range(first, end):
            rows[k]["stroke"] = number
        strokes[number, 0], strokes[number, 1] = (
            end,
            stroke[STYLE] and styles[0] + stroke[STYLE] - 1,
        )
        number, first = number + 1, end
    return number, first, knot


def _tables(room: int) -> tuple[np.ndarray, ...]:
    """A knot may become three, as a width has one at each end of a row."""
    return np.empty((room, 2), np.int64), np.empty(room, SEGMENT), np.empty(3 * room, KNOT)


@functools.cache
def _compiled() -> Callable[..., Counts]:
    state = new_coder(), np.zeros(1, MEMORY), np.empty(0, np.uint8)
    frame = 0, 0, 1.0, np.zeros(1), (0, 0), DAMAGED
    return entry_point(read_strokes, *state, *frame, *scratch(0), *_tables(0))


class Decoder:
    """Reads frames in turn, and gathers their strokes until they are taken."""

    def __init__(self, learns: bool = True) -> None:
        self.memory = np.zeros(1, MEMORY)
        self.counts: Counts = (0, 0, 0)
        self._coder, self._room = new_coder(reads=True, learns=learns), 0
        self._tables, self._scratch, self._data = _tables(0), scratch(0), np.empty(0, np.uint8)
        self._styles: list[Style | None] = [None]
        self._newest_styles: Any = None

    def restart(self) -> None:
        """For the first frame of a file."""
        self.memory, self._coder["weights"] = np.zeros(1, MEMORY), priors()

    def read(self, frame: Frame) -> None:
        room, size = min(FREE_ITEMS + ITEMS_A_BYTE * frame.size, MOST_ITEMS), len(frame.data)
        if room > self._room or size > len(self._data):
            self._room, self._data = 2 * room, np.empty(2 * max(size, room), np.uint8)
            self._scratch = scratch(self._room + 2)
        if (needed := sum(self.counts) + room + 1) > len(self._tables[0]):
            held, self._tables = self._tables, _tables(2 * needed)
            for old, new, count in zip(held, self._tables, self.counts, strict=True):
                new[:count].view(np.uint8)[:] = old[:count].view(np.uint8)
        if frame.styles is not self._newest_styles:
            self._newest_styles = frame.styles
            self._styles += frame.styles
        self._data.data[:size] = frame.data
        styles = len(self._styles) - len(frame.styles), len(self._styles)
        counts = _compiled()(
            self._coder, self.memory, self._data, size, room, frame.head.tolerance, frame.pitches,
            styles, self.counts, *self._scratch, *self._tables,
        )  # fmt: skip
        if counts == DAMAGED:
            raise ValueError("a frame's numbers are out of range")
        self.counts = counts

    def take(self, counts: Counts) -> tuple[Chains, list[Style | None] | None]:
        """The strokes that there were at these counts, and their styles. The rest are dropped."""
        strokes, rows, knots = (table[:n] for table, n in zip(self._tables, counts, strict=True))
        styles = [self._styles[k] for k in strokes[:, 1].tolist()] if len(self._styles) > 1 else []
        self.counts, self._styles, self._newest_styles = (0, 0, 0), [None], None
        chains = Chains(joined([rows]), joined([knots]), np.append(0, strokes[:, 0]))
        return chains, styles if any(styles) else None
