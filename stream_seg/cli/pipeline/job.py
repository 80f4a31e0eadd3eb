"""What a command does with its files. `Run` does the rest: workers, progress and failures."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar, Generic, TypeVar

from stream_seg.adapters.readers import Part, ReadOptions, find_recordings, split
from stream_seg.adapters.readers.options import DEFAULTS
from stream_seg.adapters.saved import SavedFile
from stream_seg.cli.pipeline.summary import Summary
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import SegmentedBatch

Batch = TypeVar("Batch", bound=InkBatch | SegmentedBatch)
Rendered = TypeVar("Rendered")


@dataclass(frozen=True, kw_only=True)
class Job(ABC, Generic[Batch, Rendered]):
    """A file is split into parts, a part is read as batches, and a batch is worked on.

    Several threads share a job. For other processes it is pickled, as is what it renders.
    """

    joins_files: ClassVar[bool] = False
    """Whether `work` takes the drawings of several small files at once, with their `sources`."""

    reading: ReadOptions = DEFAULTS

    @property
    def binary(self) -> bool:
        """Whether the output must be kept off a terminal."""
        return False

    def find(self, folder: str) -> Iterable[Path]:
        """The files below a folder that are for this job."""
        return find_recordings([folder])

    def parts(self, path: str) -> Iterable[Part | SavedFile]:
        return split(path, self.reading)

    def prepare(self, batch: Batch) -> Iterable[Batch]:
        """What `work` is given for a batch just read. A `ValueError` ends the file."""
        return [batch]

    @abstractmethod
    def work(self, batch: Batch) -> tuple[list[Rendered], Summary]:
        """What `write` needs of these drawings, and their counts, strokes among them.

        After a `ValueError` it is tried on fewer drawings, so that only the bad one is lost.
        """

    @abstractmethod
    def write(self, rendered: Iterable[Rendered], file: IO[bytes]) -> None:
        """Make the output from all that `work` gave, in order."""

    def describe(self, summary: Summary) -> str:
        """The run's closing line."""
        return str(summary)
