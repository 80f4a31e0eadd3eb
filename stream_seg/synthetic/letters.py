"""One-stroke printed letters that close as shapes do."""

import numpy as np
from numpy.random import Generator


def _line(start: complex, end: complex) -> np.ndarray:
    return np.linspace(start, end, 40, dtype=complex)


def _a(random: Generator) -> np.ndarray:
    width, start = random.uniform(0.7, 1.1), random.uniform(0.4, 0.9)
    around = np.linspace(start, np.pi * 2 - random.uniform(0, 0.4), 120)
    bowl = width * np.cos(around) + 1j * np.sin(around)
    top, foot = width + 1j * random.uniform(0.5, 1), width * random.uniform(1, 1.15) - 1j
    return np.r_[
        bowl, _line(bowl[-1], top), _line(top, foot), _line(foot, foot + random.uniform(0, 0.4))
    ]


def _d(random: Generator) -> np.ndarray:
    around = np.linspace(np.pi / 2, -np.pi / 2, 120)
    bowl = random.uniform(1, 1.6) * np.cos(around).clip(0) ** random.uniform(0.7, 1) + 1j * np.sin(
        around
    )
    down, up = _line(1j, -1j), _line(-1j, 1j)
    return np.concatenate([(up, bowl), (down, up, bowl), (down, bowl[::-1])][random.integers(3)])


def letter(name: str, seed: int) -> np.ndarray:
    """An "a" or a "D", slanted and wobbled."""
    random = np.random.default_rng(seed)
    ink = {"a": _a, "D": _d}[name](random)
    waves = np.outer(np.linspace(0, 1, len(ink)), random.uniform(-5, 5, 6)) + random.random(6)
    ink = ink + np.exp(2j * np.pi * waves).sum(axis=1) * random.uniform(0, 0.04) / np.sqrt(6)
    return np.column_stack([ink.real + random.uniform(0, 0.3) * ink.imag, -ink.imag]) * 30
