"""What every format's `read(source) -> Iterator[Drawing]` is given."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from stream_seg.adapters.readers.options import DEFAULTS, ReadOptions
from stream_seg.ink import Drawing, Stroke

# The most that is held at once: a line of a file that streams, or the whole of any other, once
# unpacked. That is some ten million samples; a full page of notes is under 10 MB.
MAX_BYTES = 256 * 2**20
_BLOCK = 2**20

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

    def too_large(self, line: int | None = None) -> ValueError:
        return self.error(line, f"is over the limit of {MAX_BYTES >> 20} MB")

    def drawing(self, strokes: list[Stroke], id: str | None = None, **fields: Any) -> Drawing:
        return Drawing(id or self.name, strokes, self.name, **fields)

    def data(self) -> bytes:
        whole = io.BytesIO()
        while block := self.stream.read(_BLOCK):
            if whole.tell() + len(block) > MAX_BYTES:
                raise self.too_large()
            whole.write(block)
        return whole.getvalue()

    def text(self) -> str:
        return decoded(io.BytesIO(self.data())).read()

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line with its number, as it arrives."""
        lines = iter(lambda: self.stream.readline(MAX_BYTES), b"")
        for number, line in enumerate(lines, self.first_line):
            if len(line) == MAX_BYTES:
                raise self.too_large(number)
            yield number, line

    def blocks(self, size: int) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, of about this size, each with the number of its first."""
        line = self.first_line
        while block := self.stream.read(size) + self.stream.readline(MAX_BYTES):
            if len(block) - block.rfind(b"\n", 0, -1) > MAX_BYTES:
                raise self.too_large(line + block.count(b"\n", 0, -1))
            yield line, block
            line += block.count(b"\n")


def decoded(stream: IO[bytes]) -> IO[str]:
    """Text with every kind of line end as a line feed. A stray byte in a note costs no ink."""
    return io.TextIOWrapper(stream, "utf-8-sig", "replace")


def rewound(head: bytes, rest: IO[bytes]) -> IO[bytes]:
    """A stream with what was taken from it put back, which a pipe cannot do by seeking."""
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
