"""All that packing asks of the engine: where ink is sharp, and the check of the guarantee.

Lengths are in tolerances, from the stroke's first sample.
"""

import math
from typing import Any

import numpy as np

from stream_seg.codec.standin_outlines import Outline, headings
from stream_seg.codec.standin_pieces import ARC, CONIC
from stream_seg.engine.check import checked, sweep
from stream_seg.engine.intake import LIMIT, ink_between
from stream_seg.engine.pieces import UNKNOWN, Piece, is_sound
from stream_seg.engine.records import Record, dtype_of
from stream_seg.engine.turns import (
    ARM,
    LONGEST_ARM,
    SAME_CORNER,
    arm_end,
    is_pointed,
    sharpness_between,
)
from stream_seg.engine.turns import CUSP as CUSP_SHARPNESS
from stream_seg.engine.turns import SHARP as LEAST_SHARPNESS
from stream_seg.engine.turns import SPACING as JUDGED_SPACING
from stream_seg.models import curve as models
from stream_seg.models.curve import Curve
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, squared_distance

GENTLE, DOUBTFUL, SHARP, PEAK, CUSP = range(5)
"""How the ink bends at a probe. It is DOUBTFUL where it is too near an end to tell, jitters back,
or makes a small round turn. A PEAK is the sharpest probe of a corner. No piece runs past a CUSP,
as the last probe is."""
LONGEST_SLIP, RETRACING = 2.0, math.cos(math.radians(30))
"""Ink that goes this far back on itself has a cusp, though the engine's arms may span it."""
SPACING, MOST_PARTS = 4.3, 6
"""A long edge gets further probes this far apart, so that quick tests see an arc bulge from it."""


class Probe(Record):
    at: complex
    along: float
    sample: int
    """The last that is not past it."""
    bend: int


PROBE = dtype_of(Probe)
Probes = Any
"""An array of them. They have all the fields that the engine's check reads of its own."""


@routine
def fill_probes(points: np.ndarray, tolerance: float, probes: Probes) -> int:
    """Returns how many there are."""
    count, before = 1, probes[0]
    before.at, before.along, before.sample, before.bend = 0j, 0.0, 0, GENTLE
    for k in range(1, len(points)):
        step = scaled(points[k] - points[0], 1 / tolerance) - before.at
        length = norm(step)
        parts = math.ceil(min(length / SPACING, MOST_PARTS)) if length > 1e-6 else 0
        for part in range(1, parts + 1):
            probe, share, count = probes[count], part / parts, count + 1
            probe.at, probe.along = before.at + scaled(step, share), before.along + length * share
            probe.sample, probe.bend = k - 1, GENTLE
        before = probes[count - 1]
        before.sample = k
    return count


@inlined
def _turn(probes: Probes, here: int) -> tuple[float, bool]:
    """The engine's sharpness, or NaN if that is unknown; and whether it is a point or is round."""
    first, last = max(here - LONGEST_ARM, 0), min(here + LONGEST_ARM, len(probes) - 1)
    behind = arm_end(probes, here, variable(-1), first, ARM)
    ahead = arm_end(probes, here, variable(1), last, ARM)
    if behind < first or ahead > last:
        return math.nan, False
    sharpness = sharpness_between(probes, here, behind, ahead, ARM)
    is_sharp = sharpness >= LEAST_SHARPNESS
    return sharpness, is_sharp and is_pointed(probes, here, behind, ahead, sharpness)


@routine
def mark_bends(probes: Probes, free: bool) -> None:
    last, judged, peak, peak_sharpness = len(probes) - 1, 0, variable(0), 0.0
    for here in range(1, last + 1):
        probe = probes[here]
        if peak and (here == last or ink_between(probes, peak, here) > SAME_CORNER):
            probes[peak].bend = CUSP if peak_sharpness > CUSP_SHARPNESS else PEAK
            peak, peak_sharpness = 0, 0.0
        is_sample = probe.sample > probes[here - 1].sample
        if is_sample and squared_distance(probe.at, probes[judged].at) >= JUDGED_SPACING**2:
            judged, (sharpness, pointed) = here, _turn(probes, here)
            came, goes = probe.at - probes[here - 1].at, probes[min(here + 1, last)].at - probe.at
            back, lengths = -dot(came, goes), (norm(came), norm(goes))
            if min(lengths) > LONGEST_SLIP and back > RETRACING * lengths[0] * lengths[1]:
                probe.bend, peak, peak_sharpness = CUSP, 0, 0.0
            elif pointed or (free and sharpness >= LEAST_SHARPNESS):
                probe.bend = SHARP
                if sharpness > peak_sharpness:
                    peak, peak_sharpness = here, sharpness
            elif not sharpness < LEAST_SHARPNESS or back > 0:
                probe.bend = DOUBTFUL
    probes[last].bend = CUSP


@routine
def probe_of(probes: Probes, first: int, sample: int) -> int:
    """The probe, from `first` on, that stands for a sample."""
    while probes[first].sample < sample:
        first += 1
    return first


@inlined
def _implicit(outline: Outline, start: complex) -> tuple[Curve, int]:
    """The curve and the model by which the engine knows an outline."""
    kind, end, control, weight = outline
    slope = left_of(headings(outline)[0])
    if kind == ARC:
        return Curve(start, 0.0, slope, -0.5 / dot(slope, control), 0j), models.CIRCLE
    if kind != CONIC or control + control == end:
        return Curve(start, 0.0, slope, 0.0, 0j), models.LINE
    # With a along the half chord and b up to the shoulder, a² + (1 − g)b² + gb = 1.
    half = scaled(end, 0.5)
    area, g = cross(half, control - half), 2 * weight / (1 + weight)
    a, b = scaled(left_of(half - control), 1 / area), scaled(left_of(half), 1 / area)
    bend, stretch = (dot(a, a) + (1 - g) * dot(b, b)) / 2, scaled(a * a + scaled(b * b, 1 - g), 0.5)
    conic = Curve(start, 0.0, scaled(b, g) - a - a, bend, stretch)
    return models.running_with(conic, slope), models.CONIC


@routine
def error_of(outline: Outline, start: complex, probes: Probes, first: int, last: int) -> float:
    """The squared error of a curve, integrated along the ink. Infinite if it is not sound."""
    is_dot = outline.kind < ARC and outline.end == 0
    for probe in range(first, last + 1 if is_dot else first + 1):
        if not squared_distance(start, probes[probe].at) <= LIMIT * LIMIT:
            return math.inf
    if is_dot:
        return 0.0
    curve, model = _implicit(outline, start)
    piece = Piece(curve, model, False, first, last, UNKNOWN, 0, 0.0)
    piece = checked(piece, probes, last, start + outline.end, last)
    # The check goes round a circle as often as the ink does.
    if not is_sound(piece) or (outline.kind == ARC and abs(sweep(piece) - outline.amount) > 1):
        return math.inf
    return piece.error
