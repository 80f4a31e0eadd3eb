"""`stream-seg figures`: recordings in; their figures out, as events, a table or a picture."""

import argparse

from stream_seg.adapters.writers import PICTURES
from stream_seg.cli.options import add_input_options, read_options
from stream_seg.cli.run_options import add_run_options, output_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    group = parser.add_argument_group("output")
    group.add_argument(
        "--format",
        choices=("jsonl", "csv", *PICTURES),
        help="(default: OUT's extension, else jsonl)",
    )
    group.add_argument("--no-relations", action="store_true", help="give only the figures")
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from stream_seg.adapters.writers.figures import figures_format
    from stream_seg.cli.figures_job import FiguresJob
    from stream_seg.cli.pipeline.run import Run

    format = figures_format(output_path(args), args.format)
    job = FiguresJob(reading=read_options(args), format=format, relations=not args.no_relations)
    return Run(args, job).finish()
