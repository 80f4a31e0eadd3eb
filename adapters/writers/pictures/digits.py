"""Writing short decimal numbers and set phrases into an array of bytes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import orjson

from stream_seg.adapters.writers.pictures.steps import filled_by
from stream_seg.models.jit import routine

# Bytes: enough for most steps, and for any step with numbers of any size.
USUAL_STEP, ROOM = 64, 4096
SPACE, MINUS, POINT, ZERO = b" -.0"
_SPACED = bytes.maketrans(b",;n", b" ,?")


class Phrases(NamedTuple):
    text: np.ndarray
    bounds: np.ndarray
    """Phrase k has the bytes from `bounds[k]` up to `bounds[k + 1]`."""

    @classmethod
    def of(cls, *phrases: str) -> "Phrases":
        bounds = np.cumsum([0, *map(len, phrases)], dtype=np.int64)
        return cls(np.frombuffer("".join(phrases).encode("ascii"), np.uint8), bounds)


def text_of(
    write: Callable[..., int], paths: np.ndarray, steps: np.ndarray, phrases: Phrases, *more: float
) -> bytes:
    """What a kernel writes for these paths."""
    count = int(paths["steps"][:, 1].sum() - paths["steps"][:, 0].sum()) + len(paths)
    guess = USUAL_STEP * count + 2 * ROOM + len(phrases.text)
    return filled_by(write, np.uint8, guess, paths, steps, *phrases, *more).tobytes()


@routine
def put_phrase(out: np.ndarray, at: int, text: np.ndarray, first: int, end: int) -> int:
    for k in range(first, end):
        out[at + k - first] = text[k]
    return at + end - first


@routine
def put_number(out: np.ndarray, at: int, units: float, decimals: int) -> int:
    """Write units × 10^−decimals, with `units` rounded and no needless character or exponent."""
    while 1e18 < abs(units) < math.inf:
        units, decimals = units / 10, decimals - 1
    left, ten = np.uint64(abs(np.rint(units))), np.uint64(10)
    if left == 0:
        out[at] = ZERO
        return at + 1
    if units < 0:
        out[at] = MINUS
        at += 1
    while decimals > 0 and left % ten == 0:
        left, decimals = left // ten, decimals - 1
    # The digits come out last first, and are then turned round.
    end = at
    for _ in range(-decimals):
        out[end] = ZERO
        end += 1
    while left > 0 or decimals > 0:
        out[end] = np.uint64(ZERO) + left % ten
        left, decimals, end = left // ten, decimals - 1, end + 1
        if decimals == 0:
            out[end] = POINT
            end += 1
    for k in range((end - at) // 2):
        out[at + k], out[end - 1 - k] = out[end - 1 - k], out[at + k]
    return end


@routine
def put_within(out: np.ndarray, at: int, units: float, decimals: int, slack: float) -> int:
    """The same, with the fewest digits whose step is no more than `slack` units."""
    more = math.ceil(-math.log10(min(max(slack, 1e-12), 1e12)))
    return put_number(out, at, units * 10.0**more, decimals + more)


def decimals_for(step: np.ndarray) -> np.ndarray:
    """The fewest decimals whose step is no more than this. Below 0, they round to tens and up."""
    return np.ceil(-np.log10(step) - 1e-9).astype(np.int64)


def spelt(value: float, decimals: int) -> str:
    """For the few numbers outside a path."""
    return f"{value:z.{max(decimals, 1)}f}".rstrip("0").rstrip(".")


def spelt_array(values: np.ndarray) -> bytes:
    """With spaces between them, commas between a table's rows, and "?" for NaN."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return text.replace(b"],[", b";").translate(_SPACED, b"[]ull")
