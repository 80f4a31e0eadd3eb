"""Samples become probes: the points at which curves are held to the ink.

Geometry is in working units from here on: tolerances, measured from the stroke's first sample.
"""

import math
from typing import Any

import numpy as np

from stream_seg.engine.records import Record, copy
from stream_seg.engine.rules import Rules
from stream_seg.ink.rows import GRID
from stream_seg.models.jit import inlined
from stream_seg.models.plane import norm, scaled, squared_distance

# How far ink and segments may lie apart. The rest of the tolerance is kept for rounding,
# here and in the writers.
LIMIT = 0.998
ESCORT_RADIUS = 0.99
"""What wedges allow, which leaves a little for a joint that the next piece moves."""
REST_RADIUS = 0.989  # so that one wedge from the middle of a resting place covers all of it
# A stroke that travels further than this before it gets anywhere opens with a resting pen.
RESTLESS_TRAVEL = 5.9
LONGEST_REST = 1000  # probes


class Probe(Record):
    """A sample, together with the repeats of it that follow."""

    at: complex
    heading: complex
    """The unit direction of the edge that arrives here."""
    step: float
    """That edge's length."""
    along: float
    """The length of ink from the stroke's start."""
    gate: int
    """Its place in the table of gates, which has further ones on long edges."""
    sharpness: float
    """This and the next two are filled in by `turns`."""
    pointed: bool
    roughness: float
    sample: int
    given: complex
    """Its position in the user's units."""


Probes = Any
"""An array of `Probe` records, or of others with the fields that are read."""


class Intake(Record):
    tolerance: float
    samples: int
    count: int
    """Of probes held."""
    anchor: complex
    """The first sample, in the user's units."""
    low_corner: complex
    """With `high_corner`, the stroke's bounding box for as long as it could be a dot."""
    high_corner: complex
    rested: bool
    """The stroke opens with jitter about the middle of that box."""
    forgot: bool
    """So much that its probes were dropped. The chain must then start just there."""


@inlined
def take(intake: Intake, probes: Probes, given: complex, rules: Rules) -> None:
    """Add a sample. There must be room for one more probe."""
    if intake.samples == 0:
        intake.anchor, intake.low_corner, intake.high_corner = given, 0j, 0j
        intake.count, intake.rested, intake.forgot, probe = 1, False, False, probes[0]
        probe.at, probe.heading, probe.step, probe.along, probe.gate = 0j, 0j, 0.0, 0.0, 0
    else:
        probe = previous = probes[np.uint64(intake.count - 1)]
        # Rounding makes moved or scaled ink give the same bits, so that ties fall the same way.
        on_grid = scaled(given - intake.anchor, GRID / intake.tolerance)
        at = scaled(complex(np.rint(on_grid.real), np.rint(on_grid.imag)), 1 / GRID)
        if at != previous.at:
            probe, step = probes[np.uint64(intake.count)], norm(at - previous.at)
            probe.at, probe.heading, probe.step = at, scaled(at - previous.at, 1 / step), step
            probe.along = previous.along + step
            probe.gate = previous.gate + math.ceil(min(step / rules.gate_spacing, rules.most_gates))
            intake.count += 1
    probe.sample, probe.given = intake.samples, given
    intake.samples += 1


@inlined
def keep_resting(intake: Intake, probes: Probes) -> bool:
    """Take the newest sample into the place where the pen has rested. False if it has left."""
    newest, low, high = probes[intake.count - 1], intake.low_corner, intake.high_corner
    low = complex(min(low.real, newest.at.real), min(low.imag, newest.at.imag))
    high = complex(max(high.real, newest.at.real), max(high.imag, newest.at.imag))
    if squared_distance(low, high) > (2 * REST_RADIUS) ** 2:
        return False
    intake.low_corner, intake.high_corner = low, high
    intake.rested |= newest.along > RESTLESS_TRAVEL
    if intake.count > LONGEST_REST:
        intake.rested = intake.forgot = True
        newest.gate = 0
        copy(probes[0], newest)
        intake.count = 1
    return True


@inlined
def resting_place(intake: Intake) -> complex:
    return scaled(intake.low_corner + intake.high_corner, 0.5)


@inlined
def ink_between(probes: Probes, first: int, last: int) -> float:
    return probes[np.uint64(last)].along - probes[np.uint64(first)].along
