"""Ink that uses about the whole tolerance, beside each kind of curve: by straying, slipping back
or cutting across. Wedges, lanes and the check may refuse a good piece, but never pass a bad one.
"""

import numpy as np
import pytest
from guarantee import assert_guarantee, xy
from scribbles import SEARCHES, awkward_stroke

from stream_seg import segment


def beside(radius, squash, along, aside):
    """Points at these places along and beside an oval that leaves the origin along x."""
    t = np.asarray(along, float) / radius
    heading = np.cos(t) + 1j * squash * np.sin(t)
    oval = radius * (np.sin(t) + 1j * squash * (1 - np.cos(t)))
    return xy(oval + 1j * np.asarray(aside) * heading / abs(heading))


@pytest.mark.parametrize("squash", [0, 0.6, 1], ids=["line", "conic", "circle"])
def test_the_guarantee_holds_at_the_margin(squash):
    searches = list(SEARCHES.values())
    for seed in range(150):
        rng = np.random.default_rng(seed)
        count, radius = rng.integers(3, 14), 10 ** rng.uniform(0.2, 1.5) * rng.choice([-1, 1])
        steps = rng.uniform(0, 1.2, count) * rng.choice([1, np.sqrt(8 * abs(radius))])
        steps = np.where(rng.random(count) < 0.25, -rng.uniform(0, 1.5, count), steps)
        aside = rng.uniform(-1, 1, count) * rng.choice([0.5, 1.1])
        points = beside(radius if squash else 1e4, squash, np.cumsum(steps), aside)
        assert_guarantee(points, segment(points, 1, **searches[seed % 6]), 1)


@pytest.mark.parametrize(("slip", "lines"), [(0.8, 1), (2.1, 3)])
def test_a_slip_back_is_kept_once_no_line_can_hide_it(slip, lines):
    points = [(0, 0), (5, 0.2), (10, 0), (10 - slip, 0), (15, 0.2), (20, 0)]
    segments = segment(points, 1, models="line")
    assert (len(segments) > 1) == (lines > 1)
    assert_guarantee(points, segments, 1)


def test_a_pen_that_goes_straight_back_through_a_wide_wedge_is_seen_to():
    points = awkward_stroke(9318, 200)
    assert_guarantee(points, segment(points, 1, effort="fast", joints="free"), 1)


def test_closing_a_stroke_of_lines_bends_none_of_them():
    for seed in range(400):
        points = awkward_stroke(seed, 12)
        segments = segment(np.vstack([points, points[:1]]), 1, models="line")
        assert {piece.kind for piece in segments} <= {"dot", "line"}


@pytest.mark.parametrize("turn", [0.9, 1.5, 1.7, 3.3, 4.8, 6.2, 6.4, 20])
@pytest.mark.parametrize("radius", [40, -40])
def test_an_arc_sweeps_as_far_as_its_ink(turn, radius):
    (arc,) = segment(beside(radius, 1, np.linspace(0, 40 * turn, 120), np.zeros(120)), 1)
    assert arc.sweep == pytest.approx(turn * np.sign(radius), abs=1e-4)


OVERRUNS = pytest.mark.xfail(reason="ink that stays near a joint is not counted in a lane's span")


@pytest.mark.parametrize("grid", [pytest.param(False, marks=OVERRUNS), True])
def test_a_pen_that_trembles_in_mid_stroke_keeps_to_the_longest_span(grid):
    k = np.arange(40_000)
    points = np.vstack([(-9, 0), 0.3 * np.column_stack([np.sin(k / 9), np.sin(k / 14)])])
    assert max(piece.last - piece.first for piece in segment(points, 1, grid=grid)) <= 2 * 8192
