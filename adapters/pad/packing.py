"""What a page shows, as packed ink. The page sends its samples, since the server keeps none."""

from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

import stream_seg
from stream_seg.ink import Drawing, Stroke, Style
from stream_seg.results import SegmentedDrawing, SegmentedStroke
from stream_seg.segment_kinds import Point, Segment
from stream_seg.synthetic import handwriting

BYTES_A_VALUE = 4
"""What a sample's x, y, time, pressure or width is taken to cost unpacked: a 32-bit float."""


class Heading(msgspec.Struct):
    drawing: str
    label: str | None
    tolerance: float
    unit: Literal["mm"] | None
    y_up: bool
    page: tuple[float, float] | None = None
    background: str | None = None


class ShownStroke(msgspec.Struct):
    points: list[Point]
    time: list[float | None] | None = None
    pressure: list[float | None] | None = None
    width: list[float | None] | None = None
    style: Style = Style()
    segments: list[dict[str, Any]] | None = None
    """What is shown in place of the samples: a snapped figure, or ink that was unpacked."""


class ShownDrawing(msgspec.Struct):
    heading: Heading
    strokes: list[ShownStroke]


def warm_up() -> None:
    stream_seg.pack([Drawing("", [handwriting(50)]).segment(0.1)])


def packed(request: bytes, settings: dict[str, Any]) -> tuple[bytes, int]:
    """A .sseg file, and the bytes of the samples that it stands for."""
    shown = msgspec.json.decode(request, type=list[ShownDrawing])
    tracks = stream_seg.Settings(tolerance=1, **settings).keep
    values = sum(
        2 * len(stroke.points) + sum(len(getattr(stroke, name) or ()) for name in tracks)
        for drawing in shown
        for stroke in drawing.strokes
    )
    return stream_seg.pack(_segmented(one, settings) for one in shown), BYTES_A_VALUE * values


def _segmented(shown: ShownDrawing, settings: dict[str, Any]) -> SegmentedDrawing:
    facts = msgspec.structs.asdict(shown.heading)
    id, tolerance = facts.pop("drawing"), facts.pop("tolerance")
    # A figure's strokes but the last have no segments to show.
    strokes = [stroke for stroke in shown.strokes if stroke.segments != []]
    drawing = Drawing(id, [*map(_ink, strokes)], **facts)
    fitted = drawing.segment(tolerance, **settings)
    if not any(stroke.segments for stroke in strokes):
        return fitted
    mixed = [
        SegmentedStroke(own.ink, [*map(Segment.from_dict, given.segments)])
        if given.segments
        else own
        for given, own in zip(strokes, fitted.strokes, strict=True)
    ]
    return SegmentedDrawing(drawing, tolerance, mixed, fitted.batch.settings)


def _ink(shown: ShownStroke) -> Stroke:
    ink = Stroke(np.empty((0, 2)), style=None if shown.style == Style() else shown.style)
    if shown.segments or not shown.points:
        return ink
    tracks = {name: getattr(shown, name) for name in ("time", "pressure", "width")}
    arrays = {name: np.array(values, float) for name, values in tracks.items() if values}
    return replace(ink, points=np.array(shown.points), **arrays)
