"""Measures of strokes and drawings, for those who study handwriting.

`pacing` finds the stretches whose clock can be trusted, `spline` smooths them, `movement` and
`tremor` measure the smoothed paths, and `table` puts these beside the measures that need no clock.
"""

from stream_seg.kinematics.table import measures

__all__ = ["measures"]
