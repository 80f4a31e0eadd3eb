"""What callers pass, as the arrays that compiled code reads; or an error that says why not."""

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.engine.feed import FARTHEST
from stream_seg.models.points import as_values

NOTHING = np.empty((0, 2))


def as_readings(count: int, time: ArrayLike | None, pressure: ArrayLike | None) -> np.ndarray:
    """Time and pressure as two columns, with NaN for what is absent; NOTHING for neither."""
    if time is None and pressure is None:
        return NOTHING
    readings = np.empty((count, 2))
    for column, name, values in ((0, "time", time), (1, "pressure", pressure)):
        readings[:, column] = np.nan if values is None else as_values(values, count, name)
    return readings


class BadStroke(ValueError):
    """One stroke of a batch is refused: `stroke` is its number, and `cause` says why."""

    def __init__(self, stroke: int, cause: str) -> None:
        super().__init__(stroke, cause)
        self.stroke, self.cause = stroke, cause

    def __str__(self) -> str:
        return f"stroke {self.stroke}: {self.cause}"


def refusal(index: int, point: np.ndarray, tolerance: float) -> str:
    sample = f"sample {index}, ({point[0]}, {point[1]}),"
    if not np.isfinite(point).all():
        return f"{sample} is not finite"
    return f"{sample} is over {FARTHEST:g} tolerances from the origin; {tolerance:g} is too fine"
