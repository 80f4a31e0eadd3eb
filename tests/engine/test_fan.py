import numpy as np
import pytest
from engine_parts import probes_of
from guarantee import distances

from stream_seg.engine.fan import RADIUS, Fan, add_lane, curvatures, run_fan, start_lanes
from stream_seg.engine.horizon import SEEN, WAITING, Horizon, open_horizon
from stream_seg.engine.records import records

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def arc(curvature, along):
    """Points of the arc that leaves the origin along x."""
    return along * np.sinc(curvature * along / 2 / np.pi) * np.exp(0.5j * curvature * along)


def off_circle(curvature, point):
    return abs(abs(point - 1j / curvature) - 1 / abs(curvature))


def bounds(start, end):
    heading = (end - start) / abs(end - start)
    return curvatures(-9, 9, end.real, end.imag, heading.real, heading.imag, abs(end - start))


def fan_after(path, headings, allowance=1e9):
    probes, (fan,), (horizon,) = probes_of(path), records(Fan, 1), records(Horizon, 1)
    open_horizon(horizon, 0j)
    fan.cursor = len(probes)
    for heading in headings:
        add_lane(fan, 0j, heading, 0, 0.0, 0.37)
    start_lanes(fan, allowance)
    return run_fan(fan, 0.0, probes, horizon), fan


def test_each_bound_is_the_arc_that_just_reaches_a_probe():
    rng = np.random.default_rng(0)
    for at in 10 ** rng.uniform(0.5, 3, 100) * np.exp(1j * rng.uniform(-1.2, 1.2, 100)):
        low, high = bounds(at - 0.01, at)
        assert low < high
        assert [off_circle(low, at), off_circle(high, at)] == pytest.approx([RADIUS] * 2, abs=1e-3)


def test_a_probe_beside_the_start_bounds_nothing():
    assert bounds(0j, 0.5 + 0.5j) == (-9, 9)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("length", [15.5, 16, 17])
def test_on_a_long_edge_a_bound_is_the_arc_that_bulges_to_the_limit(side, length):
    start, end = arc(side / 30, np.array([10, 10 + length]))
    flattest = bounds(start, end)[side < 0]
    curve = arc(flattest, np.linspace(12, 8 + length, 500))
    assert distances(curve, np.array([start, end])).max() == pytest.approx(RADIUS, abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_a_lane_keeps_the_curvatures_that_pass_and_estimates_by_least_squares(seed):
    rng = np.random.default_rng(seed)
    curvature = rng.uniform(-0.05, 0.05)
    path = arc(curvature, np.arange(30) * 1.5) + np.r_[0, rng.uniform(-0.4, 0.4, 29)] * 1j
    sight, fan = fan_after(path, [1])
    assert (sight, fan.reach[0]) == (WAITING, 29)
    assert fan.low[0] < curvature < fan.high[0]
    for bound in (fan.low[0], fan.high[0]):
        assert off_circle(float(bound), path).max() == pytest.approx(RADIUS, abs=1e-3)
    weights, ink = np.sqrt(abs(np.diff(path))), path[1:]
    estimate, error, *_ = np.linalg.lstsq(
        (weights * abs(ink) ** 2 / 2)[:, None], weights * ink.imag
    )
    assert [fan.curvature[0], fan.error[0]] == pytest.approx([*estimate, *error], rel=1e-3)


def test_lanes_stop_one_by_one_and_all_at_a_retrace():
    sight, fan = fan_after(np.r_[0:40:2, 36:20:-2], np.exp([0j, 0.2j, 0.6j]))
    assert sight == SEEN
    assert 19 == fan.reach[0] > fan.reach[1] > fan.reach[2] > 0


def test_a_lane_stops_when_its_error_passes_its_allowance():
    path = np.arange(40) * 2 + 0.5j * np.sin(np.arange(40))
    assert fan_after(path, [1], allowance=2)[1].reach[0] < fan_after(path, [1])[1].reach[0] == 39
