"""`stream-seg convert`: packed ink or saved events in; any output out, with no new fit."""

import argparse

from stream_seg.cli.run_options import add_run_options, add_writer_options, chosen_writer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "packed ink (.sseg) or saved events")
    add_writer_options(parser)


def run(args: argparse.Namespace) -> int:
    from stream_seg.cli.convert_job import ConvertJob
    from stream_seg.cli.run import Run

    format, options = chosen_writer(args)
    return Run(args, ConvertJob(format=format, options=options)).finish()
