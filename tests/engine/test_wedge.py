import numpy as np
import pytest
from engine_parts import assert_piece_keeps_the_guarantee, probes_of

from stream_seg.engine.horizon import first_escort_line
from stream_seg.engine.intake import ESCORT_RADIUS
from stream_seg.engine.pieces import line_piece
from stream_seg.engine.wedge import ends_on_its_probe, line_end, narrowed, open_wedge


def longest_wedge(probes, apex=0j):
    return first_escort_line(probes, apex, 0, len(probes) - 1)


@pytest.mark.parametrize("stride", [0.1, 0.6, 3])
def test_every_line_in_a_wedge_keeps_the_guarantee(stride):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        path = np.arange(10) * stride + rng.normal(0, 0.45, (10, 2)) @ [1, 1j]
        probes = probes_of(path * np.exp(1j * seed))
        apex = rng.uniform(-0.7, 0.7, 2) @ [1, 1j]
        wedge = longest_wedge(probes, apex)
        assert wedge.last >= 1
        for one in (wedge, wedge._replace(left=wedge.right), wedge._replace(right=wedge.left)):
            piece = line_piece(apex, line_end(one, probes), 0, wedge.last)
            assert_piece_keeps_the_guarantee(piece, probes)


@pytest.mark.parametrize("seed", range(10))
def test_it_goes_on_for_as_long_as_some_line_passes_every_probe(seed):
    rng = np.random.default_rng(seed)
    probes = probes_of(np.arange(60) * 4 + 1j * np.cumsum(rng.normal(0, 0.4, 60)))
    ink = probes["at"][1:]
    leeway = np.arcsin(ESCORT_RADIUS / abs(ink))
    right = np.maximum.accumulate(np.angle(ink) - leeway)
    left = np.minimum.accumulate(np.angle(ink) + leeway)
    wedge = longest_wedge(probes)
    assert wedge.last == np.count_nonzero(right <= left)
    assert np.angle([wedge.right, wedge.left]) == pytest.approx(
        [right[wedge.last - 1], left[wedge.last - 1]]
    )


@pytest.mark.parametrize(("slip", "last"), [(0.9, 3), (2.1, 1)])
def test_the_pen_may_slip_back_but_not_retrace(slip, last):
    assert longest_wedge(probes_of([0, 10, 10 - slip, 20])).last == last


def test_a_line_ends_on_its_last_probe_if_it_can():
    on, off = probes_of([0, 10 + 0.5j, 20]), probes_of([0, 19 + 0.9j, 29 - 0.9j])
    assert line_end(longest_wedge(on), on) == 20
    assert longest_wedge(off).last == 2
    assert not ends_on_its_probe(longest_wedge(off), off)


@pytest.mark.parametrize("to", [1e-5, 0.99, -3j, 1e12 + 7e11j])
def test_a_new_wedge_always_takes_one_probe(to):
    assert narrowed(open_wedge(0j, 0), probes_of([0, to]), ESCORT_RADIUS).last == 1
