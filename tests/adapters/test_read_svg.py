import gzip
import random
import re

import numpy as np
import pytest
from generated_art import Artist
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
    (stroke,) = read(f"<{shape} {PEN}/>", size='width="1mm"').strokes
    assert distances(expected * 25.4 / 96, plane(stroke.points)).max() < 0.0021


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


@pytest.mark.parametrize(
    "data",
    [
        "M0 0L5",
        "M0 0L1e999 0",
        "M0 0LNaN 0",
        "M0 0 5 5A1 1 0 2 0 3 3 oops",
        "L5 5",
        "M0 0 5 5 oops 7 7",
    ],
)
def test_a_broken_path_is_drawn_up_to_its_fault(read, data):
    damage = []
    drawing = read(f'\n<path {PEN} d="{data}"/>\n<path {PEN} d="M0 0h5"/>', on_damage=damage.append)
    assert points_of(drawing) == [[[0, 0], [5, 5]]] * ("oops" in data) + [[[0, 0], [5, 0]]]
    assert str(damage[0]).endswith("a.svg, line 3: broken path")


def test_endless_repetition_is_refused(read):
    levels = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))
    with pytest.raises(ValueError, match="repeats over 1,000,000"):
        read(f'<path id="g0" d="M0 0h5"/>{levels}')
    with pytest.raises(ValueError, match="refers to itself"):
        read('<g id="a"><use href="#a"/></g>')


def test_a_clip_that_repeats_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr("stream_seg.adapters.readers.svg.scene.MOST_REPEATS", 100)
    square = '<rect width="9" height="9" clip-path="url(#c{})"/>'
    nine = "".join(square.replace("/>", f' transform="rotate({n})"/>') for n in range(9))
    levels = "".join(
        f'<clipPath id="c{n + 1}">{nine.format(*[n] * 9)}</clipPath>' for n in range(9)
    )
    with pytest.raises(ValueError, match="repeats over"):
        read(levels + square.format(9))
    with pytest.raises(ValueError, match="dashes"):
        read(f'<path {PEN} d="M0 0h200" stroke-dasharray="1e-9"/>')


def test_a_cut_line_keeps_its_order_its_retrace_and_its_crossings(read):
    clip = '<clipPath id="c"><rect x="10" y="10" width="20" height="20"/></clipPath>'
    drawing = read(f'{clip}<path {PEN} clip-path="url(#c)" d="M40 20H15H25V25L20 15V0H12V12"/>')
    first = [[30, 20], [15, 20], [25, 20], [25, 25], [20, 15], [20, 10]]
    assert points_of(drawing) == [first, [[12, 10], [12, 12]]]


def test_the_page_keeps_its_border_and_nothing_beyond(read):
    border = '<rect width="210.004" height="297"/>'
    drawing = read(f'<g {PEN}>{border}<path d="M200 9h99"/><circle cx="-300" r="20"/></g>')
    corners = [[0, 0], [210, 0], [210, 297], [0, 297], [0, 0]]
    assert points_of(drawing) == [corners, [[200, 9], [210, 9]]]
    assert drawing.left_out == {"off-page part": 2}


def test_a_background_may_be_any_shape_and_hides_what_is_under_it(read):
    drawing = read(f'<path {PEN} d="M1 1h5"/><path d="M0 0H210V297H0Z" fill="navy"/>')
    assert (drawing.strokes, drawing.background) == ([], "#000080")


