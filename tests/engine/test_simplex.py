import numpy as np
import pytest
from engine_parts import probes_of
from scipy.optimize import linprog

from stream_seg.engine.gates import GATE_ROWS, WEIGHT, post, set_gates
from stream_seg.engine.records import records
from stream_seg.engine.simplex import (
    ALL_THE_ROOM,
    CONVERGED,
    EXCESS,
    LARGEST_EXCESS,
    LEAST_EXCESS,
    Simplex,
    begin,
    fitted_curve,
    solve,
)
from stream_seg.models.curve import CIRCLE, CONIC, LINE, Curve, heading_at, value

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

UNKNOWNS = {LINE: 2, CIRCLE: 3, CONIC: 5}


class Problem:
    """Noisy ink that leaves the origin along the x axis, and the program begun for it."""

    def __init__(self, seed, model, start, noise=None):
        rng = np.random.default_rng(seed)
        curvature, along = (model != LINE) * rng.uniform(-0.03, 0.03), np.linspace(0, 60, 16)
        path = along * np.sinc(curvature * along / 2 / np.pi) * np.exp(0.5j * curvature * along)
        path[1:] += 1j * rng.uniform(-1, 1, 15) * (noise or rng.uniform(0.2, 1.7))
        probes, guess = probes_of(path), Curve(0j, 0.0, 1j, -curvature / 2, 0j)
        self.model, self.start, self.last = model, start, probes[-1].gate
        self.gates, (self.lp,) = np.zeros((GATE_ROWS, self.last + 1)), records(Simplex, 1)
        set_gates(self.gates, probes, guess, 0, len(probes) - 1)
        self.left = 0.5j if start == "between posts" else 0j
        begin(self.lp, model, start == "smooth", guess, self.left, -self.left, 60.0)

    def posts(self):
        """Each post, its side, and how far a unit of excess moves it."""
        for gate in range(1, self.last + 1):
            for side in (1, -1):
                yield post(self.gates, gate, side), side, 1 / self.gates[WEIGHT, gate]
        if self.left:
            yield from [(self.left, 1, 0.5), (-self.left, -1, 0.5)]

    def least_excess(self):
        """By SciPy, for F = y + c₀ + c₁x + c₂(x² + y²) + c₃(x² − y²) + c₄xy."""
        rows, limits = [], []
        for point, side, give in self.posts():
            x, y = point.real, point.imag
            rows.append([*-side * np.array([1, x, x * x + y * y, x * x - y * y, x * y]), -give])
            limits.append(side * y)
        given = {"between posts": 0, "at a point": 1, "smooth": 2}[self.start]
        bounds = [(None, None) if given <= k < UNKNOWNS[self.model] else (0, 0) for k in range(5)]
        return linprog([0] * 5 + [1], rows, limits, bounds=[*bounds, (LEAST_EXCESS, None)]).fun

    def excess_of_the_fit(self):
        curve = fitted_curve(self.lp)
        return max(-side * value(curve, point) / give for point, side, give in self.posts())


@pytest.mark.parametrize("start", ["between posts", "at a point", "smooth"])
@pytest.mark.parametrize("model", UNKNOWNS)
def test_the_minimax_fit_is_scipys(model, start):
    verdicts = set()
    for seed in range(20):
        problem = Problem(seed, model, start)
        least = problem.least_excess()
        fits = solve(problem.lp, problem.gates, 0, problem.last, ALL_THE_ROOM)
        if not LARGEST_EXCESS < least <= LARGEST_EXCESS + CONVERGED:
            assert fits == (least <= LARGEST_EXCESS)
        if fits:
            assert problem.lp.solution[EXCESS] == pytest.approx(least, abs=CONVERGED)
            assert problem.excess_of_the_fit() <= least + CONVERGED + 1e-5
        verdicts.add(fits)
    assert verdicts == {True, False}


@pytest.mark.parametrize("model", UNKNOWNS)
def test_it_carries_on_from_its_answer_when_gates_are_added(model):
    for seed in range(6):
        problem = Problem(seed, model, "at a point", noise=0.7)
        for last in (6, 11, problem.last):
            assert solve(problem.lp, problem.gates, 0, last, ALL_THE_ROOM)
        assert problem.excess_of_the_fit() == pytest.approx(problem.least_excess(), abs=CONVERGED)


@pytest.mark.parametrize("model", [CIRCLE, CONIC])
def test_a_smooth_fit_keeps_its_start_and_direction_and_meets_a_target(model):
    problem = Problem(1, model, "smooth", noise=0.2)
    target = post(problem.gates, problem.last, 0.4)
    problem.lp.target, problem.lp.target_give = target, 0.0
    assert solve(problem.lp, problem.gates, 0, problem.last, 0.0)
    curve = fitted_curve(problem.lp)
    assert (value(curve, 0j), heading_at(curve, 0j)) == (0, 1)
    assert value(curve, target) == pytest.approx(0, abs=1e-5)
