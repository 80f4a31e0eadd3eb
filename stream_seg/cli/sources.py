"""The SOURCE argument: a broker's URL, a tablet, standard input or a recording."""

import argparse
import math
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from stream_seg.adapters.live.broker import (
    EVENTS_TOPIC,
    PACKED_TOPIC,
    PASSWORD_VARIABLE,
    SAMPLES_TOPIC,
    USERNAME_VARIABLE,
    VERSIONS,
    Broker,
)
from stream_seg.cli.options import positive_number, read_options

if TYPE_CHECKING:
    from stream_seg.adapters.live.journal import SqliteJournal
    from stream_seg.adapters.live.playback import Playback
    from stream_seg.adapters.live.replay import Replay
    from stream_seg.adapters.readers.source import OnDamage
    from stream_seg.live import Source

_BROKER = ("ca_file", "cert_file", "key_file", "client_id", "mqtt_version", "samples_topic")
_MQTT = (*_BROKER, "events_topic", "pens", "pen", "packed")
_ENGINE = ("tolerance", "models", "tradeoff", "effort", "joints", "grid", "keep", "previews")
_FILES = ("speed", "columns")
_UNUSED = {
    "broker": ("a broker", _FILES),
    "stdin": ("standard input", (*_MQTT, *_FILES)),
    "tablet": ("a tablet", (*_MQTT, *_FILES)),
    "recording": ("a recording that is played here", _MQTT),
    "saved": (
        "ink that is segmented already",
        (*_ENGINE, "samples_topic", "resolution", "columns"),
    ),
    "published": ("samples, since the listener segments them", (*_ENGINE, "events_topic")),
    "page": ("drawing on the page", (*_MQTT, *_FILES, "resolution", "y_up")),
    "list": (
        "--list-pens",
        (*_MQTT, *_ENGINE, "resolution", "y_up", "state", "store", "timeout", "max_pens"),
    ),
}
"""For each kind of source or work, its name and the options that it has no use for."""


def refuse_unused(args: argparse.Namespace, kind: str) -> None:
    """Every option that this may name is None unless it was given."""
    what, names = _UNUSED[kind]
    for name in names:
        if (value := getattr(args, name, None)) is not None:
            option = "y-down" if value is False else name.replace("_", "-")
            raise ValueError(f"--{option} does not apply to {what}")


def add_speed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speed",
        type=lambda text: math.inf if text in ("max", "inf", "0") else positive_number(text),
        help="times a recording's own pace, or max (default: 1)",
    )


def add_broker_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group(
        "MQTT", f"Credentials come from {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}."
    )
    group.add_argument("--samples-topic", metavar="TOPIC", help=f"(default: {SAMPLES_TOPIC})")
    group.add_argument(
        "--ca-file", metavar="PEM", help="authorities that TLS trusts (default: the system's)"
    )
    group.add_argument("--cert-file", metavar="PEM", help="a client certificate to log in with")
    group.add_argument("--key-file", metavar="PEM", help="its key (default: in the same file)")
    group.add_argument(
        "--client-id", metavar="ID", help="what our client ids begin with (default: stream-seg-…)"
    )
    group.add_argument(
        "--mqtt-version", choices=VERSIONS, help="(default: 5, or 3.1.1 if the broker lacks it)"
    )
    return group


def add_feed_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """What `open_source` needs for live feeds, beside the engine and input options."""
    group = add_broker_options(parser)
    group.add_argument(
        "--pens",
        action="append",
        metavar="NAME",
        help="take only these, such as alice or 'room1/+'; may be repeated (default: +)",
    )
    return group


def broker_at(url: str, args: argparse.Namespace) -> Broker:
    login = {"cert_file": args.cert_file, "key_file": args.key_file, "client_id": args.client_id}
    return Broker.from_url(url, args.ca_file, version=args.mqtt_version, **login)


def samples_topic(args: argparse.Namespace) -> str:
    return SAMPLES_TOPIC if args.samples_topic is None else args.samples_topic


def events_topic(args: argparse.Namespace) -> str:
    usual = PACKED_TOPIC if getattr(args, "packed", None) else EVENTS_TOPIC
    return usual if args.events_topic is None else args.events_topic


def state_folder(name: str) -> Path:
    from platformdirs import user_state_path

    return user_state_path("stream-seg", appauthor=False) / name


def source_kind(source: str) -> Literal["broker", "stdin", "tablet", "recording"]:
    if source == "-":
        return "stdin"
    if re.match(r"\w+://", source):
        return "broker"
    if re.match(r"[^/@:]+:.*@", source) and not Path(source).exists():
        # Said without the text itself, which looks as if it holds a password.
        raise ValueError(f"a broker is mqtt://HOST, with any password in {PASSWORD_VARIABLE}")
    is_device = source.startswith("/dev/input/") or Path(source).is_char_device()
    return "tablet" if is_device else "recording"


def open_source(
    source: str, args: argparse.Namespace, journal: "SqliteJournal | None" = None
) -> "Source | Playback":
    """Without a journal a broker is only watched: no listener's session is touched.

    `args` has the engine, input and feed options.
    """
    from stream_seg.adapters.readers.source import refuse
    from stream_seg.ink.tolerance import Tolerance
    from stream_seg.live import Feed

    opened: Source
    kind = source_kind(source)
    refuse_unused(args, kind)
    if kind == "recording":
        return open_recording(source, args, refuse)
    y_up = bool(args.y_up)
    if kind == "broker":
        from stream_seg.adapters.live.mqtt_source import MqttSource

        broker = broker_at(source, args)
        feed = Feed(str(broker), resolution=args.resolution, y_up=y_up)
        topic, pens = samples_topic(args), args.pens or ["+"]
        opened = MqttSource(broker, topic=topic, pens=pens, feed=feed, journal=journal)
    elif kind == "tablet":
        from stream_seg.adapters.live.tablet import Tablet

        opened = tablet = Tablet(source, args.resolution, y_up)
        feed = tablet.feed
    else:
        from stream_seg.adapters.live.stdio import read_lines

        feed = Feed(source, resolution=args.resolution, y_up=y_up)
        opened = read_lines(sys.stdin.fileno(), feed)
    Tolerance.parse(args.tolerance).for_feed(feed.unit_of_events)
    return opened


def open_recording(
    path: str, args: argparse.Namespace, on_damage: "OnDamage"
) -> "Replay | Playback":
    from stream_seg.adapters.live.playback import Playback
    from stream_seg.adapters.live.replay import play

    speed = args.speed or 1.0
    player = play(path, read_options(args), on_damage, speed=speed, tolerance=args.tolerance)
    if isinstance(player, Playback):
        refuse_unused(args, "saved")
    return player
