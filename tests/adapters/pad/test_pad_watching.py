"""Sources, watched in a real Chromium."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from local_broker import Mosquitto
from pad_driver import complaints, running_pad
from pad_ink import ARC, apart, dense, jsonl, kinds_in, line, oval, showing, writing
from recording_files import evemu

import stream_seg
from stream_seg.synthetic.demo_page import sketch

TABLET = Path(__file__).parents[2] / "recorded_tablet.py"


def is_fitted(tab, strokes, y_up=False):
    """Whether the paper shows these strokes, upright and nearly filling it."""
    tab.page.uncheck("#overlay")
    points, ink = tab.painted(opacity=60)[0], np.concatenate(strokes)
    scale = np.ptp(points, axis=0).max() / np.ptp(ink, axis=0).max()
    ink = dense([(stroke - ink[0]) * (scale, -scale if y_up else scale) for stroke in strokes])
    paper = tab.page.locator("#paper").bounding_box()
    fills = max(np.ptp(points, axis=0) / (paper["width"], paper["height"]))
    return apart(points - points.min(0), ink - ink.min(0)) < 20 and 0.6 < fills < 0.95


def records(path, strokes, label):
    lines = (
        json.dumps({"key_id": str(k), "word": label(k), "drawing": [points.T.tolist()]}) + "\n"
        for k, points in enumerate(strokes)
    )
    path.write_text("".join(lines))
    return path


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
        assert late.kinds() == early.kinds()
        assert is_fitted(early, strokes, y_up=True) and is_fitted(late, strokes, y_up=True)

        late.page.fill("#tolerance", "2")
        late.until(showing(kinds_in(strokes, 0.4)))
        assert late.download().count(b"<path") == len(strokes)
        (saved,) = stream_seg.unpack(late.download("save"))
        assert (saved.tolerance, saved.drawing.y_up) == (pytest.approx(0.4), True)
        late.page.click("#clear")
        early.settle(0)
        early.page.click("#undo")
        late.settle(samples)
        late.page.close()
        pad.terminate()
        assert (pad.wait(60), complaints(pad)) == (0, [])

    with running_pad("-", "--tolerance", "1", "--port", pad.port, stdin=subprocess.PIPE) as again:
        print(jsonl(line(0)), file=again.stdin, flush=True)
        early.settle(samples + 8)


def test_a_recordings_drawings_lie_apart_and_their_labels_stay_text(open_tab, tmp_path):
    label = "<img src=x onerror=alert(1)></option>"
    path = records(tmp_path / "two.ndjson", 2 * [oval(90, 90, turns=0.7)], lambda _: label)
    path.write_text(path.read_text() + '{"drawing": [[\n')
    with running_pad(path, "--speed", "10") as pad:
        tab = open_tab(pad.address)
        tab.says("line 3")
        tab.settle(80)
        names = ["All drawings", f"{label} · 0", f"{label} · 1"]
        assert tab.page.locator("#focus option").all_text_contents() == names
        # Growing ink is refitted only near a cell's edge, so its place depends on when frames
        # fell. This lays both drawings out afresh.
        tab.page.dispatch_event("#overlay", "change")
        points, colours = tab.painted()
        middle = tab.page.locator("#paper").bounding_box()["width"] / 2
        left, right = (points[(colours == ARC) & (points[:, 0] // middle == k)] for k in (0, 1))
        assert apart(left + np.array([middle, 0]), right) < 3
        assert b"<img" not in tab.download()
        tab.page.click("#paper", position={"x": middle + 50, "y": 50})
        assert re.findall(b'data-drawing="(.*?)"', tab.download()) == [b"1"]
        pad.terminate()
        assert pad.wait(60) == 1


def test_a_long_recording_keeps_every_drawing_and_each_has_its_own_counts(open_tab, tmp_path):
    """It has more samples than are kept of a live feed."""
    strokes = [np.linspace((0, 0), (900, k), 8000).round() for k in range(39)] + [writing()]
    path = records(tmp_path / "long.ndjson", strokes, lambda k: f"name {k % 2}")
    with running_pad(path, "--tolerance", "2", "--speed", "max") as pad:
        tab = open_tab(pad.address)
        tab.settle(312_400)
        tab.page.fill("#tolerance", "1")
        tab.until(showing(kinds_in(strokes, 4)))
        tab.settle(312_400)
        assert len({*tab.page.locator("#focus option").all_text_contents()}) == 41
        tab.page.select_option("#focus", label="name 1 · 39")
        tab.settle(400)
        assert tab.kinds() == kinds_in([writing()], 4) and is_fitted(tab, [writing()])


def test_a_recording_can_be_skipped_cleared_and_played_again(open_tab, tmp_path):
    path = tmp_path / "slow.csv"
    rows = (f"{x},{y},{k}\n" for k, (x, y) in enumerate(writing()))
    path.write_text("x,y,time_s\n" + "".join(rows))
    with running_pad(path, "--y-up", "--speed", "0.01") as pad:
        tab = open_tab(pad.address)
        tab.until("count('samples') > 0")
        tab.page.get_by_text("Skip to end").click()
        tab.settle(400)
        assert is_fitted(tab, [writing()], y_up=True)
        tab.page.click("#clear")
        tab.until("$('hint').textContent.includes('Play')")
        tab.page.click("#undo")
        tab.settle(400)
        tab.page.click("#clear")
        tab.page.get_by_role("button", name="Play").click()
        tab.until("count('samples') > 0 && count('samples') < 400")


@pytest.mark.parametrize("suffix", [".sseg", ".jsonl"])
def test_packed_ink_and_saved_events_are_played(open_tab, tmp_path, suffix):
    path = tmp_path / f"page{suffix}"
    sketch().segment().save(path)
    with running_pad(path, "--speed", "20") as pad:
        tab = open_tab(pad.address)
        tab.until("count('arc-count') && $('play').textContent === 'Play'")
        assert is_fitted(tab, [stroke.points for stroke in sketch().strokes], y_up=True)
        assert tab.page.is_disabled("#tolerance")
        if suffix == ".sseg":
            assert tab.page.text_content("#packed-bytes") == f"{path.stat().st_size:,} B"
        else:
            assert len(stream_seg.unpack(tab.download("save"))[0].strokes) == len(sketch().strokes)


def test_any_recording_can_be_dropped_on_the_page(tab):
    tab.scribble([line(100)])
    tab.drop("notes.txt", b"Dear diary")
    tab.says("notes.txt")
    tab.drop("ink.jsonl", jsonl(writing()).encode())
    tab.settle(400)
    assert is_fitted(tab, [writing()]) and b'data-drawing="ink.jsonl"' in tab.download()
    tab.drop("page.sseg", stream_seg.pack([sketch().segment()]))
    tab.until("$('engine').disabled && $('play').textContent === 'Play'")
    assert is_fitted(tab, [stroke.points for stroke in sketch().strokes], y_up=True)
    tab.page.select_option("#board", label="Your drawing")
    tab.settle(8)


def test_pens_on_a_broker_are_shown(open_tab, program, cli, tmp_path, request):
    (recording := tmp_path / "ink.jsonl").write_text(jsonl(writing()))
    broker = Mosquitto(program("mosquitto"), tmp_path).start()
    request.addfinalizer(broker.stop)
    with running_pad(broker.url, "--tolerance", "2") as pad:
        next(said for said in pad.stderr if said.startswith("listening"))
        tab = open_tab(pad.address)
        for pen in ("alice", "bob"):
            sent = cli("replay", recording, "--speed", "max", "--to", broker.url, "--pen", pen)
            assert sent.returncode == 0
        tab.settle(800)
        names = tab.page.locator("#focus option").all_text_contents()
        assert names == ["All drawings", "alice", "bob"]
        tab.page.select_option("#focus", label="bob")
        assert is_fitted(tab, [writing()])


@pytest.mark.skipif(sys.platform != "linux", reason="evdev is for Linux")
@pytest.mark.parametrize("is_real", [False, True])
def test_a_recorded_tablet_is_shown(open_tab, tmp_path, request, is_real):
    if is_real:
        path = request.getfixturevalue("ink") / "formats/evemu/cintiq-12wx.events"
    else:
        rows = np.column_stack([10 * writing(), 5 * np.arange(400), np.arange(400) // 2 + 20])
        (path := tmp_path / "pen.events").write_bytes(evemu([rows.astype(int)]))
    strokes = [stroke.points for stroke in stream_seg.read(path)[0].strokes]
    options = (
        "/dev/input/event7",
        "--tolerance",
        np.ptp(np.concatenate(strokes), axis=0).max() / 500,
    )
    with path.open() as events, running_pad(*options, script=[TABLET], stdin=events) as pad:
        tab = open_tab(pad.address)
        tab.settle(sum(map(len, strokes)))
        assert is_fitted(tab, strokes)
