"""The `stream-seg` command.

Each subcommand is a module with `add_arguments(parser)` and `run(args) -> exit status`.
They import the engine and the adapters inside `run`, so that `--help` answers at once.
"""

import argparse
import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from stream_seg import __version__
from stream_seg.adapters.extras import MissingExtra

COMMANDS = {
    "demo": "stream generated ink through the engine and draw the result",
    "segment": "turn recordings into events, vectors, pictures or a table",
    "convert": "turn packed ink or saved events into another format, without fitting again",
    "figures": "find lines, arcs and closed shapes drawn in any strokes, and their relations",
    "compare": "score copies against their model, and find what is missing, misplaced or extra",
    "measure": "tabulate the timing, speed, pressure and tremor of strokes or drawings",
    "replay": "play a recording at its own pace, here or into a broker",
    "listen": "segment live ink from MQTT, a Linux tablet or standard input",
    "broker": "run mosquitto with settings that lose no ink, or print them",
    "pad": "draw in the browser, or watch a source being drawn",
    "circles": "find circles in an image",
    "conics": "segment with the published conic method, which has no error guarantee",
    "compile": "compile every feature now, and not at its first use",
}
INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def report(error: Exception) -> None:
    """Tell the user of a fault in their input or surroundings, in one line."""
    named = isinstance(error, OSError) and error.filename and error.strerror
    text = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else error
    print("stream-seg:", " ".join(str(text).splitlines()), file=sys.stderr)


def _start_lightly() -> None:
    """Our own process has no use for BLAS, and starting it is a quarter of a short run."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.modules.setdefault("scipy.linalg", None)  # type: ignore[arg-type]  # Numba looks for it


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if "--columns" in words[:-1]:  # argparse would take its value "-,x,y" for another option
        at = words.index("--columns")
        words[at : at + 2] = [f"--columns={words[at + 1]}"]
    parser = _Parser(
        prog="stream-seg",
        description="Turn pen samples into lines, arcs and conics with a guaranteed error.",
    )
    parser.add_argument("--version", action="version", version=f"stream-seg {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(f"stream_seg.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words or ["--help"])

    if argv is None:
        _start_lightly()
    # Sweeping Numba's many objects, as it loads and again at exit, is a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115 (started with it closed)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("stream_seg").setLevel(logging.INFO)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again on its way out; give that somewhere to go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (ValueError, OSError, MissingExtra) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return status
