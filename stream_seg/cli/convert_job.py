"""The job of `stream-seg convert`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from stream_seg.adapters.saved import SavedFile, find_saved
from stream_seg.adapters.writers import FORMATS
from stream_seg.cli.pipeline.summary import Summary
from stream_seg.cli.segment_job import WriterJob
from stream_seg.ink.segmented import SegmentedBatch


@dataclass(frozen=True, kw_only=True)
class ConvertJob(WriterJob[SegmentedBatch]):
    def find(self, folder: str) -> Iterable[Path]:
        return find_saved(folder)

    def parts(self, path: str) -> Iterable[SavedFile]:
        return [SavedFile.at(path, FORMATS[self.format].in_passages)]

    def prepare(self, batch: SegmentedBatch) -> Iterable[SegmentedBatch]:
        if self.reading.y_up is None:
            return [batch]
        shared = replace(batch.shared, y_up=self.reading.y_up)
        return [replace(batch, ink=replace(batch.ink, shared=shared))]

    def work(self, batch: SegmentedBatch) -> tuple[list[object], Summary]:
        return self.render(batch)
