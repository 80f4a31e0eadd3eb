"""Write a final piece out as a segment, in the user's units."""

import math

import numpy as np

from stream_seg.engine.check import sweep
from stream_seg.engine.rows import ARC_ROW, CONIC_ROW, DOT_ROW, LINE_ROW
from stream_seg.engine.state import POINT, Record, load, store
from stream_seg.models.curve import CIRCLE, CONIC, LINE, center, line_through, shoulder_and_weight
from stream_seg.models.jit import routine
from stream_seg.models.plane import left_of, norm, scaled

# Where lines are not wanted, straight ink is stored as an arc that bulges by a hair. A longer
# one would need a radius that a float cannot hold to the tolerance, and stays a line.
HAIR = 0.0005
LONGEST_FLAT_ARC = 5e4
NO_POINT = complex(math.nan, math.nan)


@routine
def _given(s: Record, point: complex) -> complex:
    return s.anchor + scaled(point, s.tolerance)


@routine
def _joint(s: Record, point: complex, probe: Record) -> complex:
    """A joint on a sample keeps that sample's very digits."""
    return probe.given if point == probe.at else _given(s, point)


@routine
def _put(field: np.ndarray, point: complex) -> None:
    field[0], field[1] = point.real, point.imag


@routine
def _geometry(s: Record, piece: Record) -> tuple[int, complex, float]:
    """The kind of row to store a piece as; its centre or shoulder; and its sweep or weight."""
    curve, chord = load(piece.curve), piece.end - piece.curve.origin
    if piece.model == CIRCLE:
        return ARC_ROW, center(curve), sweep(piece)
    if piece.model == CONIC:
        shoulder, weight = shoulder_and_weight(curve, piece.end)
        return CONIC_ROW, shoulder, weight
    if chord == 0:
        return DOT_ROW, NO_POINT, math.nan
    middle = curve.origin + scaled(chord, 0.5)
    if s.costs[LINE] == s.costs[CONIC]:
        return CONIC_ROW, middle, 1.0
    if s.costs[LINE] == s.costs[CIRCLE] and norm(chord) < LONGEST_FLAT_ARC:
        angle = min(8 * HAIR / norm(chord), 1.0)
        return ARC_ROW, middle + scaled(left_of(chord), 0.5 / math.tan(angle / 2)), angle
    return LINE_ROW, NO_POINT, math.nan


@routine
def emit(s: Record, piece: Record, probes: np.ndarray, rows: np.ndarray) -> None:
    row, joint, last = rows[s.waiting], s.joint, probes[piece.last]
    kind, control, sweep_or_weight = _geometry(s, piece)
    start = joint.given if s.emitted else _joint(s, piece.curve.origin, joint)
    end = start if kind == DOT_ROW else _joint(s, piece.end, last)
    row.kind, row.stroke, row.index = kind, s.strokes, s.emitted
    row.first, row.last, row.smooth = joint.sample, last.sample, False
    _put(row.start, start)
    _put(row.end, end)
    _put(row.control, _given(s, control))
    row.radius = norm(control - piece.curve.origin) * s.tolerance if kind == ARC_ROW else math.nan
    row.sweep = sweep_or_weight if kind == ARC_ROW else math.nan
    row.weight = sweep_or_weight if kind == CONIC_ROW else math.nan
    _put(row.time, complex(joint.time, last.time))
    _put(row.pressure, complex(joint.pressure, last.pressure))
    s.joint = last
    s.joint.given = end
    s.waiting, s.emitted = s.waiting + 1, s.emitted + 1


@routine
def emit_dot(s: Record, probes: np.ndarray, rows: np.ndarray) -> None:
    """Emit the whole stroke as the middle of its bounding box."""
    dot, middle = s.spare, s.rest
    dot.model, dot.first, dot.last, dot.end = POINT, 0, s.count - 1, middle
    store(dot.curve, line_through(middle, middle))
    emit(s, dot, probes, rows)
