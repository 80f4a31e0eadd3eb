"""Write a final piece out as a segment, in the user's units."""

import math

import numpy as np

from stream_seg.engine.intake import PITCH, Intake, Probes
from stream_seg.engine.pieces import Piece, curve_of
from stream_seg.engine.records import Record, item
from stream_seg.engine.rules import Rules
from stream_seg.models.curve import shoulder_and_weight
from stream_seg.models.jit import inlined, routine
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE
from stream_seg.models.plane import cross, left_of, norm, rounded, scaled

UNKNOWN = complex(math.nan, math.nan)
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
    given_home: complex
    """And the stroke's first."""


@inlined
def _given(intake: Intake, point: complex) -> complex:
    return intake.anchor + scaled(point, intake.tolerance)


@inlined
def _given_joint(intake: Intake, rules: Rules, point: complex) -> complex:
    if not rules.grid:
        return _given(intake, point)
    pitch = PITCH * intake.tolerance
    cell = complex(intake.anchor.real / pitch, intake.anchor.imag / pitch)
    return scaled(rounded(cell + scaled(point, 1 / PITCH)), pitch)


@inlined
def _put(field: np.ndarray, point: complex) -> None:
    field[0], field[1] = point.real, point.imag


@inlined
def _sweep(piece: Piece, probes: Probes) -> float:
    """The angle that an arc turns through. Its ink tells how many times it goes round."""
    back, curvature = piece.heading.conjugate(), piece.curvature
    facing, laps = 1 + 0j, 0
    for here in range(piece.first + 1, piece.last + 2):
        at = item(probes, here).at if here <= piece.last else piece.end
        turned = 1 + 1j * curvature * (at - piece.start) * back
        crosses_axis = (facing.imag < 0) != (turned.imag < 0)
        if crosses_axis and (cross(facing, turned) < 0) == (facing.imag < 0):  # on the far side
            laps += 1 if turned.imag < 0 else -1
        facing = turned
    return math.atan2(facing.imag, facing.real) + 2 * math.pi * laps


@inlined
def _geometry(rules: Rules, piece: Piece, probes: Probes) -> tuple[int, complex, float]:
    """The kind of row to store a piece as; its centre or shoulder; and its sweep or weight."""
    kind, chord = rules.stored_as[piece.kind], piece.end - piece.start
    if piece.kind <= LINE and chord == 0:
        return DOT, UNKNOWN, math.nan
    if piece.kind != LINE and kind == ARC:
        centre = piece.start + scaled(left_of(piece.heading), 1 / piece.curvature)
        return ARC, centre, _sweep(piece, probes)
    if piece.kind != LINE:
        shoulder, weight = shoulder_and_weight(curve_of(piece), piece.end)
        return CONIC, shoulder, weight
    middle = piece.start + scaled(chord, 0.5)
    if kind == CONIC:
        return CONIC, middle, 1.0
    if kind == ARC and norm(chord) < LONGEST_FLAT_ARC:
        angle = min(8 * HAIR / norm(chord), FLAT_ARC_SWEEP)
        return ARC, middle + scaled(left_of(chord), 0.5 / math.tan(angle / 2)), angle
    return LINE, UNKNOWN, math.nan


@routine
def emit(
    output: Output, intake: Intake, rules: Rules, piece: Piece, probes: Probes, rows: np.ndarray
) -> None:
    last = item(probes, piece.last)
    # A joint on a sample, or on the chain's start, keeps its very digits.
    is_on_sample = piece.end == last.at and not rules.grid
    end = last.given if is_on_sample else _given_joint(intake, rules, piece.end)
    if output.emitted == 0:
        output.first, start = 0, _given_joint(intake, rules, piece.start)
        output.joint = output.given_home = end if piece.kind == DOT else start
    end = output.given_home if piece.end == piece.home else end
    kind, control, sweep_or_weight = _geometry(rules, piece, probes)
    row = rows[output.waiting]
    row.kind, row.stroke, row.index = kind, output.strokes, output.emitted
    row.first, row.last, row.smooth = output.first, last.sample, piece.smooth
    _put(row.start, output.joint)
    _put(row.end, end)
    _put(row.control, _given(intake, control))
    row.radius = norm(control - piece.start) * intake.tolerance if kind == ARC else math.nan
    row.sweep = sweep_or_weight if kind == ARC else math.nan
    row.weight = sweep_or_weight if kind == CONIC else math.nan
    _put(row.time, UNKNOWN)
    _put(row.pressure, UNKNOWN)
    output.first, output.joint = last.sample, end
    output.waiting, output.emitted = output.waiting + 1, output.emitted + 1
