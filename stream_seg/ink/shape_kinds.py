"""The four kinds of shape, as immutable values."""

from typing import Any, ClassVar

import msgspec

from stream_seg.ink.segment_kinds import Point

Row = tuple[float, float, float]


class Shape(msgspec.Struct, frozen=True, gc=False):
    """The figure that a closed stroke stands for, in the stroke's own units."""

    kind: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """The fields of its `shape` event, as JSON would hold them."""
        return {"shape": self.kind, **msgspec.json.decode(msgspec.json.encode(self))}


class Circle(Shape, frozen=True):
    """The maximum-likelihood circle. `covariance` is of the centre's x and y and the radius."""

    kind = "circle"

    center: Point
    radius: float
    covariance: tuple[Row, Row, Row]


class Ellipse(Shape, frozen=True):
    """`axes` are the semi-axes, longer first; it points `angle` (0 to π) from +x towards +y."""

    kind = "ellipse"

    center: Point
    axes: tuple[float, float]
    angle: float


class Triangle(Shape, frozen=True):
    """`corners` run the way the pen went, from the one nearest to where it came down."""

    kind = "triangle"

    corners: tuple[Point, ...]


class Quadrilateral(Shape, frozen=True):
    """`corners` run as a triangle's do. It may be concave, but never crosses itself."""

    kind = "quadrilateral"

    corners: tuple[Point, ...]


class Polygon(Shape, frozen=True):
    """A figure of five or more `corners`, which run as a triangle's do. It never crosses itself."""

    kind = "polygon"

    corners: tuple[Point, ...]
