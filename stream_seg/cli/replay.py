"""`stream-seg replay`: play a recording at its own pace, here or into a broker."""

import argparse
import logging
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from stream_seg.adapters.live.broker import EVENTS_TOPIC, Broker, Topic
from stream_seg.cli import report
from stream_seg.cli.options import add_engine_options, add_input_options, engine_settings
from stream_seg.cli.running import run_async, run_until_stopped
from stream_seg.cli.sources import (
    add_broker_options,
    add_speed_option,
    broker_at,
    events_topic,
    open_recording,
    refuse_unused,
    samples_topic,
)

if TYPE_CHECKING:
    from stream_seg.adapters.live.playback import Playback
    from stream_seg.adapters.live.replay import Replay
    from stream_seg.ink.events import Event
    from stream_seg.live import Feed, Sample

_log = logging.getLogger("stream_seg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a recording in any format, a folder, packed ink or saved events",
    )
    add_speed_option(parser)
    parser.add_argument(
        "--previews", action="store_true", default=None, help="also emit preview events"
    )
    add_engine_options(parser)
    add_input_options(parser)
    group = add_broker_options(parser)
    group.add_argument(
        "--to", metavar="URL", help="publish the samples to mqtt://HOST:PORT, and segment nothing"
    )
    group.add_argument(
        "--events-topic",
        metavar="TOPIC",
        help=f"for packed ink or events (default: {EVENTS_TOPIC})",
    )
    group.add_argument(
        "--pen", metavar="NAME", help="publish as this pen (default: each drawing's own name)"
    )


def run(args: argparse.Namespace) -> int:
    from stream_seg.adapters.live.playback import Playback
    from stream_seg.adapters.live.stdio import print_events
    from stream_seg.live import Loop, warm_up

    status, settings = 0, engine_settings(args)

    def damaged(error: ValueError) -> None:
        nonlocal status
        status = 1
        report(error)

    if args.to is None:
        refuse_unused(args, "recording")
    if args.pen is not None and re.search(r"[+#]|^$", args.pen):
        raise ValueError(f"a pen's name cannot be empty or hold + or # (got {args.pen!r})")
    player = open_recording(args.file, args, damaged)
    if isinstance(player, Playback):
        signal = run_async(_play_back(player, args))
        return 128 + signal if signal else status
    if args.to is not None:
        refuse_unused(args, "published")
        run_async(_publish(player, broker_at(args.to, args), Topic(samples_topic(args)), args.pen))
    else:
        loop = Loop(player, previews=bool(args.previews), **settings)
        warm_up()
        signal = run_async(run_until_stopped(loop, print_events))
        status = 128 + signal if signal else status or int(loop.tally.refusals > 0)
    for note in player.notes:
        _log.info("note: %s", note)
    return status


async def _play_back(playback: "Playback", args: argparse.Namespace) -> int | None:
    from stream_seg.adapters.live.stdio import print_events

    if args.to is None:
        return await run_until_stopped(playback, print_events)

    from stream_seg.adapters.live.mqtt_sink import MqttSink

    async def publish(events: "list[Event]") -> None:
        await sink([each | {"drawing": args.pen or _pen_name(each["drawing"])} for each in events])

    broker = broker_at(args.to, args)
    async with MqttSink(broker, events_topic(args), wait_for_broker=False) as sink:
        return await run_until_stopped(playback, publish)


async def _publish(replay: "Replay", broker: Broker, topic: Topic, name: str | None) -> None:
    from stream_seg.adapters.live.mqtt_sink import Publisher
    from stream_seg.adapters.live.replay import AsPens

    as_pens, count, feed = AsPens(), 0, None
    async with Publisher(broker, "samples", wait_for_broker=False) as publisher:
        async for batch in replay:
            if batch.samples:
                pen = name or _pen_name(batch.pen)
                samples, where = as_pens(pen, batch), topic.of(pen)
                payloads = _payloads(samples, await publisher.room(where))
                await publisher.publish((where, payload) for payload in payloads)
                count, feed = count + sum(sample.down for sample in samples), batch.feed
    _log.info("published %s samples to %s%s", f"{count:,}", broker, _advice(feed) if feed else "")
    if publisher.unheard:
        _log.warning("nobody had subscribed to %s of the messages", f"{publisher.unheard:,}")


def _payloads(samples: "list[Sample]", room: int) -> Iterator[bytes]:
    from stream_seg.live.samples import encode_samples

    payload, half = encode_samples(samples), len(samples) // 2
    if len(payload) <= room or not half:
        yield payload
    else:
        yield from _payloads(samples[:half], room)
        yield from _payloads(samples[half:], room)


def _pen_name(drawing: str) -> str:
    """The last part of a path, in characters that any broker takes in one level of a topic."""
    return re.sub(r"[^\w.-]", "_", re.split(r"[/\\]", drawing)[-1])[-100:] or "pen"


def _advice(feed: "Feed") -> str:
    """Samples carry no unit, so the listener has to be told."""
    options = ["--resolution 1"] * (feed.unit == "mm") + ["--y-up"] * feed.y_up
    return f"; for this ink, listen with {' '.join(options)}" if options else ""
