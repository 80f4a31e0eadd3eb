"""What a command does with its files. `Run` does the rest: workers, progress and failures."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any

from stream_seg.adapters.readers import ReadOptions, find_recordings, split
from stream_seg.adapters.readers.options import DEFAULTS
from stream_seg.cli.summary import Summary
from stream_seg.ink.samples import InkBatch
from stream_seg.synthetic.demo_page import sketch


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """A file is split into parts, a part is read as batches, and a batch is worked on.

    A job is pickled and sent to workers, as are parts, batches and what `work` returns. A batch is
    an `InkBatch`, or anything else with its `shared`, `ids`, `points` and `between`.
    """

    reading: ReadOptions = DEFAULTS

    @property
    def binary(self) -> bool:
        """Whether the output must be kept off a terminal."""
        return False

    def find(self, folder: str) -> Iterable[Any]:
        """The paths of the files below a folder that are for this job."""
        return find_recordings([folder])

    def parts(self, path: str) -> Iterable[Any]:
        """Dataclasses with the `path`, `size`, `start` and `batches` of the readers' `Part`."""
        return split(path, self.reading)

    def prepare(self, batch: Any) -> Iterable[Any]:
        """What `work` is given for a batch just read. A `ValueError` ends the file."""
        return [batch]

    def can_join(self, first: Any, other: Any) -> bool:
        """Whether `join` can take these prepared batches, which are of small files."""
        return False

    def join(self, batches: list[Any]) -> Any:
        """One batch for `work`, since every call has a cost however little ink it is given."""
        raise NotImplementedError

    @abstractmethod
    def work(self, batch: Any) -> tuple[list[Any], Summary]:
        """What `write` needs of these drawings, and their counts, strokes among them.

        After a `ValueError` it is tried on fewer drawings, so that only the bad one is lost.
        """

    @abstractmethod
    def write(self, rendered: Iterable[Any], file: IO[bytes]) -> None:
        """Make the output from all that `work` gave, in order."""

    def describe(self, summary: Summary) -> str:
        """The run's closing line."""
        return str(summary)

    def warm_up(self) -> None:
        """Compile every kernel that `work` needs, so that the workers do not each do so."""
        for batch in self.prepare(InkBatch.of(sketch())):
            self.work(batch)
