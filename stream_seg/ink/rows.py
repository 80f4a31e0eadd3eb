"""Segments as rows of a structured array: what the engine writes, and what batches carry."""

import numpy as np

NO_SAMPLE = -1
"""`first` and `last` of ink that has been stored without its samples."""

GRID = 2.0**18
"""A sample repeats the one before if, measured from the stroke's first sample in so many steps to
the tolerance, both round alike. A segment ends on the last of a run of repeats."""
LONGEST_SPAN = 8192
"""The most samples that a segment spans, but for repeats and a pen that rests at the start."""

SEGMENT = np.dtype(
    [
        ("kind", int),  # one of `models.kinds`
        ("stroke", int),
        ("index", int),
        ("first", int),
        ("last", int),
        ("start", float, (2,)),
        ("end", float, (2,)),
        ("control", float, (2,)),  # an arc's centre or a conic's shoulder
        ("radius", float),  # this and the rest are NaN where a segment has none
        ("sweep", float),
        ("weight", float),
        ("time", float, (2,)),
        ("pressure", float, (2,)),
        ("smooth", bool),
    ],
    align=True,
)

TIME, PRESSURE, WIDTH = range(3)

KNOT = np.dtype([("row", int), ("track", int), ("u", float), ("value", float)])
"""A value of one of those three tracks, at the share `u` of a row's length."""
