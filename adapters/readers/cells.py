"""Blocks of cells, wherever they came from, read into plain arrays that can be joined and cut."""

import math
import re
from array import array
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stream_seg.adapters.readers import lifts
from stream_seg.adapters.readers.channels import MISSING, SECONDS, filled, number
from stream_seg.adapters.readers.columns import MEASURED, NAMED, Column, unit_named
from stream_seg.ink.notation import iso_seconds

# Omniglot writes these between strokes, in place of a position.
_MARKERS = ("start", "break")
_WHOLE = re.compile(r"(-?\d+)[.,]0*")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)(?: ?([apAP])[mM])?")
_GROUPED = re.compile(r"-?\d{1,3}(?:[.,'\s]\d{3})+(?:[.,]\d*)?")
_NO_NUMBER = (TypeError, ValueError, OverflowError)

Cells = np.ndarray | list[Any]
"""A column's values as the source has them: numbers, text or None."""
Arrays = dict[str, np.ndarray]
"""A value a row under each column's role, with its place added for "drawing" and "state".

"line", "item", "blank", "starts" and "opens" are from `Rows`; a change in a drawing column opens
too. "fault" has the cause of a bad cell, and "lost" that of a loss, or −1 in the row after one.
Causes and names are codes: places in `CellReader.texts`.
"""


@dataclass
class Rows:
    cells: dict[Column, Cells]
    line: np.ndarray
    """The line that each row is on, or 0."""
    item: np.ndarray | None = None
    """Each row's number as a sample, counted from 1, where its line says too little."""
    blank: np.ndarray | None = None
    """Rows that follow an empty one."""
    starts: np.ndarray | None = None
    """Rows that begin a stroke, whatever the columns say."""
    opens: np.ndarray | None = None
    """Rows that begin a drawing, likewise."""
    losses: dict[int, str] = field(default_factory=dict)
    """Rows at which an unknown amount of ink is lost, with the cause. Each costs its drawing."""


class CellReader:
    """Reads one source's blocks in turn."""

    def __init__(self) -> None:
        self.columns: dict[str, Column] = {}
        self.texts = [""]
        self.clock_has_words = self.clock_is_seconds = False
        self._codes = {"": 0}
        self._latest: dict[str, int] = {}
        self._follows_loss = False

    def arrays(self, rows: Rows) -> Arrays:
        count = len(rows.line)
        nowhere = np.broadcast_to(np.nan, count)
        arrays = {"x": nowhere, "y": nowhere, "opens": np.zeros(count, bool)}
        arrays |= {name: v for name, v in vars(rows).items() if isinstance(v, np.ndarray)}
        for column, cells in rows.cells.items():
            if column.name.lower() == "drawing" and _is_true_or_false(cells):
                column = column._replace(role="down")
            several = column.role in ("drawing", "state")
            name = f"{column.role} {column.position:04}" if several else column.role
            self.columns[name], arrays[name] = column, self._read(column, cells, arrays)
        placed = (arrays["x"] == arrays["x"]) | (arrays["y"] == arrays["y"])
        if rows.losses or self._follows_loss:
            placed[[*rows.losses]] = False
            # Nothing says which drawing a ruined row was in, so the next row's is lost as well.
            lost = np.zeros(count + 1, np.int32)
            lost[[row + 1 for row in rows.losses]], lost[0] = -1, -self._follows_loss
            lost[[*rows.losses]] = [*map(self._code, rows.losses.values())]
            arrays["lost"], self._follows_loss = lost[:-1], bool(lost[-1])
        for name in [name for name in arrays if name.startswith("drawing")]:
            # Gaps are filled from above, as merged cells are saved.
            given = placed & (arrays[name] != 0)
            before = self._latest.get(name) or arrays[name][given.argmax()] * given.any()
            codes = filled(np.append(before, arrays[name]), np.append(True, given))
            arrays[name], self._latest[name] = codes[1:], codes[-1]
            arrays["opens"] |= codes[1:] != codes[:-1]
        return arrays

    def _read(self, column: Column, cells: Cells, arrays: Arrays) -> np.ndarray:
        role, name = column.role, column.name

        def blame(rows: list[int], cause: Callable[[str], str]) -> None:
            if rows:
                codes = arrays.setdefault("fault", np.zeros(len(cells), np.int32))
                word = _name(_word(cells[rows[0]]))
                code = self._code(f"{name} is {word[:40]!r}, which is {cause(word)}")
                codes[rows] = np.where(codes[rows], codes[rows], code)

        if role in NAMED:
            return _by_runs(cells, lambda word: self._code(_name(word)), np.int32)
        if role == "stroke":
            return _by_runs(cells, _stroke_number, np.int64)
        if role not in MEASURED:
            states = _by_runs(cells, lambda word: lifts.state_of(word, name), np.int8)
            if role in ("down", "up"):
                unknown = np.flatnonzero(lifts.FLAG[states] == lifts.UNKNOWN)
                blame(unknown.tolist(), lambda _: "neither down (1) nor up (0)")
            return states if role == "state" else lifts.FLAG[states]
        values, words = numbers_and_words(cells)
        if role in ("x", "y"):
            no_position = (*_MARKERS, name.lower())  # or the header again
            blame([row for row, word in words.items() if word.lower() not in no_position], _why)
        elif role == "time" and words:
            values[[*words]] = seconds = [*map(_seconds, words.values())]
            self.clock_has_words = True
            self.clock_is_seconds |= not np.isnan(seconds).all()
        return values

    def _code(self, text: str) -> int:
        if (code := self._codes.setdefault(text, len(self.texts))) == len(self.texts):
            self.texts.append(text)
        return code


