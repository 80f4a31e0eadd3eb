"""Files cut into tasks of about equal work, and what a worker does with one."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Generic, cast

from stream_seg.adapters.extras import MissingExtra
from stream_seg.adapters.readers import PART_BYTES, Part
from stream_seg.adapters.saved import SavedFile
from stream_seg.cli.pipeline.job import Batch, Job, Rendered
from stream_seg.cli.pipeline.summary import Summary
from stream_seg.engine.threads import at_most
from stream_seg.ink.samples import BATCH_SAMPLES, InkBatch
from stream_seg.ink.segmented import SegmentedBatch

FAULTS = (ValueError, OSError, MissingExtra)
"""What costs a drawing or a file, and not the run."""
MOST_FAULTS_SHOWN = 20  # for each file; the rest are counted
# Some tens of milliseconds' work, which hides the cost of handing it to a worker.
LEAST_TASK_BYTES = 2**18
BYTES_TO_OPEN = 4000  # opening and recognising a file takes as long as this much ink
BYTES_A_SAMPLE = 25  # a guess that only moves the progress bar


@dataclass
class Portion(Generic[Batch, Rendered]):
    """Some of one file. It goes to a worker as a part or as batches, and comes back rendered."""

    file: int
    """The file's place in the run."""
    size: int = 0
    """The bytes of input that are done when this is."""
    part: Part | SavedFile | None = None
    batches: list[Batch] = field(default_factory=list)
    rendered: list[Rendered] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    faults: list[Exception] = field(default_factory=list)
    """The first few."""
    fault_count: int = 0
    ends_file: bool = False
    """Whether a fault here costs the rest of the file."""

    def note(self, fault: Exception, ends_file: bool = False) -> None:
        self.fault_count += 1
        self.ends_file |= ends_file
        if ends_file or len(self.faults) < MOST_FAULTS_SHOWN:
            self.faults.append(fault.with_traceback(None))


Task = list[Portion[Batch, Rendered]]


