"""`stream-seg broker`: run mosquitto with settings that lose no ink, or print them."""

import argparse
import getpass
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from stream_seg.cli.sources import state_folder

LOOPBACK = ("127.0.0.1", "::1", "localhost")
FOLDERS = "/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin"
"""Where packages put mosquitto, though a user's PATH may not have them."""

SETTINGS = """\
# By default only 1,000 messages wait for a client that is away or behind, and the rest are dropped.
max_queued_messages 0
queue_qos0_messages true
# Sessions and their messages outlast the broker, and if it is killed, all but its last seconds.
persistence true
autosave_interval 1
# The default of 20 slows the publishing of events.
max_inflight_messages 1000
# Otherwise a small packet can wait 40 ms.
set_tcp_nodelay true
# Every kind but information, which would have a line for each save.
log_type error
log_type warning
log_type notice
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--print", action="store_true", help="only print mosquitto's settings")
    parser.add_argument("--port", type=int, default=1883, help="(default: %(default)s)")
    parser.add_argument(
        "--websockets",
        type=int,
        nargs="?",
        const=9001,
        metavar="PORT",
        help="also listen on WebSockets, for browsers (default port: 9001)",
    )
    parser.add_argument(
        "--host",
        default=LOOPBACK[0],
        help="address to listen on; 0.0.0.0 is all (default: this machine only)",
    )
    parser.add_argument(
        "--password-file",
        type=Path,
        metavar="FILE",
        help="who may log in, as made by mosquitto_passwd; any other --host needs one",
    )
    parser.add_argument(
        "--state",
        type=Path,
        metavar="DIR",
        help="folder for waiting messages (default: one in your state folder)",
    )


def run(args: argparse.Namespace) -> int:
    folder = (args.state or state_folder(f"broker-{args.port}")).absolute()
    settings = _settings(args, folder)
    if args.print:
        print(settings, end="")
        return 0
    program = shutil.which("mosquitto") or shutil.which("mosquitto", path=FOLDERS)
    if program is None:
        raise ValueError("mosquitto is not installed; see https://mosquitto.org/download/")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "mosquitto.conf"
    path.write_text(settings, "utf-8")
    command = [program, "-c", str(path)]
    host = f"[{args.host}]" if ":" in args.host else args.host
    web = "" if args.websockets is None else f" and ws://{host}:{args.websockets}"
    addresses = f"mqtt://{host}:{args.port}{web}"
    print(f"mosquitto on {addresses}, as set in {path}", file=sys.stderr, flush=True)
    if sys.platform == "win32":
        return subprocess.call(command)
    os.execv(program, command)  # so that signals reach it, and it saves before it ends


def _settings(args: argparse.Namespace, folder: Path) -> str:
    for port in (args.port, args.websockets):
        if port is not None and not 0 < port < 1 << 16:
            raise ValueError(f"a port is a number from 1 to 65535 (got {port})")
    lines = [f"listener {args.port} {args.host}"]
    if args.websockets is not None:
        family, *_, (address, *_) = socket.getaddrinfo(args.host, None, socket.AF_UNSPEC)[0]
        lines += [f"listener {args.websockets} {address}", "protocol websockets"]
        if family == socket.AF_INET:
            lines += ["# Or it takes every address.", "socket_domain ipv4"]
    if args.password_file is not None:
        lines += ["allow_anonymous false", f"password_file {args.password_file.resolve(True)}"]
    elif args.host in LOOPBACK:
        lines += ["allow_anonymous true"]
    else:
        raise ValueError(f"anyone who reaches {args.host} could read the ink: give --password-file")
    lines += [f"persistence_location {folder}{os.sep}"]
    if sys.platform != "win32" and os.geteuid() == 0:
        lines += [
            "# Or mosquitto becomes a user that cannot write there.",
            f"user {getpass.getuser()}",
        ]
    if not all(map(str.isprintable, lines)):
        raise ValueError("mosquitto's settings cannot hold a name with a control character")
    return "\n".join([*lines, SETTINGS])