def numbers_and_words(cells: Cells) -> tuple[np.ndarray, dict[int, str]]:
    """The cells' numbers, and the text of each that is neither a number nor empty, by its row."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return cells.astype(float), {}
    with suppress(*_NO_NUMBER):
        return np.fromiter(cells, float, len(cells)), {}
    values, words, unread = array("d"), {}, iter(cells)
    while len(values) < len(cells):
        try:
            values.extend(map(float, unread))
        except _NO_NUMBER:  # the values before it were kept
            value = number(word := _word(cells[len(values)]))
            if math.isnan(value) and word.lower() not in MISSING:
                words[len(values)] = word
            values.append(value)
    return np.array(values), words


def _by_runs(cells: Cells, meaning: Callable[[str], int], kind: type) -> np.ndarray:
    """The meaning of each cell. Names and states seldom change, so a run is read once."""
    values = cells if isinstance(cells, np.ndarray) else np.fromiter(cells, object, len(cells))
    heads = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    meanings: np.ndarray = np.array([meaning(_word(v)) for v in values[heads].tolist()], kind)
    return meanings.repeat(np.append(heads[1:], len(values)) - heads)


def _word(value: Any) -> str:
    return "" if value is None or value != value else str(value).strip()


def _name(word: str) -> str:
    whole = _WHOLE.fullmatch(word)  # pandas may write 12 as 12.0
    return whole[1] if whole else word


def _stroke_number(word: str) -> int:
    """A number that differs where the names do, or 0 for none."""
    return 0 if word.lower() in MISSING else hash(_name(word))


def _is_true_or_false(cells: Cells) -> bool:
    words = {_word(value).lower() for value in cells[:100]} - {""}
    return bool(words) and words <= {"true", "false"}


def _why(word: str) -> str:
    grouped = " unless it has thousands separators; save without them"
    return f"not a number{grouped if _GROUPED.fullmatch(word) else ''}"


def _seconds(word: str) -> float:
    """For an ISO date and time, a time of day or the like of "8 ms"; otherwise NaN."""
    amount, _, unit = word.partition(" ")
    if unit.isalpha() and (tick := SECONDS.get(str(unit_named(unit)))):
        return number(amount) * tick
    if ":" in word and (seconds := iso_seconds(word)) is not None:
        return seconds
    # Any other date could be day or month first, and a stroke needs only the time of day.
    if not (match := _TIME_OF_DAY.search(word)):
        return math.nan
    hours = int(match[1]) % 12 + 12 * (match[4] in "pP") if match[4] else int(match[1])
    return 3600 * hours + 60 * int(match[2]) + number(match[3])
