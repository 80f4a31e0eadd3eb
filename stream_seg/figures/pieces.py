"""Strokes cut at their corners into pieces, and the line or arc that each piece stands for."""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.figures.blunt import MOST_STEPS, mark_bends
from stream_seg.figures.corners import Corners
from stream_seg.figures.skeleton import Skeleton
from stream_seg.ink.runs import run_of_each
from stream_seg.shapes.bends import RUN
from stream_seg.shapes.message import message_length

# A piece is held as this many marks, evenly spaced along it.
MARKS = 25
SHARES = np.linspace(0, 1, MARKS)

# A curve is neither of the first two. The last is shading, which goes to and fro, or a tiny hook.
LINE, ARC, CURVE, NO_FIGURE = range(4)
LINE_NUMBERS, ARC_NUMBERS = 4, 5
# The plain message, with no figure, is as long as that of an arc missed by this share of its size.
ROUGHEST = 0.05
# A hand that means a line bows it by up to this much.
FLATTEST_ARC = math.radians(40)
# Ink that is this many times as long as its line or arc wriggles along it, as writing does.
LONGEST_INK = 1.25
# Letters are full of near lines and arcs. In a stroke of several, a piece is plain
# only if it nowhere misses by this share of its size and, if it is an arc, turns this far.
PLAIN_MISS, PLAIN_SWEEP = 0.11, math.radians(75)
# A hook under this share of its stroke is not even the short side of a thin box.
SHORTEST_SIDE = 0.03
# A stroke that turns back more often than this is shading or crossing out.
TURNING_BACK, MOST_RETRACES = math.radians(150), 6
# A stroke's size is its diagonal or, if that is less, this many strides: so a word's is its height.
SIZE_PER_STRIDE = 1.5


class Fits(NamedTuple):
    """The line or arc nearest to each of many sets of places."""

    kinds: np.ndarray
    """LINE or ARC, whichever is the shorter message; CURVE if neither is worth sending."""
    marks: np.ndarray
    """Along the line or arc, from the end nearer the first place."""
    lengths: np.ndarray
    centers: np.ndarray
    sweeps: np.ndarray
    """0 for a line, which has no centre."""
    sizes: np.ndarray
    """Half the length or, if that is less, the radius."""
    misses: np.ndarray
    """Each place's signed distance from it."""


