"""What a page shows, as packed ink. The page sends its samples, since the server keeps none."""

from typing import Any, Literal

import msgspec
import numpy as np

import stream_seg
from stream_seg.ink.drawing import Drawing, Place, Stroke, Style
from stream_seg.ink.results import SegmentedDrawing, SegmentedStroke
from stream_seg.ink.segment_kinds import Point, Segment
from stream_seg.synthetic import handwriting

BYTES_A_VALUE = 4
"""What a sample's x, y, time, pressure or width is taken to cost unpacked: a 32-bit float."""


class ShownStroke(msgspec.Struct):
    points: list[Point]
    time: list[float | None] | None = None
    pressure: list[float | None] | None = None
    width: list[float | None] | None = None
    style: Style = Style()
    segments: list[dict[str, Any]] | None = None
    """What is shown in place of the samples: a snapped figure, or ink that was unpacked."""


class ShownDrawing(msgspec.Struct):
    """The fields of a `drawing` event, and the strokes on screen."""

    drawing: str
    label: str | None
    tolerance: float
    unit: Literal["mm"] | None
    y_up: bool
    strokes: list[ShownStroke]
    page: tuple[float, float] | None = None
    background: str | None = None
    place: Place | None = None
    opened: bytes | None = None
    """The packed drawing from which the first strokes came."""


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
    return stream_seg.pack(_whole(one, settings) for one in shown), BYTES_A_VALUE * values


def _whole(shown: ShownDrawing, settings: dict[str, Any]) -> SegmentedDrawing:
    """Strokes that were packed before keep their bytes."""
    if shown.opened is None:
        return _segmented(shown, settings)
    (before,) = stream_seg.unpack(shown.opened)
    since = msgspec.structs.replace(shown, strokes=shown.strokes[len(before.strokes) :])
    return before.with_strokes(before.strokes + _segmented(since, settings).strokes)


def _segmented(shown: ShownDrawing, settings: dict[str, Any]) -> SegmentedDrawing:
    # A figure's strokes but the last have no segments to show.
    strokes = [stroke for stroke in shown.strokes if stroke.segments != []]
    paper = ("label", "unit", "y_up", "page", "background", "place")
    facts = {name: getattr(shown, name) for name in paper}
    drawing, tolerance = Drawing(shown.drawing, [*map(_ink, strokes)], **facts), shown.tolerance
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
    style = None if shown.style == Style() else shown.style
    if shown.segments or not shown.points:
        return Stroke(np.empty((0, 2)), style=style)
    tracks = shown.time, shown.pressure, shown.width
    time, pressure, width = (np.array(values, float) if values else None for values in tracks)
    return Stroke(np.array(shown.points), time, pressure, width, style)
