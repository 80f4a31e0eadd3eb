"""Telling new samples from redeliveries, gaps and reboots, by `seq`, `boot`, `t` and contents."""

import math
import struct
from collections.abc import Iterator, Sequence
from zlib import crc32

import msgspec

from stream_seg.live.samples import Sample

REMEMBERED = 8192
"""How many of a pen's latest samples are known again when redelivered: 40 s at 200 Hz."""
MAX_REPEATS = 256
"""How many samples a rebooted pen may share with its earlier life, and still lose none."""

_PRINT_BYTES = 4
_encode = msgspec.msgpack.Encoder().encode

Run = tuple[int, Sequence[Sample]]
"""Consecutive new samples, after a jump: above zero for a gap, below for a reboot."""


def _fingerprints(samples: Sequence[Sample]) -> bytes:
    return struct.pack(f"<{len(samples)}I", *map(crc32, map(_encode, samples)))


class Sequencer:
    """One pen's place in its count."""

    __slots__ = ("boot", "clock", "expected", "highest", "left_off", "repeats", "seen", "unsaved")

    def __init__(self) -> None:
        self.expected: int | None = None
        self.highest = -1
        """No sample seen had a higher `seq`. It is past `expected` only after a reboot."""
        self.left_off: int | None = None
        """What was expected before the latest gap. A pen that sends again may go back there."""
        self.boot: int | None = None
        self.clock: tuple[float, float] | None = None
        """The latest `t` and the highest, in messages without `seq`."""
        self.seen = bytearray()
        """Fingerprints of the latest samples, in order."""
        self.unsaved = 0
        """How many bytes at the end of `seen` no journal has yet."""
        self.repeats: list[Sample] = []
        """The latest run of samples that were seen before. What follows shows what they were."""

    def sort(self, samples: Sequence[Sample], may_repeat: bool = False) -> list[Run]:
        """The samples that count, split where the count jumps or the pen has restarted.

        Samples without `seq` all count, unless they are one message that `may_repeat`.
        """
        numbers = [sample.seq for sample in samples]
        if numbers.count(None) < len(numbers):
            runs = self._sort_numbered(samples, numbers)
        else:
            runs = [(0, self._sort_message(samples) if may_repeat and samples else samples)]
        if {sample.boot for sample in samples} <= {None, self.boot}:
            return runs
        return [part for run in runs for part in self._split_at_boots(*run)]

    def _split_at_boots(self, jump: int, samples: Sequence[Sample]) -> Iterator[Run]:
        start = 0
        for place, sample in enumerate(samples):
            if sample.boot not in (None, self.boot):
                if self.boot is not None:
                    if place:
                        yield jump, samples[start:place]
                    jump, start = min(jump, -1) if place == 0 else -1, place
                self.boot = sample.boot
        yield jump, samples[start:]

    def _sort_message(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """A message is known again by its contents, if it has a time to make them its own."""
        prints, held = _fingerprints(samples), self.repeats
        began = next((sample.t for sample in samples if sample.t is not None), None)
        latest, highest = self.clock or (-math.inf, -math.inf)
        goes_on = bool(held) and _fingerprints(held) + prints in self.seen
        # A bare pen-up is a repeat only if other repeats turn out to lie on both sides of it.
        if began is None:
            is_repeat = goes_on and not any(sample.down for sample in samples)
        else:
            is_repeat = goes_on or (began <= highest and prints in self.seen)
        if is_repeat:
            self.repeats = [*(held if goes_on else ()), *samples][-MAX_REPEATS:]
            return ()
        new, self.repeats = samples, []
        if held and not self.seen.endswith(_fingerprints(held)):
            # A redelivery leads back to the newest sample, or is over. These were new ink if they
            # bore the present time, on a coarse clock, or if the clock has gone back with them.
            went_back = began is not None and began < latest
            if (went_back or held[0].t == latest) and samples[0].boot in (None, held[-1].boot):
                new = [*held, *samples]
            elif not held[-1].down and held[-1].t is None:
                new = [held[-1], *samples]
        elif began is not None and began < latest:  # the pen may be sending some of it again
            sizes = range(min(len(prints), MAX_REPEATS * _PRINT_BYTES), 0, -_PRINT_BYTES)
            overlap = next((size for size in sizes if self.seen.endswith(prints[:size])), 0)
            new = samples[overlap // _PRINT_BYTES :]
        ended = next((sample.t for sample in reversed(new) if sample.t is not None), None)
        if ended is not None:
            self.clock = ended, max(highest, ended, began or ended)
        self.remember(prints if new is samples else _fingerprints(new))
        return new

    def _sort_numbered(self, samples: Sequence[Sample], numbers: list[int | None]) -> list[Run]:
        first = self.expected or 0
        if numbers == [*range(first, first + len(numbers))] and (
            first > self.highest or (self.left_off is None and not self._has_seen(samples[0]))
        ):
            return [self._accept(samples)]
        runs: list[tuple[int, list[Sample]]] = []
        for sample in samples:
            jump, new = self._sort_one(sample)
            if jump or not runs:
                runs.append((jump, []))
            runs[-1][1].extend(new)
        return [*runs]

    def _sort_one(self, sample: Sample) -> Run:
        if sample.seq is None:
            return 0, [sample]
        repeats = self.repeats
        follows = bool(repeats) and repeats[-1].seq == sample.seq - 1
        # Pen-ups may all look alike, so after a reboot one that comes in its turn is no repeat.
        lifts_in_turn = not sample.down and sample.seq == self.expected and not follows
        if not lifts_in_turn and self._has_seen(sample):
            self.repeats = [*repeats[1 - MAX_REPEATS :], sample] if follows else [sample]
            return 0, []
        # A redelivery leads back to a number that is awaited. Repeats that lead to new ink
        # anywhere else were new ink too, from a rebooted pen that began as it had begun before.
        new_too = follows and sample.seq not in (self.expected, self.left_off)
        new_too = new_too and sample.boot in (None, repeats[-1].boot)
        return self._accept([*repeats, sample] if new_too else [sample])

    def _has_seen(self, sample: Sample) -> bool:
        assert sample.seq is not None
        return sample.seq <= self.highest and self.seen.rfind(_fingerprints([sample])) >= 0

    def _accept(self, samples: Sequence[Sample]) -> Run:
        first = samples[0].seq
        assert first is not None
        jump = 0 if self.expected is None else first - self.expected
        if jump:
            is_reboot = jump < 0 and first != self.left_off
            self.left_off = None if is_reboot else self.expected
        self.expected = first + len(samples)
        self.highest = max(self.highest, self.expected - 1)
        self.repeats = []
        self.remember(_fingerprints(samples))
        return jump, samples

    def remember(self, fingerprints: bytes) -> None:
        self.seen += fingerprints
        self.unsaved += len(fingerprints)
        del self.seen[: -REMEMBERED * _PRINT_BYTES]
