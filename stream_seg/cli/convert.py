"""`stream-seg convert`: packed ink or saved events in; any output out, with no new fit."""

import argparse

from stream_seg.cli.run_options import add_run_options, add_writer_options, chosen_writer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "packed ink (.sseg) or saved events")
    add_writer_options(parser)
    direction = parser.add_argument_group("input").add_mutually_exclusive_group()
    for way in ("up", "down"):
        help = f"y grows {way} the page, whatever the file says"
        direction.add_argument(f"--y-{way}", action="store_true", help=help)


def run(args: argparse.Namespace) -> int:
    from stream_seg.adapters.readers import ReadOptions
    from stream_seg.cli.convert_job import ConvertJob
    from stream_seg.cli.pipeline.run import Run

    format, options = chosen_writer(args)
    reading = ReadOptions(y_up=args.y_up if args.y_up or args.y_down else None)
    return Run(args, ConvertJob(reading=reading, format=format, options=options)).finish()
