"""The events that files, standard output, MQTT and the pad all carry, as JSON-ready dicts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from stream_seg.segment_kinds import Segment

if TYPE_CHECKING:
    from stream_seg.shapes import Shape

Event = dict[str, Any]
Ending = Literal["pen_up", "gap", "timeout", "shutdown"]

VERSION = 1


def drawing_event(
    drawing: str, *, source: str, label: str | None, tolerance: float, unit: str | None, y_up: bool
) -> Event:
    return {
        "event": "drawing",
        "drawing": drawing,
        "version": VERSION,
        "source": source,
        "label": label,
        "tolerance": tolerance,
        "unit": unit,
        "y_up": y_up,
    }


def segment_event(drawing: str, stroke: int, segment: Segment) -> Event:
    return {"event": "segment", "drawing": drawing, "stroke": stroke, **segment.to_dict()}


def shape_event(drawing: str, stroke: int, shape: "Shape") -> Event:
    return {"event": "shape", "drawing": drawing, "stroke": stroke, **shape.to_dict()}


def stroke_event(drawing: str, stroke: int, samples: int, segments: int, ended: Ending) -> Event:
    return {
        "event": "stroke",
        "drawing": drawing,
        "stroke": stroke,
        "samples": samples,
        "segments": segments,
        "ended": ended,
    }


def preview_event(drawing: str, stroke: int, segments: Iterable[Segment]) -> Event:
    return {
        "event": "preview",
        "drawing": drawing,
        "stroke": stroke,
        "segments": [segment.to_dict() for segment in segments],
    }
