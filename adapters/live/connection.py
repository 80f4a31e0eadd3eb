"""One MQTT connection: logging in, keeping alive, and telling a loss from a refusal."""

import asyncio
import contextlib
import math
import ssl
import time
from collections import deque
from collections.abc import Iterator
from enum import Enum
from typing import Self

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.broker import PASSWORD_VARIABLE, USERNAME_VARIABLE, VERSIONS, Broker
from stream_seg.adapters.live.links import Link, Refused, open_link
from stream_seg.adapters.live.packets import Codec, Packet

with needs("mqtt"):
    import mqtt5

KEEPALIVE = 15
"""Seconds. A link that has died without a word is given up within twice this."""
GOODBYE_SECONDS = 1.0
BEAT_SECONDS, PATIENCE = 0.25, 8
"""An acknowledgement is overdue after this many beats. A beat counts only if the broker has
answered our last ping, and so has read all before it: a slow link makes nothing overdue."""
WINDOW = 4096
"""Messages that the broker may send before any is acknowledged, so one commit covers many."""
NEVER_EXPIRES = 0xFFFFFFFF
FIRST_FAILURE = 0x80
"""Among reason codes."""
PASSING_REASONS = {
    "NORMAL_DISCONNECTION",
    "UNSPECIFIED_ERROR",
    "ADMINISTRATIVE_ACTION",
    "CONNECTION_RATE_EXCEEDED",
    "KEEP_ALIVE_TIMEOUT",
    "MAX_CONNECT_TIME",
    "MESSAGE_RATE_TOO_HIGH",
    "QUOTA_EXCEEDED",
    "SERVER_BUSY",
    "SERVER_SHUTTING_DOWN",
    "SERVER_UNAVAILABLE",
    "USE_ANOTHER_SERVER",
}
"""Reason codes after which the same request may succeed."""

_LOGIN = f"credentials come from {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}"
_HINTS = {
    "BAD_USER_NAME_OR_PASSWORD": _LOGIN,
    "NOT_AUTHORIZED": _LOGIN,
    "CLIENT_ID_NOT_VALID": "see --client-id",
    "SESSION_TAKEN_OVER": "another client has our id; see --client-id",
    "UNSUPPORTED_PROTOCOL_VERSION": "see --mqtt-version",
}


class Lost(Exception):
    """The connection has ended, or never began, for a reason that may pass."""


class LoginRefused(Refused):
    pass


def objection(what: str, code: Enum, detail: str | None = None) -> Lost | Refused:
    """The error for a reason code, in the words of the specification."""
    notes = "; ".join(note[:200] for note in (detail, _HINTS.get(code.name)) if note)
    text = f"it {what}: {code.name.replace('_', ' ').capitalize()}" + (notes and f" ({notes})")
    return Lost(text) if code.name in PASSING_REASONS else Refused(text)


class Connection:
    """`log_in`, and then use it with `async with`."""

    def __init__(self, link: Link, version: str) -> None:
        self.terms = mqtt5.ConnAckPacket()
        """What the broker granted."""
        self.version = version
        self._link = link
        self._codec = Codec(version)
        self._incoming: list[Packet] = []
        self._outgoing: list[bytes] = []
        self._has_outgoing = asyncio.Event()
        self._pings: deque[bool] = deque()
        """For each that is unanswered, whether its answer is wanted."""
        self._waiting_since = math.inf
        self._is_owed, self._beats = False, 0
        self._end: Lost | Refused | None = None

    async def __aenter__(self) -> Self:
        self._chores = [*map(asyncio.create_task, (self._write(), self._keep_alive()))]
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._say_goodbye()
        finally:
            self._link.abort()
            for chore in self._chores:
                chore.cancel()

    def send(self, packet: Packet) -> None:
        """Packets sent in one turn of the event loop leave together, if the link still stands."""
        self._outgoing.append(self._codec.write(packet))
        self._has_outgoing.set()

    def ping(self) -> None:
        """The answer comes from `receive`, unlike the answers to pings that only keep alive."""
        self._pings.append(True)
        self.send(mqtt5.PingReqPacket())

    def expect(self, acknowledgement: bool) -> None:
        """Start the deadline for one afresh, or lift it. Some brokers discard without a word."""
        self._is_owed, self._beats = acknowledgement, 0

    async def receive(self) -> list[Packet]:
        """The next packets. At the connection's end it raises `Lost` or `Refused`."""
        while not self._incoming:
            if self._end is not None:
                raise self._end
            self._waiting_since = time.monotonic()
            with _explained():
                chunk = await self._link.receive()
                self._incoming = [
                    packet
                    for packet in self._codec.read(chunk)
                    if type(packet) is not mqtt5.PingRespPacket
                    or (self._pings and self._pings.popleft())
                ]
            self._waiting_since = math.inf
            if not chunk:
                self._end = self._end or Lost("it closed the connection")
            elif self._incoming and type(self._incoming[-1]) is mqtt5.DisconnectPacket:
                goodbye = self._incoming.pop()
                self._end = objection(
                    "ended the connection", goodbye.reason_code, goodbye.reason_str
                )
        packets, self._incoming = self._incoming, []
        return packets

    async def log_in(self, request: mqtt5.ConnectPacket) -> mqtt5.ConnAckReasonCode:
        with _explained():
            await self._link.send(self._codec.write(request))
        answer, *self._incoming = await self.receive()
        if type(answer) is not mqtt5.ConnAckPacket:
            raise Refused("it does not answer as an MQTT broker does")
        self.terms = answer
        return answer.reason_code

    async def _write(self) -> None:
        # A fault shows itself to the reader too, after the broker's last words.
        with contextlib.suppress(OSError):
            while await self._has_outgoing.wait():
                self._has_outgoing.clear()
                packets, self._outgoing = self._outgoing, []
                await self._link.send(b"".join(packets))

    async def _keep_alive(self) -> None:
        interval = min(self.terms.server_keep_alive or KEEPALIVE, KEEPALIVE) / 2
        pinged = time.monotonic()
        while self._end is None:
            await asyncio.sleep(BEAT_SECONDS)
            now, counts = time.monotonic(), self._is_owed and all(self._pings)
            self._beats += counts
            if self._beats > PATIENCE:
                self._end = Lost("it did not acknowledge a packet, as when it limits their rate")
            elif now - self._waiting_since > 1.5 * KEEPALIVE:
                self._end = Lost("it has stopped answering")
            elif (counts and self._beats > 1) or now - pinged >= interval:
                pinged = now
                self._pings.append(False)
                self.send(mqtt5.PingReqPacket())
        self._link.abort()

    async def _say_goodbye(self) -> None:
        """Wait for the broker to close, or it might never read our last acknowledgements."""
        self.send(mqtt5.DisconnectPacket())
        with contextlib.suppress(OSError):
            async with asyncio.timeout(GOODBYE_SECONDS):
                while self._end is None and await self._link.receive():
                    pass


