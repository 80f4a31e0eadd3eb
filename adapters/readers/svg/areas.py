"""What a fill, clip or mask takes in. Shapely combines such areas."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from stream_seg.adapters.readers.svg.cutting import INSIDE, Edges, cut, edges_of
from stream_seg.adapters.readers.svg.lines import Lines, extent
from stream_seg.adapters.readers.svg.values import Affine

_UNIT_SQUARE = np.array([0, 1, 1 + 1j, 1j, 0])


class Area:
    def __init__(self, outline: Lines, even_odd: bool = False) -> None:
        """Each line of the outline is closed."""
        self.outline, self.even_odd = outline, even_odd

    @classmethod
    def of_square(cls, matrix: Affine) -> "Area":
        return cls(Lines(matrix(_UNIT_SQUARE), np.array([0, 5])))

    @classmethod
    def of(cls, geometry: Any) -> "Area":
        rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(geometry)))
        return cls(Lines.of([shapely.get_coordinates(ring) @ [1, 1j] for ring in rings]), True)

    @classmethod
    def joining(cls, areas: list["Area"]) -> "Area":
        return (
            areas[0] if len(areas) == 1 else cls.of(shapely.union_all([a.geometry for a in areas]))
        )

    @cached_property
    def extent(self) -> tuple[float, float, float, float]:
        return extent(self.outline.points)

    @cached_property
    def geometry(self) -> Any:
        """The faces between its edges that the fill rule takes in."""
        rings = [line.view(float).reshape(-1, 2) for line in self.outline.each() if len(line) > 3]
        edges = shapely.union_all([*map(shapely.LineString, rings)])
        faces = shapely.get_parts(shapely.polygonize([edges]))
        inner = shapely.get_coordinates(shapely.point_on_surface(faces)) @ [1, 1j]
        return shapely.union_all(faces[[self.holds(point) for point in inner]])

    @cached_property
    def _edges(self) -> Edges:
        return edges_of(*self.outline, self.even_odd)

    def holds(self, point: complex) -> bool:
        return len(self.cut(Lines(np.array([point]), np.arange(2)), INSIDE, 0.0).points) > 0

    def cut(self, lines: Lines, keep: int, slack: float) -> Lines:
        """What lies on that side, or along the edge within `slack`.

        If that is all of them, it is the same object.
        """
        points, bounds, changed = cut(*lines, self._edges, keep, slack)
        return Lines(points, bounds) if changed else lines

    def surrounds(self, other: "Area", slack: float) -> bool:
        """False where that is hard to tell: a hole could lie within the other's outline."""
        outline = other.outline
        return len(self.outline.bounds) == 2 and self.cut(outline, INSIDE, slack) is outline
