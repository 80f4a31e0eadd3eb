"""The samples of a moving pen whose segments are not final yet."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from stream_seg.engine.settings import TRACKS, Settings
from stream_seg.engine.tracks.fitter import ABSENT
from stream_seg.engine.tracks.stays import cell_of
from stream_seg.ink.rows import LONGEST_SPAN
from stream_seg.models.entry_points import entry_point
from stream_seg.models.jit import kernel

USUAL_ROOM = 512
# A segment is final before the pen is five beyond it. So where more distinct samples than this
# wait, the earliest belong to a pen that rests at the stroke's start.
MOST_DISTINCT = 7 * LONGEST_SPAN


@kernel(nogil=True, _nrt=False)
def mark_telling(table: np.ndarray, first: int, tolerance: float, telling: np.ndarray) -> None:
    """Of the rows from `first` on: each stay's ends, and each track's first, last, least and
    greatest value in it. A row has x, y, time, pressure and width, and row 0 starts the stroke."""
    held, anchor, end, stays = table[first:], complex(table[0, 0], table[0, 1]), len(telling), 0
    for start in range(end - 1, -1, -1):
        telling[start] = False
        if start:
            here = cell_of(complex(held[start, 0], held[start, 1]), anchor, tolerance)
            before = cell_of(complex(held[start - 1, 0], held[start - 1, 1]), anchor, tolerance)
            if here == before or stays == MOST_DISTINCT:
                continue
        telling[start] = telling[end - 1] = True
        for column in range(2, 5):
            least = most = last = -1
            for i in range(start, end):
                if math.isfinite(held[i, column]):
                    telling[i] |= last < 0
                    least = i if last < 0 or held[i, column] < held[least, column] else least
                    most = i if last < 0 or held[i, column] > held[most, column] else most
                    last = i
            if last >= 0:
                telling[least] = telling[most] = telling[last] = True
        end, stays = start, stays + 1


@functools.cache
def compiled_marking() -> Callable[..., None]:
    return entry_point(mark_telling, np.empty((0, 5)), 0, 1.0, np.empty(0, bool))


class Pending:
    """It keeps the stroke's first sample too, and of a pen at rest only those that matter."""

    def __init__(self, settings: Settings) -> None:
        self._tolerance, self._keep = settings.tolerance, settings.keep
        compiled_marking()  # now, and not in the middle of a stroke
        self._bounds = np.zeros(2, np.int64)
        self._hold(np.empty((0, 5)), np.empty(0, np.int64), 0, USUAL_ROOM)

    def _hold(self, held: np.ndarray, numbers: np.ndarray, first: int, room: int) -> None:
        count, next_number = len(held), numbers[-1] + 1 if len(held) else 0
        table = np.empty((count + room, 5))
        table[:count] = held
        numbers = np.concatenate([numbers, np.arange(next_number, next_number + room)])
        kept = [table[:, k] if name in self._keep else ABSENT for k, name in enumerate(TRACKS, 2)]
        # No call comes between these, so Ctrl-C cannot.
        self.table = table
        """Rows of x, y, time, pressure and width, of which `count` are filled."""
        self.table_bytes = table.data
        self.columns = (table[:, :2], kept[0], kept[1], kept[2])
        self.numbers = numbers
        """The index in the stroke of each row, and of those to come."""
        self.count = count
        self.first = first
        """The row at which the next segment starts."""

    def bounds(self) -> np.ndarray:
        """Of the rows that are filled."""
        self._bounds[1] = self.count
        return self._bounds

    def add(self, rows: np.ndarray) -> None:
        if self.count + len(rows) > len(self.table):
            self.make_room(len(rows))
        end = self.count + len(rows)
        self.table[self.count : end] = rows
        self.count = end

    def place_of(self, sample: Any) -> int:
        """The row of the sample with this index in the stroke."""
        # Unless some were dropped in between, it is as far on from `first` as its index is.
        place = self.first + sample - self.numbers.item(self.first)
        if place < self.count and self.numbers.item(place) == sample:
            return place
        return int(self.numbers.searchsorted(sample))

    def keep(self, samples: int) -> None:
        """Forget all but the stroke's first so many samples."""
        if samples:
            self.count = self.place_of(samples - 1) + 1
        elif self.numbers[-1] == USUAL_ROOM - 1:
            self.count = self.first = 0
        else:
            self._hold(self.table[:0], self.numbers[:0], 0, USUAL_ROOM)

    def make_room(self, samples: int) -> None:
        """Let go of what is final or idle, and leave room for this many samples or more."""
        kept = np.arange(self.first, self.count)
        if len(kept) > USUAL_ROOM:
            telling = np.empty(len(kept), bool)
            compiled_marking()(self.table, self.first, self._tolerance, telling)
            kept = kept[telling]
        kept = np.concatenate([[0], kept]) if self.first else kept
        room = max(samples + len(kept), USUAL_ROOM)
        self._hold(self.table[kept], self.numbers[kept], min(self.first, 1), room)
