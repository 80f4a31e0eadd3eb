"""Run the line, circle and conic filters along the ink."""

import math

import numpy as np

from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.records import item
from stream_seg.engine.state import Search
from stream_seg.models import filters
from stream_seg.models.curve import Curve
from stream_seg.models.jit import TRUE, UNTRUE, inlined, routine, variable
from stream_seg.models.kinds import ARC
from stream_seg.models.plane import dot, left_of, norm, scaled

FLAT = Curve(0j, 0.0, 1j, 0.0, 0j)
POINTS, WIDEST_SPACING = 7, 6.0
"""About so many points of the ink are observed at a time, or more if it is long."""
LONG_EDGE = 8.0


@routine
def observe_ink(
    bank: np.ndarray,
    probes: Probes,
    frame: tuple[complex, complex],
    estimate: Curve,
    first: int,
    last: int,
    solved: np.ndarray,
) -> None:
    """Give the bank the ink after `first`, in a frame with this origin and heading; and solve it.

    Each point is weighted by the length of ink that it stands for, so the pen's speed is no matter.
    """
    origin, back, along = frame[0], frame[1].conjugate(), item(probes, first).along
    spacing = min(ink_between(probes, first, last) / POINTS, WIDEST_SPACING)
    for here in range(first + 1, last + 1):
        probe = item(probes, here)
        is_jitter = dot(probe.heading, item(probes, here - 1).heading) < 0  # to be averaged out
        if probe.along - along < spacing and here < last and not is_jitter:
            continue
        weight, along = probe.along - along, probe.along
        # A curve may bulge away from a long edge, so its middle is observed too.
        z, parts = (probe.at - origin) * back, 2 if probe.step > LONG_EDGE else 1
        for _ in range(parts):
            filters.observe(bank, estimate, z, weight / parts)
            z -= scaled(probe.heading * back, probe.step / 2)
    filters.solve(bank, solved)


@inlined
def heading_from_corner(
    search: Search, probes: Probes, start: complex, line: complex, first: int, last: int
) -> complex:
    """The circle's filter says in which direction an arc should leave a corner."""
    filters.start(search.bank, TRUE, UNTRUE)
    observe_ink(search.bank, probes, (start, line), FLAT, first, last, search.solved[0])
    slope = filters.estimate(search.solved[0], variable(ARC))[0].slope
    return -left_of(scaled(slope, 1 / norm(slope))) * line if norm(slope) < math.inf else line
