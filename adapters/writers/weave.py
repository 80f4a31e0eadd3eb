"""Lines of text made from columns, with no Python for a line.

orjson prints a whole array of numbers at once, each in the fewest digits that give it back. Here
that text is cut into cells, and cells of many columns are copied into rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from stream_seg.models.jit import kernel

WORD = 8  # bytes copied at a time, so every buffer has as many to spare
_CELL, _ALWAYS, _WITH_CELL = range(3)


class Texts(NamedTuple):
    """A column of cells: cell i is `data[starts[i]:ends[i]]`."""

    data: bytes | memoryview
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[bytes]) -> "Texts":
        bounds = np.cumsum([0, *map(len, cells)])
        return cls(b"".join(cells), bounds[:-1], bounds[1:])

    @classmethod
    def of_numbers(cls, values: np.ndarray) -> "Texts":
        """As JSON: a cell for each number, or for each row of a table. NaN is null."""
        data = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
        text = np.frombuffer(data, np.uint8)
        cuts = np.zeros(len(values) + 1, np.int64)
        if values.ndim == 1:
            cuts[1:-1] = np.flatnonzero(text == ord(","))
        else:
            cuts[1:] = np.flatnonzero(text[:-1] == ord("]")) + 1
        cuts[-1] = len(data) - 1
        return cls(data, cuts[:-1] + 1, cuts[1:])

    def take(self, cells: np.ndarray) -> "Texts":
        return Texts(self.data, self.starts[cells], self.ends[cells])

    def spread(self, rows: np.ndarray, count: int) -> "Texts":
        """A column of `count` cells, with these at `rows` and the rest empty."""
        starts, ends = np.zeros((2, count), np.int64)
        starts[rows], ends[rows] = self.starts, self.ends
        return Texts(self.data, starts, ends)

    def unless(self, where: np.ndarray, other: bytes) -> "Texts":
        """These cells, with another text where that is true."""
        if not where.any():
            return self
        data, size = bytes(self.data) + other, len(self.data)
        return Texts(
            data, np.where(where, size, self.starts), np.where(where, len(data), self.ends)
        )

    def runs(self, bounds: np.ndarray) -> "Texts":
        """A cell for each run of these, with the commas between numbers."""
        filled = np.flatnonzero(bounds[1:] > bounds[:-1])
        joined = Texts(self.data, self.starts[bounds[filled]], self.ends[bounds[filled + 1] - 1])
        return joined.spread(filled, len(bounds) - 1)


class Framed(NamedTuple):
    """A column whose cells stand between two texts, which an empty cell goes without."""

    before: bytes
    cells: Texts
    after: bytes = b""


Part = bytes | Texts | Framed


def weave(parts: Sequence[Part]) -> Texts:
    """A cell for each row: its cell of each column in turn. Bytes stand in every row."""
    pool: list[bytes | memoryview] = []
    columns: list[Texts] = []
    steps: list[tuple[int, int, int, int]] = []
    size = 0

    def add(kind: int, data: bytes | memoryview) -> None:
        nonlocal size
        if len(data):
            steps.append((kind, max(len(columns) - 1, 0), size, size + len(data)))
            pool.append(data)
            size += len(data)

    literal = b""
    for part in parts:
        if isinstance(part, bytes):
            literal += part
            continue
        add(_ALWAYS, literal)
        literal = b""
        before, cells, after = part if isinstance(part, Framed) else Framed(b"", part)
        columns.append(cells)
        add(_WITH_CELL, before)
        add(_CELL, cells.data)
        add(_WITH_CELL, after)
    add(_ALWAYS, literal)

    starts, ends = np.array([c.starts for c in columns]), np.array([c.ends for c in columns])
    plan, count = np.array(steps, np.int64).reshape(-1, 4), starts.shape[1]
    literals = plan[plan[:, 0] != _CELL]
    most = ends.sum() - starts.sum() + count * (literals[:, 3] - literals[:, 2]).sum()
    source = np.frombuffer(bytearray().join([*pool, bytes(WORD)]), np.uint8)
    out, bounds = np.empty(most + WORD, np.uint8), np.zeros(count + 1, np.int64)
    _copy(_words(source), plan, starts, ends, _words(out), bounds)
    return Texts(out.data[: bounds[-1]], bounds[:-1], bounds[1:])


def _words(buffer: np.ndarray) -> np.ndarray:
    """The word that begins at each byte."""
    return np.ndarray(len(buffer) - WORD + 1, np.uint64, buffer.data, strides=(1,))


@kernel(nogil=True, _nrt=False)
def _copy(
    source: np.ndarray,
    plan: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    out: np.ndarray,
    bounds: np.ndarray,
) -> None:
    at = 0
    for row in range(len(bounds) - 1):
        for step in range(len(plan)):
            kind, column, start, end = plan[step, 0], plan[step, 1], plan[step, 2], plan[step, 3]
            if kind == _CELL:
                start, end = start + starts[column, row], start + ends[column, row]
            elif kind == _WITH_CELL and starts[column, row] == ends[column, row]:
                continue
            offset = 0
            while offset < end - start:  # unsigned, which spares a test for a negative index
                out[np.uint64(at + offset)] = source[np.uint64(start + offset)]
                offset += WORD
            at += end - start
        bounds[row + 1] = at
