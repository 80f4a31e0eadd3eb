import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from stream_seg import fit_circle
from stream_seg.shapes import find_shape, find_shapes
from stream_seg.synthetic.letters import letter
from stream_seg.synthetic.sketches import CLOSED, SHAPELESS, sketch

POLYGONS = {
    "triangle": [0, 40, 10 + 30j],
    "flat triangle": [0, 100, 80 + 12j],
    "square": [0, 30, 30 + 30j, 30j],
    "thin box": [0, 200, 200 + 10j, 10j],
    "trapezium": [0, 50, 30 + 20j, 15 + 20j],
    "arrowhead": [0, 20 + 12j, 40, 20 + 40j],
}


def xy(points):
    return np.column_stack([np.real(points), np.imag(points)])


def kind_of(points):
    shape = find_shape(points)
    return shape and shape.kind


def turns(count, samples=200):
    return np.exp(1j * np.linspace(0, count * math.tau, samples))


def traced(corners, start=0.0, laps=1.0, samples_a_side=50):
    """Along a polygon, from `start` sides after its first corner."""
    sides = len(corners)
    along = start + np.arange(round(laps * sides * samples_a_side) + 1) / samples_a_side
    return np.interp(along, range(sides), np.array(corners, complex), period=sides)


def noise(sigma, count, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, (count, 2))


@pytest.mark.parametrize("name", CLOSED)
def test_rough_figures_get_their_shape(name):
    kinds = [kind_of(sketch(name, seed)) for seed in range(1000, 1100)]
    assert kinds.count(CLOSED[name][0]) >= (92 if name == "arrowhead" else 98)


@pytest.mark.parametrize("name", SHAPELESS)
def test_open_strokes_and_scribbles_get_none(name):
    assert [seed for seed in range(1000, 1100) if find_shape(sketch(name, seed))] == []


@pytest.mark.parametrize(
    "points",
    [
        [],
        [1 + 1j],
        [1 + 1j] * 50,
        [0, 1],
        [0, 1, 0],
        [0, 1, 1j],
        np.arange(100) * (3 + 1j),
        turns(300 / 360),
        turns(1, 6),
        turns(1, 7),
        traced([0, 2, 2 + 1j, 1 + 1j, 1 + 2j, 2j]),
        turns(1) * 1e300,
        turns(1) * 1e-300,
    ],
)
def test_dots_lines_and_other_polygons_get_none(points):
    assert find_shape(xy(points)) is None


@pytest.mark.parametrize("name", "aD")
def test_printed_letters_that_close_get_none(name):
    assert sum(find_shape(letter(name, seed)) is not None for seed in range(1000, 1100)) <= 8


def test_many_strokes_at_once_get_the_shapes_that_each_gets_alone():
    strokes = [sketch(name, seed) for name in [*CLOSED, *SHAPELESS] for seed in range(3)]
    strokes += [np.empty((0, 2)), xy(turns(1, 5000))]
    alone = {number: shape for number, each in enumerate(strokes) if (shape := find_shape(each))}
    strokes.append(xy(np.r_[turns(1), np.nan]))
    assert find_shapes(np.vstack(strokes), np.cumsum([0, *map(len, strokes)])) == alone
    with pytest.raises(ValueError, match="sample 200 is not finite"):
        find_shape(strokes[-1])


def test_a_resting_pen_gets_none():
    assert not any(find_shape(noise(1, count, count)) for count in range(30, 3000, 37))


@pytest.mark.parametrize("laps", [0.9, 1, 1.3, 2, 5])
def test_the_circle_is_the_geometric_least_squares_fit(laps):
    points = xy(30 - 8j + 50 * turns(laps, 400)) + noise(0.25, 400)
    shape = find_shape(points)
    oracle = least_squares(lambda c: np.hypot(*(points - c[:2]).T) - c[2], [30, -8, 50])
    assert [*shape.center, shape.radius] == pytest.approx(oracle.x, abs=1e-5)
    bound = np.linalg.inv(oracle.jac.T @ oracle.jac) * 2 * oracle.cost / (400 - 3)
    assert np.array(shape.covariance) == pytest.approx(bound, rel=1e-3, abs=1e-8)


@pytest.mark.parametrize("samples", [12, 60, 1000, 50_000])
@pytest.mark.parametrize("sigma", [0, 1])
def test_a_noisy_circle_agrees_with_fit_circle(samples, sigma):
    points = xy(50 * turns(1, samples)) + noise(sigma, samples)
    shape, fit = find_shape(points), fit_circle(points)
    assert [*shape.center, shape.radius] == pytest.approx([*fit.center, fit.radius], abs=0.25)


@pytest.mark.parametrize("hook", [-30, 20, -15 + 15j, 10 - 15j])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_hook_does_not_pull_the_circle(hook, direction):
    points = xy(np.r_[50 + hook * np.linspace(1, 0, 40), 50 * turns(1)])[::direction]
    shape = find_shape(points)
    assert [*shape.center, shape.radius] == pytest.approx([0, 0, 50], abs=0.2)


