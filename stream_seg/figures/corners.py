"""The places where a person would say that a stroke has a corner."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.figures.sharpness import mark_corners
from stream_seg.figures.skeleton import JITTER, Skeleton, skeleton_of
from stream_seg.models.points import checked_points
from stream_seg.shapes import Quadrilateral, Shape, Triangle, find_shapes

# A turn is judged this far to each side: a share of the stroke's stride, or, if that is less, of
# its shortest step, or the shortest side of the polygon that it makes.
REACH_PER_STRIDE, REACH_PER_SIDE = 0.1, 0.3


class Corners(NamedTuple):
    """For each joint of a skeleton."""

    tips: np.ndarray
    """Where it is sharp, the index in its stroke of the sample at the tip; else −1."""
    hooks: np.ndarray
    """Whether the sharp joint only begins the flick with which a pen lands or lifts."""
    reaches: np.ndarray
    """For each stroke, how far to each side a turn was judged; 0 if it is round."""


def find_corners(points: ArrayLike) -> np.ndarray:
    """The indices of the samples at which a stroke, of shape (n, 2), has a corner. Ends are not."""
    points = checked_points(points)
    return corners_in(points, np.array([0, len(points)]))[0]


def corners_in(points: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`find_corners` of finite strokes that lie end to end: all the indices, and their bounds."""
    if not len(points):
        return np.empty(0, int), np.zeros(len(bounds), int)
    filled = np.unique(bounds)
    skeleton = skeleton_of(points, filled)
    tips, hooks, _ = corners_of(skeleton, find_shapes(skeleton.points(), filled))
    joints = np.flatnonzero((tips >= 0) & ~hooks)
    strokes = skeleton.joint_bounds.searchsorted(joints, "right") - 1
    tips = skeleton.as_drawn(strokes, tips[joints])
    return tips[np.lexsort((tips, strokes))], strokes.searchsorted(filled.searchsorted(bounds))


def corners_of(skeleton: Skeleton, shapes: Mapping[int, Shape]) -> Corners:
    """`shapes` are those of single strokes, by number."""
    reaches = np.minimum(REACH_PER_STRIDE * skeleton.strides, REACH_PER_SIDE * skeleton.steps)
    ovals = np.zeros(len(reaches), bool)
    for stroke, shape in shapes.items():
        if isinstance(shape, Triangle | Quadrilateral):
            side = min(map(math.dist, shape.corners, shape.corners[1:] + shape.corners[:1]))
            reaches[stroke] = min(reaches[stroke], REACH_PER_SIDE * side / skeleton.sizes[stroke])
        else:
            ovals[stroke] = True
    reaches = np.maximum(reaches, JITTER * skeleton.tolerances)
    tips, hooks = np.full(len(skeleton.joints), -1), np.zeros(len(skeleton.joints), bool)
    mark_corners(
        skeleton.samples, skeleton.bounds, skeleton.joint_samples, skeleton.joint_bounds,
        skeleton.along, reaches, tips, hooks,
    )  # fmt: skip
    tips[ovals.repeat(np.diff(skeleton.joint_bounds))] = -1  # however tight their ends
    return Corners(tips, hooks, reaches * ~ovals)
