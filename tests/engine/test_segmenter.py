import copy
import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from guarantee import assert_chained, assert_guarantee, curve_of, distances, plane, polyline_of
from scribbles import SEARCHES, awkward_stroke

from stream_seg import Conic, Segment, Segmenter, segment, segment_many
from stream_seg.engine.arguments import NOTHING
from stream_seg.engine.settings import Settings
from stream_seg.engine.workspace import Workspace
from stream_seg.measure import segment_errors
from stream_seg.synthetic import handwriting

WORD = handwriting(600)

both_joints = pytest.mark.parametrize("joints", ["natural", "free"])


def long_strokes(count):
    rng, t = np.random.default_rng(0), np.arange(count)
    return {
        "retraced circle": 30 * np.column_stack([np.cos(t / 20), np.sin(t / 20)]),
        "noisy line": np.column_stack([t, 0 * t]) + rng.normal(0, 0.3, (count, 2)),
        "still pen": np.zeros((count, 2)),
        "trembling pen": rng.uniform(-0.3, 0.3, (count, 2)),
        "scribble": np.cumsum(rng.normal(size=(count, 2)), axis=0),
    }


@pytest.mark.parametrize("name", long_strokes(1))
def test_a_pen_that_never_lifts_needs_bounded_memory(name):
    points, segmenter, segments = long_strokes(300_000)[name], Segmenter(1), []
    tracemalloc.start()
    for chunk in np.split(points, 300):
        segmenter.extend(chunk)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 20e6
    segmenter.pen_up()
    for chunk in np.split(points[:60_000], 75):
        segments += segmenter.extend(chunk)
    assert segments + segmenter.pen_up() == segment(points[:60_000], 1)


@pytest.mark.parametrize("name", long_strokes(1))
@both_joints
def test_a_long_stroke_is_within_the_tolerance(name, joints):
    points = long_strokes(40_000)[name]
    segments = segment(points, 1, joints=joints)
    assert_chained(points, segments)
    assert segment_errors(points, segments)[:, 0].max() <= 1
    if name.endswith("pen"):
        assert [piece.kind for piece in segments] == ["dot"]


@both_joints
def test_a_pen_that_rests_a_long_time_and_then_moves_loses_nothing(joints):
    rest = long_strokes(20_000)["trembling pen"]
    points = np.vstack([rest, np.linspace((0, 0), (50, 20), 40)])
    segments = segment(points, 1, joints=joints)
    assert [piece.kind for piece in segments] == ["line"]
    assert_guarantee(points, segments, 1)


def test_time_and_pressure_are_those_of_the_first_and_last_sample():
    segmenter, segments = Segmenter(0.1), []
    for (x, y), time, pressure in zip(WORD.points, WORD.time, WORD.pressure, strict=True):
        segments += segmenter.push(x, y, time, pressure)
    segments += segmenter.pen_up()
    assert segments == segment(WORD.points, 0.1, time=WORD.time, pressure=WORD.pressure)
    for piece in segments:
        assert piece.time == tuple(WORD.time[[piece.first, piece.last]])
        assert piece.pressure == tuple(WORD.pressure[[piece.first, piece.last]])


def test_a_reading_that_is_absent_is_none():
    (line,) = segment([(0, 0), (9, 0)], 1, time=[math.inf, 2])
    assert (line.time, line.pressure) == ((None, 2), None)
    assert "pressure" not in line.to_dict()


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1e300])
def test_a_bad_sample_is_named_and_changes_nothing(bad):
    segmenter = Segmenter(0.1)
    segments = segmenter.extend(WORD.points[:100])
    with pytest.raises(ValueError, match="sample 100,"):
        segmenter.push(bad, 0)
    with pytest.raises(ValueError, match="sample 300,"):
        segmenter.extend([*WORD.points[100:300], (0, bad)])
    assert segmenter.samples == 100
    segments += segmenter.extend(WORD.points[100:]) + segmenter.pen_up()
    assert segments == segment(WORD.points, 0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": [1, 2, 3]}, r"shape \(n, 2\)"),
        ({"points": np.zeros((4, 3))}, r"not \(4, 3\)"),
        ({"points": [(0, 0), (1,)]}, "sample 1 "),
        ({"points": [(0, 0), ("a", 1)]}, "sample 1 "),
        ({"points": [(0, 0), (None, 1)]}, "sample 1,"),
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": math.nan}, "tolerance"),
        ({"tolerance": 1e-320}, "tolerance"),
        ({"models": []}, "models"),
        ({"models": None}, "models"),
        ({"models": "line,spline"}, "spline"),
        ({"tradeoff": [1]}, "tradeoff"),
        ({"models": [["line"]]}, "models"),
        ({"time": [{}, 1]}, "time"),
        ({"tradeoff": 2}, "tradeoff"),
        ({"effort": "more"}, "effort"),
        ({"time": [1]}, "time"),
    ],
)
def test_bad_arguments_get_one_clear_line(arguments, message):
    with pytest.raises(ValueError, match=message) as caught:
        segment(**{"points": [(0, 0), (1, 1)], "tolerance": 1.0} | arguments)
    assert "\n" not in str(caught.value)


