"""Ink that states a brush, as SVG in Chromium, as PDF in Poppler, and as PNG."""

import io
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from drawn import AWKWARD, arc, conic, dot, follow_path, line
from msgspec.structs import replace as changed
from notebook_files import stroke, xournal
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy import ndimage

import stream_seg
from stream_seg.adapters.writers import as_bytes
from stream_seg.ink.drawing import Drawing, Stroke, Style
from stream_seg.ink.results import SegmentedDrawing, SegmentedStroke

SIDE, PIXELS = 127, 635  # millimetres, at 127 dots an inch
PIXEL = SIDE / PIXELS


@pytest.fixture(scope="module", params=["svg", "pdf", "png"])
def see(request, program):
    """From a drawing on a square page to its pixels."""

    def from_png(drawing, **options):
        return Image.open(io.BytesIO(as_bytes([drawing], "png", **options)))

    def from_pdf(drawing, **options):
        command = [program("pdftoppm"), "-r", "127", "-aaVector", "no"]
        data = as_bytes([drawing], "pdf", **options)
        done = subprocess.run(command, input=data, capture_output=True, check=True)
        assert not done.stderr
        return Image.open(io.BytesIO(done.stdout))

    def from_svg(drawing, **options):
        style = f"body {{margin:0}} svg {{width:{PIXELS}px; height:{PIXELS}px; display:block}}"
        page.set_content(f"<style>{style}</style>{as_bytes([drawing], 'svg', **options).decode()}")
        return Image.open(io.BytesIO(page.screenshot()))

    def pixels(drawing, **options):
        image = {"svg": from_svg, "pdf": from_pdf, "png": from_png}[request.param](
            drawing, **options
        )
        return np.asarray(image.convert("RGB").resize((PIXELS, PIXELS), Image.BOX), int)

    if request.param != "svg":
        yield pixels
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(viewport={"width": PIXELS, "height": PIXELS})
        yield pixels
        browser.close()


def page_of(*strokes, **fields):
    """Each stroke is a style and its segments. Like unpacked ink, it has no samples."""
    parts = [SegmentedStroke(Stroke(np.empty((0, 2)), style=s), list(rest)) for s, *rest in strokes]
    return SegmentedDrawing(Drawing("page", [], unit="mm", page=(SIDE, SIDE), **fields), 0.1, parts)


def tapered(segment, *knots):
    return changed(segment, widths=knots)


def at(pixels, x, y):
    return pixels[int(y / PIXEL), int(x / PIXEL)].tolist()


def swept(segments):
    """How far outside the ink each pixel is, from discs along the way."""
    x, y = (np.mgrid[:PIXELS, :PIXELS][::-1] + 0.5) * PIXEL
    outside = np.full(x.shape, np.inf)
    for segment in segments:
        points = segment.at(np.linspace(0, 1, 3000))
        along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
        knots, widths = np.array(segment.widths).T
        shares = np.sort(np.append(np.linspace(0, 1, 400), knots))
        centres = np.column_stack([np.interp(shares * along[-1], along, axis) for axis in points.T])
        for (a, b), width in zip(centres, np.interp(shares, knots, widths), strict=True):
            reach = width / 2 + 1
            near = tuple(slice(int((v - reach) / PIXEL), int((v + reach) / PIXEL)) for v in (b, a))
            distance = np.hypot(x[near] - a, y[near] - b) - width / 2
            outside[near] = np.minimum(outside[near], distance)
    return outside


def test_a_varying_width_is_the_union_of_the_pens_discs(see):
    chains = [
        # A corner, an exact retrace, and a taper steeper than any side can follow.
        [
            tapered(line(10 + 10j, 40 + 10j), (0, 0.5), (1, 8)),
            tapered(line(40 + 10j, 30 + 25j), (0, 8), (0.5, 2), (1, 5)),
            tapered(line(30 + 25j, 40 + 10j), (0, 5), (1, 1)),
        ],
        [tapered(line(55 + 12j, 75 + 12j), (0, 0), (0.1, 10), (0.5, 2), (0.5001, 7), (1, 7))],
        # Turns that are tighter than the pen is wide.
        [tapered(arc(100 + 15j, 2, 14.0), (0, 3), (1, 12))],
        [tapered(arc(35 + 55j, 12, -8.0), (0, 1), (0.3, 7), (1, 3))],
        [tapered(conic(60 + 40j, 4 + 0j, 3 + 30j, 0.3), (0, 2), (0.5, 9), (1, 1))],
        [tapered(conic(85 + 40j, 30 + 4j, -3 + 25j, 40.0), (0, 6), (1, 2))],
        [tapered(conic(15 + 85j, 10 + 0j, 25 + 0j, 0.3), (0, 2), (1, 9))],
        [tapered(conic(75 + 90j, 3 + 1j, 10 + 22j, -0.95), (0, 1), (1, 5))],
        [tapered(dot(20 + 110j), (0, 2), (1, 9))],
    ]
    style = Style("#000000", opacity=0.6)
    grey = see(page_of(*([style, *chain] for chain in chains)))[..., 0]
    outside = swept([segment for chain in chains for segment in chain])
    assert (grey[outside > 2 * PIXEL] > 250).all()
    assert abs(grey[outside < -2 * PIXEL] - 102).max() < 15  # no hole, and nothing painted twice


