"""W3C InkML: a trace for each stroke, and a group of them for each drawing."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO

import msgspec
import numpy as np

from stream_seg.adapters.readers.inkml import Paper
from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.adapters.writers.pictures.digits import decimals_for, spelt_array
from stream_seg.ink.drawing import Drawing, Style
from stream_seg.ink.flattening import ROUNDING, TRACKS, flattened
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch

_NUMBER = "\0"
"""Stands in each id for the drawing's number, which only `write` knows."""


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[bytes]:
    ink = flattened(batch, TRACKS)
    return (b"".join(_drawing(ink.between(at, at + 1))) for at in range(len(ink.ids)))


def write(rendered: Iterable[bytes], file: IO[bytes], options: WriteOptions) -> None:
    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write(b'<ink xmlns="http://www.w3.org/2003/InkML">\n')
    for number, drawing in enumerate(rendered, 1):
        file.write(drawing.replace(_NUMBER.encode(), b"%d" % number))
    file.write(b"</ink>\n")


def _drawing(ink: InkBatch) -> Iterator[bytes]:
    assert ink.time is not None and ink.pressure is not None and ink.width is not None
    shared, tolerance = ink.shared, float(ink.tolerances[0])
    highest = max(np.nanmax(ink.pressure, initial=0), 1)
    lengths, forces = decimals_for(np.array([ROUNDING * tolerance, 1e-5 * highest])).tolist()
    readings = (1000 * ink.time).round(3), ink.pressure.round(forces), ink.width.round(lengths)
    table = np.column_stack([ink.points.round(lengths), *readings])
    known = np.diff(np.vstack([[0] * 5, table == table]).cumsum(0)[ink.bounds], axis=0) > 0

    contexts: dict[tuple[bool, ...], int] = {}
    brushes: dict[Style | None, int] = {}
    traces, styles = [], ink.styles or [None] * len(known)
    for (first, end), has, style in zip(pairwise(ink.bounds), known, styles, strict=True):
        if first < end:
            tag = f'<trace contextRef="#c{_NUMBER}-{contexts.setdefault((*has,), len(contexts))}"'
            tag += f' brushRef="#b{_NUMBER}-{brushes.setdefault(style, len(brushes))}">'
            traces.append(b"%s%s</trace>\n" % (tag.encode(), spelt_array(table[first:end, has])))

    units = ' units="mm"' if shared.unit else ""
    channels = [*_axes(shared, units, None), '"T" units="ms"', f'"F" max="{math.ceil(highest)}"']
    channels.append(f'"W"{units}')
    canvas = _format(_axes(shared, units, shared.page))
    text = f'<definitions>\n<canvas xml:id="p{_NUMBER}">{canvas}</canvas>\n'
    for has, number in contexts.items():
        text += f'<context xml:id="c{_NUMBER}-{number}" canvasRef="#p{_NUMBER}">'
        text += f"{_format(c for c, used in zip(channels, has, strict=True) if used)}</context>\n"
    for style, number in brushes.items():
        text += f'<brush xml:id="b{_NUMBER}-{number}">{_properties(style, units)}</brush>\n'
    paper = Paper(shared.unit, shared.page, shared.background, shared.place, tolerance)
    text += '</definitions>\n<traceGroup>\n<annotation type="page" encoding="JSON">'
    text += f"{sheet.xml_text(msgspec.json.encode(paper).decode(), quote=False)}</annotation>\n"
    if label := ink.labels[0]:
        text += f'<annotation type="truth">{sheet.xml_text(label)}</annotation>\n'
    yield from (text.encode(), *traces, b"</traceGroup>\n")


def _axes(shared: Drawing, units: str, page: tuple[float, float] | None) -> list[str]:
    x, y = (f' min="0" max="{side}"' for side in page) if page else ("", "")
    return [f'"X"{units}{x}', f'"Y"{units}{y}' + (' orientation="-ve"' if shared.y_up else "")]


def _format(channels: Iterable[str]) -> str:
    listed = "".join(f'<channel name={channel} type="decimal"/>' for channel in channels)
    return f"<traceFormat>{listed}</traceFormat>"


def _properties(style: Style | None, units: str) -> str:
    if style is None:
        return ""
    properties = {
        "color": sheet.checked(style.color),
        "width": style.width,
        "height": style.width,
        "transparency": None if style.opacity is None else round(255 * (1 - style.opacity)),
        "tip": "rectangle" if style.cap else "ellipse",
        "rasterOp": "maskPen" if style.tool == "highlighter" else None,
        # InkML has no names for these, but lets a writer add its own.
        "cap": style.cap,
        "dash": style.dash and " ".join(map(str, style.dash)),
        "fill": style.fill,
    }
    return "".join(
        f'<brushProperty name="{name}" value="{sheet.xml_text(str(value))}"'
        f"{units if name in ('width', 'height', 'dash') else ''}/>"
        for name, value in properties.items()
        if value is not None
    )
