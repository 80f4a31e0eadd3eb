"""The places where a person would say that a stroke has a corner."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.figures.sharpness import mark_corners
from stream_seg.figures.skeleton import JITTER, Skeleton, skeleton_of
from stream_seg.models.points import checked_points
from stream_seg.shapes import Quadrilateral, Shape, Triangle, find_shapes

# A turn is judged this far to each side: a share of the stroke's stride, or, if that is less, of
# the shortest side of the polygon that the stroke makes.
REACH_PER_STRIDE, REACH_PER_SIDE = 0.08, 0.3


class Corners(NamedTuple):
    """For each joint of a skeleton."""

    tips: np.ndarray
    """Where it is sharp, the index in its stroke of the sample at the tip; else −1."""
    hooks: np.ndarray
    """Whether the sharp joint only begins the flick with which a pen lands or lifts."""


def find_corners(points: ArrayLike) -> np.ndarray:
    """The indices of the samples at which a stroke, of shape (n, 2), has a corner. Ends are not."""
    return find_corners_many([points])[0]


def find_corners_many(strokes: Iterable[ArrayLike]) -> list[np.ndarray]:
    """`find_corners` of each stroke, many times as fast as a call for each."""
    checked = [checked_points(points) for points in strokes]
    if not checked:
        return []
    skeleton = skeleton_of([points if len(points) else np.zeros((1, 2)) for points in checked])
    shapes = find_shapes(skeleton.samples.view(float).reshape(-1, 2), skeleton.bounds)
    tips, hooks = corners_of(skeleton, shapes)
    joints = np.flatnonzero((tips >= 0) & ~hooks)
    return np.split(tips[joints], joints.searchsorted(skeleton.joint_bounds[1:-1]))


def corners_of(skeleton: Skeleton, shapes: Mapping[int, Shape]) -> Corners:
    """`shapes` are those of single strokes, in the skeleton's frames."""
    reaches, ovals = REACH_PER_STRIDE * skeleton.strides, []
    for stroke, shape in shapes.items():
        if isinstance(shape, Triangle | Quadrilateral):
            side = min(map(math.dist, shape.corners, shape.corners[1:] + shape.corners[:1]))
            reaches[stroke] = min(reaches[stroke], REACH_PER_SIDE * side)
        else:
            ovals.append(stroke)
    reaches = np.maximum(reaches, JITTER * skeleton.tolerances)
    tips, hooks = np.full(len(skeleton.joints), -1), np.zeros(len(skeleton.joints), bool)
    mark_corners(
        skeleton.samples, skeleton.bounds, skeleton.joint_samples, skeleton.joint_bounds,
        skeleton.along, reaches, tips, hooks,
    )  # fmt: skip
    for stroke in ovals:  # however tight its ends, an ellipse was the shorter message
        tips[skeleton.joint_bounds[stroke] : skeleton.joint_bounds[stroke + 1]] = -1
    return Corners(tips, hooks)