@dataclass(frozen=True)
class Tasks(Generic[Batch, Rendered]):
    job: Job[Batch, Rendered]
    threads: int | None
    """The most that share a drawing which is too long for one task; None for every core."""
    folder: str = field(default_factory=os.getcwd)
    """Where relative paths start, though a cluster's workers are elsewhere."""

    def of(self, paths: Iterable[str], ended: Container[int]) -> Iterator[Task[Batch, Rendered]]:
        """Small files go together, and large ones are cut.

        A file is abandoned once its place in the run is in `ended`.
        """
        task, weight = [], 0
        for file, path in enumerate(paths):
            for portion in self._portions(file, path):
                if file in ended:
                    break
                task.append(portion)
                weight += portion.size + BYTES_TO_OPEN if portion.part else LEAST_TASK_BYTES
                if weight >= LEAST_TASK_BYTES:
                    yield task
                    task, weight = [], 0
        if task:
            yield task

    def _portions(self, file: int, path: str) -> Iterator[Portion[Batch, Rendered]]:
        try:
            for part in self.job.parts(path):
                # A few kilobytes of packed ink are as much work as a megabyte of samples.
                small = isinstance(part, Part) or part.size < BYTES_TO_OPEN
                if part.start is not None or (small and 0 < part.size <= PART_BYTES):
                    yield Portion(file, part.size, part)
                else:
                    yield from self._read_here(file, part)
        except FAULTS as fault:
            yield Portion(file, faults=[fault], fault_count=1, ends_file=True)

    def _read_here(self, file: int, part: Part | SavedFile) -> Iterator[Portion[Batch, Rendered]]:
        """Hand out the ink of a pipe, or of a large file that can only be read from its start."""
        portion: Portion[Batch, Rendered] = Portion(file)
        samples, bytes_left = 0, part.size

        def note(fault: Exception) -> None:
            portion.note(fault)  # whichever is being filled

        try:
            for read in part.batches(note):
                portion.summary.take_notes(read.shared, len(read.ids))
                for batch in self.job.prepare(cast(Batch, read)):
                    portion.batches.append(batch)
                    samples += batch.weight
                    if samples >= BATCH_SAMPLES:
                        portion.size = min(bytes_left, samples * BYTES_A_SAMPLE)
                        bytes_left -= portion.size
                        yield portion
                        portion, samples = Portion(file), 0
        except FAULTS as fault:
            portion.note(fault, ends_file=True)
        portion.size = bytes_left
        yield portion

    def work(self, task: Task[Batch, Rendered]) -> Task[Batch, Rendered]:
        """All that runs in a worker. Small files that are alike wait, and are worked on as one."""
        held: list[tuple[Portion[Batch, Rendered], InkBatch]] = []
        for portion in task:
            part = portion.part
            joins = self.job.joins_files and part is not None and part.start is None
            try:
                for batch in self._read(part, portion) if part else portion.batches:
                    if joins and isinstance(batch, InkBatch) and batch.weight < BATCH_SAMPLES / 2:
                        if held and not _alike(held[0][1], batch):
                            self._attempt_together(held)
                        held.append((portion, batch))
                    else:
                        self._attempt_together(held)
                        self._attempt(batch, portion)
            except FAULTS as fault:
                portion.note(fault, ends_file=True)
            portion.part, portion.batches = None, []
        self._attempt_together(held)
        return task

    def _attempt_together(self, held: list[tuple[Portion[Batch, Rendered], InkBatch]]) -> None:
        """What comes of them goes with the first."""
        if len(held) > 1:
            with suppress(ValueError):  # which is then found, and blamed on its own file
                self._render(cast(Batch, InkBatch.join([ink for _, ink in held])), held[0][0])
                held.clear()
        while held:
            portion, ink = held.pop(0)
            self._attempt(cast(Batch, ink), portion)

    def _attempt(self, batch: Batch, portion: Portion[Batch, Rendered]) -> None:
        try:
            self._render(batch, portion)
        except ValueError as fault:
            if (count := len(batch.ids)) > 1:
                for first, end in (0, count // 2), (count // 2, count):
                    self._attempt(cast(Batch, batch.between(first, end)), portion)
            elif isinstance(batch, InkBatch) and batch.partial:
                raise  # what follows would be a drawing with a hole
            else:
                portion.note(fault)

    def _render(self, batch: Batch, portion: Portion[Batch, Rendered]) -> None:
        with at_most(self.threads if batch.weight > 2 * BATCH_SAMPLES else 1):
            rendered, summary = self.job.work(batch)
        portion.rendered += rendered
        portion.summary.add(summary)

    def _read(self, part: Part | SavedFile, portion: Portion[Batch, Rendered]) -> Iterator[Batch]:
        """Its batches and faults name the file as the user did, wherever the worker is."""
        path = part.path
        found = path if os.getcwd() == self.folder else os.path.join(self.folder, path)

        def renamed(fault: Exception) -> ValueError:
            return ValueError(str(fault).replace(found, path, 1))

        try:
            for batch in replace(part, path=found).batches(lambda bad: portion.note(renamed(bad))):
                if found != path and batch.shared.source.startswith(found):
                    batch = _renamed(batch, found, path)
                portion.summary.take_notes(batch.shared, len(batch.ids))
                yield from self.job.prepare(cast(Batch, batch))
        except ValueError as fault:
            raise renamed(fault) from None


def _alike(first: InkBatch, other: InkBatch) -> bool:
    return first.shared.is_alike(replace(other.shared, source=first.shared.source))


def _renamed(batch: InkBatch | SegmentedBatch, old: str, new: str) -> InkBatch | SegmentedBatch:
    ink = batch if isinstance(batch, InkBatch) else batch.ink
    shared = replace(ink.shared, source=ink.shared.source.replace(old, new, 1))
    ink = replace(ink, ids=[id.replace(old, new, 1) for id in ink.ids], shared=shared)
    return ink if isinstance(batch, InkBatch) else replace(batch, ink=ink)
