"""Blocks of rows, read from cells into plain arrays that can be joined and cut."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stream_seg.adapters.readers import cells, lifts
from stream_seg.adapters.readers.cells import Cells
from stream_seg.adapters.readers.columns import Column

# Omniglot writes these between strokes, in place of a position.
_MARKERS = ("start", "break")
_WHOLE = re.compile(r"(-?\d+)[.,]0*")

Arrays = dict[str, np.ndarray]
"""A value a row under each column's role, with its place added for "drawing" and "state".

"stroke" is true where that column changes, and "opens" where a drawing column does. "line", "item",
"blank" and "starts" are from `Rows`. "fault" has the cause of a bad cell, and "lost" that of a
loss, or −1 in the row after one. Causes and names are codes: places in `ArrayReader.texts`.
"""


@dataclass
class Rows:
    cells: dict[Column, Cells]
    lines: np.ndarray
    """The line that each row is on, or 0."""
    items: np.ndarray | None = None
    """Each row's number as a sample, counted from 1, where its line says too little."""
    after_blank: np.ndarray | None = None
    starts: np.ndarray | None = None
    """Rows that begin a stroke, whatever the columns say."""
    opens: np.ndarray | None = None
    """Rows that begin a drawing, likewise."""
    losses: dict[int, str] = field(default_factory=dict)
    """Rows at which an unknown amount of ink is lost, with the cause. Each costs its drawing."""


class ArrayReader:
    """Reads one source's blocks in turn."""

    def __init__(self) -> None:
        self.columns: dict[str, Column] = {}
        self.texts = [""]
        self.clock_words: set[bool] = set()
        """For the times that were words, whether they were times of day."""
        self._codes = {"": 0}
        self._latest: dict[str, Any] = {}
        self._follows_loss = False

    def _code(self, text: str) -> int:
        if (code := self._codes.setdefault(text, len(self.texts))) == len(self.texts):
            self.texts.append(text)
        return code

    def _name_code(self, word: str) -> int:
        whole = word[-1:] in "0.," and _WHOLE.fullmatch(word)  # pandas may write 12 as 12.0
        return self._code(whole[1] if whole else word)

    def arrays(self, rows: Rows) -> Arrays:
        count = len(rows.lines)
        given = {"item": rows.items, "blank": rows.after_blank, "starts": rows.starts}
        arrays = {name: values for name, values in given.items() if values is not None}
        opens = np.zeros(count, bool) if rows.opens is None else rows.opens
        arrays |= {"line": rows.lines, "opens": opens}
        arrays |= {axis: np.broadcast_to(np.nan, count) for axis in "xy"}
        for column, values in rows.cells.items():
            if column.name.lower() == "drawing" and _is_true_or_false(values):
                column = column._replace(role="down")
            several = column.role in ("drawing", "state")
            name = f"{column.role} {column.position:04}" if several else column.role
            self.columns[name] = column
            found = self._read(column, values, arrays)
            # A view would keep all of its block's other columns in memory.
            arrays[name] = found if found.base is None else found.copy()
        placed = (arrays["x"] == arrays["x"]) | (arrays["y"] == arrays["y"])
        if rows.losses or self._follows_loss:
            placed[[*rows.losses]] = False
            # Nothing says which drawing a ruined row was in, so the next row's is lost as well.
            lost = np.zeros(count + 1, np.int32)
            lost[[row + 1 for row in rows.losses]], lost[0] = -1, -self._follows_loss
            lost[[*rows.losses]] = [*map(self._code, rows.losses.values())]
            arrays["lost"], self._follows_loss = lost[:-1], bool(lost[-1])
        for name in [name for name in arrays if name.startswith("drawing")]:
            arrays[name], changes = self._carried(name, arrays[name], placed & (arrays[name] != 0))
            arrays["opens"] |= changes
        if (numbers := arrays.pop("stroke", None)) is not None:
            arrays["stroke"] = self._carried("stroke", numbers, numbers == numbers)[1]
        return arrays

    def _read(self, column: Column, values: Cells, arrays: Arrays) -> np.ndarray:
        role, name = column.role, column.name

        def blame(bad: np.ndarray, cause: Callable[[str], str]) -> None:
            if bad.any():
                codes = arrays.setdefault("fault", np.zeros(len(bad), np.int32))
                text = values.text(int(bad.argmax()))
                codes[bad & (codes == 0)] = self._code(f"{name} {cause(text)}")

        if role == "stroke":
            return values.read(cells.identity, values.numbers)
        if role in cells.MEASURED:
            numbers = values.read(cells.moment if role == "time" else cells.number, values.numbers)
            if role in ("x", "y") and values.codes is not None:
                no_position = {*cells.MISSING, *_MARKERS, name.lower()}  # or the header again
                wordy = values.read(lambda w: w.lower() not in no_position, np.zeros(1, bool))
                blame(wordy & np.isnan(numbers), cells.why_no_number)
            if role == "time":
                words = (word for word in values.words if word.lower() not in cells.MISSING)
                self.clock_words.update(":" in word for word in words)
            return numbers
        if cells.largest_number(column) < 0:
            return values.read(self._name_code, np.zeros(len(values.numbers), np.int32))
        states = lifts.read_states(values)
        if values.codes is not None:
            states[values.read(name.__eq__, np.zeros(1, bool))] = lifts.AS_BEFORE
        if role in ("down", "up"):
            unknown = lifts.FLAG[states] == lifts.UNKNOWN
            blame(unknown, lambda word: f"is {word[:40]!r}, which is neither down (1) nor up (0)")
        return states if role == "state" else lifts.FLAG[states]

    def _carried(
        self, name: str, values: np.ndarray, given: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values with gaps filled from above, as merged cells are saved, and their changes."""
        if name not in self._latest:
            if not given.any():
                return np.zeros_like(values), given
            self._latest[name] = values[given.argmax()]
        values = lifts.filled(np.r_[self._latest[name], values], np.r_[True, given])
        self._latest[name] = values[-1]
        return values[1:], values[1:] != values[:-1]


def _is_true_or_false(values: Cells) -> bool:
    words = {word.lower() for word in values.words[1:4]}
    return bool(words) and words <= {"true", "false"}


def joined(held: list[Arrays]) -> Arrays:
    """Empties `held`. A column that only some blocks have is empty in the rest."""
    sizes, whole = [len(part["line"]) for part in held], {}
    for name, kind in {name: v.dtype for part in held for name, v in part.items()}.items():
        empty = np.nan if kind.kind == "f" else 0
        parts = [
            part.pop(name) if name in part else np.full(size, empty, kind)
            for part, size in zip(held, sizes, strict=True)
        ]
        whole[name] = np.concatenate(parts) if len(parts) > 1 else parts[0]
    held.clear()
    return whole
