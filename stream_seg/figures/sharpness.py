"""Which of a skeleton's joints are corners.

The turn T(r) at a place is the angle between the chords to the ink a distance r before and after
it. Along a curve T doubles when r does, and at a corner it does not grow at all.
"""

import math
from typing import Any

import numpy as np

from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import dot, norm, squared_distance, unit
from stream_seg.shapes.bends import turn_between

# A crisp corner turns this far within one reach, and by less than this share more within two.
CRISP_TURN, CRISP_GROWTH = math.radians(68), 0.27
# A round one takes two reaches to turn, with a good share in the first, and little in two more.
ROUND_TURN, ROUND_SHARE, ROUND_GROWTH = math.radians(50), 0.45, math.radians(23)
# A blunt one is told from a wobble by its straight arms: its turn, as far as four reaches, changes
# by less than a share of what it has over this.
BLUNT_TURN, BLUNT_CHANGE = math.radians(22), 0.22
# Corners within this many reaches of each other are one, and so near to an end they are a hook.
APART = 1.5


@routine
def _arm(samples: np.ndarray, at: int, way: Any, reach: float) -> complex:
    """From a sample to where the ink, followed one way, first lies `reach` off; else to its end."""
    centre, here, since = samples[at], at, at
    while True:
        # The steps grow, so that a resting pen is soon passed.
        there = min(max(here + way * (1 + abs(here - since) // 16), 0), len(samples) - 1)
        inside, step = samples[here] - centre, samples[there] - samples[here]
        if there == here:
            return inside
        if squared_distance(samples[there], centre) < reach * reach:
            here = there
        elif abs(there - here) > 1:
            since = here
        else:
            square, ahead = dot(step, step), dot(inside, step)
            root = math.sqrt(ahead * ahead + square * (reach * reach - dot(inside, inside)))
            return inside + step * ((root - ahead) / square)


@routine
def _sharpness(samples: np.ndarray, at: int, reach: float) -> float:
    """The turn at a sample, within one reach and within two, if it is a corner's; else 0."""
    back, on = np.int64(-1), np.int64(1)  # plain constants would each compile `_arm` anew
    before, after = _arm(samples, at, back, reach), _arm(samples, at, on, reach)
    near = turn_between(-before, after)
    sense, near = math.copysign(1.0, near), abs(near)
    if near < BLUNT_TURN:
        return 0.0
    earlier, later = _arm(samples, at, back, 2 * reach), _arm(samples, at, on, 2 * reach)
    middle = near + sense * (turn_between(earlier, before) + turn_between(after, later))
    earliest, latest = _arm(samples, at, back, 4 * reach), _arm(samples, at, on, 4 * reach)
    far = middle + sense * (turn_between(earliest, earlier) + turn_between(later, latest))
    crisp = min(near, middle) > CRISP_TURN and middle < (1 + CRISP_GROWTH) * near
    rounded = (
        min(middle, far) > ROUND_TURN
        and near > ROUND_SHARE * middle
        and far < middle + ROUND_GROWTH
    )
    blunt = max(abs(middle - near), abs(far - near)) < BLUNT_CHANGE * (near - BLUNT_TURN)
    return near + middle if crisp or rounded or blunt else 0.0


@routine
def _tip(samples: np.ndarray, at: int, reach: float) -> int:
    """The sample near `at` that stands out furthest. A joint may be a little to one side of it."""
    inwards = unit(_arm(samples, at, np.int64(-1), reach)) + unit(
        _arm(samples, at, np.int64(1), reach)
    )
    first = tip = at
    while first > 1 and norm(samples[first - 1] - samples[at]) < reach / 2:
        first -= 1
    for i in range(first, len(samples) - 1):
        if norm(samples[i] - samples[at]) >= reach / 2:
            break
        if i == first or dot(samples[i] - samples[tip], inwards) < 0:
            tip = i
    return tip


@kernel(nogil=True)
def mark_corners(
    samples: np.ndarray,
    bounds: np.ndarray,
    joint_samples: np.ndarray,
    joint_bounds: np.ndarray,
    along: np.ndarray,
    reaches: np.ndarray,
    tips: np.ndarray,
    hooks: np.ndarray,
) -> None:
    """At each sharp joint, set `tips` to its tip's sample, and `hooks` if it is near an end."""
    for stroke in range(len(reaches)):
        start, reach = bounds[stroke], reaches[stroke]
        ink = samples[start : bounds[stroke + 1]]
        first, last = joint_bounds[stroke], joint_bounds[stroke + 1] - 1
        held, sharpest = first, 0.0
        for joint in range(first + 1, last + 1):
            if held > first and (joint == last or along[joint] - along[held] > APART * reach):
                tips[held] = _tip(ink, joint_samples[held] - start, reach)
                hooks[held] = min(along[held], along[last] - along[held]) < APART * reach
                held, sharpest = first, 0.0
            at = joint_samples[joint] - start
            if joint < last and 0 < at < len(ink) - 1:
                sharpness = _sharpness(ink, at, reach)
                if sharpness > sharpest:
                    held, sharpest = joint, sharpness
