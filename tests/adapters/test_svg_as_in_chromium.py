"""Our strokes lie along the edges in Chromium's picture of the same file, and along all of them."""

import base64
import io

import numpy as np
import pytest
from generated_art import SIDE, Artist
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright
from scipy import ndimage

import stream_seg

ZOOM = 2
REACH = 4  # pixels: half of the widest stroke, and the blur of its edge
PAINT = """async ([text, side]) => {
  const image = new Image();
  image.src = "data:image/svg+xml," + encodeURIComponent(text);
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), {width: side, height: side});
  const brush = canvas.getContext("2d");
  brush.fillStyle = "white";
  brush.fillRect(0, 0, side, side);
  brush.drawImage(image, 0, 0, side, side);
  return canvas.toDataURL().split(",")[1];
}"""


@pytest.fixture(scope="module")
def tab(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser.new_page(locale="en-US")
        browser.close()


def edges_shown(tab, text):
    picture = Image.open(io.BytesIO(base64.b64decode(tab.evaluate(PAINT, [text, ZOOM * SIDE]))))
    levels = np.asarray(picture.convert("RGB"), np.int16)
    return sum(abs(levels - np.roll(levels, 1, axis)).sum(axis=2) for axis in (0, 1)) > 12


def lines_read(path):
    (drawing,) = stream_seg.read(path)
    picture = Image.new("1", (ZOOM * SIDE,) * 2)
    for stroke in drawing.strokes:
        points = (stroke.points * ZOOM * SIDE / drawing.page).clip(0, ZOOM * SIDE - 1)
        ImageDraw.Draw(picture).line([*points.ravel(), *points[-1]], 1)
    return np.asarray(picture)


def strays(these, those):
    """How many of these pixels are far from those. A line on the page's edge is half seen."""
    near = ndimage.maximum_filter(those, 2 * REACH + 1)
    return np.count_nonzero((these & ~near)[REACH:-REACH, REACH:-REACH])


def assert_alike(tab, path, text, allowed=0):
    path.write_text(text)
    theirs, ours = edges_shown(tab, text), lines_read(path)
    assert max(strays(theirs, ours), strays(ours, theirs)) <= allowed * theirs.sum(), text


@pytest.mark.parametrize("seed", range(30))
def test_generated_art(tab, tmp_path, seed):
    # A stroke's flank can show where its centre is just hidden.
    assert_alike(tab, tmp_path / "a.svg", Artist(seed).picture(), allowed=0.005)


LINE, BOX = '<path d="M10 20L90 70"/>', 'x="20" y="20" width="50" height="40"'
CASES = {
    "used from a styled group": f'<style>.a path{{stroke:none}}</style><defs><g class="a">'
    f'<path id="p" d="M9 9H90"/></g></defs><use href="#p"/>{LINE}',
    "used in a styled group": '<style>.a path{stroke:none}</style><defs><path id="p" d="M9 9H90"/>'
    '</defs><g class="a"><use href="#p"/></g>',
    "geometry in CSS": '<circle r="5" style="r:30px;cx:50px;cy:40%"/>'
    '<path d="M0 0H9" style=\'d:path("M10 90H90")\'/>',
    "ems": '<g font-size="5"><rect x="2em" y="1em" width="7em" height="9em" font-size="2em"/></g>',
    "units in a transform attribute": f'<rect {BOX} transform="rotate(20deg) translate(9px)"/>',
    "a bad transform": f'<rect {BOX} transform="rotate(20) slide(9)"/>',
    "a transformed inner svg": f'<svg x="10" transform="rotate(20)">{LINE}</svg>',
    "a sized symbol": f'<symbol id="s" {BOX} viewBox="0 0 99 99">{LINE}</symbol><use href="#s"/>',
    "a used svg": f'<defs><svg id="s" {BOX} viewBox="0 0 99 99">{LINE}</svg></defs>'
    '<use href="#s" width="20"/>',
    "a clipped fill": '<clipPath id="c"><circle cx="50" cy="50" r="30"/></clipPath>'
    '<rect width="60" height="99" fill="red" stroke="none" clip-path="url(#c)"/>',
    "two clips": f'<clipPath id="a"><rect {BOX}/></clipPath><clipPath id="b" clip-path="url(#a)">'
    f'<circle r="60"/></clipPath><g clip-path="url(#b)">{LINE}</g>',
    "a used clip": f'<defs><rect id="r" {BOX}/></defs><clipPath id="c"><use href="#r" x="9"/>'
    f'</clipPath><g clip-path="url(#c)">{LINE}</g>',
    "an empty clip, and a lost one": f'<clipPath id="c"/><g clip-path="url(#c)">{LINE}</g>'
    f'<rect {BOX} clip-path="url(#lost)"/>',
    "a stroke on its own clip": '<clipPath id="c"><circle cx="50" cy="50" r="30"/></clipPath>'
    '<circle cx="50" cy="50" r="30" transform="rotate(0)" clip-path="url(#c)"/>',
    "an unclosed fill": '<path d="M10 10H80V80M9 90H90" fill="blue" stroke="none"/>',
    "white on white and on blue": f'{LINE}<g stroke="none"><circle cx="85" cy="15" r="9" '
    f'fill="white"/><rect {BOX} fill="blue"/><circle cx="45" cy="40" r="9" fill="#fff"/></g>',
    "a box over a line": f'{LINE}<rect {BOX} fill="white"/>',
    "a veil": f'{LINE}<rect {BOX} fill="red" fill-opacity=".3"/>',
    "paints": '<linearGradient id="a"><stop stop-color="red"/></linearGradient>'
    '<linearGradient id="b" href="#a"/><path d="M9 9L90 20" stroke="url(#b)"/>'
    '<path d="M9 30H90" stroke="url(#lost)"/><path d="M9 40H90" stroke="url(#lost) red"/>'
    '<path d="M9 50H90" stroke="currentColor" color="transparent"/>'
    '<path d="M9 60H90" stroke="oklch(.5 .1 20)"/><path d="M9 70H90" stroke="rgb(0 0 0/0)"/>'
    '<path d="M9 80H90" stroke="none" style="stroke:light-dark(red,blue)"/>',
    "dots": '<path d="M20 20zM30 30h0M40 40" stroke-linecap="round"/><path d="M60 60zM70 70h0"/>'
    '<path d="M10 90H90" stroke-dasharray="0 9" stroke-linecap="round"/>',
    "a stated length": '<circle cx="50" cy="50" r="30" pathLength="4" stroke-dasharray="1 9"/>',
    "a marker in its path's colour": '<marker id="m" overflow="visible" orient="auto">'
    '<path d="M0-20L30 0 0 20" stroke="context-stroke" stroke-width="1"/></marker>'
    '<path d="M20 20H70V70Z" style="marker:url(#m)"/>',
}


@pytest.mark.parametrize("name", CASES)
def test_what_chance_would_seldom_make(tab, tmp_path, name):
    text = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{SIDE}" height="{SIDE}" '
        f'viewBox="0 0 100 100" fill="none" stroke="black" stroke-width=".5">{CASES[name]}</svg>'
    )
    assert_alike(tab, tmp_path / "a.svg", text)
