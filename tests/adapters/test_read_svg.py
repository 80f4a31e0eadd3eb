import numpy as np
import pytest
from guarantee import distances, plane

import stream_seg
from stream_seg import Drawing, Stroke, Style
from stream_seg.synthetic import handwriting

A4 = 'width="210mm" height="297mm" viewBox="0 0 210 297"'
PEN = 'fill="none" stroke="black"'


@pytest.fixture
def read(tmp_path):
    def read(body, size=A4, **options):
        spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        (tmp_path / "a.svg").write_text(f'<?xml version="1.0"?>\n<svg {spaces} {size}>{body}</svg>')
        (drawing,) = stream_seg.read(tmp_path / "a.svg", **options)
        return drawing

    return read


def points_of(drawing):
    return [stroke.points.round(3).tolist() for stroke in drawing.strokes]


def test_subpaths_are_strokes_in_millimetres_with_their_style(read):
    drawing = read(
        '<style>.a{stroke:red;stroke-width:.2;opacity:.5}</style><g transform="scale(2)">'
        '<path class="a" fill="none" d="M1 1h9v5z m10 0 1 1 M7 7"/></g>'
    )
    assert points_of(drawing) == [[[2, 2], [20, 2], [20, 12], [2, 2]], [[22, 2], [24, 4]]]
    assert (drawing.unit, drawing.page, drawing.y_up) == ("mm", (210, 297), False)
    assert drawing.strokes[0].style == Style("#ff0000", 0.5, 0.4)


def test_a_picture_in_pixels_has_no_unit(read):
    drawing = read(f'<polyline {PEN} points="0,0 4,3"/>', 'width="40" height="30"')
    assert (points_of(drawing), drawing.unit, drawing.page) == ([[[0, 0], [4, 3]]], None, (40, 30))


@pytest.mark.parametrize("side", ['width="10cm"', 'height="50mm" width="100%"'])
def test_a_side_that_is_not_stated_follows_from_the_other(read, side):
    drawing = read(f'<path {PEN} d="M0 0h5"/>', f'{side} viewBox="0 0 50 25"')
    assert (points_of(drawing), drawing.page) == ([[[0, 0], [10, 0]]], (100, 50))


def test_flattened_art_gets_its_arcs_back(read):
    angle = np.linspace(0, np.pi, 200)
    points = " ".join(f"{100 + 40 * np.cos(a):.2f},{100 + 40 * np.sin(a):.2f}" for a in angle)
    (stroke,) = read(f'<polyline {PEN} points="{points}"/>').segment().strokes
    (arc,) = stroke.segments
    assert (*arc.center, arc.radius) == pytest.approx((100, 100, 40), abs=0.02)


T = np.linspace(0, 1, 500)
CIRCLE = np.exp(2j * np.pi * T)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('circle cx="50" cy="50" r="40"', 50 + 50j + 40 * CIRCLE),
        ('circle r="40" transform="skewX(45)"', 40 * (CIRCLE + CIRCLE.imag)),
        ('path d="M0 0A30 10 0 0 0 60 0"', 30 - 30 * np.cos(np.pi * T) + 10j * np.sin(np.pi * T)),
        ('path d="M0 0Q50 100 100 0"', 100 * T + 200j * T * (1 - T)),
        ('path d="M0 0C30 0 60 0 90 90"', 90 * T + 90j * T**3),
    ],
)
def test_curves_are_sampled_closely(read, shape, expected):
    (stroke,) = read(f"<{shape} {PEN}/>").strokes
    assert distances(expected, plane(stroke.points)).max() < 0.0021


def test_only_what_can_be_seen_is_ink(read):
    line = '<path d="M0 0h5"/>'
    drawing = read(
        f'<rect width="100%" height="100%" fill="#ffffee"/><g {PEN}><defs>{line}</defs>'
        + "".join(f"<{tag}>{line}</{tag}>" for tag in ("clipPath", "mask", "marker", "pattern"))
        + f'<g display="none">{line}</g><g visibility="hidden">{line}</g>'
        + f'<g stroke="none">{line}</g>'
        + f'<symbol id="s">{line}</symbol><use xlink:href="#s" x="1" y="2"/></g>'
        + '<text>a<tspan>b</tspan></text><image href="a.png"/><rect width="2" height="1"/>'
    )
    assert points_of(drawing) == [[[1, 2], [6, 2]], [[0, 0], [2, 0], [2, 1], [0, 1], [0, 0]]]
    assert drawing.left_out == {"text box": 1, "image": 1, "fill": 1}
    assert drawing.background == "#ffffee"


@pytest.mark.parametrize("data", ["M0 0L5", "M0 0L1e999 0", "L5 5", "M0 0 5 5 oops 7 7"])
def test_a_broken_path_costs_only_itself(read, data):
    damage = []
    drawing = read(f'\n<path {PEN} d="{data}"/>\n<path {PEN} d="M0 0h5"/>', on_damage=damage.append)
    assert points_of(drawing) == [[[0, 0], [5, 0]]]
    assert str(damage[0]).endswith("a.svg, line 3: broken path")


def test_endless_repetition_is_refused(read):
    levels = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))
    with pytest.raises(ValueError, match="repeats over"):
        read(f'<path id="g0" d="M0 0h5"/>{levels}')
    with pytest.raises(ValueError, match="refers to itself"):
        read('<g id="a"><use href="#a"/></g>')


def test_our_own_picture_reads_back(tmp_path):
    points = handwriting(300).points
    Drawing("a", [Stroke(points)], unit="mm").segment(0.05).save(tmp_path / "a.svg")
    ((stroke,),) = [drawing.strokes for drawing in stream_seg.read(tmp_path / "a.svg")]
    drawn = plane(stroke.points - stroke.points[0] + points[0])
    assert distances(plane(points), drawn).max() < 0.11
