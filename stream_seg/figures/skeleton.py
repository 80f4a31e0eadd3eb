"""Strokes as the engine's chains of lines, fitted at a tolerance that follows each one's size."""

from typing import Any, NamedTuple

import numpy as np

from stream_seg.engine.whole_strokes import segment_batch
from stream_seg.models.jit import kernel
from stream_seg.models.plane import norm

# The tolerance, in diagonals of the stroke, is about twice the jitter, within these bounds.
FINEST, COARSEST, TOLERANCE_PER_ROUGHNESS = 0.002, 0.008, 0.7
# Ink is nearly straight while it is no longer than this many times its chord: a third of a circle.
STRAIGHT = 1.2
# Lengths are measured in steps of this many tolerances, which stride over jitter.
JITTER = 3.0
LINES_ONLY: dict[str, Any] = {"models": "line", "joints": "free", "effort": "fast", "keep": "none"}


class Skeleton(NamedTuple):
    """Many strokes. Each is in its own frame: it begins at 0, and its box has a diagonal of 1."""

    samples: np.ndarray
    """Complex, a stroke after another."""
    bounds: np.ndarray
    """Where each stroke's samples begin, and where the last one's end."""
    origins: np.ndarray
    sizes: np.ndarray
    """A sample's true place is `origin + size * sample`."""
    tolerances: np.ndarray
    joints: np.ndarray
    """The places where the lines meet, with each stroke's two ends."""
    joint_samples: np.ndarray
    joint_bounds: np.ndarray
    along: np.ndarray
    """The length of ink before each joint in its stroke, without jitter."""
    strides: np.ndarray
    """The longest chord of nearly straight ink: a box's side, or a written word's height."""


def skeleton_of(points: np.ndarray, bounds: np.ndarray) -> Skeleton:
    """Of strokes that lie end to end. There must be one, and each must have samples, all finite."""
    counts, starts = np.diff(bounds), bounds[:-1]
    sides = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
    sizes, origins = np.hypot(*sides.T), points[starts]
    points = points - origins.repeat(counts, axis=0)
    points /= np.where(sizes > 0, sizes, 1).repeat(counts)[:, None]
    samples = points.view(complex).ravel()

    roughness = np.zeros(len(samples))
    roughness[1:-1] = np.abs(samples[2:] - 2 * samples[1:-1] + samples[:-2])
    roughness[starts] = roughness[bounds[1:] - 1] = 0
    roughness = np.add.reduceat(roughness, starts) / counts
    tolerances = (TOLERANCE_PER_ROUGHNESS * roughness).clip(FINEST, COARSEST)
    rows = segment_batch(points, bounds, tolerances, **LINES_ONLY).rows

    firsts = np.flatnonzero(rows["index"] == 0)
    joint_bounds = np.append(firsts, len(rows)) + np.arange(len(bounds))
    joints = np.insert(rows["end"] @ [1, 1j], firsts, rows["start"][firsts] @ [1, 1j])
    joint_samples = np.insert(rows["last"] + starts[rows["stroke"]], firsts, starts)
    along, strides = np.empty(len(joints)), np.empty(len(starts))
    _measure(joints, joint_bounds, tolerances, along, strides)
    origins = origins @ [1, 1j]
    return Skeleton(
        samples, bounds, origins, sizes, tolerances,
        joints, joint_samples, joint_bounds, along, strides,
    )  # fmt: skip


@kernel
def _measure(
    joints: np.ndarray,
    bounds: np.ndarray,
    tolerances: np.ndarray,
    along: np.ndarray,
    strides: np.ndarray,
) -> None:
    for stroke in range(len(strides)):
        anchor = tail = bounds[stroke]
        along[anchor], strides[stroke] = 0.0, JITTER * tolerances[stroke]
        for i in range(anchor + 1, bounds[stroke + 1]):
            step = norm(joints[i] - joints[anchor])
            along[i] = max(along[anchor] + step, along[i - 1])
            if step > JITTER * tolerances[stroke]:
                anchor = i
                while along[i] - along[tail] > STRAIGHT * norm(joints[i] - joints[tail]):
                    tail += 1
                strides[stroke] = max(strides[stroke], norm(joints[i] - joints[tail]))
