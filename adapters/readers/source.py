"""What every format's `read(source) -> Iterator[Drawing]` is given."""

import io
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, Any, cast

import numpy as np

from stream_seg.adapters.readers.options import DEFAULTS, ReadOptions
from stream_seg.ink.drawing import Drawing, Stroke

# The most that is held at once: a line of a file that streams, or the whole of any other, once
# unpacked. That is some ten million samples; a full page of notes is under 10 MB.
MAX_BYTES = 256 * 2**20
_BLOCK = 2**20
NULS = "has NUL bytes in place of text, as a crash or a bad disk leaves"

OnDamage = Callable[[ValueError], object]


def refuse(damage: ValueError) -> None:
    raise damage from None


@dataclass(frozen=True, slots=True)
class Source:
    """An open recording, or a run of its lines."""

    name: str
    stream: IO[bytes]
    head: bytes = b""
    """A copy of how the stream begins."""
    options: ReadOptions = DEFAULTS
    first_line: int = 1
    on_damage: OnDamage = refuse

    def error(self, line: int | None, cause: object) -> ValueError:
        return ValueError(f"{self.name}{f', line {line}' if line else ''}: {cause}")

    def damaged(self, line: int | None, cause: object) -> None:
        """Report damage that the reader can pass over. It raises if the user wants all or none."""
        self.on_damage(self.error(line, cause))

    @contextmanager
    def blamed(self, line: int | None = None) -> Iterator[None]:
        """Give a `ValueError` its place."""
        try:
            yield
        except ValueError as error:
            raise self.error(line, error) from None

    def too_large(self, line: int | None = None) -> ValueError:
        return self.error(line, f"is over the limit of {MAX_BYTES >> 20} MB")

    def drawing(self, strokes: list[Stroke], id: str | None = None, **fields: Any) -> Drawing:
        return Drawing(id or self.name, strokes, self.name, **fields)

    def holding(self, data: bytes) -> "Source":
        """The same file, once unpacked or mended."""
        return replace(self, stream=io.BytesIO(data), head=b"")

    def data(self) -> bytes:
        whole = io.BytesIO()
        while block := self.stream.read(_BLOCK):
            if whole.tell() + len(block) > MAX_BYTES:
                raise self.too_large()
            whole.write(block)
        return whole.getvalue()

    def text(self, *, with_nuls: bool = False) -> str:
        """All of it, with every kind of line end as a line feed."""
        data = self.data().removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not with_nuls and (at := data.find(b"\0")) >= 0:
            raise self.error(data.count(b"\n", 0, at) + 1, NULS)
        return decoded(data)

    def blocks(self, size: int) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each with the number of its first: about this size, or from a
        pipe what has arrived."""
        line, stream = self.first_line, cast(io.BufferedIOBase, self.stream)
        read = stream.read if stream.seekable() else stream.read1
        while block := read(size):
            if not block.endswith(b"\n"):
                block += stream.readline(MAX_BYTES)
            if len(block) - block.rfind(b"\n", 0, -1) > MAX_BYTES:
                raise self.too_large(line + block.count(b"\n", 0, -1))
            yield line, block
            line += count_lines(block)


def count_lines(data: bytes) -> int:
    ends = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))  # quicker than `count`
    return int(ends) + (not data.endswith(b"\n"))


def decoded(data: bytes) -> str:
    """A stray byte is spelt out, so it costs no ink and names that differ stay different."""
    return data.decode("utf-8", "backslashreplace")


def rewound(head: bytes, rest: IO[bytes]) -> IO[bytes]:
    """A stream with what was taken from it put back, which a pipe cannot do by seeking."""
    if rest.seekable():
        rest.seek(-len(head), io.SEEK_CUR)
        return rest
    return io.BufferedReader(_Joined(head, rest), _BLOCK)


class _Joined(io.RawIOBase):
    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._head.readinto(buffer):
            return size
        arrived = self._rest.read1(len(buffer))
        buffer[: len(arrived)] = arrived
        return len(arrived)
