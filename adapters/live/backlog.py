"""Finding out that a broker may have dropped messages, which it never tells a client.

A broker drops only while its queue for us is full. There are two signs of that.

A *marker* is a message to ourselves, left through a second connection just before the session is
resumed. It joins the end of the queue, so if a later one arrives without it, the queue was full.

A *stretch* is the messages that arrive while the broker is holding others back. Pings show when
that is: what it sends before its answer is all that it has in flight, and it holds back only when
that is as much as it ever has. A stretch as long as brokers' usual limit may have a hole in it.
"""

import asyncio
import contextlib
import math
import secrets
import time

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.broker import Broker
from stream_seg.adapters.live.connection import FIRST_FAILURE, WINDOW, Connection, Lost, connect
from stream_seg.adapters.live.links import Refused
from stream_seg.live.protocols import Break, Doubt

with needs("mqtt"):
    import mqtt5

PROBE_SECONDS = 0.25
STALE_SECONDS = 3 * PROBE_SECONDS
"""With no answer for this long, the link is dead or we have been held up."""
MARKER_SECONDS = 2.0
SMALLEST_WINDOW, SMALLEST_QUEUE = 10, 100
USUAL_QUEUE = range(950, 1050)
"""mosquitto and EMQX keep 1,000 messages by default, besides a few in flight."""
ADVICE = "see stream-seg broker"

_LATER = b"later"


def _marker(topic: str, payload: bytes) -> mqtt5.PublishPacket:
    packet_id = 3 + secrets.randbelow(65_000)
    return mqtt5.PublishPacket(topic, payload, qos=mqtt5.QoS.AT_LEAST_ONCE, packet_id=packet_id)


async def leave_marker(broker: Broker, client_id: str, topic: str) -> bytes | None:
    """Its payload; or None if it does not come back, as where the broker's rules forbid it."""
    payload = secrets.token_hex(8).encode()
    with contextlib.suppress(Lost, Refused, TimeoutError):
        async with await connect(broker, client_id) as connection, asyncio.timeout(MARKER_SECONDS):
            if connection.terms.max_qos == mqtt5.QoS.AT_MOST_ONCE:
                return None
            wanted = mqtt5.TopicFilter(topic, max_qos=mqtt5.QoS.AT_MOST_ONCE)
            connection.send(mqtt5.SubscribePacket(1, [wanted]))
            while True:
                for packet in await connection.receive():
                    match packet:
                        case mqtt5.SubAckPacket(reason_codes=[code]) if code.value < FIRST_FAILURE:
                            connection.send(_marker(topic, payload))
                        case mqtt5.PublishPacket() if packet.payload == payload:
                            return payload
                        case mqtt5.SubAckPacket():
                            return None
                        case mqtt5.PubAckPacket(reason_code=code) if code.value >= FIRST_FAILURE:
                            return None
    return None


class Backlog:
    """Of one connection. `marker` is a topic and the payload that should be waiting on it."""

    def __init__(
        self, connection: Connection, resumed: bool, marker: tuple[str, bytes] | None
    ) -> None:
        self.unacknowledged = 0
        self.doubt = Doubt.SOME if resumed else Doubt.NONE
        self._connection = connection
        self._marker = marker
        self._is_resuming = resumed
        self._is_behind = True
        self._is_settled = marker is not None
        """Whether this stretch has been reported, or is left to the marker."""
        self._stretch = 0
        self._window = SMALLEST_WINDOW
        """The most that the broker has had in flight."""
        self._in_flight: int | None = None
        """Counted from a ping to its answer."""
        self._answered = -math.inf
        self._has_news = False

    @property
    def caught_up(self) -> bool:
        return not self._is_behind and time.monotonic() - self._answered < STALE_SECONDS

    async def probe(self) -> None:
        while True:
            self._ping()
            await asyncio.sleep(PROBE_SECONDS)

    def _ping(self) -> None:
        if self._in_flight is None:
            self._in_flight, self._has_news = self.unacknowledged, False
            self._connection.ping()

    def message(self, needs_acknowledging: bool) -> Break | None:
        self._has_news = True
        self.unacknowledged += needs_acknowledging
        if self._in_flight is not None:
            self._in_flight += needs_acknowledging
        if not self._is_behind:
            if self.caught_up and self.unacknowledged < self._window:
                return None
            self._is_behind, self._stretch = True, self.unacknowledged - needs_acknowledging
            self._ping()
        self._stretch += 1
        news = None
        if self._stretch >= SMALLEST_QUEUE and not self.doubt:
            self.doubt = Doubt.SOME
            news = Break(self.doubt)
        # A window adds to the broker's room while we are connected, if the version has one.
        has_window = not self._is_resuming and self._connection.version == "5"
        room = USUAL_QUEUE.start + has_window * self._in_flight_at_most()
        if self._stretch >= room and not self._is_settled:
            self._is_settled = True
            cause = f"{self._stretch:,} or more messages were waiting at the broker"
            return Break(Doubt.SOME, f"{cause}, and by default brokers keep 1,000; {ADVICE}")
        return news

    def _in_flight_at_most(self) -> int:
        return min(max(self._window, self._in_flight or 0), WINDOW)

    def answer(self) -> None:
        """The broker has answered a ping."""
        if self._in_flight is None:
            return
        is_full, self._window = self._in_flight >= self._window, self._in_flight_at_most()
        self._in_flight, self._answered = None, time.monotonic()
        if is_full:
            self._is_behind = True
            if self._has_news:
                self._ping()
        elif self._marker is not None:
            self._connection.send(_marker(self._marker[0], _LATER + self._marker[1]))
        else:
            self._is_behind = self._is_resuming = self._is_settled = False
            self._stretch, self.doubt = 0, Doubt.NONE

    def marked(self, payload: bytes) -> Break | None:
        """A marker has arrived, which may be one of an earlier connection."""
        if self._marker is None or payload.removeprefix(_LATER) != self._marker[1]:
            return None
        self._marker, cause = None, f"the broker kept about {self._stretch:,} messages for us"
        if payload.startswith(_LATER):
            return Break(Doubt.GRAVE, f"{cause} and then had no more room; {ADVICE}")
        if self._stretch in USUAL_QUEUE:  # EMQX makes room by dropping the oldest
            return Break(Doubt.SOME, f"{cause}, the most that many do; {ADVICE}")
        return None
