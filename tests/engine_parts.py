"""What the engine's parts need in order to run by themselves, as plain Python."""

from guarantee import assert_guarantee, xy

from stream_seg import Arc, Conic, Line
from stream_seg.engine.check import sweep
from stream_seg.engine.intake import Intake, Probe, take
from stream_seg.engine.records import records
from stream_seg.engine.rules import Rules
from stream_seg.models.curve import CIRCLE, CONIC, center, shoulder_and_weight


def probes_of(path):
    """The probes of a path of complex numbers. They are measured from its first."""
    (intake,), (rules,), probes = records(Intake, 1), records(Rules, 1), records(Probe, len(path))
    intake.tolerance, rules.gate_spacing, rules.most_gates = 1, 5, 3
    for point in path:
        take(intake, probes, complex(point), rules)
    return probes[: intake.count]


def assert_piece_keeps_the_guarantee(piece, probes):
    def pair(point):
        return float(point.real), float(point.imag)

    curve, ink = piece.curve, probes["at"][piece.first : piece.last + 1]
    fields = 0, 0, len(ink) - 1, pair(curve.origin), pair(piece.end), None, None
    if piece.model == CIRCLE:
        middle = center(curve)
        segment = Arc(*fields, pair(middle), float(abs(middle - curve.origin)), float(sweep(piece)))
    elif piece.model == CONIC:
        shoulder, weight = shoulder_and_weight(curve, piece.end)
        segment = Conic(*fields, pair(shoulder), float(weight))
    else:
        segment = Line(*fields)
    assert_guarantee(xy(ink), [segment], 1)
