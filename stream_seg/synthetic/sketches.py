"""Generated strokes whose right shape is known, with the faults of a real hand."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

# Points a lap in the dense curves that samples are taken from.
DENSE = 720


def _polyline(corners: Sequence[complex]) -> np.ndarray:
    """DENSE points along the corners, evenly spaced, without the last."""
    along = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    return np.asarray(np.interp(np.linspace(0, along[-1], DENSE, endpoint=False), along, corners))


def _ring(*corners: complex) -> np.ndarray:
    return _polyline([*corners, corners[0]])


def _turns(turns: float) -> np.ndarray:
    return np.exp(1j * math.tau * np.linspace(0, turns, DENSE, endpoint=False))


def _oval(width: float) -> np.ndarray:
    return _ring(*(_turns(1).real + 1j * width * _turns(1).imag))


def _box(width: float, slant: float = 0.0, top: float = 1.0) -> np.ndarray:
    return _ring(-1, 1, slant + top + 2j * width, slant - top + 2j * width)


Maker = Callable[[Generator], np.ndarray]

CLOSED: dict[str, tuple[str, Maker]] = {
    "circle": ("circle", lambda _: _turns(1)),
    "ellipse": ("ellipse", lambda r: _oval(r.uniform(0.3, 0.62))),
    "thin ellipse": ("ellipse", lambda r: _oval(r.uniform(0.1, 0.3))),
    "triangle": ("triangle", lambda r: _ring(-1, 1, r.uniform(-1.5, 1.5) + 1j * r.uniform(0.7, 4))),
    "box": ("quadrilateral", lambda r: _box(r.uniform(0.3, 1))),
    "thin box": ("quadrilateral", lambda r: _box(r.uniform(0.06, 0.2))),
    "parallelogram": ("quadrilateral", lambda r: _box(r.uniform(0.4, 1), slant=r.uniform(0.3, 1))),
    "trapezium": ("quadrilateral", lambda r: _box(r.uniform(0.4, 1), top=r.uniform(0.35, 0.7))),
    "kite": (
        "quadrilateral",
        lambda r: _ring(-1, -1j * r.uniform(1, 2), 1, 1j * r.uniform(0.7, 1)),
    ),
    "arrowhead": ("quadrilateral", lambda r: _ring(-1, 1j * r.uniform(0.5, 1), 1, 2j)),
}
"""Name: the kind of shape it is, and a maker of one lap of it."""

SHAPELESS: dict[str, Maker] = {
    "arc": lambda r: _turns(r.uniform(0.1, 0.8)),
    "three sides": lambda r: _polyline([1j, 0, (w := r.uniform(0.4, 2)), w + 1j]),
    "spiral": lambda r: _turns(r.uniform(1.5, 5)) * np.linspace(r.uniform(0, 0.3), 1, DENSE),
    "figure eight": lambda r: _turns(1).real + 1j * r.uniform(0.3, 0.8) * _turns(2).imag,
    "bow tie": lambda r: _box(r.uniform(0.4, 1), top=-r.uniform(0.5, 1)),
    "pentagram": lambda _: _ring(*_turns(2)[:: DENSE // 5]),
    "star": lambda _: _ring(*(_turns(1)[:: DENSE // 10] * np.tile([1, 0.45], 5))),
    "six": lambda r: _polyline([1.5 - r.uniform(2.5, 4) * 1j, *_turns(1)]),
    "retraced line": lambda r: _polyline([0, 1, 0, 1, 0][: r.integers(3, 6)]),
    "scribble": lambda r: _polyline([*r.normal(size=(r.integers(8, 30), 2)) @ [1, 1j]]),
}
"""Name: a maker of a stroke that has no shape."""


def sketch(name: str, seed: int) -> np.ndarray:
    """One stroke of a figure in CLOSED or SHAPELESS, at any size, angle and direction.

    A closed one starts anywhere; leaves a gap, overshoots or goes round twice; and may have hooks.
    """
    random = np.random.default_rng([seed, *name.encode()])
    curve = CLOSED[name][1](random) if name in CLOSED else SHAPELESS[name](random)
    spread = np.sqrt(np.linalg.eigvalsh(np.cov(curve.real, curve.imag)).clip(0))
    # A hand is steadier on a thin figure, but not without limit.
    size = max(math.sqrt(2) * spread[0], 0.1 * spread[1])
    laps = 1.0
    if name in CLOSED:
        laps = random.choice(
            [random.uniform(0.94, 1), random.uniform(1, 1.3), 2], p=[0.4, 0.5, 0.1]
        )
        curve = curve[(random.integers(DENSE) + np.arange(int(laps * DENSE))) % DENSE]
    curve = curve + size * _wobble(random, len(curve))
    for _ in range(2):
        if random.random() < 0.3:
            hook = size * random.uniform(0.1, 0.35) * np.exp(1j * random.uniform(0, math.tau))
            curve = np.r_[curve, curve[-1] + hook * np.linspace(0, 1, DENSE // 30)]
        curve = curve[::-1]

    count = int(laps * random.integers(60, 400))
    pace = np.exp(np.sin(np.linspace(0, random.uniform(5, 30), count))).cumsum()
    if random.random() < 0.3:
        rest = random.integers(count)
        pace = np.insert(pace, rest, np.full(100, pace[rest]))
    ink = np.interp(pace, np.linspace(pace[0], pace[-1], len(curve)), curve)
    ink += size * random.uniform(0, 0.015) * (random.normal(size=(len(ink), 2)) @ [1, 1j])
    ink = (ink + random.normal(0, 10)) * np.exp(complex(*random.uniform(-7, 7, 2)))
    return np.column_stack([ink.real, ink.imag])[:: random.choice([1, -1])]


def _wobble(random: Generator, count: int) -> np.ndarray:
    """A smooth error, of up to a twentieth RMS, that does not repeat from lap to lap."""
    cycles = random.uniform(0.5, 6, 6) * random.choice([1, -1], 6)
    waves = np.exp(1j * math.tau * (np.outer(np.arange(count) / DENSE, cycles) + random.random(6)))
    return waves.sum(axis=1) * random.uniform(0, 0.05) / math.sqrt(6)
