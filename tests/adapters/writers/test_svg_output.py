import io
import math
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from drawn import AWKWARD, arc, distances, dot, drawing_of, follow_path, gap, line
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.spatial import cKDTree

import stream_seg
from stream_seg.adapters.writers import save, sheet
from stream_seg.synthetic.demo_page import sketch

SVG = "{http://www.w3.org/2000/svg}"
SIDES = (("left", "right"), ("top", "bottom"))


@pytest.fixture(scope="module")
def page(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser.new_page()
        browser.close()


def written(tmp_path, *drawings, **options):
    save(drawings, tmp_path / "out.svg", **options)
    return (tmp_path / "out.svg").read_text(encoding="utf-8")


def inked(page, text, side, style=""):
    """Where Chromium puts ink, in the units of the view, and the size of a pixel in them."""
    x, y, width, height = map(float, ElementTree.fromstring(text).get("viewBox").split())
    pixel = max(width, height) / side
    page.set_viewport_size({"width": math.ceil(width / pixel), "height": math.ceil(height / pixel)})
    size = f"width:{width / pixel}px; height:{height / pixel}px; display:block"
    page.set_content(f"<style>body {{margin:0}} svg {{{size}}} {style}</style>{text}")
    rows, columns = np.nonzero(
        np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L")) < 180
    )
    return np.column_stack([x + (columns + 0.5) * pixel, y + (rows + 0.5) * pixel]), pixel


def assert_chromium_draws_the_events(page, tmp_path, segmented, side):
    text = written(tmp_path, segmented)
    hairline = "path {stroke-width:1.5px; vector-effect:non-scaling-stroke}"
    seen, pixel = inked(page, text, side, hairline)
    seen *= [1, -1 if segmented.drawing.y_up else 1]
    seen += np.array(ElementTree.fromstring(text)[0].get("data-origin", "0 0").split(), float)
    curves = []
    for event in segmented.events():
        if event["event"] == "segment":
            corners = stream_seg.Segment.from_dict(event).flatten(pixel / 20)
            steps = (
                np.linspace(a, b, 2 + int(2 * math.dist(a, b) / pixel))
                for a, b in pairwise(corners)
            )
            curves += steps
    expected = np.concatenate(curves)
    assert cKDTree(expected).query(seen)[0].max() < 1.5 * pixel
    assert cKDTree(seen).query(expected)[0].max() < 1.5 * pixel
    assert 1.5 * pixel < segmented.tolerance


@pytest.mark.parametrize("name", AWKWARD)
def test_chromium_draws_awkward_segments(page, tmp_path, name):
    assert_chromium_draws_the_events(page, tmp_path, drawing_of(AWKWARD[name]), 1000)


def test_chromium_draws_segmented_ink(page, tmp_path):
    assert_chromium_draws_the_events(page, tmp_path, sketch().segment(), 3000)


@pytest.mark.parametrize(("size", "offset"), [(1e-4, 1e4 + 3e3j), (1e-6, 0j), (1e7, -1e12 + 0j)])
def test_chromium_draws_ink_of_any_size_and_place(page, tmp_path, size, offset):
    segments = arc(offset, size, 4.0), line(offset, offset + size * (1 + 2j))
    assert_chromium_draws_the_events(
        page, tmp_path, drawing_of(*segments, tolerance=size / 100), 800
    )


@pytest.mark.parametrize("jitter", [0, 1e-7, 0.03])
def test_a_lone_tap_prints_as_large_as_a_pen_would_make_it(tmp_path, jitter):
    tap = stream_seg.Stroke(np.array([[5, 5], [5 + jitter, 5]]))
    root = ElementTree.fromstring(
        written(tmp_path, stream_seg.Drawing("tap", [tap], unit="mm").segment())
    )
    assert (
        0.3 <= float(root[0][1].get("stroke-width")) < float(root.get("width").removesuffix("mm"))
    )


def test_dots_are_visible_at_the_natural_size(page, tmp_path):
    text = written(tmp_path, drawing_of(dot(0j), dot(900 + 500j), tolerance=1.0))
    seen, pixel = inked(page, text, int(ElementTree.fromstring(text).get("width")))
    assert (cKDTree(seen).query([[0, 0], [900, 500]], k=8)[0] < 4 * pixel).all()


@pytest.mark.parametrize("unit", ["mm", None])
def test_drawings_do_not_overlap_and_keep_their_size_unless_dwarfed(page, tmp_path, unit):
    radii = [5, 300, 40, 7, 90, 90, 2, 150, 33]
    drawings = [drawing_of(arc(100j * r, r, 7.0), y_up=r % 2 == 0, unit=unit) for r in radii]
    text = written(tmp_path, *drawings)
    page.set_content(text)
    view, *boxes = page.eval_on_selector_all(
        "svg, g", "all => all.map(e => e.getBoundingClientRect())"
    )
    widths = np.array([box["width"] for box in boxes])
    shown = [r if unit or r > 30 else pytest.approx(150, rel=0.1) for r in radii]
    assert (300 * widths / widths[1]).round().tolist() == shown
    for one, other in combinations(boxes, 2):
        assert any(
            a[end] <= b[start] for a, b in ((one, other), (other, one)) for start, end in SIDES
        )
    assert all(view[a] <= box[a] and box[b] <= view[b] for box in boxes for a, b in SIDES)


def test_a_path_a_stroke_holds_the_tolerance_in_the_drawings_coordinates(tmp_path):
    segmented = sketch().segment()
    root = ElementTree.fromstring(written(tmp_path, segmented))
    assert root.get("width") == root.get("viewBox").split()[2] + "mm"
    assert root[0].get("transform") == "scale(1 -1)"
    for path, stroke in zip(root.iter(f"{SVG}path"), segmented.strokes, strict=True):
        assert distances(stroke.ink.points, follow_path(path.get("d"), 500)).max() <= 0.1


def test_the_overlay_colours_each_kind_and_shows_every_sample(tmp_path):
    segmented = drawing_of(*(AWKWARD[name] for name in ("line", "half turn", "hyperbola")))
    paths = list(
        ElementTree.fromstring(written(tmp_path, segmented, overlay=True)).iter(f"{SVG}path")
    )
    by_colour = {path.get("stroke"): path.get("d") for path in paths}
    for (segment,) in (stroke.segments for stroke in segmented.strokes[1:]):
        assert (
            gap(follow_path(by_colour[sheet.COLOURS[segment.kind]]), segment.flatten(1e-5)) < 1e-3
        )
    samples = sum(path.get("d").count("M") for path in paths if path.get("stroke") == sheet.SAMPLES)
    assert samples == len(segmented.batch.points)
    assert by_colour[sheet.INK].count("M") == 6


def test_labels_and_names_stay_text(tmp_path):
    name, label = '"a" & <b>.csv', "</title><b>é \x00\udc80 ]]>"
    root = ElementTree.fromstring(written(tmp_path, drawing_of(dot(0j), id=name, label=label)))
    assert [element.tag.removeprefix(SVG) for element in root.iter()] == [
        "svg",
        "g",
        "title",
        "path",
    ]
    assert root[0].get("data-drawing") == name
    assert root[0][0].text == "</title><b>é \\x00\\udc80 ]]>"


def test_a_drawing_shows_itself_in_jupyter(tmp_path):
    segmented = drawing_of(AWKWARD["half turn"])
    assert segmented._repr_svg_() == written(tmp_path, segmented)
    assert repr(segmented) == "<SegmentedDrawing 'test': 1 strokes, 1 segments, tolerance 0.1>"
