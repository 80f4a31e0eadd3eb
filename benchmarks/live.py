"""Pens through mosquitto and a journalled listener: `python -m benchmarks.live [SECONDS]`.

If STREAM_SEG_BESIDE names the Python of another install, that is measured in the same run.

Each pen has its own connection. A latency runs from the sending of the message that makes a
segment final to that segment's arrival at a subscriber, as an event or packed. Pens and subscriber
speak MQTT 3.1.1 over bare sockets, since a client library would cost as much as the listener does.
"""

import contextlib
import functools
import gc
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import psutil

import stream_seg
from benchmarks.common import INK, best_seconds, print_table
from stream_seg import synthetic
from stream_seg.codec.wire import Viewer
from stream_seg.live.samples import encode_samples
from tests.live_ink import TOLERANCE, at_200_hz, chunks, packed_in_time, samples_of
from tests.local_broker import Listener, Mosquitto

RATE = 200
SAMPLES_A_MESSAGE = 10
SCRIPTS = 25
"""Different inks; pens share them so that the whole run can be prepared beforehand."""
BROKER_SETTINGS = [
    "set_tcp_nodelay true",
    "max_queued_messages 1000000",
    "max_inflight_messages 1000",
]
CONNECT, PUBLISH_QOS_1, PUBACK, SUBSCRIBE = 0x10, 0x32, 0x40, 0x82


class Trial(NamedTuple):
    pens: int
    is_packed: bool = False
    """With --store too."""
    python: str = sys.executable

    def __str__(self):
        options = ", `--packed --store`" * self.is_packed
        return f"{self.pens}{options}{'' if self.python == sys.executable else ', other install'}"


def deciders(trial, scripts):
    settings = {"tolerance": TOLERANCE} | ({"grid": True} if trial.is_packed else {})
    command = [trial.python, "-P", Path(__file__).with_name("deciders.py")]
    given = msgspec.json.encode([settings, scripts])
    return msgspec.json.decode(subprocess.check_output(command, input=given))


