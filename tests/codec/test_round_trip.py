"""What comes back from packing keeps the promises made of the original samples."""

from itertools import pairwise

import numpy as np
import pytest
from along import thin_ellipse
from drawn import AWKWARD, drawing_of, random_segment
from guarantee import curve_of, distances, plane, polyline_of
from packed import as_lines, assert_keeps, assert_stands_for, bend, ink_of, round_trip
from scribbles import awkward_stroke

import stream_seg
from stream_seg import Drawing, Stroke
from stream_seg.ink.results import SegmentedStroke

SETTINGS = [{}, {"joints": "free"}, {"effort": "fast"}, {"effort": "best"}, {"tradeoff": 0.7}]


def scaled(seed):
    """An awkward stroke and its tolerance, which may be huge, tiny or far from the origin."""
    rng = np.random.default_rng(seed)
    tolerance = 10.0 ** rng.choice([0, 0, -1, 3, -200, 200])
    return (awkward_stroke(seed, 60) + rng.choice([0, 0, 1e9])) * tolerance, tolerance


def tracks_for(seed, count, tolerance):
    rng = np.random.default_rng(seed)
    steps = rng.choice([0, 0.005, 0.008, 0.3, 40], count, p=[0.1, 0.5, 0.3, 0.08, 0.02])
    tracks = {
        "time": rng.choice([0, 1.7e9]) + steps.cumsum(),
        "pressure": abs(rng.normal(0, 0.1, count).cumsum()) * 10.0 ** rng.choice([0, 3, -250, 300]),
        "width": abs(rng.normal(0, rng.choice([0.1, 2]), count).cumsum()) * tolerance,
    }
    for values in tracks.values():
        values[rng.random(count) < rng.choice([0, 0, 0.2, 0.9, 1])] = np.nan
    return tracks


@pytest.mark.parametrize("seed", range(80))
def test_the_path_keeps_the_tolerance_of_the_samples(seed):
    points, tolerance = scaled(seed)
    segments = round_trip(points, tolerance, SETTINGS[seed % len(SETTINGS)])
    assert_stands_for(points, segments, tolerance)
    assert {(piece.first, piece.last) for piece in segments} == {(None, None)}


@pytest.mark.parametrize("seed", range(100, 148))
def test_time_pressure_and_width_keep_their_bounds(seed):
    points, tolerance = scaled(seed)
    tracks = tracks_for(seed, len(points), tolerance)
    segments = round_trip(points, tolerance, **tracks)
    assert_keeps(points, segments, tolerance, **tracks)
    times = [t for s in segments for t in (*(s.time or ())[:1], *(k[1] for k in s.times)) if t]
    assert times == sorted(times)


@pytest.mark.parametrize("seed", range(200, 232))
def test_events_are_packed_without_their_samples_and_keep_every_promise(seed):
    points, tolerance = scaled(seed)
    tracks = tracks_for(seed, len(points), tolerance)
    fitted = Drawing("one", [Stroke(points, **tracks)]).segment(tolerance)
    drawings = [fitted]
    for _ in range(3):  # nothing adds up
        drawings = stream_seg.unpack(stream_seg.pack(stream_seg.unpack(as_lines(drawings))))
    segments = drawings[0].strokes[0].segments
    before = fitted.strokes[0].segments
    assert [(s.kind, s.smooth) for s in segments] == [(s.kind, s.smooth) for s in before]
    assert_stands_for(points, segments, tolerance)
    assert_keeps(points, segments, tolerance, **tracks)


