"""The options of every command that turns files into one output."""

import argparse
from dataclasses import fields

from stream_seg.adapters.writers import FORMATS, WriteOptions, choose_format
from stream_seg.cli.options import positive_number


def add_run_options(parser: argparse.ArgumentParser, file: str = "a recording") -> None:
    """What `Run` needs: the files, `-o`, `--jobs` and `--scheduler`."""
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help=f"{file}, a folder of them, or - for a pipe"
    )
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="the file to write (default: standard output)"
    )
    workers = parser.add_argument_group("large inputs").add_mutually_exclusive_group()
    workers.add_argument(
        "--jobs",
        type=positive_count,
        metavar="N",
        help="processes to work in (default: one, with a thread on each core)",
    )
    workers.add_argument(
        "--scheduler", metavar="ADDRESS", help="work on a Dask cluster, such as tcp://host:8786"
    )


def add_writer_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=FORMATS, help="(default: OUT's extension, else jsonl)")
    group.add_argument(
        "--overlay", action="store_true", help="show samples, joints and model colours in a picture"
    )
    group.add_argument(
        "--plain", action="store_true", help="draw thin centre lines in place of the ink's brushes"
    )
    group.add_argument("--over", metavar="PDF", help="the document that the ink was written on")
    group = parser.add_argument_group("G-code")
    group.add_argument(
        "--pen-up", metavar="COMMAND", help=r'what lifts the pen; \n parts lines (default: "G0 Z5")'
    )
    group.add_argument(
        "--pen-down", metavar="COMMAND", help='what lowers the pen (default: "G1 Z0")'
    )
    group.add_argument(
        "--pen-change",
        metavar="COMMAND",
        help="draw a colour at a time, and give this command, such as M0, before each",
    )
    group.add_argument(
        "--feed",
        type=positive_number,
        metavar="MM_PER_MINUTE",
        help="the speed of drawing (default: 1500)",
    )
    group.add_argument(
        "--size", type=positive_number, metavar="MM", help="the longer side of each drawing"
    )


def chosen_writer(args: argparse.Namespace) -> tuple[str, WriteOptions]:
    """The format, and the options for it."""
    options = WriteOptions(*(getattr(args, option.name) for option in fields(WriteOptions)))
    return choose_format(output_path(args), args.format, options), options


def output_path(args: argparse.Namespace) -> str | None:
    """None for standard output."""
    return None if args.output == "-" else args.output


def positive_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number above zero (got {text!r})")
    return int(text)
