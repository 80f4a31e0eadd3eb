"""Write a final piece out as a segment, in the user's units."""

import math

import numpy as np

from stream_seg.engine.check import sweep
from stream_seg.engine.intake import Intake, Probe
from stream_seg.engine.pieces import UNKNOWN, Piece
from stream_seg.engine.records import Record
from stream_seg.engine.rules import Rules
from stream_seg.ink.rows import ARC_ROW, CONIC_ROW, DOT_ROW, LINE_ROW
from stream_seg.models.curve import CIRCLE, CONIC, LINE, center, shoulder_and_weight
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import left_of, norm, scaled

# Where lines are not wanted, straight ink is stored as an arc that bulges by a hair. A longer
# one would need a radius that a float cannot hold to the tolerance, and stays a line.
HAIR = 0.0005
LONGEST_FLAT_ARC = 5e4
FLAT_ARC_SWEEP = 0.0005  # at most, so that a smooth joint beside it is still smooth


class Output(Record):
    waiting: int
    """Rows for the caller to collect."""
    strokes: int
    """Finished in this call."""
    emitted: int
    """Segments of this stroke."""
    first: int
    """The sample at the last final joint."""
    joint: complex
    """That joint, in the user's units."""
    start: complex
    """The stroke's first point, in working units."""
    given_start: complex


@inlined
def _given(intake: Intake, point: complex) -> complex:
    return intake.anchor + scaled(point, intake.tolerance)


@inlined
def _put(field: np.ndarray, point: complex) -> None:
    field[0], field[1] = point.real, point.imag


@inlined
def _geometry(rules: Rules, piece: Piece) -> tuple[int, complex, float]:
    """The kind of row to store a piece as; its centre or shoulder; and its sweep or weight."""
    curve, chord = piece.curve, piece.end - piece.curve.origin
    if piece.model == CIRCLE:
        return ARC_ROW, center(curve), sweep(piece)
    if piece.model == CONIC:
        shoulder, weight = shoulder_and_weight(curve, piece.end)
        return CONIC_ROW, shoulder, weight
    if chord == 0:
        return DOT_ROW, UNKNOWN, math.nan
    middle = curve.origin + scaled(chord, 0.5)
    if rules.prices[LINE] == rules.prices[CONIC]:
        return CONIC_ROW, middle, 1.0
    if rules.prices[LINE] == rules.prices[CIRCLE] and norm(chord) < LONGEST_FLAT_ARC:
        angle = min(8 * HAIR / norm(chord), FLAT_ARC_SWEEP)
        return ARC_ROW, middle + scaled(left_of(chord), 0.5 / math.tan(angle / 2)), angle
    return LINE_ROW, UNKNOWN, math.nan


@routine
def emit(
    output: Output, intake: Intake, rules: Rules, piece: Piece, last: Probe, rows: np.ndarray
) -> None:
    """Write the row for a piece whose last probe is given."""
    if output.emitted == 0:
        output.start, output.first = piece.curve.origin, 0
        output.joint = output.given_start = _given(intake, output.start)
    kind, control, sweep_or_weight = _geometry(rules, piece)
    # A joint on a sample, or on the chain's start, keeps its very digits.
    end = last.given if piece.end == last.at else _given(intake, piece.end)
    if kind == DOT_ROW and output.emitted == 0:
        output.joint = end
    elif kind == DOT_ROW or piece.end == output.start:
        end = output.joint if kind == DOT_ROW else output.given_start
    row = rows[output.waiting]
    row.kind, row.stroke, row.index = kind, output.strokes, output.emitted
    row.first, row.last, row.smooth = output.first, last.sample, piece.smooth
    _put(row.start, output.joint)
    _put(row.end, end)
    _put(row.control, _given(intake, control))
    radius = norm(control - piece.curve.origin) * intake.tolerance
    row.radius = radius if kind == ARC_ROW else math.nan
    row.sweep = sweep_or_weight if kind == ARC_ROW else math.nan
    row.weight = sweep_or_weight if kind == CONIC_ROW else math.nan
    _put(row.time, UNKNOWN)
    _put(row.pressure, UNKNOWN)
    output.first, output.joint = last.sample, end
    output.waiting, output.emitted = output.waiting + 1, output.emitted + 1
