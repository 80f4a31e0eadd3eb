"""A recording as a live source."""

import math
import os
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from stream_seg.adapters.live.pace import Pace
from stream_seg.adapters.live.playback import Playback
from stream_seg.adapters.readers import find_recordings, iter_drawings
from stream_seg.adapters.readers.options import DEFAULTS, ReadOptions
from stream_seg.adapters.readers.source import OnDamage, refuse
from stream_seg.adapters.saved import SavedFile, find_saved, is_saved
from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.tolerance import Tolerance
from stream_seg.live.protocols import Batch, Feed
from stream_seg.live.samples import Sample

Item = TypeVar("Item")


class Replay:
    """Plays drawings one after another, each as a pen. `speed` and `rush` are those of `Pace`."""

    caught_up = False
    """A pause in a recording is never a timeout."""

    def __init__(
        self,
        drawings: Iterable[Drawing],
        speed: float = 1.0,
        tolerance: float | str | None = None,
        rush: float = 0,
    ) -> None:
        self.notes: dict[str, None] = {}
        """What the readers had to say of the drawings so far."""
        self._drawings = drawings
        self._pace = speed, rush
        self._tolerance = Tolerance.parse(tolerance)

    async def __aiter__(self) -> AsyncIterator[Batch]:
        pace = Pace(*self._pace)
        for drawing in self._drawings:
            self.notes |= dict.fromkeys(drawing.notes)
            feed = Feed(
                drawing.source,
                drawing.label,
                drawing.unit,
                y_up=drawing.y_up,
                tolerance=self._tolerance.for_drawing(drawing),
                page=drawing.page,
                background=drawing.background,
                recorded=True,
            )
            pace.next_drawing()
            for stroke in drawing.strokes:
                if not len(stroke.points):
                    continue
                times = np.full(len(stroke.points), np.nan) if stroke.time is None else stroke.time
                styled = replace(feed, style=stroke.style)
                async for samples in pace.stroke(_samples(stroke), times):
                    yield Batch(drawing.id, samples, styled)
            yield Batch(drawing.id, (), feed, last=True)


def play(
    path: str | os.PathLike[str],
    options: ReadOptions = DEFAULTS,
    on_damage: OnDamage = refuse,
    *,
    speed: float = 1.0,
    tolerance: float | str | None = None,
    rush: float = 0,
    pick: Callable[[Iterator[Any]], Iterator[Any]] = iter,
) -> Replay | Playback:
    """A source for a recording, and for packed ink or saved events what stands in for the loop.

    `pick` is given the file's drawings, and gives those to play.
    """
    if saved := _saved_in(Path(path)):
        batches = (batch for file in saved for batch in SavedFile.at(file).batches(on_damage))
        stored = chain.from_iterable(map(SegmentedDrawing.each, batches))
        return Playback(_begun(pick(stored)), speed, rush, options.y_up)
    drawings = iter_drawings(path, on_damage=on_damage, **vars(options))
    return Replay(_begun(pick(drawings)), speed, tolerance, rush)


def _saved_in(path: Path) -> list[Path]:
    """A folder's recordings come before any outputs that lie among them."""
    if not path.is_dir():
        return [path] if path.is_file() and is_saved(path) else []
    with suppress(ValueError):
        if find_recordings([path]):
            return []
    with suppress(ValueError):
        return find_saved(path)
    return []


def _begun(items: Iterator[Item]) -> Iterator[Item]:
    """So that a file which cannot be opened fails before anything starts."""
    return chain([*islice(items, 1)], items)


def _samples(stroke: Stroke) -> list[Sample]:
    """The stroke's ink, and then a pen-up at its last place."""
    x, y = stroke.points.T.tolist()
    samples = [*map(Sample, x, y, _known(stroke.time), _known(stroke.pressure))]
    if stroke.width is not None:
        samples = [replace(s, width=w) for s, w in zip(samples, _known(stroke.width), strict=True)]
    return [*samples, replace(samples[-1], down=False, pressure=None, width=None)]


def _known(values: np.ndarray | None) -> Iterable[float | None]:
    if values is None:
        return repeat(None)
    return [value if math.isfinite(value) else None for value in values.tolist()]


class AsPens:
    """Gives samples what a pen would: `seq`, a `boot` for this playing, and the stroke's brush."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._boot = secrets.randbits(31)
        self._is_down = False

    def __call__(self, pen: str, batch: Batch) -> list[Sample]:
        samples = [
            replace(sample, seq=seq, boot=self._boot)
            for seq, sample in enumerate(batch.samples, self._counts[pen])
        ]
        self._counts[pen] += len(samples)
        if not self._is_down and (style := batch.feed.style):
            first, color = samples[0], style.color
            if color is not None and style.opacity is not None:
                color += f"{round(255 * style.opacity):02x}"
            samples[0] = replace(first, color=color, width=first.width or style.width)
            if style.tool == "highlighter":
                samples[0] = replace(samples[0], tool=style.tool)
        self._is_down = samples[-1].down
        return samples
