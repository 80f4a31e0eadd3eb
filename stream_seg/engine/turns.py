"""Where the ink is sharp, and where it has a cusp.

The ink's turn at a probe is the angle between its *arms*: the chords to the points three
tolerances away on each side. Its *sharpness* is 1 − cos of that.
"""

import math

from stream_seg.engine.intake import Probes, ink_between
from stream_seg.engine.records import item
from stream_seg.models.jit import inlined, routine
from stream_seg.models.plane import cross, dot, norm, scaled, squared_distance

BLUNT, ROUND, POINTED, CUSP = range(4)
"""A probe's `turn`. A corner may stand where it is not blunt, and must at a cusp."""

ARM = 3.0
SHARP = 1 - math.cos(math.radians(41))
CUSP_SHARPNESS = 1 - math.cos(math.radians(119))
PLAINLY_BLUNT = math.tan(math.radians(35))
# A pointed turn keeps this share of its sharpness between shorter arms; a round one loses more.
SHORT_ARM, POINTED_SHARE = 1.4, 0.7
LONGEST_ARM = 256  # probes
SPACING = 0.71  # denser probes than this are not judged, and count as blunt
SAME_CORNER = 2.9
"""Of the sharp probes that lie this close along the ink, only the sharpest keeps its turn."""
NEAR_CORNER = 1.9
"""A corner this close to that probe stands for it."""


@inlined
def _arm_ends(probes: Probes, here: int, bound: int, length: float) -> tuple[complex, complex]:
    """Going towards `bound`, the offsets of the last probe within an arm and the first beyond.

    They are the same if the arm is cut short.
    """
    at, near, direction = item(probes, here).at, 0j, 1 if bound > here else -1
    for _ in range(min(abs(bound - here), LONGEST_ARM)):
        here += direction
        far = item(probes, here).at - at
        if dot(far, far) >= length * length:
            return near, far
        near = far
    return near, near


@inlined
def _arm(near: complex, far: complex, length: float) -> complex:
    if near == 0 or near == far:
        return far
    return near + scaled(far - near, (length - norm(near)) / (norm(far) - norm(near)))


@inlined
def _sharpness(
    probes: Probes, here: int, earliest: int, seen: int, length: float
) -> tuple[float, bool, bool]:
    """Also whether the arm behind is whole, and the arm ahead."""
    near_back, back = _arm_ends(probes, here, earliest, length)
    near_forth, forth = _arm_ends(probes, here, seen, length)
    is_whole_behind, is_whole_ahead = near_back != back, near_forth != forth
    if abs(cross(back, forth)) < -PLAINLY_BLUNT * dot(back, forth):
        return 0.0, is_whole_behind, is_whole_ahead
    back, forth = _arm(near_back, back, length), _arm(near_forth, forth, length)
    lengths = math.sqrt(dot(back, back) * dot(forth, forth))
    return 1 + dot(back, forth) / lengths if lengths > 1 else 0.0, is_whole_behind, is_whole_ahead


@routine
def judge_turns(probes: Probes, earliest: int, judged: int, seen: int) -> int:
    """Judge the probes after `judged` by the ink from `earliest` to `seen`.

    Returns the last that need not be judged again when there is more ink.
    """
    previous = judged = max(judged, earliest)
    peak, sharpest, settled = judged, SHARP, True
    for here in range(judged + 1, seen + 1):
        probe = item(probes, here)
        probe.turn = BLUNT
        sharpest = SHARP if ink_between(probes, peak, here) > SAME_CORNER else sharpest
        if squared_distance(probe.at, item(probes, previous).at) >= SPACING * SPACING:
            sharpness, behind, ahead = _sharpness(probes, here, earliest, seen, ARM)
            previous, settled = here, settled and (ahead or seen - here >= LONGEST_ARM)
            if sharpness > sharpest:
                item(probes, peak if sharpest > SHARP else here).turn = BLUNT
                peak, sharpest, probe.turn = here, sharpness, CUSP
                if not (sharpness > CUSP_SHARPNESS and behind and ahead):
                    close = _sharpness(probes, here, earliest, seen, SHORT_ARM)[0]
                    probe.turn = POINTED if close >= POINTED_SHARE * sharpness else ROUND
        if settled and sharpest == SHARP and here < seen:
            judged = here
    return judged


@inlined
def next_cusp(probes: Probes, first: int, last: int, otherwise: int) -> int:
    """The first cusp after `first`, up to `last`, that a piece from there may not pass."""
    at = item(probes, first).at
    for here in range(first + 1, last + 1):
        probe = item(probes, here)
        if probe.turn == CUSP and squared_distance(probe.at, at) > NEAR_CORNER * NEAR_CORNER:
            return here
    return otherwise


@inlined
def last_corner(probes: Probes, first: int, reach: int, seen: int) -> tuple[int, int]:
    """The last probe after `first`, up to `reach`, where a corner may stand; and the turn there."""
    here = reach
    while here < seen and ink_between(probes, reach, here + 1) < NEAR_CORNER:
        here += 1
    while here > first and item(probes, here).turn == BLUNT:
        here -= 1
    return min(here, reach), item(probes, here).turn if here > first else BLUNT
