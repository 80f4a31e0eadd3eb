"""Pens' samples from a broker."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, Sequence

import msgspec

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.backlog import Backlog
from stream_seg.adapters.live.broker import SAMPLES_TOPIC, Broker
from stream_seg.adapters.live.connection import GOODBYE_SECONDS, Connection
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.redial import Redial
from stream_seg.adapters.live.session import Session
from stream_seg.live.protocols import Batch, Break, Feed
from stream_seg.live.samples import decode_samples

with needs("mqtt"):
    import mqtt5

MAX_PEN_NAME = 256

_log = logging.getLogger("stream_seg")


class _Receipt(msgspec.Struct, gc=False):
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
        self._session = Session(self._redial, topic, pens, journal)
        self._is_lasting = journal is not None
        self._subscribed: Backlog | None = None
        self._announced = False

    @property
    def caught_up(self) -> bool:
        """The broker is answering, and is holding nothing back."""
        return self._subscribed is not None and self._subscribed.caught_up

    async def __aiter__(self) -> AsyncGenerator[Batch | Break, None]:
        redial, session = self._redial, self._session
        while True:
            async with redial.attempt(), contextlib.AsyncExitStack() as stack:
                await session.prepare()
                connecting = redial.connected(session.client_id, self._is_lasting)
                connection = await stack.enter_async_context(connecting)
                backlog, absence = session.resume(connection)
                stack.push_async_callback(self._settle, backlog)
                stack.callback(asyncio.create_task(backlog.probe()).cancel)
                yield absence
                while True:
                    for packet in await connection.receive():
                        if type(packet) is mqtt5.PublishPacket:
                            if news := backlog.message(packet.packet_id is not None):
                                yield news
                            is_marker = packet.topic == session.marker_topic
                            if is_marker and (news := backlog.marked(packet.payload)):
                                yield news
                            yield self._batch(packet, connection, backlog)
                        elif type(packet) is mqtt5.PingRespPacket:
                            backlog.answer()
                        elif type(packet) is mqtt5.SubAckPacket and session.confirm(
                            connection, packet.reason_codes
                        ):
                            self._announce(backlog)

    def _announce(self, backlog: Backlog) -> None:
        self._subscribed = backlog
        if not self._announced:
            self._announced = True
            _log.info(
                "listening on %s to %s", self._redial.broker, ", ".join(self._session.filters)
            )

    async def _settle(self, backlog: Backlog) -> None:
        """Let the loop acknowledge what it has been given, so that none of it comes again."""
        self._subscribed = None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(GOODBYE_SECONDS):
                while backlog.unacknowledged:
                    await asyncio.sleep(0.005)

    def _batch(
        self, message: mqtt5.PublishPacket, connection: Connection, backlog: Backlog
    ) -> Batch:
        topic, packet_id = message.topic, message.packet_id
        receipt = None if packet_id is None else _Receipt(connection, backlog, packet_id)
        if topic == self._session.marker_topic or message.retain:
            return Batch(topic, (), receipt=receipt)  # acknowledgements must keep their order
        for layout in self._session.topics:
            pen = layout.pen_in(topic)
            if pen is not None and len(pen) <= MAX_PEN_NAME:
                samples, problem = decode_samples(message.payload)
                return Batch(
                    pen,
                    samples,
                    self._feed,
                    problem=problem,
                    receipt=receipt,
                    may_repeat=True,
                    doubt=backlog.doubt,
                )
        problem = f"the topic has no pen's name of at most {MAX_PEN_NAME} characters"
        return Batch(topic, (), problem=problem, receipt=receipt)
