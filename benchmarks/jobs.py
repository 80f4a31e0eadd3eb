"""One thread beside one on each core, two processes, and a Dask cluster of two."""

import filecmp
import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks import command
from benchmarks.common import print_table

# What is run, on what, and into what. The packed file is made by the run before it.
RUNS = [
    ("segment", "5,000,000 as ndjson", "large.ndjson", "jsonl"),
    ("segment", "5,000,000 as CSV", "large.csv", "jsonl"),
    ("segment", "1,000,000 as ndjson", "ink.ndjson", "sseg"),
    ("convert", "the same, packed", "first.sseg", "pdf"),
    ("measure", "1,000,000 as ndjson", "ink.ndjson", "csv"),
]


def compare(name, source, format, scheduler):
    first, out = (source.with_name(f"{stem}.{format}") for stem in ("first", "out"))
    alone = command.run(name, source, "-o", first, "--jobs", 1)
    yield f"{alone.seconds:.1f} s, {alone.megabytes:.0f} MB"
    for words in (), ("--jobs", 2), ("--scheduler", scheduler):
        cost = command.run(name, source, "-o", out, *words)
        same = "" if filecmp.cmp(first, out, shallow=False) else ", OTHER BYTES"
        yield f"{alone.seconds / cost.seconds:.2f} times as fast, {cost.megabytes:.0f} MB{same}"


def write_inputs(folder, samples):
    ink = command.write_ndjson(folder / "ink.ndjson", samples)
    (folder / "large.ndjson").write_bytes(ink.read_bytes() * 5)
    command.repeated(command.write_csv(folder / "large.csv", samples), 5)


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
    ):
        folder, address = Path(name), cluster.scheduler_address
        write_inputs(folder, 1000)
        for run, _, source, format in RUNS:  # compiles
            command.run(run, folder / source, "-o", folder / f"first.{format}", "--jobs", 2)
        write_inputs(folder, 1_000_000)
        rows = [
            [f"{run} to {format}", samples, *compare(run, folder / source, format, address)]
            for run, samples, source, format in RUNS
        ]
    print_table(
        ["command", "samples", "--jobs 1", "threads", "--jobs 2", "--scheduler, 2 workers"], rows
    )
