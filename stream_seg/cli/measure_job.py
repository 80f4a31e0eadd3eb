"""What `stream-seg measure` does with its files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO, Any

import numpy as np

from stream_seg.adapters.readers import split
from stream_seg.adapters.writers import csv
from stream_seg.cli.pipeline.job import Job
from stream_seg.cli.pipeline.summary import Summary
from stream_seg.cli.pipeline.tasks import FAULTS
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.table import Coded, Column
from stream_seg.ink.tolerance import Tolerance
from stream_seg.kinematics.table import COLUMNS, Per, columns
from stream_seg.kinematics.tolerances import shared_tolerances

# A larger run takes its tolerance from the start of this many files, spread evenly through it.
SURVEYED_FILES, SURVEYED_BATCHES = 100, 4
_DIGITS = 6


@dataclass(frozen=True, kw_only=True)
class MeasureJob(Job[InkBatch, bytes]):
    per: Per
    tolerance: str | None
    settings: dict[str, Any]
    tolerances: dict[str | None, float] = field(default_factory=dict)
    """By unit."""

    joins_files = True

    def survey(self, paths: list[str]) -> None:
        """Settle the run's tolerances. A pipe cannot be read twice, so it is left to `prepare`."""
        files = sorted(filter(os.path.isfile, paths))
        chosen = files[:: len(files) // SURVEYED_FILES + 1]
        ink = (batch for path in chosen for batch in self._start_of(path))
        self.tolerances.update(shared_tolerances(Tolerance.parse(self.tolerance), ink))

    def _start_of(self, path: str) -> Iterator[InkBatch]:
        with suppress(*FAULTS):  # the run itself reports them
            found = (
                batch
                for part in split(path, self.reading)
                for batch in part.batches(lambda _: None)
            )
            yield from islice(found, SURVEYED_BATCHES)

    def prepare(self, batch: InkBatch) -> Iterable[InkBatch]:
        unit, source = batch.shared.unit, batch.shared.source
        if unit not in self.tolerances and not os.path.isfile(source):
            found = shared_tolerances(Tolerance.parse(self.tolerance), [batch])
            self.tolerances.update(found | self.tolerances)
        if unit not in self.tolerances:
            raise ValueError(
                f"{source}: the run's tolerance is in other units than this ink; "
                "give --resolution (units per mm), or --tolerance as a plain number"
            )
        return replace(batch, tolerances=np.full(len(batch.ids), self.tolerances[unit])).cut(
            divide=False
        )

    def work(self, batch: InkBatch) -> tuple[list[bytes], Summary]:
        tolerance, summary = float(batch.tolerances[0]), Summary.of_ink(batch)
        summary.counts[f"tolerance {tolerance:g} {batch.shared.unit or 'units'}"] = 1
        if not summary.counts[self.per]:
            return [], summary
        table = columns(batch, self.per, tolerance, self.settings)
        return [csv.lines(map(_shown, table, table.values()))], summary

    def write(self, rendered: Iterable[bytes], file: IO[bytes]) -> None:
        file.write(csv.header(COLUMNS[self.per]))
        file.writelines(rendered)

    def describe(self, summary: Summary) -> str:
        used = sorted(name for name in summary.counts if name.startswith("tolerance"))
        return f"{summary}: segments counted at {' and '.join(used)}" if used else str(summary)


def _shown(name: str, column: Column) -> Column:
    """Counts with no decimal point, and measures with no more digits than they are good for."""
    if not isinstance(column, np.ndarray) or column.dtype != float or name == "start_time":
        return column
    if name in ("speed_peaks", "pauses"):
        counts, codes = np.unique(np.nan_to_num(column, nan=-1).astype(int), return_inverse=True)
        return Coded([None if count < 0 else count for count in counts.tolist()], codes)
    with np.errstate(all="ignore"):
        scale = 10 ** np.clip(_DIGITS - np.ceil(np.log10(abs(column))), 0, 22)
        return np.round(column * scale) / scale
