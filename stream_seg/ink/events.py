"""The events that files, standard output, MQTT and the pad all carry, and who makes them.

A drawing is told in this order, by a `Narrator`, whether it comes from a file or a live pen:

    drawing, then for each stroke:  (segment | preview | samples)*  shape?  stroke

A live pen may also tell an `eraser`'s path between strokes.

Inside they are typed and frozen. Users get `to_dict()`, or that as JSON.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal

import msgspec

from stream_seg import __version__
from stream_seg.ink.drawing import Place, Style, legible
from stream_seg.ink.segment_kinds import Point, Segment
from stream_seg.ink.shape_kinds import Circle, Ellipse, Quadrilateral, Shape, Triangle

Event = dict[str, Any]
"""An event as users see it."""
Ending = Literal["pen_up", "gap", "timeout", "shutdown"]
Readings = list[float | None]

VERSION = 1


class TypedEvent(msgspec.Struct, frozen=True, gc=False):
    event: ClassVar[str]

    drawing: str

    def to_dict(self) -> Event:
        """Its fields, as JSON would hold them."""
        return {"event": self.event, **msgspec.structs.asdict(self)}


class DrawingEvent(TypedEvent, frozen=True):
    event = "drawing"

    version: int
    source: str
    label: str | None
    tolerance: float
    unit: Literal["mm"] | None
    y_up: bool
    page: tuple[float, float] | None = None
    background: str | None = None
    release: str | None = None
    """Of stream-seg, that made the segments."""
    settings: dict[str, Any] | None = None
    """Those of `Settings` but the tolerance."""
    place: Place | None = None

    def to_dict(self) -> Event:
        optional = ("page", "background", "release", "settings", "place")
        return _as_json(super().to_dict(), optional)


class SegmentEvent(TypedEvent, frozen=True):
    event = "segment"

    stroke: int
    segment: Segment

    def to_dict(self) -> Event:
        fields = self.segment.to_dict()
        return {"event": "segment", "drawing": self.drawing, "stroke": self.stroke, **fields}


class ShapeEvent(TypedEvent, frozen=True):
    event = "shape"

    stroke: int
    shape: Shape

    def to_dict(self) -> Event:
        return super().to_dict() | self.shape.to_dict()


class StrokeEvent(TypedEvent, frozen=True):
    event = "stroke"

    stroke: int
    samples: int | None
    """None for ink that was unpacked."""
    segments: int
    ended: Ending


class PreviewEvent(TypedEvent, frozen=True):
    event = "preview"

    stroke: int
    segments: tuple[Segment, ...]

    def to_dict(self) -> Event:
        return super().to_dict() | {"segments": [segment.to_dict() for segment in self.segments]}


class EraserEvent(TypedEvent, frozen=True):
    """A piece of an eraser's path, over the strokes that are numbered below `stroke`."""

    event = "eraser"

    stroke: int
    index: int
    points: list[Point]
    width: float | None


class SamplesEvent(TypedEvent, frozen=True):
    """An echo of the ink, for the pad."""

    event = "samples"

    stroke: int
    points: list[Point]
    time: Readings | None = None
    pressure: Readings | None = None
    width: Readings | None = None
    style: Style | None = None

    def to_dict(self) -> Event:
        return _as_json(super().to_dict(), optional=("time", "pressure", "width", "style"))


def _as_json(fields: Event, optional: tuple[str, ...]) -> Event:
    """With lists for tuples, and without those of the optional fields that are None."""
    for name in optional:
        if fields[name] is None:
            del fields[name]
    return msgspec.json.decode(msgspec.json.encode(fields))


class Narrator:
    """Makes one drawing's events, and numbers its strokes."""

    __slots__ = ("drawing", "segments_told", "stroke", "style")

    def __init__(self, drawing: str, stroke: int = 0) -> None:
        self.drawing = legible(drawing)
        self.stroke = stroke
        """The number of the open stroke, or else of the next."""
        self.segments_told = 0
        self.style: Style | None = None
        """Set it as a stroke begins, and the stroke's first segment carries it."""

    def heading(
        self,
        *,
        source: str,
        label: str | None,
        tolerance: float,
        unit: Literal["mm"] | None,
        y_up: bool,
        page: tuple[float, float] | None = None,
        background: str | None = None,
        release: str | None = __version__,
        settings: Mapping[str, Any] | None = None,
        place: Place | None = None,
    ) -> DrawingEvent:
        return DrawingEvent(
            self.drawing,
            VERSION,
            legible(source),
            label and legible(label),
            tolerance,
            unit,
            y_up,
            page,
            background,
            release,
            None if settings is None else {k: v for k, v in settings.items() if k != "tolerance"},
            place,
        )

    def segments(self, final: Iterable[Segment]) -> list[SegmentEvent]:
        events = [SegmentEvent(self.drawing, self.stroke, self._styled(one)) for one in final]
        self.segments_told += len(events)
        return events

    def preview(self, provisional: Iterable[Segment]) -> PreviewEvent:
        return PreviewEvent(self.drawing, self.stroke, tuple(map(self._styled, provisional)))

    def samples(self, points: list[Point], **readings: Any) -> SamplesEvent:
        return SamplesEvent(self.drawing, self.stroke, points, **readings)

    def end_stroke(
        self, samples: int | None, ended: Ending = "pen_up", shape: Shape | None = None
    ) -> list[ShapeEvent | StrokeEvent]:
        closing = StrokeEvent(self.drawing, self.stroke, samples, self.segments_told, ended)
        figure = [] if shape is None else [ShapeEvent(self.drawing, self.stroke, shape)]
        self.stroke, self.segments_told, self.style = self.stroke + 1, 0, None
        return [*figure, closing]

    def _styled(self, segment: Segment) -> Segment:
        if self.style is None or segment.index:
            return segment
        return msgspec.structs.replace(segment, style=self.style)


_SHAPES = {shape.kind: shape for shape in (Circle, Ellipse, Triangle, Quadrilateral)}


class _Place(msgspec.Struct):
    drawing: str
    stroke: int


def from_dict(fields: Mapping[str, Any]) -> TypedEvent | None:
    """A saved event of a finished drawing; None for one that is provisional or of another kind.

    A field that is missing or wrong raises `ValueError`, and one that is unknown is passed over.
    """
    kind = fields.get("event")
    if kind == "drawing":
        if (version := fields.get("version")) != VERSION:
            raise ValueError(f"these events are of version {version!r}, and not {VERSION}")
        return msgspec.convert(fields, DrawingEvent)
    if kind == "stroke":
        return msgspec.convert(fields, StrokeEvent)
    if kind == "eraser":
        return msgspec.convert(fields, EraserEvent)
    if kind not in ("segment", "shape"):
        return None
    place = msgspec.convert(fields, _Place)
    if kind == "segment":
        return SegmentEvent(place.drawing, place.stroke, Segment.from_dict(fields))
    shape = _SHAPES.get(str(fields.get("shape")))
    return shape and ShapeEvent(place.drawing, place.stroke, msgspec.convert(fields, shape))
