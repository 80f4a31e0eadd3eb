"""The forms a user may give a tolerance in, and what each comes to in a drawing's units."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch

DEFAULT_MILLIMETRES = 0.1
DEFAULT_SHARE_OF_STROKE = 0.01
# Vector art has no noise to see through. The two agree on a drawing 100 mm across.
ART_MILLIMETRES, ART_SHARE_OF_DRAWING = 0.02, 0.0002
# Strokes with no extent are dots at any tolerance, so they need no size or resolution.
FOR_DOTS = 1.0


@dataclass(frozen=True, slots=True)
class Tolerance:
    """A tolerance as given: `0.5`, `0.1mm`, `0.5%`, or absent."""

    amount: float | None
    suffix: str = ""

    @classmethod
    def parse(cls, given: "float | str | Tolerance | None") -> "Tolerance":
        if isinstance(given, Tolerance):
            return given
        if given is None:
            return cls(None)
        text = str(given).strip().lower()
        suffix = next((end for end in ("mm", "%") if text.endswith(end)), "")
        try:
            amount = float(text.removesuffix(suffix))
        except ValueError:
            amount = math.nan
        if not 0 < amount < math.inf:
            raise ValueError(
                f"tolerance must be a number above zero, such as 0.5, 0.1mm or 0.5% (got {given!r})"
            )
        return cls(amount, suffix)

    def for_feed(self, unit: str | None) -> float:
        """The tolerance for live ink, whose extent is not known in advance."""
        if self.suffix == "%":
            raise ValueError("a tolerance in % needs a whole recording; give it in units or mm")
        if self.amount is None:
            if unit is None:
                raise ValueError("this feed has no resolution: give --tolerance or --resolution")
            return DEFAULT_MILLIMETRES
        if self.suffix == "mm" and unit is None:
            raise ValueError(
                "a tolerance in mm needs the ink's resolution: give --resolution (units per mm)"
            )
        return self.amount

    def for_drawing(self, drawing: Drawing) -> float:
        return float(self.for_batch(InkBatch.of(drawing))[0])

    def applied(self, ink: InkBatch, size: float | None = None) -> InkBatch:
        """The same ink, with its `tolerances`."""
        try:
            return replace(ink, tolerances=self.for_batch(ink, size))
        except ValueError as error:
            raise ValueError(f"{ink.name()}: {error}") from None

    def for_batch(self, ink: InkBatch, size: float | None = None) -> np.ndarray:
        """The tolerance of each drawing.

        If its longer side will be plotted `size` millimetres long, millimetres are the plot's.
        """
        unit = ink.shared.unit
        if size and (self.amount is None or self.suffix == "mm"):
            longer = _sides(ink.points, ink.bounds[ink.firsts]).max(axis=0)
            return _or_for_dots(longer * (self.amount or DEFAULT_MILLIMETRES) / size)
        if self.amount is None and unit is None and ink.shared.tolerance:
            return np.full(len(ink.ids), ink.shared.tolerance)
        if self.amount is None and ink.shared.exact:
            art = Tolerance(ART_MILLIMETRES) if unit else Tolerance(100 * ART_SHARE_OF_DRAWING, "%")
            return art.for_batch(ink)
        if self.amount is not None and self.suffix == "%":
            return _or_for_dots(_diagonals(ink.points, ink.bounds[ink.firsts]) * self.amount / 100)
        if unit is None and (self.amount is None or self.suffix == "mm"):
            typical = _medians_above_zero(_diagonals(ink.points, ink.bounds), ink.firsts)
            if self.amount is None or not typical.any():
                return _or_for_dots(typical * DEFAULT_SHARE_OF_STROKE)
        return np.full(len(ink.ids), self.for_feed(unit))


def _or_for_dots(tolerances: np.ndarray) -> np.ndarray:
    return np.where(tolerances > 0, tolerances, FOR_DOTS)


def _sides(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The widths and the heights of the boxes round these runs of points."""
    sides, filled = np.zeros((2, len(bounds) - 1)), bounds[1:] > bounds[:-1]
    starts = bounds[:-1][filled]
    with np.errstate(all="ignore"):
        for side, values in zip(sides, points.T, strict=True):
            side[filled] = np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
        # The engine refuses such a stroke, and can say which sample is at fault.
        return np.where(np.isfinite(np.hypot(*sides)), sides, 0)


def _diagonals(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.hypot(*_sides(points, bounds))


def _medians_above_zero(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each run of values, none of them negative; 0 where all are 0."""
    run = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    ordered = np.append(values[np.lexsort((values, run))], 0)
    counts = np.bincount(run[values > 0], minlength=len(bounds) - 1)
    lowest = bounds[1:] - counts
    middles = ordered[lowest + (counts - 1) // 2] / 2 + ordered[lowest + counts // 2] / 2
    return np.where(counts > 0, middles, 0)
