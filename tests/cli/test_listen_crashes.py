"""Crashes, outages and redeliveries, on a broker with its defaults; see also tests/rabbitmq."""

import json
import signal
import subprocess
import threading
import time

import pytest
from live_ink import chunks, endings, of_ink, once_each, samples_of
from local_broker import wait_for
from mqtt_rig import DASH, assert_all_arrives, class_of
from mqtt_rig import rig as rig

from stream_seg import synthetic
from stream_seg.live import PEN_UP, Sample


def test_kill_9_in_mid_stroke_loses_and_changes_nothing(rig):
    peer = rig.start()
    ink, messages = class_of("abcdefgh", 2000)
    listeners = []
    for part in chunks(messages, len(messages) // 4 + 1):
        listeners.append(listener := rig.listen("--state", rig.folder / "kept"))
        sender = threading.Thread(target=peer.send, args=[part])
        sender.start()
        enough = len(peer.events) + 80
        wait_for(lambda: len(peer.events) > enough or not sender.is_alive())  # noqa: B023
        listener.stop(signal.SIGKILL)
        sender.join()
    listeners.append(rig.listen("--state", rig.folder / "kept"))
    events = assert_all_arrives(peer, ink)
    assert len({event["epoch"] for event in events}) == 1
    assert once_each(event for each in listeners for event in each.events) == events


@pytest.mark.parametrize("killed", [False, True])
def test_acknowledgements_and_events_lost_on_the_way(rig, killed):
    peer = rig.start()
    relay = rig.relay()
    listener = rig.listen(url=relay.url)
    ink, messages = class_of("ab", 1000)
    relay.upwards = False
    peer.send(messages[:80])
    wait_for(lambda: listener.events)
    if killed:
        listener.stop(signal.SIGKILL)
    assert not peer.events
    relay.cut()
    peer.send(messages[80:])
    if killed:
        rig.listen(url=relay.url)
    assert_all_arrives(peer, ink)


def test_a_broker_restart_loses_nothing_and_its_absence_is_not_silence(rig):
    peer = rig.start()
    listener = rig.listen("--timeout", 4)
    ink, messages = class_of("abcd", 1500)
    peer.send(messages[:250])
    rig.broker.stop()
    listener.says("retrying")
    time.sleep(4.2)
    rig.broker.start()
    peer.send(messages[250:])
    assert_all_arrives(peer, ink)


def test_a_link_that_dies_quietly_is_not_silence_but_a_silent_pen_is(rig):
    peer = rig.start()
    relay = rig.relay()
    rig.listen("--timeout", 4, "--previews", url=relay.url)
    peer.send([("a", DASH[:1]), ("b", DASH[:2])])
    wait_for(lambda: any(event["event"] == "preview" for event in peer.events))
    relay.downwards = False
    peer.send([("a", DASH[1:])])
    time.sleep(4.5)
    relay.cut()
    wait_for(lambda: endings(of_ink(peer.events, "b")))
    assert endings(peer.events) == [(0, 2, "pen_up"), (0, 2, "timeout")]


def test_sigterm_leaves_the_stroke_open_even_with_the_broker_away(rig):
    peer = rig.start()
    relay = rig.relay()
    listener = rig.listen(url=relay.url)
    ink = {"a": [synthetic.handwriting(600)]}
    samples = samples_of(ink["a"])
    relay.upwards = False
    peer.send([("a", samples[:300])])
    wait_for(lambda: listener.events)
    assert listener.stop() == 0
    assert not endings(listener.events)
    relay.cut()
    peer.send([("a", samples[300:])])
    rig.listen(url=relay.url)
    assert_all_arrives(peer, ink)


def test_a_clean_stop_acknowledges_all_so_that_even_bare_ink_comes_once(rig):
    peer = rig.start()
    messages = [("a", [Sample(x, x % 2)]) for x in range(600)]
    for part in chunks(messages, 300):
        listener = rig.listen("--state", rig.folder / "kept")
        sender = threading.Thread(target=peer.send, args=[part])
        sender.start()
        wait_for(lambda: listener.events)  # noqa: B023
        assert listener.stop() == 0
        sender.join()
    listener = rig.listen("--state", rig.folder / "kept", "--timeout", 600)
    peer.send([("a", [PEN_UP])])
    assert endings(peer.wait_for_strokes(1)) == [(0, 600, "pen_up")]
    assert "may be lost" not in listener.log


def test_a_reader_that_pauses_holds_up_neither_the_broker_nor_the_consumer(rig):
    peer = rig.start()
    listener = rig.listen(stdout=subprocess.PIPE)
    pens, dashes = [f"pen{n}" for n in range(80)], 40
    for turn in range(dashes):  # in all, more than mosquitto would keep and a pipe can hold
        dash = [Sample(0, turn), Sample(5, turn), PEN_UP]
        peer.send([(pen, [sample]) for sample in dash for pen in pens])
        wait_for(lambda: len(peer.events) >= 3 * len(pens) * (turn + 1))  # noqa: B023
    with listener.process.stdout as pipe:
        printed = [json.loads(pipe.readline()) for _ in peer.events]
    assert printed == peer.events
    assert sorted(endings(printed)) == [(n, 2, "pen_up") for n in range(dashes) for _ in pens]
