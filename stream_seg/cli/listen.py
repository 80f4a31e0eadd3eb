"""`stream-seg listen`: segment live ink from MQTT, a Linux tablet or standard input."""

import argparse
import contextlib
import hashlib
import logging
import math
import re
import sys
from pathlib import Path

from stream_seg.adapters.live.broker import EVENTS_TOPIC, PACKED_TOPIC, Broker
from stream_seg.cli.options import (
    add_engine_options,
    add_input_options,
    engine_settings,
    positive_number,
)
from stream_seg.cli.running import run_async, run_until_stopped
from stream_seg.cli.sources import (
    add_feed_options,
    broker_at,
    events_topic,
    open_source,
    refuse_unused,
    samples_topic,
    source_kind,
    state_folder,
)
from stream_seg.live.limits import DEFAULT_MAX_PENS, DEFAULT_TIMEOUT

_log = logging.getLogger("stream_seg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="mqtt://HOST:PORT (or mqtts, ws, wss), /dev/input/eventN, or - for standard input",
    )
    what.add_argument("--list-pens", action="store_true", help="list this machine's tablets")
    parser.add_argument(
        "--state",
        type=Path,
        metavar="DIR",
        help="folder for the journal (default: for MQTT one in your state folder, "
        "or else one inside --store, or none)",
    )
    parser.add_argument(
        "--store", type=Path, metavar="DIR", help="keep a .sseg file for each pen and page here"
    )
    parser.add_argument(
        "--previews", action="store_true", default=None, help="also emit preview events"
    )
    parser.add_argument(
        "--timeout",
        type=positive_number,
        metavar="SECONDS",
        help=f"silence, or pause in t, that ends a stroke (default: {DEFAULT_TIMEOUT:g})",
    )
    parser.add_argument(
        "--max-pens",
        type=lambda text: math.ceil(positive_number(text)),
        metavar="N",
        help=f"most pens down at once (default: {DEFAULT_MAX_PENS})",
    )
    add_engine_options(parser)
    add_input_options(parser, columns=False)
    mqtt = add_feed_options(parser)
    mqtt.add_argument(
        "--packed", action="store_true", default=None, help="publish packed ink in place of events"
    )
    mqtt.add_argument(
        "--events-topic",
        metavar="TOPIC",
        help=f"(default: {EVENTS_TOPIC}, or with --packed {PACKED_TOPIC})",
    )


def run(args: argparse.Namespace) -> int:
    if args.list_pens:
        from stream_seg.adapters.live.tablet import list_pens

        refuse_unused(args, "list")
        if pens := list_pens():
            print(*pens, sep="\n")
        else:
            print("no pens found", file=sys.stderr)
        return 0
    if source_kind(args.source) == "recording":
        raise ValueError(
            "SOURCE is mqtt://HOST:PORT, /dev/input/eventN or -; for a file use stream-seg replay"
        )
    with contextlib.ExitStack() as stack:
        _listen(args, stack)
    return 0


def _listen(args: argparse.Namespace, stack: contextlib.ExitStack) -> None:
    from stream_seg.adapters.live.journal import SqliteJournal
    from stream_seg.adapters.live.playback import Playback
    from stream_seg.adapters.live.stdio import print_events
    from stream_seg.live import Loop, warm_up

    settings = engine_settings(args)
    source = open_source(args.source, args)  # its faults come out before a journal is made
    folder, journal, publisher, store = args.state, None, None, None
    if source_kind(args.source) == "broker":
        from stream_seg.adapters.live.mqtt_sink import MqttSink

        if events_topic(args) == samples_topic(args):
            raise ValueError("--events-topic must differ from --samples-topic")
        broker = broker_at(args.source, args)
        publisher = MqttSink(broker, events_topic(args), packed=bool(args.packed))
        folder = folder or _default_state(broker, args)
    if args.store is not None:
        folder = folder or args.store / ".journal"
    if folder is not None:
        journal = stack.enter_context(contextlib.closing(SqliteJournal(folder)))
        if publisher is not None:
            source = open_source(args.source, args, journal)
        if args.store is not None:
            from stream_seg.adapters.live.store import Store

            store = Store(args.store, journal)
        elif journal.unstored:
            _log.warning("the journal holds strokes that wait for a listener with --store")
    given = {name: getattr(args, name) for name in ("previews", "packed", "timeout", "max_pens")}
    options = {name: value for name, value in given.items() if value is not None}
    assert not isinstance(source, Playback)
    loop = Loop(source, args.tolerance, journal=journal, store=store, **options, **settings)
    warm_up()

    def give_up() -> None:
        if journal is not None:  # where their events are safe
            loop.leave_sinks()

    async def main() -> None:
        if publisher is None:
            name = "standard input" if args.source == "-" else args.source
            ready = f"listening to {name}"
            await run_until_stopped(loop, print_events, ready=ready, give_up=give_up)
        else:
            async with publisher:
                await run_until_stopped(loop, print_events, publisher, give_up=give_up)

    run_async(main())


def _default_state(broker: Broker, args: argparse.Namespace) -> Path:
    """A folder for each broker and choice of pens, so that listeners which share them can."""
    topics = repr([samples_topic(args), *sorted(args.pens or ["+"])])
    host = re.sub(r"[^\w.]", "-", broker.host)
    name = f"{host}-{broker.port}-{hashlib.sha256(topics.encode()).hexdigest()[:12]}"
    return state_folder(name)
