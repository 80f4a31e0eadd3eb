"""A column's cells, wherever they came from, and what the words in them mean."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from stream_seg.adapters.readers.columns import Column, unit_named
from stream_seg.ink.notation import iso_seconds

MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none"})
MEASURED = ("x", "y", "time", "pressure", "width", "opacity")
_NAMED = ("drawing", "label", "color", "tool")
# Past this, two whole numbers may be the same float.
LARGEST_NAME = 1e15
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)(?: ?([apAP])[mM])?")
_GROUPED = re.compile(r"-?\d{1,3}(?:[.,'\s]\d{3})+(?:[.,]\d*)?")


def largest_number(column: Column) -> float:
    """Cells past this are kept as words. Names such as 007 always are."""
    return math.inf if column.role in MEASURED else -1 if column.role in _NAMED else LARGEST_NAME


class Cells(NamedTuple):
    numbers: np.ndarray
    """NaN for a word or an empty cell."""
    codes: np.ndarray | None = None
    """Each cell's place in `words`; 0 for a number or an empty cell."""
    words: Sequence[str] = ("",)

    @classmethod
    def of(cls, values: Any, column: Column) -> "Cells":
        """From a list or array of Python's values."""
        if (largest := largest_number(column)) > 0:
            with suppress(TypeError, ValueError, OverflowError):
                numbers = _floats(values)
                if numbers.ndim == 1 and not (np.abs(numbers) > largest).any():
                    return cls(numbers)
        places = {"": 0, "None": 0, "nan": 0, "<NA>": 0}
        codes = [places.setdefault(word, len(places) - 3) for word in map(str, values)]
        return cls(np.full(len(codes), np.nan), np.array(codes, int), ["", *[*places][4:]])

    def taken(self, rows: np.ndarray | slice) -> "Cells":
        codes = None if self.codes is None else self.codes[rows]
        return Cells(self.numbers[rows], codes, self.words)

    def read(self, meaning: Callable[[str], Any], numbers: np.ndarray) -> np.ndarray:
        """`numbers`, with the meaning of each word in its cell."""
        if self.codes is None:
            return numbers
        meanings = np.array([0, *map(meaning, self.words[1:])], numbers.dtype)
        return np.where(self.codes, meanings[self.codes], numbers)

    def text(self, row: int) -> str:
        if self.codes is not None and self.codes[row]:
            return self.words[self.codes[row]]
        return "" if math.isnan(self.numbers[row]) else f"{self.numbers[row]:g}"


def _floats(values: Any) -> np.ndarray:
    return (
        np.fromiter(values, float, len(values)) if type(values) is list else np.array(values, float)
    )


def number(word: str) -> float:
    try:
        return float(word.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def why_no_number(word: str) -> str:
    grouped = " unless it has thousands separators; save without them"
    return f"is {word[:40]!r}, which is not a number{grouped if _GROUPED.fullmatch(word) else ''}"


def moment(word: str) -> float:
    """Seconds for an ISO date and time or a time of day, 8 for "8 ms", and otherwise NaN."""
    amount, _, unit = word.partition(" ")
    if unit.isalpha() and unit_named(unit):
        return number(amount)
    if ":" not in word:
        return number(word)
    if (seconds := iso_seconds(word)) is not None:
        return seconds
    # Any other date could be day or month first, and a stroke needs only the time of day.
    if not (match := _TIME_OF_DAY.search(word)):
        return math.nan
    hours = int(match[1]) % 12 + 12 * (match[4] in "pP") if match[4] else int(match[1])
    return 3600 * hours + 60 * int(match[2]) + number(match[3])


def identity(word: str) -> float:
    """A number that differs where the names do."""
    if word.lower() in MISSING:
        return math.nan
    value = number(word)
    return value if abs(value) <= LARGEST_NAME else -256.0 * (2**52 + hash(word) % 2**52)