def test_a_flowed_text_and_an_editors_attributes_are_not_geometry(read):
    frame = '<flowRoot><flowRegion><rect width="50" height="30"/></flowRegion></flowRoot>'
    drawing = read(f'{frame}<line {PEN} x2="5" xmlns:e="urn:editor" e:x2="9"/><line x2="7"/>')
    assert points_of(drawing) == [[[0, 0], [5, 0]]]
    assert drawing.left_out == {"text box": 1, "unstroked line": 1}


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ('<g style="clip-path:circle(40%)"/>', "clip-path circle(40%)"),
        ('<g style="rotate:9deg"/>', "rotate 9deg"),
        ('<g transform="slide(9)"/>', "transform slide(9)"),
        ('<g filter="url(#f)"/>', "filter url(#f)"),
        ('<circle style="r:calc(1px + 2%)"/>', "r calc(1px + 2%)"),
        ('<use href="other.svg#a"/>', "link to other.svg#a"),
        ("<style>@import url(a.css);</style>", "@import url(a.css)"),
        ("<style>@media (min-width:9px){g{display:none}}</style>", "@media (min-width:9px)"),
        ("<style>g:unheard-of{display:none}</style>", "selector g:unheard-of"),
        ('<set attributeName="display"/>', "set display"),
        ('<mask id="m"><image/></mask><g mask="url(#m)"/>', "mask with image"),
    ],
)
def test_what_is_not_understood_is_reported(read, body, note):
    assert read(f"\n{body}").notes == (f"line 3: `{note}` was not applied",)


@pytest.mark.parametrize(
    ("version", "size", "note"),
    [
        ("0.48.4 r9939", 'width="744.09" height="1052.36"', "--resolution 3.5433"),
        ("0.91", 'width="210mm" height="297mm"', "6% too small"),
        ("0.91", A4, None),
        ("0.92.4", 'width="794" height="1123"', None),
    ],
)
def test_an_old_inkscape_probably_meant_90_dots_an_inch(read, version, size, note):
    editor = f'xmlns:i="http://www.inkscape.org/namespaces/inkscape" i:version="{version}"'
    notes = read("", f"{size} {editor}").notes
    assert ["90 dots an inch" in one and note in one for one in notes] == [True] * bool(note)


def test_illustrators_entities_are_read_up_to_a_limit(tmp_path):
    def read(pen, more=""):
        entities = f'<!ENTITY ns "http://www.w3.org/2000/svg"><!ENTITY pen "{pen}">'
        body = f'<svg xmlns="&ns;"><path style="&pen;" d="M0 0h5"/>{more}</svg>'
        (tmp_path / "a.svg").write_text(f"<!DOCTYPE svg [{entities}]>{body}")
        return stream_seg.read(tmp_path / "a.svg")[0]

    assert read("stroke:red").strokes[0].style.color == "#ff0000"
    with pytest.raises(ValueError, match="plain text"):
        read("&ns;&ns;")
    with pytest.raises(ValueError, match="could expand past"):
        read(" " * 20_000, "&pen;" * 20_000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(50))
def test_wild_numbers_give_finite_ink_or_a_clear_error(tmp_path, seed):
    rng, wild = random.Random(seed), ["0", "-1", "1e-300", "1e-30", "1e30", "1e308", "", "9%"]
    text = re.sub(
        r"(?<=[ \"(,])[\d.]+(?![\d/])",
        lambda found: rng.choice(wild) if rng.random() < 0.08 else found[0],
        Artist(seed).picture(),
    )
    (tmp_path / "a.svg").write_text(text)
    damage = []
    for drawing in stream_seg.read(tmp_path / "a.svg", on_damage=damage.append):
        assert all(np.isfinite(stroke.points).all() for stroke in drawing.strokes)
    assert all("a.svg" in str(error) for error in damage)


def test_our_own_picture_reads_back(tmp_path):
    points = handwriting(300).points
    Drawing("a", [Stroke(points)], unit="mm").segment(0.05).save(tmp_path / "a.svg")
    ((stroke,),) = [drawing.strokes for drawing in stream_seg.read(tmp_path / "a.svg")]
    drawn = plane(stroke.points - stroke.points[0] + points[0])
    assert distances(plane(points), drawn).max() < 0.11


@pytest.mark.parametrize("saved", [gzip.compress, lambda text: text.decode().encode("utf-16")])
def test_it_may_be_compressed_or_in_utf_16(tmp_path, saved):
    (tmp_path / "a.svgz").write_bytes(saved(f'<svg {A4}><path d="M1 2H9" {PEN}/></svg>'.encode()))
    (drawing,) = stream_seg.read(tmp_path / "a.svgz")
    assert points_of(drawing) == [[[1, 2], [9, 2]]]
