"""The jobs that end in one of the writers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any

from stream_seg.adapters.writers import FORMATS, WriteOptions, ready_for, writer_for
from stream_seg.cli.pipeline.job import Batch, Job
from stream_seg.cli.pipeline.summary import Summary
from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.ink.tolerance import Tolerance


@dataclass(frozen=True, kw_only=True)
class WriterJob(Job[Batch, object]):
    format: str
    options: WriteOptions

    def __post_init__(self) -> None:
        writer_for(self.format)  # a missing library is one fault, and not one for each drawing

    @property
    def binary(self) -> bool:
        return FORMATS[self.format].binary

    def render(self, batch: SegmentedBatch) -> tuple[list[object], Summary]:
        rendered = list(writer_for(self.format).render(ready_for(self.format, batch), self.options))
        if FORMATS[self.format].packs:  # packing moves the segments, so theirs are not the figures
            return rendered, Summary.of_ink(batch.ink, batch.first_stroke > 0)
        summary, options = Summary.of(batch), self.options
        if "over" in FORMATS[self.format].options and not (options.plain or options.overlay):
            summary.note_document(batch, given=options.over is not None)
        return rendered, summary

    def write(self, rendered: Iterable[object], file: IO[bytes]) -> None:
        writer_for(self.format).write(rendered, file, self.options)

    def describe(self, summary: Summary) -> str:
        packs = FORMATS[self.format].packs
        return f"{summary}: packed in {summary.sizes()}" if packs else str(summary)


@dataclass(frozen=True, kw_only=True)
class SegmentJob(WriterJob[InkBatch]):
    joins_files = True

    tolerance: str | None
    settings: dict[str, Any]
    """Those that the user chose, and those that the format asks for."""

    def prepare(self, batch: InkBatch) -> Iterable[InkBatch]:
        ink = Tolerance.parse(self.tolerance).applied(batch, self.options.size)
        return ink.cut(FORMATS[self.format].in_passages)

    def work(self, batch: InkBatch) -> tuple[list[object], Summary]:
        return self.render(segment_ink(batch, tracks=FORMATS[self.format].tracks, **self.settings))
