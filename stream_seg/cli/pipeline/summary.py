"""What a run came to, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stream_seg.ink.chains import KIND_NAMES
from stream_seg.ink.drawing import Drawing, Place
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch

MOST_NOTES_SHOWN = 20


class Miss(NamedTuple):
    """How far a sample is from its segment. Drawings differ, so the share comes first."""

    share_of_tolerance: float = 0.0
    distance: float = 0.0
    unit: str = ""


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    """By a singular noun. A job may add its own."""
    worst: Miss = field(default_factory=Miss)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: dict[str, dict[str, None]] = field(default_factory=dict)
    """The sources that each is about, in order."""

    @classmethod
    def of_ink(cls, ink: InkBatch, continued: bool = False) -> "Summary":
        drawings = 0 if continued else len(ink.ids)
        return cls(Counter(drawing=drawings, stroke=len(ink.bounds) - 1, sample=len(ink.points)))

    @classmethod
    def of(cls, batch: SegmentedBatch) -> "Summary":
        summary, chains = cls.of_ink(batch.ink, batch.first_stroke > 0), batch.chains
        kinds = np.bincount(chains.rows["kind"], minlength=len(KIND_NAMES)).tolist()
        summary.counts.update(dict(zip(KIND_NAMES, kinds, strict=True)))
        first_points = np.count_nonzero(np.diff(chains.bounds))
        summary.counts["number"] = int(chains.numbers.sum() + 2 * first_points)
        summary.worst = Miss(*batch.worst_error(), batch.shared.unit or "units")
        return summary

    def take_notes(self, shared: Drawing, drawings: int = 1) -> None:
        """Of what a reader left out or assumed in each of these drawings."""
        self.left_out.update({noun: count * drawings for noun, count in shared.left_out.items()})
        for note in shared.notes:
            self.notes.setdefault(note, {})[shared.source] = None

    def note_document(self, batch: SegmentedBatch, given: bool) -> None:
        """For an output that shows the document under the ink, where that is at hand."""
        shared, name = batch.shared, (batch.shared.place or Place()).document
        if name and (given or batch.sampled):
            self.left_out["background"] -= shared.left_out.get("background", 0) * len(batch.ids)
        elif name:
            self.notes[f"to show its document, {name!r}, give that with --over"] = {
                shared.source: None
            }

    def add(self, other: "Summary") -> None:
        self.counts.update(other.counts)
        self.left_out.update(other.left_out)
        self.worst = max(self.worst, other.worst)
        for note, sources in other.notes.items():
            self.notes.setdefault(note, {}).update(sources)

    def remarks(self) -> Iterator[str]:
        """The lines that go before the last."""
        for note, (first, *others) in list(self.notes.items())[:MOST_NOTES_SHOWN]:
            more = f" and {counted(len(others), 'other file')}" if others else ""
            yield f"{first}{more}: {note}"
        if (unshown := len(self.notes) - MOST_NOTES_SHOWN) > 0:
            yield f"and {counted(unshown, 'more note')}"
        if left_out := +self.left_out:
            yield "left out: " + ", ".join(counted(n, noun) for noun, n in left_out.items())

    def __str__(self) -> str:
        counts, worst = self.counts, self.worst
        nouns = ("drawing", "stroke", "sample")[: 3 if counts["sample"] else 2]
        line = ", ".join(counted(counts[noun], noun) for noun in nouns)
        if kinds := {kind: counts[kind] for kind in KIND_NAMES if counts[kind]}:
            line += f": {counted(sum(kinds.values()), 'segment')} "
            line += f"({', '.join(counted(count, kind) for kind, count in kinds.items())})"
        if kinds and counts["sample"]:
            line += (
                f", which take {counts['number'] / (2 * counts['sample']):.1%} as many numbers as "
                f"the samples; largest error {worst.distance:.4g} {worst.unit} "
                f"({worst.share_of_tolerance:.1%} of the tolerance)"
            )
        return line

    def sizes(self) -> str:
        written, read = self.counts["byte written"], self.counts["byte read"]
        return counted(written, "byte") + (
            f", {written / read:.1%} of the {read:,} read" if read else ""
        )


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith(("s", "x", "sh", "ch")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"
