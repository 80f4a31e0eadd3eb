"""A mosquitto on loopback, and `stream-seg listen` as a process, for tests and benchmarks."""

import contextlib
import getpass
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

_ports = iter(random.SystemRandom().sample(range(20_000, 32_000), 12_000))


def wait_for(condition, seconds=120):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.01)
    return result


def free_port():
    """Below the ports that clients are given, so that none takes it while a broker restarts."""
    for port in _ports:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Mosquitto:
    """It keeps mosquitto's defaults, but for persistence and the `settings` given."""

    def __init__(self, program, folder, *settings):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.log = Path(folder, "mosquitto.log")
        self._command = [program, "-c", Path(folder, "mosquitto.conf")]
        lines = [
            f"user {getpass.getuser()}",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            "persistence true",
            f"persistence_location {folder}/",
            *settings,
        ]
        self._command[-1].write_text("\n".join(lines) + "\n")

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self._command, stderr=log)
        wait_for(lambda: " running" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait()


class Listener:
    """Its standard output and error go to files that begin with `name`."""

    def __init__(
        self,
        name,
        *arguments,
        environment=(),
        stdin=subprocess.DEVNULL,
        stdout=None,
        python=sys.executable,
    ):
        self._output, self._errors = Path(f"{name}.jsonl"), Path(f"{name}.log")
        command = [python, "-P", "-m", "stream_seg", "listen", *map(str, arguments)]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("STREAM_SEG_MQTT")}
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout or output,
                stderr=errors,
                env=inherited | dict(environment),
            )

    @property
    def log(self):
        return self._errors.read_text()

    @property
    def events(self):
        return [json.loads(line) for line in self._output.read_text().split("\n")[:-1]]

    def says(self, words):
        wait_for(lambda: words in self.log or self.process.poll() is not None)
        assert words in self.log, self.log
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)
