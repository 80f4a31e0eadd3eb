"""The jobs that end in one of the writers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np

from stream_seg.adapters.writers import FORMATS, WriteOptions, writer_for
from stream_seg.cli.job import Job
from stream_seg.cli.summary import Summary
from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.ink.drawing import Drawing, Stroke
from stream_seg.ink.results import SegmentedDrawing, SegmentedStroke
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segment_kinds import Line
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.tolerance import Tolerance

PACKED = "sseg"


@dataclass(frozen=True, kw_only=True)
class WriterJob(Job):
    """Writes batches that are segmented already."""

    format: str
    options: WriteOptions

    def __post_init__(self) -> None:
        writer_for(self.format)  # a missing library is one fault, and not one for each drawing

    @property
    def binary(self) -> bool:
        return FORMATS[self.format].binary

    def work(self, batch: Any) -> tuple[list[Any], Summary]:
        rendered = list(writer_for(self.format).render(batch, self.options))
        if self.format == PACKED:  # packing moves the segments, so theirs are not the figures
            return rendered, Summary.of_ink(batch.ink, batch.first_stroke > 0)
        return rendered, Summary.of(batch)

    def write(self, rendered: Iterable[Any], file: IO[bytes]) -> None:
        writer_for(self.format).write(rendered, file, self.options)

    def describe(self, summary: Summary) -> str:
        return f"{summary}: packed in {summary.sizes()}" if self.format == PACKED else str(summary)


@dataclass(frozen=True, kw_only=True)
class SegmentJob(WriterJob):
    tolerance: str | None
    settings: dict[str, Any]
    """Those that the user chose."""

    def __post_init__(self) -> None:
        if settings_for := getattr(writer_for(self.format), "settings_for", None):
            object.__setattr__(self, "settings", settings_for(self.settings))

    def prepare(self, batch: InkBatch) -> Iterable[InkBatch]:
        ink = Tolerance.parse(self.tolerance).applied(batch, self.options.size)
        return ink.cut(FORMATS[self.format].in_passages)

    def can_join(self, first: InkBatch, other: InkBatch) -> bool:
        if self.format == PACKED or first.partial or other.partial:  # it has one source a batch
            return False
        return first.shared.is_alike(replace(other.shared, source=first.shared.source))

    def join(self, batches: list[InkBatch]) -> InkBatch:
        return InkBatch.join(batches)

    def work(self, batch: InkBatch) -> tuple[list[Any], Summary]:
        return super().work(self._segment(batch))

    def warm_up_writer(self) -> None:
        """Compile all that follows the engine, without the engine."""
        ends = (0.0, 0.0), (9.0, 9.0)
        line = Line(0, 0, 1, *ends, None, None)
        stroke = SegmentedStroke(Stroke(np.array(ends)), [line])
        super().work(SegmentedDrawing(Drawing("", [], unit="mm"), 1, [stroke]).batch)

    def _segment(self, passage: InkBatch) -> SegmentedBatch:
        return segment_ink(passage, tracks=FORMATS[self.format].tracks, jobs=1, **self.settings)
