"""DXF for CAD, plotters and cutters: native entities at true size, a layer a drawing."""

import cmath
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from stream_seg.adapters.extras import needs
from stream_seg.adapters.writers import WriteOptions, sheet
from stream_seg.ink.segment_kinds import Segment
from stream_seg.ink.segmented import SegmentedBatch
from stream_seg.models.course import Course, is_straight
from stream_seg.models.course_pieces import LEAST_SWEEP, control_of, ellipse_of, piece, piece_count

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


def render(batch: SegmentedBatch, options: WriteOptions) -> Iterator[Plate]:
    chains, firsts, ink = batch.chains.segments(), batch.ink.firsts, batch.shared
    for drawing, frame in enumerate(sheet.frames(batch)):
        strokes = chains[firsts[drawing] : firsts[drawing + 1]]
        segments = [segment for chain in strokes for segment in chain]
        yield Plate(segments, frame, float(batch.tolerances[drawing]), ink.y_up, ink.unit)


def write(rendered: Iterable[Plate], file: IO[bytes], options: WriteOptions) -> None:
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
                pen.draw(segment.course)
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

    def placed(self, course: Course) -> Course:
        start, middle, end, weight, sweep, velocity = course
        if not self.plate.y_up:
            sweep, velocity = -sweep, velocity.conjugate()
        start, middle, end = map(self.place, (start, middle, end))
        return Course(start, middle, end, weight, sweep, velocity)

    def draw(self, given: Course) -> None:
        course = self.placed(given)
        if is_straight(given) and given.start == given.end:
            self.space.add_point(_xy(course.start), **self.style)
        elif is_straight(given):
            self.space.add_line(_xy(course.start), _xy(course.end), **self.style)
        elif abs(course.sweep) >= LEAST_SWEEP:
            self.arc(course)
        elif not self.ellipse(course):
            count = piece_count(course, LEAST_WEIGHT)
            for bow in (piece(course, k, count) for k in range(count)):
                points = [_xy(point) for point in (bow.start, control_of(bow), bow.end)]
                self.space.add_rational_spline(points, [1, bow.weight, 1], 2, **self.style)

    def arc(self, arc: Course) -> None:
        """A circle for each whole turn, and an arc for the rest."""
        spoke = -1j * arc.velocity / arc.sweep
        center, radius = arc.middle - spoke, abs(spoke)
        negligible = min(sheet.OUTPUT_SHARE / 2 * self.plate.tolerance / radius, LEAST_SWEEP / 2)
        turns, rest = divmod(abs(arc.sweep) + negligible, math.tau)
        for _ in range(int(turns)):
            self.space.add_circle(_xy(center), radius, **self.style)
        if rest > 2 * negligible or not turns:
            angles = [math.degrees(cmath.phase(end - center)) % 360 for end in (arc.start, arc.end)]
            first, last = angles if arc.sweep > 0 else angles[::-1]
            self.space.add_arc(_xy(center), radius, first, last, **self.style)

    def ellipse(self, conic: Course) -> bool:
        """Add it as an ellipse, if it lies on one."""
        center, major, ratio = ellipse_of(conic)
        if not ratio:
            return False
        tip = (conic.middle - center) / major
        middle, half = math.atan2(tip.imag / ratio, tip.real), math.acos(conic.weight)
        first, last = (middle - half) % math.tau, (middle + half) % math.tau
        self.space.add_ellipse(_xy(center), _xy(major), ratio, first, last, **self.style)
        return True
