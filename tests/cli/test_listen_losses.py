"""What a broker drops is reported, and no stroke is drawn across it."""

import itertools
import signal
import time

import pytest
from live_ink import chunks, endings, of_ink, offline, samples_of
from local_broker import free_port, wait_for
from mqtt_rig import DASH, ROOMY, assert_all_arrives, own_broker
from mqtt_rig import rig as rig

from stream_seg import synthetic
from stream_seg.cli import main
from stream_seg.live import PEN_UP, Sample


def test_what_a_killed_broker_forgets_is_reported_and_not_bridged(rig):
    peer = rig.start()
    listener = rig.listen()
    samples = samples_of([synthetic.handwriting(600)])
    peer.send([("a", samples[:300])])
    wait_for(lambda: listener.events)
    rig.broker.stop(signal.SIGKILL)
    rig.broker.start()
    listener.says("lost our session")
    wait_for(lambda: peer.send([("a", samples[400:])]) or len(endings(listener.events)) == 2)
    assert endings(listener.events) == [(0, 300, "gap"), (1, 200, "pen_up")]
    assert "100 samples missing" in listener.log


def test_what_a_killed_broker_sends_again_is_known_by_its_times(rig):
    peer = rig.start()
    assert rig.listen().stop() == 0
    ink = {"a": synthetic.page(1000).strokes}
    messages = [("a", part) for part in chunks(samples_of(ink["a"], None), 10)]
    peer.send(messages[:40])
    rig.broker.stop()  # it saves them, and will not live to save that they were delivered
    rig.broker.start()
    listener = rig.listen("--timeout", 600)
    peer.send([*messages[40:60], ("b", DASH)])
    wait_for(lambda: endings(of_ink(peer.events, "b")))
    rig.broker.stop(signal.SIGKILL)
    rig.broker.start()
    listener.says("connected for samples")
    wait_for(lambda: " as peer-" in rig.broker.log.read_text())
    peer.send(messages[60:])
    events = peer.wait_for_strokes(len(ink["a"]) + 1)
    assert of_ink(events, "a") == offline("a", ink["a"])
    listener.stop()
    assert "400 redelivered" in listener.log


def test_a_backlog_larger_than_every_queue_comes_through(rig):
    peer = rig.start(ROOMY)
    rig.listen().stop()
    ink = {"a": [synthetic.handwriting(20)], "b": synthetic.page(12_000).strokes}
    a, b = ([(pen, [sample]) for sample in samples_of(ink[pen], None)] for pen in ink)
    peer.send(a[:10] + b + a[10:])
    listener = rig.listen("--timeout", 0.3)
    assert_all_arrives(peer, ink)
    assert "may be lost" not in listener.log


def line(xs, **fields):
    """A message for each sample. A field is a function of x."""
    return [("a", [Sample(x, 0, **{name: of(x) for name, of in fields.items()})]) for x in xs]


def spans(events):
    return [(round(e["start"][0]), round(e["end"][0])) for e in events if e["event"] == "segment"]


@pytest.mark.parametrize(
    ("fields", "version", "settings", "kept"),
    [
        ({}, "5", [], 1000),
        ({}, "3.1.1", [], 1000),
        ({"t": lambda x: x / 1000}, "5", ["max_queued_messages 30"], 30),
        ({"seq": int}, "5", [], 1000),
    ],
)
def test_what_the_broker_drops_in_an_absence(rig, fields, version, settings, kept):
    peer = rig.start(*settings)
    options = ["--mqtt-version", version, "--timeout", 600]
    assert rig.listen(*options).stop() == 0
    peer.send(line(range(1500), **fields))
    listener = rig.listen(*options).says("had no more room")
    peer.send([*line(range(1500, 1510), **fields), ("a", [PEN_UP])])
    events = peer.wait_for_strokes(2)
    assert spans(events) == [(0, kept - 1), (1500, 1509)]
    assert [ended for _, _, ended in endings(events)] == ["gap", "pen_up"]
    listener.stop()
    assert "1 gaps, 1 possible losses" in listener.log


def test_a_pen_that_writes_on_through_the_return_is_not_joined_across_the_hole(rig):
    peer = rig.start("max_queued_messages 200")
    assert rig.listen().stop() == 0
    peer.send(line(range(400)))
    listener, xs = rig.launch("--timeout", 600), itertools.count(400)
    wait_for(lambda: peer.send(line([next(xs)])) or "had no more room" in listener.log)
    peer.send([*line([end := next(xs)]), ("a", [PEN_UP])])
    wait_for(lambda: "pen_up" in [ended for _, _, ended in endings(peer.events)])
    first, *later = spans(peer.events)
    assert first == (0, 199) and later[0][0] >= 400 and later[-1][1] == end


def test_without_leave_to_send_markers_a_long_backlog_is_reported(rig):
    (rig.folder / "acl").write_text("topic readwrite ink/#\n")
    peer = rig.start(f"acl_file {rig.folder / 'acl'}")
    assert rig.listen().stop() == 0
    peer.send(line(range(1500)))
    rig.listen("--timeout", 600).says("by default brokers keep 1,000")
    peer.send([*line(range(1500, 1510)), ("a", [PEN_UP])])
    assert spans(peer.wait_for_strokes(2)) == [(0, 999), (1500, 1509)]


@pytest.mark.parametrize(("version", "sent"), [("5", 5500), ("3.1.1", 1500)])
def test_what_the_broker_drops_while_the_listener_is_held_up(rig, version, sent):
    peer = rig.start()
    listener = rig.listen("--mqtt-version", version, "--timeout", 600)
    listener.process.send_signal(signal.SIGSTOP)
    peer.send(line(range(sent)))
    time.sleep(1)
    listener.process.send_signal(signal.SIGCONT)
    listener.says("ink may be lost")
    xs = itertools.count(sent)
    wait_for(lambda: peer.send(line([next(xs)])) or endings(peer.events))
    assert spans(peer.events)[0][1] < sent - 100 and endings(peer.events)[0][2] == "gap"


def test_a_pause_in_t_ends_the_stroke_though_the_listener_was_away(rig):
    peer = rig.start()
    assert rig.listen().stop() == 0
    peer.send([*line(range(6), t=lambda x: x / 100 + 60 * (x > 2)), ("a", [PEN_UP])])
    rig.listen()
    assert endings(peer.wait_for_strokes(2)) == [(0, 3, "timeout"), (1, 3, "pen_up")]


def test_the_broker_command_keeps_a_long_absence_whole_over_its_own_restart(rig, program):
    program("mosquitto")
    port = free_port()
    url, folder = f"mqtt://127.0.0.1:{port}", rig.folder / "my broker"
    with own_broker(folder, port) as peer:
        assert rig.listen(url=url).stop() == 0
        peer.send(line(range(3000)))
    with own_broker(folder, port) as peer:
        listener = rig.listen("--timeout", 600, url=url)
        peer.send([("a", [PEN_UP])])
        assert endings(peer.wait_for_strokes(1)) == [(0, 3000, "pen_up")]
        listener.stop()
    assert "0 gaps, 0 possible losses" in listener.log


def test_the_broker_command_prints_its_settings_and_opens_nothing_to_strangers(tmp_path, capsys):
    assert main(["broker", "--print", "--state", str(tmp_path / "unmade")]) == 0
    assert "listener 1883 127.0.0.1\n" in capsys.readouterr().out
    assert main(["broker", "--print", "--host", "0.0.0.0"]) == 1
    assert "--password-file" in capsys.readouterr().err and not (tmp_path / "unmade").exists()
