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

from stream_seg import Drawing, Stroke, synthetic
from stream_seg.adapters.live.pace import LONGEST_PAUSE, UNTIMED_LIFT, UNTIMED_STEP
from stream_seg.adapters.live.replay import Replay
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
