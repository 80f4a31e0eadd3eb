"""The samples of a moving pen whose segments are not final yet."""

import math
from itertools import product
from typing import Any

import numpy as np

from stream_seg.engine.settings import TRACKS, Settings
from stream_seg.engine.tracks.fitter import ABSENT
from stream_seg.ink.rows import GRID, LONGEST_SPAN

USUAL_ROOM = 512
# A segment is final before the pen is five beyond it. So where more distinct samples than this
# wait, the earliest belong to a pen that rests at the stroke's start.
MOST_DISTINCT = 7 * LONGEST_SPAN


class Pending:
    """It keeps the stroke's first sample too, and of a pen at rest only those that matter."""

    def __init__(self, settings: Settings) -> None:
        self._tolerance, self._keep = settings.tolerance, settings.keep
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
            kept = kept[self._telling()]
        kept = np.concatenate([[0], kept]) if self.first else kept
        room = max(samples + len(kept), USUAL_ROOM)
        self._hold(self.table[kept], self.numbers[kept], min(self.first, 1), room)

    def _telling(self) -> np.ndarray:
        """Of each stay, its ends; and of each track its first, last, least and greatest value."""
        held = self.table[self.first : self.count]
        cells = np.rint((held[:, :2] - self.table[0, :2]) * (GRID / self._tolerance))
        starts = np.flatnonzero(np.r_[True, (cells[1:] != cells[:-1]).any(axis=1)])
        if len(starts) > MOST_DISTINCT:
            starts = np.r_[0, starts[-MOST_DISTINCT:]]
        sizes = np.diff(starts, append=len(held))
        telling, stays = np.zeros(len(held), bool), np.repeat(np.arange(len(starts)), sizes)
        telling[starts] = telling[starts + sizes - 1] = True
        for column in held.T[2:] if len(starts) < len(held) else ():
            values = np.where(np.isfinite(column), column, math.nan)
            known_rows = np.where(np.isfinite(column), np.arange(len(held)), math.nan)
            for keys, extreme in product((values, known_rows), (np.fmin, np.fmax)):
                found = np.flatnonzero(keys == extreme.reduceat(keys, starts)[stays])
                telling[found[np.diff(stays[found], prepend=-1) > 0]] = True
        return telling
