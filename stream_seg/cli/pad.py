"""`stream-seg pad`: draw in the browser, or watch a source being drawn."""

import argparse
import asyncio
import signal
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

from stream_seg.adapters.pad import STATIC
from stream_seg.cli import report
from stream_seg.cli.options import add_engine_options, add_input_options, engine_settings
from stream_seg.cli.running import STOP_SIGNALS, run_async
from stream_seg.cli.sources import add_feed_options, add_speed_option, open_source, source_kind

if TYPE_CHECKING:
    from stream_seg.adapters.pad.server import Pad
    from stream_seg.live import Loop, Sink


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 1 << 16):
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535 (got {text!r})")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no SOURCE, --tolerance is in the page's pixels (default: 2)."
    parser.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a recording, mqtt://HOST:PORT, /dev/input/eventN, or - for standard input",
    )
    parser.add_argument(
        "--port", type=_port, help="0 takes any free one (default: 8765, or any if that is busy)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--module",
        action="store_true",
        help="only print stream-seg.js, which draws ink in a page of your own",
    )
    add_speed_option(parser)
    add_engine_options(parser)
    add_input_options(parser)
    add_feed_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.module:
        sys.stdout.buffer.write((STATIC / "stream-seg.js").read_bytes())
        return 0

    from stream_seg.adapters.pad.history import History
    from stream_seg.adapters.pad.server import DEFAULT_PIXELS, Pad
    from stream_seg.live import Loop, warm_up
    from stream_seg.tolerance import Tolerance

    settings = engine_settings(args)
    if args.source is None:
        tolerance = Tolerance.parse(args.tolerance)
        if tolerance.suffix:
            raise ValueError(f"with no SOURCE the tolerance is in pixels (got {args.tolerance!r})")
        pad, watched = Pad(tolerance.amount or DEFAULT_PIXELS, **settings), None
    else:
        source, history = open_source(args.source, args), History()
        loop = Loop(source, args.tolerance, previews=True, echo=True, **settings)
        pad, watched = Pad(history=history, **settings), (loop, history)
    warm_up()
    status: int = run_async(_serve(pad, watched, args))
    return status


async def _serve(pad: "Pad", watched: "tuple[Loop, Sink] | None", args: argparse.Namespace) -> int:
    scheduler, stopped, status = asyncio.get_running_loop(), asyncio.Event(), 0
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: scheduler.call_soon_threadsafe(stopped.set))

    async def watch(loop: "Loop", history: "Sink") -> None:
        nonlocal status
        if source_kind(args.source) == "recording":
            await pad.opened.wait()  # or its beginning would be over before anyone saw it
        try:
            await loop.run(history)
        except (ValueError, OSError) as error:  # the ink so far stays, to be seen and saved
            status = 1
            report(error)
            await pad.announce(f"The source has stopped: {getattr(error, 'strerror', 0) or error}")

    async with pad.serve(args.port) as address, asyncio.TaskGroup() as tasks:
        watching = watched and tasks.create_task(watch(*watched))
        print(f"the pad is at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        if not args.no_browser:
            # With some browsers this call lasts until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        await stopped.wait()
        if watching:
            watching.cancel()
    return status
