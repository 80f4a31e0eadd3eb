"""Recordings of a Linux input device by evemu-record: its description, then an event a line."""

import re
from collections.abc import Iterator

import numpy as np

from stream_seg.adapters.pen_decoder import (
    ABS_X,
    ABS_Y,
    EV_ABS,
    EV_KEY,
    EV_SYN,
    SYN_DROPPED,
    PenDecoder,
)
from stream_seg.adapters.readers.channels import cut_strokes
from stream_seg.adapters.readers.source import NULS, Source
from stream_seg.ink.drawing import Drawing

_Event = tuple[int, int, int, float]
# Version 1.1 has the resolution only in its comments, after an axis's value and limits.
_DESCRIBED_AXIS = re.compile(r"code (\d+) \(ABS_\w+\)(?:\s+#.*){5}\s+#\s+Resolution +(\d+)")


def read(source: Source) -> Iterator[Drawing]:
    resolutions, keys, events = _parse(source)
    if not {ABS_X, ABS_Y} <= resolutions.keys():
        raise source.error(None, "the recorded device has no absolute x and y, so it is no tablet")
    decoder = PenDecoder(resolutions, keys)
    samples = [sample[:5] for event in events if (sample := decoder.feed(*event))]
    table = np.array(samples, float).reshape(-1, 5)
    strokes = cut_strokes(table[:, :2], table[:, 2], table[:, 3], ink=table[:, 4] > 0)
    yield source.drawing(strokes, unit=decoder.unit)


def _parse(source: Source) -> tuple[dict[int, int], set[int], list[_Event]]:
    text = source.text(with_nuls=True)
    resolutions = {int(code): int(value) for code, value in _DESCRIBED_AXIS.findall(text)}
    key_bits = bytearray()
    events: list[_Event] = []
    if "\0" in text:  # even in a comment they stand for lost lines
        text = "\n".join("\0" if "\0" in line else line for line in text.split("\n"))
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.startswith("E:"):
                _, time, type, code, value = line.partition("#")[0].split()
                events.append((int(type, 16), int(code, 16), int(value), float(time)))
            elif line.startswith("A:"):
                # Minimum, maximum, fuzz, flat and, from version 1.2 on, resolution.
                _, code, *limits = line.partition("#")[0].split()
                axis = int(code, 16)
                resolutions[axis] = int(limits[4]) if limits[4:] else resolutions.get(axis, 0)
            elif line.startswith(f"B: {EV_KEY:02x}"):
                key_bits += bytes.fromhex(line.partition("#")[0][5:])
            elif line.strip() and not line.lstrip().startswith("#") and line[1:2] != ":":
                raise ValueError
        except ValueError:
            cause = NULS if "\0" in line else f"not a line of evemu: {line[:40]!r}"
            if not events:  # without all of the device's description, no event can be trusted
                raise source.error(number, cause) from None
            source.damaged(number, cause)
            events.append((EV_SYN, SYN_DROPPED, 0, events[-1][3]))
    keys = {code for code in range(8 * len(key_bits)) if key_bits[code // 8] >> code % 8 & 1}
    # Early versions kept the description in another file; the events then stand in for it.
    keys |= {code for type, code, _, _ in events if type == EV_KEY}
    return {code: 0 for type, code, _, _ in events if type == EV_ABS} | resolutions, keys, events
