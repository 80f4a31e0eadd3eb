"""The band and the walk may refuse a good piece, but must never pass what the oracle fails."""

from collections import Counter

import numpy as np
import pytest
from engine_parts import assert_piece_keeps_the_guarantee, probes_of

from stream_seg.engine.band import within_band
from stream_seg.engine.check import _walked, checked, sweep
from stream_seg.engine.pieces import UNKNOWN, Piece, is_sound
from stream_seg.models.curve import CIRCLE, CONIC, LINE, Curve, conic_through, foot, running_with

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CHECKS = {"band": within_band, "walk": _walked}


def beside(model, radius, along, aside):
    """A curve that leaves the origin along x, and points at these places along and beside it."""
    if model == LINE:
        return Curve(0j, 0.0, 1j, 0.0, 0j), along + 1j * aside
    squash = 1 if model == CIRCLE else 0.6

    def oval(t):
        return radius * (np.sin(t) + 1j * squash * (1 - np.cos(t)))

    t = along / abs(radius) * np.sign(radius)
    heading = np.cos(t) + 1j * squash * np.sin(t)
    curve = Curve(0j, 0.0, 1j, -0.5 / radius, 0j)
    if model == CONIC:
        curve = running_with(conic_through(0j, *oval(np.arange(1, 5))), 1j)
    return curve, oval(t) + 1j * aside * heading / abs(heading)


def trial(model, radius, along, aside):
    curve, path = beside(model, radius, np.asarray(along, float), np.asarray(aside, float))
    probes = probes_of(path)
    curve = curve._replace(origin=np.complex128(-path[0]))
    return Piece(curve, model, False, 0, len(probes) - 1, UNKNOWN, 0, 0.0), probes


def marginal_trial(seed, model):
    """Ink that uses about the whole tolerance: by straying, slipping back, or cutting across."""
    rng = np.random.default_rng(seed)
    count, radius = rng.integers(2, 9), 10 ** rng.uniform(0.2, 1.5) * rng.choice([-1, 1])
    steps = rng.uniform(0, 1.2, count) * rng.choice([1, np.sqrt(8 * abs(radius))])
    steps = np.where(rng.random(count) < 0.25, -rng.uniform(0, 1.5, count), steps)
    aside = rng.uniform(-1, 1, count) * rng.choice([0.5, 1.1])
    start = rng.uniform(-0.7, 0.7, 2)
    return trial(
        model, radius, np.r_[start[0], start[0] + np.cumsum(steps)], np.r_[start[1], aside]
    )


@pytest.mark.parametrize(
    ("check", "model"),
    [("band", LINE), ("band", CIRCLE), ("walk", LINE), ("walk", CIRCLE), ("walk", CONIC)],
)
def test_what_passes_keeps_the_guarantee(check, model):
    verdicts = Counter()
    for seed in range(200):
        piece, probes = marginal_trial(seed, model)
        end = UNKNOWN if seed % 2 else foot(piece.curve, probes[-1].at + 0.6 * 1j ** (seed // 2))
        piece = CHECKS[check](piece, probes, piece.last, end)
        verdicts[is_sound(piece)] += 1
        if is_sound(piece):
            assert_piece_keeps_the_guarantee(piece, probes)
            assert seed % 2 or piece.end == end
    assert min(verdicts[True], verdicts[False]) > 20


@pytest.mark.parametrize("check", CHECKS.values(), ids=list(CHECKS))
@pytest.mark.parametrize(
    ("model", "along", "aside", "passes"),
    [
        (LINE, [0, 5, 10], [0, 0.99, 0], True),
        (LINE, [0, 5, 10], [0, 1.0, 0], False),
        (LINE, [0, 5, 4.2, 10], [0] * 4, True),
        (LINE, [0, 5, 2.9, 10], [0] * 4, False),
        (CIRCLE, [0, 12], [0, 0], True),  # the arc bulges 0.89 from the edge
        (CIRCLE, [0, 13], [0, 0], False),  # and now 1.05
        (CIRCLE, [0, 4, 8], [0, -0.99, 0], True),
        (CIRCLE, [0, 4, 8], [0, 1.0, 0], False),
        (CIRCLE, [0, -4, -8], [0, 0, 0], False),
    ],
)
def test_the_limit_is_just_inside_the_tolerance(check, model, along, aside, passes):
    piece, probes = trial(model, 20, along, aside)
    assert is_sound(check(piece, probes, piece.last, UNKNOWN)) == passes


@pytest.mark.parametrize("turn", [0.3, 1.5, 1.7, 3.3, 4.8, 6.2, 6.4, 20])
@pytest.mark.parametrize("radius", [20, -20])
def test_an_arc_sweeps_as_far_as_its_ink(turn, radius):
    piece, probes = trial(CIRCLE, radius, np.linspace(0, 20 * turn, 60), np.zeros(60))
    piece = checked(piece, probes, piece.last, UNKNOWN, piece.last)
    assert sweep(piece) == pytest.approx(turn * np.sign(radius), abs=1e-4)


@pytest.mark.parametrize("model", [LINE, CIRCLE, CONIC])
def test_a_piece_is_cut_short_of_a_stray_probe_unless_more_is_needed(model):
    piece, probes = trial(model, 30, np.arange(20) * 2, (np.arange(20) == 12) * 1.5)
    shorter = checked(piece, probes, piece.last, UNKNOWN, 5)
    assert shorter.last == 11
    assert_piece_keeps_the_guarantee(shorter, probes)
    assert not is_sound(checked(piece, probes, piece.last, UNKNOWN, 12))


@pytest.mark.parametrize("check", CHECKS.values(), ids=list(CHECKS))
def test_the_error_is_the_squared_distance_integrated_along_the_ink(check):
    piece, probes = trial(LINE, 0, np.arange(21) * 2, [0.5] * 21)
    assert check(piece, probes, piece.last, UNKNOWN).error == pytest.approx(0.25 * 40)
