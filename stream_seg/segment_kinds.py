"""The four kinds of segment: immutable values that can be evaluated and measured."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from stream_seg.ink import Style

Point = tuple[float, float]
Ends = tuple[float | None, float | None]
"""A quantity at a segment's first and last sample; None where that sample lacks it."""
Knots = tuple[tuple[float, float], ...]
"""Pairs (u, value), where u is a share of the segment's length. Values are linear between."""

PARABOLA_BAND = 0.01
"""A conic whose weight is this close to 1 is called a parabola."""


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

    def at(self, t: ArrayLike) -> np.ndarray:
        """The point, or points, at parameter `t` from 0 (`start`) to 1 (`end`)."""
        t = np.asarray(t, float)[..., None]
        return (1 - t) * self.start + t * self.end

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def turning(self) -> float:
        """The angle its direction turns through, positive from +x towards +y."""
        return 0.0

    def flatten(self, accuracy: float) -> np.ndarray:
        """Points on the curve, both ends included, whose polyline is within `accuracy` of it."""
        if not accuracy > 0:
            raise ValueError(f"accuracy must be above zero (got {accuracy!r})")
        points = self.at(self._flat_parameters(accuracy))
        points[0], points[-1] = self.start, self.end
        return points

    def _flat_parameters(self, accuracy: float) -> np.ndarray:
        return np.array([0.0, 1.0])

    def to_dict(self) -> dict[str, Any]:
        """The fields of its `segment` event, as JSON would hold them."""
        fields = {
            "index": self.index,
            "kind": self.kind,
            "first": self.first,
            "last": self.last,
            "start": [*self.start],
            "end": [*self.end],
            **self._geometry(),
        }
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

    def _geometry(self) -> dict[str, Any]:
        return {}

    @staticmethod
    def from_dict(fields: Mapping[str, Any]) -> "Segment":
        """The segment that a `segment` event, or `to_dict`, describes."""
        complete = {"time": None, "pressure": None, **fields}
        return msgspec.convert(complete, Dot | Line | Arc | Conic)


class Dot(Segment, frozen=True, tag="dot"):
    """Ink that stays within the tolerance of one place."""

    kind = "dot"
    _numbers = 0


class Line(Segment, frozen=True, tag="line"):
    kind = "line"
    _numbers = 2


class Arc(Segment, frozen=True, tag="arc"):
    """Part of a circle. `sweep` is positive from +x towards +y and may exceed a turn."""

    kind = "arc"
    _numbers = 3

    center: Point
    radius: float
    sweep: float

    def at(self, t: ArrayLike) -> np.ndarray:
        start_angle = math.atan2(self.start[1] - self.center[1], self.start[0] - self.center[0])
        angle = start_angle + np.asarray(t, float) * self.sweep
        return self.center + self.radius * np.stack([np.cos(angle), np.sin(angle)], axis=-1)

    @property
    def length(self) -> float:
        return self.radius * abs(self.sweep)

    @property
    def turning(self) -> float:
        return self.sweep

    def _flat_parameters(self, accuracy: float) -> np.ndarray:
        # A chord across the angle a lies at most r·a²/8 from its arc.
        step = min(math.sqrt(8 * accuracy / self.radius), math.pi / 2)
        return np.linspace(0, 1, math.ceil(abs(self.sweep) / step) + 1)

    def _geometry(self) -> dict[str, Any]:
        return {"center": [*self.center], "radius": self.radius, "sweep": self.sweep}


class Conic(Segment, frozen=True, tag="conic"):
    """A rational quadratic Bézier curve through `shoulder` S, with `weight` w > −1.

    With M the chord's midpoint and h = (end − start)/2:

        P(t) = M + [(t² − (1−t)²) h + 2t(1−t)(1+w)(S − M)] / [(1−t)² + 2t(1−t)w + t²]
    """

    kind = "conic"
    _numbers = 5

    shoulder: Point
    weight: float

    @property
    def conic_type(self) -> Literal["ellipse", "parabola", "hyperbola"]:
        if abs(self.weight - 1) <= PARABOLA_BAND:
            return "parabola"
        return "ellipse" if self.weight < 1 else "hyperbola"

    def _frame(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """M, h and S − M."""
        half_chord = np.subtract(self.end, self.start) / 2
        middle = self.start + half_chord
        return middle, half_chord, self.shoulder - middle

    def at(self, t: ArrayLike) -> np.ndarray:
        t = np.asarray(t, float)[..., None]
        middle, half_chord, rise = self._frame()
        a, b, c = (1 - t) ** 2, 2 * t * (1 - t), t**2
        offset = (c - a) * half_chord + b * (1 + self.weight) * rise
        return middle + offset / (a + b * self.weight + c)

    def _even_parameters(self, halvings: int) -> np.ndarray:
        """The parameters got by splitting at the shoulder, and so on in each half.

        Equal steps of t crowd at the ends of a long ellipse; these turn evenly instead.
        """
        share = np.linspace(0, 1, 2**halvings + 1)
        if abs(self.weight - 1) < 1e-9:
            return share
        angle = np.arccos(complex(self.weight))
        ahead, behind = np.sin(share * angle), np.sin((1 - share) * angle)
        return (ahead / (ahead + behind)).real

    @property
    def length(self) -> float:
        """Accurate to about a millionth."""
        points = self.at(self._even_parameters(9))
        fine, coarse = (np.hypot(*np.diff(p, axis=0).T).sum() for p in (points, points[::2]))
        return float(fine + (fine - coarse) / 3)  # chords fall short by the square of their size

    @property
    def turning(self) -> float:
        # The tangents at the ends are (1+w)(S − M) + wh and −(1+w)(S − M) + wh, and the
        # tangent at the shoulder, between them, is h.
        _, half_chord, rise = self._frame()
        (hx, hy), (rx, ry) = half_chord, (1 + self.weight) * rise
        across, along = rx * hy - ry * hx, rx * hx + ry * hy
        ahead = self.weight * (hx * hx + hy * hy)
        return math.atan2(across, ahead + along) + math.atan2(across, ahead - along)

    def _flat_parameters(self, accuracy: float) -> np.ndarray:
        halvings = 1
        while True:
            t = self._even_parameters(halvings + 1)
            points = self.at(t)
            # A piece is furthest from its chord's matching point at its own shoulder.
            gaps = points[1::2] - (points[:-2:2] + points[2::2]) / 2
            if np.hypot(*gaps.T).max() <= accuracy or halvings == 20:
                return t[::2]
            halvings += 1

    def _geometry(self) -> dict[str, Any]:
        return {"shoulder": [*self.shoulder], "weight": self.weight, "conic_type": self.conic_type}
