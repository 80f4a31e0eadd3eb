"""What the loop stores of a pen, and what it asks of the journal that stores it.

Journals outlive releases. So a field is only ever added, at the end, and with a default that
is right for the records that lack it.
"""

import asyncio
import struct
from collections.abc import Iterable, Sequence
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
ROW_BYTES = 8 * len(COLUMNS)

_ROW: np.dtype[Any] = np.dtype(("<f8", len(COLUMNS)))
_pack_row = struct.Struct(f"<{len(COLUMNS)}d").pack


def ink_of(samples: Iterable[Sample]) -> bytes:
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
    return b"".join(rows)


class Terms(msgspec.Struct, frozen=True):
    """All that a stroke's events depend on, other than its samples."""

    feed: Feed
    settings: dict[str, Any]
    """The keywords for `Segmenter`, the tolerance among them."""
    erases: bool = False
    """It is an eraser's path, and no stroke."""

    @property
    def eraser_width(self) -> float | None:
        return (self.feed.style.width or None) if self.feed.style else None


class Mark(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A finished stroke or eraser's path, for a store."""

    pen: str
    page: str | None
    terms: Terms
    ink: bytes
    """As the samples gave it."""


def drawing_id(pen: str, page: str | None) -> str:
    return pen if page is None else f"{pen}:{page}"


def scaled(ink: bytes | bytearray, feed: Feed) -> np.ndarray:
    """Rows of `COLUMNS` in the unit of the events."""
    rows, per_mm = np.frombuffer(ink, _ROW), feed.resolution
    return rows / (per_mm, per_mm, 1, 1, per_mm) if per_mm else rows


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
    """How many strokes and erasers' paths the pen has ended, on all its pages."""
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
    page: str | None = None
    number: int | None = None
    """Of the open stroke, or else the next, on that page; None if it is `stroke`."""
    pages: dict[str, int] | None = None
    """The same for the pages that it has left; None if they are as they were."""
    erasers: int = 0
    """How many `eraser` events it has told."""
    early: list[tuple[float, list[Any], Feed]] = []
    """The `Lobby`'s: each message's place, samples and feed."""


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
        self,
        steps: dict[str, Step],
        summaries: dict[str, Step],
        round: int,
        events: list[Event],
        marks: Sequence[Mark] = (),
    ) -> None:
        """Make all this durable at once.

        A summary stands for all of a pen's steps so far, but for the ink of its open stroke.
        """


class Store(Protocol):
    async def follow(self, intake: asyncio.Future[None]) -> None:
        """Take the marks out of the journal, until the intake is done and none is left."""
