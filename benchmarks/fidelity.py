"""How closely curves follow their ink, and how natural their joints are."""

from collections import Counter
from itertools import pairwise

import numpy as np

from tests.guarantee import distances, plane, turn_at_joint

SHARP, CUSP, VISIBLE = 40, 120, np.radians(5)


def worst_error(strokes, curves):
    """The worst distance either way between ink and curve, in tolerances, for any fitter."""
    worst = 0.0
    for (points, tolerance), pieces in zip(strokes, curves, strict=True):
        for first, last, polyline in pieces:
            ink, polyline = plane(points[first : last + 1]), plane(polyline)
            some = (each[:: 1 + len(each) // 300] for each in (ink, polyline))
            gaps = map(distances, some, (polyline, ink))
            worst = max(worst, *(gap.max() / tolerance for gap in gaps))
    return worst


def _run_near(ink, sample, radius):
    far = np.r_[-1, np.flatnonzero(abs(ink - ink[sample]) > radius), len(ink)]
    place = np.searchsorted(far, sample)
    return slice(far[place - 1] + 1, far[place])


def judge_joints(ink, turns, segments, largest_errors):
    """Count joints, kinks, cusps and cusps with a corner. Ink and errors are in tolerances."""
    counts, cornered = Counter(joints=len(segments) - 1), np.zeros(len(ink), bool)
    is_clean = [p.kind == "line" and e < 0.1 for p, e in zip(segments, largest_errors, strict=True)]
    for before, after in pairwise(segments):
        if not after.smooth and turn_at_joint(before, after) > VISIBLE:
            near = _run_near(ink, after.first, 2)
            cornered[near] = True
            is_polygon = is_clean[before.index] and is_clean[after.index]
            counts["kinks"] += bool((turns[near] < SHARP).all()) and not is_polygon
    for sample in np.flatnonzero(turns > CUSP):
        near = _run_near(ink, sample, 3)
        if near.start + np.nanargmax(turns[near]) == sample:
            counts.update(cusps=1, kept=int(cornered[sample]))
    return counts
