"""Drawing in a real Chromium. What it paints is compared with the engine's own geometry."""

from itertools import pairwise
from urllib.parse import urlsplit

import numpy as np
import pytest
from pad_driver import READY, Tab, running_pad
from pad_ink import (
    ARC,
    HALF_A_LINE,
    LINE,
    SHAPE,
    apart,
    curve_of,
    dense,
    jsonl,
    kinds_in,
    line,
    oval,
    rendered,
    showing,
    writing,
)
from scipy.spatial import KDTree

import stream_seg

RED = 0xE0393E
LOPSIDED = np.array([(200, 200), (452, 203), (449, 352), (197, 346), (200, 201)])


def along(corners):
    return dense([corners])[::16].round()


def hold(tab, points):
    """Draw, and lift the pen only once the figure has snapped."""
    before = (tab.painted()[1] == SHAPE).sum()
    tab.scribble([points], release=False, pressure=0)
    for _ in range(600):
        if (tab.painted()[1] == SHAPE).sum() > before:
            return tab.page.dispatch_event("#paper", "pointerup", {"pointerId": 1})
        tab.page.wait_for_timeout(100)
    pytest.fail("nothing snapped")


def shows(tab, *strokes):
    tab.settle(sum(map(len, strokes)))
    return apart(tab.painted()[0], dense(strokes)) < 6


def test_pen_finger_and_mouse_draw_in_the_colour_of_each_model(open_tab, pad):
    tab = open_tab(pad.address, has_touch=True)
    tab.touch(line(50))
    tab.move(line(80), "mouse")
    tab.move(line(110), "mouse", button="right")
    tab.move(oval(100, 100, turns=0.5, count=20))
    tab.settle(36)
    assert tab.kinds() == [2, 1, 0]
    points, colours = tab.painted()
    assert apart(points[colours == LINE], dense([line(50), line(80)])) < 6
    assert apart(points[colours == ARC], dense([oval(100, 100, turns=0.5)])) < 6


def test_a_preview_follows_the_pen_and_settles_before_it_lifts(tab):
    zigzag = np.array([(100 + 10 * k, 100 + 40 * abs(k % 4 - 2)) for k in range(30)])
    tab.scribble([zigzag], release=False)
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
    tab.scribble(strokes)
    for slider, tolerance in [("0", 2), ("3", 16), ("-1", 1)]:
        tab.page.fill("#tolerance", slider)
        tab.until(showing(kinds_in(strokes, tolerance)))
        tab.settle(480)
        assert tab.page.text_content("#tolerance-value") == f"{tolerance} px"
        assert tab.page.get_attribute("#tolerance", "aria-valuetext") == f"{tolerance} px"
        assert apart(tab.painted()[0], curve_of(strokes, tolerance)) < HALF_A_LINE
    ratio = tab.page.eval_on_selector("#settled", "(canvas) => canvas.width / canvas.clientWidth")
    assert ratio == pytest.approx(pixel_ratio, abs=0.01)


def test_the_joints_can_be_natural_or_free(open_tab):
    with running_pad("--joints", "free", "--tolerance", "2") as pad:
        tab = open_tab(pad.address)
        tab.scribble([writing()])
        tab.until(showing(kinds_in([writing()], 2, joints="free")))
        assert tab.page.get_by_label("Free").is_checked()
        tab.page.get_by_label("Natural").check()
        tab.until(showing(kinds_in([writing()], 2, joints="natural")))


def test_pressure_is_width_and_a_colour_can_be_chosen(tab):
    tab.page.get_by_role("radio", name="Red").check()
    tab.move(line(100.5), force=0.1)
    tab.move(line(200.5), force=1)
    tab.settle(16)
    points, colours = tab.painted()
    assert (colours == RED).mean() > 0.5
    light, heavy = (
        points[(points[:, 0] == 150.5) & (abs(points[:, 1] - y) < 9)] for y in (100, 200)
    )
    assert len(light) == 1 and len(heavy) >= 3


