"""The pad's server: its files, a WebSocket for each page, and the work that a page asks for.

A page's socket carries JSON. Samples come in as on any live feed, and events go out in lists.
An object that goes out is news for the page itself; the first is a greeting.
"""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from stream_seg.adapters.extras import needs

with needs("pad"):
    from aiohttp import WSMsgType, web

from stream_seg.adapters.browser import module_text
from stream_seg.adapters.pad import STATIC, guard, packing, snapping
from stream_seg.adapters.pad.history import History, segment_again
from stream_seg.adapters.pad.recording import Messages, Recording, dropped
from stream_seg.engine.settings import COARSEST, FINEST, Settings
from stream_seg.live import Batch, Feed, Loop
from stream_seg.live.samples import MAX_MESSAGE_BYTES, decode_samples

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
DEFAULT_PIXELS = 1.0
"""The tolerance for drawing. At twice this, small letters lose their shapes."""
MOST_SCALE = 8
"""The slider multiplies or divides the tolerance by at most this."""
MAX_REQUEST_BYTES = 128 << 20
"""The samples sent to be packed: several million."""
MAX_FILE_BYTES = 64 << 20
EVENTS_A_MESSAGE = 500
"""A page that opens late gets the past in pieces, between which it can paint."""

# Not from `mimetypes`, which on Windows may call scripts plain text.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

T = TypeVar("T")


class Query(msgspec.Struct):
    """What a page may ask for in an address."""

    board: Literal["source", "drawing", "file"] = "source"
    scale: Annotated[float, msgspec.Meta(ge=1 / MOST_SCALE, le=MOST_SCALE)] = 1
    joints: Literal["natural", "free"] | None = None
    rush: Annotated[float, msgspec.Meta(ge=0)] = 0
    """How many of a recording's strokes are to come at once."""
    only: Annotated[int, msgspec.Meta(ge=0, le=1 << 53)] | None = None
    """The one drawing of a recording that is to be played."""
    tolerance: Annotated[float, msgspec.Meta(ge=FINEST, le=COARSEST)] | None = None
    """For drawing on ink that was saved at this tolerance."""
    name: Annotated[str, msgspec.Meta(pattern=r"^(?!\.\.?$)[^/\\\x00]+$")] = "file"


