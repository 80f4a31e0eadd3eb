"""Strokes as whole numbers, and the order in which those are coded."""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.codec import standin_contexts as rows
from stream_seg.codec.standin_coder import (
    FLAG,
    SIGN,
    Coder,
    begin,
    finish,
    flag,
    number,
    rank,
    signed,
)
from stream_seg.codec.standin_pieces import END, NO_PIECE, code_piece, no_past, piece_in, put_piece
from stream_seg.models.jit import inlined, kernel, routine

# The columns of a stroke. Those before X are its settings, which seldom change.
MANNER, PITCH, LEVEL, STYLE = range(4)
STATE, STEP, SHIFT = 4, 7, 10  # each for time, pressure and width
X, Y, PIECES, KNOTS = 13, 14, 15, 16
COLUMNS = KNOTS + 3
SETTINGS = X

TIME, PRESSURE, WIDTH = range(3)
ABSENT, WHOLE, PATCHY = range(3)
"""A track's state. Only a PATCHY one has knots with no value."""
TICK, VALUE, MISSING = range(3)
"""The columns of a knot."""
LAST_TICK = -1
"""The tick of a track's last knot, which is at the stroke's end."""

COARSEST_GRID = 1.25
"""In tolerances. Some point of such a grid is within the tolerance of anywhere."""
FINEST_LEVEL, FURTHEST_STEP = 48, 4400
LARGEST = 1 << 51


class Gridded(NamedTuple):
    """Strokes on their grids. Pieces and knots are in the order of their strokes."""

    strokes: np.ndarray
    pieces: np.ndarray
    knots: np.ndarray
    pitches: np.ndarray
    """For each stroke, the spacing of the source's own grid if it lies on that, or else 0."""

    @property
    def items(self) -> int:
        return len(self.strokes) + len(self.pieces) + len(self.knots)

    def offsets(self) -> np.ndarray:
        """How many pieces and how many knots come before each stroke, and after the last."""
        at = np.zeros((len(self.strokes) + 1, 2), np.int64)
        at[1:, 0], at[1:, 1] = self.strokes[:, PIECES], self.strokes[:, KNOTS:].sum(axis=1)
        return at.cumsum(axis=0)

    def between(self, first: int, end: int, at: np.ndarray) -> "Gridded":
        """`at` is what `offsets` gives."""
        (piece, knot), (end_piece, end_knot) = at[first].tolist(), at[end].tolist()
        pieces, knots = self.pieces[piece:end_piece], self.knots[knot:end_knot]
        return Gridded(self.strokes[first:end], pieces, knots, self.pitches[first:end])


MEMORY = np.dtype(
    [
        ("settings", np.int64, (SETTINGS,)),
        ("pen", np.float64, (2,)),  # where the last stroke ended, in the drawing's units
        ("move", np.int64),  # the rank of the x of the move to that stroke
        ("values", np.int64, (3,)),  # from which each track starts
    ],
    align=True,
)


@routine
def grid_of(level: int, pitch: float, tolerance: float) -> float:
    return (pitch if pitch else COARSEST_GRID * tolerance) / (1 << level)


@routine
def cell_of(point: complex, grid: float) -> complex:
    return complex(np.rint(point.real / grid), np.rint(point.imag / grid))


@inlined
def place_stroke(stroke: np.ndarray, manner: int, level: int, start: complex, pieces: int) -> None:
    stroke[MANNER], stroke[LEVEL], stroke[PIECES] = manner, level, pieces
    stroke[X], stroke[Y] = int(start.real), int(start.imag)


@routine
def step_of(code: int, track: int, tolerance: float) -> float:
    """What a track's values are multiples of. There are four codes to the octave."""
    base = 0.001 if track == TIME else 1.0 if track == PRESSURE else tolerance
    return math.ldexp(base * (4 + (code & 3)), (code >> 2) - 2)


@inlined
def _within(coder: Coder, value: int, low: int, high: int) -> int:
    coder.damaged |= not low <= value <= high
    return min(max(value, low), high)


@routine
def _code_settings(
    coder: Coder,
    data: np.ndarray,
    stroke: np.ndarray,
    before: np.ndarray,
    pitches: int,
    styles: int,
) -> None:
    highest = (3, pitches, FINEST_LEVEL, styles, PATCHY, PATCHY, PATCHY)
    for column in range(SETTINGS):
        row, change = rows.STROKE + column, stroke[column] - before[column]
        in_use = column < STEP or before[STATE + (column - STEP) % 3] != ABSENT
        if in_use and flag(coder, data, change != 0, row, row, FLAG):
            before[column] += signed(coder, data, change, row, row)
        if column < STEP:
            before[column] = _within(coder, before[column], 0, highest[column])
        else:
            limit = FURTHEST_STEP if column < SHIFT else FINEST_LEVEL
            before[column] = _within(coder, before[column], -limit, limit)
        stroke[column] = before[column]