@pytest.mark.parametrize("widths", [None, (0.3, 0.6, 0.5, 0.9)])
def test_smooth_joints_stay_smooth_on_the_edge_of_the_ink(widths):
    bend = arc(20 + 20j, 2, 2.0, heading=-np.pi / 2)
    end, way = complex(*bend.end), np.exp(2j)
    # A parabola's tangent at its start is half its chord plus twice its rise.
    chain = [line(15 + 20j, 20 + 20j), bend, conic(end, way * (4 - 4j), way * (0.5 + 1j), 1.0)]
    if widths:
        chain = [tapered(one, (0, widths[k]), (1, widths[k + 1])) for k, one in enumerate(chain)]
    text = as_bytes([page_of([Style(width=0.5), *chain])], "svg").decode()
    points = follow_path(re.search(' d="(.*?)"', text)[1], 200).view(complex).ravel()
    steps = np.diff(points)[abs(np.diff(points)) > 1e-9]
    assert abs(np.angle(steps[1:] / steps[:-1])).max() < (0.1 if widths else 0.02)


def test_colours_opacity_highlighters_and_paper(see):
    pixels = see(
        page_of(
            [Style("#0000ff", width=4), line(20 + 10j, 20 + 90j)],
            [Style("#ff0000", 0.5, 6), line(10 + 30j, 90 + 30j)],
            [Style("#00ff00", None, 10, "highlighter"), line(10 + 60j, 90 + 60j)],
            background="#ffffcc",
        )
    )
    assert at(pixels, 21.5, 15) == [0, 0, 255] and at(pixels, 22.6, 15) == [255, 255, 204]
    assert at(pixels, 20, 30) == pytest.approx([128, 0, 128], abs=2)
    assert at(pixels, 50, 64) == [0, 255, 0] and at(pixels, 20, 60) == [0, 0, 0]


def test_ends_dashes_and_fills(see):
    black = Style("#000000", width=10)
    ring = arc(110 + 90j, 15, 6.28, heading=0)
    pixels = see(
        page_of(
            [black, line(20 + 10j, 90 + 10j)],
            [changed(black, cap="butt"), line(20 + 25j, 90 + 25j)],
            [changed(black, cap="square"), line(20 + 40j, 90 + 40j)],
            [changed(black, width=1, dash=(6, 4)), line(10 + 55j, 108 + 55j)],
            [changed(black, width=1, fill=0.2), ring],
            [changed(black, fill=0.2), tapered(arc(50 + 90j, 15, 6.28, 0), (0, 1), (1, 3))],
        )
    )
    ends = [[at(pixels, 16, y + aside)[0] for aside in (0, 4)] for y in (10, 25, 40)]
    assert ends == [[0, 255], [255, 255], [0, 0]]
    assert ndimage.label(pixels[int(55 / PIXEL), :, 0] < 128)[1] == 10
    assert [at(pixels, x, 90)[0] for x in (20, 35, 95)] == pytest.approx([0, 204, 204], abs=2)


def test_a_page_whose_y_runs_up_is_upright(see):
    pixels = see(page_of([Style("#000000", width=6), dot(20 + 10j)], y_up=True))
    assert at(pixels, 20, SIDE - 10) == [0, 0, 0] and at(pixels, 20, 10) == [255] * 3


@pytest.mark.parametrize("format", ["svg", "pdf", "png"])
def test_plain_is_the_picture_of_ink_with_no_brush(format):
    curve = AWKWARD["half turn"]
    brushed = page_of(
        [Style("#ff0000", 0.5, 9), tapered(curve, (0, 1), (1, 9))], background="#000000"
    )
    bare = replace(page_of([None, curve]).drawing, page=None)
    bare = SegmentedDrawing(bare, 0.1, [SegmentedStroke(bare.strokes[0], [curve])])
    assert as_bytes([brushed], format, plain=True) == as_bytes([bare], format)


def test_a_colour_cannot_carry_markup():
    with pytest.raises(ValueError, match="#rrggbb"):
        as_bytes([page_of([Style('red" onload="x'), dot(0j)])], "svg")


def test_a_page_looks_as_xournal_draws_it(tmp_path, program):
    t = np.linspace(0, 1, 200)
    wave = " ".join(f"{20 + 160 * s:.3f} {30 + 15 * np.sin(12 * s):.3f}" for s in t)
    widths = " ".join(f"{1 + 5 * s:.3f}" for s in t[:-1])
    body = stroke(wave, color="blue", width=f"3 {widths}")
    body += stroke("20 70 80 70 80 90 20 70", color="#008000ff", fill="100", style="dash")
    body += stroke("100 60 180 90", width="3") + stroke("140 60 140 95", "eraser", "white", "9")
    body += stroke("30 20 170 40", "highlighter", "orange", "12")
    (tmp_path / "in.xopp").write_bytes(xournal(body))
    command = [program("xournalpp"), "--create-img=own.png", "--export-png-dpi=288", "in.xopp"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    own = Image.open(tmp_path / "own.png").convert("RGB")
    (drawing,) = stream_seg.read(tmp_path / "in.xopp")
    ours = Image.open(io.BytesIO(as_bytes([drawing.segment("0.02mm")], "png"))).resize(own.size)
    differs = abs(np.asarray(ours, int) - np.asarray(own, int)).max(-1) > 60
    assert differs.sum() < 0.03 * (np.asarray(own).min(-1) < 200).sum()
