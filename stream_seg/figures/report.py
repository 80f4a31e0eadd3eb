"""What is said of one drawing, as events, rows of a table or a picture."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from stream_seg.ink.drawing import Drawing, Stroke, Style, legible
from stream_seg.ink.events import Event, Narrator
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch

INK_COLOR = "#a8a8a8"
# A coloured line is this share of the drawing wide or, if that is less, of a middling such line.
WIDTH_PER_DRAWING, WIDTH_PER_LINE = 0.003, 0.04

Overlay = tuple[np.ndarray, str, float]
"""Complex places, the colour of the line through them, and its width in usual widths."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Report(ABC):
    columns: ClassVar[tuple[str, ...]]

    _ink: InkBatch
    _number: int

    @property
    def drawing(self) -> Drawing:
        return self._ink.drawing(self._number)

    @property
    def sources(self) -> list[str]:
        """The files that it was made from."""
        return [self.drawing.source]

    @abstractmethod
    def events(self) -> Iterator[Event]: ...

    @abstractmethod
    def rows(self) -> Iterator[Event]:
        """The cells of the table, by column."""

    @abstractmethod
    def _overlays(self) -> Iterable[Overlay]: ...

    def _heading(self) -> Event:
        ink, shared = self._ink, self._ink.shared
        heading = Narrator(legible(ink.ids[self._number])).heading(
            source=ink.sources[self._number] if ink.sources else shared.source,
            label=ink.labels[self._number],
            tolerance=0.0,
            unit=shared.unit,
            y_up=shared.y_up,
            page=shared.page,
        )
        return heading.to_dict() | {"tolerance": None}  # nothing here depends on one

    def picture(self) -> SegmentedDrawing:
        """What was found, in colour over the ink in grey."""
        drawing = self.drawing
        ink = [stroke.points for stroke in drawing.strokes]
        lines = [(np.c_[z.real, z.imag], color, factor) for z, color, factor in self._overlays()]
        if not lines:
            grey = [Stroke(points, style=Style(INK_COLOR)) for points in ink]
            return replace(drawing, strokes=grey, background=None).segment()
        sizes = [np.hypot(*np.ptp(points, axis=0)) for points, *_ in lines if len(points) > 1]
        whole = np.hypot(*np.ptp(np.vstack([*ink, *(points for points, *_ in lines)]), axis=0))
        width = float(min(WIDTH_PER_DRAWING * whole, WIDTH_PER_LINE * np.median(sizes)))
        strokes = [
            Stroke(points, style=Style(color, width=width * factor))
            for points, color, factor in [*((points, INK_COLOR, 0.7) for points in ink), *lines]
        ]
        return replace(drawing, strokes=strokes, background=None).segment(width / 8)

    def save(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Write events, a table or a picture, by the path's extension."""
        import stream_seg

        stream_seg.save_report(self, path, format)

    def _repr_svg_(self) -> str:
        """How Jupyter shows it."""
        return self.picture()._repr_svg_()
