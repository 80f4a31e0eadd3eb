import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from guarantee import (
    assert_guarantee,
    assert_smooth_where_stated,
    joints,
    longest_delay,
    plane,
    pushed,
    xy,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scribbles import SEARCHES, awkward_stroke

from stream_seg import Segmenter, segment, segment_many

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())

seeds = st.integers(0, 2**32)
searches = st.sampled_from(list(SEARCHES.values()))
every_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=list(SEARCHES))
coordinates = st.integers(-12, 12) | st.floats(-30, 30)
strokes = seeds.map(lambda seed: awkward_stroke(seed, 150)) | st.lists(
    st.tuples(coordinates, coordinates), min_size=1, max_size=30
).map(lambda points: np.array(points, float))
options = st.fixed_dictionaries(
    {
        "effort": st.sampled_from(["fast", "balanced", "best"]),
        "joints": st.sampled_from(["natural", "free"]),
    },
    optional={
        "models": st.sets(st.sampled_from(["line", "arc", "conic"]), min_size=1).map(sorted),
        "tradeoff": st.sampled_from([0, 0.1, 0.5, 1]),
    },
)


@every_search
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, search):
    points, tolerance, expect = case["points"], case["tolerance"], case["expect"]
    segments = segment(points, tolerance, **search)
    assert [piece.kind for piece in segments] == expect["kinds"]
    assert_guarantee(points, segments, tolerance)
    on_ink = plane(points)[[0, *(piece.last for piece in segments)]]
    assert abs(joints(segments) - on_ink).max() < tolerance / 10
    if "center" in expect:
        assert segments[0].center == pytest.approx(expect["center"], abs=tolerance / 100)
        assert segments[0].radius == pytest.approx(expect["radius"], abs=tolerance / 100)
        assert np.degrees(segments[0].sweep) == pytest.approx(expect["sweep_degrees"], abs=0.01)
    if "conic_type" in expect:
        assert segments[0].conic_type == expect["conic_type"]


def test_the_oracle_sees_each_kind_of_fault():
    there_and_back = [(0, 0), (10, 0), (5, 0), (15, 0)]
    (line,) = segment([(0, 0), (5, 0), (10, 0), (15, 0)], 1)
    with pytest.raises(AssertionError, match="out of order"):
        assert_guarantee(there_and_back, [line], 1)
    circle = xy(20 * np.exp(1j * np.linspace(0, 2 * np.pi, 61)))
    (arc,) = segment(circle, 1)
    for points, wrong in [(circle[::10], {"last": 6}), (circle, {"sweep": 2 * arc.sweep})]:
        with pytest.raises(AssertionError):
            assert_guarantee(points, [msgspec.structs.replace(arc, **wrong)], 1)


@settings(max_examples=300)
@given(
    strokes, options, st.sampled_from([1, 1, 1e-9, 1e-200, 1e9, 1e200]), st.sampled_from([0, 1e9])
)
def test_chained_close_in_order_and_nothing_invented(points, options, scale, offset):
    points = (points + offset) * scale
    segments = segment(points, scale, **options)
    assert_guarantee(points, segments, scale)
    assert_smooth_where_stated(segments)
    assert {piece.kind for piece in segments} <= {
        "dot",
        *options.get("models", ["line", "arc", "conic"]),
    }


@settings(max_examples=400)
@given(strokes, options)
def test_a_segment_is_final_within_four_more(points, options):
    assert longest_delay(*pushed(points, 1, **options)) <= 4


@every_search
@pytest.mark.parametrize("seed", [42734, 21266])
@pytest.mark.parametrize("longest", [150, 300])
def test_the_delay_holds_where_an_estimate_of_it_fails(seed, longest, search):
    assert longest_delay(*pushed(awkward_stroke(seed, longest), 1, **search)) <= 4


@every_search
@pytest.mark.parametrize("width", [1.97, 1.977, 1.98, 1.99, 2.0])
def test_the_delay_holds_for_a_pen_that_trembles_across_the_whole_tolerance(width, search):
    points = np.vstack([np.tile([(0, 0), (width, 0)], (20, 1)), [(9, 9), (20, 9)]])
    segments, moments = pushed(points, 1, **search)
    assert longest_delay(segments, moments) <= 4
    assert_guarantee(points, segments, 1)


@settings(max_examples=200)
@given(strokes, options, st.sampled_from([0, 0.1, 1e9]))
def test_a_stroke_whose_last_sample_is_its_first_closes_exactly(points, options, offset):
    points = np.vstack([points, points[:1]]) * 0.3 + offset
    segments, moments = pushed(points, 0.3, **options)
    assert segments[-1].end == segments[0].start
    assert longest_delay(segments, moments) <= 4
    assert_guarantee(points, segments, 0.3)


@given(strokes, searches, st.data())
def test_a_preview_covers_the_rest_and_changes_nothing(points, search, data):
    cut = data.draw(st.integers(1, len(points)))
    segmenter = Segmenter(1, **search)
    final = segmenter.extend(points[:cut])
    assert_guarantee(points[:cut], final + segmenter.preview(), 1)
    final += segmenter.extend(points[cut:]) + segmenter.pen_up()
    assert final == segment(points, 1, **search)


