"""A stroke as whole numbers, and the order in which those are coded."""

import math
from typing import Any

import numpy as np

from stream_seg.codec import contexts as rows
from stream_seg.codec.coder import FLAG, SIGN, Coder, Data, flag, number, rank, signed
from stream_seg.codec.pieces import END, NO_PIECE, code_piece, no_past, piece_in, put_piece
from stream_seg.ink.lattices import COARSEST_GRID, LARGEST, MEASURES, PLACE, VALUE
from stream_seg.ink.rows import TIME
from stream_seg.models.jit import inlined, merged, routine

# A stroke's numbers. Those before X are its settings, which seldom change.
MANNER, PITCH, LEVEL, STYLE = range(4)
STATE, STEP, SHIFT = 4, 7, 10  # each for time, pressure and width
X, Y, PIECES, KNOTS = 13, 14, 15, 16
SETTINGS = X

ABSENT, WHOLE, PATCHY = range(3)
"""A track's state. Only a PATCHY one has knots with no value."""
FINEST_LEVEL, FURTHEST_STEP = 48, 4400

# An item is a stroke, a piece or a knot.
USUAL_ITEMS, MOST_ITEMS = 1 << 14, 1 << 21
"""A frame ends with the stroke that takes it to the first; a stroke is never divided."""
ITEMS_A_BYTE, FREE_ITEMS = 4, 64
"""A frame is padded rather than hold more, so that a small file cannot ask for much memory."""

Memory = Any
_MEMORY = np.dtype(
    [
        ("stroke", np.int64, (KNOTS + 3,)),  # the one being coded
        ("settings", np.int64, (SETTINGS,)),  # of the one before
        ("pen", np.float64, (2,)),  # where that ended, in the drawing's units
        ("move", np.int64),  # the rank of the x of the move to it
        ("values", np.int64, (3,)),  # from which each track starts
        ("heading", np.complex128),  # if not 0, strokes go on from here, as on the wire
        *((name, np.int64) for name in ("strokes", "items", "pitches", "styles")),  # in the frame
    ],
    align=True,
)
MEMORY = np.dtype((np.record, _MEMORY))


def scratch(room: int) -> tuple[np.ndarray, ...]:
    """Pieces, measures and lines, for a stroke of nearly this many pieces or knots."""
    return np.empty((room, 7), np.int64), np.empty((MEASURES, room)), np.empty((4, room, 2))


@routine
def grid_of(level: int, pitch: float, tolerance: float) -> float:
    return (pitch if pitch else COARSEST_GRID * tolerance) / (1 << level)


@inlined
def _within(coder: Coder, value: int, low: int, high: int) -> int:
    coder.damaged |= value < low or value > high
    return min(max(value, low), high)


