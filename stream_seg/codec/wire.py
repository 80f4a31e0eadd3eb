"""Packed ink in messages, while the pen moves. docs/sseg-format.md specifies them.

As in video, a *key* message stands alone, and those after it in its *run* build on it.
"""

import cmath
import io
import itertools
import random
import struct
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from stream_seg.codec.decoder import Decoder
from stream_seg.codec.encoder import NO_GRID, NO_STYLES, Encoder
from stream_seg.codec.heads import (
    NO_FRAME,
    PAPER,
    Frame,
    Head,
    read_frame,
    spell_head,
    style_fields,
)
from stream_seg.codec.packing import padded
from stream_seg.codec.strokes import MEMORY
from stream_seg.codec.values import read_exactly, read_varint, varint
from stream_seg.ink.chains import Chains
from stream_seg.ink.drawing import Style, legible
from stream_seg.ink.events import DrawingEvent, Ending, Event, Narrator, SegmentEvent
from stream_seg.ink.lattices import COARSEST_GRID
from stream_seg.ink.segment_kinds import Dot, Line, Point, Segment

RUN = 8
STATES = (None, *get_args(Ending), "eraser")
"""What a message says of its stroke: it goes on, it has ended, or it is an eraser's path."""
RUNS_KEPT = 64
"""For each pen, by a viewer: for messages that come out of order."""

_ANGLE = struct.Struct("<d")
_run_names = itertools.count(random.getrandbits(24))


class _Coders(threading.local):
    """The model does not learn on the wire, so all strokes share one coder."""

    encoder: Encoder | None = None


_coders = _Coders()


class Sender:
    """Makes one stroke's messages. Every one must be sent."""

    def __init__(
        self, heading: DrawingEvent, page: str, stroke: int, epoch: int, style: Style | None = None
    ) -> None:
        paper = {name: getattr(heading, name) for name in PAPER}
        styles = (style_fields(style),) if style else ()
        head = Head(legible(page), heading.tolerance, styles=styles, **paper)
        self._name = (epoch & 0xFFFF).to_bytes(2, "little") + varint(stroke)
        self._head, self._tolerance = spell_head(head, Head()), heading.tolerance
        self._memory, self._run, self._sent = np.zeros(1, MEMORY), b"", 0

    def message(
        self, final: Sequence[Segment], tail: Sequence[Segment], ended: Ending | None = None
    ) -> bytes:
        """With the segments that became final since the last, and the preview after those."""
        return self._message(final, tail, STATES.index(ended))

    def _message(self, final: Sequence[Segment], tail: Sequence[Segment], state: int) -> bytes:
        place, key = self._sent, b""
        if place == 0:
            self._run = (next(_run_names) & 0xFFFFFF).to_bytes(3, "little")
            key = self._key([*final, *tail])
        encoder = _coders.encoder = _coders.encoder or Encoder(learns=False)
        encoder.memory, chains = self._memory, Chains.of([final, tail] if tail else [final])
        _, size, items, *_ = encoder.write(
            chains, NO_STYLES, (0, len(chains)), self._tolerance, False, True
        )
        if size == NO_GRID:
            self._sent = 0
            raise ValueError("no grid can hold these segments")
        # A key with no segments has no index or heading for others to build on.
        self._sent = (place + 1) % RUN if place or final or tail else 0
        opening = bytes((state << 3 | place,)) + self._run + key
        return opening + padded(encoder.data.data[:size].tobytes(), items)

    def _key(self, segments: list[Segment]) -> bytes:
        index, samples = (segments[0].index, segments[-1].last or 0) if segments else (0, 0)
        key, heading = self._name + varint(index) + varint(samples), 1 + 0j
        if index:
            angle = cmath.phase(complex(*segments[0].direction(0)))
            key, heading = key + _ANGLE.pack(angle), cmath.rect(1, angle)
        self._memory = np.zeros(1, MEMORY)
        self._memory["heading"] = heading
        return key + self._head


def eraser_message(
    heading: DrawingEvent,
    page: str,
    stroke: int,
    index: int,
    points: Sequence[Point],
    width: float | None,
    epoch: int,
) -> bytes:
    """A piece of an eraser's path, over the strokes below `stroke`. `index` counts such pieces."""
    grid = COARSEST_GRID * heading.tolerance
    cells = itertools.groupby((round(x / grid) * grid, round(y / grid) * grid) for x, y in points)
    path = [cell for cell, _ in cells]
    # A piece's number stands where a stroke's count of samples does.
    lines: list[Segment] = [
        Line(k, 0, index, *ends, None, None) for k, ends in enumerate(itertools.pairwise(path))
    ]
    lines = lines or [Dot(0, 0, index, cell, cell, None, None) for cell in path]
    return Sender(heading, page, stroke, epoch, Style(width=width))._message(
        lines, (), len(STATES) - 1
    )


