import asyncio
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from live_ink import TOLERANCE, chunks, endings, of_ink, offline, samples_of
from local_broker import Listener, wait_for

import stream_seg
from stream_seg import Drawing, Stroke, synthetic
from stream_seg.adapters.live.pace import LONGEST_PAUSE, UNTIMED_LIFT, UNTIMED_STEP
from stream_seg.adapters.live.replay import Replay
from stream_seg.cli import main
from stream_seg.live.samples import MAX_MESSAGE_BYTES, encode_samples


def lines_of(samples, size=1):
    return "".join(encode_samples(part).decode() + "\r\n" for part in chunks(samples, size))


def events_of(done):
    assert done.returncode == 0, done.stderr
    return [*map(json.loads, done.stdout.splitlines())]


def test_standard_input_gives_the_offline_events_and_names_bad_lines(cli):
    strokes = synthetic.page(3000).strokes
    samples = samples_of(strokes)
    rubbish = "\nnot json\n" + "9" * 3 * MAX_MESSAGE_BYTES + "\n"
    text = lines_of(samples[:5]) + rubbish + lines_of(samples[5:-1], 7).rstrip()
    done = cli("listen", "-", "--tolerance", TOLERANCE, input=text)
    expected = offline("stdin", strokes)
    expected[-1]["ended"] = "shutdown"
    assert of_ink(events_of(done)) == expected
    ready, first, second, counts = done.stderr.splitlines()
    assert ready.startswith("listening") and "line 7: not JSON" in first
    assert "line 8: the message is over the limit" in second
    assert counts.startswith("3,000 samples") and "2 refusals" in counts


@pytest.mark.parametrize(
    ("how", "journalled"), [(signal.SIGINT, False), (signal.SIGTERM, False), (signal.SIGINT, True)]
)
def test_a_signal_finishes_the_stroke_unless_it_is_journalled(cli, tmp_path, how, journalled):
    strokes = [synthetic.handwriting(400)]
    samples = samples_of(strokes)[:-1]
    options = ["-", "--tolerance", TOLERANCE, *["--state", tmp_path / "state"] * journalled]
    listener = Listener(tmp_path / "first", *options, stdin=subprocess.PIPE)
    with listener.process.stdin as pipe:
        pipe.write(lines_of(samples[:300], 300).encode())
        pipe.flush()
        wait_for(lambda: listener.events)
        assert listener.stop(how) == 0
    assert endings(listener.events) == ([] if journalled else [(0, 300, "shutdown")])
    if journalled:
        events = listener.events + events_of(cli("listen", *options, input=lines_of(samples[300:])))
        assert of_ink(events)[:-1] == offline("stdin", strokes)[:-1]
        assert endings(events) == [(0, 400, "shutdown")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["listen", "-"], "give --tolerance or --resolution"),
        (["listen", "-", "--tolerance", "1%"], "needs a whole recording"),
        (["listen", "notes.csv"], "stream-seg replay"),
        (["listen"], "SOURCE"),
        (["replay", "absent.csv"], "absent.csv"),
        (["replay", "absent.csv", "--speed", "-1"], "above zero"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, words):
    done = cli(*arguments, input="")
    assert done.returncode and words in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("command", ["listen", "replay"])
