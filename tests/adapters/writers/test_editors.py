"""Xournal++ and InkML: notes go back to an editor, and come round again unchanged."""

import gzip
import re
from dataclasses import replace

import numpy as np
import pytest
import shapely
from drawn import AWKWARD, drawing_of
from reading import read

import stream_seg
from stream_seg import Drawing, Stroke, Style, synthetic
from stream_seg.adapters.writers import as_bytes
from stream_seg.ink import flattening

STYLES = [
    Style("#3333cc", None, 0.5, "pen"),
    Style("#ffff00", 0.47, 3.0, "highlighter", cap="square"),
    Style("#008000", None, 0.4, "pen", "butt", (2.0, 1.0), 0.2),
]
both = pytest.mark.parametrize("format", ["xopp", "inkml"])


def page():
    random, strokes = np.random.default_rng(5), []
    for number in range(18):
        turns = random.normal(0, 0.08, 120).cumsum().cumsum() % 7 + random.normal(0, 0.05, 120)
        points = 0.3 * np.column_stack([np.cos(turns), np.sin(turns)]).cumsum(0) + 60
        time = number + np.arange(120) / 200 + 0.2 * (np.arange(120) > 60)
        points[61], pressure = points[60], 0.5 + 0.4 * np.sin(np.arange(120) / 9 + number)
        style = STYLES[number % 3]
        strokes.append(Stroke(points, time, pressure, None if number % 3 else pressure, style))
    strokes.append(Stroke([(9, 9)], [30], [0.5], None, STYLES[0]))
    return Drawing("page", strokes, unit="mm", page=(150.0, 120.0), background="#ffffe0")


def apart(one, other):
    """The greatest distance between two drawings' strokes, either way."""
    pairs = zip(one.strokes, other.strokes, strict=True)
    lines = [[shapely.linestrings(s.points.repeat(2, 0)) for s in pair] for pair in pairs]
    return max(shapely.hausdorff_distance(*pair, densify=0.5) for pair in lines)


@both
def test_strokes_keep_their_place_brush_and_paper(format):
    (back,) = read(as_bytes([page().segment()], format))
    assert apart(back, page()) < 0.102
    assert (back.unit, back.page, back.background) == ("mm", (150, 120), "#ffffe0")
    for stroke, style in zip(back.strokes, STYLES, strict=False):
        assert stroke.style.opacity == pytest.approx(style.opacity, abs=0.002)
        assert repr(stroke.style).replace("0.471", "0.47") == repr(style)


@both
def test_samples_have_the_readings_of_the_segments(format):
    segmented = page().segment()
    (back,) = read(as_bytes([segmented], format))
    given, written = page().strokes[0], back.strokes[0]
    dense = np.linspace(0, len(written.points) - 1, 20_000)
    along = lambda values: np.interp(dense, range(len(values)), values)  # noqa: E731
    gaps = np.hypot(
        *(np.array([*map(along, written.points.T)])[:, None] - given.points.T[..., None])
    )
    bounds = (
        {"width": 0.1, "pressure": 0.045, "time": 0.01} if format == "inkml" else {"width": 0.1}
    )
    for name, bound in bounds.items():
        misses = abs(along(getattr(written, name)) - getattr(given, name)[:, None])
        near = gaps < (0.205 if name == "time" else 0.103)
        assert np.where(near, misses, np.inf).min(1).max() < 1.02 * bound, name


@both
@pytest.mark.parametrize("packed", [False, True])
def test_going_round_five_times_neither_drifts_nor_grows(format, packed):
    drawing, sizes = page(), []
    for _ in range(5):
        data = stream_seg.pack(segmented := [drawing.segment()])
        (drawing,) = read(as_bytes(stream_seg.unpack(data) if packed else segmented, format))
        sizes.append((sum(len(one.points) for one in drawing.strokes), packed * len(data)))
    assert apart(drawing, page()) < 0.103
    assert (np.array(sizes[1:]) <= 1.02 * np.array(sizes[1])).all() and sizes[1][0] <= 1.01 * sizes[
        0
    ][0]


