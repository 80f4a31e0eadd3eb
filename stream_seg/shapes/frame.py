"""The frame in which a stroke is as wide as it is long."""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.models.jit import routine
from stream_seg.models.plane import cross, dot


class Frame(NamedTuple):
    """Coordinates from `origin`, in units of `length` along `axis` and of `width` across it."""

    origin: complex
    axis: complex
    length: float
    width: float


@routine
def half_angle(a: complex) -> complex:
    """The unit vector at half of a's angle. Of Σ(z − mean)², that is the points' main axis."""
    angle = math.atan2(a.imag, a.real) / 2
    return complex(math.cos(angle), math.sin(angle))


@routine
def whitening_frame(points: np.ndarray) -> Frame:
    """The frame in which the points have mean 0 and variance ½ each way, as a unit circle has."""
    share = 1 / len(points)
    mean = stretch = 0j
    spread = 0.0
    for i in range(len(points)):
        offset = points[i] - points[0]
        mean += offset * share
        stretch += offset * offset * share
        spread += dot(offset, offset) * share
    stretch -= mean * mean
    spread -= dot(mean, mean)
    axis = half_angle(stretch)
    excess = dot(stretch, axis * axis)
    across = max(spread - excess, 0.0)  # for a straight stroke, rounding can take it below
    return Frame(points[0] + mean, axis, math.sqrt(spread + excess), math.sqrt(across))


@routine
def into_frame(frame: Frame, point: complex) -> complex:
    offset = point - frame.origin
    return complex(dot(frame.axis, offset) / frame.length, cross(frame.axis, offset) / frame.width)


@routine
def out_of_frame(frame: Frame, point: complex) -> complex:
    return frame.origin + frame.axis * complex(point.real * frame.length, point.imag * frame.width)
