"""One run of a job, from the files named to the exit status."""

import argparse
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Generic

from stream_seg.adapters.readers import STANDARD_INPUT
from stream_seg.adapters.writers.files import refuse_to_replace, standard_output, whole_file
from stream_seg.cli import report
from stream_seg.cli.pipeline import workers
from stream_seg.cli.pipeline.job import Batch, Job, Rendered
from stream_seg.cli.pipeline.progress import Progress
from stream_seg.cli.pipeline.summary import Summary, counted
from stream_seg.cli.pipeline.tasks import FAULTS, MOST_FAULTS_SHOWN, Portion, Task, Tasks
from stream_seg.cli.run_options import output_path

TERMINATED = 143


class _NothingDone(Exception):
    """Every file failed and gave no stroke, so there is no output to finish."""


@contextmanager
def _tidy_on_sigterm() -> Iterator[None]:
    """Leave by an exception, which removes the unfinished output and stops the workers."""
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class Run(Generic[Batch, Rendered]):
    """`args` has what `add_run_options` adds."""

    def __init__(self, args: argparse.Namespace, job: Job[Batch, Rendered]) -> None:
        self.args, self.job, self.output = args, job, output_path(args)
        if job.binary and self.output is None and sys.stdout.isatty():
            raise ValueError("this format cannot go to the terminal; name a file with -o")
        self.summary = Summary()
        self.faults: Counter[int] = Counter()
        """By the file's place in the run."""
        self.ended: set[int] = set()
        self.bad_names = 0
        self.paths: list[str] = []
        for name in args.files:
            try:
                self.paths += map(str, job.find(name)) if os.path.isdir(name) else [name]
            except FAULTS as fault:
                report(fault)
                self.bad_names += 1
        if self.output is not None:
            refuse_to_replace(self.output, [0 if p == STANDARD_INPUT else p for p in self.paths])

    def finish(self) -> int:
        args, job = self.args, self.job
        tasks = Tasks(job, 1 if args.scheduler else args.jobs)
        to_do = tasks.of(self.paths, self.ended)
        try:
            with (
                _tidy_on_sigterm(),
                whole_file(self.output) if self.output else standard_output() as file,
                closing(
                    workers.cluster(tasks.work, to_do, args.scheduler)
                    if args.scheduler
                    else workers.local(tasks.work, to_do, args.jobs)
                ) as done,
                Progress(self.paths, hidden=file.isatty()) as progress,
            ):
                job.write(self._rendered(done, progress), file)
        except _NothingDone:
            self._count_unshown_faults()
            return 1
        self._count_unshown_faults()
        self.summary.counts["byte written"] = file.tell()
        if all(map(os.path.isfile, self.paths)):
            self.summary.counts["byte read"] = sum(map(os.path.getsize, self.paths))
        line = job.describe(self.summary)
        if failures := self.bad_names + len(self.faults):
            files = counted(self.bad_names + len(self.paths), "file")
            line += f"; {failures:,} of {files} failed, in whole or in part"
        print(*self.summary.remarks(), line, sep="\n", file=sys.stderr)
        return 1 if failures else 0

    def _rendered(
        self, done: Iterable[Task[Batch, Rendered]], progress: Progress
    ) -> Iterator[Rendered]:
        for portions in done:
            for portion in portions:
                if portion.file not in self.ended:  # else it was under way when its file failed
                    yield from portion.rendered
                    self.summary.add(portion.summary)
                    if portion.faults:
                        with progress.set_aside():
                            self._report(portion)
                progress.advance(portion.size, self.summary.counts["sample"])
        if len(self.faults) == len(self.paths) and not self.summary.counts["stroke"]:
            raise _NothingDone

    def _report(self, portion: Portion[Batch, Rendered]) -> None:
        for fault in portion.faults[: max(0, MOST_FAULTS_SHOWN - self.faults[portion.file])]:
            report(fault)
        self.faults[portion.file] += portion.fault_count
        if portion.ends_file:
            self.ended.add(portion.file)
            if self.faults[portion.file] > MOST_FAULTS_SHOWN:
                report(portion.faults[-1])
                self.faults[portion.file] -= 1

    def _count_unshown_faults(self) -> None:
        for file, count in self.faults.items():
            if (more := count - MOST_FAULTS_SHOWN) > 0:
                report(ValueError(f"{self.paths[file]}: {counted(more, 'more fault')}"))
