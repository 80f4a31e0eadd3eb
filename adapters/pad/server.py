"""The pad's server: its files, a WebSocket for each page, and the SVG download.

A page's socket carries JSON. Samples come in as on any live feed, and events go out in lists.
An object that goes out is news for the page itself; the first is a greeting.
"""

import asyncio
import errno
import math
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

import msgspec

from stream_seg.extras import needs

with needs("pad"):
    from aiohttp import WSMsgType, web

from stream_seg.adapters.pad import STATIC, download, guard
from stream_seg.adapters.pad.history import History, Rounds, segment_again
from stream_seg.live import Batch, Feed, Loop
from stream_seg.live.samples import MAX_MESSAGE_BYTES, decode_samples

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
DEFAULT_PIXELS = 2.0
"""The tolerance for drawing. A mouse moves in whole pixels, and a hand wavers by about as much."""
MOST_SCALE = 8
"""The slider multiplies or divides the tolerance by at most this."""
MAX_DOWNLOAD_BYTES = 64 << 20
"""The samples sent for one SVG: several million."""
EVENTS_A_MESSAGE = 500
"""A page that opens late gets the past in pieces, between which it can paint."""

# Not from `mimetypes`, which on Windows may call scripts plain text.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Pad:
    """Pages to draw on or, given a `history`, to watch it. Keywords are those of `Segmenter`."""

    def __init__(
        self, tolerance: float = DEFAULT_PIXELS, history: History | None = None, **settings: Any
    ) -> None:
        self.opened = asyncio.Event()
        """Set when the first page connects."""
        self._tolerance = tolerance
        self._history = history
        self._settings = settings
        self._files = {path.name: path for path in STATIC.iterdir() if path.suffix in TYPES}
        self._sockets: set[web.WebSocketResponse] = set()
        self._notice = ""

    @asynccontextmanager
    async def serve(self, port: int | None = None) -> AsyncIterator[str]:
        """Listen on loopback, and give the address. With no port, a busy default is passed over."""
        app = web.Application(middlewares=[guard.own_page_only], client_max_size=MAX_DOWNLOAD_BYTES)
        app.on_response_prepare.append(guard.add_headers)
        app.router.add_get("/ink", self._connect)
        app.router.add_post("/svg", self._download)
        app.router.add_post("/clear", self._clear)
        app.router.add_get("/{file:[^/]*}", self._send_file)
        # Open pages never finish by themselves, so there is no use in waiting for them.
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, HOST, DEFAULT_PORT if port is None else port).start()
            except OSError as error:
                if port is not None:
                    cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed"
                    raise ValueError(f"port {port} {cause}; --port 0 takes any free one") from None
                await web.TCPSite(runner, HOST, 0).start()
            yield f"http://{HOST}:{runner.addresses[0][1]}/"
        finally:
            await runner.cleanup()

    async def announce(self, notice: str) -> None:
        """Show a line of text on every page, now and later."""
        self._notice = notice
        for socket in [*self._sockets]:
            with suppress(ConnectionError):
                await socket.send_json({"notice": notice})

    async def _send_file(self, request: web.Request) -> web.Response:
        path = self._files.get(request.match_info["file"] or "index.html")
        if path is None:
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=TYPES[path.suffix])

    async def _download(self, request: web.Request) -> web.Response:
        try:
            body = await asyncio.to_thread(download.svg_of, await request.read(), self._settings)
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return web.Response(body=body, content_type=TYPES[".svg"])

    async def _clear(self, request: web.Request) -> web.Response:
        if self._history is not None:
            self._history.clear()
        return web.Response()

    async def _connect(self, request: web.Request) -> web.WebSocketResponse:
        scale = math.nan
        with suppress(ValueError):
            scale = float(request.query.get("scale", 1))
        if not 1 / MOST_SCALE <= scale <= MOST_SCALE:
            raise web.HTTPBadRequest(text=f"scale must be from 1/{MOST_SCALE} to {MOST_SCALE}")
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        await socket.prepare(request)
        self._sockets.add(socket)
        self.opened.set()
        try:
            with suppress(ConnectionError):
                if self._history is None:
                    await self._sketch(socket, scale)
                else:
                    await self._watch(socket, scale, self._history)
        finally:
            self._sockets.remove(socket)
        return socket

    async def _sketch(self, socket: web.WebSocketResponse, scale: float) -> None:
        await socket.send_json({"watching": False, "tolerance": self._tolerance})
        # A pen may rest on the page for as long as it likes: the page says when it lifts.
        tolerance = scale * self._tolerance
        loop = Loop(_samples_from(socket), tolerance, previews=True, timeout=None, **self._settings)
        await _send(socket, loop.rounds())

    async def _watch(self, socket: web.WebSocketResponse, scale: float, history: History) -> None:
        await socket.send_json({"watching": True, "kept": history.kept, "notice": self._notice})
        rounds = history.follow()
        if scale != 1:
            rounds = segment_again(rounds, scale, **self._settings)
        sending = asyncio.create_task(_send(socket, rounds))
        closing = asyncio.create_task(socket.receive())  # a watching page has nothing to say
        try:
            done, _ = await asyncio.wait([sending, closing], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            sending.cancel()
            closing.cancel()
            await asyncio.gather(sending, closing, return_exceptions=True)


async def _samples_from(socket: web.WebSocketResponse) -> AsyncIterator[Batch]:
    async for message in socket:
        if message.type == WSMsgType.TEXT:
            samples, problem = decode_samples(message.data.encode())
            yield Batch("pad", samples, Feed("pad"), problem=problem)


async def _send(socket: web.WebSocketResponse, rounds: Rounds) -> None:
    async with aclosing(rounds):
        async for events in rounds:
            for done in range(0, len(events), EVENTS_A_MESSAGE):
                piece = events[done : done + EVENTS_A_MESSAGE]
                await socket.send_str(msgspec.json.encode(piece).decode())
