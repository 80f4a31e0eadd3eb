"""The four kinds of segment: immutable values that can be evaluated and measured."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from stream_seg.ink.drawing import Style
from stream_seg.models import course_measures, course_pieces
from stream_seg.models.course import (
    Course,
    arc_course,
    direction_at,
    line_course,
    motion_at,
    size_of,
)
from stream_seg.models.course_pieces import PARABOLA_BAND
from stream_seg.models.kinds import ARC, CONIC, DOT, LINE, NUMBERS

Point = tuple[float, float]
Ends = tuple[float | None, float | None]
"""A quantity at a segment's first and last sample; None where that sample lacks it."""
Knots = tuple[tuple[float, float], ...]
"""Pairs (u, value), where u is a share of the segment's length. Values are linear between."""
ConicType = Literal["ellipse", "parabola", "hyperbola"]
CONIC_TYPES: tuple[ConicType, ...] = get_args(ConicType)

# Far past any that ink gives. Beyond them, drawing would take without end or divide by zero.
MOST_SWEEP, MOST_WEIGHT = 1e6, 1e15


class _Keywords(msgspec.Struct, frozen=True, gc=False, kw_only=True, repr_omit_defaults=True):
    """The fields that a segment can do without. They follow those of every kind."""

    smooth: bool = False
    """Whether it leaves in the direction in which the segment before it arrived."""
    times: Knots = ()
    """The knots between the two values of `time`."""
    pressures: Knots = ()
    widths: Knots = ()
    """All the knots, those at the ends too."""
    style: Style | None = None
    """The stroke's, on its first segment."""


class Segment(_Keywords, frozen=True, tag_field="kind"):
    """A curve that stands for the samples `first` to `last` of a stroke."""

    kind: ClassVar[str]
    geometry: ClassVar[tuple[str, ...]] = ()
    """The fields that its kind adds to the event."""
    _numbers: ClassVar[int]

    index: int
    first: int | None
    last: int | None
    start: Point
    end: Point
    time: Ends | None
    pressure: Ends | None

    @property
    def numbers(self) -> int:
        """How many numbers it takes to store, given the segment before it."""
        return self._numbers - self.smooth

    @property
    def course(self) -> Course:
        """Its curve, in the form that the functions of `models.course` take."""
        return line_course(complex(*self.start), complex(*self.end))

    def at(self, t: ArrayLike) -> np.ndarray:
        """The point, or points, at parameter `t` from 0 (`start`) to 1 (`end`)."""
        t, course = np.asarray(t, float), self.course
        between = motion_at(course, t)[0]
        return _pairs(np.where(t == 0, course.start, np.where(t == 1, course.end, between)))

    def direction(self, t: ArrayLike) -> np.ndarray:
        """The unit vector, or vectors, along it at parameter `t`. A dot's is zero."""
        return _pairs(_each(direction_at, self.course, t))

    def parameter(self, u: ArrayLike) -> np.ndarray:
        """The `t`, or several, at the share `u` of its length."""
        lengths = np.clip(u, 0, 1) * self.length
        return _each(course_measures.parameter_at, self.course, lengths)

    def nearest(self, point: Point) -> tuple[float, float]:
        """The `t` at which it is nearest to a point, and the distance there."""
        t, distance = course_measures.nearest(self.course, complex(*point))
        return float(t), float(distance)

    @property
    def length(self) -> float:
        return course_measures.length_of(self.course)

    @property
    def turning(self) -> float:
        """The angle its direction turns through, positive from +x towards +y."""
        return course_measures.turning_of(self.course)

    def flatten(self, accuracy: float) -> np.ndarray:
        """Points on the curve, both ends included, whose polyline is within `accuracy` of it."""
        course = self.course
        count = course_pieces.flat_count(course, _above_zero(accuracy))
        return self.at([course_pieces.even_parameter(course, k / count) for k in range(count + 1)])

    def to_beziers(self, accuracy: float) -> np.ndarray:
        """Cubic Bézier curves within `accuracy` of it: four points each, in shape (n, 4, 2)."""
        course = self.course
        count = course_pieces.cubic_count(course, _above_zero(accuracy))
        pieces = [course_pieces.piece(course, k, count) for k in range(count)]
        return _pairs([(one.start, *course_pieces.cubic_of(one), one.end) for one in pieces])

    def time_at(self, u: ArrayLike) -> np.ndarray:
        """The time, or times, at the share `u` of its length; NaN if it has none."""
        return _track_at(u, self.time, self.times)

    def pressure_at(self, u: ArrayLike) -> np.ndarray:
        """The same for pressure."""
        return _track_at(u, self.pressure, self.pressures)

    def width_at(self, u: ArrayLike) -> np.ndarray:
        """The same for width, where the source states one for each sample."""
        return _track_at(u, None, self.widths)

    def to_dict(self) -> dict[str, Any]:
        """The fields of its `segment` event, as JSON would hold them."""
        fields = {
            "index": self.index,
            "kind": self.kind,
            "first": self.first,
            "last": self.last,
            "start": [*self.start],
            "end": [*self.end],
        }
        for name in self.geometry:
            value = getattr(self, name)
            fields[name] = [*value] if type(value) is tuple else value
        if self.time is not None:
            fields["time"] = [*self.time]
        if self.pressure is not None:
            fields["pressure"] = [*self.pressure]
        if self.smooth:
            fields["smooth"] = True
        if self.times:
            fields["times"] = [[*knot] for knot in self.times]
        if self.pressures:
            fields["pressures"] = [[*knot] for knot in self.pressures]
        if self.widths:
            fields["widths"] = [[*knot] for knot in self.widths]
        if self.style is not None:
            fields["style"] = msgspec.json.decode(msgspec.json.encode(self.style))
        return fields

    @staticmethod
    def from_dict(fields: Mapping[str, Any]) -> "Segment":
        """The segment that a `segment` event, or `to_dict`, describes."""
        complete = {"time": None, "pressure": None, **fields}
        segment = msgspec.convert(complete, Dot | Line | Arc | Conic)
        if fault := segment._fault():
            raise ValueError(f"not a segment: {fault}")
        return segment

    def _fault(self) -> str | None:
        """What would make it impossible to draw or to measure."""
        for name in self.__struct_fields__:
            if not _is_finite(getattr(self, name)):
                return f"{name} is not finite"
        if self.index < 0:
            return "index is negative"
        if (self.first, self.last) != (None, None) and (
            self.first is None or self.last is None or not 0 <= self.first <= self.last
        ):
            return "first and last must be samples in order, or both null"
        for track in (self.times, self.pressures, self.widths):
            shares = [0, *(u for u, _ in track), 1]
            if shares != sorted(shares):
                return "knots must be in order of u, from 0 to 1"
        return self._shape_fault() or (
            None if size_of(self.course) < math.inf else "it is too large"
        )

    def _shape_fault(self) -> str | None:
        return None


