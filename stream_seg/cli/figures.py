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
    parser.add_argument("--no-writing", action="store_true", help="take no ink for handwriting")
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from stream_seg.adapters.writers.reports import report_format
    from stream_seg.cli.pipeline.run import Run
    from stream_seg.cli.report_jobs import FiguresJob

    format = report_format(output_path(args), args.format)
    job = FiguresJob(
        reading=read_options(args),
        format=format,
        relations=not args.no_relations,
        writing=not args.no_writing,
    )
    return Run(args, job).finish()
