"""The curve interface, against dense polylines made from the formulas in the docs."""

import cmath
import math

import numpy as np
import pytest
from guarantee import curve_of, distances, plane

from stream_seg import Arc, Conic, Dot, Line, Segment
from stream_seg.ink.chains import Chains
from stream_seg.ink.distances import lengths_and_turnings
from stream_seg.measure import segment_errors
from stream_seg.models.course import part, point_at


def xy(point):
    return point.real, point.imag


def any_segment(seed, scale=1.0):
    rng = np.random.default_rng(seed)
    start, chord, other = (complex(*pair) * scale for pair in rng.normal(0, 10, (3, 2)))
    if seed % 8 == 0:
        return Line(0, 0, 0, xy(start), xy(start + chord), None, None)
    if seed % 8 < 3:
        sweep = float(rng.choice([-1, 1]) * rng.choice([0.01, 1, math.pi, 5, math.tau, 15]))
        end = other + (start - other) * cmath.rect(1, sweep)
        return Arc(0, 0, 0, xy(start), xy(end), None, None, xy(other), abs(start - other), sweep)
    weight = float(rng.choice([-0.99, -0.5, 0, 0.3, 0.995, 1, 1.5, 40]))
    end = start + chord * 10 ** rng.uniform(-2, 0)
    return Conic(0, 0, 0, xy(start), xy(end), None, None, xy(other), weight)


def dense(segment):
    """Parameters, close together wherever the curve is quick, and the points at them."""
    curve, t = curve_of(segment.to_dict(), 0, 1), np.linspace(0, 1, 4001)
    walked = np.r_[0, abs(np.diff(curve(t))).cumsum()]
    t = np.union1d(t, np.interp(t * walked[-1], walked, t))
    return t, curve(t)


SEEDS = range(48)


@pytest.mark.parametrize("seed", SEEDS)
def test_points_directions_and_lengths(seed):
    segment = any_segment(seed)
    (t, points), curve = dense(segment), curve_of(segment.to_dict(), 0, 1)
    walked = np.r_[0, abs(np.diff(points)).cumsum()]
    assert plane(segment.at(t)) == pytest.approx(points, abs=1e-9)
    assert segment.at([0, 1]).tolist() == [[*segment.start], [*segment.end]]
    some = np.linspace(0, 1, 7)
    steps = curve(some + 1e-7) - curve(some - 1e-7)
    assert plane(segment.direction(some)) == pytest.approx(steps / abs(steps), abs=1e-4)
    assert segment.length == pytest.approx(walked[-1], rel=1e-5)
    assert np.interp(segment.parameter(some), t, walked) / walked[-1] == pytest.approx(
        some, abs=1e-4
    )
    headings = np.unwrap(np.angle(plane(segment.direction([*t[::20].tolist(), 1]))))
    if abs(np.diff(headings)).max() < 2:
        assert segment.turning == pytest.approx(headings[-1] - headings[0], abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_nearest_point(seed):
    segment, rng = any_segment(seed), np.random.default_rng(seed)
    _, polyline = dense(segment)
    near = rng.normal(segment.at([0, 0.5, 1, *rng.random(5)]), rng.choice([0.1, 1, 10], (8, 1)))
    for point, expected in zip(near, distances(plane(near), polyline), strict=True):
        t, distance = segment.nearest(point)
        assert distance == pytest.approx(expected, abs=1e-3)
        assert math.dist(segment.at(t), point) == pytest.approx(distance)
        assert segment_errors([point], [segment])[0, 0] == pytest.approx(distance, rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_polylines_and_beziers_keep_their_accuracy(seed):
    segment, t = any_segment(seed), np.linspace(0, 1, 100)[:, None]
    points = dense(segment)[1][::40]
    assert distances(points, plane(segment.flatten(0.01))).max() <= 0.01
    a, b, c, d = plane(segment.to_beziers(0.01).reshape(-1, 2)).reshape(-1, 4).T
    assert [*a, d[-1]] == [complex(*segment.start), *d[:-1], complex(*segment.end)]
    drawn = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
    assert distances(points, drawn.T.ravel()).max() <= 0.011


@pytest.mark.parametrize("seed", SEEDS)
def test_a_part_lies_on_the_whole(seed):
    segment = any_segment(seed)
    t0, t1 = sorted(np.random.default_rng(seed).random(2))
    t, points = dense(segment)
    stretch = np.r_[plane(segment.at(t0)), points[(t0 < t) & (t < t1)], plane(segment.at(t1))]
    found = [point_at(part(segment.course, t0, t1), share) for share in np.linspace(0, 1, 9)]
    assert distances(np.array(found), stretch).max() < 1e-3


@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_compiled_code_agrees_with_python_at_any_scale(scale):
    table = lengths_and_turnings(Chains.of([[any_segment(s, scale) for s in SEEDS]]).rows)
    expected = [(any_segment(seed).length, any_segment(seed).turning) for seed in SEEDS]
    assert table / [scale, 1] == pytest.approx(np.array(expected), rel=1e-6)


def test_a_dot_and_a_conic_that_is_folded_flat():
    dot = Dot(0, 0, 0, (1, 2), (1, 2), None, None)
    assert (dot.length, dot.direction(0.5).tolist(), dot.nearest((4, 6))[1]) == (0, [0, 0], 5)
    assert dot.to_beziers(1).tolist() == [[[1, 2]] * 4]
    folded = Conic(0, 0, 0, (0, 0), (0, 0), None, None, (3, 0), 0.5)
    assert folded.length == pytest.approx(6)
    assert folded.direction([0, 0.5, 1]).tolist() == [[1, 0], [-1, 0], [-1, 0]]
    assert folded.nearest((2, 1))[1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("seed", "change", "message"),
    [
        (3, {"weight": -1}, "weight"),
        (3, {"weight": math.nan}, "weight"),
        (3, {"shoulder": [math.inf, 0]}, "shoulder"),
        (1, {"radius": -1}, "radius"),
        (1, {"sweep": 1e300}, "sweep"),
        (0, {"start": [1e308, 0], "end": [-1e308, 0]}, "too large"),
        (0, {"first": 2, "last": 1}, "first and last"),
        (0, {"first": None}, "first and last"),
        (0, {"time": [0, math.nan]}, "time"),
        (0, {"widths": [[0.6, 1], [0.4, 1]]}, "knots"),
        (0, {"times": [[2, 1]]}, "knots"),
        (0, {"kind": "spline"}, "spline"),
    ],
)
def test_fields_that_describe_no_segment_are_refused(seed, change, message):
    with pytest.raises(ValueError, match=message):
        Segment.from_dict(any_segment(seed).to_dict() | change)