async def connect(broker: Broker, client_id: str, *, lasting: bool = False) -> Connection:
    """With `lasting`, the broker is asked to keep the session."""
    request = mqtt5.ConnectPacket(
        client_id,
        username=broker.username,
        password=None if broker.password is None else broker.password.encode(),
        clean_start=not lasting,
        keep_alive=KEEPALIVE,
        session_expiry_interval=NEVER_EXPIRES if lasting else 0,
        receive_max=WINDOW,
    )
    try:
        if broker.version is None:
            with contextlib.suppress(_NotSpoken):
                return await _dial(broker, VERSIONS[0], request, has_fallback=True)
        return await _dial(broker, broker.version or VERSIONS[1], request, has_fallback=False)
    except Refused as refusal:
        raise LoginRefused(str(refusal)) from None


async def keeps_clients_apart(broker: Broker, client_id: str) -> bool:
    """Whether two of our connections can stand at once. It asks thrice: brokers restart."""
    for _ in range(3):
        async with await connect(broker, client_id) as one, await connect(broker, f"{client_id}2"):
            one.ping()
            with contextlib.suppress(Lost, Refused):
                await one.receive()
                return True
    return False


class _NotSpoken(Exception):
    """The broker has refused this version or, as an older one may, hung up without a word."""


async def _dial(
    broker: Broker, version: str, request: mqtt5.ConnectPacket, has_fallback: bool
) -> Connection:
    with _explained(), contextlib.ExitStack() as on_failure:
        async with asyncio.timeout(KEEPALIVE):
            link = await open_link(broker)
            on_failure.callback(link.abort)
            connection = Connection(link, version)
            try:
                code = await connection.log_in(request)
            except Lost as error:
                hint = " (if it wants a certificate, see --cert-file)" if broker.tls else ""
                raise _NotSpoken if has_fallback else Lost(f"{error}{hint}") from None
        if code == mqtt5.ConnAckReasonCode.UNSUPPORTED_PROTOCOL_VERSION and has_fallback:
            raise _NotSpoken
        if code != mqtt5.ConnAckReasonCode.SUCCESS:
            raise objection("refused the connection", code, connection.terms.reason_str)
        on_failure.pop_all()
        return connection


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except ssl.SSLCertVerificationError as error:
        cause = error.verify_message
        raise Refused(f"its certificate is not trusted ({cause}); see --ca-file") from None
    except OSError as error:
        alert = (getattr(error, "reason", None) or "").lower().replace("_", " ")
        if "alert" in alert and ("certificate" in alert or "unknown ca" in alert):
            raise Refused(f"it refused our certificate ({alert}); see --cert-file") from None
        if isinstance(error, ConnectionRefusedError):
            raise Lost("the connection was refused") from None
        raise Lost(alert or error.strerror or str(error) or "it does not answer") from None
    except ValueError as error:
        raise Lost(f"it sent what is not MQTT: {error}") from None
