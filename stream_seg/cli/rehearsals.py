"""Each feature used once on a little ink, which compiles its kernels. A test finds any missed."""

import logging
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stream_seg
from stream_seg import Drawing, Line, SegmentedDrawing, SegmentedStroke, Stroke, Style
from stream_seg.adapters.extras import MissingExtra
from stream_seg.models.jit import UNSAVED
from stream_seg.synthetic.demo_page import sketch

_TURN = np.linspace(0, 6, 40)
_CROSSED_BOX = [(0, 0), (9, 0), (9, 9), (0, 9), (0, 0)], [(0, 0), (9, 9)], [(9, 0), (0, 9)]
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


class Rehearsal(NamedTuple):
    use: Callable[[], object]
    after: str | None = None
    """Another whose kernels it needs, so that two processes do not compile the same."""


def _page() -> SegmentedDrawing:
    """Made by hand, so that the writers need not wait for the engine."""
    ends = (0.0, 0.0), (9.0, 9.0)
    even = Line(0, 0, 1, *ends, None, None)
    tapered = Line(0, 0, 1, *ends, None, None, widths=((0.0, 1.0), (1.0, 2.0)))
    ink = Stroke(np.array(ends), style=Style(width=1.0))
    strokes = [SegmentedStroke(ink, [line]) for line in (even, tapered)]
    return SegmentedDrawing(Drawing("", [], unit="mm"), 0.1, strokes)


def _write(*formats: str) -> None:
    for format in formats:
        stream_seg.as_bytes([_page()], format)


def _read(text: bytes) -> list[Drawing]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "ink")).write_bytes(text)
        return stream_seg.read(file)


def _tables() -> None:
    _write("csv")
    _page().near((0, 0), 1)
    _read(b'{"key_id":"0","drawing":[[[0,9],[0,9]]]}\n')


def _pictures() -> None:
    stream_seg.as_bytes([_page()], "svg", plain=True)
    _write("svg", "pdf", "gcode", "inkml", "dxf")  # the last needs an extra


def _shapes() -> None:
    stream_seg.find_shape(_RING)
    stream_seg.ShapeTracker().extend(np.tile(_RING, (200, 1)))


def _figures() -> None:
    box = Drawing("", [Stroke(np.array(points)) for points in _CROSSED_BOX])
    stream_seg.find_figures(box)
    stream_seg.compare(box, box)


def _coder() -> None:
    """A line that is on the grid already, and too short to be a figure, needs no engine."""
    ends = (0.0, 0.0), (1.25, 2.5)
    stroke = SegmentedStroke(
        Stroke(np.array(ends), time=np.arange(2.0)), [Line(0, 0, 1, *ends, None, None)]
    )
    stream_seg.pack([SegmentedDrawing(Drawing("", []), 1.0, [stroke], {"grid": True})])


def _packed_ink() -> None:
    stream_seg.unpack(stream_seg.pack(sketch().segment()))


def _notes() -> None:
    for drawing in _read(stream_seg.as_bytes([sketch().segment()], "inkml")):
        drawing.segment()


def _circles() -> None:
    from stream_seg.models.circle_bound import arc_bound

    stream_seg.fit_circle(_RING).covariance  # noqa: B018
    arc_bound(9, 1.0, 1.0)
    stream_seg.find_circles(255.0 * (np.hypot(*np.mgrid[-30:30, -30:30]) > 15), max_radius=20)


def _conics() -> None:
    from stream_seg.models.conic_sections import find_sections

    stream_seg.fit_conic(_RING * (2, 1))
    find_sections(_RING)


def _live_ink() -> None:
    from stream_seg.live import warm_up

    warm_up()


REHEARSALS = {
    "the engine": Rehearsal(lambda: sketch().segment()),
    "the coder": Rehearsal(_coder),
    "shapes": Rehearsal(_shapes),
    "tables": Rehearsal(_tables),
    "pictures and plots": Rehearsal(_pictures, after="tables"),
    "figures": Rehearsal(_figures, after="the engine"),
    "packed ink": Rehearsal(_packed_ink, after="the engine"),
    "notes": Rehearsal(_notes, after="the engine"),
    "vector art": Rehearsal(lambda: _read(b'<svg viewBox="0 0 9 9"><circle r="5"/></svg>')),
    "measures": Rehearsal(lambda: stream_seg.measures(sketch()), after="figures"),
    "live ink": Rehearsal(_live_ink, after="packed ink"),
    "circles": Rehearsal(_circles),
    "conics": Rehearsal(_conics),
}


def following(first: str | None) -> list[str]:
    return [name for name, rehearsal in REHEARSALS.items() if rehearsal.after == first]


def rehearse(name: str) -> list[str]:
    """In a worker. Returns why its code could not be saved, if so."""
    logging.getLogger("stream_seg").setLevel(logging.ERROR)
    with suppress(MissingExtra):  # a feature that is not installed
        REHEARSALS[name].use()
    return UNSAVED
