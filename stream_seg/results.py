"""A drawing together with its segments and shapes."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stream_seg.events import Event, drawing_event, segment_event, shape_event, stroke_event
from stream_seg.ink import Drawing, Stroke
from stream_seg.measure import segment_errors
from stream_seg.segment_kinds import Segment
from stream_seg.settings import Settings
from stream_seg.shapes import Shape, find_shape
from stream_seg.tolerance import Tolerance
from stream_seg.whole_strokes import segment


@dataclass(frozen=True, eq=False)
class SegmentedStroke:
    ink: Stroke
    segments: list[Segment]

    @cached_property
    def shape(self) -> Shape | None:
        return find_shape(self.ink.points)

    @cached_property
    def errors(self) -> np.ndarray:
        """A row a segment: the largest and the RMS distance of its samples from it."""
        return segment_errors(self.ink.points, self.segments)

    @property
    def numbers(self) -> int:
        """How many numbers it takes to store: the first point, then each segment."""
        return 2 + sum(piece.numbers for piece in self.segments) if self.segments else 0


@dataclass(frozen=True, eq=False)
class SegmentedDrawing:
    drawing: Drawing
    tolerance: float
    strokes: list[SegmentedStroke]
    first_stroke: int = 0
    """Above zero where this continues a drawing that is being segmented a passage at a time."""

    def events(self) -> Iterator[Event]:
        ink = self.drawing
        if self.first_stroke == 0:
            yield drawing_event(
                ink.id,
                source=ink.source,
                label=ink.label,
                tolerance=self.tolerance,
                unit=ink.unit,
                y_up=ink.y_up,
            )
        for number, stroke in enumerate(self.strokes, self.first_stroke):
            for piece in stroke.segments:
                yield segment_event(ink.id, number, piece)
            if stroke.shape is not None:
                yield shape_event(ink.id, number, stroke.shape)
            samples = len(stroke.ink.points)
            yield stroke_event(ink.id, number, samples, len(stroke.segments), "pen_up")

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, overlay: bool = False
    ) -> None:
        """Write it as JSON lines, SVG, PNG, DXF or CSV, by the path's extension."""
        from stream_seg.adapters.writers import save

        save([self], path, format=format, overlay=overlay)

    def __repr__(self) -> str:
        segments = sum(len(stroke.segments) for stroke in self.strokes)
        return (
            f"<SegmentedDrawing {self.drawing.id!r}: {len(self.strokes)} strokes, "
            f"{segments} segments, tolerance {self.tolerance:g}>"
        )

    def _repr_svg_(self) -> str:
        """How Jupyter shows it."""
        from stream_seg.adapters.writers import svg

        file = io.BytesIO()
        svg.write([svg.render(self, overlay=False)], file)
        return file.getvalue().decode()


class Passage(NamedTuple):
    """Consecutive strokes of a drawing, with the tolerance that the whole of it calls for."""

    drawing: Drawing
    tolerance: float
    first_stroke: int = 0

    @classmethod
    def whole(cls, drawing: Drawing, tolerance: float | str | None) -> "Passage":
        given = Tolerance.parse(tolerance)
        try:
            return cls(drawing, given.for_drawing(drawing))
        except ValueError as error:
            raise ValueError(f"{_name(drawing)}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Bare bytes reach a worker several times as fast as many small arrays do."""
        strokes = [
            (_packed(stroke.points), _packed(stroke.time), _packed(stroke.pressure))
            for stroke in self.drawing.strokes
        ]
        return _unpickled, (replace(self.drawing, strokes=[]), strokes, *self[1:])

    def cut(self, samples: float) -> Iterator["Passage"]:
        """Passages of about this many samples, which can be segmented apart."""
        strokes, start, count = self.drawing.strokes, 0, 0
        for end, stroke in enumerate(strokes):
            if count >= samples:
                yield self._between(start, end)
                start, count = end, 0
            count += len(stroke.points)
        yield self._between(start, len(strokes))

    def _between(self, start: int, end: int) -> "Passage":
        drawing = replace(self.drawing, strokes=self.drawing.strokes[start:end])
        return Passage(drawing, self.tolerance, self.first_stroke + start)

    def segment(self, **settings: Any) -> SegmentedDrawing:
        strokes = []
        for number, ink in enumerate(self.drawing.strokes, self.first_stroke):
            try:
                segments = segment(
                    ink.points, self.tolerance, time=ink.time, pressure=ink.pressure, **settings
                )
            except ValueError as error:
                raise ValueError(f"{_name(self.drawing)}, stroke {number}: {error}") from None
            strokes.append(SegmentedStroke(ink, segments))
        return SegmentedDrawing(self.drawing, self.tolerance, strokes, self.first_stroke)


def _packed(values: np.ndarray | None) -> bytes | None:
    return None if values is None else np.asarray(values, float).tobytes()


def _unpacked(data: bytes | None) -> Any:
    return None if data is None else np.frombuffer(bytearray(data))


def _unpickled(drawing: Drawing, strokes: list[Any], tolerance: float, first: int) -> Passage:
    drawing.strokes.extend(
        Stroke(_unpacked(points).reshape(-1, 2), _unpacked(time), _unpacked(pressure))
        for points, time, pressure in strokes
    )
    return Passage(drawing, tolerance, first)


def segment_drawing(
    drawing: Drawing, tolerance: float | str | None = None, **settings: Any
) -> SegmentedDrawing:
    # Checked here, so that a bad setting is not blamed on the first stroke.
    settings = Settings(tolerance=1, **settings).model_dump(exclude={"tolerance"})
    return Passage.whole(drawing, tolerance).segment(**settings)


def _name(drawing: Drawing) -> str:
    record = "" if drawing.id == drawing.source else f"drawing {drawing.id}"
    return ": ".join(filter(None, [drawing.source, record]))
