"""Pens' samples from a broker."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from zlib import crc32

from stream_seg.adapters.live.backlog import Backlog, leave_marker
from stream_seg.adapters.live.broker import SAMPLES_TOPIC, Broker, Topic
from stream_seg.adapters.live.connection import (
    FIRST_FAILURE,
    GOODBYE_SECONDS,
    NEVER_EXPIRES,
    Connection,
    objection,
)
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.links import Refused
from stream_seg.adapters.live.redial import Redial
from stream_seg.extras import needs
from stream_seg.live.protocols import Batch, Break, Doubt, Feed
from stream_seg.live.samples import decode_samples

with needs("mqtt"):
    import mqtt5

MAX_PEN_NAME = 256

_log = logging.getLogger("stream_seg")


@dataclass(slots=True)
class _Receipt:
    connection: Connection
    backlog: Backlog
    packet_id: int

    def acknowledge(self) -> None:
        # On any later connection this id may mean another message. The broker will send this
        # one again, and that copy is acknowledged in its turn.
        self.backlog.unacknowledged -= 1
        self.connection.send(mqtt5.PubAckPacket(self.packet_id))


class MqttSource:
    """With a journal, it holds that journal's session on the broker. Without, it only watches."""

    def __init__(
        self,
        broker: Broker,
        *,
        topic: str = SAMPLES_TOPIC,
        pens: Sequence[str] = ("+",),
        feed: Feed | None = None,
        journal: SqliteJournal | None = None,
    ) -> None:
        self._redial = Redial(broker, "samples")
        self._feed = feed or Feed(source=str(broker))
        self._journal = journal
        self._client_id = broker.client_id or f"stream-seg-{journal.name}" if journal else None
        self._marker_topic = f"stream-seg/marker/{crc32(str(self._client_id).encode()):08x}"
        self._filters = Topic(topic).filters([*pens])
        # Filters of earlier runs, each with its template: the session may still hold their ink.
        self._former: dict[str, str] = (journal and journal.fact("subscriptions")) or {}
        self._subscriptions = self._former | dict.fromkeys(self._filters, topic)
        self._topics = [*map(Topic, dict.fromkeys([topic, *self._former.values()]))]
        self._subscribed: Backlog | None = None
        self._announced = False

    @property
    def caught_up(self) -> bool:
        """The broker is answering, and is holding nothing back."""
        return self._subscribed is not None and self._subscribed.caught_up

    async def __aiter__(self) -> AsyncGenerator[Batch | Break, None]:
        redial, lasting = self._redial, self._journal is not None
        client_id = self._client_id or redial.broker.client_id_for("watch")
        while True:
            async with redial.attempt(), contextlib.AsyncExitStack() as stack:
                marker = None
                if lasting:
                    marker = await leave_marker(
                        redial.broker, f"{client_id}-marker", self._marker_topic
                    )
                connection = await stack.enter_async_context(
                    redial.connected(client_id, lasting=lasting)
                )
                has_session = connection.terms.session_present
                if self._former or self._announced:
                    cause = "it has lost our session, and any samples in it"
                    if not lasting:
                        cause = "nothing is kept for a watcher while it is not connected"
                    yield (
                        Break(Doubt.SOME)
                        if has_session
                        else Break(Doubt.GRAVE, f"{redial.broker}: {cause}")
                    )
                is_due = (
                    has_session
                    and self._journal
                    and self._journal.fact("marker") == self._marker_topic
                )
                awaited = (self._marker_topic, marker) if marker and is_due else None
                backlog = Backlog(connection, has_session, awaited)
                stack.push_async_callback(self._settle, backlog)
                stack.callback(asyncio.create_task(backlog.probe()).cancel)
                self._subscribe(connection, marker is not None)
                while True:
                    for packet in await connection.receive():
                        if type(packet) is mqtt5.PublishPacket:
                            if news := backlog.message(packet.packet_id is not None):
                                yield news
                            if item := self._take(packet, connection, backlog):
                                yield item
                        elif type(packet) is mqtt5.PingRespPacket:
                            backlog.answer()
                        elif type(packet) is mqtt5.SubAckPacket:
                            self._check_granted(packet.reason_codes)
                            self._subscribed = backlog

    async def _settle(self, backlog: Backlog) -> None:
        """Let the loop acknowledge what it has been given, so that none of it comes again."""
        self._subscribed = None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(GOODBYE_SECONDS):
                while backlog.unacknowledged:
                    await asyncio.sleep(0.005)

    def _subscribe(self, connection: Connection, with_markers: bool) -> None:
        if self._journal is not None:
            self._journal.set_fact("subscriptions", self._subscriptions)
            if not connection.terms.session_present:
                self._journal.set_fact("marker", None)
            if (seconds := connection.terms.session_expiry_interval) not in (None, NEVER_EXPIRES):
                self._redial.warn_once(
                    f"it keeps our session for only {timedelta(seconds=seconds or 0)}; "
                    "ink that is sent in a longer absence will be lost"
                )
        # A retained message is old ink, which would come again with every connection.
        filters = [
            mqtt5.TopicFilter(
                name,
                max_qos=mqtt5.QoS.AT_LEAST_ONCE,
                retain_as_published=False,
                retain_handling=mqtt5.RetainHandling.SEND_NEVER,
            )
            for name in [*self._filters, *[self._marker_topic] * with_markers]
        ]
        if dropped := [name for name in self._former if name not in self._filters]:
            connection.send(mqtt5.UnsubscribePacket(2, dropped))
        connection.send(mqtt5.SubscribePacket(1, filters))

    def _check_granted(self, codes: list[mqtt5.SubAckReasonCode]) -> None:
        for name, code in zip(self._filters, codes, strict=False):
            if code.value >= FIRST_FAILURE:
                raise Refused(str(objection(f"refused the subscription to {name}", code)))
            if code == mqtt5.SubAckReasonCode.GRANTED_QOS_AT_MOST_ONCE:
                self._redial.warn_once("it sends only at QoS 0, so a crash or outage will lose ink")
        if self._journal is not None and len(codes) > len(self._filters):
            is_granted = codes[-1] == mqtt5.SubAckReasonCode.GRANTED_QOS_AT_LEAST_ONCE
            self._journal.set_fact("marker", self._marker_topic if is_granted else None)
        if not self._announced:
            self._announced = True
            _log.info("listening on %s to %s", self._redial.broker, ", ".join(self._filters))

    def _take(
        self, message: mqtt5.PublishPacket, connection: Connection, backlog: Backlog
    ) -> Batch | Break | None:
        topic, packet_id = message.topic, message.packet_id
        receipt = None if packet_id is None else _Receipt(connection, backlog, packet_id)
        if topic == self._marker_topic or message.retain:
            if receipt is not None:
                receipt.acknowledge()
            return backlog.marked(message.payload)
        for layout in self._topics:
            pen = layout.pen_in(topic)
            if pen is not None and len(pen) <= MAX_PEN_NAME:
                samples, problem = decode_samples(message.payload)
                doubt = backlog.doubt
                return Batch(pen, samples, self._feed, False, problem, receipt, False, True, doubt)
        problem = f"the topic has no pen's name of at most {MAX_PEN_NAME} characters"
        return Batch(topic, (), problem=problem, receipt=receipt)
