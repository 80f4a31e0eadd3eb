"""The loop's durable memory, in SQLite.

Each round of the loop appends one row to a log, so a commit costs the same however many pens
it covers. Now and then a pen is summed up under its own name; the log is then cut from its
old end, and all that stays of finished strokes is a stroke number and fingerprints. Events
wait in it for the sinks, and finished strokes, or *marks*, for a store.
"""

import contextlib
import math
import secrets
import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from stream_seg.adapters.live.witness import Witness
from stream_seg.ink.events import Event
from stream_seg.live.limits import MAX_WAITING_BYTES
from stream_seg.live.records import Mark, Step

VERSION = 3
FILE_NAME = "journal.sqlite"
WITNESS_NAME = "journal.witness"
# Finished ink leaves the disk within SUMMARY_SECONDS + ERASE_SECONDS, and ten is promised.
SUMMARY_SECONDS = 6.0
"""From one summary of a pen to its next. Longer writes less, and recovers more slowly."""
ERASE_SECONDS = 1.0
"""How long SQLite's write-ahead log may hold what has been deleted."""
READ_BYTES = 1 << 18
"""Of waiting events at a time."""
MARK_BYTES = 1 << 22
"""Of a pen's marks at a time."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, steps BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS pens
    (name TEXT PRIMARY KEY, through INTEGER NOT NULL, summary BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS ink (pen TEXT NOT NULL, stroke INTEGER NOT NULL, steps BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS ink_by_pen ON ink (pen, stroke);
CREATE TABLE IF NOT EXISTS outbox (events BLOB NOT NULL);
CREATE TABLE marks (pen TEXT NOT NULL, mark BLOB NOT NULL);
DROP TABLE IF EXISTS receipts;
PRAGMA user_version = {VERSION};
COMMIT;
"""
"""It also brings any earlier version up to this one."""

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.decode


@dataclass(slots=True)
class _Unsummed:
    """What the log alone holds of one pen."""

    first_row: int
    turn: float
    """When it is to be summed up."""
    stroke: int = -1
    ink: list[msgspec.Raw] = field(default_factory=list)
    """The encoded steps that drew on that stroke."""


def _next_turn(pen: str) -> float:
    """Names spread the pens' turns evenly: to erase all the log at once would stall the loop."""
    now, turn = time.monotonic(), SUMMARY_SECONDS * crc32(pen.encode()) / 2**32
    return now + (turn - now) % SUMMARY_SECONDS


