"""From packed files to batches of drawings."""

from collections.abc import Iterator
from operator import attrgetter
from typing import IO

import numpy as np

from stream_seg.codec.decoder import Decoder
from stream_seg.codec.frames import DRAWING_GOES_ON, FILE_ENDS, damage, read_frames
from stream_seg.codec.heads import NO_FRAME, PAPER, SETTINGS, Frame, Head, read_frame
from stream_seg.codec.strokes import USUAL_ITEMS
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch, Stored

_common = attrgetter(*PAPER, *SETTINGS, "place")


class _Gathered:
    """The drawings of the next batch."""

    def __init__(self, source: str) -> None:
        self.decoder, self._source = Decoder(), source
        self.heads: list[Head] = []
        self.first_stroke = 0
        self._firsts: list[int] = []
        self._remarks: dict[int, Stored] = {}
        self._sound = 0, self.decoder.counts

    def add(self, frame: Frame, opens: bool, is_sound: bool) -> None:
        """The drawings up to a frame that `is_sound` are kept, whatever comes after it."""
        first = self.decoder.counts[0]
        self.decoder.read(frame)
        if opens or not self.heads:
            self.first_stroke *= not opens
            self.heads.append(frame.head)
            self._firsts.append(first)
        for at, stored in frame.remarks.items():
            if 0 <= at < self.decoder.counts[0] - first:
                self._remarks[first + at] = stored
        if is_sound:
            self._sound = len(self.heads), self.decoder.counts

    def batches(self) -> Iterator[SegmentedBatch]:
        """One of what is sound, if anything is; and it starts afresh."""
        (count, counts), plain = self._sound, Stored()
        if not count:
            return
        heads, firsts = self.heads[:count], [*self._firsts[:count], counts[0]]
        chains, styles = self.decoder.take(counts)
        ink = InkBatch(
            Drawing("", [], self._source, **heads[0].paper()),
            [head.id for head in heads],
            [head.label for head in heads],
            np.array(firsts),
            np.zeros(len(chains.bounds), np.int64),
            np.empty((0, 2)),
            styles=styles,
            tolerances=np.array([head.tolerance for head in heads]),
            first_stroke=self.first_stroke,
        )
        settings = {name: v for name in SETTINGS if (v := getattr(heads[0], name)) is not None}
        stored = [self._remarks.get(at, plain) for at in range(len(chains))]
        self.first_stroke += firsts[-1] - firsts[-2]
        self.heads, self._firsts, self._remarks, self._sound = [], [], {}, (0, (0, 0, 0))
        yield SegmentedBatch(ink, chains, settings or None, None, stored)


def packed_batches(stream: IO[bytes], source: str, in_passages: bool) -> Iterator[SegmentedBatch]:
    """Small drawings come together. A long one comes whole, unless passages will do."""
    gathered = _Gathered(source)
    try:
        for at, frame, opens_file, opens, ends in _frames(stream):
            is_full = sum(gathered.decoder.counts) >= USUAL_ITEMS
            if opens and gathered.heads:
                differs = _common(gathered.heads[0]) != _common(frame.head)
                is_full = is_full or differs or gathered.first_stroke > 0
            if is_full and (opens or in_passages):
                yield from gathered.batches()
            if opens_file and at:
                gathered.decoder.restart()
            try:
                gathered.add(frame, opens, ends or in_passages)
            except ValueError as error:
                raise damage(error, at) from None
    except ValueError as error:
        yield from gathered.batches()
        raise ValueError(f"{source}: {error}") from None
    yield from gathered.batches()


def _frames(stream: IO[bytes]) -> Iterator[tuple[int, Frame, bool, bool, bool]]:
    """Where each starts; itself; whether it opens a file, or a drawing; and whether it ends one."""
    last: Frame | None = None
    before, version, ended = NO_FRAME, 1, True
    for at, new_version, body, ending in read_frames(stream):
        if new_version:
            before, version = NO_FRAME, new_version
        if ended and not body and ending == FILE_ENDS:
            continue
        try:
            frame = before = read_frame(body, before, version)
            if not (ended or (last and frame.head.is_of(last.head))):
                raise ValueError("a head has a field that it may not have")
        except (EOFError, ValueError, RecursionError) as error:
            raise damage(error, at) from None
        # Drawings that meet where files are joined are one, if their heads are the same.
        opens = ended and not (new_version and last and frame.head.is_of(last.head))
        last, ended = frame, ending != DRAWING_GOES_ON
        yield at, frame, bool(new_version), opens, ended
