"""The engine's filters against FilterPy's, which is in covariance form and shares no algebra."""

import numpy as np
import pytest
from filterpy.kalman import ExtendedKalmanFilter, KalmanFilter

from stream_seg.models import filters
from stream_seg.models.curve import Curve, conic_of, gradient, shoulder_and_weight, value
from stream_seg.models.kinds import ARC, CONIC, LINE, NUMBERS

FLAT = Curve(0j, 0.0, 1j, 0.0, 0j)
T = np.arange(1, 40) / 20
PATHS = {
    LINE: 4 * T + 0.2j * T,
    ARC: 4 * np.sin(T) + 4j * (1 - np.cos(T)),
    CONIC: 5 * np.sin(T) + 3j * (1 - np.cos(T)),
}
VAGUE = 1e5


def height_and_steepness(state, z):
    """F and ‖∇F‖, written out in x and y."""
    c, x, y = np.pad(np.ravel(state), (0, 5 - len(state))), z.real, z.imag
    height = (
        y + c[0] + c[1] * x + c[2] * (x * x + y * y) + c[3] * (x * x - y * y) + 2 * c[4] * x * y
    )
    along = c[1] + 2 * (c[2] + c[3]) * x + 2 * c[4] * y
    across = 1 + 2 * (c[2] - c[3]) * y + 2 * c[4] * x
    return height, np.hypot(along, across)


def state_of(curve):
    return [curve.constant, curve.slope.real, curve.bend, curve.stretch.real, curve.stretch.imag]


def filterpys(kind, known, stages, weights):
    """Each stage is some points, and the curve at which they are linearised."""
    size = NUMBERS[kind]
    oracle = ExtendedKalmanFilter(size, 1)
    oracle.P = np.diag([0.0] * known + [VAGUE] * (size - known))
    for points, at in stages:
        for z, weight in zip(points, weights, strict=False):
            steepness = height_and_steepness(state_of(at), z)[1]

            def distance(state, z=z, steepness=steepness):
                return np.array([[height_and_steepness(state, z)[0] / steepness]])

            def jacobian(state, distance=distance):
                return np.hstack([distance(one) - distance(0 * one) for one in np.eye(size)])

            oracle.update(np.zeros((1, 1)), jacobian, distance, R=1 / weight)
    return oracle.x.ravel()


@pytest.mark.parametrize("known", [0, 1, 2], ids=["free", "corner", "smooth"])
@pytest.mark.parametrize("ink", [LINE, ARC, CONIC])
def test_the_bank_holds_three_extended_kalman_filters(ink, known):
    rng = np.random.default_rng(ink)
    points = PATHS[ink] + rng.normal(0, 0.02, (len(T), 2)) @ [1, 1j]
    weights, bank, solved = rng.uniform(0.5, 2, 20), np.empty(filters.BANK), np.empty(filters.BANK)
    filters.start(bank, known > 0, known > 1)
    at, stages = FLAT, []
    for part in (points[:20], points[20:]):
        for z, weight in zip(part, weights, strict=False):
            filters.observe(bank, at, z, weight)
        filters.solve(bank, solved)
        stages.append((part, at))
        at = filters.estimate(solved, ink)[0]
    for kind in range(LINE, ink + 1):
        curve, error = filters.estimate(solved, kind)
        expected = filterpys(kind, known, stages, weights)
        assert state_of(curve) == pytest.approx(np.pad(expected, (0, 5 - len(expected))), abs=1e-4)
        squares = sum(
            weight * (value(curve, z) / abs(gradient(at, z))) ** 2
            for part, at in stages
            for z, weight in zip(part, weights, strict=False)
        )
        assert error == pytest.approx(squares, rel=1e-4)


@pytest.mark.parametrize("basis", [np.real, lambda z: abs(z) ** 2 / 2], ids=["slope", "curvature"])
def test_a_lone_state_is_a_kalman_filter(basis):
    lone, oracle = filters.Lone(0.0, 0.0, 0.0), KalmanFilter(1, 1)
    oracle.P *= VAGUE
    for z, weight in zip(PATHS[CONIC], T, strict=True):
        lone = filters.observe_lone(lone, basis(z), z.imag, weight)
        oracle.update(z.imag, R=1 / weight, H=np.array([[basis(z)]]))
    assert filters.estimate_lone(lone) == pytest.approx(oracle.x.item(), rel=1e-5)
    misses = PATHS[CONIC].imag - 0.3 * basis(PATHS[CONIC])
    assert filters.error_of(lone, 0.3) == pytest.approx((T * misses**2).sum())


def test_a_curve_in_a_frame_is_the_same_in_the_plane():
    curve, origin, heading = Curve(0j, 0.1, 0.2 + 1j, -0.05, 0.01 + 0.02j), 3 - 4j, 0.6 + 0.8j
    placed = filters.in_plane(curve, origin, heading)
    for z in PATHS[CONIC]:
        assert value(placed, origin + heading * z) == pytest.approx(value(curve, z))


@pytest.mark.parametrize("weight", [-0.7, 0, 0.5, 1, 4])
@pytest.mark.parametrize("rise", [3 + 9j, -2 - 5j])
def test_a_conic_comes_back_from_its_shoulder_and_weight(rise, weight):
    start, end = 1 + 2j, 31 + 6j
    shoulder, found = shoulder_and_weight(conic_of(start, end, rise, weight), end)
    assert [shoulder, found] == pytest.approx([(start + end) / 2 + rise, weight], abs=1e-9)
