"""Samples from standard input, and events to standard output, a line each."""

import asyncio
import functools
import os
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

_encode_lines = msgspec.json.Encoder().encode_lines


async def print_events(events: list[Event]) -> None:
    """A sink. While it waits for a slow reader, the event loop goes on."""
    await _writer().call(_write_all, sys.stdout.fileno(), _encode_lines(events))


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
