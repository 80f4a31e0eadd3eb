"""Tracks: time, pressure and width along the segments.

Once a segment is final, `stays` finds the stretch of curve that each sample may stand for. With
the bound on a track's value, that makes a box for each sample, and `knots` leads a polyline with
few corners through all the boxes. `fitter` does both for rows of segments, on the lattices of
packed ink if they are on its grid. While the pen moves, `pending` holds the samples whose segment
is not final yet.
"""