def test_an_empty_stroke_gives_no_segments():
    segmenter = Segmenter(1)
    assert segment([], 1) == segmenter.extend([]) == segmenter.preview() == segmenter.pen_up() == []
    assert len(segment_many([], 1)) == 0


def test_any_layout_of_numbers_is_read_alike():
    whole = np.round(WORD.points * 100)
    frozen = whole.copy()
    frozen.flags.writeable = False
    for points in (
        whole.astype(int),
        whole.astype("f4"),
        np.asfortranarray(whole),
        frozen,
        whole.tolist(),
    ):
        assert segment(points, 10) == segment(whole, 10.0)


@pytest.mark.parametrize("search", SEARCHES.values(), ids=list(SEARCHES))
def test_dropping_final_ink_to_make_room_changes_nothing(search):
    def ends(capacity, chunks):
        workspace, found = Workspace(Settings(tolerance=1, **search), capacity), []
        for chunk in [*chunks, NOTHING]:
            count = workspace.feed(chunk, 1.0, chunk is NOTHING)
            found += workspace.rows[:count]["end"].tolist()
            workspace.count = 0
        return found

    for seed in range(40):
        points = awkward_stroke(seed, 600)
        assert ends(4, np.array_split(points, 30)) == ends(len(points) + 1, [points])


@pytest.mark.parametrize("effort", ["fast", "balanced", "best"])
def test_no_turn_is_read_before_it_has_been_judged(effort):
    def ends(points, left_over):
        workspace = Workspace(Settings(tolerance=1, effort=effort), len(points) + 1)
        for field in ("turn", "roughness", "behind", "half_turns"):
            workspace._probes[field] = left_over
        count = workspace.feed(points, 1.0, True)
        return workspace.rows[:count]["end"].tolist()

    for seed in range(300, 500):
        points = awkward_stroke(seed, 500)
        assert ends(points, 0) == ends(points, 9), seed


@pytest.mark.parametrize("search", SEARCHES.values(), ids=list(SEARCHES))
def test_a_segmenter_starts_each_stroke_afresh(search):
    segmenter = Segmenter(1, **search)
    for seed in range(40):
        points = awkward_stroke(seed)
        fresh = Segmenter(1, **search)
        assert (
            segmenter.extend(points) + segmenter.pen_up() == fresh.extend(points) + fresh.pen_up()
        )


def test_threads_do_not_share_state():
    strokes = [awkward_stroke(seed, 2000) for seed in range(60)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(segment, strokes, [1] * 60)) == [segment(one, 1) for one in strokes]


def test_many_strokes_come_as_one_table():
    strokes = [awkward_stroke(0), [], long_strokes(50_000)["scribble"], WORD.points]
    tolerances = [1, 1, 0.2, 0.1]
    table = segment_many(strokes, tolerances)
    assert [
        (stroke, index, ["dot", "line", "arc", "conic"][kind], last)
        for stroke, index, kind, last in table[["stroke", "index", "kind", "last"]].tolist()
    ] == [
        (number, piece.index, piece.kind, piece.last)
        for number, (points, tolerance) in enumerate(zip(strokes, tolerances, strict=True))
        for piece in segment(points, tolerance)
    ]
    with pytest.raises(ValueError, match="stroke 1: sample 1,"):
        segment_many([[(0, 0)], [(0, 0), (math.nan, 0)]], 1)


