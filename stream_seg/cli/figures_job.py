"""The job of `stream-seg figures`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

from stream_seg.adapters.writers import FORMATS, figures
from stream_seg.cli.pipeline.job import Job
from stream_seg.cli.pipeline.summary import Summary, counted
from stream_seg.figures.drawings import figures_of
from stream_seg.ink.samples import InkBatch

KINDS = "line", "arc", "circle", "ellipse", "triangle", "quadrilateral"
CROWDED = "figures lie so thick in a drawing that each was related to only a few of its neighbours"


@dataclass(frozen=True, kw_only=True)
class FiguresJob(Job[InkBatch, object]):
    format: str
    relations: bool

    @property
    def binary(self) -> bool:
        return FORMATS[self.format].binary

    def work(self, batch: InkBatch) -> tuple[list[object], Summary]:
        found, summary = figures_of(batch, self.relations), Summary.of_ink(batch)
        summary.counts.update(f"{figure.shape.kind} figure" for each in found for figure in each)
        summary.counts["relation"] = sum(len(each.relations) for each in found)
        if not all(each.complete for each in found):
            summary.notes[CROWDED] = {batch.shared.source: None}
        return list(figures.render(found, self.format)), summary

    def write(self, rendered: Iterable[object], file: IO[bytes]) -> None:
        figures.write(rendered, file, self.format)

    def describe(self, summary: Summary) -> str:
        kinds = {kind: count for kind in KINDS if (count := summary.counts[f"{kind} figure"])}
        line = f"{summary}: {counted(sum(kinds.values()), 'figure')}"
        if kinds:
            line += f" ({', '.join(counted(count, kind) for kind, count in kinds.items())})"
        return line + f", {counted(summary.counts['relation'], 'relation')}" * self.relations