class Dot(Segment, frozen=True, tag="dot"):
    """Ink that stays within the tolerance of one place."""

    kind = "dot"
    _numbers = NUMBERS[DOT]


class Line(Segment, frozen=True, tag="line"):
    kind = "line"
    _numbers = NUMBERS[LINE]


class Arc(Segment, frozen=True, tag="arc"):
    """Part of a circle. `sweep` is positive from +x towards +y and may exceed a turn."""

    kind = "arc"
    geometry = ("center", "radius", "sweep")
    _numbers = NUMBERS[ARC]

    center: Point
    radius: float
    sweep: float

    @property
    def course(self) -> Course:
        start, end = complex(*self.start), complex(*self.end)
        return arc_course(start, end, complex(*self.center), self.sweep)

    def _shape_fault(self) -> str | None:
        if not self.radius > 0 or self.center == self.start:
            return "an arc's radius must be above zero"
        if not 0 < abs(self.sweep) <= MOST_SWEEP:
            return f"an arc's sweep must not be zero, or over {MOST_SWEEP:g} either way"
        return None


class Conic(Segment, frozen=True, tag="conic"):
    """A rational quadratic Bézier curve through `shoulder` S, with `weight` w > −1.

    With M the chord's midpoint and h = (end − start)/2:

        P(t) = M + [(t² − (1−t)²) h + 2t(1−t)(1+w)(S − M)] / [(1−t)² + 2t(1−t)w + t²]
    """

    kind = "conic"
    geometry = ("shoulder", "weight", "conic_type")
    _numbers = NUMBERS[CONIC]

    shoulder: Point
    weight: float

    @property
    def conic_type(self) -> ConicType:
        return CONIC_TYPES[conic_types(self.weight)]

    @property
    def course(self) -> Course:
        start, end = complex(*self.start), complex(*self.end)
        return Course(start, complex(*self.shoulder), end, self.weight, 0.0, 0j)

    def _shape_fault(self) -> str | None:
        if not -1 < self.weight <= MOST_WEIGHT:
            return f"a conic's weight must be above -1, and at most {MOST_WEIGHT:g}"
        return None


def conic_types(weight: Any) -> Any:
    """The place in CONIC_TYPES for a weight, or for each of an array."""
    return 1 + (weight - 1 > PARABOLA_BAND) - (1 - weight > PARABOLA_BAND)


def _pairs(points: Any) -> np.ndarray:
    return np.stack([np.real(points), np.imag(points)], axis=-1)


def _each(function: Callable[[Course, float], Any], course: Course, at: ArrayLike) -> np.ndarray:
    values = np.asarray(at, float)
    results = [function(course, value) for value in values.ravel().tolist()]
    return np.reshape(results, values.shape)[()]


def _above_zero(accuracy: float) -> float:
    if not accuracy > 0:
        raise ValueError(f"accuracy must be above zero (got {accuracy!r})")
    return min(accuracy, 1e300)


def _track_at(u: Any, ends: Ends | None, between: Knots) -> np.ndarray:
    first, last = ends or (None, None)
    knots = [knot for knot in ((0, first), *between, (1, last)) if knot[1] is not None]
    return np.interp(u, *np.array(knots or [(0, math.nan)]).T)


def _is_finite(field: object) -> bool:
    if type(field) is tuple:
        return all(map(_is_finite, field))
    return type(field) is not float or math.isfinite(field)
