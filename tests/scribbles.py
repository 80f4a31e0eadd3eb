"""Awkward ink from a seed, in units of the tolerance, and the searches to try it on."""

import numpy as np

SEARCHES = {
    f"{joints}-{effort}": {"joints": joints, "effort": effort}
    for joints in ("natural", "free")
    for effort in ("fast", "balanced", "best")
}


def _steps(rng, count, length, wiggle):
    heading = np.cumsum(rng.normal(0, wiggle, count)) + rng.uniform(0, 7)
    return np.cumsum(length * np.exp(1j * heading))


def random_walk(rng, count):
    return np.cumsum(rng.normal(size=(count, 2)) @ [1, 1j]) * 10 ** rng.uniform(-1, 1.5)


def scribble(rng, count):
    return _steps(rng, count, 10 ** rng.uniform(-0.7, 1.3), 10 ** rng.uniform(-1.7, 0))


def cursive(rng, count):
    t = np.arange(count) * 10 ** rng.uniform(-1.7, -0.5)
    waves = np.exp(1j * np.outer(t, rng.uniform(-2, 2, 4))) @ rng.normal(size=(4, 2)) @ [1, 1j]
    return (waves + t / 2) * 10 ** rng.uniform(0, 2)


def retrace(rng, count):
    track = scribble(rng, count)
    place = np.cumsum(np.cumprod(np.where(rng.random(count) < 0.08, -1, 1)))
    return track[np.abs(place) % count]


def laps(rng, count):
    t = np.arange(count) * rng.uniform(0.02, 0.8)
    oval = np.cos(t) + 1j * np.sin(t) * rng.choice([1, 1, 0.6, 0.1, 0.01])
    return oval * 10 ** rng.uniform(0, 2.5) * np.exp(1j * rng.uniform(0, 7))


def leaps(rng, count):
    return _steps(rng, count, 10 ** rng.uniform(-3, 3, count), rng.choice([0.01, 0.3, 2]))


def resting(rng, count):
    return rng.uniform(-1, 1, (count, 2)) @ [1, 1j] * 10 ** rng.uniform(-1, 0.5)


def straight(rng, count):
    return _steps(rng, count, 10 ** rng.uniform(-1, 1), 0)


KINDS = [random_walk, scribble, cursive, retrace, laps, leaps, resting, straight]


def awkward_stroke(seed, longest=300):
    """One of KINDS, perhaps noisy, on a pixel grid, or with repeated samples."""
    rng = np.random.default_rng(seed)
    path = KINDS[seed % len(KINDS)](rng, int(rng.integers(1, longest)))
    points = np.column_stack([path.real, path.imag])
    if rng.random() < 0.4:
        points += rng.normal(0, 10 ** rng.uniform(-1.5, 0), points.shape)
    if rng.random() < 0.3:
        pixel = 10 ** rng.uniform(-1, 0.5)
        points = np.round(points / pixel) * pixel
    if rng.random() < 0.3:
        points = np.repeat(points, rng.geometric(0.6, len(points)), axis=0)
    return points
