import numpy as np
import pytest
from guarantee import assert_guarantee, xy
from scipy.optimize import least_squares
from scribbles import SEARCHES

from stream_seg import segment

TOLERANCE = 0.5
PRECISELY = {"xtol": 1e-14, "ftol": 1e-14}

every_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=list(SEARCHES))


def noisy_circle(seed, turns=1.0):
    rng = np.random.default_rng(seed)
    count, radius = rng.choice([90, 200, 1000]), rng.uniform(15, 80)
    angle = np.linspace(0, turns * 2 * np.pi, count) * rng.choice([-1, 1])
    noise = rng.normal(0, TOLERANCE / 6, (count, 2)).clip(-TOLERANCE / 3, TOLERANCE / 3)
    return radius * np.column_stack([np.cos(angle), np.sin(angle)]) + noise


@every_search
@pytest.mark.parametrize("seed", range(12))
def test_a_noisy_circle_is_one_arc_and_the_geometric_least_squares(seed, search):
    points = noisy_circle(seed, turns=1 + seed % 3 / 4)
    (arc,) = segment(points, TOLERANCE, **search)
    best = least_squares(lambda c: np.hypot(*(points - c[:2]).T) - c[2], [1, 1, 9], **PRECISELY)
    assert [*arc.center, arc.radius] == pytest.approx(best.x, abs=1e-4)
    assert_guarantee(points, [arc], TOLERANCE)


@every_search
@pytest.mark.parametrize("seed", range(12))
def test_after_a_lead_in_the_circle_is_the_likeliest_through_the_joint(seed, search):
    circle = noisy_circle(seed)
    points = np.vstack([np.linspace(circle[0] * 2, circle[0], 30)[:-1], circle])
    *_, arc = segments = segment(points, TOLERANCE, **search)
    assert [piece.kind for piece in segments] == ["line", "arc"]
    ink = points[arc.first :]
    best = least_squares(
        lambda c: np.hypot(*(ink - c).T) - np.hypot(*(arc.start - c)), [1, 1], **PRECISELY
    )
    assert arc.center == pytest.approx(best.x, abs=1e-4)
    assert_guarantee(points, segments, TOLERANCE)


@every_search
@pytest.mark.parametrize("noise", [0.3, 0.6, 0.8])
def test_a_densely_sampled_noisy_circle_is_one_arc_unless_it_slips_far_back(noise, search):
    split = []
    for seed in range(6):
        rng, count = np.random.default_rng(seed), 1000 * (1 + seed)
        circle = rng.uniform(20, 200) * np.exp(1j * np.linspace(0, 2 * np.pi, count))
        jitter = noise * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        if [piece.kind for piece in segment(xy(circle + jitter), 1, **search)] != ["arc"]:
            split.append(seed)
    # Where the pen often slips back by over a tolerance, a circle may open with short segments.
    assert len(split) <= {0.3: 0, 0.6: 2 * (search["effort"] == "best"), 0.8: 5}[noise]


@pytest.mark.parametrize("joints", ["natural", "free"])
def test_the_guarantee_comes_before_the_polish(joints):
    angle = np.linspace(0, 2 * np.pi, 200)
    radius = 40 + 1.6 * TOLERANCE * np.exp(
        -(((angle - 3) / 0.1) ** 2)
    )  # least squares leaves it out
    points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    best = least_squares(lambda c: np.hypot(*(points - c[:2]).T) - c[2], [1, 1, 9])
    assert abs(best.fun).max() > TOLERANCE
    assert_guarantee(points, segment(points, TOLERANCE, joints=joints), TOLERANCE)