@dataclass
class _Stroke:
    style: Style | None
    final: dict[int, Segment] = field(default_factory=dict)
    tail: list[Segment] = field(default_factory=list)
    newest: tuple[bool, int, int] = (False, -1, 0)
    """Of the message that the tail came in: whether it ended it, its key's samples, its place."""


@dataclass
class _Run:
    waiting: dict[int, tuple[int, bytes]] = field(default_factory=dict)
    """The state and the body of each message that has come, by its place."""
    next: int = 0
    stroke: _Stroke = field(default_factory=lambda: _Stroke(None))
    frame: Frame = NO_FRAME
    memory: np.ndarray = field(default_factory=lambda: np.zeros(1, MEMORY))
    index: int = 0
    samples: int = 0


class Viewer:
    """The ink in such messages, whatever their order, and however often they come."""

    def __init__(self) -> None:
        self._decoder = Decoder(learns=False)
        self._runs: dict[str, dict[bytes, _Run]] = {}
        self._epochs: dict[bytes, int] = {}
        self._pages: dict[str, tuple[Head, dict[tuple[int, int, float], _Stroke]]] = {}

    def take(self, pen: str, message: bytes) -> None:
        """A message that is damaged raises ValueError, and costs the rest of its run."""
        if len(message) < 4 or message[0] >> 3 >= len(STATES):
            raise ValueError("packed ink: this is no message of a version that this release reads")
        runs = self._runs.setdefault(pen, {})
        run = runs.setdefault(bytes(message[1:4]), _Run())
        if len(runs) > RUNS_KEPT:
            del runs[next(iter(runs))]
        run.waiting.setdefault(message[0] % RUN, (message[0] >> 3, bytes(message[4:])))
        try:
            while run.next in run.waiting:
                self._read(pen, run, *run.waiting[run.next])
        except (ValueError, EOFError, RecursionError) as error:
            run.next = RUN
            raise ValueError(f"packed ink: a message is damaged: {error}") from None

    def _read(self, pen: str, run: _Run, state: int, body: bytes) -> None:
        if run.next == 0:
            body = self._read_key(pen, run, STATES[state] == "eraser", io.BytesIO(body))
        decoder, stroke = self._decoder, run.stroke
        decoder.memory = run.memory
        decoder.read(run.frame._replace(data=body, size=len(body)))
        final, tail = [*decoder.take(decoder.counts)[0].segments(), [], []][:2]
        placed = [
            replace(piece, index=index, smooth=piece.smooth and index > 0)
            for index, piece in enumerate(final + tail, run.index)
        ]
        stroke.final |= {piece.index: piece for piece in placed[: len(final)]}
        if (order := (state > 0, run.samples, run.next)) > stroke.newest:
            stroke.newest, stroke.tail = order, placed[len(final) :]
        run.index, run.next = run.index + len(final), run.next + 1

    def _read_key(self, pen: str, run: _Run, erases: bool, key: io.BytesIO) -> bytes:
        epoch = self._epochs.setdefault(read_exactly(key, 2), len(self._epochs))
        number, run.index, run.samples = read_varint(key), read_varint(key), read_varint(key)
        angle = _ANGLE.unpack(read_exactly(key, 8))[0] if run.index else 0.0
        if not abs(angle) < 4:
            raise ValueError("its heading is no angle")
        run.memory["heading"], run.frame = cmath.rect(1, angle), read_frame(key.read(), NO_FRAME, 1)
        head, style = run.frame.head, next(iter(run.frame.styles), None)
        if erases:
            tool: Any = "eraser"
            style = Style(head.background or "#ffffff", width=(style or Style()).width, tool=tool)
        id = f"{pen}:{head.id}" if head.id else pen
        strokes = self._pages[id][1] if id in self._pages else {}
        self._pages[id] = head, strokes
        run.stroke = strokes.setdefault(
            (epoch, number, run.samples if erases else np.inf), _Stroke(style)
        )
        return run.frame.data

    @property
    def drawings(self) -> list[Event]:
        """Each is a `drawing` event with `strokes`, which are lists of `segment` events.

        A stroke with a hole is two. An eraser's path is a stroke in the colour of the paper.
        """
        drawings = []
        for id, (head, strokes) in self._pages.items():
            heading = Narrator(id).heading(
                source="", label=None, tolerance=head.tolerance, release=None, **head.paper()
            )
            parts = [part for key in sorted(strokes) for part in _parts(id, key[1], strokes[key])]
            drawings.append(heading.to_dict() | {"strokes": parts})
        return drawings


def _parts(id: str, number: int, stroke: _Stroke) -> list[list[Event]]:
    known = {piece.index: piece for piece in stroke.tail} | stroke.final
    parts: list[list[Event]] = []
    for index in sorted(known):
        piece = known[index]
        if index - 1 not in known:
            piece, parts = replace(piece, style=stroke.style), [*parts, []]
        parts[-1].append(SegmentEvent(id, number, piece).to_dict())
    return parts
