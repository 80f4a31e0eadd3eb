"""Lines and arcs that are drawn in several pieces, or gone over again, joined into one."""

import numpy as np

from stream_seg.figures.nearby import boxes_round, overlapping
from stream_seg.figures.pieces import ARC, MARKS, Fits, Pieces, fit
from stream_seg.shapes.message import PRECISION

# Two pieces are one if they miss the joint fit by little more than a hand can mean: in the mean,
# as a share of its size, and at worst.
MEAN_MISS, WORST_MISS = 1.3 * PRECISION, 4 * PRECISION
# Neither may drift across it by more than this share of its own length.
DRIFT = 0.25
# The gap between them, as a share of the shorter and of both.
GAP_PER_SHORTER, GAP_PER_WHOLE = 0.3, 0.08
MOST_NEIGHBOURS, PAIRS_AT_ONCE = 16, 1024
# Each round joins pairs, so this is enough for hundreds of pieces in one line.
ROUNDS = 12


def join(pieces: Pieces) -> tuple[Fits, np.ndarray]:
    """The lines and arcs that the pieces make, and for each piece the number of its own."""
    fits = fit(pieces.marks, np.ones(pieces.marks.shape))
    ink, owners = pieces.lengths.copy(), np.arange(len(pieces.lengths))
    alive, fresh = np.ones(len(ink), bool), np.ones(len(ink), bool)
    for _ in range(ROUNDS):
        a, b = _in_line(fits, pieces.drawings, np.flatnonzero(alive), fresh)
        misses, sound = np.zeros(len(a)), np.zeros(len(a), bool)
        for at in range(0, len(a), PAIRS_AT_ONCE):
            some = slice(at, at + PAIRS_AT_ONCE)
            misses[some], sound[some] = _judge(fits, ink, a[some], b[some])
        fresh[:] = False
        fresh[a[sound]] = fresh[b[sound]] = True  # a pair that loses now is tried again
        chosen, taken = [], set[int]()
        order = np.flatnonzero(sound)[np.argsort(misses[sound], kind="stable")]
        for pair, one, other in zip(
            order.tolist(), a[order].tolist(), b[order].tolist(), strict=True
        ):
            if one not in taken and other not in taken:
                taken |= {one, other}
                chosen.append(pair)
        if not chosen:
            break
        a, b = a[chosen], b[chosen]
        for column, joined in zip(fits[:-1], _as_one(fits, ink, a, b)[:-1], strict=True):
            column[a] = joined
        ink[a] += ink[b]
        alive[b] = False
        renamed = np.arange(len(ink))
        renamed[b] = a
        owners = renamed[owners]
    return Fits(*(column[alive] for column in fits)), alive.cumsum()[owners] - 1


def _in_line(
    fits: Fits, drawings: np.ndarray, alive: np.ndarray, fresh: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours that are worth a joint fit."""
    boxes = boxes_round(fits.marks[alive, ::4], GAP_PER_WHOLE * fits.lengths[alive])
    first, second, _ = overlapping(boxes, drawings[alive], MOST_NEIGHBOURS)
    a, b = alive[first], alive[second]
    chords = (fits.marks[:, -1] - fits.marks[:, 0]) / fits.lengths
    askew = np.abs((chords[a] * chords[b].conj()).imag)
    bent = (fits.kinds[a] == ARC) | (fits.kinds[b] == ARC)
    worth = (fresh[a] | fresh[b]) & (bent | (askew < DRIFT))
    return a[worth], b[worth]


def _as_one(fits: Fits, ink: np.ndarray, a: np.ndarray, b: np.ndarray) -> Fits:
    weights = np.column_stack([ink[a], ink[b]]) / fits.lengths[a, None]
    return fit(np.hstack([fits.marks[a], fits.marks[b]]), weights.repeat(MARKS, 1))


def _judge(
    fits: Fits, ink: np.ndarray, a: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's mean miss, and whether it is one line or arc."""
    both, lengths = _as_one(fits, ink, a, b), np.column_stack([fits.lengths[a], fits.lengths[b]])
    misses = both.misses / both.sizes[:, None]
    mean = np.sqrt((misses**2).mean(1))
    drift = np.ptp(both.misses.reshape(-1, 2, MARKS), axis=2) / lengths
    widest = np.minimum(GAP_PER_SHORTER * lengths.min(1), GAP_PER_WHOLE * both.lengths)
    return mean, (
        (both.kinds == np.maximum(fits.kinds[a], fits.kinds[b]))
        & (mean < MEAN_MISS)
        & (np.abs(misses).max(1) < WORST_MISS)
        & (drift.max(1) < DRIFT)
        & (both.lengths - lengths.sum(1) < widest)
    )
