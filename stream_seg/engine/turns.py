"""Where the ink is sharp, and where it has a cusp.

The ink's turn at a probe is the angle between its *arms*: the chords to the points three
tolerances away on each side. A probe's `sharpness` is 1 − cos of that.
"""

import math

from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.records import NOBODY, item
from stream_seg.models.jit import inlined, routine, variable
from stream_seg.models.plane import dot, norm, scaled, squared_distance

BLUNT, SHARP, CUSP = range(3)
"""A probe's `turn`. A corner may stand where it is sharp, and must where it is a cusp."""

ARM = 3.0
LEAST_SHARPNESS = 1 - math.cos(math.radians(41))
CUSP_SHARPNESS = 1 - math.cos(math.radians(119))
LONGEST_ARM = 256  # probes
SPACING = 0.71  # denser probes than this are not judged, and count as blunt
SAME_CORNER = 1.9  # sharp probes this close along the ink belong to one corner


@inlined
def _arm(probes: Probes, here: int, direction: int, bound: int) -> tuple[complex, bool]:
    """An arm's direction, and whether it has its full length before `bound`."""
    at, near = item(probes, here).at, 0j
    for _ in range(min(abs(bound - here), LONGEST_ARM)):
        here += direction
        far = item(probes, here).at - at
        if dot(far, far) >= ARM * ARM:
            if near == 0:
                return far, True
            return near + scaled(far - near, (ARM - norm(near)) / (norm(far) - norm(near))), True
        near = far
    return near, False


@routine
def judge_turns(probes: Probes, earliest: int, judged: int, pen: int) -> int:
    """Judge the probes after `judged` by the ink from `earliest` to the pen.

    Returns the last that need not be judged again when there is more ink.
    """
    previous = judged = max(judged, earliest)
    peak, settled = NOBODY, True
    for here in range(judged + 1, pen + 1):
        probe = item(probes, here)
        probe.turn = BLUNT
        if peak != NOBODY and ink_between(probes, peak, here) > SAME_CORNER:
            peak = NOBODY
        if squared_distance(probe.at, item(probes, previous).at) >= SPACING * SPACING:
            back, _ = _arm(probes, here, variable(-1), earliest)
            forth, is_whole = _arm(probes, here, variable(1), pen)
            lengths = math.sqrt(dot(back, back) * dot(forth, forth))
            probe.sharpness = 1 + dot(back, forth) / lengths if lengths > 1 else 0.0
            previous, settled = here, settled and (is_whole or pen - here >= LONGEST_ARM)
            # Of one corner's probes, only the sharpest keeps its turn.
            if probe.sharpness > (LEAST_SHARPNESS if peak == NOBODY else probes[peak].sharpness):
                probes[here if peak == NOBODY else peak].turn = BLUNT
                probe.turn, peak = CUSP if probe.sharpness > CUSP_SHARPNESS else SHARP, here
        if settled and peak == NOBODY and here < pen:
            judged = here
    return judged


@inlined
def next_cusp(probes: Probes, first: int, last: int, otherwise: int) -> int:
    """The first cusp after `first`, up to `last`, that a piece from there may not pass."""
    for here in range(first + 1, last + 1):
        if item(probes, here).turn == CUSP and ink_between(probes, first, here) > SAME_CORNER:
            return here
    return otherwise
