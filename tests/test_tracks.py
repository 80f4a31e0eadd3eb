import math

import numpy as np
import pytest
from along import assert_tracks, thin_ellipse
from scribbles import awkward_stroke

from stream_seg import Segment, Segmenter, Style, segment, segment_many
from stream_seg.ink.chains import Chains
from stream_seg.synthetic import handwriting


def awkward_ink(seed, most=120):
    """Points for a tolerance of 1, with repeats; and tracks with pauses, noise and gaps."""
    rng = np.random.default_rng(seed)
    points = np.asarray(awkward_stroke(seed))[:most]
    points = np.repeat(points, rng.choice([1, 1, 1, 1, 2, 9][: rng.integers(4, 7)], len(points)), 0)
    count, wave = len(points), np.sin(np.arange(len(points)) / rng.uniform(1, 30))
    steps = rng.choice([0.001, 0.005, 0.02]) * rng.choice([0, 1, 1, 1, 1, 1, 1, 2, 100], count)
    tracks = {
        "time": rng.choice([0, 1.7e9]) + np.cumsum(steps) * rng.choice([1, 1, 1, 1, -1]),
        "pressure": (wave + rng.normal(0, rng.choice([0, 0.05, 1]), count)).clip(0) * 4096,
        "width": 6 + 5 * wave + rng.normal(0, rng.choice([0, 0.5]), count),
    }
    for values in tracks.values():
        values[rng.random(count) < rng.choice([0, 0, 0.2, 0.95])] = rng.choice([math.nan, math.inf])
    return points, tracks


@pytest.mark.parametrize("seed", range(40))
def test_every_sample_keeps_its_time_pressure_and_width(seed):
    points, tracks = awkward_ink(seed)
    models = ["line,arc,conic", "conic", "arc", "line,arc,conic"][seed // 8 % 4]
    assert_tracks(points, segment(points, 1, models=models, **tracks), 1, **tracks)


@pytest.mark.parametrize("scale", [1e-200, 1e-7, 1e9, 1e200])
def test_the_bounds_hold_at_any_scale(scale):
    for seed in range(4):
        points, tracks = awkward_ink(seed, 50)
        tracks |= {"width": tracks["width"] * scale, "pressure": tracks["pressure"] / scale}
        assert_tracks(points * scale, segment(points * scale, scale, **tracks), scale, **tracks)


def in_chunks(points, tracks, cuts, previews=False):
    segmenter, segments = Segmenter(1), []
    for chunk in np.split(np.arange(len(points)), cuts):
        if len(chunk) == 1:
            values = {name: values[chunk[0]] for name, values in tracks.items()}
            segments += segmenter.push(*points[chunk[0]], **values)
        else:
            segments += segmenter.extend(points[chunk], **{n: v[chunk] for n, v in tracks.items()})
        preview = segmenter.preview() if previews else None
    last = segmenter.pen_up()
    assert preview in (None, last)
    return segments + last


@pytest.mark.parametrize("seed", range(16))
def test_every_interface_gives_the_same_however_the_samples_are_chunked(seed):
    points, tracks = awkward_ink(seed, 300)
    whole, rng = segment(points, 1, **tracks), np.random.default_rng(seed)
    segmenter, rows = Segmenter(1), np.column_stack([points, *tracks.values()])
    assert segmenter.extend_rows(rows) + segmenter.pen_up() == whole
    assert in_chunks(points, tracks, range(1, len(points))) == whole
    assert in_chunks(points, tracks, np.sort(rng.integers(0, len(points), 20)), True) == whole
    each = {name: [None, [], values] for name, values in tracks.items()}
    rows, knots = segment_many([points, [], points], 1, return_knots=True, **each)
    chains = Chains(rows, knots, rows["stroke"].searchsorted(range(4)))
    assert chains.segments() == [segment(points, 1), [], whole]
    assert Chains.of([whole]).segments() == [whole]
    assert [Segment.from_dict(piece.to_dict()) for piece in whole] == whole


@pytest.mark.parametrize("rest", ["still at first", "still on the way", "trembling at first"])
def test_a_resting_pen_needs_bounded_memory_and_keeps_its_pause(rest):
    rng, count, word = np.random.default_rng(0), 300_000, handwriting(200).points * 10
    at = 90 if rest == "still on the way" else 0
    resting = word[at] + rng.uniform(-0.3, 0.3, (count, 2)) * rest.startswith("trembling")
    points = np.vstack([word[:at], resting, word[at:]])
    tracks = {"time": np.arange(len(points)) / 200, "pressure": rng.random(len(points))}
    segmenter, segments = Segmenter(1), []
    for chunk in np.array_split(np.arange(len(points)), 700):
        segments += segmenter.extend(points[chunk], *(v[chunk] for v in tracks.values()))
        assert len(segmenter._pending.table) < (120_000 if rest.startswith("trembling") else 2000)
    segments += segmenter.pen_up()
    assert segments == segment(points, 1, **tracks)
    assert_tracks(points, segments, 1, 100, **tracks)


def test_a_pause_and_a_peak_take_few_knots_and_an_even_pen_none():
    x = np.r_[0:50, [50] * 100, 51:101]
    points, time = np.column_stack([x, 0 * x]), np.arange(200) / 100
    (line,) = segment(points, 0.1, time=time, pressure=1 - abs(x - 30) / 70, width=x / 50)
    assert (len(line.times), len(line.pressures), line.widths) == (2, 1, ((0, 0), (1, 2)))
    assert line.time_at([0.25, 0.75]) == pytest.approx([0.25, 1.74], abs=0.02)
    assert line.pressure_at(0.3) == pytest.approx(1, abs=0.06)
    assert line.width_at(0.5) == 1
    (even,) = segment(points[:50], 0.1, time=time[:50], pressure=[0] * 50)
    assert (even.times, even.pressures, even.pressure) == ((), (), (0, 0))
    assert math.isnan(even.width_at(0.5))


@pytest.mark.parametrize("keep", ["none", "time", ["pressure", "width"]])
def test_keep_chooses_the_tracks(keep):
    word = handwriting(300)
    tracks = {"time": word.time, "pressure": word.pressure, "width": word.pressure}
    expected = segment(word.points, 0.1, **{n: v for n, v in tracks.items() if n in keep})
    assert segment(word.points, 0.1, keep=keep, **tracks) == expected
    segmenter = Segmenter(0.1, keep=keep)
    samples = zip(*word.points.T, *tracks.values(), strict=True)
    pushed = [piece for sample in samples for piece in segmenter.push(*sample)]
    assert pushed + segmenter.pen_up() == expected


def test_only_a_strokes_first_segment_has_its_style():
    points, red, segmenter = handwriting(300).points, Style(color="#ff0000"), Segmenter(0.1)
    segmenter.style = red
    first, *others = segments = segmenter.extend(points) + segmenter.pen_up()
    assert segments == segment(points, 0.1, style=red)
    assert (first.to_dict()["style"], {piece.style for piece in others}) == (
        {"color": "#ff0000"},
        {None},
    )
    assert segmenter.extend(points)[0].style is None


@pytest.mark.parametrize("seed", [*range(24), 1059, 1212])
def test_a_curve_that_passes_close_to_itself_keeps_its_tracks(seed):
    points, tracks = thin_ellipse(seed)
    assert_tracks(points, segment(points, 1, **tracks), 1, **tracks)
