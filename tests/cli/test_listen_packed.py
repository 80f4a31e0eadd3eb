"""`listen --packed` through mosquitto: to a viewer in Python, and to the manual's page."""

import re
import signal
import time
from itertools import zip_longest
from pathlib import Path

from live_ink import assert_shows, at_200_hz, chunks, endings, of_ink, once_each, samples_of
from local_broker import free_port, wait_for
from mqtt_rig import class_of, own_broker
from mqtt_rig import rig as rig
from pad_driver import chromium_at

import stream_seg
from stream_seg.adapters.browser import module_text
from stream_seg.codec.wire import Viewer
from stream_seg.live import Sample

MANUAL = Path(__file__).parents[2] / "docs" / "mqtt.md"
LAST = [Sample(0, 0), Sample(down=False)]


def test_a_viewer_has_the_right_ink_through_kill_9(rig):
    peer = rig.start(events="ink/+/packed")
    ink, messages = class_of("abc", 1500)
    events = []
    for part in chunks(messages, len(messages) // 3 + 1):
        listener, before = rig.listen("--packed"), len(peer.packed)
        peer.send(part)
        wait_for(lambda: len(peer.packed) > before + 5)  # noqa: B023
        listener.stop(signal.SIGKILL)
        events += listener.events
    listener = rig.listen("--packed")
    wait_for(
        lambda: len(endings(once_each(events + listener.events))) == sum(map(len, ink.values()))
    )
    peer.send([("last", LAST)])
    wait_for(lambda: peer.packed[-1][0] == "last")
    viewer, events = Viewer(), once_each(events + listener.events)
    for message in peer.packed:
        viewer.take(*message)
    assert len(viewer.drawings) == 4 and events[0]["settings"]["grid"]
    for drawing in viewer.drawings[:3]:
        assert_shows(drawing, of_ink(events, drawing["drawing"]))


def test_the_manuals_page_watches_real_notes_in_a_browser(rig, program, ink):
    program("mosquitto")
    feeds = []
    for path in sorted((ink / "notes").iterdir()):
        samples = samples_of(at_200_hz(stream_seg.read(path)[0].strokes[:30]))[:500]
        feeds.append([(path.stem, part) for part in chunks([*samples, LAST[1]], 10)])
    port, web_port = free_port(), free_port()
    html = re.search(r"```html\n(.*?)```", MANUAL.read_text(), re.S)[1]
    html = html.replace("9001", str(web_port)).replace("const viewer =", "window.viewer =")
    files = {"": (html, "text/html"), "stream-seg.js": (module_text(), "text/javascript")}

    def serve(route):
        body, kind = files[route.request.url.rpartition("/")[2]]
        route.fulfill(body=body, content_type=kind)

    def open_board():
        page = browser.new_page(permissions=["local-network-access"])
        page.on("pageerror", faults.append)
        page.route(f"http://127.0.0.1:{web_port}/*", serve)
        with page.expect_websocket() as opening:
            page.goto(f"http://127.0.0.1:{web_port}/")
        return page, opening.value

    faults = []
    with (
        own_broker(rig.folder / "broker", port, web_port, topic="ink/+/packed") as peer,
        chromium_at(program("chromium")) as browser,
    ):
        listener = rig.listen("--packed", url=f"mqtt://127.0.0.1:{port}")
        early, _ = open_board()
        wait_for(lambda: peer.send([("first", LAST)]) or early.evaluate("viewer.drawings.length"))
        for turn, messages in enumerate(zip_longest(*feeds)):
            peer.send([message for message in messages if message])
            time.sleep(0.05)
            if turn == 15:
                late, _ = open_board()
        peer.send([("last", LAST)])
        for page in (early, late):
            page.wait_for_selector("canvas[title=last]")
        whole, joined = (
            {drawing["drawing"]: drawing for drawing in page.evaluate("viewer.drawings")}
            for page in (early, late)
        )
        pixels = "tile.getContext('2d').getImageData(0, 20, 400, 280).data"
        inked = early.eval_on_selector_all(
            "canvas", f"all => all.map(tile => {pixels}.some(Boolean))"
        )
    assert not faults and all(inked) and len(inked) == len(feeds) + 2
    for (pen, _), *_ in feeds:
        assert_shows(whole[pen], of_ink(listener.events, pen))
        all_ends, late_ends = (
            [segment["end"] for stroke in board[pen]["strokes"] for segment in stroke]
            for board in (whole, joined)
        )
        assert 0 < len(late_ends) < len(all_ends) and late_ends == all_ends[-len(late_ends) :]
