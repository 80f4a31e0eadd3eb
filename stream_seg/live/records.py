"""What the loop stores of a pen, and what it asks of the journal that stores it.

Journals outlive releases. So a field is only ever added, at the end, and with a default that
is right for the records that lack it.
"""

import struct
from collections.abc import Iterable
from math import nan
from typing import Any, Protocol

import msgspec
import numpy as np

from stream_seg.ink.events import Event
from stream_seg.ink.segment_kinds import Point
from stream_seg.live.protocols import Feed
from stream_seg.live.samples import Sample

COLUMNS = ("x", "y", "t", "pressure", "width")
"""A row of ink: little-endian doubles, NaN where the sample has none."""

_ROW = np.dtype(("<f8", len(COLUMNS)))
_pack_row = struct.Struct(f"<{len(COLUMNS)}d").pack


def rows_of(samples: Iterable[Sample]) -> np.ndarray:
    rows = [
        _pack_row(
            s.x,
            s.y,
            nan if s.t is None else s.t,
            nan if s.pressure is None else s.pressure,
            nan if s.width is None else s.width,
        )
        for s in samples
    ]
    return np.frombuffer(b"".join(rows), _ROW)


class Terms(msgspec.Struct, frozen=True):
    """All that a stroke's events depend on, other than its samples."""

    feed: Feed
    settings: dict[str, Any]
    """The keywords for `Segmenter`, the tolerance among them."""


class Tip(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where the segments told of an open stroke stop."""

    segments: int
    last: int
    end: Point
    check: int | None = None
    """A checksum of the last of them."""
    origin: "Tip | None" = None
    """The tip at which the engine took the stroke over from another, if it did."""


class Step(msgspec.Struct, array_like=True, gc=False):
    """A pen's state, and what it has gained since its last step."""

    stroke: int
    """The number of the open stroke, or else of the next."""
    terms: Terms | None
    """Present in the step that opens the stroke."""
    ink: bytes
    tip: Tip | None
    # These are the `Sequencer`'s.
    seen: bytes
    expected: int | None
    highest: int
    repeats: list[Any]
    """Samples, which come back as their fields: no check may keep a journal from opening."""
    left_off: int | None = None
    boot: int | None = None
    clock: tuple[float, float] | None = None
    columns: int = 4
    """How many of `COLUMNS` the ink has."""


class Journal(Protocol):
    """Durable memory, from which a new loop goes on where the last one stopped.

    Events are stored by the round, a number that rises.
    """

    epoch: str
    rolled_back: bool
    """It had lost its latest commits when it was opened, and so has a new epoch."""
    last_round: int

    @property
    def is_full(self) -> bool:
        """As many events wait in it as may."""

    def active_pens(self) -> Iterable[str]:
        """The pens that had not been put to rest."""

    def recall(self, pen: str) -> list[Step]:
        """What is kept about a pen, oldest first; nothing for a new one."""

    def waiting(self, after: int, upto: int) -> tuple[int, list[Event]]:
        """The first events of these rounds, and the last round that they cover."""

    def due_pens(self) -> Iterable[str]:
        """The pens for which the next commit should bring a summary."""

    def delivered(self, upto: int) -> None:
        """Every sink has the events of these rounds, so the next commit may erase them."""

    def commit(
        self, steps: dict[str, Step], summaries: dict[str, Step], round: int, events: list[Event]
    ) -> None:
        """Make all this durable at once.

        A summary stands for all of a pen's steps so far, but for the ink of its open stroke.
        """
