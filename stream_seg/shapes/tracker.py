"""Shapes for strokes that are still arriving."""

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.ink.shape_kinds import Shape
from stream_seg.models.points import as_points
from stream_seg.shapes.thinning import CAPACITY, thin
from stream_seg.shapes.whole import shape_of, writable

_NO_SAMPLES = np.empty(0, complex)


class ShapeTracker:
    """Follows one pen in at most 16 kB, and names the shape of each stroke as it ends."""

    __slots__ = ("_count", "_kept", "_merged", "_samples", "_spacing")

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._kept, self._spacing = _NO_SAMPLES, 0.0
        self._count = self._merged = self._samples = 0

    def extend(self, points: ArrayLike) -> None:
        """Add samples, shape (n, 2). If one is not finite, ValueError, and none is added."""
        points = writable(as_points(points))
        if len(self._kept) < min(self._count + len(points), CAPACITY):
            grown = np.empty(min(2 * (self._count + len(points)), CAPACITY), complex)
            if self._count:
                grown[: len(self._kept)] = self._kept
            self._kept = grown
        count, merged, spacing = thin(points, self._kept, self._count, self._merged, self._spacing)
        if count < 0:
            raise ValueError(f"sample {self._samples - 1 - count} is not finite")
        self._count, self._merged, self._spacing = count, merged, spacing
        self._samples += len(points)

    def pen_up(self) -> Shape | None:
        """The stroke's shape, as `find_shape` gives it. The tracker is ready for the next."""
        samples, spacing = self._kept[: self._count], self._spacing
        self._clear()
        return shape_of(samples.view(float).reshape(-1, 2), spacing)
