"""Ink that lies on a grid of its own, such as pixels, kept exactly as the polygon that it is.

That takes fewer bits than curves do once the tolerance is under about half a pixel.
"""

import math

import numpy as np

from stream_seg.codec.standin_pieces import LAST_SAMPLE, LINE, Piece, put_piece
from stream_seg.models.jit import routine

OFF_GRID = 1e-4
"""In pitches: how far a sample may be from the grid."""
PITCH_DIGITS = 9


@routine
def pitch_of(points: np.ndarray, finest: float) -> float:
    """The coarsest grid that holds every sample, or 0 if that is finer than `finest`."""
    pitch, before = 0.0, points[0]
    # Steps first: they are small, so Euclid's method loses few digits on them.
    for k in range(1, len(points) + 1):
        step = points[k] - before if k < len(points) else before
        before = points[min(k, len(points) - 1)]
        for value in (abs(step.real), abs(step.imag)):
            if pitch == 0:
                pitch, value = value, 0.0
            while pitch >= finest:
                rest = abs(value - pitch * np.rint(value / pitch))
                if rest <= OFF_GRID * min(pitch, finest):
                    break
                pitch, value = rest, pitch
            if 0 < pitch < finest:
                return 0.0
    if not 1e-9 < pitch < 1e9:
        return 0.0
    scale = 10.0 ** (PITCH_DIGITS - 1 - math.floor(math.log10(pitch)))
    return np.rint(pitch * scale) / scale


@routine
def trace_polygon(points: np.ndarray, pitch: float, slack: float, pieces: np.ndarray) -> int:
    """Fill in the edges and return their count; 0 if a sample is over `slack` from the grid."""
    count, x, y = 0, 0, 0
    for k in range(len(points)):
        point = points[k]
        i, j = np.rint(point.real / pitch), np.rint(point.imag / pitch)
        if not max(abs(point.real - i * pitch), abs(point.imag - j * pitch)) <= slack:
            return 0
        dx, dy, x, y = int(i) - x, int(j) - y, int(i), int(j)
        if k == 0 or not (dx or dy):
            pieces[max(count - 1, 0), LAST_SAMPLE] = k
            continue
        if count:
            p, q = float(pieces[count - 1, 1]), float(pieces[count - 1, 2])
            if p * dy == q * dx and p * dx + q * dy > 0:
                dx, dy, count = dx + int(p), dy + int(q), count - 1
        put_piece(pieces[count], Piece(LINE, dx, dy, 0, 0, 0, 0))
        pieces[count, LAST_SAMPLE], count = k, count + 1
    return count
