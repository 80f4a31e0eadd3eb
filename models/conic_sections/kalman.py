"""The measurement update of an extended Kalman filter whose state is constant."""

import numpy as np

from stream_seg.models.jit import inlined


@inlined
def _times(P: np.ndarray, H: tuple[float, ...], row: int) -> float:
    """One element of PHᵀ, or zero past its end."""
    total = 0.0
    for j in range(len(H) if row < len(H) else 0):
        total += P[row, j] * H[j]
    return total


@inlined
def update(
    x: np.ndarray, P: np.ndarray, H: tuple[float, ...], innovation: float, R: float
) -> float:
    """Take one scalar observation into x and P, of up to six states, in place; return HPHᵀ.

        K = PHᵀ / (HPHᵀ + R),    x ← x + K·innovation,    P ← P − K·HP

    H is a tuple so that its length is known to the compiler, which unrolls every loop.
    """
    row = len(H) * 0  # not a literal, for each of which `_times` would be compiled
    PH = (
        _times(P, H, row),
        _times(P, H, row + 1),
        _times(P, H, row + 2),
        _times(P, H, row + 3),
        _times(P, H, row + 4),
        _times(P, H, row + 5),
    )
    HPH = 0.0
    for i in range(len(H)):
        HPH += H[i] * PH[i]
    inverse_S = 1.0 / (HPH + R)
    for i in range(len(H)):
        x[i] += PH[i] * inverse_S * innovation
        for j in range(len(H)):
            P[i, j] -= PH[i] * PH[j] * inverse_S  # in this order P stays exactly symmetric
    return HPH
