"""The page in a real Chromium. What it paints is compared with the engine's own geometry."""

import json
import re
import socket
import subprocess
from contextlib import ExitStack
from itertools import pairwise
from urllib.parse import urlsplit

import numpy as np
import pytest
from pad_driver import Tab, chromium_at, running_pad
from scipy.spatial import KDTree

import stream_seg
from stream_seg.synthetic import handwriting
from stream_seg.synthetic.demo_page import sketch

LINE, ARC, SHAPE = 0x0072B2, 0xD55E00, 0x7B4BD0
HALF_A_LINE = 2  # pixels, with some to spare for the pixel grid


@pytest.fixture(scope="module")
def browser(program):
    with chromium_at(program("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def pad(browser):
    with running_pad() as process:
        yield process


@pytest.fixture
def open_tab(browser):
    """No page may raise an error or reach for anything but its own server."""
    faults = []

    def open_(address, **options):
        context = browser.new_context(viewport={"width": 1100, "height": 640}, **options)
        page = stack.enter_context(context).new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        return Tab(page, address)

    with ExitStack() as stack:
        yield open_
    assert faults == []


@pytest.fixture
def tab(open_tab, pad):
    return open_tab(pad.address)


def line(y, count=8):
    return np.linspace((100, y), (100 + 20 * (count - 1), y), count)


def oval(a, b, angle=0.0, turns=1.0, centre=300 + 250j, wobble=0.0, count=40):
    t = np.linspace(0, 2 * np.pi * turns, count)
    z = (a * np.cos(t) + 1j * b * np.sin(t)) * (1 + wobble * np.sin(7 * t))
    z = centre + z * np.exp(1j * angle)
    return np.column_stack([z.real, z.imag]).round()


def writing(samples=400):
    return (16 * handwriting(samples, seed=3).points + (80, 300)).round()


def curve_of(strokes, tolerance):
    pieces = [piece for points in strokes for piece in stream_seg.segment(points, tolerance)]
    return dense([piece.flatten(0.02) for piece in pieces])


def dense(polylines):
    steps = [pair for points in polylines for pair in pairwise(points)]
    return np.concatenate([np.linspace(a, b, 2 + int(2 * np.hypot(*(b - a)))) for a, b in steps])


def apart(one, other):
    """The Hausdorff distance."""
    return max(KDTree(a).query(b)[0].max() for a, b in [(one, other), (other, one)])


def paths_in(tab, svg):
    """Points along each path of an SVG file, as Chromium reads it."""
    viewer = tab.page.context.new_page()
    viewer.set_content(svg)
    paths = viewer.evaluate(
        """[...document.querySelectorAll("path")].map((path) => {
            const steps = Math.ceil(path.getTotalLength() / 2);
            const at = (_, k) => path.getPointAtLength(2 * k);
            return Array.from({ length: steps + 1 }, at).map(({ x, y }) => [x, y]);
        })"""
    )
    viewer.close()
    return [np.array(points) for points in paths]


def test_pen_finger_and_mouse_draw_in_the_colour_of_each_model(open_tab, pad):
    tab = open_tab(pad.address, has_touch=True)
    tab.touch(line(50))
    tab.move(line(80), "mouse")
    tab.move(line(110), "mouse", button="right")
    tab.move(oval(100, 100, turns=0.5, count=20))
    tab.settle(36)
    assert [tab.count(f"{kind}-count") for kind in ("line", "arc", "conic")] == [2, 1, 0]
    assert tab.count("numbers") == 13
    assert tab.page.text_content("#rate") == f"{13 / 72:.1%}"
    points, colours = tab.painted()
    assert apart(points[colours == LINE], dense([line(50), line(80)])) < 6
    assert apart(points[colours == ARC], dense([oval(100, 100, turns=0.5)])) < 6


def test_a_preview_follows_the_pen_and_settles_before_it_lifts(tab):
    zigzag = np.array([(100 + 10 * k, 100 + 40 * abs(k % 4 - 2)) for k in range(30)])
    tab.move(zigzag, release=False)
    tab.until("count('samples') === 30")
    settled, colours = tab.painted()
    assert KDTree(settled[colours == LINE]).query(zigzag[1])[0] < 3
    moving, _ = tab.painted("moving")
    assert KDTree(moving).query(zigzag[-1])[0] < 3 < KDTree(moving).query(zigzag[1])[0]


@pytest.mark.parametrize("pixel_ratio", [1, 2.5])
def test_the_picture_is_the_engines_curve_at_each_tolerance(open_tab, pad, pixel_ratio):
    tab = open_tab(pad.address, device_scale_factor=pixel_ratio)
    strokes = [writing(), oval(120, 40, 0.5, 0.85, 800 + 150j), oval(60, 60, 0, 0.9, 900 + 400j)]
    tab.page.uncheck("#overlay")
    tab.page.uncheck("#snap")
    tab.scribble(strokes)
    for slider, tolerance in [("0", 2), ("3", 16), ("-1", 1)]:
        tab.page.fill("#tolerance", slider)
        pieces = [piece for points in strokes for piece in stream_seg.segment(points, tolerance)]
        tab.until(f"count('numbers') === {6 + sum(piece.numbers for piece in pieces)}")
        tab.settle(480)
        assert tab.page.text_content("#tolerance-value") == f"{tolerance} px"
        assert apart(tab.painted()[0], curve_of(strokes, tolerance)) < HALF_A_LINE
    ratio = tab.page.eval_on_selector("#settled", "(canvas) => canvas.width / canvas.clientWidth")
    assert ratio == pytest.approx(pixel_ratio, abs=0.01)


def test_the_svg_holds_what_is_on_screen(tab):
    corners = np.array([(700, 300), (900, 320), (780, 450), (700, 300)])
    rough = [oval(90, 90, wobble=0.04), oval(130, 50, 0.6, centre=700 + 130j, wobble=0.04)]
    rough += [dense([corners])[::30].round(), line(450)]
    tab.scribble([line(20)])
    tab.page.click("#clear")
    tab.scribble([*rough, line(480)])
    tab.page.click("#undo")
    tab.settle(sum(map(len, rough)))
    assert tab.count("shape-count") == 3
    assert SHAPE in tab.painted()[1]
    tab.page.uncheck("#overlay")
    pictures = []
    for snap in (True, False):
        tab.page.set_checked("#snap", snap)
        paths = paths_in(tab, tab.download())
        assert len(paths) == 4
        assert apart(tab.painted()[0], dense(paths)) < HALF_A_LINE
        pictures.append(paths)
    snapped, unsnapped = (np.hypot(*(paths[0] - (300, 250)).T) for paths in pictures)
    assert np.ptp(snapped) < 1 and np.ptp(unsnapped) > 3


def test_undo_by_keyboard_takes_back_a_stroke_and_a_clear(tab):
    tab.move(line(100))
    tab.move(line(200, 5))
    tab.settle(13)
    tab.page.click("#clear")
    tab.settle(0)
    assert len(tab.painted()[0]) == 0
    tab.page.keyboard.press("Control+z")
    tab.settle(13)
    tab.page.keyboard.press("Meta+z")
    tab.move(line(300), release=False)
    tab.page.keyboard.press("Control+z")
    tab.move(line(350), press=False)
    tab.move(line(400, 3))
    tab.settle(11)
    assert apart(tab.painted()[0], dense([line(100), line(400, 3)])) < 5


def test_palms_and_cancelled_touches_leave_no_ink(open_tab, pad):
    tab = open_tab(pad.address, has_touch=True)
    tab.touch(line(50), end="touchCancel")
    tab.touch(line(100), end=None)  # the hand lands first
    tab.move(line(200)[:4], release=False)
    tab.touch(line(120), press=False)
    tab.touch(line(300))
    tab.move(line(200)[4:], press=False)
    tab.settle(8)
    assert apart(tab.painted()[0], dense([line(200)])) < 5


def test_a_cancelled_pen_keeps_its_ink(tab):
    tab.scribble([line(100)], release=False)
    tab.page.dispatch_event("#paper", "pointercancel", {"pointerId": 1, "pointerType": "pen"})
    tab.settle(8)
    assert tab.count("line-count") == 1


def test_a_smaller_window_still_shows_all_the_ink_and_takes_more_under_the_pen(tab):
    tab.move([(100, 100), (1000, 100)])
    tab.page.set_viewport_size({"width": 500, "height": 640})
    tab.until("$('settled').width < 500")
    tab.move(line(300))
    tab.settle(10)
    points, _ = tab.painted()
    assert 420 < points[:, 0].max() < 480
    assert apart(points[points[:, 1] > 200], dense([line(300)])) < 5


def test_each_tab_has_its_own_page(tab, open_tab, pad):
    other = open_tab(pad.address)
    tab.move(line(100), release=False)
    other.move(line(200, 3))
    tab.move(line(100)[-1:] + 20, press=False)
    tab.settle(9)
    other.settle(3)
    assert apart(other.painted()[0], dense([line(200, 3)])) < 5


def test_ink_outlives_the_server_and_is_segmented_when_it_returns(open_tab):
    with running_pad() as first:
        tab = open_tab(first.address)
        tab.move(line(100))
        tab.settle(8)
    tab.until("$('notice').textContent.startsWith('No connection')")
    tab.move(line(200))
    assert apart(tab.painted("moving")[0], dense([line(200)])) < 5
    with running_pad("--port", urlsplit(first.address).port):
        tab.settle(16)
        assert (tab.count("line-count"), tab.page.text_content("#notice")) == (2, "")


def test_another_sites_page_cannot_connect(browser, pad):
    """The same server under its other name is another origin, as far as a browser knows."""
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(pad.address.replace("127.0.0.1", "localhost"))
        opens = """(url) => new Promise((answer) => Object.assign(new WebSocket(url), {
            onopen: () => answer(true), onerror: () => answer(false) }))"""
        assert page.evaluate(opens, f"ws://{urlsplit(page.url).netloc}/ink")
        assert not page.evaluate(opens, f"ws://{urlsplit(pad.address).netloc}/ink")


def jsonl(points):
    return json.dumps([*({"x": x, "y": y} for x, y in points.tolist()), {"down": False}]) + "\n"


def test_a_feed_is_fitted_upright_for_late_pages_too(open_tab):
    strokes = [stroke.points + 1e7 for stroke in sketch().strokes]
    samples = sum(map(len, strokes))
    with running_pad("-", "--tolerance", "0.1", "--y-up", stdin=subprocess.PIPE) as pad:
        early = open_tab(pad.address)
        for points in strokes:
            print(jsonl(points), file=pad.stdin, flush=True)
        early.settle(samples)
        late = open_tab(pad.address)
        late.settle(samples)
        assert late.count("numbers") == early.count("numbers")
        for tab in (early, late):
            tab.page.uncheck("#overlay")
            tab.page.uncheck("#snap")
            points, _ = tab.painted()
            ink = dense([(stroke - 1e7) * (10, -10) for stroke in strokes])
            scale = np.ptp(points[:, 0]) / np.ptp(ink[:, 0])
            assert apart(points - points.min(0), (ink - ink.min(0)) * scale) < 5
            paper = tab.page.locator("#paper").bounding_box()
            assert 0.75 < max(np.ptp(points, axis=0) / (paper["width"], paper["height"])) < 0.95

        late.page.fill("#tolerance", "2")
        pieces = [piece for points in strokes for piece in stream_seg.segment(points, 0.4)]
        late.until(f"count('numbers') === {2 * len(strokes) + sum(p.numbers for p in pieces)}")
        svg = late.download()
        assert svg.count("<path") == len(strokes) and "scale(1 -1)" in svg
        late.page.click("#clear")
        early.settle(0)
        late.page.close()
        pad.terminate()
        assert (pad.wait(60), pad.stderr.read()) == (0, "")


def test_a_recordings_drawings_lie_apart_and_their_labels_stay_text(open_tab, tmp_path):
    label = "<img src=x onerror=alert(1)></option>"
    records = [
        {"key_id": str(k), "word": label, "drawing": [oval(90, 90, turns=0.7).T.tolist()]}
        for k in range(2)
    ]
    path = tmp_path / "two.ndjson"
    path.write_text("".join(json.dumps(record) + "\n" for record in records) + '{"drawing": [[\n')
    with running_pad(path, "--speed", "10") as pad:
        tab = open_tab(pad.address)
        tab.until("$('notice').textContent.includes('line 3')")
        tab.settle(80)
        assert tab.page.locator("option").all_text_contents() == ["All drawings", label, label]
        # Growing ink is refitted only near a cell's edge, so its place depends on when frames
        # fell. This lays both drawings out afresh.
        tab.page.dispatch_event("#overlay", "change")
        points, colours = tab.painted()
        middle = tab.page.locator("#paper").bounding_box()["width"] / 2
        left = points[:, 0] < middle
        assert (
            apart(points[left & (colours == ARC)] + (middle, 0), points[~left & (colours == ARC)])
            < 3
        )
        assert "<img" not in tab.download()
        tab.page.select_option("#focus", index=2)
        assert re.findall(r'data-drawing="(.*?)"', tab.download()) == ["1"]
        pad.terminate()
        assert pad.wait(60) == 1


def test_pens_on_a_broker_are_shown(open_tab, program, cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    recording = tmp_path / "ink.jsonl"
    recording.write_text(jsonl(writing()))
    url = f"mqtt://127.0.0.1:{port}"
    with ExitStack() as stack:
        command = [program("mosquitto"), "-p", str(port)]
        broker = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(broker.terminate)
        pad = stack.enter_context(running_pad(url, "--tolerance", "2"))
        next(said for said in pad.stderr if said.startswith("listening"))
        tab = open_tab(pad.address)
        for pen in ("alice", "bob"):
            assert (
                cli("replay", recording, "--speed", "max", "--to", url, "--pen", pen).returncode
                == 0
            )
        tab.settle(800)
        assert tab.page.locator("option").all_text_contents() == ["All drawings", "alice", "bob"]
