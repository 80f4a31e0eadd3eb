import asyncio
import json
import os
import signal
import socket
import sys
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import aiohttp
import pytest
from pad_driver import complaints, running_pad

import stream_seg
from stream_seg import cli
from stream_seg.adapters.live.replay import Replay
from stream_seg.adapters.pad import recording, server
from stream_seg.adapters.pad.history import History, segment_again, weight
from stream_seg.adapters.readers import ReadOptions
from stream_seg.ink.drawing import Style
from stream_seg.live import Loop
from stream_seg.live.samples import MAX_MESSAGE_BYTES
from stream_seg.synthetic import handwriting, page


@asynccontextmanager
async def client(port=0):
    async with server.Pad().serve(port) as address, aiohttp.ClientSession(address) as session:
        yield session, address.rstrip("/")


async def next_stroke(link):
    events = []
    while not events or events[-1]["event"] != "stroke":
        events += await link.receive_json()
    return events


def test_a_socket_carries_the_contracts_samples_and_events():
    ink = handwriting(500)
    samples = [{"x": x, "y": y} for x, y in (20 * ink.points).tolist()]

    async def main():
        async with client() as (session, origin):
            link = await session.ws_connect("/ink?scale=2", origin=origin)
            assert await link.receive_json() == {
                "tolerance": 1,
                "joints": "natural",
                "source": None,
            }
            for message in ("rubbish", json.dumps(samples), '{"down": false}'):
                await link.send_str(message)
            return await next_stroke(link)

    events = [event for event in asyncio.run(main()) if event["event"] != "preview"]
    drawing = stream_seg.Drawing("pad", [stream_seg.Stroke(20 * ink.points)], source="pad")
    assert events == list(drawing.segment(2.0).events())


def test_only_the_pads_own_page_gets_in():
    async def main():
        async with client() as (session, own):
            port = own.rpartition(":")[2]
            for origin in (
                None,
                "null",
                "http://example.test",
                "http://127.0.0.1:1",
                f"{own}.test",
            ):
                with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                    await session.ws_connect("/ink", origin=origin)
                for path in ("/pack", "/figure", "/clear", "/unclear"):
                    headers = {"Origin": origin} if origin else {}
                    assert (await session.post(path, data="[]", headers=headers)).status == 403
            for host in (f"example.test:{port}", f"localhost.example.test:{port}"):
                rebound = {"Host": host, "Origin": f"http://{host}"}
                assert (await session.get("/", headers=rebound)).status == 403
                with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                    await session.ws_connect("/ink", headers=rebound)
            home = await session.get("/", headers={"Host": f"localhost:{port}"})
            assert home.status == 200
            assert "default-src 'none'" in home.headers["Content-Security-Policy"]
            assert "frame-ancestors 'none'" in home.headers["Content-Security-Policy"]
            for path in ("/server.py", "/..%2Fserver.py", "/static/pad.js"):
                assert (await session.get(path)).status == 404

    asyncio.run(main())


def test_bad_and_oversized_requests_are_refused(monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 1000)
    heading = {"drawing": "d", "label": None, "unit": None, "y_up": False}
    no_tolerance = [heading | {"tolerance": 0, "strokes": [{"points": [[0, 0]]}]}]

    async def main():
        async with client() as (session, origin):
            for query in ("scale=0", "scale=nan", "scale=9", "joints=x", "name=..", "name=a/b"):
                with pytest.raises(aiohttp.WSServerHandshakeError, match="400"):
                    await session.ws_connect(f"/ink?{query}", origin=origin)
            for body, status in [("{", 400), (json.dumps(no_tolerance), 400), (" " * 2000, 413)]:
                answer = await session.post("/pack", data=body, headers={"Origin": origin})
                assert answer.status == status
            link = await session.ws_connect("/ink", origin=origin)
            await link.receive_json()
            with suppress(ConnectionError):
                await link.send_str('{"x": 0, "y": 0}' + " " * MAX_MESSAGE_BYTES)
            assert (await link.receive()).type != aiohttp.WSMsgType.TEXT

    asyncio.run(main())


