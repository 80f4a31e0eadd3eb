"""`listen --store` as a process, which is killed and runs out of room."""

import resource
import signal
import subprocess
import sys
import threading

import psutil
import pytest
from live_ink import TOLERANCE, assert_stored, chunks, samples_of
from local_broker import wait_for
from mqtt_rig import DASH, class_of
from mqtt_rig import rig as rig

import stream_seg
from stream_seg import synthetic
from stream_seg.live.samples import encode_samples


def stored(folder):
    """How many strokes there are. A file that is not whole raises an error."""
    return sum(len(stream_seg.load(path)[0].strokes) for path in folder.glob("*.sseg"))


def test_through_kill_9_and_redelivery_each_stroke_is_stored_once(rig):
    peer, pages = rig.start(), rig.folder / "pages"
    ink, messages = class_of("abcdef", 2500)
    for turn, part in enumerate(chunks(messages, len(messages) // 4 + 1)):
        listener = rig.listen("--store", pages)
        sender = threading.Thread(target=peer.send, args=[part])
        before = stored(pages)
        sender.start()
        if turn % 2:
            wait_for(lambda: stored(pages) > before)  # noqa: B023
        else:
            wait_for(lambda: listener.events)  # noqa: B023
        listener.stop(signal.SIGKILL)
        sender.join()
    listener = rig.listen("--store", pages)
    peer.send([*(each for each in messages if each[0] in "ace"), ("z", DASH)])
    wait_for(lambda: stored(pages) > sum(map(len, ink.values())))
    assert listener.stop() == 0
    assert sorted(path.name for path in pages.iterdir()) == [f"{pen}.sseg" for pen in "abcdefz"]
    for pen, strokes in ink.items():
        assert_stored(pages / f"{pen}.sseg", strokes)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files")
@pytest.mark.parametrize("room", [0, 150_000])
def test_a_disk_that_fills_stops_the_listener_and_costs_no_stroke(rig, room):
    peer, pages = rig.start(), rig.folder / "pages"
    ink, messages = class_of("ab", 4000)
    listener = rig.listen("--store", pages, stdout=subprocess.DEVNULL)
    peer.send(messages[:200])
    wait_for(lambda: stored(pages))
    psutil.Process(listener.process.pid).rlimit(resource.RLIMIT_FSIZE, (room, room))
    peer.send(messages[200:])
    assert listener.process.wait(60) != 0
    listener = rig.listen("--store", pages)
    wait_for(lambda: stored(pages) >= sum(map(len, ink.values())))
    assert listener.stop() == 0
    for pen, strokes in ink.items():
        assert_stored(pages / f"{pen}.sseg", strokes)


def test_standard_input_is_stored_with_a_journal_of_its_own(tmp_path, cli):
    strokes = synthetic.page(1000).strokes
    lines = b"\n".join(map(encode_samples, chunks(samples_of(strokes), 10))).decode()
    for _ in range(2):
        done = cli("listen", "-", "--tolerance", TOLERANCE, "--store", tmp_path, input=lines)
        assert done.returncode == 0, done.stderr
    assert_stored(tmp_path / "stdin.sseg", strokes)
