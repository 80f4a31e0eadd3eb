"""What a new user tries, with every setting at its default, in a real Chromium."""

import json
import subprocess

import numpy as np
import pytest
from pad_driver import running_pad
from pad_ink import apart, dense, jsonl, line, oval, showing, writing
from scipy import ndimage

import stream_seg
from stream_seg.ink.drawing import Style

RED, BLUE = 0xE0393E, 0x2F6FED
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
NOTEBOOK = b"""<xournal><page width="200" height="200"><layer>
<stroke tool="pen" color="#e0393eff" width="2">20 20 20 120 90 120</stroke>
<text x="5" y="5">typed</text></layer></page></xournal>"""


@pytest.fixture(scope="module")
def pad(browser):
    with running_pad() as process:
        yield process


@pytest.fixture
def tab(open_tab, pad):
    return open_tab(pad.address, overlay=False)


def table(points):
    return ("x,y\n" + "".join(f"{x},{y}\n" for x, y in points)).encode()


def size(tab):
    return np.ptp(tab.painted(opacity=60)[0], axis=0)


def holes(points):
    """How many islands of paper, of four pixels or more, these pixels enclose."""
    ink = np.zeros((40, 40), bool)
    ink[*(points - points.min(0) + 2).astype(int).T] = True
    return int((np.bincount(ndimage.label(~ink)[0].ravel())[2:] >= 4).sum())


