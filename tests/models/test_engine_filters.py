import numpy as np
import pytest
from filterpy.kalman import ExtendedKalmanFilter

from stream_seg.models import filters
from stream_seg.models.curve import CIRCLE, CONIC, LINE

SIZES = {LINE: 2, CIRCLE: 3, CONIC: 5}


def distance(state, z):
    """F/‖∇F‖, written out in x and y."""
    c = np.pad(state, (0, 5 - len(state)))
    x, y = z.real, z.imag
    height = (
        y + c[0] + c[1] * x + c[2] * (x * x + y * y) + c[3] * (x * x - y * y) + 2 * c[4] * x * y
    )
    along = c[1] + 2 * (c[2] + c[3]) * x + 2 * c[4] * y
    across = 1 + 2 * (c[2] - c[3]) * y + 2 * c[4] * x
    return height / np.sqrt(along**2 + across**2)


def jacobian(state, z, step=1e-7):
    nudges = np.eye(len(state)) * step
    return np.array([distance(state + d, z) - distance(state - d, z) for d in nudges]) / (2 * step)


def ink(model, rng):
    t = np.arange(1, 40) / 20
    path = [
        40 * t + 2j * t,
        40 * np.sin(t) + 40j * (1 - np.cos(t)),
        50 * np.sin(t) + 30j * (1 - np.cos(t)),
    ]
    return path[model] + rng.normal(0, 0.05, (len(t), 2)) @ [1, 1j]


@pytest.mark.parametrize("seed", range(20))
def test_the_jacobian_equals_finite_differences(seed):
    rng = np.random.default_rng(seed)
    state = rng.normal(size=5) * [0.1, 0.05, 0.01, 0.003, 0.003]
    z = complex(rng.uniform(-3, 3), rng.uniform(-0.3, 0.3))
    h, H, _ = filters.linearise(state, z)
    assert abs(h) < filters.LARGEST_CORRECTION
    assert h == pytest.approx(distance(state, z))
    assert np.array(H) == pytest.approx(jacobian(state, z), rel=1e-5, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "smooth"),
    [(LINE, False), (CIRCLE, False), (CONIC, False), (CIRCLE, True), (CONIC, True)],
)
def test_each_filter_follows_filterpy(model, smooth):
    size, x, P = SIZES[model], np.empty(5), np.empty((5, 5))
    filters.start(x, P, 2.0, smooth)
    oracle = ExtendedKalmanFilter(dim_x=size, dim_z=1)
    oracle.P = P[:size, :size].copy()
    samples = ink(model, np.random.default_rng(model))
    for z in samples:
        filters.observe(model, x, P, z, 1.0)
        oracle.update(
            0.0,
            lambda state, z=z: jacobian(state.ravel(), z)[None],
            lambda state, z=z: np.array([[distance(state.ravel(), z)]]),
        )
        assert x[:size] == pytest.approx(oracle.x.ravel(), rel=1e-4, abs=1e-8)
        assert P[:size, :size] == pytest.approx(oracle.P, rel=1e-4, abs=1e-10)
    assert not x[size:].any()
    assert not (smooth and x[:2].any())
    assert max(abs(distance(x, z)) for z in samples) < 0.5
