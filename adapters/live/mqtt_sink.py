"""Messages into a broker, each at least once, and in order unless the broker discards one."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import NoReturn, Self

import msgspec

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.broker import EVENTS_TOPIC, PACKED_TOPIC, Broker, Topic
from stream_seg.adapters.live.connection import Connection, Lost, objection
from stream_seg.adapters.live.links import Refused
from stream_seg.adapters.live.packets import OddAnswer, Packet
from stream_seg.adapters.live.redial import Redial
from stream_seg.ink.events import Event

with needs("mqtt"):
    import mqtt5
    from mqtt5 import PubAckReasonCode, QoS

PACKET_OVERHEAD = 10
"""Bytes of a PUBLISH besides its topic and payload, at most."""
LARGEST_PACKET = 1 << 28

Message = tuple[str, bytes]
"""A topic and a payload."""

_encode = msgspec.json.Encoder().encode


class Publisher:
    """Use it with `async with`. It has a connection of its own, which a full inbox cannot block."""

    def __init__(self, broker: Broker, role: str, *, wait_for_broker: bool = True) -> None:
        self.unheard = 0
        """How many messages the broker said that nobody had subscribed to."""
        self._redial = Redial(broker, role, wait_for_broker)
        self._client_id = broker.client_id_for(role)
        self._waiting: deque[Message] = deque()
        self._unacknowledged: dict[int, Message] = {}
        self._packet_id = 0
        self._connection: Connection | None = None
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._link = asyncio.create_task(self._stay_connected())
        self._link.add_done_callback(lambda _: self._changed.set())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._link.cancel()
        await asyncio.gather(self._link, return_exceptions=True)

    async def room(self, topic: str) -> int:
        """The largest payload that the broker takes on a topic."""
        await self._until(lambda: self._connection is not None)
        return self._room(topic)

    async def publish(self, messages: Iterable[Message]) -> None:
        """Return when the broker has acknowledged them all, however many connections it takes."""
        self._waiting.extend(messages)
        self._send()
        await self._until(lambda: not self._waiting and not self._unacknowledged)

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self._link.done():
                self._link.result()
            self._changed.clear()
            await self._changed.wait()

    def _room(self, topic: str) -> int:
        limit = self._connection and self._connection.terms.max_packet_size
        return (limit or LARGEST_PACKET) - PACKET_OVERHEAD - len(topic.encode())

    async def _stay_connected(self) -> NoReturn:
        redial = self._redial
        while True:
            async with redial.attempt(), redial.connected(self._client_id) as connection:
                if connection.terms.max_qos == QoS.AT_MOST_ONCE:
                    redial.warn_once("it takes only QoS 0, so what is published may be lost")
                self._connection = connection
                self._changed.set()
                try:
                    while True:
                        self._send()
                        if not self._unacknowledged:
                            self._changed.set()
                        for packet in await self._receive(connection):
                            if type(packet) in (mqtt5.PubAckPacket, OddAnswer):
                                self._acknowledged(packet)
                finally:
                    self._connection = None
                    self._waiting.extendleft(reversed(self._unacknowledged.values()))
                    self._unacknowledged.clear()
                    self._changed.set()

    async def _receive(self, connection: Connection) -> list[Packet]:
        try:
            return await connection.receive()
        except (Lost, Refused) as error:
            # In MQTT 3.1.1 a broker has no way to refuse a message but to hang up.
            if not self._unacknowledged:
                raise
            topic, _ = next(iter(self._unacknowledged.values()))
            raise type(error)(f"{error}, at a message on {topic}") from None

    def _send(self) -> None:
        if (connection := self._connection) is None:
            return
        terms = connection.terms
        window, is_limited = terms.receive_max, terms.max_packet_size is not None
        is_acknowledged = terms.max_qos != QoS.AT_MOST_ONCE
        while self._waiting and len(self._unacknowledged) < window:
            topic, payload = self._waiting[0]
            if is_limited and len(payload) > self._room(topic):
                raise ConnectionError(
                    f"{self._redial.broker}: it takes packets of {terms.max_packet_size:,} bytes "
                    f"at most, too few for a message of {len(payload):,} on {topic}"
                )
            message = self._waiting.popleft()
            if is_acknowledged:
                self._packet_id = number = self._packet_id % 65535 + 1
                self._unacknowledged[number] = message
                packet = mqtt5.PublishPacket(*message, qos=QoS.AT_LEAST_ONCE, packet_id=number)
            else:
                packet = mqtt5.PublishPacket(*message)
            connection.send(packet)
        connection.expect(bool(self._unacknowledged))

    def _acknowledged(self, answer: mqtt5.PubAckPacket | OddAnswer) -> None:
        code = answer.reason_code
        if code != PubAckReasonCode.SUCCESS and answer.packet_id in self._unacknowledged:
            if code != PubAckReasonCode.NO_MATCHING_SUBSCRIBERS:
                topic, _ = self._unacknowledged[answer.packet_id]
                raise objection(f"refused {topic}", code, answer.reason_str)
            self.unheard += 1
        self._unacknowledged.pop(answer.packet_id, None)


class MqttSink(Publisher):
    """A sink that publishes each event on its pen's topic, or with `packed` only packed ink."""

    def __init__(
        self,
        broker: Broker,
        topic: str | None = None,
        *,
        packed: bool = False,
        wait_for_broker: bool = True,
    ) -> None:
        super().__init__(broker, "events", wait_for_broker=wait_for_broker)
        self._topic = Topic((PACKED_TOPIC if packed else EVENTS_TOPIC) if topic is None else topic)
        self._is_packed = packed

    async def __call__(self, events: list[Event]) -> None:
        messages = []
        for event in events:
            if (event["event"] == "packed") == self._is_packed:
                topic = self._topic.of(event.get("pen") or event["drawing"])
                payload = event["message"] if self._is_packed else _encode(event)
                if event["event"] != "preview" or len(payload) <= await self.room(topic):
                    messages.append((topic, payload))
        await self.publish(messages)
