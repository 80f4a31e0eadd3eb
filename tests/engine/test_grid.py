"""The search on the grid: points 3, 4 and 7 of the guarantee, and point 2 for the whole stroke."""

import numpy as np
import pytest
from guarantee import (
    assert_chained,
    assert_close_in_order,
    assert_smooth_where_stated,
    curve_of,
    distances,
    joints,
    longest_delay,
    plane,
    polyline_of,
    pushed,
    xy,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scribbles import SEARCHES, awkward_stroke

from stream_seg import Drawing, Segmenter, Stroke, pack, segment, unpack
from stream_seg.synthetic import handwriting

seeds, searches = st.integers(0, 2**32), st.sampled_from(list(SEARCHES.values()))
models = st.sampled_from(["line,arc,conic", "line,arc,conic", "line,arc", "line"])


def assert_on_the_grid_and_faithful(points, segments):
    assert_chained(points, segments)
    assert_smooth_where_stated(segments)
    steps = xy(joints(segments)) / 1.25
    assert abs(steps - steps.round()).max() < 1e-9
    ink = plane(points)
    curves = [polyline_of(curve_of(piece.to_dict(), 0, 1)) for piece in segments]
    assert_close_in_order(ink, np.concatenate(curves))
    assert abs(joints(segments)[[0, -1]] - ink[[0, -1]]).max() <= 1
    for piece, curve in zip(segments, curves, strict=True):
        assert distances(curve, ink[piece.first : piece.last + 2]).max() <= 1


@settings(max_examples=150)
@given(seeds, searches, models, st.booleans())
def test_the_guarantee_holds_while_the_pen_moves(seed, search, models, closed):
    points = awkward_stroke(seed, 80)
    points = np.vstack([points, points[:1]]) if closed else points
    segments, moments = pushed(points, 1, grid=True, models=models, **search)
    assert_on_the_grid_and_faithful(points, segments)
    assert longest_delay(segments, moments) <= 4
    assert segments == segment(points, 1, grid=True, models=models, **search)
    assert not closed or segments[-1].end == segments[0].start


def test_the_delay_holds_where_a_lane_has_no_end_on_the_grid():
    for seed in range(400):
        assert longest_delay(*pushed(awkward_stroke(seed, 200), 1, grid=True)) <= 4


@pytest.mark.parametrize("effort", ["fast", "balanced", "best"])
def test_chains_that_cost_the_same_are_not_taken_for_one(effort):
    for seed in range(300):
        points = awkward_stroke(seed, 150)
        assert_smooth_where_stated(segment(points, 1, grid=True, tradeoff=1, effort=effort))


def test_a_preview_changes_nothing():
    points, segmenter, segments = handwriting(400).points, Segmenter(0.1, grid=True), []
    for chunk in np.array_split(points, 100):
        segments += segmenter.extend(chunk)
        segmenter.preview()
    assert segments + segmenter.pen_up() == segment(points, 0.1, grid=True)


def test_a_joint_may_stand_between_two_samples():
    points = xy(np.cumsum(60 * np.exp(0.12j * np.arange(400))))
    segments = pushed(points, 1, grid=True)[0]
    assert_on_the_grid_and_faithful(points, segments)
    assert abs(joints(segments)[1:] - plane(points)[[piece.last for piece in segments]]).max() > 5


def test_a_long_curve_is_not_cut_up_by_the_delay():
    points = xy(500 * np.exp(1j * np.linspace(0, 3, 1500)))
    assert len(segment(points, 1, grid=True)) <= 5


def test_packed_ink_stores_these_very_segments():
    words = [Stroke(handwriting(600, seed).points) for seed in range(12)]
    drawing = Drawing("page", words).segment(0.2, grid=True)
    (back,) = unpack(pack([drawing]))
    for stroke, stored in zip(drawing.strokes, back.strokes, strict=True):
        assert [(p.kind, p.smooth) for p in stored.segments] == [
            (p.kind, p.smooth) for p in stroke.segments
        ]
        assert joints(stored.segments) == pytest.approx(joints(stroke.segments))


def test_a_conic_is_chosen_where_it_takes_fewer_bits_and_is_stored_exactly():
    found = 0
    for seed in range(60):
        rng, t = np.random.default_rng(seed), np.linspace(0, 2.6, 60)
        oval = rng.uniform(25, 60) * (np.cos(t) + 0.4j * np.sin(t)) * np.exp(7j * rng.random())
        points = xy(oval) + rng.normal(0, 0.1, (60, 2))
        drawing = Drawing("oval", [Stroke(points)]).segment(1, grid=True, tradeoff=0.6)
        segments = drawing.strokes[0].segments
        assert_on_the_grid_and_faithful(points, segments)
        stored = unpack(pack([drawing]))[0].strokes[0].segments
        for piece, back in zip(segments, stored, strict=True):
            found += piece.kind == "conic"
            assert back.at(0.3) == pytest.approx(piece.at(0.3), abs=1e-6)
    assert found


@pytest.mark.parametrize("models", ["arc", "conic", "line,conic", "arc,conic"])
def test_models_that_the_grid_cannot_serve_are_refused(models):
    with pytest.raises(ValueError, match="grid: it needs lines"):
        segment([(0, 0), (9, 9)], 1, grid=True, models=models)
