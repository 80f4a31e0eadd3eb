"""A count of a journal's commits, kept outside it.

SQLite takes a damaged write-ahead log for one that a crash cut short, and goes back to an earlier
commit without a word. A journal that is behind its witness has done so.
"""

import os
import struct
from pathlib import Path
from zlib import crc32

_RECORD = struct.Struct("<QI")
_sync = getattr(os, "fdatasync", os.fsync)


class Witness:
    def __init__(self, path: Path) -> None:
        path.touch(0o600)
        self._file = path.open("r+b", buffering=0)

    def agrees_with(self, commits: int) -> bool:
        """Whether it has seen no more commits than these. One that is damaged cannot say so."""
        record = self._file.read(_RECORD.size)
        seen = int.from_bytes(record[:8], "little")
        return not record or (record == _record(seen) and seen <= commits)

    def note(self, commits: int, durably: bool) -> None:
        self._file.seek(0)
        self._file.write(_record(commits))
        if durably:
            _sync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def _record(commits: int) -> bytes:
    return _RECORD.pack(commits, crc32(commits.to_bytes(8)))
