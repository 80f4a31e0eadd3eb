"""Where a model best fits a copy, and how alike they then are.

Each bit of one drawing earns a *credit* from the bit of the other that lies nearest in place and
direction: 1 − miss, where miss² = (distance / REACH)² + sin²(angle). The *likeness* is the model's
mean credit times the copy's, less a little for any stretch.

Many poses are tried. The best few are improved by turns: find the nearest bits, then move the model
to them by least squares. Weights of 1 / miss make that minimise the misses and not their squares,
so that ink which is right is fitted closely, whatever else there is.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.copies.tracing import Tracing
from stream_seg.models.jit import kernel, routine
from stream_seg.models.plane import cross, dot, left_of, norm, scaled, unit
from stream_seg.shapes.ellipse import eliminate

# In diagonals of the placed model.
REACH = 0.2
# A miss this small, which is 2° or 0.7% of the diagonal, costs nothing.
FREE = 0.035
# The likeness is divided by this power of the stretch.
STRETCH_PRICE = 1 / 3
# Of two poses that fit almost alike, as a square's four do, the more upright is taken.
TURN_PRICE = 0.03
# Poses to begin with: these turns about the middle, and each long line of one on each of the other.
TURNS, COPY_LINES, MODEL_LINES = 24, 4, 16
# In each round: the poses kept, the moves of each, and the bits looked at. A last round sees all.
ROUNDS = (1000, 0, 32), (14, 3, 48), (4, 8, 96)
LAST_MOVES = 16
# A pose has come to rest after so small a move.
AT_REST = 1e-3
# Holds back a move that the ink does not decide, and a stretch that gains little.
DAMPING, STIFFNESS = 1e-3, 0.02
MOST_STRETCH = 3.0

# Bits are rows of start, end, direction and weight. A pose is (a, b, c): z goes to az + bz̄ + c.
START, END, DIRECTION, WEIGHT = range(4)


class Placement(NamedTuple):
    pose: np.ndarray
    likeness: float

    @property
    def scale(self) -> float:
        return math.sqrt(abs(self.pose[0]) ** 2 - abs(self.pose[1]) ** 2)

    @property
    def stretch(self) -> float:
        """The greatest scale in any direction over the least."""
        a, b = np.abs(self.pose[:2]).tolist()
        return float((a + b) / (a - b))


class Framed(NamedTuple):
    """A tracing's bits, about its middle and in units of its RMS radius."""

    middle: complex
    radius: float
    edges: np.ndarray
    chords: np.ndarray
    samples: list[np.ndarray]
    """For each round, a few edges that stand for all."""
    lines: np.ndarray
    """The chords, longest first."""

    @classmethod
    def of(cls, tracing: Tracing) -> "Framed":
        edges, chords = bits_of(tracing.edges), bits_of(tracing.chords)
        weights, places = edges[WEIGHT].real.copy(), (edges[START] + edges[END]) / 2
        middle = complex(places @ weights)
        radius = math.sqrt((np.abs(edges[:2] - middle) ** 2 @ weights).mean())
        for bits in edges, chords:
            bits[:2] = (bits[:2] - middle) / radius
        samples = []
        for *_, count in ROUNDS:
            samples.append(
                edges.take(weights.cumsum().searchsorted((np.arange(count) + 0.5) / count), 1)
            )
            samples[-1][WEIGHT] = 1 / count
        lines = chords[:2, np.argsort(-chords[WEIGHT].real, kind="stable")[:MODEL_LINES]]
        return cls(middle, radius, edges, chords, samples, lines)


def bits_of(edges: np.ndarray) -> np.ndarray:
    weights = edges["length"] / edges["length"].sum()
    return np.array([edges["start"], edges["end"], edges["direction"], weights])


