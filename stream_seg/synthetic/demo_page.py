"""The demo's page: a word and some shapes, as a tablet would record them."""

import numpy as np

from stream_seg.ink.drawing import Drawing
from stream_seg.synthetic.writing import PAUSE, SAMPLE_RATE, record

X_HEIGHT = 9.0  # mm
SLANT = 0.22
SPEED = 0.8  # mm a sample, on average
TREMOR = 0.035  # mm

# "stream", as points x + iy that the pen passes, in x-heights above the baseline.
# The pen stops between one run and the next.
# fmt: off
WORD = [
    [0+.1j, .5+.45j, .85+1.1j],
    [.85+1.1j, 1.05+.65j, 1.15+.25j, .9+.02j, .55+.14j],
    [.55+.14j, 1+0j, 1.6+.3j, 2+1j, 2.15+1.9j],
    [2.15+1.9j, 2.08+.9j, 2.12+.2j, 2.42+0j, 2.85+.4j, 3.1+1.12j],
    [3.1+1.12j, 3.35+.96j, 3.75+.98j],
    [3.75+.98j, 3.66+.4j, 3.87+.03j, 4.35+.13j, 4.88+.48j, 5.06+.82j, 4.87+1j, 4.6+.7j, 4.64+.2j,
     5+0j, 5.5+.18j, 5.84+.6j],
    [6.6+.88j, 6.25+1j, 5.87+.6j, 5.87+.14j, 6.15+.03j, 6.5+.45j, 6.68+1j],
    [6.68+1j, 6.62+.35j, 6.82+.02j, 7.15+.35j, 7.42+.9j, 7.66+.88j, 7.65+0j],
    [7.65+0j, 7.88+.68j, 8.22+1j, 8.43+.7j, 8.38+0j],
    [8.38+0j, 8.61+.68j, 8.95+1j, 9.16+.7j, 9.15+.17j, 9.4+0j, 9.8+.3j],
]
BAR = [1.6+1.33j, 2.7+1.4j]
# fmt: on
PEN_LIFT = 6  # before the a


def _run(knots: np.ndarray) -> np.ndarray:
    """A Catmull-Rom spline through the knots, from rest to rest."""
    count = int(np.abs(np.diff(knots)).sum() / SPEED) + 4
    place = (len(knots) - 1) * (1 - np.cos(np.linspace(0, np.pi, count))) / 2
    k = np.minimum(place.astype(int), len(knots) - 2)
    t, slopes = place - k, np.gradient(knots)
    bend = t * (1 - t) * ((1 - t) * slopes[k] - t * slopes[k + 1])
    return knots[k] + (knots[k + 1] - knots[k]) * t * t * (3 - 2 * t) + bend


def _written(runs: list[list[complex]]) -> np.ndarray:
    knots = [np.array(run) for run in runs]
    return np.concatenate([_run(X_HEIGHT * (run + SLANT * run.imag)) for run in knots])


def _polygon(corners: np.ndarray) -> np.ndarray:
    return np.concatenate([_run(side) for side in np.column_stack([corners, np.roll(corners, -1)])])


def sketch(seed: int = 0) -> Drawing:
    rng = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 60)
    coil = np.sqrt(np.linspace(0.01, 1, 110))
    paths = [
        _written(WORD[:PEN_LIFT]),
        _written(WORD[PEN_LIFT:]),
        _written([BAR]),
        np.full(5, 93 + 0.4j),
        8 - 15j + 8 * np.exp(1j * (turn + 1)),
        33 - 15j + (11.5 * np.cos(turn) + 5.5j * np.sin(turn)) * np.exp(0.55j),
        _polygon(59 - 15.7j + 9.3j * np.exp(0.8j * np.pi * np.arange(5))),
        84 - 15.5j + 9 * coil * np.exp(5.4j * np.pi * coil),
    ]
    strokes, clock = [], 0.0
    for path in paths:
        phase = np.arange(len(path))[:, None] / rng.uniform(3, 6, 2) + rng.uniform(0, 7, 2)
        points = np.column_stack([path.real, path.imag]) + TREMOR * np.sin(phase)
        strokes.append(record(points, rng, clock))
        clock += len(path) / SAMPLE_RATE + PAUSE
    return Drawing("demo", strokes, source="synthetic", unit="mm", y_up=True)
