"""The job of `stream-seg convert`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from stream_seg.adapters.saved import SavedFile, find_saved, unpack
from stream_seg.adapters.writers import FORMATS
from stream_seg.cli.segment_job import WriterJob
from stream_seg.ink.segmented import SegmentedBatch

A_LINE = b"""
{"event":"drawing","drawing":"","version":1,"source":"","label":null,"tolerance":1,"unit":"mm","y_up":false}
{"event":"segment","drawing":"","stroke":0,"index":0,"kind":"line","first":0,"last":1,"start":[0,0],"end":[9,9]}
"""


@dataclass(frozen=True, kw_only=True)
class ConvertJob(WriterJob):
    def find(self, folder: str) -> Iterable[Path]:
        return find_saved(folder)

    def parts(self, path: str) -> Iterable[SavedFile]:
        return [SavedFile.at(path, FORMATS[self.format].in_passages)]

    def prepare(self, batch: SegmentedBatch) -> Iterable[SegmentedBatch]:
        if self.reading.y_up is None:
            return [batch]
        shared = replace(batch.shared, y_up=self.reading.y_up)
        return [replace(batch, ink=replace(batch.ink, shared=shared))]

    def warm_up(self) -> None:
        for drawing in unpack(A_LINE):
            self.work(drawing.batch)
