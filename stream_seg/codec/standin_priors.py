"""What the coder expects of ink before it has seen any. Version 1 of the format fixes this.

priors.txt has a line for each row of the model, and a letter for each of its nodes. It was made by
`python -m benchmarks.fit_priors`.
"""

import functools
from importlib.resources import files

import numpy as np

from stream_seg.codec.standin_coder import CODER, NAT, NODES, RATE

EVEN, LETTERS_A_NAT, WIDEST = "@", 5, 27
"""The letter for even odds, which a line leaves off its end; and how the others stand from it."""


def from_text(text: str) -> np.ndarray:
    letters = "".join(line.ljust(NODES, EVEN) for line in text.splitlines()).encode()
    steps = np.frombuffer(letters, np.uint8).astype(np.int64) - ord(EVEN)
    return steps.reshape(-1, NODES) * (NAT // LETTERS_A_NAT)


def to_text(weights: np.ndarray) -> str:
    steps = np.rint(weights * LETTERS_A_NAT / NAT).clip(-WIDEST, WIDEST) + ord(EVEN)
    return "".join(row.tobytes().decode().rstrip(EVEN) + "\n" for row in steps.astype(np.uint8))


@functools.cache
def priors() -> np.ndarray:
    return from_text(files("stream_seg.codec").joinpath("priors.txt").read_text())


def new_coder(reads: bool = False) -> np.ndarray:
    """An array of one."""
    coder = np.zeros(1, CODER)
    coder["reads"], coder["rate"], coder["weights"] = reads, RATE, priors()
    return coder
