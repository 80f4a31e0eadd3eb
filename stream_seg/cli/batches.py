"""Files cut into tasks of about equal work, and what a worker does with one."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from stream_seg.adapters.extras import MissingExtra
from stream_seg.adapters.readers import PART_BYTES
from stream_seg.cli.job import Job
from stream_seg.cli.summary import Summary
from stream_seg.ink.samples import BATCH_SAMPLES, SAMPLES_A_DRAWING, InkBatch

FAULTS = (ValueError, OSError, MissingExtra)
"""What costs a drawing or a file, and not the run."""
MOST_FAULTS_SHOWN = 20  # for each file; the rest are counted
# Some tens of milliseconds' work, which hides the cost of handing it to a worker.
LEAST_TASK_BYTES = 2**18
BYTES_TO_OPEN = 4000  # opening and recognising a file takes as long as this much ink
BYTES_A_SAMPLE = 25  # a guess that only moves the progress bar


@dataclass
class Portion:
    """Some of one file. It goes to a worker as a part or as batches, and comes back rendered."""

    file: int
    """The file's place in the run."""
    size: int = 0
    """The bytes of input that are done when this is."""
    part: Any = None
    batches: list[Any] = field(default_factory=list)
    rendered: list[Any] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    faults: list[Exception] = field(default_factory=list)
    """The first few."""
    fault_count: int = 0
    ends_file: bool = False
    """Whether a fault here costs the rest of the file."""

    def take(self, rendered: list[Any], summary: Summary) -> None:
        self.rendered += rendered
        self.summary.add(summary)

    def note(self, fault: Exception, ends_file: bool = False) -> None:
        self.fault_count += 1
        self.ends_file |= ends_file
        if ends_file or len(self.faults) < MOST_FAULTS_SHOWN:
            self.faults.append(fault.with_traceback(None))


def tasks(job: Job, paths: Iterable[str], ended: Container[int]) -> Iterator[list[Portion]]:
    """Small files go together, and large ones are cut.

    A file is abandoned once its place in the run is in `ended`.
    """
    task, weight = [], 0
    for file, path in enumerate(paths):
        for portion in _portions(job, file, path):
            if file in ended:
                break
            task.append(portion)
            weight += portion.size + BYTES_TO_OPEN if portion.part else LEAST_TASK_BYTES
            if weight >= LEAST_TASK_BYTES:
                yield task
                task, weight = [], 0
    if task:
        yield task


def _portions(job: Job, file: int, path: str) -> Iterator[Portion]:
    try:
        for part in job.parts(path):
            if part.start is not None or 0 < part.size <= PART_BYTES:
                yield Portion(file, part.size, part)
            else:
                yield from _read_here(job, file, part)
    except FAULTS as fault:
        portion = Portion(file)
        portion.note(fault, ends_file=True)
        yield portion


def _read_here(job: Job, file: int, part: Any) -> Iterator[Portion]:
    """Hand out the ink of a pipe, or of a large file that can only be read from its start."""
    portion, samples, bytes_left = Portion(file), 0, part.size

    def note(fault: Exception) -> None:
        portion.note(fault)  # whichever is being filled

    try:
        for read in part.batches(note):
            portion.summary.take_notes(read.shared, len(read.ids))
            for batch in job.prepare(read):
                portion.batches.append(batch)
                samples += _weight(batch)
                if samples >= BATCH_SAMPLES:
                    portion.size = min(bytes_left, samples * BYTES_A_SAMPLE)
                    bytes_left -= portion.size
                    yield portion
                    portion, samples = Portion(file), 0
    except FAULTS as fault:
        portion.note(fault, ends_file=True)
    portion.size = bytes_left
    yield portion


def work(job: Job, folder: str, task: list[Portion]) -> list[Portion]:
    """All that runs in a worker. Relative paths start from `folder`."""
    small = _SmallFiles(job)
    for portion in task:
        whole_file = portion.part is not None and portion.part.start is None
        try:
            for batch in _read(job, folder, portion) if portion.part else portion.batches:
                if whole_file and job.can_join(batch, batch):
                    small.add(portion, batch)
                else:
                    small.finish()
                    _attempt(job, batch, portion)
        except FAULTS as fault:
            portion.note(fault, ends_file=True)
        portion.part, portion.batches = None, []
    small.finish()
    return task


@dataclass
class _SmallFiles:
    """Batches that wait to be worked on together. What comes of them goes with the first."""

    job: Job
    held: list[tuple[Portion, Any]] = field(default_factory=list)
    weight: int = 0

    def add(self, portion: Portion, batch: Any) -> None:
        too_much = self.weight + _weight(batch) > BATCH_SAMPLES
        if self.held and (too_much or not self.job.can_join(self.held[0][1], batch)):
            self.finish()
        self.held.append((portion, batch))
        self.weight += _weight(batch)

    def finish(self) -> None:
        held, self.held, self.weight = self.held, [], 0
        if len(held) > 1:
            with suppress(ValueError):  # which is then found, and blamed on its own file
                held[0][0].take(*self.job.work(self.job.join([batch for _, batch in held])))
                return
        for portion, batch in held:
            _attempt(self.job, batch, portion)


def _weight(batch: Any) -> int:
    return len(batch.points) + SAMPLES_A_DRAWING * len(batch.ids)


def _attempt(job: Job, batch: Any, portion: Portion) -> None:
    try:
        portion.take(*job.work(batch))
    except ValueError as fault:
        if (count := len(batch.ids)) > 1:
            _attempt(job, batch.between(0, count // 2), portion)
            _attempt(job, batch.between(count // 2, count), portion)
        elif getattr(batch, "partial", False):  # what follows would be a drawing with a hole
            raise
        else:
            portion.note(fault)


def _read(job: Job, folder: str, portion: Portion) -> Iterator[Any]:
    """A part's batches, named as the user named the file though a worker is in another folder."""
    path = portion.part.path
    found = path if os.getcwd() == folder else os.path.join(folder, path)

    def renamed(fault: Exception) -> ValueError:
        return ValueError(str(fault).replace(found, path, 1))

    try:
        for batch in replace(portion.part, path=found).batches(lambda f: portion.note(renamed(f))):
            if found != path and batch.shared.source.startswith(found):
                batch = _renamed(batch, found, path)
            portion.summary.take_notes(batch.shared, len(batch.ids))
            yield from job.prepare(batch)
    except ValueError as fault:
        raise renamed(fault) from None


def _renamed(batch: Any, old: str, new: str) -> Any:
    if not isinstance(batch, InkBatch):
        return replace(batch, ink=_renamed(batch.ink, old, new))
    shared = replace(batch.shared, source=batch.shared.source.replace(old, new, 1))
    return replace(batch, ids=[id.replace(old, new, 1) for id in batch.ids], shared=shared)
