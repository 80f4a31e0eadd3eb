"""All that packing asks of the engine: probes on the ink, and its check of the guarantee."""

import math
from typing import Any

import numpy as np

from stream_seg.engine.check import can_end_at, sweep
from stream_seg.engine.state import LIMIT, PIECE, store
from stream_seg.models import curve as models
from stream_seg.models.curve import Curve
from stream_seg.models.jit import routine
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, squared_distance
from stream_seg.packing.outlines import Outline, headings
from stream_seg.packing.pieces import ARC, CONIC

PROBE = np.dtype([("at", complex), ("along", float), ("sample", int), ("bend", int)], align=True)
GENTLE, SHARP, PEAK, CUSP = range(4)
SPACING, MOST_PARTS = 4.3, 6
TRIAL = PIECE


@routine
def _arm(probes, count, i, step):
    j = i
    while 0 <= j + step < count and squared_distance(probes[j + step].at, probes[i].at) < 9:
        j += step
    if not 0 <= j + step < count:
        return 0j
    near, far = norm(probes[j].at - probes[i].at), norm(probes[j + step].at - probes[i].at)
    return (
        probes[j].at
        - probes[i].at
        + scaled(probes[j + step].at - probes[j].at, (3 - near) / (far - near))
    )


@routine
def fill_probes(points, tolerance, probes):
    count = 1
    probes[0].at, probes[0].along, probes[0].sample = 0j, 0.0, 0
    for k in range(1, len(points)):
        at = scaled(points[k] - points[0], 1 / tolerance)
        a, along = probes[count - 1].at, probes[count - 1].along
        length, before = norm(at - a), probes[count - 1].sample
        parts = math.ceil(min(length / SPACING, MOST_PARTS))
        for part in range(1, parts + 1):
            p = probes[count]
            p.at, p.along, p.sample = (
                a + scaled(at - a, part / parts),
                along + length * part / parts,
                before,
            )
            count += 1
        probes[count - 1].sample = k
    best, best_cos = -1, 1.0
    for i in range(count):
        probes[i].bend = GENTLE
        cos = 1.0
        if i == 0 or probes[i].sample > probes[i - 1].sample:
            a, b = _arm(probes, count, i, -1), _arm(probes, count, i, 1)
            if a != 0 and b != 0:
                cos = -dot(a, b) / (norm(a) * norm(b))
            else:
                probes[i].bend = SHARP
        if best >= 0 and (squared_distance(probes[best].at, probes[i].at) > 4 or i == count - 1):
            probes[best].bend = CUSP if best_cos < -0.5 else PEAK
            best, best_cos = -1, 1.0
        if cos < 0.76:
            probes[i].bend = SHARP
        if cos < min(best_cos, 0.76):
            best, best_cos = i, cos
    probes[count - 1].bend = CUSP
    return count


@routine
def _implicit(outline: Outline, start: complex) -> Curve:
    kind, end, control, weight = outline
    slope = left_of(headings(outline)[0])
    if kind == ARC:
        return Curve(start, 0.0, slope, -0.5 / dot(slope, control), 0j)
    if kind != CONIC or control + control == end:
        return Curve(start, 0.0, slope, 0.0, 0j)
    # With a along the half chord and b up to the shoulder, a² + (1 − g)b² + gb = 1.
    half = scaled(end, 0.5)
    area, g = cross(half, control - half), 2 * weight / (1 + weight)
    a, b = scaled(left_of(half - control), 1 / area), scaled(left_of(half), 1 / area)
    bend, stretch = (dot(a, a) + (1 - g) * dot(b, b)) / 2, scaled(a * a + scaled(b * b, 1 - g), 0.5)
    return models.running_with(Curve(start, 0.0, scaled(b, g) - a - a, bend, stretch), slope)


@routine
def error_of(
    trial: Any, outline: Outline, start: complex, probes: np.ndarray, first: int, last: int
) -> float:
    """The squared error of a curve, integrated along the ink. Infinite if it is not sound."""
    if squared_distance(start, probes[first].at) > LIMIT * LIMIT:
        return math.inf
    store(trial.curve, _implicit(outline, start))
    trial.first, trial.last = first, last
    trial.model = (
        models.CIRCLE
        if outline.kind == ARC
        else models.CONIC
        if outline.kind == CONIC
        else models.LINE
    )
    if not can_end_at(trial, probes, start + outline.end):
        return math.inf
    if outline.kind == ARC and abs(sweep(trial) - outline.amount) > 1:
        return math.inf
    return trial.error


@routine
def probe_of(probes: np.ndarray, first: int, sample: int) -> int:
    """The probe, from `first` on, that stands for a sample."""
    while probes[first].sample < sample:
        first += 1
    return first