def assert_copied(segment, tolerance):
    saved = stream_seg.unpack(as_lines([drawing_of(segment, tolerance=tolerance)]))
    (copy,) = stream_seg.unpack(stream_seg.pack(saved))[0].strokes[0].segments
    origin = np.array(segment.start)
    one, other = (polyline_of(curve_of(s.to_dict(), origin, tolerance)) for s in (segment, copy))
    assert distances(one[:: 1 + len(one) // 200], other).max() < 0.002
    assert distances(other[:: 1 + len(other) // 200], one).max() < 0.002


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_curves_are_copied_within_what_the_engine_leaves(name):
    assert_copied(AWKWARD[name], 0.1)


def test_random_curves_are_copied_within_what_the_engine_leaves():
    rng = np.random.default_rng(0)
    for _ in range(40):
        assert_copied(random_segment(rng, 0.1), 0.1)


@pytest.fixture(scope="module")
def words():
    rng = np.random.default_rng(3)
    strokes = [Stroke(awkward_stroke(seed, 80) + rng.normal(0, 50, 2)) for seed in range(2, 90, 8)]
    return Drawing("words", strokes).segment(0.3)


def test_unpacked_ink_packs_again_to_the_same_bytes(words):
    data = stream_seg.pack([words])
    assert stream_seg.pack(stream_seg.unpack(data)) == data


def test_unpacked_ink_that_was_saved_as_events_packs_again_to_the_same_curves(words):
    once = stream_seg.unpack(stream_seg.pack([words]))
    twice = stream_seg.unpack(stream_seg.pack(stream_seg.unpack(as_lines(once))))
    assert ink_of(twice) == ink_of(once)


def test_smooth_ink_gets_no_corner():
    t = np.linspace(0, 30, 900)
    points = np.column_stack([10 * t + 25 * np.cos(t), 40 * np.sin(t)])
    points += np.random.default_rng(0).normal(0, 0.03, points.shape)
    segments = round_trip(points, 0.5)
    assert len(segments) > 10
    assert all(after.smooth and bend(before, after) < 1e-6 for before, after in pairwise(segments))


def test_a_cusp_keeps_its_corner():
    t = np.linspace(0.6, 12, 500)
    points = 40 * np.column_stack([t - np.sin(t), 1 - np.cos(t)])
    segments = round_trip(points + np.random.default_rng(0).normal(0, 0.05, points.shape), 0.5)
    corners = [after.start for _, after in pairwise(segments) if not after.smooth]
    assert corners
    assert abs(plane(corners) - 80 * np.pi).max() < 1.5


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("height", [30, 50])
def test_a_closed_stroke_closes_exactly(noise, height):
    t = np.linspace(0, 2 * np.pi, 200)
    points = np.column_stack([50 * np.cos(t), height * np.sin(t)]) + 0.123
    points += np.random.default_rng(0).normal(0, noise, points.shape)
    points[-1] = points[0]
    segments = round_trip(points, 0.7)
    assert segments[-1].end == segments[0].start
    assert_stands_for(points, segments, 0.7)


def test_clean_figures_come_back_clean():
    corners = np.array([(0.37, 0.21), (80.3, 3.1), (120.9, 19.4), (60.2, 70.7)])
    points = np.vstack([np.linspace(a, b, 30) for a, b in pairwise(corners)])
    segments = round_trip(points, 0.5)
    assert [piece.kind for piece in segments] == ["line"] * 3
    joints = [segments[0].start, *(piece.end for piece in segments)]
    assert abs(plane(joints) - plane(corners)).max() < 0.05
    t = np.linspace(0, 2.5, 200)
    (conic,) = round_trip(np.column_stack([90 * np.cos(t), 30 * np.sin(t)]), 0.1)
    assert conic.kind == "conic"


@pytest.mark.parametrize("pitch", [1, 0.025])
def test_pixel_ink_at_a_fine_tolerance_comes_back_exactly(pitch):
    steps = np.random.default_rng(0).integers(-1, 3, (200, 2))
    points = (steps.cumsum(axis=0) + 700) * pitch
    segments = round_trip(points, 0.05 * pitch)
    curve = plane([segments[0].start, *(piece.end for piece in segments)])
    assert distances(plane(points), curve).max() < 1e-9


@pytest.mark.parametrize("models", ["line", "arc", "conic", "line,conic"])
def test_only_the_models_allowed_come_back(models):
    points = awkward_stroke(2, 200)
    segments = round_trip(points, 0.5, {"models": models})
    assert {piece.kind for piece in segments} <= {*models.split(",")}
    assert_stands_for(points, segments, 0.5)


def test_tracks_that_are_not_kept_are_not_packed():
    points, ramp = awkward_stroke(2, 200), np.linspace(1, 9, len(awkward_stroke(2, 200)))
    segments = round_trip(points, 0.5, {"keep": "pressure"}, time=ramp, pressure=ramp, width=ramp)
    assert all(s.pressure and not (s.time or s.times or s.widths) for s in segments)


def test_a_value_that_the_first_sample_alone_has_is_not_spread_along_the_stroke():
    time = np.r_[5.0, np.full(99, np.nan)]
    segments = round_trip(np.column_stack([np.arange(100.0), np.zeros(100)]), 0.5, time=time)
    assert segments[0].time[0] == pytest.approx(5, abs=0.01)
    assert segments[-1].time[1] is None


def test_readings_that_only_the_segments_have_are_kept():
    points, ramp = awkward_stroke(2, 200), np.linspace(1, 9, len(awkward_stroke(2, 200)))
    stroke = SegmentedStroke(Stroke(points), stream_seg.segment(points, 0.5, time=ramp))
    drawing = stream_seg.SegmentedDrawing(Drawing("one", [stroke.ink]), 0.5, [stroke])
    (back,) = stream_seg.unpack(stream_seg.pack([drawing]))
    assert_keeps(points, back.strokes[0].segments, 0.5, time=ramp)


def test_segments_that_were_made_a_stroke_at_a_time_are_packed_from_their_samples(words):
    strokes = [
        SegmentedStroke(ink, stream_seg.segment(ink.points, 0.3)) for ink in words.drawing.strokes
    ]
    (back,) = stream_seg.unpack(
        stream_seg.pack(stream_seg.SegmentedDrawing(words.drawing, 0.3, strokes))
    )
    (expected,) = stream_seg.unpack(stream_seg.pack(words))
    assert [s.segments for s in back.strokes] == [s.segments for s in expected.strokes]


def test_many_laps_of_a_clean_circle_stay_one_arc():
    t = np.linspace(0, 120, 4000)
    segments = round_trip(50 * np.column_stack([np.cos(t), np.sin(t)]), 1.0)
    assert len(segments) <= 3
    assert sum(piece.turning for piece in segments) == pytest.approx(120, abs=0.2)


def test_a_long_stroke_with_a_resting_pen():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.uniform(-0.3, 0.3, (20_000, 2)), awkward_stroke(2, 100)])
    time = np.arange(len(points)) / 200
    segments = round_trip(points, 1.0, time=time)
    assert len(segments) < 100
    assert_keeps(points[::97], segments, 1.0, time=time[::97])


@pytest.mark.parametrize("seed", range(12))
def test_thin_ellipses_keep_their_tracks(seed):
    points, tracks = thin_ellipse(seed)
    assert_keeps(points, round_trip(points, 1.0, **tracks), 1.0, **tracks)


def test_a_dot_in_mid_stroke_keeps_its_place_and_its_time():
    k = np.arange(30_000)
    points = np.vstack([(-9, 0), 0.5 * np.c_[np.sin(k / 9), np.sin(k / 14)], (0, 9)])
    time = np.arange(len(points)) / 200
    segments = round_trip(points, 1.0, time=time)
    assert all(before.end == after.start for before, after in pairwise(segments))
    assert_keeps(points[::101], segments, 1.0, time=time[::101])


def test_a_flat_conic_keeps_the_tolerance():
    points = [(-1.1, -0.6), (0.2, -0.4), (0, -0.2), (0.2, 0.5), (0.3, 1.5)]
    assert_stands_for(points, round_trip(points, 1.0, {"models": "conic"}), 1.0)


@pytest.mark.parametrize("flicker", [0.1, 0.5])
def test_a_pen_that_rests_with_a_flicker_takes_a_few_knots(flicker):
    way, rest = np.arange(2, 42, 2.0), np.random.default_rng(0).integers(0, 2, (8000, 2)) * flicker
    points = np.vstack([np.c_[way - 42, 0 * way], rest, np.c_[0 * way, way]])
    time = np.arange(len(points)) / 200
    segments = round_trip(points, 1.0, time=time)
    assert sum(len(piece.times) for piece in segments) < 12
    assert_keeps(points[::53], segments, 1.0, time=time[::53])


@pytest.mark.parametrize("seed", range(300, 324))
def test_segments_on_the_grid_are_stored_as_they_are(seed):
    points, tolerance = scaled(seed)
    tracks = tracks_for(seed, len(points), tolerance)
    fitted = Drawing("one", [Stroke(points, **tracks)]).segment(tolerance, grid=True)
    assert_keeps(points, fitted.strokes[0].segments, tolerance, **tracks)
    data = stream_seg.pack(stream_seg.unpack(as_lines([fitted])))
    (back,) = stream_seg.unpack(data)
    assert_keeps(points, back.strokes[0].segments, tolerance, **tracks)
    assert stream_seg.pack(back) == data


def test_an_edit_leaves_the_other_strokes_their_curves_and_their_bytes(words):
    (page,) = stream_seg.unpack(data := stream_seg.pack(words))
    (coarse,) = stream_seg.unpack(stream_seg.pack(words.drawing.segment(0.7)))
    less = stream_seg.pack(page.with_strokes(page.strokes[1:]))
    assert len(less) < len(data)
    assert stream_seg.pack(words.with_strokes(words.strokes[1:])) == less
    assert stream_seg.pack(page.with_strokes(page.strokes[1:5] + words.strokes[5:])) == less
    mixed = coarse.with_strokes(page.strokes + coarse.strokes)
    (back,) = stream_seg.unpack(stream_seg.pack(mixed))
    for field in ("start", "end", "sweep"):
        np.testing.assert_allclose(back.chains.rows[field], mixed.chains.rows[field], atol=1e-9)