class Pieces(NamedTuple):
    strokes: np.ndarray
    drawings: np.ndarray
    samples: np.ndarray
    """The numbers in its stroke of the samples at its first mark and its last."""
    marks: np.ndarray
    """On the ink, in the drawing's units."""
    lengths: np.ndarray
    sizes: np.ndarray
    """Of its stroke."""
    kinds: np.ndarray
    plain: np.ndarray
    """Whether it is so clearly a line or an arc that it does not look written."""
    hooks: np.ndarray
    """Whether it may be only the flick with which a pen lands or lifts."""

    def only(self, wanted: np.ndarray) -> "Pieces":
        return Pieces(*(column[wanted] for column in self))

    def mean(self, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """For each piece, the mean of the values along all the ink of its group."""
        total = np.bincount(groups, self.lengths * values)[groups]
        return total / np.bincount(groups, self.lengths)[groups]

    def greatest(self, values: np.ndarray) -> np.ndarray:
        """For each piece, the greatest in its stroke of the values, which are not negative."""
        greatest = np.zeros(self.strokes.max(initial=0) + 1)
        np.maximum.at(greatest, self.strokes, values)
        return greatest[self.strokes]


def pieces_of(skeleton: Skeleton, corners: Corners, drawings: np.ndarray) -> Pieces:
    """Dots are left out. `drawings` numbers each stroke's drawing."""
    bounds, along = skeleton.joint_bounds, skeleton.along
    owners = run_of_each(bounds)
    is_end = np.zeros(len(along), bool)
    is_end[bounds[:-1]] = is_end[bounds[1:] - 1] = True
    cuts = _cuts(skeleton, corners, owners, is_end)
    first, last = cuts[:-1], cuts[1:]
    hook = corners.hooks[first] & is_end[last] | is_end[first] & corners.hooks[last]
    whole = along[bounds[1:] - 1][owners[first]]
    hook &= along[last] - along[first] < whole / 2
    kept = (owners[first] == owners[last]) & (along[last] > along[first])
    flick = (hook & (along[last] - along[first] < SHORTEST_SIDE * whole))[kept]
    first, last, hook, strokes = first[kept], last[kept], hook[kept], owners[first[kept]]

    lengths = along[last] - along[first]
    marks = _between(skeleton, first, last, along[first, None] + lengths[:, None] * SHARES)
    fits = fit(marks, np.ones(marks.shape))
    kinds = np.where(lengths < LONGEST_INK * fits.lengths, fits.kinds, CURVE)
    chords = marks[:, -1] - marks[:, 0]
    turns_back = np.abs(np.angle(chords[1:] * chords[:-1].conj())) > TURNING_BACK
    turns_back &= (strokes[1:] == strokes[:-1]) & ~flick[1:] & ~flick[:-1]
    kinds[np.bincount(strokes[1:], turns_back, len(bounds))[strokes] > MOST_RETRACES] = NO_FIGURE
    kinds[flick] = NO_FIGURE
    close = np.abs(fits.misses).max(1) < PLAIN_MISS * fits.sizes
    close &= (kinds == LINE) | (np.abs(fits.sweeps) > PLAIN_SWEEP)
    plain = (kinds <= ARC) & (close | (np.bincount(strokes, ~hook)[strokes] == 1))
    tips = np.where(
        corners.tips >= 0, corners.tips, skeleton.joint_samples - skeleton.bounds[owners]
    )
    samples = skeleton.as_drawn(owners, tips)[np.column_stack([first, last])]
    scales = skeleton.sizes[strokes]
    marks = skeleton.origins[strokes, None] + scales[:, None] * marks
    sizes = scales * np.minimum(SIZE_PER_STRIDE * skeleton.strides, 1)[strokes]
    lengths, plain = scales * lengths, plain | hook
    return Pieces(strokes, drawings[strokes], samples, marks, lengths, sizes, kinds, plain, hook)


def _cuts(
    skeleton: Skeleton, corners: Corners, owners: np.ndarray, is_end: np.ndarray
) -> np.ndarray:
    """The joints at which pieces begin or end. `owners` has the stroke of each joint."""
    is_cut = (corners.tips >= 0) | is_end
    sharp = np.flatnonzero(is_cut)
    reaches = corners.reaches[owners[sharp[1:]]] * (np.diff(owners[sharp]) == 0)
    stretches = np.column_stack([sharp[:-1], sharp[1:]])[reaches > 0]
    mark_bends(
        skeleton.samples, skeleton.joints, skeleton.joint_samples, skeleton.along,
        stretches, reaches[reaches > 0], np.empty(MOST_STEPS, RUN), is_cut,
    )  # fmt: skip
    return np.flatnonzero(is_cut)


def _between(skeleton: Skeleton, first: np.ndarray, last: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The places at lengths `at` along the skeleton, each row between two of its joints."""
    bounds, along, joints = skeleton.joint_bounds, skeleton.along, skeleton.joints
    # Complex numbers sort by their real part first: here, by stroke.
    keys = run_of_each(bounds) + 1j * along
    after = keys.searchsorted(keys.real[first, None] + 1j * at)
    after = after.clip(first[:, None] + 1, last[:, None])
    step = along[after] - along[after - 1]
    share = (at - along[after - 1]) / np.where(step > 0, step, 1)
    return joints[after - 1] + (joints[after] - joints[after - 1]) * share


@np.errstate(all="ignore")  # straight ink has no circle, and loses to its line
def fit(places: np.ndarray, weights: np.ndarray) -> Fits:
    """Fit a line and a circle to each row of complex places, and keep the shorter message."""
    weights = weights / weights.sum(1, keepdims=True)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", values, weights)[:, None]

    middle = mean(places)
    scale = np.abs(places - middle).max(1, keepdims=True)
    z = (places - middle) / scale
    squares = z.real**2 + z.imag**2
    stretch, spread, skew = mean(z * z), mean(squares), mean(z * squares)

    axis = np.exp(0.5j * np.angle(stretch))
    axis *= np.where((z[:, :1] / axis).real > 0, -1, 1)
    flat = z / axis
    low, high = flat.real.min(1, keepdims=True), flat.real.max(1, keepdims=True)
    as_line = message_length(LINE_NUMBERS, mean(flat.imag**2) / ((high - low) / 2) ** 2)

    center = (spread * skew - stretch * skew.conj()) / (spread**2 - np.abs(stretch) ** 2)
    distances = np.abs(z - center)
    radius = mean(distances)
    begin, sweep = _span(np.angle(z - center))
    size = radius * np.minimum(np.abs(sweep) / 2, 1)
    as_arc = message_length(ARC_NUMBERS, mean((distances - radius) ** 2) / size**2)

    bent = (np.abs(sweep) > FLATTEST_ARC) & (as_arc < as_line)
    plain = message_length(ARC_NUMBERS, ROUGHEST**2)
    kinds = np.where(np.where(bent, as_arc, as_line) < plain, np.where(bent, ARC, LINE), CURVE)
    on_arc = center + radius * np.exp(1j * (begin + sweep * SHARES))
    return Fits(
        kinds.ravel(),
        middle + scale * np.where(bent, on_arc, axis * (low + (high - low) * SHARES)),
        (scale * np.where(bent, radius * np.abs(sweep), high - low)).ravel(),
        (middle + scale * center).ravel(),
        np.where(bent, sweep, 0).ravel(),
        (scale * np.where(bent, size, (high - low) / 2)).ravel(),
        scale * np.where(bent, distances - radius, flat.imag),
    )


def _span(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and sweep of the least arc that holds each row, from the end nearer its first."""
    ordered = np.sort(angles)
    gaps = (ordered - np.roll(ordered, 1, 1)) % math.tau
    widest = gaps.argmax(1, keepdims=True)
    begin = np.take_along_axis(ordered, widest, 1)
    sweep = math.tau - np.take_along_axis(gaps, widest, 1)
    backwards = (angles[:, :1] - begin) % math.tau > sweep / 2
    return np.where(backwards, begin + sweep, begin), np.where(backwards, -sweep, sweep)
