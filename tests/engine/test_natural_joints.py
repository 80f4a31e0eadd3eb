"""Point 7 of the guarantee, and what the search is for: small chains that look written."""

import functools
from itertools import pairwise

import numpy as np
import pytest
from guarantee import (
    assert_smooth_where_stated,
    distances,
    ink_turns,
    plane,
    turn_at_joint,
    xy,
)
from scribbles import SEARCHES, awkward_stroke
from simplification.cutil import simplify_coords

from stream_seg import segment
from stream_seg.measure import segment_errors
from stream_seg.synthetic import handwriting

SHARP, CUSP, VISIBLE = 40, 120, np.radians(5)
# In tolerances, from coarse to fine.
WORDS = [handwriting(500, seed).points / (0.2, 0.1, 0.05)[seed % 3] for seed in range(18)]

every_effort = pytest.mark.parametrize("effort", ["fast", "balanced", "best"])


@functools.cache
def turns_of_words():
    return [ink_turns(plane(word)) for word in WORDS]


def run_near(ink, sample, radius):
    """The samples, on both sides of one, before the ink first gets this far from it."""
    far = np.r_[-1, np.flatnonzero(abs(ink - ink[sample]) > radius), len(ink)]
    place = np.searchsorted(far, sample)
    return np.arange(far[place - 1] + 1, far[place])


def corners(segments):
    return [pair for pair in pairwise(segments) if turn_at_joint(*pair) > VISIBLE]


def is_clean_edge(ink, piece):
    ends = plane([piece.start, piece.end])
    return piece.kind == "line" and distances(ink[piece.first : piece.last + 1], ends).max() < 0.1


@every_effort
@pytest.mark.parametrize("models", ["line,arc,conic", "arc", "conic", "line,conic"])
def test_a_smooth_segment_leaves_as_the_one_before_arrived(models, effort):
    smooth = 0
    for points in [*WORDS[:3], *map(awkward_stroke, range(48))]:
        segments = segment(points, 1, effort=effort, models=models)
        assert_smooth_where_stated(segments)
        smooth += sum(piece.smooth for piece in segments)
    assert smooth > 100


def test_free_joints_may_be_corners_anywhere_and_are_smooth_where_stated():
    natural, free = (segment(WORDS[2], 1, joints=joints) for joints in ("natural", "free"))
    assert len(corners(free)) > len(corners(natural))
    assert_smooth_where_stated(free)


@every_effort
def test_corners_stand_where_the_ink_is_sharp_or_a_clean_polygon(effort):
    kinks = joints = 0
    for word, turns in zip(WORDS, turns_of_words(), strict=True):
        ink, segments = plane(word), segment(word, 1, effort=effort)
        joints += len(segments) - 1
        for before, after in corners(segments):
            is_blunt = (turns[run_near(ink, after.first, 2)] < SHARP).all()
            kinks += is_blunt and not (is_clean_edge(ink, before) and is_clean_edge(ink, after))
    assert kinks <= 0.02 * joints


@every_effort
def test_cusps_have_corners(effort):
    cornered = []
    for word, turns in zip(WORDS, turns_of_words(), strict=True):
        ink, segments = plane(word), segment(word, 1, effort=effort)
        near = {i for _, after in corners(segments) for i in run_near(ink, after.first, 2)}
        for sample in np.flatnonzero(turns > CUSP):
            if turns[sample] == np.nanmax(turns[run_near(ink, sample, 3)]):
                cornered.append(sample in near)
    assert len(cornered) > 50
    assert np.mean(cornered) >= 0.95


@every_effort
def test_a_rounded_contour_closes_and_seldom_has_a_corner_on_the_way(effort):
    t, flawless = np.linspace(0, 2 * np.pi, 300), []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        lobes = sum(rng.uniform(0, 0.1) * np.cos(k * t + 7 * rng.random()) for k in (2, 3, 5))
        points = xy(rng.uniform(40, 200) * (1 + lobes) * np.exp(1j * t))
        points[-1] = points[0]
        segments = segment(points, 1, effort=effort)
        assert segments[-1].end == segments[0].start
        flawless.append(not corners(segments))
    assert np.mean(flawless) >= 0.85


@pytest.mark.parametrize(
    ("search", "size"),
    [
        ("natural-fast", 0.585),
        ("natural-balanced", 0.5),
        ("natural-best", 0.475),
        ("free-fast", 0.54),
        ("free-balanced", 0.465),
        ("free-best", 0.455),
    ],
)
def test_size_as_a_share_of_douglas_peuckers(search, size):
    chains = [segment(word, 1, **SEARCHES[search]) for word in WORDS]
    ours = sum(2 + sum(piece.numbers for piece in chain) for chain in chains)
    theirs = sum(2 * len(simplify_coords(word, 1.0)) for word in WORDS)
    assert ours / theirs <= size


def test_the_error_term_changes_most_chains_and_holds_down_the_wobble():
    def rms(chains):
        squares = [
            np.average(segment_errors(word, chain)[:, 1] ** 2, weights=[p.length for p in chain])
            for word, chain in zip(WORDS, chains, strict=True)
        ]
        return np.sqrt(np.mean(squares))

    priced, unpriced = (
        [segment(word, 1, **how) for word in WORDS] for how in ({}, {"tradeoff": 1})
    )
    assert np.mean([one != other for one, other in zip(priced, unpriced, strict=True)]) > 0.5
    assert rms(priced) < 0.98 * rms(unpriced)
