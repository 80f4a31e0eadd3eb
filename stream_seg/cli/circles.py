"""`stream-seg circles`: one JSON line for each circle in an image."""

import argparse
import json
import sys

from stream_seg.cli.options import positive_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", metavar="IMAGE", help="an edge image or a scanned drawing")
    parser.add_argument(
        "--max-radius", type=positive_number, required=True, metavar="R", help="in pixels"
    )
    parser.add_argument(
        "--min-radius", type=positive_number, metavar="R", help="in pixels (default: 5)"
    )


def run(args: argparse.Namespace) -> int:
    from stream_seg.adapters.image import read_image
    from stream_seg.models.image_circles.search import find_circles

    image = read_image(args.image)
    try:
        circles = find_circles(image, args.max_radius, min_radius=args.min_radius)
    except ValueError as error:
        raise ValueError(f"{args.image}: {error}") from None
    for circle in circles:
        print(json.dumps(circle.to_dict()))
    print(f"{len(circles)} circle{'s' * (len(circles) != 1)}", file=sys.stderr)
    return 0
