"""`stream-seg measure`: recordings in; a table of timing, speed, pressure and tremor out."""

import argparse
from os.path import splitext

from stream_seg.cli.options import (
    add_engine_options,
    add_input_options,
    engine_settings,
    read_options,
)
from stream_seg.cli.run_options import add_run_options, output_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    parser.add_argument(
        "--per",
        choices=["stroke", "drawing"],
        default="stroke",
        help="what a row of the CSV is about (default: %(default)s)",
    )
    add_engine_options(parser, study=True)
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from stream_seg.cli.measure_job import MeasureJob
    from stream_seg.cli.pipeline.run import Run

    if splitext(output_path(args) or "")[1].lower() not in ("", ".csv", ".txt"):
        raise ValueError(f"{args.output}: measures are written as CSV, so name the file .csv")
    job = MeasureJob(
        reading=read_options(args),
        per=args.per,
        tolerance=args.tolerance,
        settings=engine_settings(args),
    )
    started = Run(args, job)
    job.survey(started.paths)
    return started.finish()
