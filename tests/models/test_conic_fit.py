import numba
import numpy as np
import pytest
from filterpy.kalman import ExtendedKalmanFilter
from scipy.optimize import least_squares

from stream_seg import fit_conic
from stream_seg.models.conic_sections.filter import (
    CIRCLES,
    CONICS,
    LINES,
    constraint,
    distance,
    observe,
)
from stream_seg.models.conic_sections.sections import find_sections, stored_numbers

CURVES = {
    "ellipse": lambda t: (np.cos(2 * t), 0.4 * np.sin(2 * t)),
    "parabola": lambda t: (t, 0.8 * t * t),
    "hyperbola": lambda t: (np.cosh(t), 0.7 * np.sinh(t)),
}
CONSTRAINTS = [
    (CONICS, lambda A, B, C, D, E, F: A * A + B * B / 2 + C * C - 1),
    (CIRCLES, lambda A, B, C, D, E, F: D * D + E * E - 2 * (A + C) * F - 1),
    (LINES, lambda A, B, C, D, E, F: D * D + E * E - 1),
]


@numba.njit
def linearise(x, form, px, py):
    return distance(x, px, py), constraint(x, form)


@numba.njit
def step(x, P, form, px, py, R):
    observe(x, P, x, form, px, py, R)


def curve(kind, count, turn=0.6):
    x, y = CURVES[kind](np.linspace(-1.2, 1.5, count))
    z = (x + 1j * y) * np.exp(1j * turn)
    return np.column_stack([z.real, z.imag])


def distances(coefficients, points):
    (A, B, C, D, E, F), (x, y) = coefficients, np.transpose(points)
    Q = A * x * x + B * x * y + C * y * y + D * x + E * y + F
    return Q / np.hypot(2 * A * x + B * y + D, B * x + 2 * C * y + E)


@pytest.mark.parametrize(("family", "N"), CONSTRAINTS)
def test_the_filter_equals_filterpys_with_jacobians_by_differences(family, N):
    def h(x, point):
        return np.array([distances(x, point), N(*x)])

    def jacobian(x, point):
        return np.transpose([(h(x + e, point) - h(x - e, point)) / 2e-6 for e in np.eye(6) * 1e-6])

    x, P, R = family.span @ [0.5, -0.4, 0.8, 0.3, 0.6, -0.3], 0.1 * family.span, (0.01, 0.03)
    oracle = ExtendedKalmanFilter(6, 2)
    oracle.x, oracle.P, oracle.R = x.copy(), P.copy(), np.diag(R)
    for point in curve("ellipse", 30) + np.random.default_rng(0).normal(0, 0.02, (30, 2)):
        values, slopes = zip(*linearise(x, family.form, *point), strict=True)
        assert values == pytest.approx(h(x, point))
        assert np.array(slopes) == pytest.approx(jacobian(x, point), rel=1e-6, abs=1e-7)
        step(x, P, family.form, *point, R)
        oracle.update(np.zeros(2), jacobian, h, args=(point,), hx_args=(point,))
    assert x == pytest.approx(oracle.x, abs=1e-6)
    assert abs(P - oracle.P).max() < 1e-7


@pytest.mark.parametrize("kind", CURVES)
@pytest.mark.parametrize("count", [5, 40, 20_000])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-7, 1e-5), (1e7, -1e8), (30, 5000)])
def test_clean_conics_come_back(kind, count, scale, offset):
    points = curve(kind, count) * scale + offset
    fit = fit_conic(np.vstack([points[[0] * 6], points]))
    A, B, C = fit.coefficients[:3]
    assert fit.conic_type == kind
    assert abs(A * A + B * B / 2 + C * C - 1) < 1e-12
    assert A + C >= 0
    assert abs(distances(fit.coefficients, curve(kind, 99) * scale + offset)).max() < 1e-8 * scale


@pytest.mark.parametrize("kind", CURVES)
def test_noisy_conics_reach_the_least_squares_minimum(kind):
    rng = np.random.default_rng(1)
    for count in (30, 300, 3000):
        clean = curve(kind, count, rng.uniform(0, 7))
        points = clean + rng.normal(0, 0.01, clean.shape)
        fit = fit_conic(points)
        best = least_squares(distances, fit_conic(clean).coefficients, args=[points])
        assert fit.conic_type == kind
        assert fit.error == pytest.approx(np.sqrt(2 * best.cost / count), rel=1e-6)
        shuffled = fit_conic(rng.permutation(points))
        assert shuffled.coefficients == pytest.approx(fit.coefficients, abs=1e-6)


def test_a_long_thin_ellipse_is_no_parabola():
    assert fit_conic(curve("ellipse", 50, turn=0) * (1000, 1)).conic_type == "ellipse"


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([(0, 0), (1, 1)], "five distinct"),
        ([(0, 0), (1, 0), (0, 1), (3, 3)] * 3, "five distinct .*got 4"),
        ([(2, 2)] * 9, "five distinct .*got 1"),
        (1e5 + np.linspace(0, 1, 500)[:, None] * (0.1, 0.7), "collinear"),
        ([(0, 0), (1, 0), (2, 0), (3, 0), (1, 1)], "collinear"),
        ([(0, np.inf)] * 5, "point 0 is not finite"),
    ],
)
def test_bad_points(points, message):
    with pytest.raises(ValueError, match=message):
        fit_conic(points)


@pytest.mark.parametrize("kind", ["ellipse", "hyperbola"])
def test_one_conic_is_one_section(kind):
    points = curve(kind, 150) * 400 + 5000
    (section,) = find_sections(points)
    assert (section.first, section.last, section.kind) == (0, 149, kind)
    assert abs(distances(section.coefficients, points)).max() < 0.1


@pytest.mark.parametrize(("model", "numbers"), [("line", 6), ("circle", 10), ("conic", 18)])
def test_a_corner_ends_a_section_and_repeats_keep_their_places(model, numbers):
    points = [(x, 0) for x in range(30)] + [(29, y) for y in range(1, 30)]
    sections = find_sections(np.repeat(points, 2, axis=0), model=model)
    assert [(s.first, s.last) for s in sections] == [(0, 59), (59, 117)]
    assert stored_numbers(sections, model) == numbers


@pytest.mark.parametrize(("strays", "lasts"), [(2, [61]), (3, [29, 32, 62])])
def test_a_break_needs_three_samples_running(strays, lasts):
    headings = np.repeat([0, 0, 0.6, 0], [1, 29, strays, 30])
    points = np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)
    assert [s.last for s in find_sections(points, model="line")] == lasts


def test_the_angle_is_the_threshold_and_a_reversal_passes_it():
    bent = [(x, max(x - 50, 0) * np.tan(0.25)) for x in range(56)]
    assert [len(find_sections(bent, angle, "line")) for angle in (0.2, 0.3)] == [2, 1]
    there_and_back = [(20 - abs(x), 0) for x in range(-20, 21)]
    assert [s.last for s in find_sections(there_and_back, model="line")] == [20, 40]


@pytest.mark.parametrize("model", ["conic", "circle", "line"])
def test_scribbles_on_a_coarse_grid_give_chained_finite_sections(model):
    rng = np.random.default_rng(2)
    for count in range(400):
        points = rng.integers(-1, 2, (count % 40, 2)).cumsum(axis=0)
        sections = find_sections(points, model=model)
        assert bool(sections) == (len(np.unique(points, axis=0)) > 1)
        if sections:
            assert [s.first for s in sections] + [len(points) - 1] == [0] + [
                s.last for s in sections
            ]
            assert np.isfinite([s.coefficients for s in sections]).all()
