import json

import numpy as np
import pytest

from benchmarks.figures import CORNERS
from stream_seg.figures.corners import corners_in, find_corners
from stream_seg.synthetic.sketches import sketch


def xy(points):
    return np.column_stack([np.real(points), np.imag(points)])


def traced(corners, samples_a_side):
    along = np.arange((len(corners) - 1) * samples_a_side + 1) / samples_a_side
    return xy(np.interp(along, range(len(corners)), np.array(corners, complex)))


def regular(sides):
    return np.exp(2j * np.pi * np.arange(sides + 1) / sides)


PATHS = {
    "L": [0, 30, 30 + 10j],
    "blunt": [0, 10, 10 + 10 * np.exp(0.55j)],
    "there and back": [0, 10, 2],
    "zigzag": np.arange(21) + 1j * (np.arange(21) % 2),
    "thin box": [0, 200, 200 + 12j, 12j, 0],
    "pentagram": regular(5) ** 2,
    **{f"{sides} sides": regular(sides) for sides in (3, 4, 5, 6, 8)},
}


@pytest.mark.parametrize("name", PATHS)
@pytest.mark.parametrize("samples_a_side", [1, 7, 200])
def test_a_clean_path_has_exactly_its_corners(name, samples_a_side):
    wanted = samples_a_side * np.arange(1, len(PATHS[name]) - 1)
    assert find_corners(traced(PATHS[name], samples_a_side)).tolist() == wanted.tolist()


@pytest.mark.parametrize("scale", [1e-90, 1e-3, 1e90])
def test_size_place_and_angle_play_no_part(scale):
    ink = sketch("three sides", 3) @ [1, 1j]
    moved = (ink + 1000 * ink[0]) * scale * np.exp(1j)
    assert find_corners(xy(moved)) == pytest.approx(find_corners(xy(ink)), abs=1)
    assert len(find_corners(xy(ink))) == 2


ALONG = np.linspace(0, 1, 300)


@pytest.mark.parametrize(
    "points",
    [
        [],
        [1j],
        [1j] * 9,
        [0, 1],
        ALONG * (2 + 1j),
        np.exp(5j * ALONG),
        np.exp(7j * ALONG).real * 6 + np.exp(7j * ALONG).imag * 1j,
        ALONG * 12 + 1j * np.sin(ALONG * 12),
        (1 + 3 * ALONG) * np.exp(20j * ALONG),
        np.r_[0.05j, ALONG, 0.95 - 0.05j],
    ],
)
def test_dots_smooth_curves_and_hooks_have_none(points):
    assert find_corners(xy(points)).tolist() == []


def test_jitter_and_rests_neither_make_nor_hide_a_corner():
    points = traced([0, 100, 100 + 80j], 400).repeat([*[1] * 200, 5000, *[1] * 600], axis=0)
    for seed in range(5):
        noisy = points + np.random.default_rng(seed).normal(0, 0.3, points.shape)
        assert noisy[find_corners(noisy)] == pytest.approx(np.array([[100, 0]]), abs=2)


def test_a_batch_gives_what_each_stroke_gives():
    strokes = [np.empty((0, 2)), *(traced(path, 9) for path in PATHS.values()), np.empty((0, 2))]
    corners, bounds = corners_in(np.vstack(strokes), np.cumsum([0, *map(len, strokes)]))
    assert [each.tolist() for each in np.split(corners, bounds[1:-1])] == [
        find_corners(stroke).tolist() for stroke in strokes
    ]


def test_a_bad_sample_is_named():
    with pytest.raises(ValueError, match="1 is not finite"):
        find_corners([(0, 0), (np.nan, 1)])


def test_recorded_gestures(ink):
    records = map(json.loads, (ink / "corpus" / "gestures.ndjson").read_text().splitlines())
    counts = [(r["word"], len(find_corners(np.transpose(r["drawing"][0][:2])))) for r in records]
    assert np.mean([count == CORNERS[word] for word, count in counts if word in CORNERS]) >= 0.96
    assert np.mean([count == 0 for word, count in counts if word == "circle"]) >= 0.96
