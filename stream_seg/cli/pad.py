"""`stream-seg pad`: draw in the browser, or watch a source being drawn."""

import argparse
import asyncio
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from stream_seg.adapters.browser import module_text
from stream_seg.cli import report
from stream_seg.cli.options import (
    add_engine_options,
    add_input_options,
    engine_settings,
    read_options,
)
from stream_seg.cli.running import STOP_SIGNALS, run_async
from stream_seg.cli.sources import (
    add_feed_options,
    add_speed_option,
    open_recording,
    open_source,
    refuse_unused,
)

if TYPE_CHECKING:
    from stream_seg.adapters.pad.server import Pad


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 1 << 16):
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535 (got {text!r})")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no SOURCE, --tolerance is in the page's pixels (default: 1)."
    parser.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a recording, packed ink, saved events, mqtt://HOST:PORT, /dev/input/eventN, "
        "or - for standard input",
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
        given = {name for name, value in vars(args).items() if value is not None}
        if args.no_browser or given - {"module", "no_browser", "run"}:
            raise ValueError("--module takes no SOURCE and no other option")
        sys.stdout.buffer.write(module_text().encode())
        return 0

    from stream_seg.adapters.live.playback import Playback
    from stream_seg.adapters.pad.history import History
    from stream_seg.adapters.pad.recording import Recording
    from stream_seg.adapters.pad.server import DEFAULT_PIXELS, Pad
    from stream_seg.ink.tolerance import Tolerance
    from stream_seg.live import Loop, warm_up

    said: dict[str, bool] = {}  # and whether it was a fault

    def tell(what: Exception | str) -> None:
        if str(what) not in said:  # a file is read again for each page
            said[str(what)] = isinstance(what, Exception)
            report(what if isinstance(what, Exception) else ValueError(what))

    async def watch() -> None:
        history.tally = loop.tally
        try:
            await loop.run(history)
            history.ending = "The feed has ended."
        except (ValueError, OSError) as error:  # the ink so far stays, to be seen and saved
            tell(error)
            history.ending = f"The source has stopped: {getattr(error, 'strerror', 0) or error}"

    settings, watching = engine_settings(args), None
    if args.source is None:
        refuse_unused(args, "page")
        tolerance = Tolerance.parse(args.tolerance)
        if tolerance.suffix:
            raise ValueError(f"with no SOURCE the tolerance is in pixels (got {args.tolerance!r})")
        pad = Pad(tolerance.amount or DEFAULT_PIXELS, **settings)
    elif os.path.isfile(args.source) or os.path.isdir(args.source):
        refuse_unused(args, "recording")
        open_recording(args.source, args, tell)  # to refuse now what cannot be played
        how = read_options(args), args.speed or 1.0, args.tolerance
        pad = Pad(source=Recording(args.source, *how, tell), **settings)
    else:
        source, history = open_source(args.source, args), History(_name(args.source))
        assert not isinstance(source, Playback)  # that is only made of a file
        loop = Loop(source, args.tolerance, previews=True, echo=True, **settings)
        pad, watching = Pad(source=history, **settings), watch
    warm_up()
    pad.warm_up()
    run_async(_serve(pad, watching, args))
    status = int(any(said.values()))
    if pad.is_warming:
        os._exit(status)  # Python would wait for the compiler's threads
    return status


def _name(source: str) -> str:
    """For the page's list. A broker's address may hold the user's name."""
    return "Standard input" if source == "-" else source.rpartition("@")[2]


async def _serve(
    pad: "Pad", watch: Callable[[], Coroutine[Any, Any, None]] | None, args: argparse.Namespace
) -> None:
    scheduler, stopped = asyncio.get_running_loop(), asyncio.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: scheduler.call_soon_threadsafe(stopped.set))

    async with pad.serve(args.port) as address, asyncio.TaskGroup() as tasks:
        watching = watch and tasks.create_task(watch())
        print(f"the pad is at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        if not args.no_browser:
            # With some browsers this call lasts until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        await stopped.wait()
        if watching:
            watching.cancel()