def test_the_svg_is_what_is_on_screen_even_with_no_server(open_tab):
    with running_pad() as pad:
        tab = open_tab(pad.address)
        tab.scribble([line(20)])
        tab.page.click("#clear")
        hold(tab, oval(90, 90, wobble=0.04, centre=800 + 130j))
        tab.page.get_by_role("radio", name="Red").check()
        tab.move(line(450), force=1)
        tab.scribble([writing(), line(480)])
        tab.page.click("#undo")
        tab.settle(448)
    tab.says("No connection")
    tab.scribble([line(500)])
    points, colours, size = rendered(tab, tab.download())
    screen = np.concatenate([tab.painted(canvas)[0] for canvas in ("settled", "moving")])
    paper = tab.page.locator("#paper").bounding_box()
    assert size == pytest.approx((paper["width"], paper["height"]), abs=1)
    assert apart(points, screen) < 1.5 and len(points) == pytest.approx(len(screen), rel=0.15)
    assert {RED, 0} <= {*colours}


def test_a_failure_to_save_is_explained_and_does_not_outlast_a_success(open_tab):
    with running_pad() as pad:
        tab = open_tab(pad.address)
        tab.scribble([line(100)])
        tab.until("$('packed-bytes').textContent.endsWith('B')")
    assert len(stream_seg.unpack(tab.download("save"))[0].strokes) == 1
    tab.scribble([line(200)])
    tab.page.click("#save")
    tab.says("Could not save: that needs stream-seg pad")
    tab.download()
    tab.says("No connection")


def test_ink_stops_at_the_papers_edge(tab):
    width = tab.page.locator("#paper").bounding_box()["width"]
    out_and_back = np.array([(-100, 100), (-50, 100), (10, 100), (10, 200), (-50, 200), (-90, 200)])
    tab.move(out_and_back + np.array([width, 0]))
    inside = [np.array([(width - 100 + y / 10 - 10, y), (width, y)]) for y in (100, 200)]
    tab.page.uncheck("#overlay")
    tab.settle(6)
    assert apart(tab.painted()[0], dense(inside)) < 4
    assert apart(rendered(tab, tab.download())[0], dense(inside)) < 4
    (saved,) = stream_seg.unpack(tab.download("save"))
    assert max(piece.end[0] for one in saved.strokes for piece in one.segments) <= width + 2
    tab.page.reload()
    tab.settle(6)
    assert apart(tab.painted()[0], dense(inside)) < 6
    tab.page.click("#undo")
    tab.settle(0)


def test_closed_letters_are_left_alone_unless_everything_is_to_snap(tab):
    ring = oval(22, 25, wobble=0.05)
    letters = [
        ring,
        np.concatenate([ring + np.array([80, 0]), [(403, 262), (408, 275)]]),
        along(LOPSIDED),
    ]
    tab.scribble(letters)
    assert shows(tab, *letters) and SHAPE not in tab.painted()[1]
    tab.page.check("#snap")
    points, colours = tab.painted()
    assert KDTree(points[colours == SHAPE]).query([ring[5], (300, 200)])[0].max() < 4


@pytest.mark.parametrize("cuts", [[0, 4], [0, 1, 3, 4]], ids=["one stroke", "three"])
def test_holding_still_snaps_a_square_cornered_rectangle_and_undo_unsnaps_it(tab, cuts):
    strokes = [along(LOPSIDED[a : b + 1]) for a, b in pairwise(cuts)]
    tab.scribble([line(50), *strokes[:-1]], pressure=0)
    hold(tab, strokes[-1])
    d = tab.download().rpartition(b' d="M')[2].partition(b'"')[0]
    corners = np.array(d.replace(b"L", b" ").split(), float).view(complex)
    sides = np.diff(corners)
    assert np.abs(np.angle(sides[1:] / sides[:-1])) == pytest.approx(3 * [np.pi / 2], abs=1e-3)
    tab.page.reload()
    tab.settle(8 + sum(map(len, strokes)))
    assert SHAPE in tab.painted()[1]
    tab.page.click("#undo")
    assert shows(tab, line(50), *strokes) and SHAPE not in tab.painted()[1]
    tab.page.click("#undo")
    assert shows(tab, line(50), *strokes[:-1])


