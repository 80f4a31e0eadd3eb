"""`stream-seg segment`: recordings in; events, packed ink, vectors, a picture or a table out."""

import argparse
from contextlib import nullcontext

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
    from stream_seg.adapters.writers import writer_for
    from stream_seg.cli.alongside import coder_compiled_alongside
    from stream_seg.cli.pipeline.run import Run
    from stream_seg.cli.segment_job import SegmentJob

    format, options = chosen_writer(args)
    chosen = {k: v for k, v in engine_settings(args).items() if getattr(args, k) is not None}
    if settings_for := getattr(writer_for(format), "settings_for", None):
        chosen = settings_for(chosen)
    job = SegmentJob(
        reading=read_options(args),
        format=format,
        options=options,
        tolerance=args.tolerance,
        settings=chosen,
    )
    with coder_compiled_alongside() if format == "sseg" and args.jobs != 1 else nullcontext():
        return Run(args, job).finish()
