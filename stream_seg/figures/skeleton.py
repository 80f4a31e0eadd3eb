"""Strokes as the engine's chains of lines, fitted at a tolerance that follows each one's size."""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_seg.engine.whole_strokes import segment_batch
from stream_seg.figures.tremor import steady
from stream_seg.models.jit import kernel
from stream_seg.models.plane import dot, norm

# The tolerance, in diagonals of the stroke, is about twice the jitter, within these bounds.
FINEST, COARSEST, TOLERANCE_PER_ROUGHNESS = 0.002, 0.008, 0.7
# The lines are fitted within this share of it, so that it matters little where their joints fall.
CLOSER = 0.6
# Ink is nearly straight while it is no longer than this many times its chord: a third of a circle.
STRAIGHT = 1.2
# Lengths are measured in steps of this many tolerances, which stride over jitter.
JITTER = 3.0
# A corner is square below this cosine, if its arms are this many tolerances long.
SQUARE, SHORTEST_STEP = 0.5, 8.0
# A stroke may tremble as if it were this share of its drawing's largest, up to so many times more.
FELLOWS, MOST_LEEWAY = 0.5, 4.0
LINES_ONLY: dict[str, Any] = {"models": "line", "joints": "free", "effort": "fast", "keep": "none"}


class Skeleton(NamedTuple):
    """Many strokes. Each is in its own frame: it begins at 0, and its box has a diagonal of 1.

    Each runs the way that its own form decides, so nothing depends on the way it was drawn.
    """

    samples: np.ndarray
    """Complex, a stroke after another, without tremors."""
    backwards: np.ndarray
    """Whether each runs against the pen."""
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
    steps: np.ndarray
    """The shortest line between two square corners, as in a staircase; else infinity."""

    def points(self) -> np.ndarray:
        """The samples in their true places, as rows of x and y."""
        counts = np.diff(self.bounds)
        places = self.origins.repeat(counts) + self.sizes.repeat(counts) * self.samples
        return places.view(float).reshape(-1, 2)

    def as_drawn(self, strokes: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """The numbers that these samples of these strokes had from the pen."""
        lasts = np.diff(self.bounds)[strokes] - 1
        return np.where(self.backwards[strokes], lasts - samples, samples)


def skeleton_of(
    points: np.ndarray, bounds: np.ndarray, drawings: np.ndarray | None = None
) -> Skeleton:
    """Of strokes that lie end to end. There must be one, and each must have samples, all finite.

    If their `drawings` are given, none is a letter, so a small one may tremble as its fellows do.
    """
    counts, starts = np.diff(bounds), bounds[:-1]
    points, backwards = np.array(points, float, order="C"), np.empty(len(starts), bool)
    _orient(points.view(complex).ravel(), bounds, backwards)
    sides = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
    sizes, origins = np.hypot(*sides.T), points[starts]
    points -= origins.repeat(counts, axis=0)
    points /= np.where(sizes > 0, sizes, 1).repeat(counts)[:, None]
    samples = points.view(complex).ravel()

    roughness = np.zeros(len(samples))
    roughness[1:-1] = np.abs(samples[2:] - 2 * samples[1:-1] + samples[:-2])
    roughness[starts] = roughness[bounds[1:] - 1] = 0
    roughness = np.add.reduceat(roughness, starts) / counts
    tolerances = (TOLERANCE_PER_ROUGHNESS * roughness).clip(FINEST, COARSEST)
    leeway = np.ones(len(sizes)) if drawings is None else _leeway(sizes, drawings)
    steady(samples, bounds, JITTER * tolerances, leeway)
    rows = segment_batch(points, bounds, CLOSER * tolerances, **LINES_ONLY).rows

    firsts = np.flatnonzero(rows["index"] == 0)
    joint_bounds = np.append(firsts, len(rows)) + np.arange(len(bounds))
    joints = np.insert(rows["end"] @ [1, 1j], firsts, rows["start"][firsts] @ [1, 1j])
    joint_samples = np.insert(rows["last"] + starts[rows["stroke"]], firsts, starts)
    along, (strides, steps) = np.empty(len(joints)), np.empty((2, len(starts)))
    _measure(joints, joint_bounds, tolerances, along, strides, steps)
    origins = origins @ [1, 1j]
    return Skeleton(
        samples, backwards, bounds, origins, sizes, tolerances,
        joints, joint_samples, joint_bounds, along, strides, steps,
    )  # fmt: skip


def _leeway(sizes: np.ndarray, drawings: np.ndarray) -> np.ndarray:
    largest = np.zeros(drawings[-1] + 1)
    np.maximum.at(largest, drawings, sizes)
    return np.clip(FELLOWS * largest[drawings] / np.where(sizes > 0, sizes, 1), 1, MOST_LEEWAY)


@kernel(nogil=True)
def _orient(samples: np.ndarray, bounds: np.ndarray, backwards: np.ndarray) -> None:
    """Turn each stroke so that the half of its samples which covers less ground comes first."""
    for stroke in range(len(backwards)):
        ink, lead = samples[bounds[stroke] : bounds[stroke + 1]], 0.0
        for i in range(len(ink) // 2):
            lead += norm(ink[i + 1] - ink[i]) - norm(ink[-2 - i] - ink[-1 - i])
        backwards[stroke] = (lead, ink[0].real, ink[0].imag) > (0.0, ink[-1].real, ink[-1].imag)
        for i in range(len(ink) // 2 * backwards[stroke]):
            ink[i], ink[-1 - i] = ink[-1 - i], ink[i]


@kernel(nogil=True)
def _measure(
    joints: np.ndarray,
    bounds: np.ndarray,
    tolerances: np.ndarray,
    along: np.ndarray,
    strides: np.ndarray,
    steps: np.ndarray,
) -> None:
    for stroke in range(len(strides)):
        anchor = tail = bounds[stroke]
        along[anchor], strides[stroke] = 0.0, JITTER * tolerances[stroke]
        steps[stroke], squares, before = math.inf, 0, 0j
        shortest = SHORTEST_STEP * tolerances[stroke]
        for i in range(anchor + 1, bounds[stroke + 1]):
            step = norm(joints[i] - joints[anchor])
            along[i] = max(along[anchor] + step, along[i - 1])
            if step > JITTER * tolerances[stroke]:
                line = joints[i] - joints[anchor]
                is_square = abs(dot(before, line)) < SQUARE * step * norm(before)
                squares = squares + 1 if is_square and min(step, norm(before)) > shortest else 0
                if squares >= 2:
                    steps[stroke] = min(steps[stroke], norm(before))
                anchor, before = i, line
                while along[i] - along[tail] > STRAIGHT * norm(joints[i] - joints[tail]):
                    tail += 1
                strides[stroke] = max(strides[stroke], norm(joints[i] - joints[tail]))