def packet(kind, body):
    size = len(body)
    return bytes([kind, size] if size < 128 else [kind, size % 128 + 128, size // 128]) + body


def text(words):
    return len(words).to_bytes(2) + words.encode()


def connect(port, name):
    link = socket.create_connection(("127.0.0.1", port))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link.sendall(packet(CONNECT, text("MQTT") + b"\x04\x02\xff\xff" + text(name)))
    link.recv(4)
    return link


class Subscriber:
    def __init__(self, link, topic):
        self.link, self.received, self._rest = link, [], b""
        link.sendall(packet(SUBSCRIBE, b"\x00\x01" + text(topic) + b"\x01"))
        link.recv(5)

    def read(self, seconds):
        if not select.select([self.link], [], [], seconds)[0]:
            return False
        data, now = self._rest + self.link.recv(1 << 20), time.perf_counter()
        at, answers = 0, []
        while len(data) - at >= 3:
            long = data[at + 1] >= 128
            body = at + 2 + long
            end = body + data[at + 1] % 128 + long * 128 * data[at + 2]
            if end > len(data):
                break
            packet_id = body + 2 + int.from_bytes(data[body : body + 2])
            answers.append(packet(PUBACK, data[packet_id : packet_id + 2]))
            self.received.append((now, data[body + 2 : packet_id], data[packet_id + 2 : end]))
            at = end
        self._rest = data[at:]
        self.link.sendall(b"".join(answers))
        return True


def drive(links, payloads, subscriber, watch):
    """Send every pen's messages on time, evenly staggered. Returns when each was sent."""
    pens, count = len(links), max(map(len, payloads))
    step = SAMPLES_A_MESSAGE / RATE / pens
    topics = [text(f"ink/{pen}/samples") for pen in range(pens)]
    sent, began = [[] for _ in links], time.perf_counter()
    for number in range(count):
        if number in (count // 4, count // 2, 3 * count // 4, count - 1):
            watch()
        for pen, link in enumerate(links):
            while (wait := began + (number * pens + pen) * step - time.perf_counter()) > 0:
                subscriber.read(max(wait, 0.001))
            for payload in payloads[pen % len(payloads)][number : number + 1]:
                body = topics[pen] + (number % 65535 + 1).to_bytes(2) + payload
                sent[pen].append(time.perf_counter())
                link.sendall(packet(PUBLISH_QOS_1, body))
    return sent


def segments_in_events(messages):
    """Each final segment's arrival and end."""
    events = ((arrived, msgspec.json.decode(payload)) for arrived, payload in messages)
    return [(arrived, *event["end"]) for arrived, event in events if event["event"] == "segment"]


def segments_in_packed(messages):
    viewer, found = Viewer(), {}
    for arrived, payload in messages:
        viewer.take("", payload)
        name, stroke = next(reversed(viewer._pages[""][1].items()))
        for index, segment in stroke.final.items():
            found.setdefault((name, index), (arrived, *segment.end))
    return [*found.values()]


def check(trial, received, expected, sent):
    """The pens that did not get exactly their offline segments, and each one's latency in ms."""
    messages, faulty, latencies = [[] for _ in sent], set(), []
    for arrived, topic, payload in received:
        messages[int(topic.split(b"/")[1])].append((arrived, payload))
    for pen, of_pen in enumerate(messages):
        got = np.array((segments_in_packed if trial.is_packed else segments_in_events)(of_pen))
        wanted = np.array(expected[pen % len(expected)])
        if got.shape == wanted.shape and np.allclose(got[:, 1:], wanted[:, 1:], 0, TOLERANCE / 100):
            latencies.append(1e3 * (got[:, 0] - np.array(sent[pen])[wanted[:, 0].astype(int)]))
        else:
            faulty.add(pen)
    return faulty, np.concatenate(latencies or [[np.nan]])


def soak(mosquitto, trial, seconds):
    inks = [synthetic.page(int(seconds * RATE), n).strokes for n in range(min(trial.pens, SCRIPTS))]
    scripts = [chunks(samples_of(strokes), SAMPLES_A_MESSAGE) for strokes in inks]
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = Mosquitto(mosquitto, folder, *BROKER_SETTINGS).start()
        stack.callback(broker.stop)
        options = ["--tolerance", TOLERANCE, "--state", folder / "state"]
        options += ["--packed", "--store", folder / "pages"] * trial.is_packed
        listener = Listener(folder / "listener", broker.url, *options, python=trial.python)
        stack.callback(listener.stop)
        listener.says("listening")
        links = [stack.enter_context(connect(broker.port, f"pen-{n}")) for n in range(trial.pens)]
        topic = "ink/+/packed" if trial.is_packed else "ink/+/events"
        subscriber = Subscriber(stack.enter_context(connect(broker.port, "subscriber")), topic)
        processes = [psutil.Process(each.process.pid) for each in (listener, broker)]
        memory, journal = [], []

        def watch():
            memory.append(processes[0].memory_info().rss / 1e6)
            journal.append(sum(path.stat().st_size for path in folder.glob("state/*")) / 1e6)

        def cpu():
            return np.array([sum(process.cpu_times()[:2]) for process in processes])

        payloads = [[*map(encode_samples, script)] for script in scripts]
        watch()
        gc.disable()
        stack.callback(gc.enable)
        cpu_before = cpu()
        sent = drive(links, payloads, subscriber, watch)
        cpu_used = cpu() - cpu_before
        while subscriber.read(2):
            pass
        listener.stop()
        faulty, latencies = check(trial, subscriber.received, deciders(trial, scripts), sent)
        for pen in range(trial.pens * trial.is_packed):
            (page,) = stream_seg.load(folder / "pages" / f"{pen}.sseg")
            if len(page.chains) != len(inks[pen % SCRIPTS]):
                faulty.add(pen)
    messages, elapsed = sum(map(len, sent)), max(times[-1] for times in sent) - sent[0][0]

    def joined(numbers, digits):
        return " / ".join(f"{number:.{digits}f}" for number in numbers)

    return {
        "messages a second: in / out": joined(
            [messages / elapsed, len(subscriber.received) / elapsed], 0
        ),
        "pens with ink lost, repeated or changed": len(faulty),
        "latency: median / 99% / worst, ms": joined(np.percentile(latencies, [50, 99, 100]), 1),
        "cores used: listener / broker": joined(cpu_used / elapsed, 2),
        "listener's MB, at the start and each quarter": joined(memory, 0),
        "journal at its largest, MB": f"{max(journal):.0f}",
    }


def print_wire():
    """Real notes at 200 Hz with time and pressure, on a simulated clock."""
    rows = []
    for path in sorted(INK.glob("notes/*")):
        strokes = [stroke for page in stream_seg.read(path) for stroke in page.strokes]
        samples, count = samples_of(at_200_hz(strokes)), sum(len(s.points) for s in strokes)
        sizes = [sum(len(m) for _, m in packed_in_time(samples, size)) for size in (1, 10)]
        rows.append([path.name, f"{count:,}", *(f"{size / count:.2f}" for size in sizes)])
    print_table(["notes", "samples", "`--packed`, bytes a sample: sent singly", "in tens"], rows)


def print_commands():
    """Whole commands, start-up included, with no broker and no journal."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, 1_000_000):
            path = Path(folder, "ink.jsonl")
            samples = samples_of(synthetic.page(count).strokes)
            path.write_bytes(msgspec.json.Encoder().encode_lines(samples))

            def run(*words, path=path):
                command = [sys.executable, "-m", "stream_seg", *words, "--tolerance", "0.1"]
                with path.open() as lines:
                    subprocess.run(command, stdin=lines, capture_output=True, check=True)

            works = [("listen", "-"), ("replay", path, "--speed", "max")]
            times = [best_seconds(functools.partial(run, *words), 2) for words in works]
            rows.append([f"{count:,}", *(f"{each:.2f}" for each in times)])
    print_table(["samples", "`listen -`, s", "`replay --speed max`, s"], rows)


def main(seconds=30.0):
    print_commands()
    print_wire()
    mosquitto = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
    if mosquitto is None:
        print("mosquitto is not installed, so MQTT is not measured")
        return
    trials = [Trial(1), Trial(500), Trial(500, is_packed=True)]
    if other := os.environ.get("STREAM_SEG_BESIDE"):
        trials.append(Trial(500, python=other))
    runs = [soak(mosquitto, trial, seconds) for trial in trials]
    rows = [[name, *(run[name] for run in runs)] for name in runs[0]]
    print_table(["pens", *map(str, trials)], rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