def test_a_busy_default_port_is_passed_over_but_a_chosen_one_is_an_error(monkeypatch):
    async def address(port):
        async with client(port) as (_, origin):
            return origin

    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        assert asyncio.run(address(None)) != f"http://127.0.0.1:{port}"
        with pytest.raises(ValueError, match=f"port {port} is in use; --port 0"):
            asyncio.run(address(port))
    assert asyncio.run(address(None)) == f"http://127.0.0.1:{port}"


def test_the_command_opens_a_browser_and_stops_cleanly(tmp_path):
    opened = tmp_path / "opened"
    script = tmp_path / "browser.py"
    script.write_text(f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])")
    environment = os.environ | {"BROWSER": f"{sys.executable} {script} %s"}
    with running_pad(options=["--port", "0"], env=environment) as pad:
        deadline = time.monotonic() + 60
        while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert opened.read_text() == pad.address
        pad.send_signal(signal.SIGINT)
        assert (pad.wait(60), complaints(pad)) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--tolerance", "1mm"], "in pixels"),
        (["--port", "70000"], "0 to 65535"),
        (["absent.csv"], "absent.csv"),
        (["--y-up"], "--y-up does not apply"),
        (["--speed", "2"], "--speed does not apply"),
        (["-", "--tolerance", "1", "--columns", "x,y"], "--columns does not apply"),
        ([__file__, "--pens", "alice"], "--pens does not apply"),
        (["--module"], "no other option"),
    ],
)
def test_bad_arguments_get_one_line(capsys, arguments, words):
    try:
        status = cli.main(["pad", "--no-browser", *arguments])
    except SystemExit as stop:
        status = stop.code
    (line,) = capsys.readouterr().err.splitlines()
    assert status != 0 and words in line


def play(*drawings):
    return Loop(Replay(drawings, speed=float("inf")), previews=True, echo=True)


def test_a_late_page_gets_the_latest_ink_with_its_heading():
    async def main():
        history = History("feed", kept=2000)
        await play(stream_seg.Drawing("long", [handwriting(9000)], unit="mm")).run(history)
        assert "oldest ink is gone" in (await anext(history.notices()))["notice"]
        return await anext(history.follow())

    heading, *past = asyncio.run(main())
    assert heading["event"] == "drawing"
    assert 1000 < sum(map(weight, past)) <= 2000
    assert past[-1]["samples"] == 9000
    assert not any(event["event"] == "preview" for event in past)


def test_a_clear_in_the_middle_of_a_stroke_leaves_its_heading_and_can_be_undone():
    async def main():
        events = [event async for event in play(page(1500)) if event["event"] != "preview"]
        middle = next(k for k, event in enumerate(events) if event["event"] == "segment")
        history = History("feed")
        await history(events[:middle])
        history.clear()
        await history(events[middle:])
        assert await anext(history.follow()) == [events[0], *events[middle:]]
        history.unclear()
        assert await anext(history.follow()) == events

    asyncio.run(main())


def test_a_recording_says_what_it_left_out_or_had_no_use_for(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MOST_SHOWN", 100)
    (path := tmp_path / "ink.ndjson").write_text(json.dumps({"drawing": [2 * [[*range(900)]]]}))
    told = []

    async def main():
        file = recording.Recording(str(path), ReadOptions(columns="x,y"), tell=told.append)
        return [message async for message in file.messages(1, 1, {})]

    assert "ink.ndjson has more ink than a page can hold" in asyncio.run(main())[-1]["notice"]
    assert "columns" in told[0]


def test_a_page_that_stops_reading_is_let_go_and_holds_nothing_up():
    async def main():
        history = History("feed", kept=100)
        stalled = history.follow()
        await anext(stalled)
        await play(page(40_000)).run(history)
        return [events async for events in stalled]

    assert asyncio.run(main()) == []


def test_another_tolerance_gives_the_offline_segments_under_the_same_numbers():
    ink = [replace(stroke, style=Style("#ff0000")) for stroke in page(1500).strokes]
    drawing = stream_seg.Drawing("a name with spaces", ink, unit="mm", y_up=True)

    async def main():
        return [e async for events in segment_again(play(drawing).rounds(), 4) for e in events]

    events, offline = asyncio.run(main()), list(drawing.segment(0.4).events())
    assert events[0] == offline[0]
    assert [
        event for event in events if event["event"] in ("segment", "shape", "stroke")
    ] == offline[1:]
