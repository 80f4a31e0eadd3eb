"""DXF for CAD, plotters and cutters: native entities at true size, a layer a drawing."""

import cmath
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from stream_seg.adapters.writers import sheet
from stream_seg.adapters.writers.bows import LEAST_SWEEP, OUTPUT_SHARE, Bow, bows
from stream_seg.extras import needs
from stream_seg.results import SegmentedDrawing
from stream_seg.segment_kinds import Arc, Conic, Segment

with needs("dxf"):
    import ezdxf
    from ezdxf.layouts import Modelspace

VERSION = "R2000"  # the oldest with ellipses and splines, and so the most widely read
LEAST_WEIGHT = 0.5  # a spline's weights must be above zero, and small ones put controls far off
UNITLESS, MILLIMETRES = 0, 4


class Plate(NamedTuple):
    segments: list[Segment]
    frame: sheet.Frame
    tolerance: float
    y_up: bool
    unit: str | None

    @property
    def top_left(self) -> complex:
        """Once it is upright, with y running up as it does in DXF."""
        frame = self.frame
        return complex(frame.x, frame.y + frame.height if self.y_up else -frame.y)


def render(drawing: SegmentedDrawing, overlay: bool) -> Plate:
    segments = [piece for stroke in drawing.strokes for piece in stroke.segments]
    ink = drawing.drawing
    return Plate(segments, sheet.frame_of(drawing), drawing.tolerance, ink.y_up, ink.unit)


def write(rendered: Iterable[Plate], file: IO[bytes]) -> None:
    plates = sheet.gather(rendered)
    layout = sheet.arrange([(plate.frame.width, plate.frame.height) for plate in plates])
    corner = plates[0].top_left if plates else 0j  # so a lone drawing keeps its coordinates
    unit = MILLIMETRES if all(plate.unit == "mm" for plate in plates) else UNITLESS
    with _no_dates_or_random_ids():
        document = ezdxf.new(VERSION, units=unit)
        space = document.modelspace()
        for number, (plate, (x, y)) in enumerate(zip(plates, layout.corners, strict=True)):
            layer = document.layers.add(f"drawing-{number}").dxf.name
            pen = _Pen(space, layer, plate, corner + complex(x, -y) - plate.top_left)
            for segment in plate.segments:
                pen.draw(segment)
        if plates:
            middle = corner + complex(layout.width, -layout.height) / 2
            document.set_modelspace_vport(max(layout.width, layout.height), _xy(middle))
        text = io.TextIOWrapper(file, "ascii", newline="\n")
        document.write(text)
        text.detach()


@contextmanager
def _no_dates_or_random_ids() -> Iterator[None]:
    """Make the same ink give the same bytes."""
    before = ezdxf.options.write_fixed_meta_data_for_testing
    ezdxf.options.write_fixed_meta_data_for_testing = True
    try:
        yield
    finally:
        ezdxf.options.write_fixed_meta_data_for_testing = before


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


class _Pen:
    """Adds one drawing's entities, upright and moved by `shift`."""

    def __init__(self, space: Modelspace, layer: str, plate: Plate, shift: complex) -> None:
        self.space, self.plate, self.shift = space, plate, shift
        self.style: dict[str, Any] = {"dxfattribs": {"layer": layer}}

    def place(self, point: complex) -> complex:
        return (point if self.plate.y_up else point.conjugate()) + self.shift

    def placed(self, bow: Bow) -> Bow:
        return Bow(self.place(bow.start), self.place(bow.shoulder), self.place(bow.end), bow.weight)

    def draw(self, segment: Segment) -> None:
        start, end = self.place(complex(*segment.start)), self.place(complex(*segment.end))
        if segment.kind == "dot":
            self.space.add_point(_xy(start), **self.style)
        elif segment.kind == "line":
            self.space.add_line(_xy(start), _xy(end), **self.style)
        elif isinstance(segment, Arc) and abs(segment.sweep) >= LEAST_SWEEP:
            self.arc(segment, start, end)
        elif not (isinstance(segment, Conic) and self.ellipse(segment, start, end)):
            for bow in map(self.placed, bows(segment, LEAST_WEIGHT)):
                points = [_xy(point) for point in (bow.start, bow.control, bow.end)]
                self.space.add_rational_spline(points, [1, bow.weight, 1], 2, **self.style)

    def arc(self, arc: Arc, start: complex, end: complex) -> None:
        """A circle for each whole turn, and an arc for the rest."""
        center = self.place(complex(*arc.center))
        negligible = min(OUTPUT_SHARE / 2 * self.plate.tolerance / arc.radius, LEAST_SWEEP / 2)
        turns, rest = divmod(abs(arc.sweep) + negligible, math.tau)
        for _ in range(int(turns)):
            self.space.add_circle(_xy(center), arc.radius, **self.style)
        if rest > 2 * negligible or not turns:
            angles = [math.degrees(cmath.phase(point - center)) % 360 for point in (start, end)]
            first, last = angles if (arc.sweep > 0) == self.plate.y_up else angles[::-1]
            self.space.add_arc(_xy(center), arc.radius, first, last, **self.style)

    def ellipse(self, conic: Conic, start: complex, end: complex) -> bool:
        """Add it as an ellipse, if it lies on one."""
        bow = Bow(start, self.place(complex(*conic.shoulder)), end, conic.weight)
        if (ellipse := bow.ellipse()) is None:
            return False
        tip = (bow.shoulder - ellipse.center) / ellipse.major
        middle, half = math.atan2(tip.imag / ellipse.ratio, tip.real), math.acos(bow.weight)
        first, last = (middle - half) % math.tau, (middle + half) % math.tau
        self.space.add_ellipse(
            _xy(ellipse.center), _xy(ellipse.major), ellipse.ratio, first, last, **self.style
        )
        return True