@merged
def _code_settings(coder: Coder, data: Data, memory: Memory) -> None:
    stroke, before = memory.stroke, memory.settings
    highest = (3, memory.pitches, FINEST_LEVEL, memory.styles, PATCHY, PATCHY, PATCHY)
    for column in range(SETTINGS):
        row, change = rows.STROKE + column, stroke[column] - before[column]
        in_use = column < STEP or before[STATE + (column - STEP) % 3] != ABSENT
        if in_use and flag(coder, data, change != 0, row, row, FLAG):
            before[column] += signed(coder, data, change, row, row)
        limit = highest[column] if column < STEP else (FURTHEST_STEP, FINEST_LEVEL)[column // SHIFT]
        least = 0 if column < STEP else -limit
        stroke[column] = before[column] = _within(coder, before[column], least, limit)


@merged
def _code_start(coder: Coder, data: Data, memory: Memory, grid: float) -> None:
    stroke = memory.stroke
    for axis in range(2):
        pen = memory.pen[axis] / grid + 0.5
        near = math.floor(pen) if abs(pen) < LARGEST else 0
        a, b = rows.MOVE + axis, rows.MOVE + 2 + 12 * axis + min(memory.move // 2, 11)
        move = signed(coder, data, stroke[X + axis] - near if stroke[PIECES] else 0, a, b)
        stroke[X + axis] = _within(coder, near + move, -LARGEST, LARGEST)
        memory.move = memory.move if axis else rank(abs(move))


@routine
def _code_knots(coder: Coder, data: Data, memory: Memory, track: int, line: np.ndarray) -> int:
    """Of a line in ticks and steps. Returns how many there are; the last is left at LARGEST."""
    tick, value, opening, given = 0, memory.values[track], True, memory.stroke[KNOTS + track]
    gap_rank = change_rank = trend = 0
    for count in range(len(line) - 1):
        place, reading = (0.0, 0.0) if coder.reads else (line[count, PLACE], line[count, VALUE])
        last, missing, gap_before = False, False, gap_rank
        a = rows.GAP + 12 * track + (gap_before if count > 1 else 11)
        b = rows.GAP_BY_CHANGE + 12 * track + change_rank
        if count:
            last = flag(coder, data, count + 1 == given, a, b, SIGN)
            gap = LARGEST - tick if last else number(coder, data, int(place) - tick, a, b)
            tick = _within(coder, tick + gap, 0, LARGEST)
            gap_rank = 11 if last else min(rank(gap), 10)
        if memory.stroke[STATE + track] == PATCHY:
            missing = flag(coder, data, math.isnan(reading), a, b, FLAG)
        if not missing:
            if opening:
                a, b = rows.TRACK + 2 * track, rows.TRACK + 2 * track + 1
            else:
                a = rows.CHANGE + 12 * track + gap_rank
                b = rows.CHANGE_BY_TREND + 36 * track + 12 * trend
                b += change_rank if track == TIME else min(rank(abs(value)), 11)
            change = signed(coder, data, int(reading) - value, a, b)
            value = _within(coder, value + change, -LARGEST, LARGEST)
            if opening or track == TIME:
                memory.values[track] = value
            if not opening:
                change_rank = 1 + min(rank(abs(change)), 10)
                trend = 1 + ((gap_rank < gap_before) if track == TIME else (change < 0))
            opening = False
        line[count, PLACE], line[count, VALUE] = tick, math.nan if missing else value
        if last:
            return count + 1
    coder.damaged = 1
    return 0


@inlined
def code_more(coder: Coder, data: Data, memory: Memory, more: bool) -> bool:
    """Whether the frame has another stroke."""
    row = rows.STROKE + SETTINGS
    return flag(coder, data, more, row, row, min(memory.strokes, 2))


@merged
def code_stroke(
    coder: Coder,
    data: Data,
    memory: Memory,
    pitches: np.ndarray,
    tolerance: float,
    pieces: np.ndarray,
    lines: np.ndarray,
) -> float:
    """Write `memory.stroke` with its pieces and lines, or read into them. Returns its grid."""
    stroke, past, count = memory.stroke, no_past(), 0
    _code_settings(coder, data, memory)
    grid = grid_of(stroke[LEVEL], pitches[stroke[PITCH]], tolerance)
    _code_start(coder, data, memory, grid)
    x, y = stroke[X], stroke[Y]
    while not coder.damaged:
        given = piece_in(pieces[count]) if count < stroke[PIECES] and not coder.reads else NO_PIECE
        piece, past = code_piece(coder, data, given, past, stroke[MANNER])
        if piece.kind == END:
            break
        put_piece(pieces[count], piece)
        x = _within(coder, x + piece.dx, -LARGEST, LARGEST)
        y = _within(coder, y + piece.dy, -LARGEST, LARGEST)
        count = _within(coder, count + 1, 0, len(pieces) - 1)
    stroke[PIECES], memory.pen[0], memory.pen[1] = count, x * grid, y * grid
    memory.strokes, memory.items = memory.strokes + 1, memory.items + 1 + count
    for track in range(3):
        present = count and stroke[STATE + track] != ABSENT
        stroke[KNOTS + track] = (
            _code_knots(coder, data, memory, track, lines[track]) if present else 0
        )
        memory.items += stroke[KNOTS + track]
    return grid
