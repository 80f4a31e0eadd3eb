"""Pens through mosquitto and a journalled listener: `python -m benchmarks.live [SECONDS]`.

Each pen has its own connection. A latency runs from the sending of the message that decides an
event to that event's arrival at a subscriber. Pens and subscriber speak MQTT 3.1.1 over bare
sockets, since a client library would take as much of the machine as the listener does.
"""

import contextlib
import functools
import gc
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import psutil

from benchmarks.common import best_seconds, print_table
from stream_seg import Segmenter, synthetic
from stream_seg.live.samples import encode_samples
from tests.live_ink import TOLERANCE, chunks, of_ink, offline, samples_of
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
PLANNED_PENS, PLANNED_LOAD = 100_000, 0.6


@dataclass
class Script:
    payloads: list
    events: list
    deciders: list
    """For each segment, the number of the message that makes it final."""


def script(seed, seconds):
    strokes = synthetic.page(int(seconds * RATE), seed).strokes
    messages = chunks(samples_of(strokes), SAMPLES_A_MESSAGE)
    segmenter, deciders = Segmenter(TOLERANCE), []
    for number, message in enumerate(messages):
        for sample in message:
            final = segmenter.push(sample.x, sample.y) if sample.down else segmenter.pen_up()
            deciders += [number] * len(final)
    return Script([*map(encode_samples, messages)], offline("", strokes), deciders)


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
    def __init__(self, link):
        self.link, self.received, self._rest = link, [], b""
        link.sendall(packet(SUBSCRIBE, b"\x00\x01" + text("ink/+/events") + b"\x01"))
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
            self.received.append((now, data[packet_id + 2 : end]))
            at = end
        self._rest = data[at:]
        self.link.sendall(b"".join(answers))
        return True


def drive(links, scripts, subscriber, seconds, watch):
    """Send every pen's messages on time, evenly staggered. Returns when each was sent."""
    pens, count = len(links), int(seconds * RATE / SAMPLES_A_MESSAGE)
    step = SAMPLES_A_MESSAGE / RATE / pens
    topics = [text(f"ink/{pen}/samples") for pen in range(pens)]
    sent, began = [[] for _ in links], time.perf_counter()
    for number in range(max(len(each.payloads) for each in scripts)):
        if number in (count // 4, count // 2, 3 * count // 4, count):
            watch()
        for pen, link in enumerate(links):
            while (wait := began + (number * pens + pen) * step - time.perf_counter()) > 0:
                subscriber.read(max(wait, 0.001))
            for payload in scripts[pen % len(scripts)].payloads[number : number + 1]:
                body = topics[pen] + (number % 65535 + 1).to_bytes(2) + payload
                sent[pen].append(time.perf_counter())
                link.sendall(packet(PUBLISH_QOS_1, body))
    return sent


def check(received, scripts, sent):
    """How many pens did not get exactly their offline events, and each segment's latency in ms."""
    events = [[] for _ in sent]
    for arrived, payload in received:
        event = msgspec.json.decode(payload)
        events[int(event["drawing"])].append((arrived, event | {"drawing": ""}))
    faulty, latencies = 0, []
    for pen, got in enumerate(events):
        expected = scripts[pen % len(scripts)]
        faulty += of_ink(event for _, event in got) != expected.events
        arrivals = [arrived for arrived, event in got if event["event"] == "segment"]
        pairs = zip(arrivals, expected.deciders, strict=False)
        latencies += [1e3 * (arrived - sent[pen][number]) for arrived, number in pairs]
    return faulty, latencies


def soak(mosquitto, pens, seconds):
    scripts = [script(seed, seconds) for seed in range(min(pens, SCRIPTS))]
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = Mosquitto(mosquitto, folder, *BROKER_SETTINGS).start()
        stack.callback(broker.stop)
        options = ["--tolerance", TOLERANCE, "--state", folder / "state"]
        listener = Listener(folder / "listener", broker.url, *options)
        stack.callback(listener.stop)
        listener.says("listening")
        links = [stack.enter_context(connect(broker.port, f"pen-{n}")) for n in range(pens)]
        subscriber = Subscriber(stack.enter_context(connect(broker.port, "subscriber")))
        processes = [psutil.Process(each.process.pid) for each in (listener, broker)]
        memory, journal = [], []

        def watch():
            memory.append(processes[0].memory_info().rss / 1e6)
            journal.append(sum(path.stat().st_size for path in folder.glob("state/*")) / 1e6)

        def cpu():
            return np.array([sum(process.cpu_times()[:2]) for process in processes])

        watch()
        gc.disable()
        stack.callback(gc.enable)
        cpu_before = cpu()
        sent = drive(links, scripts, subscriber, seconds, watch)
        cpu_used = cpu() - cpu_before
        while subscriber.read(2):
            pass
    faulty, latencies = check(subscriber.received, scripts, sent)
    messages, elapsed = sum(map(len, sent)), max(times[-1] for times in sent) - sent[0][0]
    return {
        "pens": pens,
        "messages": messages / elapsed,
        "events": len(subscriber.received) / elapsed,
        "faulty": faulty,
        "latency": np.percentile(latencies, [50, 99, 100]),
        "cores": cpu_used / elapsed,
        "memory": memory,
        "journal": max(journal),
    }


def print_runs(runs):
    def joined(numbers, digits):
        return " / ".join(f"{number:.{digits}f}" for number in numbers)

    rows = {
        "messages in a second": lambda run: f"{run['messages']:,.0f}",
        "events out a second": lambda run: f"{run['events']:,.0f}",
        "pens with an event lost, repeated or changed": lambda run: run["faulty"],
        "latency: median / 99% / worst, ms": lambda run: joined(run["latency"], 1),
        "cores used: listener / broker": lambda run: joined(run["cores"], 2),
        "listener's MB, at the start and each quarter": lambda run: joined(run["memory"], 0),
        "journal at its largest, MB": lambda run: f"{run['journal']:.0f}",
    }
    header = ["pens", *(run["pens"] for run in runs)]
    print_table(header, [[name, *map(cell, runs)] for name, cell in rows.items()])


def print_sizing(run):
    """Scale the measured run. Nothing here is measured."""
    scale = PLANNED_PENS / run["pens"]
    listeners = int(np.ceil(scale * run["cores"][0] / PLANNED_LOAD))
    idle, *_, loaded = run["memory"]
    rows = [
        [f"listeners, a core each at {PLANNED_LOAD:.0%} load", listeners],
        ["pens a listener", PLANNED_PENS // listeners],
        ["listeners' memory, GB", f"{(listeners * idle + scale * (loaded - idle)) / 1e3:.0f}"],
        ["journals, GB", f"{scale * run['journal'] / 1e3:.0f}"],
        ["messages in a second", f"{scale * run['messages']:,.0f}"],
        ["events out a second", f"{scale * run['events']:,.0f}"],
        [
            f"brokers, a core each at {PLANNED_LOAD:.0%} load",
            int(np.ceil(scale * run["cores"][1] / PLANNED_LOAD)),
        ],
    ]
    print_table([f"{PLANNED_PENS:,} pens all drawing at once", "calculated"], rows)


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


def main(seconds=60.0):
    print_commands()
    mosquitto = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
    if mosquitto is None:
        print("mosquitto is not installed, so MQTT is not measured")
        return
    runs = [soak(mosquitto, pens, seconds) for pens in (1, 400, 500)]
    print_runs(runs)
    print_sizing(runs[-1])


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
