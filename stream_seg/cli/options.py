"""Options that several commands share."""

import argparse
import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_seg.adapters.readers.options import ReadOptions


def positive_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number above zero (got {text!r})")
    return number


def add_engine_options(parser: argparse.ArgumentParser, *, study: bool = False) -> None:
    """A `study` only counts segments, and at one tolerance for all its drawings."""
    group = parser.add_argument_group("engine")
    group.add_argument(
        "--tolerance",
        help="largest error: 0.5 (the ink's units), 0.1mm, or 0.5%% of "
        f"{'a typical' if study else 'the'} drawing's diagonal "
        "(default: 0.1mm where the resolution is known, else 1%% of a typical stroke"
        + (")" if study else "; finer for SVG; 0.1mm on the paper with --size)"),
    )
    group.add_argument("--models", help="kinds of segment to use (default: line,arc,conic)")
    group.add_argument(
        "--tradeoff", type=float, help="0 to 1; lower spends more numbers for a smaller error"
    )
    group.add_argument(
        "--effort",
        choices=["fast", "balanced", "best"],
        help="width of the search: faster, or smaller (default: balanced)",
    )
    group.add_argument(
        "--joints",
        choices=["natural", "free"],
        help="bend only where the ink does, or wherever that is smallest (default: natural)",
    )
    group.add_argument(
        "--grid",
        action="store_const",
        const=True,
        help="give the segments that .sseg stores, with joints on its grid",
    )
    if study:
        parser.set_defaults(keep=None)
        return
    group.add_argument(
        "--keep",
        metavar="TRACKS",
        help="what is kept along the segments, or none (default: time,pressure,width)",
    )


def add_input_options(parser: argparse.ArgumentParser, *, columns: bool = True) -> None:
    """Without `columns`, for a command that reads no files."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "--resolution",
        type=positive_number,
        metavar="UNITS_PER_MM",
        help="for ink that does not state its own; it is then read in millimetres",
    )
    if columns:
        group.add_argument(
            "--columns",
            metavar="NAMES",
            help="a table's columns in order, such as x,y,-,pressure,time ('-' skips one)",
        )
    direction = group.add_mutually_exclusive_group()
    for name, y_up in ("up", True), ("down", False):
        direction.add_argument(
            f"--y-{name}",
            dest="y_up",
            action="store_const",
            const=y_up,
            help=f"y grows {name} the page, whatever the source says",
        )


def read_options(args: argparse.Namespace) -> "ReadOptions":
    from stream_seg.adapters.readers.options import ReadOptions

    return ReadOptions(args.resolution, args.columns, args.y_up)


def engine_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `Settings` other than the tolerance, checked before any work starts."""
    from stream_seg.engine.settings import Settings
    from stream_seg.ink.tolerance import Tolerance

    Tolerance.parse(args.tolerance)
    names = ("models", "tradeoff", "effort", "joints", "grid", "keep")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    return Settings(tolerance=1, **given).model_dump(exclude={"tolerance"})