def test_recorded_digits_of_15_pixels_keep_their_shapes_and_their_holes(tab, ink):
    digits = [one for one in stream_seg.read(ink / "corpus/unipen.ndjson") if one.label in "08"]
    placed = []
    for k, digit in enumerate(digits[:60]):
        points = np.concatenate([stroke.points for stroke in digit.strokes])
        scale, corner = 15 / np.ptp(points, axis=0).max(), (50 + k % 20 * 50, 50 + k // 20 * 50)
        placed += [[(one.points - points.min(0)) * scale + corner for one in digit.strokes]]
    tab.scribble([stroke for strokes in placed for stroke in strokes])
    tab.settle(sum(len(stroke) for strokes in placed for stroke in strokes))
    painted, colours = tab.painted(opacity=128)
    assert (colours >> 16).max() < 0x20  # no ring, and no colour but the ink's
    drawn = kept = 0
    for strokes in placed:
        samples = dense(strokes)
        shown = painted[abs(painted - samples.mean(0)).max(1) < 22]
        assert apart(shown, samples) < 2.5
        grid = np.mgrid[-20:20, -20:20].reshape(2, -1).T + samples.mean(0).round() + 0.5
        exact = grid[np.linalg.norm(grid[:, None] - samples, axis=2).min(1) <= 1]
        drawn, kept = drawn + holes(exact), kept + min(holes(shown), holes(exact))
    assert drawn > 40 and kept > 0.85 * drawn


def test_a_notebook_has_its_own_colours_says_what_is_left_out_and_can_be_flipped(open_tab, pad):
    tab = open_tab(pad.address, overlay=True)
    tab.drop("notes.xopp", NOTEBOOK)
    tab.says("Left out: text box (1)")
    tab.settle(3)
    points, colours = tab.painted()
    upright = points[colours == RED]
    tab.page.click("#flip")
    points, colours = tab.painted()
    flipped = points[colours == RED] * (1, -1)
    assert apart(upright - upright.min(0), flipped - flipped.min(0)) < 2
    assert stream_seg.unpack(tab.download("save"))[0].drawing.y_up


def test_settings_colour_and_view_outlast_a_reload(tab):
    tab.page.get_by_role("radio", name="Red").check()
    tab.scribble([writing(), oval(60, 60, wobble=0.04, centre=800 + 130j)])
    tab.page.fill("#tolerance", "2")
    tab.page.get_by_label("Free").check()
    tab.page.check("#snap")
    tab.page.click("#out")
    tab.page.wait_for_timeout(500)
    tab.until("$('sizes').ariaBusy === 'false'")
    tab.page.check("#overlay")
    before, kinds = tab.painted()[0], tab.kinds()
    tab.page.reload()
    tab.settle(440)
    assert tab.kinds() == kinds and apart(tab.painted()[0], before) < 1.5
    assert tab.page.text_content("#tolerance-value") == "4 px"
    for name in ("Red", "Free", "Snap all", "Overlay"):
        assert tab.page.get_by_label(name, exact=True).is_checked()


def test_kept_settings_give_way_to_a_server_that_was_told_otherwise(open_tab):
    with running_pad() as first:
        tab = open_tab(first.address)
        tab.scribble([line(100)])
        tab.page.fill("#tolerance", "2")
    with running_pad("--tolerance", "3", "--joints", "free", "--port", first.port):
        tab.page.reload()
        tab.until("$('tolerance-value').textContent === '3 px'")
        assert tab.page.get_by_label("Free").is_checked()


def test_a_saved_drawing_keeps_its_bytes_and_its_tolerance_and_undo_brings_mine_back(tab):
    tab.scribble([writing()])
    data = tab.download("save")
    tab.page.fill("#tolerance", "1")
    tab.until("$('tolerance-value').textContent === '2 px'")
    tab.drop("mine.sseg", data)
    tab.says("Undo brings that back")
    assert tab.download("save") == data
    tab.scribble([line(50)])
    tab.page.reload()
    tab.settle(8)
    (more,) = stream_seg.unpack(tab.download("save"))
    assert (more.tolerance, tab.page.text_content("#tolerance-value")) == (1, "1 px")
    for _ in range(2):
        tab.page.click("#undo")
    tab.settle(400)
    assert tab.page.text_content("#tolerance-value") == "2 px"


def test_a_new_tab_takes_ink_before_blank_paper_and_lists_what_else_is_kept(tab, open_tab, pad):
    tabs = [tab, *(open_tab(pad.address, beside=tab) for _ in range(2))]
    for each, count in zip(tabs, (3, 5, 8), strict=True):
        each.scribble([line(100, count)])
        each.settle(count)
    tabs[2].page.click("#clear")
    tabs[2].settle(0)
    for each in tabs:
        each.page.goto(pad.address + "icon.svg")
    again = open_tab(pad.address, beside=tab)
    again.settle(5)
    assert again.page.locator("#board option").count() == 2
    with again.page.expect_navigation():
        again.page.select_option("#board", index=1)
    again.settle(3)


def test_a_tall_page_can_be_zoomed_and_dragged(tab):
    tab.drop("tall.csv", table([(0, 0), (0, 5000), (300, 5000), (300, 0)]))
    tab.settle(4)
    narrow = size(tab)[0]
    tab.page.mouse.move(*tab.on_screen([(534, 250)])[0])
    tab.page.keyboard.down("Control")
    tab.page.mouse.wheel(0, -600)
    tab.page.keyboard.up("Control")
    tab.page.wait_for_timeout(300)
    assert size(tab)[0] == pytest.approx(8 * narrow, rel=0.1)
    left = tab.painted(opacity=60)[0][:, 0].min()
    tab.move([(500, 300), (540, 300), (600, 300)], "mouse")
    tab.page.wait_for_timeout(300)
    assert tab.painted(opacity=60)[0][:, 0].min() == pytest.approx(left + 100, abs=1)
    tab.page.click("#fit")
    assert size(tab)[0] == narrow


def test_ink_keeps_its_size_when_a_phone_is_turned_and_two_fingers_move_it(open_tab, pad):
    tab = open_tab(pad.address, overlay=False, **PHONE)
    tab.touch(line(450))
    tab.page.set_viewport_size({"width": 700, "height": 360})
    tab.says("out of view")
    tab.touch(line(100) + np.array([400, 0]))
    tab.page.set_viewport_size(PHONE["viewport"])
    tab.settle(16)
    assert apart(tab.painted()[0], dense([line(450)])) < 3
    tab.pinch([(20, 20), (220, 20)], [(10, 10), (110, 10)])
    tab.touch(line(300, 3))
    tab.settle(19)
    halved = [line(450) / 2, line(100) / 2 + (200, 0), line(300, 3)]
    assert apart(tab.painted(opacity=60)[0], dense(halved)) < 3
    assert tab.download().count(b"<path") == 3


def test_a_tap_that_closes_the_settings_draws_nothing(open_tab, pad):
    tab = open_tab(pad.address, **PHONE)
    tab.scribble([line(100)])
    tab.page.tap("#undo")
    tab.page.tap("#more")
    tab.touch([(100, 60)])
    tab.until("!$('settings').matches(':popover-open')")
    tab.page.tap("#redo")
    tab.settle(8)


@pytest.mark.parametrize("width", [320, 820])
def test_every_control_is_large_enough_for_a_finger(open_tab, pad, width):
    tab = open_tab(pad.address, **PHONE | {"viewport": {"width": width, "height": 640}})
    faults = """(all) => all.filter((control) => {
        const target = control.closest("label") ?? control;
        const { width, height, right } = target.getBoundingClientRect();
        return width && (width < 44 || height < 44 || right > document.body.clientWidth);
    }).map(({ outerHTML }) => outerHTML)"""
    tab.page.tap("#more")
    assert tab.page.eval_on_selector_all("button, input, select", faults) == []
    tab.drop("two.ndjson", 2 * b'{"drawing": [[[0, 9], [0, 9]]]}\n')
    tab.settle(4)
    assert tab.page.eval_on_selector_all("button, input, select", faults) == []


def test_a_long_tolerance_stays_clear_of_the_next_label(tab):
    for scale in (1.234e-6, 1.234e-2, 1.234e7):
        tab.drop("ink.csv", table(scale * writing()[:50] / 100))
        tab.until("$('board').length === 2 && count('samples') === 50 && !$('notice').textContent")
        assert tab.page.eval_on_selector("#tolerance-value", "b => b.scrollWidth <= b.clientWidth")


@pytest.mark.parametrize("figure", ["rectangle", "circle"])
def test_snapped_strokes_keep_their_colours_and_pressures_and_are_counted(tab, figure):
    corners = np.array([(200, 200), (452, 203), (449, 352), (197, 346), (200, 201)])
    whole = dense([corners])[::16] if figure == "rectangle" else oval(90, 90, wobble=0.03, count=80)
    middle = len(whole) * 3 // 5
    halves = whole[: middle + 1], whole[middle:]
    tab.page.get_by_role("radio", name="Red").check()
    tab.scribble(halves[:1], pressure=1)
    tab.page.get_by_role("radio", name="Blue").check()
    tab.scribble(halves[1:], release=False, pressure=0.4)
    tab.until(
        showing([5, 0, 0] if figure == "rectangle" else [0, 2, 0]) + " && isBlank($('moving'))"
    )
    tab.page.dispatch_event("#paper", "pointerup", {"pointerId": 1})
    points, colours = tab.painted(opacity=255)
    for colour, half in zip((RED, BLUE), halves, strict=True):
        assert apart(points[colours == colour], dense([half])) < 12
    saved = stream_seg.unpack(tab.download("save"))[0].strokes
    assert [one.segments[0].style for one in saved] == [Style("#e0393e"), Style("#2f6fed")]
    assert [one.segments[-1].pressure[1] for one in saved] == pytest.approx([1, 0.4], abs=0.05)


def test_snap_all_keeps_pressure_and_is_counted(tab):
    tab.scribble([oval(90, 90, wobble=0.03, count=80)], pressure=1)
    tab.settle(80)
    before = len(tab.painted()[0])
    tab.page.check("#snap")
    assert len(tab.painted()[0]) == pytest.approx(before, rel=0.1) and tab.kinds() == [0, 1, 0]


def test_a_bad_file_leaves_my_drawing_in_view(tab):
    tab.scribble([line(100)])
    for name, data in [("diary.txt", b"Dear diary"), ("cut.sseg", tab.download("save")[:-2])]:
        tab.drop(name, data)
        tab.says(f"Could not open {name}: ")
        tab.settle(8)
        assert tab.page.is_hidden("#board")


def test_play_plays_the_drawing_that_is_picked(tab):
    def record(points, seconds):
        times = np.linspace(0, 1000 * seconds, len(points)).tolist()
        return json.dumps({"drawing": [[*points.T.tolist(), times]]}) + "\n"

    text = record(writing(), 400) + record(line(0, 30), 3) + record(writing(), 400)
    tab.drop("three.ndjson", text.encode())
    tab.settle(830)
    tab.page.select_option("#focus", index=2)
    tab.until("$('play').textContent === 'Play'")
    tab.page.click("#play")
    tab.until("count('samples') > 0 && count('samples') < 30")
    tab.until("count('samples') === 30 && $('play').textContent === 'Play'")
    tab.page.select_option("#focus", index=0)
    tab.settle(830)


def test_a_feed_tells_of_bad_lines_its_end_and_ink_that_a_reload_would_lose(open_tab):
    feed = "-", "--tolerance", "1"
    with running_pad(*feed, stdin=subprocess.PIPE) as first:
        tab = open_tab(first.address)
        print("rubbish", file=first.stdin, flush=True)
        tab.says("Bad input skipped: 1")
        print(jsonl(line(0)), file=first.stdin)
        first.stdin.close()
        tab.says("The feed has ended")
        tab.settle(8)
    with running_pad(*feed, "--port", first.port, stdin=subprocess.PIPE):
        tab.until("$('notice').textContent.startsWith('Save before you reload')")
        tab.page.click("#fit")  # a browser asks only on a page that has been used
        with tab.page.expect_event("dialog") as asked:
            tab.page.close(run_before_unload=True)
        asked.value.dismiss()
        tab.download("save")
        tab.until("!$('notice').textContent")
