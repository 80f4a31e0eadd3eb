"""Saying why compiled code refuses a sample."""

import numpy as np

NOTHING = np.empty((0, 2))


class BadStroke(ValueError):
    """One stroke of a batch is refused: `stroke` is its number, and `cause` says why."""

    def __init__(self, stroke: int, cause: str) -> None:
        super().__init__(stroke, cause)
        self.stroke, self.cause = stroke, cause

    def __str__(self) -> str:
        return f"stroke {self.stroke}: {self.cause}"
