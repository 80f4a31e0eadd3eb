"""Samples become probes: the points at which curves are held to the ink.

Lengths are in tolerances from here on, and places are measured from the stroke's *anchor*: its
first sample, or the point of the grid that is nearest to that.
"""

from typing import Any

from stream_seg.engine.records import Record, copy, item
from stream_seg.engine.roughness import Roughness, roughness_after
from stream_seg.ink.lattices import COARSEST_GRID
from stream_seg.ink.rows import GRID
from stream_seg.models.jit import inlined
from stream_seg.models.plane import norm, rounded, scaled, squared_distance

LIMIT = 0.998
"""How far ink and segments may lie apart. The rest is for rounding, here and in the writers."""
PITCH = COARSEST_GRID
"""Of the grid. Some point of it is within the limit of anywhere."""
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
    turn: int
    """See `turns`."""
    roughness: float
    """See `roughness`."""
    sample: int
    given: complex
    """Its position in the user's units."""

    # The *trail* that the latest sweep or walk has left here.
    low: float
    """With `high`, a range of slopes or of curvatures; see `sweeps`."""
    high: float
    behind: float
    information: float
    evidence: float
    squares: float
    match: complex
    half_turns: int


Probes = Any
"""An array of `Probe` records."""


class Intake(Record):
    tolerance: float
    samples: int
    count: int
    """Of probes held."""
    roughness: Roughness
    anchor: complex
    """This and the next are in the user's units."""
    first_sample: complex
    offset: complex
    """That sample's place."""
    scale: float
    low_corner: complex
    """With `high_corner`, the stroke's bounding box for as long as it could be a dot."""
    high_corner: complex
    resting_place: complex
    """A point that is within the limit of all that box."""
    forgot: bool
    """Whether it rested so long that those probes were dropped."""


@inlined
def is_near(a: complex, b: complex) -> bool:
    return squared_distance(a, b) <= LIMIT * LIMIT


@inlined
def take(intake: Intake, probes: Probes, given: complex, on_grid: bool) -> None:
    """Add a sample. There must be room for one more probe."""
    if intake.samples == 0:
        pitch = PITCH * intake.tolerance
        cell = rounded(complex(given.real / pitch, given.imag / pitch))
        intake.anchor, intake.first_sample = scaled(cell, pitch) if on_grid else given, given
        intake.scale = GRID / intake.tolerance
        intake.offset = scaled(given - intake.anchor, 1 / intake.tolerance)
    # Rounding makes moved or scaled ink give the same bits, so that ties fall the same way.
    at = scaled(rounded(scaled(given - intake.first_sample, intake.scale)), 1 / GRID)
    at += intake.offset
    if intake.samples == 0:
        intake.count, intake.forgot, probe = 1, False, probes[0]
        intake.low_corner = intake.high_corner = at
        probe.at, probe.heading, probe.step, probe.along = at, 1, 0.0, 0.0
        probe.roughness, intake.roughness.turns = 0.0, 0
    else:
        probe = previous = item(probes, intake.count - 1)
        if at != previous.at:
            probe, step = item(probes, intake.count), norm(at - previous.at)
            probe.at, probe.heading, probe.step = at, scaled(at - previous.at, 1 / step), step
            probe.along = previous.along + step
            probe.roughness = roughness_after(intake.roughness, previous, probe)
            intake.count += 1
    probe.sample, probe.given = intake.samples, given
    intake.samples += 1


@inlined
def keep_resting(intake: Intake, probes: Probes, on_grid: bool) -> bool:
    """Take the newest sample into the place where the pen has rested. False if it has left."""
    newest, low, high = probes[intake.count - 1], intake.low_corner, intake.high_corner
    low = complex(min(low.real, newest.at.real), min(low.imag, newest.at.imag))
    high = complex(max(high.real, newest.at.real), max(high.imag, newest.at.imag))
    middle = scaled(low + high, 0.5)
    place = scaled(rounded(scaled(middle, 1 / PITCH)), PITCH) if on_grid else middle
    off = middle - place
    if not is_near(middle - complex(abs(off.real), abs(off.imag)), high):
        return False
    intake.low_corner, intake.high_corner, intake.resting_place = low, high, place
    if intake.count > LONGEST_REST:
        copy(probes[0], newest)
        intake.count, intake.forgot = 1, True
    return True


@inlined
def ink_between(probes: Probes, first: int, last: int) -> float:
    return item(probes, last).along - item(probes, first).along


@inlined
def last_near(probes: Probes, point: complex, first: int, last: int) -> int:
    """Going on from `first`, up to `last`, the last of the probes that are all near a point."""
    while first < last and is_near(item(probes, first + 1).at, point):
        first += 1
    return first


@inlined
def last_far(probes: Probes, point: complex, first: int, last: int) -> int:
    """Going back from `last`, the first probe that is not near a point; or else `first`."""
    while last > first and is_near(item(probes, last).at, point):
        last -= 1
    return last


@inlined
def earlier(probes: Probes, here: int, first: int, distance: float) -> int:
    """The probe about so far before this one, and at least one before; or else `first`."""
    along, here = item(probes, here).along - distance, max(here - 1, first)
    while here > first and item(probes, here).along + item(probes, here - 1).along > 2 * along:
        here -= 1
    return here
