"""The jobs of `stream-seg figures` and `stream-seg compare`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, ClassVar

from stream_seg.adapters.writers import FORMATS, reports
from stream_seg.cli.pipeline.job import Job
from stream_seg.cli.pipeline.summary import Summary, counted
from stream_seg.copies.comparing import Model, comparisons_of
from stream_seg.copies.comparison import Comparison
from stream_seg.figures.drawings import figures_of
from stream_seg.figures.found import Figures
from stream_seg.ink.samples import InkBatch

KINDS = "line", "arc", "circle", "ellipse", "triangle", "quadrilateral", "polygon"
CROWDED = "figures lie so thick in a drawing that each was related to only a few of its neighbours"
# Shares are added up in whole numbers of this many parts.
PARTS = 10**6


@dataclass(frozen=True, kw_only=True)
class _ReportJob(Job[InkBatch, object]):
    joins_files = True
    columns: ClassVar[tuple[str, ...]]

    format: str

    @property
    def binary(self) -> bool:
        return FORMATS[self.format].binary

    def write(self, rendered: Iterable[object], file: IO[bytes]) -> None:
        reports.write(rendered, file, self.format, self.columns)


@dataclass(frozen=True, kw_only=True)
class FiguresJob(_ReportJob):
    columns = Figures.columns

    relations: bool
    writing: bool

    def work(self, batch: InkBatch) -> tuple[list[object], Summary]:
        found, summary = figures_of(batch, self.relations, self.writing), Summary.of_ink(batch)
        summary.counts.update(f"{figure.shape.kind} figure" for each in found for figure in each)
        for each in found:
            summary.counts["relation"] += len(each.relations)
            summary.counts["writing"] += round(PARTS * each.writing)
            summary.counts["unexplained"] += round(PARTS * each.unexplained)
            if not each.complete:
                summary.notes.setdefault(CROWDED, {})[each.drawing.source] = None
        return list(reports.render(found, self.format)), summary

    def describe(self, summary: Summary) -> str:
        kinds = {kind: count for kind in KINDS if (count := summary.counts[f"{kind} figure"])}
        line = f"{summary}: {counted(sum(kinds.values()), 'figure')}"
        if kinds:
            line += f" ({', '.join(counted(count, kind) for kind, count in kinds.items())})"
        line += f", {counted(summary.counts['relation'], 'relation')}" * self.relations
        writing, unexplained = _mean(summary, "writing"), _mean(summary, "unexplained")
        line += f"; {writing:.1%} of the ink was taken for writing"
        return f"{line}, {unexplained:.1%} is unexplained"


@dataclass(frozen=True, kw_only=True)
class CompareJob(_ReportJob):
    columns = Comparison.columns

    model: Model

    def work(self, batch: InkBatch) -> tuple[list[object], Summary]:
        compared, summary = comparisons_of(self.model, batch), Summary.of_ink(batch)
        summary.counts["score"] = sum(round(PARTS * each.score) for each in compared)
        return list(reports.render(compared, self.format)), summary

    def describe(self, summary: Summary) -> str:
        parts = counted(sum(shape is not None for shape in self.model.tracing.shapes), "part")
        return f"{summary}: mean score {_mean(summary, 'score'):.3f}, against a model of {parts}"


def _mean(summary: Summary, share: str) -> float:
    return summary.counts[share] / PARTS / max(summary.counts["drawing"], 1)