def test_a_pen_that_goes_on_after_a_pause_has_snapped_nothing(tab):
    ring = oval(60, 60)
    tab.move(ring, release=False)
    while SHAPE not in tab.painted()[1]:
        tab.page.wait_for_timeout(50)
    tail = [(380, 280), (400, 250), (420, 280)]
    tab.move(tail, press=False)
    assert shows(tab, np.concatenate([ring, tail])) and SHAPE not in tab.painted()[1]


def test_undo_and_redo_by_keyboard_take_back_a_stroke_and_a_clear(tab):
    tab.scribble([line(100), line(200, 5)])
    tab.page.click("#clear")
    tab.settle(0)
    assert len(tab.painted()[0]) == 0
    for keys, samples in [("Control+z", 13), ("Meta+z", 8), ("Control+Shift+z", 13)]:
        tab.page.keyboard.press(keys)
        tab.settle(samples)
    tab.page.keyboard.press("Control+y")
    tab.settle(0)
    for _ in range(2):
        tab.page.keyboard.press("Control+z")
    tab.move(line(300), release=False)
    tab.page.keyboard.press("Control+z")
    tab.move(line(350), press=False)
    tab.move(line(400, 3))
    assert shows(tab, line(100), line(400, 3)) and tab.page.is_disabled("#redo")


def test_ink_and_its_history_outlast_a_reload_going_back_and_closing(tab, open_tab, pad):
    tab.scribble([line(50)])
    tab.page.click("#clear")
    tab.scribble([writing(), line(100)])
    tab.page.click("#undo")
    tab.page.reload()
    assert shows(tab, writing())
    tab.page.click("#redo")
    tab.scribble([line(150)], release=False)
    tab.page.goto(pad.address + "icon.svg")
    tab.page.go_back()
    tab.until(READY)
    assert shows(tab, writing(), line(100), line(150))
    tab.page.close()
    again = open_tab(pad.address, beside=tab)
    assert shows(again, writing(), line(100), line(150))
    for _ in range(4):
        again.page.click("#undo")
    assert shows(again, line(50))


def test_a_browser_that_will_not_keep_ink_is_said_to(browser, pad):
    with browser.new_context() as context:
        context.add_init_script("IDBFactory.prototype.open = () => { throw Error(); }")
        tab = Tab(context.new_page(), pad.address)
        tab.move(line(100))
        tab.says("will not keep your ink")
        with tab.page.expect_event("dialog") as asked:
            tab.page.close(run_before_unload=True)
        asked.value.dismiss()
        assert shows(tab, line(100))


def test_the_footer_has_the_real_bytes_and_a_saved_file_opens_again(tab, open_tab, pad, tmp_path):
    tab.page.get_by_role("radio", name="Red").check()
    tab.scribble([writing()])
    tab.until("$('sizes').ariaBusy === 'false' && $('kept').textContent.endsWith('%')")
    data = tab.download("save")
    figures = [tab.page.text_content(id) for id in ("#sample-bytes", "#packed-bytes", "#kept")]
    assert figures == ["6,400 B", f"{len(data):,} B", f"{len(data) / 6400:.1%}"]
    ((saved,),) = (drawing.strokes for drawing in stream_seg.unpack(data))
    assert KDTree(dense([s.flatten(0.02) for s in saved.segments])).query(writing())[0].max() < 2.3

    other = open_tab(pad.address)
    other.page.uncheck("#overlay")
    other.scribble([line(50)])
    (tmp_path / "mine.sseg").write_bytes(data)
    with other.page.expect_file_chooser() as chooser:
        other.page.click("#open")
    chooser.value.set_files(tmp_path / "mine.sseg")
    other.until("count('samples') === 0 && count('arc-count')")
    other.scribble([line(100)])
    other.settle(8)
    points, colours = other.painted()
    assert apart(points[colours == RED], dense([writing()])) < 6
    again = other.download("save")
    ((kept, added),) = (drawing.strokes for drawing in stream_seg.unpack(again))
    assert len(again) < len(data) + 40 and kept.segments == saved.segments
    assert added.segments[-1].end == pytest.approx((240, 100), abs=4)
    for _ in range(2):
        other.page.click("#undo")
    assert shows(other, line(50))