class Pad:
    """Pages to draw on at `tolerance` pixels, and to watch a `source`. Other keywords are those of
    `Segmenter`.
    """

    def __init__(
        self,
        tolerance: float = DEFAULT_PIXELS,
        source: History | Recording | None = None,
        **settings: Any,
    ) -> None:
        self._tolerance = tolerance
        self._source = source
        self._settings = Settings(tolerance=1, **settings).model_dump(exclude={"tolerance"})
        self._files = {path.name: path.read_bytes() for path in STATIC.glob("*.*")}
        self._files["stream-seg.js"] = module_text().encode()
        self._workers = ThreadPoolExecutor(2)
        """So that a snap need not wait for a full page to be packed."""
        self._warming: list[Future[None]] = []

    def warm_up(self) -> None:
        """Begin to load the kernels that snap and pack. The first time, they have to compile."""
        self._warming = [self._workers.submit(job.warm_up) for job in (snapping, packing)]

    @property
    def is_warming(self) -> bool:
        return not all(job.done() for job in self._warming)

    @asynccontextmanager
    async def serve(self, port: int | None = None) -> AsyncIterator[str]:
        """Listen on loopback, and give the address. With no port, a busy default is passed over."""
        app = web.Application(middlewares=[guard.own_page_only], client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(guard.add_headers)
        app.router.add_get("/ink", self._connect)
        app.router.add_post("/pack", self._pack)
        app.router.add_post("/figure", self._figure)
        app.router.add_post("/{what:clear|unclear}", self._clear)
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

    async def _send_file(self, request: web.Request) -> web.Response:
        name = request.match_info["file"] or "index.html"
        kind = TYPES.get(PurePath(name).suffix)
        if not kind or name not in self._files:
            raise web.HTTPNotFound
        return web.Response(body=self._files[name], content_type=kind)

    def _asked(self, request: web.Request) -> tuple[Query, dict[str, Any]]:
        try:
            query = msgspec.convert(dict(request.query), Query, strict=False)
        except ValueError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return query, self._settings | ({"joints": query.joints} if query.joints else {})

    async def _work(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return await asyncio.wrap_future(self._workers.submit(function, *arguments))
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=str(error)) from None

    async def _pack(self, request: web.Request) -> web.Response:
        _, settings = self._asked(request)
        body, sample_bytes = await self._work(packing.packed, await request.read(), settings)
        return web.Response(body=body, headers={"Sample-Bytes": str(sample_bytes)})

    async def _figure(self, request: web.Request) -> web.Response:
        return web.json_response(await self._work(snapping.snap, await request.read()))

    async def _clear(self, request: web.Request) -> web.Response:
        if isinstance(self._source, History):
            is_clear = request.match_info["what"] == "clear"
            (self._source.clear if is_clear else self._source.unclear)()
        return web.Response()

    async def _connect(self, request: web.Request) -> web.WebSocketResponse:
        query, settings = self._asked(request)
        source = self._source
        most = MAX_FILE_BYTES if query.board == "file" else MAX_MESSAGE_BYTES
        socket = web.WebSocketResponse(max_msg_size=most + 1, compress=False)
        await socket.prepare(request)
        greeting = {
            "tolerance": self._tolerance,
            "joints": self._settings["joints"],
            "source": source and {"name": source.name, "recorded": isinstance(source, Recording)},
            **(source.news if isinstance(source, History) else {}),
        }
        how = query.rush, query.scale, settings, query.only
        with suppress(ConnectionError):
            await socket.send_json(greeting)
            if query.board == "file":
                if isinstance(data := (await socket.receive()).data, bytes):
                    await _show(socket, dropped(query.name, data, *how))
            elif query.board == "drawing" or source is None:
                # A pen may rest on the page for as long as it likes: the page says when it lifts.
                samples = _samples_from(socket)
                tolerance = query.tolerance or query.scale * self._tolerance
                loop = Loop(samples, tolerance, previews=True, timeout=None, **settings)
                await _send(socket, loop.rounds())
            elif isinstance(source, Recording):
                await _show(socket, source.messages(*how))
            else:
                rounds = source.follow()
                if query.scale != 1 or settings != self._settings:
                    rounds = segment_again(rounds, query.scale, **settings)
                await _show(socket, rounds, source.notices())
        return socket


async def _samples_from(socket: web.WebSocketResponse) -> AsyncIterator[Batch]:
    async for message in socket:
        if message.type == WSMsgType.TEXT:
            samples, problem = decode_samples(message.data.encode())
            yield Batch("pad", samples, Feed("pad"), problem=problem)


async def _show(socket: web.WebSocketResponse, *streams: Messages) -> None:
    """Send until the page leaves. If one of several streams ends, the socket is closed, and the
    page asks for everything again.
    """
    closing = asyncio.create_task(socket.receive())  # a watching page has nothing to say
    tasks: list[asyncio.Task[Any]] = [asyncio.create_task(_send(socket, one)) for one in streams]
    try:
        done, _ = await asyncio.wait([*tasks, closing], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
        if len(streams) == 1:
            await closing
    finally:
        for task in (*tasks, closing):
            task.cancel()
        await asyncio.gather(*tasks, closing, return_exceptions=True)


async def _send(socket: web.WebSocketResponse, messages: Messages) -> None:
    async with aclosing(messages):
        async for message in messages:
            if isinstance(message, dict):
                await socket.send_json(message)
                continue
            for done in range(0, len(message), EVENTS_A_MESSAGE):
                piece = map(snapping.with_outline, message[done : done + EVENTS_A_MESSAGE])
                await socket.send_str(msgspec.json.encode([*piece]).decode())