def place(model: Framed, size: float, copy: Framed) -> Placement:
    """`size` is the model's diagonal."""
    reach, poses = REACH * size / model.radius, _first_poses(model, copy)
    for (kept, moves, _), ours, theirs in zip(ROUNDS, model.samples, copy.samples, strict=True):
        poses = poses[:kept]
        likeness = _improve(poses, moves, reach, ours, model.chords, theirs, copy.chords)
        likeness *= 1 - TURN_PRICE * np.abs(np.angle(poses[:, 0])) / math.pi
        poses = poses[np.argsort(-likeness, kind="stable")]
    ours, theirs = model.edges, copy.edges
    _improve(poses[:1], LAST_MOVES, reach, ours, ours, theirs, theirs)
    ours, theirs = _as_inked(ours), _as_inked(theirs)
    (likeness,) = _improve(poses[:1], 0, reach, ours, ours, theirs, theirs)
    a, b, c = poses[0] * copy.radius / (model.radius, model.radius, 1)
    c += copy.middle - a * model.middle - b * model.middle.conjugate()
    return Placement(np.array([a, b, c]), float(likeness))


def _as_inked(bits: np.ndarray) -> np.ndarray:
    """Pointing as the ink does: a tremor must not mislead the search, but counts in the end."""
    return np.array([bits[START], bits[END], np.sign(bits[END] - bits[START]), bits[WEIGHT]])


def _first_poses(model: Framed, copy: Framed) -> np.ndarray:
    ours, theirs = (
        model.lines[:, :, None],
        np.hstack([copy.lines[:, :COPY_LINES], copy.lines[::-1, :COPY_LINES]]),
    )
    a = (theirs[END] - theirs[START]) / (ours[END] - ours[START])
    c = theirs[START] - a * ours[START]
    likely = (np.abs(a) > 1 / 3) & (np.abs(a) < 3)
    poses = np.zeros((TURNS + likely.sum(), 3), complex)
    poses[:TURNS, 0] = np.exp(2j * math.pi * np.arange(TURNS) / TURNS)
    poses[TURNS:, 0], poses[TURNS:, 2] = a[likely], c[likely]
    return poses


@kernel(nogil=True, fastmath={"contract"})
def nearest_bits(
    bits: np.ndarray, others: np.ndarray, reach: float, slant: float
) -> tuple[np.ndarray, np.ndarray]:
    """For the middle of each bit, the least squared miss of any of the others, and which that is.

    Distances are in units of `reach`, and the sines of angles in units of `slant`.
    """
    count = bits.shape[1]
    misses, nearest = np.empty(count), np.empty(count, np.int64)
    flat = np.empty((4, count))
    x, y, dx, dy = flat[0], flat[1], flat[2], flat[3]
    for i in range(count):
        middle = scaled(bits[START, i] + bits[END, i], 0.5 / reach)
        x[i], y[i], misses[i], nearest[i] = middle.real, middle.imag, math.inf, 0
        dx[i], dy[i] = bits[DIRECTION, i].real / slant, bits[DIRECTION, i].imag / slant
    for j in range(others.shape[1]):
        start, direction = scaled(others[START, j], 1 / reach), others[DIRECTION, j]
        edge = scaled(others[END, j], 1 / reach) - start
        scale = 1 / dot(edge, edge)
        for i in range(count):  # no branches, so that the compiler takes several at a time
            u, v = x[i] - start.real, y[i] - start.imag
            share = min(max((u * edge.real + v * edge.imag) * scale, 0.0), 1.0)
            u, v = u - share * edge.real, v - share * edge.imag
            turn = dx[i] * direction.imag - dy[i] * direction.real
            miss, before, other = u * u + v * v + turn * turn, misses[i], nearest[i]
            misses[i] = miss if miss < before else before
            nearest[i] = j if miss < before else other
    return misses, nearest


@routine
def foot_on(bits: np.ndarray, bit: int, place: complex) -> complex:
    """The place on a bit that is nearest to this one."""
    start, edge = bits[START, bit], bits[END, bit] - bits[START, bit]
    return start + scaled(edge, min(max(dot(place - start, edge) / dot(edge, edge), 0.0), 1.0))


