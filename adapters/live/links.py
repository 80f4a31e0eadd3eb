"""A stream of bytes to a broker: TCP or WebSocket, with or without TLS. Faults are OSError."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Iterator
from typing import Protocol

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.broker import Broker

with needs("mqtt"):
    from websockets.asyncio.client import ClientConnection, connect
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
    from websockets.typing import Subprotocol

CHUNK_BYTES = 1 << 18

# websockets logs what it also raises.
_unheard = logging.Logger("websockets", logging.CRITICAL)


class Refused(ConnectionError):
    """The broker will not do as it is asked, so there is no use in trying again."""


class Link(Protocol):
    async def receive(self) -> bytes:
        """The next bytes; none if the broker has closed it."""

    async def send(self, data: bytes) -> None: ...

    def abort(self) -> None: ...


async def open_link(broker: Broker) -> Link:
    if broker.path is None:
        streams = asyncio.open_connection(
            broker.host, broker.port, ssl=broker.tls, limit=CHUNK_BYTES
        )
        return _Tcp(*await streams)
    with _as_os_errors():
        opening = connect(
            str(broker),
            ssl=broker.tls,
            subprotocols=[Subprotocol("mqtt")],
            compression=None,
            proxy=None,
            ping_interval=None,
            max_size=None,
            logger=_unheard,
        )
        return _WebSocket(await opening)


class _Tcp:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._socket = writer.get_extra_info("socket")

    async def receive(self) -> bytes:
        data = await self._reader.read(CHUNK_BYTES)
        if hasattr(socket, "TCP_QUICKACK") and not self._writer.is_closing():
            # A broker that waits for TCP's delayed acknowledgement would stall for 40 ms.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return data

    async def send(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)
            await self._writer.drain()

    def abort(self) -> None:
        self._writer.transport.abort()


class _WebSocket:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection

    async def receive(self) -> bytes:
        with contextlib.suppress(ConnectionClosed):
            while not (data := await self._connection.recv(decode=False)):
                pass
            return data
        return b""

    async def send(self, data: bytes) -> None:
        with _as_os_errors():
            await self._connection.send(data)

    def abort(self) -> None:
        self._connection.transport.abort()


@contextlib.contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except WebSocketException as error:
        is_refusal = isinstance(error, InvalidStatus) and error.response.status_code in (
            401,
            403,
            404,
        )
        raise (Refused if is_refusal else ConnectionError)(str(error)) from None
