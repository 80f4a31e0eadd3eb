"""What a run came to, in one line."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from stream_seg.results import SegmentedDrawing

KINDS = ("dot", "line", "arc", "conic")


class Miss(NamedTuple):
    """How far a sample is from its segment. Drawings differ, so the share comes first."""

    share_of_tolerance: float = 0.0
    distance: float = 0.0
    unit: str = ""


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    worst: Miss = field(default_factory=Miss)

    def count(self, drawing: SegmentedDrawing) -> None:
        strokes = drawing.strokes
        self.counts.update(piece.kind for stroke in strokes for piece in stroke.segments)
        self.counts["drawing"] += drawing.first_stroke == 0
        self.counts["stroke"] += len(strokes)
        self.counts["sample"] += sum(len(stroke.ink.points) for stroke in strokes)
        self.counts["number"] += sum(stroke.numbers for stroke in strokes)
        distance = max((float(s.errors[:, 0].max()) for s in strokes if s.segments), default=0.0)
        miss = Miss(distance / drawing.tolerance, distance, drawing.drawing.unit or "units")
        self.worst = max(self.worst, miss)

    def add(self, other: "Summary") -> None:
        self.counts += other.counts
        self.worst = max(self.worst, other.worst)

    def __str__(self) -> str:
        counts, worst = self.counts, self.worst
        ink = ", ".join(counted(counts[name], name) for name in ("drawing", "stroke", "sample"))
        if not counts["sample"]:
            return ink
        segments = counted(sum(counts[kind] for kind in KINDS), "segment")
        kinds = ", ".join(counted(counts[kind], kind) for kind in KINDS if counts[kind])
        return (
            f"{ink}: {segments} ({kinds}); "
            f"reduction rate {counts['number'] / (2 * counts['sample']):.1%}; "
            f"largest error {worst.distance:.4g} {worst.unit} "
            f"({worst.share_of_tolerance:.1%} of the tolerance)"
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