@given(seeds, searches)
def test_a_clean_polygon_keeps_its_corners(seed, search):
    rng = np.random.default_rng(seed)
    sides = rng.integers(2, 9)
    headings = np.cumsum(rng.uniform(0.45, 2.9, sides) * rng.choice([-1, 1], sides))
    edges = rng.uniform(1, 3, sides) * 10 ** rng.uniform(1.7, 4) * np.exp(1j * headings)
    corners = np.r_[0, np.cumsum(edges)]
    along = np.linspace(0, sides, sides * rng.choice([1, 2, 7, 300]) + 1)
    segments = segment(xy(np.interp(along, range(sides + 1), corners)), 1, **search)
    assert [piece.kind for piece in segments] == ["line"] * sides
    assert abs(joints(segments) - corners).max() < 0.1


CURVES = {
    "arc": lambda u, t: np.exp(1j * t * (1 + 9 * u)),
    "ellipse": lambda u, t: np.cos(7 * u + 5 * t) + 0.4j * np.sin(7 * u + 5 * t),
    "parabola": lambda u, t: 3 * t - 2 * u + 1j * (3 * t - 2 * u) ** 2,
    "hyperbola": lambda u, t: (0.3 + u) * np.sinh(3 * t - 1) + 1j * np.cosh(3 * t - 1),
}


@given(
    st.sampled_from(list(CURVES)), st.floats(0, 1), st.floats(2.3, 4.5), st.floats(0, 7), searches
)
def test_a_clean_curve_is_one_segment_from_end_to_end(name, variant, digits, tilt, search):
    path = CURVES[name](variant, np.linspace(0, 1, 4096)) * 10**digits * np.exp(1j * tilt)
    (piece,) = segment(xy(path), 1, **search)
    assert getattr(piece, "conic_type", piece.kind) == name
    assert abs(joints([piece]) - path[[0, -1]]).max() < 0.1


@given(st.floats(2 * np.pi, 9), st.floats(1.3, 4), st.floats(0, 7), searches)
def test_a_clean_ellipse_of_several_segments_keeps_its_ends(turn, digits, phase, search):
    t = np.linspace(0, turn, 2000) + phase
    path = (np.cos(t) + 0.5j * np.sin(t)) * 10**digits
    assert abs(joints(segment(xy(path), 1, **search))[[0, -1]] - path[[0, -1]]).max() < 0.1


@settings(max_examples=200)
@given(strokes, options, st.lists(st.integers(0, 300), max_size=6))
def test_any_chunking_gives_identical_segments(points, options, cuts):
    whole, segmenter = segment(points, 1, **options), Segmenter(1, **options)
    chunks = [
        piece for chunk in np.split(points, sorted(cuts)) for piece in segmenter.extend(chunk)
    ]
    assert chunks + segmenter.pen_up() == whole == pushed(points, 1, **options)[0]
    table = segment_many([points], 1, **options)
    assert table["end"].tolist() == [list(piece.end) for piece in whole]


@given(seeds, searches, st.floats(-12, 12), st.floats(-1000, 1000))
def test_moving_and_scaling_change_only_rounding(seed, search, digits, shift):
    points, scale = awkward_stroke(seed), 10**digits
    here, there = (
        segment(points, 1, **search),
        segment((points + shift) * scale, scale, **search),
    )
    assert [(one.kind, one.last) for one in there] == [(one.kind, one.last) for one in here]
    assert abs(joints(there) / scale - complex(shift, shift) - joints(here)).max() < 1e-6


@every_search
def test_real_ink(ink, search):
    for path in sorted(ink.glob("corpus/*.ndjson")):
        for line in path.read_text().splitlines()[::120]:
            for xs, ys, *_ in json.loads(line)["drawing"]:
                points = np.column_stack([xs, ys]).astype(float)
                tolerance = np.hypot(*np.ptp(points, axis=0)) / 200 or 1.0
                segments, moments = pushed(points, tolerance, **search)
                assert_guarantee(points, segments, tolerance)
                assert longest_delay(segments, moments) <= 4


@every_search
def test_a_short_edge_before_a_shallow_corner_is_kept(search):
    corners = np.r_[0, np.cumsum([300, 30, 300] * np.exp(1j * np.radians([0, 90, 120])))]
    path = np.interp(np.arange(631), [0, 300, 330, 630], corners)
    assert joints(segment(xy(path), 1, **search)) == pytest.approx(corners, abs=0.1)


@every_search
def test_a_sparse_clean_conic_beats_a_line_and_an_arc(search):
    t = np.linspace(0.4, 2.4, 20)
    path = 100 * (np.cos(t) + 0.7j * np.sin(t))
    assert joints(segment(xy(path), 1, **search)) == pytest.approx(path[[0, -1]], abs=0.1)


@every_search
def test_a_clean_arc_is_one_arc_at_the_lowest_tradeoff(search):
    (arc,) = segment(xy(100 * np.exp(1j * np.linspace(0, 3, 300))), 1, tradeoff=0, **search)
    assert arc.radius == pytest.approx(100)
