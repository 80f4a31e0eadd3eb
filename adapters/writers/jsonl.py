"""Events, one JSON object a line."""

import json
from collections.abc import Iterable
from typing import IO

import msgspec

from stream_seg.results import SegmentedDrawing

_encoder = msgspec.json.Encoder()


def render(drawing: SegmentedDrawing, overlay: bool) -> bytes:
    try:
        return _encoder.encode_lines(drawing.events())
    except UnicodeEncodeError:  # a file name in another encoding
        lines = (json.dumps(event, ensure_ascii=False) + "\n" for event in drawing.events())
        return "".join(lines).encode(errors="replace")


def write(rendered: Iterable[bytes], file: IO[bytes]) -> None:
    file.writelines(rendered)
