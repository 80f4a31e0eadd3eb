"""How far a stroke's samples lie from its segments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stream_seg.ink.chains import Chains
from stream_seg.ink.distances import chain_errors
from stream_seg.ink.segment_kinds import Segment
from stream_seg.models.points import as_points


def segment_errors(
    points: ArrayLike, segments: Sequence[Segment], tolerance: float = np.inf
) -> np.ndarray:
    """A row a segment: the largest and the RMS distance of its samples from it.

    For segments on the grid give their tolerance, which tells the joints that lie between samples.
    """
    points = as_points(points)
    if segments and not len(points):
        raise ValueError("errors are measured from samples, and there are none")
    return chain_errors(points, np.array([0, len(points)]), Chains.of([segments]), tolerance)
