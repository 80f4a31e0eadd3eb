"""Live ink on disk: a .sseg file for each pen and page.

Finished strokes wait in the journal as *marks*. A page's new file is first written beside it, as
a *draft*. One commit then forgets the marks and notes that the draft is to be moved over the page.
A crash before that commit leaves the marks, and one after it the draft, so each is stored once,
and a reader only ever opens a whole file.
"""

import asyncio
import contextlib
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.pages import warm_up, with_marks
from stream_seg.live.records import Mark

PENS_A_TURN = 16
PAGE_SECONDS = 0.04
"""The rest after each page. A page costs more than its strokes, so many pens' gather for longer."""
IDLE_SECONDS = 0.1
LONGEST_NAME = 200
"""Bytes. File systems allow 255, and a draft's name is longer than its page's."""

_UNSAFE = re.compile(
    r"[^\w .,+=@()-]|^[. ]|[. ]$|\.(?=sseg$)|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).", re.I
)

Moves = list[tuple[str, str]]


class Store:
    """For `Loop(..., journal=journal, store=Store(folder, journal))`. Faults are OSError."""

    def __init__(self, folder: Path | str, journal: SqliteJournal) -> None:
        self.folder, self._journal = Path(folder).absolute(), journal
        self.folder.mkdir(parents=True, exist_ok=True)
        _move(journal.fact("moves") or [])
        journal.set_fact("moves", [])
        warm_up()

    def path_of(self, pen: str, page: str | None) -> Path:
        *folders, name = map(_file_name, [pen] if page is None else [pen, page])
        return self.folder.joinpath(*folders, f"{name}.sseg")

    async def follow(self, intake: asyncio.Future[None]) -> None:
        journal = self._journal
        while journal.unstored or not intake.done():
            pens = islice(journal.unstored, PENS_A_TURN)
            moves: Moves = []
            if marks := [mark for pen in pens for mark in journal.marks(pen)]:
                moves = await asyncio.to_thread(self._draft, marks)
                journal.stored(marks, moves)
                await asyncio.to_thread(_move, moves)
                journal.set_fact("moves", [])
            await asyncio.wait([intake], timeout=max(PAGE_SECONDS * len(moves), IDLE_SECONDS))

    def _draft(self, marks: list[Mark]) -> Moves:
        pages: dict[tuple[str, str | None], list[Mark]] = defaultdict(list)
        moves: Moves = []
        for mark in marks:
            pages[mark.pen, mark.page].append(mark)
        for name, of_page in pages.items():
            path = self.path_of(*name)
            draft = path.with_name(f".{path.stem}.{self._journal.name}")
            try:
                # Where a file system ignores case, two pages may share a file, and so a draft.
                is_shared = draft.exists() and any(draft.samefile(each) for each, _ in moves)
                latest = draft if is_shared else path
                before = latest.read_bytes() if latest.exists() else b""
                if (after := with_marks(before, of_page)) != before:
                    moves.append((str(draft), str(path)))
                    _write(draft, after)
            except (OSError, ValueError) as error:
                for unused, _ in moves:
                    with contextlib.suppress(OSError):
                        os.unlink(unused)
                cause = getattr(error, "strerror", error)
                raise OSError(
                    f"{path}: cannot store ink, which waits in the journal: {cause}"
                ) from None
        _sync_folders([self.folder, *(Path(draft).parent for draft, _ in moves)])
        return moves


def _file_name(name: str) -> str:
    """One level of a path on any system, which no other name has. It is escaped as in a URL."""
    safe = _UNSAFE.sub(lambda found: "%" + found[0].encode().hex("%").upper(), name).encode()
    if 0 < len(safe) <= LONGEST_NAME:
        return safe.decode()
    digest = hashlib.sha256(name.encode()).hexdigest()[:32]
    return f"{safe[: LONGEST_NAME - 40].decode(errors='ignore')}~{digest}"


def _write(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())


def _move(moves: Moves) -> None:
    for draft, path in moves:
        with contextlib.suppress(FileNotFoundError):  # it was moved just before a crash
            os.replace(draft, path)
    _sync_folders(Path(path).parent for _, path in moves)


def _sync_folders(folders: Iterable[Path]) -> None:
    for folder in {*folders}:
        with contextlib.suppress(OSError):  # not every system can
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
