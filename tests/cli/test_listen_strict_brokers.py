"""Brokers that discard, refuse, rename and reorder: mosquitto, behind a relay where it must be."""

import itertools
import json
import subprocess

import mqtt5
import pytest
from live_ink import chunks, endings, once_each, samples_of
from local_broker import Listener
from mqtt_rig import DASH, assert_all_arrives
from mqtt_rig import rig as rig

from stream_seg import synthetic
from stream_seg.live import PEN_UP, Sample
from stream_seg.live.samples import encode_samples


def test_a_publication_that_is_discarded_is_sent_again(rig):
    peer, count = rig.start(), itertools.count()
    relay = rig.relay(passes=lambda packet: b"/events" not in packet or next(count) != 2)
    listener = rig.listen(url=relay.url)
    for _ in range(20):
        peer.send([("a", DASH)])
    assert sorted(endings(peer.wait_for_strokes(20))) == [(n, 2, "pen_up") for n in range(20)]
    assert "did not acknowledge" in listener.log


def test_a_subscription_that_is_discarded_is_sent_again(rig):
    peer, count = rig.start(), itertools.count()
    rig.listen(url=rig.relay(passes=lambda packet: b"/samples" not in packet or next(count)).url)
    peer.send([("a", DASH)])
    assert endings(peer.wait_for_strokes(1)) == [(0, 2, "pen_up")]


def test_an_event_over_the_message_size_limit_stops_the_listener_with_the_reason(rig):
    peer = rig.start("message_size_limit 120")
    listener = rig.listen()
    peer.send([("a", DASH)])
    assert listener.says("refused ink/a/events: Packet too large").process.wait(60) == 1
    assert peer.events == once_each(peer.events)


def test_a_broker_that_names_clients_after_their_user_is_refused_before_any_ink(rig):
    peer = rig.start("use_username_as_clientid true", prepare=lambda c: c.username_pw_set("pen"))
    listener = rig.launch(STREAM_SEG_MQTT_USERNAME="ann")
    peer.send([("a", DASH)])
    assert listener.says("use_username_as_clientid").process.wait(60) == 1
    assert "listening" not in listener.log and not listener.events


def test_no_subscription_has_more_than_eight_filters(rig):
    def passes(packet):
        if packet[0] >> 4 in (8, 10):
            request, _ = mqtt5.read(memoryview(packet))
            sizes.append(len(getattr(request, "topic_filters", None) or request.patterns))
        return True

    peer, sizes, pens = rig.start(), [], [f"pen{n}" for n in range(20)]
    options = {"url": rig.relay(passes=passes).url}
    listener = rig.listen("--state", rig.folder / "kept", *(f"--pens={p}" for p in pens), **options)
    peer.send([(pen, DASH) for pen in pens])
    assert {event["drawing"] for event in peer.wait_for_strokes(20)} == {*pens}
    listener.stop()
    rig.listen("--state", rig.folder / "kept", "--pens=other", **options).stop()
    assert max(sizes) == 8


@pytest.mark.parametrize("first_seq", [0, None])
def test_messages_that_are_swapped_give_the_ink_that_was_drawn(rig, first_seq):
    peer = rig.start()
    listener = rig.listen()
    strokes = [synthetic.handwriting(400)]
    messages = chunks(samples_of(strokes, first_seq), 10)
    for place in (0, 7, 20):
        messages[place : place + 2] = messages[place + 1], messages[place]
    peer.send([("a", message) for message in messages])
    assert_all_arrives(peer, {"a": strokes})
    assert listener.log.count("\n") == 1


@pytest.mark.parametrize(("samples", "strokes"), [(2, 300), (500, 20)], ids=["short", "long"])
def test_sigterm_while_standard_output_is_blocked_leaves_whole_lines(rig, samples, strokes):
    peer = rig.start()
    listener = rig.listen(stdout=subprocess.PIPE)
    halting = [Sample(x, 0, x + x % 2 / 2) for x in range(samples)]  # a line with many knots
    peer.send([("a", [*halting, PEN_UP] * strokes)])
    peer.wait_for_strokes(strokes)
    assert listener.stop() == 0
    with listener.process.stdout as pipe:
        printed = pipe.read()
    assert printed.endswith(b"\n")
    assert 0 < len([*map(json.loads, printed.splitlines())]) < len(peer.events)


def test_a_log_that_was_left_with_half_a_line_costs_no_event_of_the_next_run(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text('{"event":"seg')
    with log.open("a") as appended:
        arguments = tmp_path / "listener", "-", "--tolerance", 1
        listener = Listener(*arguments, stdin=subprocess.PIPE, stdout=appended)
        listener.process.communicate(encode_samples(DASH))
    assert json.loads(log.read_text().splitlines()[1])["event"] == "drawing"
