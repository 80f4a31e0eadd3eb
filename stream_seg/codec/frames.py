"""The .sseg container: a signature, then checksummed frames. docs/sseg-format.md specifies it."""

import zlib
from collections.abc import Iterator
from typing import IO

from stream_seg.codec.heads import FIELDS_OF_VERSION
from stream_seg.codec.values import read_exactly, read_varint, varint

SIGNATURE = b"\x89SG"
DRAWING_GOES_ON, DRAWING_ENDS, FILE_ENDS = range(3)
MOST_BYTES = 1 << 25

Framed = tuple[int, int, bytes, int]
"""Where a frame starts, counting any signature; the version, if it opens a file, or else 0; its
body; and its ending."""


class FrameWriter:
    """One file. A frame is held until the next, as its ending depends on that."""

    def __init__(self, file: IO[bytes], version: int) -> None:
        self.version, self._file, self._checksum = version, file, 0
        self._opening, self._body = SIGNATURE + bytes([version]), b""

    def add(self, body: bytes, opens_drawing: bool) -> None:
        if self._body:
            self._write(DRAWING_ENDS if opens_drawing else DRAWING_GOES_ON)
        self._body = body

    def close(self) -> None:
        self._write(FILE_ENDS)

    def _write(self, ending: int) -> None:
        frame = self._opening + varint(3 * len(self._body) + ending) + self._body
        self._opening, self._checksum = b"", zlib.crc32(frame, self._checksum)
        self._file.write(frame + self._checksum.to_bytes(4, "little"))


def read_frames(stream: IO[bytes]) -> Iterator[Framed]:
    """Of files that lie end to end. Damage raises ValueError."""
    at, ending, checksum = 0, FILE_ENDS, 0
    while True:
        opening = b""
        if ending == FILE_ENDS:
            if not (opening := stream.read(len(SIGNATURE) + 1)):
                return
            _check_opening(opening, at)
            checksum = 0
        try:
            size, ending = divmod(count := read_varint(stream), 3)
            if size > MOST_BYTES:
                raise ValueError(f"a frame claims over {MOST_BYTES >> 20} MB")
            frame = opening + varint(count) + (body := read_exactly(stream, size))
            checksum = zlib.crc32(frame, checksum)
            if checksum != int.from_bytes(read_exactly(stream, 4), "little"):
                raise ValueError("the checksum is wrong")
        except (EOFError, ValueError) as error:
            raise damage(error, at) from None
        yield at, opening[-1] if opening else 0, body, ending
        at += len(frame) + 4


def damage(error: Exception, at: int) -> ValueError:
    if isinstance(error, EOFError):
        return ValueError(f"it is cut short, or damaged, after byte {at:,}")
    return ValueError(f"it is damaged after byte {at:,}: {error}")


def _check_opening(opening: bytes, at: int) -> None:
    if not SIGNATURE.startswith(opening[: len(SIGNATURE)]):
        raise ValueError(f"what follows its end, at byte {at:,}, is not packed ink")
    if len(opening) > len(SIGNATURE) and opening[-1] not in FIELDS_OF_VERSION:
        raise ValueError(
            f"it is damaged, or in version {opening[-1]} of the format; "
            f"this release reads versions 1 to {max(FIELDS_OF_VERSION)}"
        )
