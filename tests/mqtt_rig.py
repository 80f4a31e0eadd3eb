"""Pens, a consumer and listeners around a real broker on loopback."""

import contextlib
import itertools
import json
import secrets
import signal
import socket
import subprocess
import sys
import threading

import paho.mqtt.client as paho
import psutil
import pytest
from live_ink import TOLERANCE, chunks, endings, of_ink, offline, once_each, samples_of
from local_broker import Listener, Mosquitto, wait_for
from paho.mqtt.properties import VariableByteIntegers

from stream_seg import synthetic
from stream_seg.live import PEN_UP, Sample, warm_up
from stream_seg.live.samples import encode_samples

DASH = [Sample(0, 0), Sample(5, 0), PEN_UP]
ROOMY = "max_queued_messages 100000"


class Peer:
    """The pens and the consumer of events, on paho alone, with a session that lasts."""

    def __init__(self, port, topic, prepare):
        self.events, self.packed, self.topics, subscribed = [], [], set(), threading.Event()
        name = f"peer-{secrets.token_hex(4)}"
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.on_message = self._receive
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.reconnect_delay_set(0.1, 0.1)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.subscribe(topic, 1)
        self.client.loop_start()
        wait_for(subscribed.is_set)

    def _receive(self, _, __, message):
        self.topics.add(message.topic)
        if message.topic.endswith("/packed"):
            self.packed.append((message.topic.split("/")[1], message.payload))
        else:
            self.events.append(json.loads(message.payload))

    def send(self, messages, topic="ink/{}/samples", **options):
        """Publish (pen, samples or bytes) pairs, and wait until the broker has them."""
        wait_for(self.client.is_connected)
        sent = [
            self.client.publish(
                topic.format(pen), encode_samples(m) if isinstance(m, list) else m, 1, **options
            )
            for pen, m in messages
        ]
        wait_for(sent[-1].is_published)

    def wait_for_strokes(self, count):
        wait_for(lambda: len(endings(once_each(self.events.copy()))) >= count, 60)
        return once_each(self.events.copy())


def packets_from(link):
    with link.makefile("rb") as stream:
        while len(head := stream.read(2)) == 2:
            while head[-1] >= 128:
                head += stream.read(1)
            yield head + stream.read(VariableByteIntegers.decode(head[1:])[0])


class Relay:
    """A link to the broker that can be made to swallow all that goes one way or the other.

    Of the packets that go to the broker, it carries only those that `passes` approves.
    """

    def __init__(self, port, admit, passes):
        self._admit, self._passes = admit, passes
        self.upwards = self.downwards = True
        self.server, self.sockets = socket.create_server(("127.0.0.1", 0)), []
        self.url = f"mqtt://127.0.0.1:{self.server.getsockname()[1]}"
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while near := self.server.accept()[0]:
                if not self._admit(near):
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", port))
                self.sockets += [near, far]
                for link in (near, far):
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for way in ((near, far, "upwards"), (far, near, "downwards")):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, origin, target, way):
        with contextlib.suppress(OSError), origin:
            for packet in packets_from(origin):
                if getattr(self, way) and (way == "downwards" or self._passes(packet)):
                    target.sendall(packet)

    def cut(self):
        """End every connection, and carry the next ones properly."""
        sockets, self.sockets = self.sockets, []
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.upwards = self.downwards = True


class Rig:
    """`new_broker` takes settings, and gives a running broker that `stack` will stop."""

    def __init__(self, folder, new_broker, stack):
        self.folder, self._new_broker, self._stack = folder, new_broker, stack
        self._names = itertools.count()

    def start(self, *settings, events="ink/+/events", prepare=lambda client: None):
        self.broker = self._new_broker(*settings)
        peer = Peer(self.broker.port, events, prepare)
        self._stack.callback(peer.client.loop_stop)
        self._stack.callback(peer.client.disconnect)
        return peer

    def relay(self, admit=lambda link: True, passes=lambda packet: True):
        relay = Relay(self.broker.port, admit, passes)
        self._stack.callback(relay.server.close)
        self._stack.callback(relay.cut)
        return relay

    def launch(self, *options, url=None, stdout=None, **environment):
        home = {"XDG_STATE_HOME": str(self.folder / "state"), "HOME": str(self.folder)}
        listener = Listener(
            self.folder / f"listener-{next(self._names)}",
            *(url or self.broker.url, "--tolerance", TOLERANCE, *options),
            environment=home | environment,
            stdout=stdout,
        )
        self._stack.callback(listener.stop, signal.SIGKILL)
        return listener

    def listen(self, *options, **keywords):
        return self.launch(*options, **keywords).says("listening")


@pytest.fixture
def rig(tmp_path, program):
    def new_broker(*settings):
        broker = Mosquitto(program("mosquitto"), tmp_path, *settings).start()
        stack.callback(broker.stop, signal.SIGKILL)
        return broker

    warm_up()  # so that no listener has to compile while a test waits for it
    with contextlib.ExitStack() as stack:
        yield Rig(tmp_path, new_broker, stack)


@contextlib.contextmanager
def own_broker(folder, *ports, topic="ink/+/events"):
    """A peer on `stream-seg broker`, which must listen on loopback alone."""
    options = [
        f"--{name}={port}" for name, port in zip(["port", "websockets"], ports, strict=False)
    ]
    command = [sys.executable, "-m", "stream_seg", "broker", f"--state={folder}", *options]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: len(process.net_connections()) >= len(ports))
            listening = {each.laddr for each in process.net_connections()}
            assert listening == {("127.0.0.1", port) for port in ports}
            peer = Peer(ports[0], topic, lambda client: None)
            yield peer
            peer.client.disconnect()
            peer.client.loop_stop()
        finally:
            process.terminate()


def class_of(pens, samples):
    """Each pen's strokes, and their messages in turn. Every other pen sends no `seq`."""
    ink = {pen: synthetic.page(samples, seed).strokes for seed, pen in enumerate(pens)}
    feeds = [
        [(pen, part) for part in chunks(samples_of(ink[pen], None if n % 2 else 0), 10)]
        for n, pen in enumerate(pens)
    ]
    return ink, [message for turn in itertools.zip_longest(*feeds) for message in turn if message]


def assert_all_arrives(peer, ink):
    events = peer.wait_for_strokes(sum(map(len, ink.values())))
    for pen, strokes in ink.items():
        assert of_ink(events, pen) == offline(pen, strokes)
    return events
