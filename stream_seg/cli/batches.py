"""Recordings cut into batches of work, and what a worker does with one."""

import math
import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stream_seg.adapters.readers import PART_BYTES, Part, split
from stream_seg.adapters.writers import STREAMS, writer_for
from stream_seg.cli.summary import Summary
from stream_seg.extras import MissingExtra
from stream_seg.results import Passage
from stream_seg.synthetic.demo_page import sketch

FAULTS = (ValueError, OSError, MissingExtra)
"""What ends one file and not the run."""
# Each is some tens of milliseconds' work, which hides the cost of handing it to a worker.
LEAST_BATCH_BYTES, PORTION_SAMPLES, PORTION_DRAWINGS = 2**18, 50_000, 1000
BYTES_TO_OPEN = 4000  # opening and recognising a file takes as long as this much ink
BYTES_A_SAMPLE = 25  # a guess that only moves the progress bar


class Job(NamedTuple):
    """What to do with every drawing."""

    resolution: float | None
    columns: str | None
    tolerance: str | None
    settings: dict[str, Any]
    format: str
    overlay: bool
    folder: str
    """Where relative paths start from."""


class Portion(NamedTuple):
    """Some of one file's drawings."""

    file: int
    """The file's place in the run."""
    ink: Part | list[Passage]
    size: int
    """The bytes of input that are done when this is."""
    fault: Exception | None = None
    """What stopped the reading after this ink."""


@dataclass
class Outcome:
    file: int
    size: int
    fault: Exception | None
    rendered: list[Any] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)


def batches(job: Job, paths: Iterable[str], failed: Container[int]) -> Iterator[list[Portion]]:
    """Batches of about equal work: small files go together and large ones are cut.

    A file is abandoned once its place in the run is in `failed`.
    """
    batch, weight = [], 0
    for file, path in enumerate(paths):
        for portion in _portions(job, file, path):
            if file in failed:
                break
            batch.append(portion)
            is_file = isinstance(portion.ink, Part)
            weight += portion.size + BYTES_TO_OPEN if is_file else LEAST_BATCH_BYTES
            if weight >= LEAST_BATCH_BYTES:
                yield batch
                batch, weight = [], 0
    if batch:
        yield batch


def _portions(job: Job, file: int, path: str) -> Iterator[Portion]:
    try:
        for part in split(path, resolution=job.resolution, columns=job.columns):
            if part.start is not None or 0 < part.size <= PART_BYTES:
                yield Portion(file, part, part.size)
            else:
                yield from _read_here(job, file, part)
    except FAULTS as fault:
        yield Portion(file, [], 0, fault)


def _read_here(job: Job, file: int, part: Part) -> Iterator[Portion]:
    """Hand out the ink of a pipe, or of a large file that can only be read from its start."""
    passage_samples = PORTION_SAMPLES if job.format in STREAMS else math.inf
    held, samples, bytes_left = [], 0, part.size
    try:
        for drawing in part.drawings():
            for passage in Passage.whole(drawing, job.tolerance).cut(passage_samples):
                held.append(passage)
                samples += sum(len(stroke.points) for stroke in passage.drawing.strokes)
                if samples >= PORTION_SAMPLES or len(held) >= PORTION_DRAWINGS:
                    size = min(bytes_left, samples * BYTES_A_SAMPLE)
                    yield Portion(file, held, size)
                    held, samples, bytes_left = [], 0, bytes_left - size
    except FAULTS as fault:
        yield Portion(file, held, bytes_left, fault)
    else:
        yield Portion(file, held, bytes_left)


def work(job: Job, batch: list[Portion]) -> list[Outcome]:
    """Read, segment and render. This is all that runs in a worker."""
    writer = writer_for(job.format)
    outcomes = []
    for file, ink, size, fault in batch:
        outcome = Outcome(file, size, fault)
        outcomes.append(outcome)
        try:
            for passage in _read(ink, job) if isinstance(ink, Part) else ink:
                segmented = passage.segment(**job.settings)
                outcome.rendered.append(writer.render(segmented, job.overlay))
                outcome.summary.count(segmented)
        except FAULTS as error:
            outcome.fault = error
    return outcomes


def _read(part: Part, job: Job) -> Iterator[Passage]:
    """A part's drawings, named as the user named the file though a worker is in another folder."""
    found = part.path if os.getcwd() == job.folder else os.path.join(job.folder, part.path)
    try:
        for drawing in replace(part, path=found).drawings():
            named = replace(drawing, id=drawing.id.replace(found, part.path, 1), source=part.path)
            yield Passage.whole(named, job.tolerance)
    except ValueError as fault:
        raise ValueError(str(fault).replace(found, part.path, 1)) from None


def warm_up(job: Job) -> None:
    """Compile every kernel that a job needs, so that its workers do not each do so."""
    work(job, [Portion(0, [Passage.whole(sketch(), None)], 0)])