@both_joints
def test_a_lower_tradeoff_buys_a_smaller_error_with_more_numbers(joints):
    points, numbers, errors = handwriting(8000).points, [], []
    for tradeoff in (1, 0.5, 0.1):
        segments = segment(points, 0.05, tradeoff=tradeoff, joints=joints)
        numbers.append(sum(piece.numbers for piece in segments))
        errors.append(segment_errors(points, segments)[:, 1].mean())
    assert numbers[0] < numbers[1] < numbers[2]
    assert errors[0] > errors[1] > errors[2]


@both_joints
def test_more_effort_takes_fewer_numbers(joints):
    points = handwriting(20_000).points
    fast, balanced, best = (
        sum(piece.numbers for piece in segment(points, 0.05, effort=effort, joints=joints))
        for effort in ("fast", "balanced", "best")
    )
    assert fast > balanced > best


@pytest.mark.parametrize("seed", range(24))
def test_segments_are_evaluated_and_measured_as_their_fields_say(seed):
    points = awkward_stroke(seed)
    segments = segment(points, 1)
    for piece, (largest, rms) in zip(segments, segment_errors(points, segments), strict=True):
        curve = curve_of(piece.to_dict(), 0, 1)
        polyline, t = polyline_of(curve), np.linspace(0, 1, 9)
        off = distances(plane(points[piece.first : piece.last + 1]), polyline)
        assert plane(piece.at(t)) == pytest.approx(curve(t), abs=1e-4)
        assert piece.length == pytest.approx(abs(np.diff(polyline)).sum(), rel=1e-3)
        assert distances(polyline, plane(piece.flatten(0.05))).max() <= 0.05
        assert (largest, rms) == pytest.approx((off.max(), np.sqrt((off**2).mean())), abs=2e-3)


@pytest.mark.parametrize("turn", [3, 5, 6, 6.25])
def test_the_error_of_nearly_a_whole_ellipse_is_measured_rightly(turn):
    t = np.linspace(0.4, 0.4 + turn, 900)
    points = np.column_stack([300 * np.cos(t), 70 * np.sin(t)])
    (conic,) = segment(points, 1)
    assert conic.turning == pytest.approx(
        np.ptp(np.unwrap(np.arctan2(70 * np.cos(t), -300 * np.sin(t)))), abs=1e-3
    )
    assert segment_errors(points, [conic])[0, 0] < 0.01


def test_segments_are_values():
    segments = segment(WORD.points, 0.05, time=WORD.time)
    assert {piece.kind for piece in segments} == {"line", "arc", "conic"}
    assert [Segment.from_dict(piece.to_dict()) for piece in segments] == segments
    assert pickle.loads(pickle.dumps(segments)) == segments
    assert len(set(segments)) == len(segments)
    with pytest.raises(AttributeError):
        segments[0].last = 0


@pytest.mark.parametrize("seed", range(40))
def test_the_distance_to_a_thin_or_sharp_conic_is_measured_rightly(seed):
    rng = np.random.default_rng(seed)
    end, shoulder = rng.normal(size=(2, 2)) * [[10 ** rng.uniform(-1, 2)], [100]]
    weight = rng.choice([-0.999, -0.4, 0.2, 1, 30])
    conic = Conic(0, 0, 0, (0, 0), tuple(end), None, None, tuple(shoulder), weight)
    polyline = polyline_of(curve_of(conic.to_dict(), 0, 1))
    for point in rng.normal(conic.at([*rng.random(9), 0.5])):
        expected = distances(plane(point), polyline)
        assert segment_errors([point], [conic])[0] == pytest.approx(expected[0], abs=2e-3)


def test_an_interrupted_call_keeps_what_it_took(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    points, segmenter = (
        np.vstack([WORD.points * 10, long_strokes(2000)["noisy line"] * 0.1]),
        Segmenter(1),
    )
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workspace, "_grow", interrupt)
        segmenter.extend(points)
    assert 0 < segmenter.samples < len(points)
    assert segmenter.preview()[0].first == 0
    assert segmenter.extend(points[segmenter.samples :]) + segmenter.pen_up() == segment(points, 1)


def test_a_segmenter_refuses_to_be_copied():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(Segmenter(1))
