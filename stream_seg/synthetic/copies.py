"""Models that drawing tests use, and generated copies of them with known faults."""

import numpy as np
from numpy.random import Generator

from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.synthetic.complex_figure import BOX, CIRCLE, DIAMOND, LINES, by_hand


def _sides(corners: np.ndarray | tuple[complex, ...]) -> list[np.ndarray]:
    return [*np.column_stack([corners, np.roll(corners, -1)])]


_PENTAGON, _DEPTH = 30 * np.exp(0.4j * np.pi * np.arange(5)), 28 - 22j
_FACE = np.array([0, 60, 60 + 60j, 60j])

MODELS: dict[str, list[np.ndarray]] = {
    "complex figure": [
        *_sides(BOX),
        *_sides(DIAMOND),
        CIRCLE[0] + CIRCLE[1] * np.exp(2j * np.pi * np.arange(61) / 60),
        np.array([60 - 26j, 60 + 80j]),
        *(np.array(line) for line in LINES if not line[0] == line[1].real == 60),
    ],
    "pentagons": _sides(_PENTAGON) + _sides(46 + 1j * _PENTAGON),
    "cube": [*_sides(_FACE), *_sides(_FACE + _DEPTH), *np.column_stack([_FACE, _FACE + _DEPTH])],
}
"""Each is a list of parts, and a part is the complex places along it."""


def model(name: str) -> Drawing:
    return Drawing(name, [Stroke(np.column_stack([z.real, z.imag])) for z in MODELS[name]])


def copy_of(name: str, seed: int, missing: int = 0, extra: int = 0, slip: float = 1.0) -> Drawing:
    """At any size, place and angle. Parts may share a stroke, take two, or be gone over again."""
    random = np.random.default_rng([seed, *name.encode()])
    parts = MODELS[name]
    paths: list[np.ndarray] = []
    for at in np.sort(random.permutation(len(parts))[missing:]):
        path, way = (
            parts[at] if len(parts[at]) > 2 else np.linspace(parts[at][0], parts[at][1], 11),
            random.random(),
        )
        if way < 0.2:
            middle = len(path) // 2
            paths += [path if way < 0.1 else path[: middle + 1], path[middle:]]
        elif way < 0.7 and paths and abs(paths[-1][-1] - path[0]) < 1e-9:
            paths[-1] = np.append(paths[-1], path[1:])
        else:
            paths.append(path)
    for count in range(extra):
        paths.append(_stray_line(parts + paths[len(paths) - count :], random))
    turn = np.exp(complex(random.uniform(-1, 1), random.uniform(-np.pi, np.pi)))
    shift = complex(*random.normal(0, 100, 2))
    inks = [
        by_hand(paths[at], random, slip) @ [1, 1j] * turn + shift
        for at in random.permutation(len(paths))
    ]
    return Drawing(f"{name} {seed}", [Stroke(np.column_stack([z.real, z.imag])) for z in inks])


def _stray_line(parts: list[np.ndarray], random: Generator) -> np.ndarray:
    """Anywhere in the figure, but not where it could be taken for one of the parts."""
    places = np.concatenate(parts)
    low, sides = (
        complex(places.real.min(), places.imag.min()),
        (np.ptp(places.real), np.ptp(places.imag)),
    )
    size, lines = np.hypot(*sides), np.array([part[[0, -1]] for part in parts])
    marks, chords = np.linspace(lines[:, 0], lines[:, 1], 20), np.diff(lines).ravel()
    while True:
        middle = low + complex(*random.random(2) * sides)
        half = size * random.uniform(0.05, 0.15) * np.exp(1j * random.uniform(0, np.pi))
        alongside = np.abs(np.sin(np.angle(chords / half))) < 0.4
        if (np.abs(marks - middle).min(0)[alongside] > 0.08 * size).all():
            return np.array([middle - half, middle + half])
