"""A stroke that is being drawn: rows of ink in, segments and at last a shape out."""

import math
from collections import deque
from typing import Any
from zlib import crc32

import msgspec
import numpy as np

from stream_seg.engine.streaming import Segmenter
from stream_seg.ink.segment_kinds import Dot, Ends, Line, Segment
from stream_seg.live.records import Terms, Tip
from stream_seg.shapes import Shape, ShapeTracker

SPARES = 64
TRACE_EVERY = 32
"""Batches. The shape is not needed until the pen lifts, and a call costs more than its samples."""

_encode = msgspec.msgpack.Encoder().encode


class Spares:
    """A segmenter is large and slow to make, so a stroke that ends leaves its own for the next."""

    def __init__(self) -> None:
        self._idle: deque[tuple[dict[str, Any], Segmenter]] = deque(maxlen=SPARES)

    def take(self, settings: dict[str, Any]) -> Segmenter:
        if self._idle and self._idle[-1][0] == settings:
            return self._idle.pop()[1]
        return Segmenter(**settings)

    def leave(self, settings: dict[str, Any], segmenter: Segmenter) -> None:
        self._idle.append((settings, segmenter))


class OpenStroke:
    """Its ink is rows of `COLUMNS`, in the unit of the events."""

    def __init__(self, terms: Terms, spares: Spares) -> None:
        self.terms = terms
        self.samples = 0
        self.tip: Tip | None = None
        self._spares = spares
        self._segmenter = spares.take(terms.settings)
        self._shapes = ShapeTracker()
        self._untraced: list[np.ndarray] = []
        self._origin: Tip | None = None
        self._readings_at_origin: list[float] = []
        self._second_width = math.inf if terms.feed.style and not terms.feed.recorded else 0
        """The first sample to state a width, after the one that states the brush's."""

    def draw(self, ink: np.ndarray) -> list[Segment]:
        """The segments that became final. A bad sample raises ValueError, and none is taken."""
        segments = self._segmenter.extend_rows(ink)
        self._note(ink)
        return segments and self._final(segments)

    def _note(self, ink: np.ndarray) -> None:
        if self.tip is None and self._second_width == math.inf:
            stated = self.samples + np.flatnonzero(ink[:, 4] >= 0)
            self._second_width = min(stated[stated > 0], default=math.inf)
        self.samples += len(ink)
        self._untraced.append(ink)
        if len(self._untraced) >= TRACE_EVERY or len(ink) > TRACE_EVERY:
            self._trace()

    def _trace(self) -> None:
        if self._untraced:
            self._shapes.extend(np.concatenate(self._untraced)[:, :2].copy())
            self._untraced.clear()

    def preview(self) -> list[Segment]:
        return self._placed(self._segmenter.preview())

    def finish(self) -> tuple[list[Segment], Shape | None]:
        segments = self._final(self._segmenter.pen_up())
        self._spares.leave(self.terms.settings, self._segmenter)
        self._trace()
        return segments, self._shapes.pen_up()

    def resume(self, ink: np.ndarray, tip: Tip | None) -> tuple[list[Segment], list[Segment]]:
        """Take a journalled stroke, told up to `tip`. Returns its segments before and beyond that.

        What was told stands. If this engine does not arrive at the same last segment, it starts
        afresh at the next sample, and its chain is grafted on.
        """
        if tip is None:
            return [], self.draw(ink)
        self._note(ink)
        self.tip = tip
        segments = self._run_from(tip.origin, ink)
        told = [segment for segment in segments if segment.index < tip.segments]
        if told and _checksum(told[-1]) == tip.check:
            return told, segments[len(told) :]
        self._segmenter.pen_up()
        self.tip = tip
        return [], self._run_from(Tip(tip.segments, tip.last, tip.end), ink)

    def _run_from(self, origin: Tip | None, ink: np.ndarray) -> list[Segment]:
        self._origin = origin
        if origin is not None:
            self._readings_at_origin = ink[origin.last, 2:].tolist()
            ink = ink[origin.last + 1 :]
        return self._final(self._segmenter.extend_rows(ink))

    def _final(self, segments: list[Segment]) -> list[Segment]:
        if segments:
            segments = self._placed(segments)
            last = segments[-1]
            assert last.last is not None
            self.tip = Tip(last.index + 1, last.last, last.end, _checksum(last), self._origin)
        return segments

    def _placed(self, segments: list[Segment]) -> list[Segment]:
        """The engine's segments as the stroke's."""
        if self._origin is not None:
            return self._grafted(segments, self._origin)
        if segments and segments[0].index == 0 and (segments[0].last or 0) < self._second_width:
            segments[0] = msgspec.structs.replace(segments[0], widths=())
        return segments

    def _grafted(self, segments: list[Segment], origin: Tip) -> list[Segment]:
        chain: list[Segment] = []
        for segment in segments:
            assert segment.first is not None and segment.last is not None
            first, last = segment.first + origin.last + 1, segment.last + origin.last + 1
            if isinstance(segment, Dot):
                return [self._link(origin, segment, last, -1)]
            if segment.index == 0:
                chain.append(self._link(origin, segment, first, 0))
            index = segment.index + origin.segments + 1
            chain.append(msgspec.structs.replace(segment, index=index, first=first, last=last))
        return chain

    def _link(self, origin: Tip, to: Segment, last: int, side: int) -> Line:
        """Its ends are within the tolerance of their samples, so all of it is of the ink."""
        time, pressure, width = (None if math.isnan(v) else v for v in self._readings_at_origin)

        def ends(near: float | None, far: Ends | None) -> Ends | None:
            return far and (near, far[side])

        widths = ((0.0, width), (1.0, to.widths[side][1])) if width and to.widths else ()
        readings = ends(time, to.time), ends(pressure, to.pressure)
        place = origin.segments, origin.last, last
        return Line(*place, origin.end, to.start, *readings, widths=widths)


def _checksum(segment: Segment) -> int:
    return crc32(_encode(segment))