def test_ink_with_no_unit_keeps_its_tolerance_and_its_way_up():
    first = replace(synthetic.page(500), unit=None, page=None, y_up=True, label="<é>").segment()
    (back,) = read(as_bytes([first], "inkml"))
    assert (back.unit, back.y_up, back.label) == (None, True, "<é>")
    assert back.segment().tolerance == first.tolerance


@pytest.mark.parametrize("name", AWKWARD)
def test_samples_lie_along_awkward_segments(name):
    drawing = drawing_of(AWKWARD[name])
    (back,) = read(as_bytes([drawing], "inkml"))
    curve = Drawing("", [AWKWARD[name].flatten(drawing.tolerance / 100)])
    tree = [shapely.linestrings(d.strokes[0].points.repeat(2, 0)) for d in (back, curve)]
    probes = [
        shapely.points(d.strokes[0].points[:: len(d.strokes[0].points) // 50 + 1])
        for d in (curve, back)
    ]
    assert (
        max(shapely.distance(*pair).max() for pair in zip(tree, probes, strict=True))
        < 0.031 * drawing.tolerance
    )


def test_what_an_editor_moved_keeps_its_segments_and_what_it_changed_is_fitted_anew():
    first = page().segment()
    moved, bent, *_ = read(as_bytes([first], "inkml"))[0].strokes
    points = bent.points.copy()
    points[len(points) // 2] += 0.5
    strokes = [
        replace(moved, points=moved.points + np.array([3.3, 0.77])),
        replace(bent, points=points),
    ]
    again = Drawing("", strokes, unit="mm").segment()
    for old, new in zip(first.strokes[0].segments, again.strokes[0].segments, strict=True):
        assert (new.kind, new.smooth) == (old.kind, old.smooth)
        assert np.subtract(new.end, old.end) == pytest.approx([3.3, 0.77], abs=1e-4)
    assert again.strokes[1].errors.max() <= 0.1


def test_other_settings_are_heeded_on_the_way_back():
    (back,) = read(as_bytes([page().segment("0.02mm")], "inkml"))
    count = lambda segmented: sum(stroke.numbers for stroke in segmented.strokes)  # noqa: E731
    assert count(back.segment("0.5mm")) < 0.5 * count(back.segment("0.02mm"))
    lines = back.segment(models="line", keep="none")
    assert {(one.kind, one.time) for one in lines.strokes[0].segments} == {("line", None)}


def test_a_pen_that_gives_every_sample_twice_is_not_taken_for_joints():
    points = np.column_stack([np.arange(12.0), np.arange(12) % 2 * 0.02]).repeat(2, 0)
    assert len(Drawing("", [points], unit="mm").segment().strokes[0].segments) == 1


def test_xournal_is_given_no_lone_point_no_width_of_zero_and_no_ink_off_the_page():
    strokes = [Stroke([(-30, 5)]), Stroke([(0, 150), (9, 150), (18, 150)], width=[0, 0, 1])]
    text = gzip.decompress(
        as_bytes([Drawing("", strokes, unit="mm", page=(99, 99)).segment()], "xopp")
    )
    size = np.array(re.search(rb'<page width="(.*)" height="(.*)">', text).groups(), float)
    found = re.findall(rb'width="([^"]*)">([^<]*)</stroke', text)
    assert len(found) == 2
    for widths, points in found:
        points = np.array(points.split(), float).reshape(-1, 2)
        assert len(points) > 1 and (points > 0).all() and (points < size).all()
        assert np.array(widths.split(), float).min() > 0


def test_inkml_keeps_drawings_apart_under_one_root():
    drawings = [
        page().segment(),
        Drawing("", [[(0, 0), (5, 9)]], label="b").segment(),
        Drawing("", []).segment(),
    ]
    data = as_bytes(drawings, "inkml")
    ids = re.findall(rb'xml:id="([^"]*)"', data)
    assert data.count(b"<ink ") == 1 and len(ids) == len({*ids})
    assert [(len(d.strokes), d.label, d.unit) for d in read(data)] == [
        (19, None, "mm"),
        (1, "b", None),
        (0, None, None),
    ]


def test_too_many_samples_are_refused(monkeypatch):
    monkeypatch.setattr(flattening, "MOST_SAMPLES", 99)
    with pytest.raises(ValueError, match="over 99 samples"):
        as_bytes([page().segment()], "xopp")
