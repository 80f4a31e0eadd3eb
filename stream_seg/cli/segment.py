"""`stream-seg segment`: recordings in; events, packed ink, vectors, a picture or a table out."""

import argparse

from stream_seg.cli.options import (
    add_engine_options,
    add_input_options,
    engine_settings,
    read_options,
)
from stream_seg.cli.run_options import add_run_options, add_writer_options, chosen_writer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_writer_options(parser)
    add_engine_options(parser)
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from stream_seg.cli.compiling import alongside_the_engine
    from stream_seg.cli.run import Run
    from stream_seg.cli.segment_job import SegmentJob

    format, options = chosen_writer(args)
    chosen = {k: v for k, v in engine_settings(args).items() if getattr(args, k) is not None}
    job = SegmentJob(
        reading=read_options(args),
        format=format,
        options=options,
        tolerance=args.tolerance,
        settings=chosen,
    )
    with alongside_the_engine(job.warm_up_writer):
        return Run(args, job).finish()
