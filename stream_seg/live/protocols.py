"""What the loop asks of sources and sinks."""

from collections.abc import AsyncIterable, Awaitable, Callable, Sequence
from enum import IntEnum
from typing import Literal, Protocol

import msgspec

from stream_seg.ink.drawing import Style
from stream_seg.ink.events import Event
from stream_seg.live.samples import Sample


class Feed(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a source knows about a pen's ink. A change takes effect at the pen's next stroke."""

    source: str = ""
    label: str | None = None
    unit: Literal["mm"] | None = None
    """The unit of the samples as given."""
    resolution: float | None = None
    """Units per millimetre, for samples that are not in millimetres yet."""
    y_up: bool = False
    tolerance: float | None = None
    """In the unit of the events, as are `style` and `page`. It takes the place of the loop's."""
    style: Style | None = None
    page: tuple[float, float] | None = None
    background: str | None = None
    recorded: bool = False
    """The strokes are known already: no pause ends one, and only `style` gives one a brush."""

    @property
    def unit_of_events(self) -> Literal["mm"] | None:
        return "mm" if self.resolution else self.unit


class Doubt(IntEnum):
    """How likely it is that samples are missing from a place in a source's stream."""

    NONE = 0
    SOME = 1
    """A stroke goes on unless its pen leaps."""
    GRAVE = 2
    """A stroke goes on only if `seq` or `t` shows that nothing is missing."""


class Receipt(Protocol):
    """For a source whose sender keeps each message until it is acknowledged."""

    def acknowledge(self) -> None:
        """Called when the batch is durable or, without a journal, segmented."""


class Batch(msgspec.Struct):
    """The next samples of one pen."""

    pen: str
    samples: Sequence[Sample]
    feed: Feed = Feed()
    last: bool = False
    """The pen has gone: its stroke is finished, and its name may start afresh."""
    problem: str | None = None
    """What the source had to leave out. The loop reports and counts it."""
    receipt: Receipt | None = None
    gap: bool = False
    """Ink was lost before these samples, so an open stroke is not joined to them."""
    may_repeat: bool = False
    """These samples are one message, which may have come before."""
    doubt: Doubt = Doubt.NONE
    """Of what lies between these samples and the pen's next."""


class Break(msgspec.Struct):
    """A place in a source's stream at which any pen may have lost samples."""

    doubt: Doubt
    loss: str | None = None
    """Why ink is thought to be lost. The loop reports and counts it."""


Source = AsyncIterable[Batch | Sample | Break]
"""Bare samples belong to a pen called "pen".

A source may have an attribute `caught_up`. While that is false, silence is not counted.
"""

Sink = Callable[[list[Event]], Awaitable[None]]
"""Takes some events, and returns when they are safely handed on."""
