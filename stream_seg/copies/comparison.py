"""How one copy differs from its model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from stream_seg.figures.kinds import SampleRange
from stream_seg.figures.report import Overlay, Report
from stream_seg.ink.events import Event
from stream_seg.ink.shape_kinds import Shape

COLORS = {"drawn": "#0072b2", "misplaced": "#e69f00", "missing": "#d7191c", "extra": "#9a4fc4"}
MEASURES = (
    *("score", "scale", "rotation", "parts", "missing", "extra"),
    *("misplaced", "distance", "stretch"),
)


class Part(msgspec.Struct, frozen=True, gc=False):
    """A part of the model, or an extra one of the copy. What does not apply is None."""

    status: Literal["drawn", "misplaced", "missing", "extra"]
    shape: Shape | None
    """In the coordinates of the drawing whose part it is; None for an extra curve."""
    samples: tuple[SampleRange, ...] = ()
    """The copy's ink that draws it."""
    start_time: float | None = None
    end_time: float | None = None
    offset: float | None = None
    """From its middle in the placed model to its middle as drawn."""
    length_ratio: float | None = None
    """As drawn, over as placed."""
    angle: float | None = None
    """From its direction as placed to that as drawn, from +x towards +y."""

    @property
    def strokes(self) -> tuple[int, ...]:
        return tuple({stroke: None for stroke, _, _ in self.samples})

    def to_dict(self) -> dict[str, Any]:
        """The fields of its event, as JSON would hold them."""
        return msgspec.structs.asdict(self) | {
            "shape": self.shape and self.shape.kind,
            "samples": [[*run] for run in self.samples],
            "strokes": [*self.strokes],
            "geometry": self.shape and msgspec.json.decode(msgspec.json.encode(self.shape)),
        }


class Placed(NamedTuple):
    """What a picture needs of the model."""

    source: str
    edges: np.ndarray
    """Where they lie on the copy."""
    shapes: list[Shape | None]
    """Of the edges' parts; None for a curve."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Comparison(Report):
    """A copy's score, and what became of each part. With no ink, the model has no place."""

    columns = "drawing", *MEASURES, "label", "source", "unit"

    score: float
    scale: float | None
    rotation: float | None
    stretch: float | None
    distance: float | None
    """The RMS distance of the copy's ink from the placed model."""
    matches: list[Part]
    """One for each part of the model."""
    extras: list[Part]
    _model: Placed

    @property
    def parts(self) -> int:
        return len(self.matches)

    @property
    def missing(self) -> int:
        return sum(part.status == "missing" for part in self.matches)

    @property
    def misplaced(self) -> int:
        return sum(part.status == "misplaced" for part in self.matches)

    @property
    def extra(self) -> int:
        return len(self.extras)

    @property
    def sources(self) -> list[str]:
        return [self.drawing.source, self._model.source]

    def to_dict(self) -> dict[str, Any]:
        """Its row of the table."""
        row = self._heading() | {name: getattr(self, name) for name in MEASURES}
        return {name: row.get(name) for name in self.columns}

    def rows(self) -> Iterator[Event]:
        yield self.to_dict()

    def events(self) -> Iterator[Event]:
        """The `drawing` event, the `comparison` event, then the `part` and the `extra` events."""
        yield (heading := self._heading())
        name = {"drawing": heading["drawing"]}
        yield {"event": "comparison"} | name | {each: getattr(self, each) for each in MEASURES}
        for event, parts in ("part", self.matches), ("extra", self.extras):
            for index, part in enumerate(parts):
                yield {"event": event} | name | {"index": index} | part.to_dict()

    def _overlays(self) -> Iterator[Overlay]:
        strokes, (_, edges, shapes) = self.drawing.strokes, self._model
        for part in self.matches + self.extras:
            for stroke, first, last in part.samples * (part.status in ("misplaced", "extra")):
                yield strokes[stroke].points[first : last + 1] @ [1, 1j], COLORS[part.status], 1.6
        matches = iter(self.matches)
        statuses = [next(matches).status if shape else "drawn" for shape in shapes]
        for piece in np.split(edges, np.flatnonzero(np.diff(edges["piece"])) + 1):
            status, places = statuses[piece["part"][0]], np.append(piece["start"], piece["end"][-1])
            yield places, COLORS[status], 1.6 if status == "missing" else 0.6

    def __repr__(self) -> str:
        counts = f"{self.missing} of {self.parts} parts missing, {self.extra} extra"
        return f"<Comparison of {self._ink.ids[self._number]!r}: score {self.score:.3f}, {counts}>"
