"""`stream-seg listen mqtt://` against a mosquitto that each test starts."""

import asyncio
import threading

from live_ink import TOLERANCE, chunks, endings, of_ink, samples_of
from local_broker import wait_for
from mqtt_rig import DASH, ROOMY, assert_all_arrives, class_of
from mqtt_rig import rig as rig

from stream_seg import synthetic
from stream_seg.adapters.live.broker import Broker
from stream_seg.adapters.live.mqtt_source import MqttSource
from stream_seg.cli import main
from stream_seg.live import PEN_UP, Loop
from stream_seg.live.samples import MAX_MESSAGE_BYTES, encode_samples


def test_many_pens_with_rubbish_between_them(rig):
    peer = rig.start()
    peer.send([("stale", DASH)], retain=True)
    listener = rig.listen()
    ink, messages = class_of("abcdef", 800)
    rubbish = [b"", b"\xff", b'{"x": 1}', b"[" * 99_999, b" " * (MAX_MESSAGE_BYTES + 1)]
    faults = [*(("a", payload) for payload in rubbish), ("n" * 60_000, DASH)]
    peer.send(messages[:100] + faults + messages[:100:6] + messages[100:])
    assert_all_arrives(peer, ink)
    assert listener.stop() == 0
    assert listener.events == peer.events
    assert peer.topics == {f"ink/{pen}/events" for pen in ink}
    counts = f"4,800 samples, {len(peer.events):,} events, 6 refusals, 170 redelivered"
    assert counts in listener.log
    assert listener.log.count("skipped") == 6


def test_a_silent_pen_times_out_while_others_keep_the_listener_busy(rig):
    peer = rig.start(ROOMY)
    rig.listen("--timeout", 0.3)
    peer.send([("silent", DASH[:2])])
    hovering = [(f"busy {n}", [PEN_UP]) for n in range(500)]
    assert wait_for(lambda: peer.send(hovering) or endings(peer.events), 60) == [(0, 2, "timeout")]


def test_two_listeners_share_the_pens_and_a_third_cannot_take_a_journal(rig):
    peer = rig.start(events="out/#")
    topics = ["--samples-topic", "in/{pen}", "--events-topic", "out/{pen}"]
    shares = [["--pens", "east/+"], ["--pens", "west/+", "--pens", "guest"]]
    east, west = (rig.launch(*topics, *share) for share in shares)
    for listener in (east, west):
        listener.says("listening")
    third = rig.launch(*topics, *shares[0]).says("in use by another process")
    assert third.process.wait() == 1
    ink, messages = class_of(["east/a", "east/b", "west/a", "guest"], 600)
    peer.send(messages, topic="in/{}")
    assert_all_arrives(peer, ink)
    assert {event["drawing"] for event in east.events} == {"east/a", "east/b"}
    assert {event["drawing"] for event in west.events} == {"west/a", "guest"}
    assert len(east.events) + len(west.events) == len(peer.events)
    assert east.events[0]["epoch"] != west.events[0]["epoch"]
    assert peer.topics == {f"out/{pen}" for pen in ink}


def test_changing_pens_drops_the_old_subscription_but_not_its_waiting_ink(rig):
    peer = rig.start()
    rig.listen("--state", rig.folder / "kept", "--pens", "a").stop()
    peer.send([("a", DASH)])
    rig.listen("--state", rig.folder / "kept", "--pens", "b")
    peer.send([("a", DASH), ("b", DASH)])
    events = peer.wait_for_strokes(2)
    assert [event["drawing"] for event in events if event["event"] == "stroke"] == ["a", "b"]


def test_a_watcher_sees_the_ink_and_takes_nothing_from_the_listener(rig, caplog):
    peer = rig.start()
    listener = rig.listen()
    caplog.set_level("INFO", "stream_seg")

    async def watch():
        loop = Loop(MqttSource(Broker.from_url(rig.broker.url)), TOLERANCE)
        async for event in loop:
            watched.append(event)
            if event["event"] == "stroke":
                loop.stop()

    watched = []
    watcher = threading.Thread(target=asyncio.run, args=[watch()], daemon=True)
    watcher.start()
    wait_for(lambda: "listening" in caplog.text)
    peer.send([("a", DASH)])
    watcher.join(60)
    assert of_ink(watched) == of_ink(peer.wait_for_strokes(1))
    assert len(peer.events) == 3 and "retrying" not in listener.log


def test_replay_into_the_broker_twice_draws_twice(rig, cli):
    peer = rig.start()
    rig.listen()
    strokes = synthetic.page(1500).strokes
    recording = rig.folder / "my notes.jsonl"
    recording.write_bytes(b"\n".join(map(encode_samples, chunks(samples_of(strokes), 50))))
    for _ in range(2):
        done = cli("replay", recording, "--speed", "max", "--to", rig.broker.url)
        assert done.returncode == 0 and "published 1,500 samples" in done.stderr, done.stderr
    assert_all_arrives(peer, {"my_notes.jsonl": strokes * 2})


def test_replay_into_the_broker_carries_a_brush_and_plays_saved_ink_as_events(rig, caplog):
    peer = rig.start()
    recording, saved = rig.folder / "red.csv", rig.folder / "red.jsonl"
    recording.write_text("x,y,color\n0,0,red\n9,0,red\n")
    assert main(["replay", str(recording), "--to", rig.broker.url]) == 0
    assert "nobody had subscribed" in caplog.text
    rig.listen()
    assert main(["segment", str(recording), "-o", str(saved)]) == 0
    for pen, path in ("heard", recording), ("saved", saved):
        assert main(["replay", str(path), "--to", rig.broker.url, "--pen", pen]) == 0
    events = peer.wait_for_strokes(2)
    for pen in "heard", "saved":
        assert of_ink(events, pen)[0]["style"] == {"color": "#ff0000"}
