"""The crash, outage and redelivery tests, against RabbitMQ with its defaults, on loopback.

micromamba create -y -p DIR -c conda-forge rabbitmq-server
python tests/rabbitmq/check.py DIR
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "cli"))

import test_listen_crashes as crashes
from local_broker import free_port, wait_for
from mqtt_rig import Rig

CHECKS = {
    "kill -9": crashes.test_kill_9_in_mid_stroke_loses_and_changes_nothing,
    "link cut": partial(crashes.test_acknowledgements_and_events_lost_on_the_way, killed=False),
    "link cut, kill -9": partial(
        crashes.test_acknowledgements_and_events_lost_on_the_way, killed=True
    ),
    "quiet link": crashes.test_a_link_that_dies_quietly_is_not_silence_but_a_silent_pen_is,
    "SIGTERM": crashes.test_sigterm_leaves_the_stroke_open_even_with_the_broker_away,
    "clean stop": crashes.test_a_clean_stop_acknowledges_all_so_that_even_bare_ink_comes_once,
    "broker restart": crashes.test_a_broker_restart_loses_nothing_and_its_absence_is_not_silence,
}


class RabbitMQ:
    def __init__(self, prefix, folder):
        self.port, self._epmd_port = free_port(), str(free_port())
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._prefix, self._folder = prefix, folder
        (folder / "plugins").write_text("[rabbitmq_mqtt].\n")
        (folder / "rabbitmq.conf").write_text(
            "listeners.tcp = none\n"
            f"mqtt.listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            "distribution.listener.interface = 127.0.0.1\n"
        )
        self._environment = os.environ | {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "ERL_EPMD_PORT": self._epmd_port,
            "RABBITMQ_NODENAME": "check@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder / "log"),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-start_epmd false +sbwt none",
        }

    def __enter__(self):
        # Erlang's name server, which would otherwise start by itself, and outlive the check.
        command = [self._prefix / "bin/epmd", "-address", "127.0.0.1", "-port", self._epmd_port]
        self._epmd = subprocess.Popen(command)
        return self

    def __exit__(self, *_):
        self.stop()
        self._epmd.terminate()

    def start(self):
        program = self._prefix / "lib/rabbitmq/sbin/rabbitmq-server"
        self.process = subprocess.Popen([program], env=self._environment, stdout=subprocess.DEVNULL)
        wait_for(lambda: self._is_up() or self.process.poll() is not None, 300)
        assert self.process.poll() is None, "RabbitMQ did not start"
        return self

    def _is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(120)


def main(prefix):
    with tempfile.TemporaryDirectory() as top, RabbitMQ(Path(prefix), Path(top)) as broker:
        broker.start()
        for name, check in CHECKS.items():
            with contextlib.ExitStack() as stack:
                check(Rig(Path(tempfile.mkdtemp(dir=top)), lambda: broker, stack))
            print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
