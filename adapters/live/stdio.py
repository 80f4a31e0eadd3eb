"""Samples from standard input, and events to standard output, a line each."""

import asyncio
import contextlib
import functools
import os
import select
import stat
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

import msgspec

from stream_seg.ink.events import Event
from stream_seg.live.protocols import Batch, Feed
from stream_seg.live.samples import MAX_MESSAGE_BYTES, Sample, decode_samples

PEN = "stdin"
CHUNK_BYTES = 1 << 16
ATOMIC_BYTES = getattr(select, "PIPE_BUF", 512)

_encode_lines = msgspec.json.Encoder().encode_lines


async def print_events(events: list[Event]) -> None:
    """A sink. While it waits for a slow reader, the event loop goes on."""
    descriptor = sys.stdout.fileno()
    lines = _encode_lines([event for event in events if event["event"] != "packed"])
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        _end_torn_line(descriptor)
        _write_all(descriptor, lines)
    else:
        await _writer().call(_write_whole_lines, descriptor, lines)


@functools.cache
def _end_torn_line(descriptor: int) -> None:
    """Once, in a log that an earlier run has left so, as on a full disk."""
    with contextlib.suppress(OSError), open(f"/dev/fd/{descriptor}", "rb") as log:
        log.seek(-1, os.SEEK_END)
        if log.read(1) != b"\n":
            os.write(descriptor, b"\n")


def _write_whole_lines(descriptor: int, lines: bytes) -> None:
    """The program may end while a write waits, so none asks a pipe for what it can take in part."""
    start = 0
    while start < len(lines):
        end = lines.rfind(b"\n", start, start + ATOMIC_BYTES) + 1
        if not end:
            end = lines.index(b"\n", start) + 1
            _make_room(descriptor, end - start)
        _write_all(descriptor, lines[start:end])
        start = end


def _make_room(descriptor: int, size: int) -> None:
    if sys.platform == "linux":
        import fcntl
        import termios

        readers = select.poll()
        readers.register(descriptor, select.POLLERR)
        with contextlib.suppress(OSError):  # it is no pipe
            if fcntl.fcntl(descriptor, fcntl.F_GETPIPE_SZ) < size:
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)
            while any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4))) and not readers.poll(1):
                pass


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


async def read_lines(descriptor: int, feed: Feed) -> AsyncIterator[Batch]:
    """A source: one pen, with a sample or a list of samples on each line of a file or pipe."""
    number, rest, chunk, reader = 0, b"", None, _Blocking()
    while chunk != b"":
        chunk = await reader.call(os.read, descriptor, CHUNK_BYTES)
        *lines, rest = (rest + (chunk or b"\n")).split(b"\n")
        rest = rest[: MAX_MESSAGE_BYTES + 1]  # enough to be refused, however long it goes on
        for batch in _batches(lines, number + 1, feed):
            yield batch
        number += len(lines)


def _batches(lines: list[bytes], first_number: int, feed: Feed) -> Iterator[Batch]:
    samples: list[Sample] = []
    for number, line in enumerate(lines, first_number):
        if line.strip():
            usable, problem = decode_samples(line)
            samples += usable
            if problem is not None:
                yield Batch(PEN, (), problem=f"line {number}: {problem}")
    yield Batch(PEN, samples, feed)


class _Blocking:
    """A thread for calls that may block for ever.

    asyncio cannot wait on a plain file, and its executor would keep the program from ending.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        outcome: Future[Any] = Future()
        self._calls.put((outcome, functools.partial(function, *arguments)))
        return await asyncio.wrap_future(outcome)

    def _serve(self) -> None:
        while True:
            outcome, call = self._calls.get()
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(call())
                except OSError as error:
                    outcome.set_exception(error)


_writer = functools.cache(_Blocking)