@given(st.floats(1.25, 15), st.floats(0.01, 3.13), st.floats(0, 7), st.integers(24, 1000))
def test_a_clean_ellipse_comes_back_exactly(ratio, angle, start, samples):
    around = turns(1, samples) * np.exp(1j * start)
    shape = find_shape(xy(5 - 3j + (ratio * around.real + 1j * around.imag) * np.exp(1j * angle)))
    assert [*shape.center, *shape.axes, shape.angle] == pytest.approx([5, -3, ratio, 1, angle])


def test_stretch_is_a_slip_only_in_a_hand_that_wobbles():
    steady = 1.28 * turns(1).real + 1j * turns(1).imag
    assert kind_of(xy(steady)) == "ellipse"
    assert kind_of(xy(steady) + noise(0.01, 200)) == "ellipse"
    assert kind_of(xy(steady * (1 + 0.04 * turns(3).imag))) == "circle"


@pytest.mark.parametrize("name", POLYGONS)
@pytest.mark.parametrize("start", [0, 0.3, 1, 2.5])
@pytest.mark.parametrize("laps", [0.97, 1, 1.2])
def test_a_clean_polygon_comes_back_with_its_corners(name, start, laps):
    corners = np.array(POLYGONS[name]) * np.exp(0.7j) + 100
    found = np.array(find_shape(xy(traced(corners, start, laps))).corners) @ [1, 1j]
    assert np.roll(found, -np.abs(found - 100).argmin()) == pytest.approx(corners, abs=0.05)


@pytest.mark.parametrize("name", POLYGONS)
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("rest", [1, 700])
def test_corners_alone_make_a_polygon_in_the_order_drawn(name, direction, rest):
    ring = xy([*POLYGONS[name], 0])[::direction]
    points = ring.repeat(rest, axis=0) + noise(1e-3, len(ring) * rest)
    assert np.array(find_shape(points).corners) == pytest.approx(ring[:-1], abs=0.05)


def test_jitter_that_outruns_the_pen_is_averaged_away():
    points = xy(traced(POLYGONS["thin box"], samples_a_side=200)) + noise(0.7, 801)
    assert np.array(find_shape(points).corners) == pytest.approx(xy(POLYGONS["thin box"]), abs=2)


@pytest.mark.parametrize("name", ["circle", "ellipse", "triangle", "kite"])
@pytest.mark.parametrize("scale", [1e-120, 1e-6, 1e9, 1e120])
def test_moving_turning_and_scaling_change_nothing_else(name, scale):
    def places(shape):
        return np.array(getattr(shape, "corners", None) or [shape.center]) @ [1, 1j]

    ink = sketch(name, 1) @ [1, 1j]
    turn, shift = scale * np.exp(2j), 1000 * ink[0]
    before, after = find_shape(xy(ink)), find_shape(xy((ink + shift) * turn))
    assert after.kind == before.kind == CLOSED[name][0]
    assert places(after) / turn - shift == pytest.approx(places(before))


@given(st.lists(st.tuples(*[st.integers(-5, 5)] * 2), max_size=9), st.floats(-1e308 / 5, 1e308 / 5))
def test_any_finite_ring_gives_a_finite_shape_or_none(corners, scale):
    shape = find_shape(np.array(corners + corners[:1]) * scale)
    assert shape is None or "null" not in json.dumps(shape.to_dict())


def test_events_have_the_promised_fields():
    oval = 2 * turns(1).real + 1j * turns(1).imag
    strokes = [turns(1), oval, traced(POLYGONS["triangle"]), traced(POLYGONS["square"])]
    events = [find_shape(xy(stroke)).to_dict() for stroke in strokes]
    assert json.loads(json.dumps(events)) == events
    assert [
        (event.pop("shape"), {k: np.shape(v) for k, v in event.items()}) for event in events
    ] == [
        ("circle", {"center": (2,), "radius": (), "covariance": (3, 3)}),
        ("ellipse", {"center": (2,), "axes": (2,), "angle": ()}),
        ("triangle", {"corners": (3, 2)}),
        ("quadrilateral", {"corners": (4, 2)}),
    ]


def test_shapes_are_immutable():
    with pytest.raises(AttributeError):
        find_shape(xy(turns(1))).radius = 2


def recorded(ink, name):
    for line in (ink / "corpus" / f"{name}.ndjson").read_text().splitlines():
        record = json.loads(line)
        yield record["word"], max((np.transpose(each[:2]) for each in record["drawing"]), key=len)


@pytest.mark.parametrize("direction", [1, -1])
def test_recorded_shapes(ink, direction):
    wanted = {"circle": "circle", "oval": "ellipse", "triangle": "triangle"}
    pairs = [
        (wanted.get(label, "quadrilateral"), kind_of(points[::direction]))
        for label, points in recorded(ink, "shapes")
    ]
    rounds = {"circle", "ellipse"}
    assert np.mean([want == got or {want, got} == rounds for want, got in pairs]) >= 0.98
    assert np.mean([want == got for want, got in pairs if want in rounds]) >= 0.9


def test_recorded_open_gestures(ink):
    closed = {"circle", "triangle", "rectangle"}
    strokes = [points for label, points in recorded(ink, "gestures") if label not in closed]
    assert np.mean([find_shape(points) is not None for points in strokes]) <= 0.01
