"""Generated figures in several strokes, with gaps, overshoots and overtracing."""

import math
from itertools import pairwise

import numpy as np

from stream_seg.synthetic.complex_figure import by_hand
from stream_seg.synthetic.sketches import CLOSED, DENSE

OPEN = {
    "line": lambda _: np.linspace(-1 + 0j, 1, DENSE),
    "arc": lambda r: np.exp(1j * np.linspace(0, r.uniform(1.3, 4.5), DENSE)),
}
KINDS = {name: name for name in OPEN} | {name: kind for name, (kind, _) in CLOSED.items()}
"""The name of each figure that can be made, and its kind."""
RADIUS = 30.0


def pieced(name: str, seed: int) -> list[np.ndarray]:
    """Two to five strokes, in any order and direction. A polygon mostly parts at its corners."""
    random = np.random.default_rng([seed, *name.encode()])
    curve = RADIUS * (OPEN[name] if name in OPEN else CLOSED[name][1])(random)
    curve = curve * np.exp(1j * random.uniform(0, math.tau))
    narrowest = math.sqrt(max(np.linalg.eigvalsh(np.cov(curve.real, curve.imag))[0], 0))
    width = RADIUS if name in OPEN else min(2 * narrowest, RADIUS)
    count = random.integers(2, 5)
    cuts = ((np.arange(count) + random.uniform(-0.2, 0.2, count)) / count * DENSE).astype(int)
    if name in OPEN:
        cuts = np.r_[0, cuts[1:], DENSE]
    else:
        turns = np.abs(np.angle((np.roll(curve, -2) - curve) / (curve - np.roll(curve, 2))))
        corners = np.flatnonzero(
            (turns > 0.3) & (turns >= np.roll(turns, 1)) & (turns > np.roll(turns, -1))
        )
        if len(corners) > 2 and random.random() < 0.8:
            cuts = np.sort(random.permutation(corners)[:count])
        else:
            cuts += random.integers(DENSE)
        cuts = np.r_[cuts, cuts[0] + DENSE]
    parts = [curve.take(range(first, end), mode="wrap") for first, end in pairwise(cuts)]
    if random.random() < 0.4:
        again = parts[random.integers(len(parts))]
        parts.append(again[: int(len(again) * random.uniform(0.5, 1))])
    strokes = []
    for at in random.permutation(len(parts)):
        path = parts[at]
        for _ in range(2):  # each end stops short, or runs straight on
            step = path[-1] - path[-2]
            past = random.uniform(-0.08, 0.1) * min(width, len(path) * abs(step)) / abs(step)
            path = (
                np.append(path, path[-1] + past * step)
                if past > 0
                else path[: len(path) + int(past)]
            )
            path = path[::-1]
        strokes.append(by_hand(path, random, width / RADIUS))
    return strokes
