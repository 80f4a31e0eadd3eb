"""`stream-seg demo`: generated ink, a sample at a time, through the engine and into a picture."""

import argparse
import sys

from stream_seg.cli.options import add_engine_options, engine_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        default="demo.png",
        metavar="OUT",
        help="a file; its extension picks the format (default: demo.png)",
    )
    add_engine_options(parser)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from stream_seg.adapters.writers import PICTURES, WriteOptions, choose_format
    from stream_seg.cli.pipeline.summary import Summary
    from stream_seg.engine.streaming import Segmenter
    from stream_seg.ink.results import SegmentedDrawing, SegmentedStroke
    from stream_seg.ink.tolerance import Tolerance
    from stream_seg.synthetic.demo_page import sketch

    overlay = choose_format(args.output, None, WriteOptions()) in PICTURES
    drawing = sketch()
    tolerance = Tolerance.parse(args.tolerance).for_drawing(drawing)
    settings = engine_settings(args)
    segmenter = Segmenter(tolerance, **settings)

    strokes, early = [], 0
    for ink in drawing.strokes:
        assert ink.time is not None and ink.pressure is not None
        segments = []
        for x, y, time, pressure in np.column_stack([ink.points, ink.time, ink.pressure]).tolist():
            segments += segmenter.push(x, y, time, pressure)
        early += len(segments)
        strokes.append(SegmentedStroke(ink, segments + segmenter.pen_up()))

    segmented = SegmentedDrawing(drawing, tolerance, strokes, settings)
    segmented.save(args.output, overlay=overlay)
    print(Summary.of(segmented.batch), file=sys.stderr)
    print(f"{early} segments were final before the pen lifted; see {args.output}", file=sys.stderr)
    return 0
