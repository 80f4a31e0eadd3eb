"""How often a copy is matched with its own model and its faults are counted, and how fast."""

from functools import partial

import numpy as np

import stream_seg
from benchmarks.common import INK, best_seconds, print_table
from benchmarks.figures import HALVES
from benchmarks.shapes import share
from stream_seg.copies.comparing import Model, comparisons_of
from stream_seg.figures.drawings import ink_of
from stream_seg.ink.samples import InkBatch
from stream_seg.synthetic.copies import MODELS, copy_of, model


def ring(count, step=1):
    return -1j * np.exp(2j * np.pi * step * np.arange(count + 1) / count)


PLAIN = [
    ("square", [ring(4) * (1 + 1j)]),
    ("triangle", [ring(3)]),
    ("circle", [ring(180)]),
    ("hexagon", [ring(6)]),
    ("star", [ring(5, 2)]),
    ("star", [ring(10) * 0.42 ** (np.arange(11) % 2)]),
    ("envelope", [[0, 3, 3 + 2j, 2j, 0], [0, 1.5 + 1j, 3]]),
    ("house", [[1j, 2 + 1j, 2 + 3j, 3j, 1j], [1j, 1, 2 + 1j]]),
]


def sketches_matched(sketches):
    """For each sketch of a kind that has a model, whether it scores highest against that."""
    ink = InkBatch.of(*(each for each in sketches if each.label in dict(PLAIN)))
    models = [ink_of([np.c_[np.real(z), np.imag(z)] for z in paths]) for _, paths in PLAIN]
    scores = [[each.score for each in comparisons_of(Model.of(one), ink)] for one in models]
    return [
        PLAIN[best][0] == label
        for best, label in zip(np.argmax(scores, 0), ink.labels, strict=True)
    ]


def faults(seed):
    """Up to five parts, left out or added."""
    return [(missing, extra) for missing in range(6) for extra in range(6 - missing)][seed % 21]


def counted_right(name, seeds, slip=1.0):
    copies = InkBatch.of(*(copy_of(name, seed, *faults(seed), slip) for seed in seeds))
    compared = comparisons_of(Model.of(ink_of(model(name))), copies)
    return [(c.missing, c.extra) == faults(seed) for c, seed in zip(compared, seeds, strict=True)]


def main():
    if (path := INK / "figures/sketches.ndjson").exists():
        sketches = stream_seg.read(path)
        row = ["most like their own model", *(share(sketches_matched(sketches[h])) for h in HALVES)]
        print_table(["sketches", "development half", "held-out half", "all"], [row])
    rows, seeds = [], range(1000, 1420)
    for name in MODELS:
        copies = InkBatch.of(*(copy_of(name, seed) for seed in range(100)))
        seconds = best_seconds(partial(comparisons_of, Model.of(ink_of(model(name))), copies), 3)
        right = (share(counted_right(name, seeds, slip)) for slip in (1, 2, 3))
        rows.append([name, *right, f"{seconds * 10:.1f}"])
    print_table(["generated copies", "slip 1", "slip 2", "slip 3", "ms a copy"], rows)