@routine
def _code_start(
    coder: Coder, data: np.ndarray, memory: Any, stroke: np.ndarray, grid: float
) -> None:
    for axis in range(2):
        pen = memory.pen[axis] / grid + 0.5
        near = math.floor(pen) if abs(pen) < LARGEST else 0
        a, b = rows.MOVE + axis, rows.MOVE + 2 + 12 * axis + min(memory.move // 2, 11)
        move = signed(coder, data, stroke[X + axis] - near, a, b)
        stroke[X + axis] = _within(coder, near + move, -LARGEST, LARGEST)
        memory.move = memory.move if axis else rank(abs(move))


@routine
def _code_knots(
    coder: Coder, data: np.ndarray, memory: Any, state: int, track: int, knots: np.ndarray
) -> int:
    """Returns how many there are."""
    tick, value, opening = 0, memory.values[track], True
    gap_rank = change_rank = trend = 0
    for count in range(len(knots)):
        knot, last, gap_before = knots[count], False, gap_rank
        a = rows.GAP + 12 * track + (gap_before if count > 1 else 11)
        b = rows.GAP_BY_CHANGE + 12 * track + change_rank
        if count:
            last = flag(coder, data, knot[TICK] == LAST_TICK, a, b, SIGN)
            gap = 0 if last else number(coder, data, knot[TICK] - tick, a, b)
            tick, gap_rank = (
                _within(coder, tick + gap, 0, LARGEST),
                11 if last else min(rank(gap), 10),
            )
        missing = state == PATCHY and flag(coder, data, knot[MISSING] != 0, a, b, FLAG)
        if not missing:
            if opening:
                a, b = rows.TRACK + 2 * track, rows.TRACK + 2 * track + 1
            else:
                a = rows.CHANGE + 12 * track + gap_rank
                b = rows.CHANGE_BY_TREND + 36 * track + 12 * trend
                b += change_rank if track == TIME else min(rank(abs(value)), 11)
            change = signed(coder, data, knot[VALUE] - value, a, b)
            value = _within(coder, value + change, -LARGEST, LARGEST)
            if opening or track == TIME:
                memory.values[track] = value
            if not opening:
                change_rank = 1 + min(rank(abs(change)), 10)
                trend = 1 + ((gap_rank < gap_before) if track == TIME else (change < 0))
            opening = False
        knot[TICK], knot[VALUE], knot[MISSING] = LAST_TICK if last else tick, value, missing
        if last:
            return count + 1
    coder.damaged = 1
    return len(knots)


@kernel(nogil=True)
def code_strokes(
    coders: np.ndarray,
    memories: np.ndarray,
    data: np.ndarray,
    strokes: np.ndarray,
    pieces: np.ndarray,
    knots: np.ndarray,
    pitches: np.ndarray,
    styles: int,
    tolerance: float,
) -> tuple[int, int, int, int]:
    """Write the strokes into `data`, or read as many as it holds; there must be room for them.

    Returns how many strokes, pieces, knots and bytes that took; the last is −1 for damage.
    """
    coder, memory, count, piece_count, knot_count = coders[0], memories[0], 0, 0, 0
    begin(coder, data)
    row = rows.STROKE + SETTINGS
    while flag(coder, data, count < len(strokes), row, row, min(count, 2)) and not coder.damaged:
        if count == len(strokes):
            return 0, 0, 0, -1
        stroke, past = strokes[count], no_past()
        _code_settings(coder, data, stroke, memory.settings, len(pitches) - 1, styles)
        grid = grid_of(stroke[LEVEL], pitches[stroke[PITCH]], tolerance)
        _code_start(coder, data, memory, stroke, grid)
        x, y, first = stroke[X], stroke[Y], piece_count
        while not coder.damaged:
            given = not coder.reads and piece_count - first < stroke[PIECES]
            piece = piece_in(pieces[piece_count]) if given else NO_PIECE
            piece, past = code_piece(coder, data, piece, past, stroke[MANNER])
            if piece.kind == END:
                break
            if piece_count == len(pieces):
                return 0, 0, 0, -1
            put_piece(pieces[piece_count], piece)
            x = _within(coder, x + piece.dx, -LARGEST, LARGEST)
            y = _within(coder, y + piece.dy, -LARGEST, LARGEST)
            piece_count += 1
        stroke[PIECES], memory.pen[0], memory.pen[1] = piece_count - first, x * grid, y * grid
        for track in range(3):
            state, taken = stroke[STATE + track], 0
            if state != ABSENT and stroke[PIECES]:
                taken = _code_knots(coder, data, memory, state, track, knots[knot_count:])
            stroke[KNOTS + track], knot_count = taken, knot_count + taken
        count += 1
    finish(coder, data)
    return count, piece_count, knot_count, -1 if coder.damaged else coder.at
