"""A table for handwriting research: a row a segment, with its geometry and kinematics."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from stream_seg.results import SegmentedDrawing, SegmentedStroke
from stream_seg.segment_kinds import Arc, Conic

COLUMNS = (
    "drawing,label,source,unit,tolerance,y_up,stroke,index,kind,first,last,"
    "start_x,start_y,end_x,end_y,center_x,center_y,radius,sweep,"
    "shoulder_x,shoulder_y,weight,conic_type,length,curvature,max_error,rms_error,"
    "start_time,duration,mean_speed,mean_pressure"
)
FORMULA_SIGNS = ("=", "+", "-", "@")


def render(drawing: SegmentedDrawing, overlay: bool) -> bytes:
    ink = drawing.drawing
    texts = [_as_text(text) for text in (ink.id, ink.label, ink.source)]
    shared = (*texts, ink.unit, drawing.tolerance, ink.y_up)
    table = io.StringIO()
    csv.writer(table).writerows(
        (*shared, number, *row)
        for number, stroke in enumerate(drawing.strokes, drawing.batch.first_stroke)
        for row in _rows(stroke)
    )
    return table.getvalue().encode(errors="replace")


def _as_text(text: str | None) -> str | None:
    """An apostrophe stops a spreadsheet from running a label as a formula."""
    return f"'{text}" if text and text.lstrip().startswith(FORMULA_SIGNS) else text


def _rows(stroke: SegmentedStroke) -> Iterator[tuple[Any, ...]]:
    measured = zip(stroke.segments, stroke.errors.tolist(), _mean_pressures(stroke), strict=True)
    for piece, errors, pressure in measured:
        arc = (*piece.center, piece.radius, piece.sweep) if isinstance(piece, Arc) else (None,) * 4
        conic: tuple[Any, ...] = (None,) * 4
        if isinstance(piece, Conic):
            conic = (*piece.shoulder, piece.weight, piece.conic_type)
        length = piece.length
        curvature = piece.turning / length if length else None
        began, ended = piece.time or (None, None)
        duration = ended - began if began is not None and ended is not None else None
        speed = length / duration if duration is not None and duration > 0 else None
        yield (
            *(piece.index, piece.kind, piece.first, piece.last),
            *(*piece.start, *piece.end, *arc, *conic),
            *(length, curvature, *errors, began, duration, speed, pressure),
        )


def _mean_pressures(stroke: SegmentedStroke) -> list[float | None]:
    """For each segment, over those of its samples that have one."""
    pressure = stroke.ink.pressure
    if pressure is None or not stroke.segments:
        return [None] * len(stroke.segments)
    known = np.isfinite(pressure)
    running = np.zeros((len(pressure) + 1, 2))
    np.cumsum(np.column_stack([np.where(known, pressure, 0), known]), axis=0, out=running[1:])
    first, last = np.array([(piece.first, piece.last) for piece in stroke.segments]).T
    sums = (running[last + 1] - running[first]).tolist()
    return [total / count if count else None for total, count in sums]


def write(rendered: Iterable[bytes], file: IO[bytes]) -> None:
    # Without the byte-order mark Excel reads UTF-8 labels in the local code page.
    file.write(codecs.BOM_UTF8 + COLUMNS.encode() + b"\r\n")
    file.writelines(rendered)
