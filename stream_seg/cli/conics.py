"""`stream-seg conics`: the published conic segmentation, printed like the paper's tables."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from stream_seg.cli import report
from stream_seg.cli.options import add_input_options, positive_number, read_options

if TYPE_CHECKING:
    from stream_seg.models.conic_sections.sections import Section

# The paper's three decimals could not be evaluated: far from the origin the terms cancel.
DIGITS = 10
COLUMN = DIGITS + 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording in any format that is read")
    parser.add_argument(
        "--angle",
        type=positive_number,
        default=0.25,
        metavar="RADIANS",
        help="how far the pen may turn from the model (default: %(default)s)",
    )
    parser.add_argument(
        "--model",
        choices=["conic", "circle", "line"],
        default="conic",
        help="the filter under the detector (default: %(default)s)",
    )
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from stream_seg.adapters.readers import iter_drawings
    from stream_seg.cli.pipeline.summary import Summary
    from stream_seg.ink.drawing import legible
    from stream_seg.models.conic_sections.sections import find_sections, stored_numbers

    if args.y_up is not None:
        print("the direction of y changes nothing: equations use the ink's own", file=sys.stderr)

    samples = numbers = status = 0

    def note(fault: Exception) -> None:
        nonlocal status
        report(fault)
        status = 1

    drawings = iter_drawings(args.file, on_damage=note, **vars(read_options(args)))
    summary = Summary()
    # On a terminal the tables themselves show the progress.
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    for drawing in tqdm(drawings, unit=" drawings", delay=1, leave=False, disable=quiet):
        name = json.dumps(legible(drawing.id), ensure_ascii=False)
        summary.take_notes(drawing)
        for index, stroke in enumerate(drawing.strokes):
            if count := len(stroke.points):
                sections = find_sections(stroke.points, args.angle, args.model)
                stored = stored_numbers(sections, args.model)
                print(f"Drawing {name}, stroke {index}", _table(sections), sep="\n")
                print(_rate(stored, count), end="\n\n")
                samples, numbers = samples + count, numbers + stored
    if samples or not status:
        total = f"In all: {_rate(numbers, samples) if samples else 'no samples'}"
        print(*summary.remarks(), total, sep="\n", file=sys.stderr)
    return status


def _table(sections: "list[Section]") -> str:
    header = " ".join(["  Pos.", *(f"{name:>{COLUMN}}" for name in "ABCDEF"), " Type"])
    row = "{:6} " + f"{{:{COLUMN}.{DIGITS}g}} " * 6 + " {}"
    rows = (row.format(s.last + 1, *s.coefficients, s.kind.capitalize()) for s in sections)
    return "\n".join([header, *rows])


def _rate(numbers: int, samples: int) -> str:
    return f"{numbers} numbers for {samples} samples, reduction rate {numbers / (2 * samples):.1%}"