@kernel(nogil=True)
def _improve(
    poses: np.ndarray, moves: int, reach: float,
    model_bits: np.ndarray, model: np.ndarray, copy_bits: np.ndarray, copy: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Move each pose, and give its likeness. Each drawing's `bits` look at the whole other."""
    likeness, system = np.empty(len(poses)), np.empty((7, 7))
    placed_bits, placed = np.empty_like(model_bits), np.empty_like(model)
    for number, pose in enumerate(poses):
        step = math.inf
        for move in range(moves + 1):
            _put(pose, model_bits, placed_bits)
            _put(pose, model, placed)
            a, b = norm(pose[0]), norm(pose[1])
            likeness[number], system[:] = ((a - b) / (a + b)) ** STRETCH_PRICE, 0.0
            for is_model, bits, others in (True, placed_bits, copy), (False, copy_bits, placed):
                misses, nearest = nearest_bits(bits, others, reach * math.sqrt(a * a - b * b), 1.0)
                credit = 0.0
                for i in range(len(misses)):
                    miss, weight = max(math.sqrt(misses[i]), FREE), bits[WEIGHT, i].real
                    credit += weight * max(1 - miss, 0.0) / (1 - FREE)
                    if miss < 1 and move < moves:
                        here = scaled(bits[START, i] + bits[END, i], 0.5)
                        _observe(system, pose, here, others, nearest[i], is_model, weight / miss)
                likeness[number] *= credit
            if move == moves or step < AT_REST:
                break
            step = _solve(system[:6], pose)
    return likeness


@routine
def _put(pose: np.ndarray, bits: np.ndarray, placed: np.ndarray) -> None:
    a, b, c = pose[0], pose[1], pose[2]
    for i in range(bits.shape[1]):
        placed[START, i] = a * bits[START, i] + b * bits[START, i].conjugate() + c
        placed[END, i] = a * bits[END, i] + b * bits[END, i].conjugate() + c
        placed[DIRECTION, i] = unit(a * bits[DIRECTION, i] + b * bits[DIRECTION, i].conjugate())
        placed[WEIGHT, i] = bits[WEIGHT, i]


@routine
def _observe(
    system: np.ndarray, pose: np.ndarray, here: complex, others: np.ndarray, other: int,
    is_model: bool, weight: float,
) -> None:  # fmt: skip
    """Add to the normal equations that a place and its nearest bit should meet.

    They may slide along each other. The system's last row is room for this one equation.
    """
    gap = foot_on(others, other, here) - here
    across = unit(gap) if norm(gap) > 1e-9 else left_of(others[DIRECTION, other])
    a, b, placed = pose[0], pose[1], (here if is_model else here + gap) - pose[2]
    z = scaled(a.conjugate() * placed - b * placed.conjugate(), 1 / (dot(a, a) - dot(b, b)))
    row = system[6]
    row[0], row[1] = dot(z, across), cross(z, across)
    row[2], row[3] = dot(z.conjugate(), across), cross(z.conjugate(), across)
    row[4], row[5], row[6] = across.real, across.imag, dot(across, gap if is_model else -gap)
    for i in range(6):
        for j in range(7):
            system[i, j] += weight * row[i] * row[j]


@routine
def _solve(system: np.ndarray, pose: np.ndarray) -> float:
    """Make the move that is asked for, unless it would squash the model, and give its size."""
    for i in range(6):
        system[i, i] += DAMPING + STIFFNESS * (i == 2 or i == 3)
    system[2, 6] -= STIFFNESS * pose[1].real
    system[3, 6] -= STIFFNESS * pose[1].imag
    eliminate(system)
    move = system[:, 6]
    a, b, c = complex(move[0], move[1]), complex(move[2], move[3]), complex(move[4], move[5])
    longest, shortest = norm(pose[0] + a) + norm(pose[1] + b), norm(pose[0] + a) - norm(pose[1] + b)
    if not longest < MOST_STRETCH * shortest:
        return 0.0
    pose[0], pose[1], pose[2] = pose[0] + a, pose[1] + b, pose[2] + c
    return norm(a) + norm(b) + norm(c)