def test_help_does_not_import_numpy(command):
    words = [sys.executable, "-X", "importtime", "-m", "stream_seg", command, "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "--samples-topic" in done.stdout and "numpy" not in done.stderr


def assert_replay_equals_segment(cli, *arguments):
    played = events_of(cli("replay", *arguments, "--speed", "max"))
    whole = events_of(cli("segment", *arguments))
    assert of_ink(played) == of_ink(whole)
    openings = [
        {json.dumps(e) for e in each if e["event"] == "drawing"} for each in (played, whole)
    ]
    assert openings[0] == openings[1]


@pytest.mark.parametrize("options", [[], ["--tolerance", "0.5%"], ["--resolution", "4"]])
def test_replay_gives_the_events_of_segment(cli, tmp_path, options):
    records = [
        {"key_id": name, "word": "loops", "drawing": [s.points.T.tolist() for s in page.strokes]}
        for name, page in zip("aab", synthetic.pages(3000), strict=True)
    ]
    (tmp_path / "ink.ndjson").write_text("\n".join(map(json.dumps, records)))
    assert_replay_equals_segment(cli, tmp_path / "ink.ndjson", *options)


def test_replay_gives_the_events_of_segment_on_real_recordings(cli, ink):
    for kind in ("inkml", "evemu"):
        assert_replay_equals_segment(cli, ink / "formats" / kind)


@pytest.mark.parametrize(
    ("clocks", "speed", "expected"),
    [
        ([[100, 100.5, 101], [103, 104]], 1, [0, 0.5, 1, 3, 4]),
        ([[100, 100.5, 101], [103, 104]], 4, [0, 0.125, 0.25, 0.75, 1]),
        ([[0, 9999]], 1, [0, LONGEST_PAUSE]),
        ([[5, 1, np.nan], [0]], 1, np.cumsum([0, UNTIMED_STEP, UNTIMED_STEP, UNTIMED_LIFT])),
    ],
)
def test_replay_keeps_the_recorded_pace(monkeypatch, clocks, speed, expected):
    now = 0.0

    async def sleep(seconds):
        nonlocal now
        now += seconds + 1e-9

    async def play():
        strokes = [Stroke(np.zeros((len(times), 2)), np.array(times, float)) for times in clocks]
        batches = Replay([Drawing("d", strokes)], speed)
        return [now async for batch in batches for sample in batch.samples if sample.down]

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(time, "monotonic", lambda: now)
    assert asyncio.run(play()) == pytest.approx(expected, abs=1e-6)


def test_an_address_without_its_scheme_does_not_show_its_password(cli):
    done = cli("listen", "ann:hunter2@localhost", "--tolerance", 1)
    assert done.returncode == 1
    assert "mqtt://" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_closed_standard_input_is_an_empty_one(cli):
    done = cli("listen", "-", "--tolerance", 1, preexec_fn=lambda: os.close(0))
    assert (done.returncode, done.stdout) == (0, "")


@pytest.fixture
def played(capfd):
    def play(*arguments, status=0):
        assert main(["replay", *map(str, arguments)]) == status
        out, play.log = capfd.readouterr()
        return [*map(json.loads, out.splitlines())]

    return play


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("x,y,t,stroke\n0,0,0,a\n9,0,0.1,a\n9,9,0.3,a\n20,20,0.4,b\n30,20,0.5,b\n")
    return path


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        (["listen", "-", "--tolerance", "1", "--pens", "a"], "--pens"),
        (["listen", "-", "--tolerance", "1", "--events-topic", "{pen}"], "--events-topic"),
        (["listen", "--list-pens", "--y-down"], "--y-down"),
        (["replay", "NOTES", "--pen", "a"], "--pen"),
        (["replay", "NOTES", "--client-id", "a"], "--client-id"),
        (["replay", "NOTES", "--to", "mqtt://127.0.0.1:1", "--joints", "free"], "--joints"),
        (["pad", "-", "--tolerance", "1", "--columns", "x,y"], "--columns"),
        (["pad", "mqtt://127.0.0.1:1", "--tolerance", "1", "--speed", "2"], "--speed"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(notes, capsys, arguments, option):
    assert main([str(notes) if word == "NOTES" else word for word in arguments]) == 1
    assert f"{option} does not apply" in capsys.readouterr().err


def test_direction_and_settings_reach_live_events(notes, played, cli):
    options = ["--y-up", "--keep", "none", "--joints", "free", "--tolerance", "0.1"]
    heard = events_of(cli("listen", "-", *options, input='[{"x":0,"y":0,"t":1},{"x":1,"y":0}]'))
    for heading, segment, *_ in (heard, played(notes, "--speed", "max", *options)):
        assert heading["y_up"] and heading["settings"]["joints"] == "free"
        assert "time" not in segment


def test_damage_in_a_recording_is_reported_and_the_rest_is_played(tmp_path, played):
    path = tmp_path / "ink.ndjson"
    record = '{"key_id": %d, "drawing": [[[0, 9], [0, 9]]]}\n'
    path.write_text(record % 1 + '{"key_id": 2, "draw\n' + record % 3)
    assert {event["drawing"] for event in played(path, "--speed", "max", status=1)} == {"1", "3"}
    assert "ink.ndjson" in played.log


def test_replay_gives_the_brushes_widths_and_page_of_segment(cli, ink):
    assert_replay_equals_segment(cli, ink / "notes" / "tools-v6.rm")


@pytest.mark.parametrize("suffix", ["jsonl", "sseg"])
def test_saved_ink_is_played_as_it_is_and_at_its_own_pace(notes, played, suffix):
    saved = notes.with_suffix(f".{suffix}")
    assert main(["segment", str(notes), "--tolerance", "0.1", "-o", str(saved)]) == 0
    (drawing,) = stream_seg.load(saved)
    began = time.monotonic()
    events = played(saved, "--y-up")
    assert time.monotonic() - began > 0.45
    assert of_ink(events) == of_ink(drawing.events())
    assert [event["y_up"] for event in events if event["event"] == "drawing"] == [True, True]
    assert played(saved, "--effort", "best", status=1) == [] and "--effort" in played.log
