import numpy as np
import pytest
from drawn import AWKWARD, commands, follow_path, gap, length, line, random_segment

from stream_seg.adapters.writers.svg import path_data

# A thousandth of the tolerance is promised; the rest is for this test's own flattening.
PROMISED = 0.00103


def assert_faithful(segment, tolerance):
    drawn, exact = follow_path(path_data([segment], tolerance)), segment.flatten(tolerance * 1e-5)
    if segment.kind in ("dot", "line"):
        assert np.hypot(*(drawn[[0, -1]] - exact).T).max() <= PROMISED * tolerance
    else:
        assert gap(drawn, exact) <= PROMISED * tolerance, segment
    assert length(drawn) == pytest.approx(length(exact), abs=0.02 * tolerance)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_segments_stay_within_a_thousandth_of_the_tolerance(name):
    assert_faithful(AWKWARD[name], 0.1)


@pytest.mark.parametrize("tolerance", [1e-9, 0.1, 0.99, 1e5])
def test_random_segments_stay_within_a_thousandth_of_the_tolerance(tolerance):
    rng = np.random.default_rng(1)
    for _ in range(60):
        assert_faithful(random_segment(rng, tolerance), tolerance)


@pytest.mark.parametrize(
    ("name", "letters"),
    [
        ("line", "Ml"),
        ("dot", "Ml"),
        ("quarter turn", "Ma"),
        ("half turn", "Maa"),
        ("full turn", "Maaa"),
        ("straight arc", "Ml"),
        ("half an ellipse", "Maa"),
        ("almost a whole ellipse", "Maaa"),
        ("parabola", "Mq"),
    ],
)
def test_circles_and_ellipses_are_true_arcs(name, letters):
    assert "".join(letter for letter, _ in commands(path_data([AWKWARD[name]], 0.1))) == letters


def test_relative_moves_do_not_drift():
    # Every step would round the same way.
    corners = np.arange(2000) * (0.10004 + 0.20004j)
    data = path_data(list(map(line, corners[:-1], corners[1:])), 0.1)
    ends = follow_path(data, count=2)[1::2].copy().view(complex).ravel()
    assert np.abs(ends - corners[1:]).max() < 1e-4


def test_paths_have_no_needless_characters():
    assert path_data([line(10 + 0.5j, 9.75 + 0.5j), line(9.75 + 0.5j, 0j)], 0.1) == (
        "M10 .5l-.25 0l-9.75-.5"
    )
    assert path_data([], 0.1) == ""
    assert path_data([line(100 - 1e-5j, 0.5 - 10.104j)], 10) == "M100 0l-99.5-10.1"
    (_, start), (_, step) = commands(path_data([line(1234j, 5e25 + 0j)], 1e5))
    assert (start, step) == ([0, 1200], pytest.approx([5e25, -1200]))


def test_a_dot_has_a_length_so_that_plotting_tools_keep_it():
    step = path_data([AWKWARD["dot"]], 0.1).partition("l")[2]
    assert step in (".0001 0", "-.0001 0", "0 .0001", "0-.0001")