class SqliteJournal:
    """A `stream_seg.live.records.Journal` in `folder`, locked against other processes."""

    def __init__(self, folder: Path | str) -> None:
        Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = Path(folder, FILE_NAME)
        self._unsummed: dict[str, _Unsummed] = {}  # oldest first
        self._recovered: dict[str, list[Step]] = defaultdict(list)
        self.unstored: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
        """The row and size of each pen's marks. The pen that has waited longest comes first."""
        self._newest_row = self._delivered = 0
        self._erase_at = math.inf
        with self._explained(), contextlib.ExitStack() as on_failure:
            self._db = sqlite3.connect(self.path, timeout=1, isolation_level=None)
            on_failure.callback(self._db.close)
            self._prepare()
            self._witness = Witness(Path(folder, WITNESS_NAME))
            on_failure.callback(self._witness.close)
            self.epoch: str = self.fact("epoch") or self.set_fact("epoch", secrets.token_hex(6))
            self.name: str = self.fact("name") or self.set_fact("name", self.epoch)
            """Its first epoch, which it keeps for life."""
            self._commits: int = self.fact("commits") or 0
            self.rolled_back = self._epoch_is_unsaved = not self._witness.agrees_with(self._commits)
            if self.rolled_back:
                self.epoch = secrets.token_hex(6)
            else:
                self._witness.note(self._commits, durably=True)
            self._erase()
            self._read_log()
            on_failure.pop_all()

    def _prepare(self) -> None:
        # In this mode SQLite keeps its file lock until the process lets go or dies.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise ValueError(f"{self.path}: a later stream-seg wrote this (version {version})")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "PRAGMA secure_delete = ON; BEGIN EXCLUSIVE; COMMIT;"
        )
        if version == 1:  # it left deleted ink in its free pages
            self._db.execute("VACUUM")
        if version < VERSION:
            self._db.executescript(_SCHEMA)

    def _read_log(self) -> None:
        through = dict(self._db.execute("SELECT name, through FROM pens"))
        self._newest_row = max(through.values(), default=0)
        for row, blob in self._db.execute("SELECT id, steps FROM log ORDER BY id"):
            self._newest_row = row
            for pen, encoded in _decode(blob, type=dict[str, msgspec.Raw]).items():
                if row > through.get(pen, 0):
                    step = _decode(encoded, type=Step)
                    self._recovered[pen].append(step)
                    self._note(pen, step, encoded.copy())
        query = "SELECT rowid, length(events) FROM outbox ORDER BY rowid"
        self._waiting = deque(self._db.execute(query))
        """The number and size of each round in the outbox."""
        self._waiting_bytes = sum(size for _, size in self._waiting)
        self.last_round: int = self._waiting[-1][0] if self._waiting else 0
        query = "SELECT pen, rowid, length(mark) FROM marks ORDER BY rowid"
        for pen, row, size in self._db.execute(query):
            self.unstored[pen].append((row, size))
            self._waiting_bytes += size

    def close(self) -> None:
        self._db.close()
        self._witness.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, msgspec.DecodeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise OSError(f"{self.path} is in use by another process") from None
            raise OSError(f"{self.path}: cannot use the journal: {error}") from None

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row and _decode(row[0])

    def set_fact(self, name: str, value: Any) -> Any:
        with self._explained():
            self._db.execute("REPLACE INTO facts VALUES (?, ?)", [name, _encode(value)])
        return value

    def active_pens(self) -> list[str]:
        with self._explained():
            drawing = [pen for (pen,) in self._db.execute("SELECT DISTINCT pen FROM ink")]
        return [*dict.fromkeys([*drawing, *self._recovered])]

    def recall(self, pen: str) -> list[Step]:
        steps = []
        with self._explained():
            query = "SELECT steps FROM ink WHERE pen = ? ORDER BY rowid"
            for (blob,) in self._db.execute(query, [pen]):
                steps += _decode(blob, type=list[Step])
            for (blob,) in self._db.execute("SELECT summary FROM pens WHERE name = ?", [pen]):
                steps.append(_decode(blob, type=Step))
        return steps + self._recovered.pop(pen, [])

    def waiting(self, after: int, upto: int) -> tuple[int, list[Event]]:
        events, size = [], 0
        query = "SELECT rowid, events FROM outbox WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
        with self._explained(), contextlib.closing(self._db.execute(query, [after, upto])) as rows:
            for round, blob in rows:
                events += _decode(blob)
                if (size := size + len(blob)) >= READ_BYTES:
                    return round, events
        return upto, events

    def delivered(self, upto: int) -> None:
        self._delivered, self.last_round = upto, max(upto, self.last_round)

    @property
    def is_full(self) -> bool:
        return self._waiting_bytes >= MAX_WAITING_BYTES

    def marks(self, pen: str) -> list[Mark]:
        """The first of a pen's marks that are not stored yet."""
        marks, total = [], 0
        with self._explained():
            for row, size in self.unstored[pen]:
                query = self._db.execute("SELECT mark FROM marks WHERE rowid = ?", [row])
                marks.append(_decode(query.fetchone()[0], type=Mark))
                if (total := total + size) >= MARK_BYTES:
                    break
        return marks

    def stored(self, marks: list[Mark], moves: list[tuple[str, str]]) -> None:
        """Forget marks that `marks` gave, and in the same commit note the fact "moves"."""
        with self._explained(), self._db as db:
            db.execute("BEGIN")
            self.set_fact("moves", moves)
            for mark in marks:
                waiting = self.unstored.pop(mark.pen)
                row, size = waiting.popleft()
                db.execute("DELETE FROM marks WHERE rowid = ?", [row])
                self._waiting_bytes -= size
                if waiting:
                    self.unstored[mark.pen] = waiting
        self._erase_at = min(self._erase_at, time.monotonic() + ERASE_SECONDS)

    def due_pens(self) -> list[str]:
        now = time.monotonic()
        return [pen for pen, unsummed in self._unsummed.items() if unsummed.turn <= now]

    def commit(
        self,
        steps: dict[str, Step],
        summaries: dict[str, Step],
        round: int,
        events: list[Event],
        marks: Sequence[Mark] = (),
    ) -> None:
        has_delivered = bool(self._waiting) and self._waiting[0][0] <= self._delivered
        if steps or summaries or events or has_delivered or self._epoch_is_unsaved:
            self._commits += 1
            with self._explained(), self._db as db:
                db.execute("BEGIN")
                if self._epoch_is_unsaved:
                    self.set_fact("epoch", self.epoch)
                self.set_fact("commits", self._commits)
                if steps:
                    self._append(steps)
                if summaries:
                    self._sum_up(summaries)
                for mark in marks:
                    blob = _encode(mark)
                    row = db.execute("INSERT INTO marks VALUES (?, ?)", [mark.pen, blob]).lastrowid
                    self.unstored[mark.pen].append((row or 0, len(blob)))
                    self._waiting_bytes += len(blob)
                if has_delivered:
                    db.execute("DELETE FROM outbox WHERE rowid <= ?", [self._delivered])
                    while self._waiting and self._waiting[0][0] <= self._delivered:
                        self._waiting_bytes -= self._waiting.popleft()[1]
                if events:
                    blob = _encode(events)
                    db.execute("INSERT INTO outbox (rowid, events) VALUES (?, ?)", [round, blob])
                    self._waiting.append((round, len(blob)))
                    self._waiting_bytes += len(blob)
                    self.last_round = round
            self._witness.note(self._commits, durably=bool(events))
            self._epoch_is_unsaved = False
            self._erase_at = min(self._erase_at, time.monotonic() + ERASE_SECONDS)
        if time.monotonic() >= self._erase_at:
            self._erase()

    def _erase(self) -> None:
        with self._explained():
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._erase_at = math.inf

    def _append(self, steps: dict[str, Step]) -> None:
        self._newest_row += 1
        encoded = {pen: msgspec.Raw(_encode(step)) for pen, step in steps.items()}
        self._db.execute("INSERT INTO log VALUES (?, ?)", [self._newest_row, _encode(encoded)])
        for pen, step in steps.items():
            self._note(pen, step, encoded[pen])

    def _note(self, pen: str, step: Step, encoded: msgspec.Raw) -> None:
        unsummed = self._unsummed.get(pen)
        if unsummed is None:
            unsummed = self._unsummed[pen] = _Unsummed(self._newest_row, _next_turn(pen))
        if step.stroke != unsummed.stroke:
            unsummed.stroke, unsummed.ink = step.stroke, []
        if step.ink or step.terms:
            unsummed.ink.append(encoded)

    def _sum_up(self, summaries: dict[str, Step]) -> None:
        db = self._db
        for pen, summary in summaries.items():
            row = [pen, self._newest_row, _encode(summary)]
            db.execute("REPLACE INTO pens VALUES (?, ?, ?)", row)
            db.execute("DELETE FROM ink WHERE pen = ? AND stroke < ?", [pen, summary.stroke])
            unsummed = self._unsummed.pop(pen, None)
            if unsummed and unsummed.ink and unsummed.stroke == summary.stroke:
                row = [pen, summary.stroke, _encode(unsummed.ink)]
                db.execute("INSERT INTO ink VALUES (?, ?, ?)", row)
        oldest = next(iter(self._unsummed.values()), _Unsummed(self._newest_row + 1, 0))
        db.execute("DELETE FROM log WHERE id < ?", [oldest.first_row])
