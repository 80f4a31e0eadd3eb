"""Measures of strokes and drawings, for those who study handwriting.

`pacing` decides whose clock can be trusted, `spline` smooths those strokes, `movement` and
`tremor` measure the smoothed paths, and `table` puts these beside the measures that need no clock.
"""

from stream_seg.kinematics.table import measures

__all__ = ["measures"]
