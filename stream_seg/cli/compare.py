"""`stream-seg compare`: a model and its copies in; scores out, as a table, events or a picture."""

import argparse
from os.path import splitext

from stream_seg.adapters.writers import PICTURES
from stream_seg.cli.options import add_input_options, read_options
from stream_seg.cli.run_options import add_run_options, output_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a file whose first drawing was to be copied"
    )
    add_run_options(parser, "a recording of copies")
    parser.add_argument_group("output").add_argument(
        "--format",
        choices=("csv", "jsonl", *PICTURES),
        help="(default: OUT's extension, else csv)",
    )
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from stream_seg.adapters.writers.files import refuse_to_replace
    from stream_seg.adapters.writers.reports import report_format
    from stream_seg.cli.pipeline.run import Run
    from stream_seg.cli.report_jobs import CompareJob
    from stream_seg.copies.comparing import Model, ink_in

    output, reading = output_path(args), read_options(args)
    format = report_format(output, args.format or (None if splitext(output or "")[1] else "csv"))
    if output is not None:
        refuse_to_replace(output, [args.model])
    model = Model.of(ink_in(args.model, **vars(reading)))
    return Run(args, CompareJob(reading=reading, format=format, model=model)).finish()