@pytest.mark.parametrize("width", [320, 610, 830, 1090])
def test_every_control_and_figure_is_whole_and_shows_its_focus(open_tab, pad, width):
    tab = open_tab(pad.address, viewport={"width": width, "height": 568})
    tab.scribble([line(100), line(120)])
    tab.page.click("#undo")
    paper = tab.page.locator("#paper").bounding_box()
    tab.until("$('kept').textContent.endsWith('%')")
    if width < 1080:
        tab.page.click("#more")
    assert tab.page.locator("#tolerance").bounding_box()["height"] >= 44
    tab.page.focus("#undo")
    tab.page.keyboard.press("Shift+Tab")
    rings = {}
    for _ in range(17):
        tab.page.keyboard.press("Tab")
        rings |= tab.page.evaluate(FOCUS_RING)
    rings.pop("", None)  # the page itself
    assert len(rings) == 14 + (width < 1080) and all(rings.values())
    assert tab.page.evaluate(CUT_OFF) == []
    assert tab.page.locator("#paper").bounding_box() == paper


FOCUS_RING = """() => {
    const control = document.activeElement;
    const seen = getComputedStyle(control).opacity === "0" ? control.parentElement : control;
    const { outlineStyle, outlineWidth } = getComputedStyle(seen);
    return { [control.id || control.name]: outlineStyle + outlineWidth === "solid2px" };
}"""
CUT_OFF = """() => {
    for (const figure of document.querySelectorAll("footer b")) figure.textContent = "88,888";
    for (const figure of document.querySelectorAll("dd")) figure.textContent = "888.8 kB";
    document.getElementById("samples").textContent = "888,888";
    const isCut = (part) => {
        const { left, right, bottom } = part.getBoundingClientRect();
        return left < 0 || right > innerWidth || bottom > innerHeight;
    };
    return [...document.querySelectorAll("body *")].filter(isCut).map((part) => part.outerHTML);
}"""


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


def test_each_tab_has_its_own_page(tab, open_tab, pad):
    other = open_tab(pad.address, beside=tab)
    tab.move(line(100), release=False)
    other.move(line(200, 3))
    tab.move(line(100)[-1:] + 20, press=False)
    tab.settle(9)
    for each in (tab, other):
        each.page.reload()
    tab.settle(9)
    assert shows(other, line(200, 3))


def test_ink_outlives_the_server_and_is_segmented_when_it_returns(open_tab):
    with running_pad() as first:
        tab = open_tab(first.address)
        tab.move(line(100))
        tab.settle(8)
    tab.until("$('notice').textContent.startsWith('No connection')")
    tab.move(line(200))
    assert apart(tab.painted("moving")[0], dense([line(200)])) < 5
    with running_pad("--port", first.port):
        tab.settle(16)
        assert (tab.count("line-count"), tab.page.text_content("#notice")) == (2, "")


def test_a_drawing_is_kept_when_the_server_returns_with_a_file(open_tab, tmp_path):
    (tmp_path / "ink.jsonl").write_text(jsonl(writing()))
    with running_pad() as first:
        tab = open_tab(first.address)
        tab.scribble([line(100)])
    with running_pad(tmp_path / "ink.jsonl", "--speed", "max", "--port", first.port):
        tab.says("ink.jsonl is ready to watch")
        tab.scribble([line(200)])
        tab.page.reload()
        assert shows(tab, line(100), line(200))
        tab.page.select_option("#board", label="ink.jsonl")
        tab.settle(400)
        tab.page.reload()
        tab.settle(400)
        tab.page.select_option("#board", label="Your drawing")
        assert shows(tab, line(100), line(200))


def test_another_sites_page_cannot_connect(browser, pad):
    """The same server under its other name is another origin, as far as a browser knows."""
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(pad.address.replace("127.0.0.1", "localhost"))
        opens = """(url) => new Promise((answer) => Object.assign(new WebSocket(url), {
            onopen: () => answer(true), onerror: () => answer(false) }))"""
        assert page.evaluate(opens, f"ws://{urlsplit(page.url).netloc}/ink")
        assert not page.evaluate(opens, f"ws://{urlsplit(pad.address).netloc}/ink")
