"""A generated copy of a figure like Rey's, as a hand might draw it, with the parts that it has."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from stream_seg.ink.drawing import Drawing, Stroke

BOX = (0, 120, 120 + 80j, 80j)
DIAMOND = (168 + 52j, 176 + 64j, 168 + 76j, 160 + 64j)
CIRCLE = (101 + 27j, 8.0)
LINES = (
    (0, 120 + 80j),
    (120, 80j),
    (60, 60 + 80j),
    (40j, 120 + 40j),
    (120, 168 + 40j),
    (168 + 40j, 120 + 80j),
    (168 + 40j, 168 + 52j),
    (60, 60 - 26j),
    (60 - 26j, 120),
    *((12 * n + 8j * n, 60 + 8j * n) for n in range(1, 4)),
    *((place - 3 + 4.5j, place + 3 - 4.5j) for place in np.linspace(81 + 54j, 102 + 68j, 4)),
    (30 + 80j, 30 + 100j),
    (20 + 100j, 90 + 100j),
    (80 + 92j, 80 + 108j),
)
SAMPLES_A_UNIT = 1.5


def by_hand(path: ArrayLike, random: Generator, slip: float = 1.0) -> np.ndarray:
    """Samples along a polyline, bowed, wobbled and misplaced by about `slip`."""
    path = np.array(path, complex)
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    shares = np.linspace(0, 1, int(SAMPLES_A_UNIT * along[-1]) + 8)
    ink = np.interp((1 - np.cos(np.pi * shares)) / 2 * along[-1], along, path)
    size = slip * min(np.abs(ink - ink[0]).max() / 50, 1)
    for cycles in (0.3, 0.7, 1.5, 3):
        wave = np.exp(2j * np.pi * (random.choice([-1, 1]) * cycles * shares + random.random()))
        ink += wave * size * random.uniform(0.1, 0.6) / cycles**0.7
    return np.column_stack([ink.real, ink.imag])[:: random.choice([1, -1])]


def complex_figure(seed: int = 0, slip: float = 1.5) -> Drawing:
    """The big box is drawn a side at a time, and all strokes come in any order and direction."""
    random = np.random.default_rng(seed)
    center, radius = CIRCLE
    paths: list[ArrayLike] = [
        *zip(BOX, BOX[1:] + BOX[:1], strict=True),
        DIAMOND[:3],
        DIAMOND[2:] + DIAMOND[:1],
        center + radius * np.exp(1j * (random.uniform(0, 7) + np.linspace(0, 6.5, 40))),
        *LINES,
    ]
    strokes = [Stroke(by_hand(paths[at], random, slip)) for at in random.permutation(len(paths))]
    return Drawing("complex figure", strokes, unit="mm")
