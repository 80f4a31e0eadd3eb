"""A live sample, and its wire format: one JSON object, or a list of them."""

import json
import math
import sys
from typing import Annotated, Any

import msgspec

from stream_seg.ink.notation import iso_seconds

MAX_MESSAGE_BYTES = 1 << 20
"""Room for about 10,000 samples, where a pen sends tens."""

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Name = Annotated[str, msgspec.Meta(max_length=256)]
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class Sample(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One pen position. With `down=False` it ends the stroke, is not ink, and needs no position."""

    x: float = math.nan
    y: float = math.nan
    t: Finite | None = None
    """Seconds."""
    pressure: Finite | None = None
    down: bool = True
    seq: Count | None = None
    """Rises by one with each of a pen's samples, pen-ups included."""
    boot: Count | None = None
    """Changes when the pen restarts, so that the same ink drawn again is not a redelivery."""
    color: Annotated[str, msgspec.Meta(max_length=100)] | None = None
    """On a stroke's first sample, as "#rrggbb" or any CSS colour."""
    width: Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)] | None = None
    """In the unit of x and y: the stroke's on its first sample, and after that the width here."""
    page: Name | Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)] | Finite | None = None
    """Any name. A change starts a drawing, and a sample without one stays on the page."""
    tool: Name | None = None
    """On a stroke's first sample. Its name may hold "eraser" or "highlight"."""

    def __post_init__(self) -> None:
        if self.down and not math.isfinite(self.x + self.y):
            raise ValueError("x and y must be finite numbers")


PEN_UP = Sample(down=False)

_READINGS = {
    field.name: field.type
    for field in msgspec.structs.fields(Sample)
    if field.name in ("t", "pressure", "color", "width", "page", "tool")
}
_decode = msgspec.json.Decoder(list[Sample] | Sample, strict=False).decode


def decode_samples(message: bytes | bytearray) -> tuple[list[Sample], str | None]:
    """The usable samples in a message, and what was wrong with the rest, if anything."""
    if len(message) > MAX_MESSAGE_BYTES:
        return [], f"the message is over the limit of {MAX_MESSAGE_BYTES:,} bytes"
    try:
        decoded = _decode(message)
    except (ValueError, RecursionError):
        return _salvage(message)
    return (decoded if isinstance(decoded, list) else [decoded]), None


def _salvage(message: bytes | bytearray) -> tuple[list[Sample], str | None]:
    """Read sample by sample, so that a bad one does not take its neighbours or a pen-up with it."""
    try:
        parsed: Any = json.loads(message)  # unlike msgspec, it reads the NaN that Python writes
    except (ValueError, RecursionError) as error:
        return [], f"not JSON: {error}"
    samples, problem = [], None
    for index, fields in enumerate(parsed if isinstance(parsed, list) else [parsed]):
        if isinstance(fields, dict):  # null means absent, as for the position of a lifted pen
            fields = {name: value for name, value in fields.items() if value is not None}
            for name in _READINGS.keys() & fields.keys():
                given = fields[name]
                fields[name] = _reading(name, given)
                if fields[name] is None and given == given:  # NaN means absent too
                    problem = (
                        problem or f"the {name} of sample {index}, {given!r:.40}; its ink is kept"
                    )
        try:
            samples.append(msgspec.convert(fields, Sample, strict=False))
        except ValueError as error:
            problem = problem or f"sample {index}: {error}"
    return samples, problem


def _reading(name: str, given: Any) -> Any:
    """A field that a sample can do without, or None if it is no use."""
    if name == "t" and isinstance(given, str) and ":" in given:
        return iso_seconds(given)
    try:
        reading = msgspec.convert(given, _READINGS[name], strict=False)
        return reading.encode().decode() if isinstance(reading, str) else reading  # no half pairs
    except ValueError:
        return None


def encode_samples(samples: list[Sample]) -> bytes:
    return msgspec.json.encode(samples)
