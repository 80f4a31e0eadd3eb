"""Figures and the relations between them, as immutable values."""

from typing import Any, Literal

import msgspec

from stream_seg.ink.segment_kinds import Point
from stream_seg.ink.shape_kinds import Quadrilateral, Shape

SampleRange = tuple[int, int, int]
"""A stroke's number, and the first and the last of a run of its samples."""


class StraightLine(Shape, frozen=True):
    kind = "line"

    start: Point
    end: Point


class CircularArc(Shape, frozen=True):
    """`sweep` is in radians, positive from +x towards +y."""

    kind = "arc"

    start: Point
    end: Point
    center: Point
    radius: float
    sweep: float


class Figure(msgspec.Struct, frozen=True, gc=False):
    """A line, an arc or a closed shape, and the numbers of the strokes that draw it."""

    index: int
    strokes: tuple[int, ...]
    shape: Shape
    samples: tuple[SampleRange, ...]
    rms_error: float
    """Of those samples' distances from the shape."""
    gap: float | None = None
    """Of a closed shape: the distance across the widest stretch of it that was not drawn."""
    nearly: Literal["rectangle", "square"] | None = None
    """What a quadrilateral was meant as, if its corners were meant to be right angles."""
    squared: tuple[Point, ...] | None = None
    """The corners of that rectangle or square, in the order of the shape's own."""

    @property
    def tidied(self) -> Shape:
        """The shape, squared up if it is nearly a rectangle or a square."""
        return Quadrilateral(self.squared) if self.squared else self.shape

    def to_dict(self) -> dict[str, Any]:
        """The fields of its `figure` event, as JSON would hold them."""
        fields = {"index": self.index, "strokes": [*self.strokes], **self.shape.to_dict()}
        fields |= {"samples": [[*run] for run in self.samples], "rms_error": self.rms_error}
        if self.gap is not None:
            fields["gap"] = self.gap
        if self.squared:
            fields |= {"nearly": self.nearly, "squared": [[*corner] for corner in self.squared]}
        return fields


class Relation(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """How two figures lie. A measure that does not apply to the relation is None."""

    between: tuple[int, int]
    relation: Literal["meets", "crosses", "parallel", "perpendicular", "inside"]
    at: Point | None = None
    angle: float | None = None
    """Between their directions, from 0 to π/2."""
    gap: float | None = None
    overshoot: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields of its `relation` event, as JSON would hold them."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields
