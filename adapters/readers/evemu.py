"""Recordings of a Linux input device by evemu-record: its description, then an event a line."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from stream_seg.adapters import pen_decoder as codes
from stream_seg.adapters.readers import rows
from stream_seg.adapters.readers.cells import Rows
from stream_seg.adapters.readers.channels import filled, shifted
from stream_seg.adapters.readers.columns import named
from stream_seg.adapters.readers.source import NULS, Source
from stream_seg.ink.samples import InkBatch

# Version 1.1 has the resolution only in its comments, after an axis's value and limits.
_DESCRIBED_AXIS = re.compile(r"code (\d+) \(ABS_\w+\)(?:\s+#.*){5}\s+#\s+Resolution +(\d+)")
_EVENT = re.compile(
    r"E:\s+\d+(?:\.\d*)?(?:\s+[\da-fA-F]{1,4}){2}\s+-?\d{1,18}\s*(?:#[^\0]*)?", re.A
)
_NO_EVENT = re.compile(r"\s*(?:#[^\0]*)?|[^E]:[^\0]*")
_FIELDS = [("mark", "S3"), ("time", "f8"), ("type", "S8"), ("code", "S8"), ("value", "i8")]
_LOST = f"E: 0 {codes.EV_SYN:x} {codes.SYN_DROPPED:x} 0"


def read(source: Source) -> Iterator[InkBatch]:
    head, mark, body = f"\n{source.text(with_nuls=True)}".partition("\nE:")
    resolutions, keys = _device(source, head[1:])
    time, type, code, value = _events(source, (mark + body)[1:], head.count("\n") + 1)
    # Early versions kept the description in another file; the events then stand in for it.
    is_axis, is_key = type == codes.EV_ABS, type == codes.EV_KEY
    resolutions = dict.fromkeys(np.unique(code[is_axis]).tolist(), 0) | resolutions
    if not {codes.ABS_X, codes.ABS_Y} <= resolutions.keys():
        raise source.error(None, "the recorded device has no absolute x and y, so it is no tablet")
    decoder = codes.PenDecoder(resolutions, keys.union(code[is_key].tolist()))

    reports = (type == codes.EV_SYN) & (code == codes.SYN_REPORT)
    drops = (type == codes.EV_SYN) & (code == codes.SYN_DROPPED)
    resumes = reports & shifted(filled(drops, drops | reports))
    axes, news = [], is_key | drops
    for axis in codes.ABS_X, codes.ABS_Y, codes.ABS_PRESSURE:
        given = is_axis & (code == axis)
        axes.append(filled(np.where(given, value, np.nan), given | resumes))
        counts = axes[-1] > 0 if axis == codes.ABS_PRESSURE else axes[-1] == axes[-1]
        news |= counts != shifted(counts)
    # Whether the pen draws changes only at such news, so the decoder need hear of nothing else.
    told = np.flatnonzero(news | (reports & shifted(filled(news, news | reports))))
    samples = map(decoder.feed, *(values[told].tolist() for values in (type, code, value, time)))
    down, known = np.zeros((2, len(time)), bool)
    down[told], known[told] = [bool(sample and sample.down) for sample in samples], reports[told]
    x, y, pressure = (values[reports] for values in axes)
    table = {"x": x / decoder.per_unit[0], "y": y / decoder.per_unit[1], "pressure": pressure}
    table |= {"time_s": time[reports], "down": 1 * filled(down, known)[reports]}
    block, like = (
        Rows({**named(table)}, np.zeros(len(x), int)),
        source.drawing([], unit=decoder.unit),
    )
    return rows.batches(source, [block], like, whole_strokes=True)


def _device(source: Source, text: str) -> tuple[dict[int, int], set[int]]:
    """Its axes' resolutions, and its keys. Without all of these, no event can be trusted."""
    resolutions = {int(code): int(value) for code, value in _DESCRIBED_AXIS.findall(text)}
    key_bits = b""
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if not _NO_EVENT.fullmatch(line):
                raise ValueError
            if line.startswith("A:"):
                # Minimum, maximum, fuzz, flat and, from version 1.2 on, resolution.
                _, code, *limits = line.partition("#")[0].split()
                axis = int(code, 16)
                resolutions[axis] = int(limits[4]) if limits[4:] else resolutions.get(axis, 0)
            elif line.startswith(f"B: {codes.EV_KEY:02x}"):
                key_bits += bytes.fromhex(line.partition("#")[0][5:])
        except ValueError:
            raise source.error(number, _why(line)) from None
    bits = np.unpackbits(np.frombuffer(key_bits, np.uint8), bitorder="little")
    return resolutions, {*np.flatnonzero(bits).tolist()}


def _events(source: Source, text: str, first_line: int) -> list[np.ndarray]:
    """Their times, types, codes and values. A broken line stands for events that were lost."""
    lines = text.split("\n")
    if "\0" not in text:  # even in a comment they stand for lost lines
        with suppress(ValueError):
            return _columns(lines)
    for at, line in enumerate(lines):
        if _NO_EVENT.fullmatch(line):
            lines[at] = ""
        elif not _EVENT.fullmatch(line):
            source.damaged(first_line + at, _why(line))
            lines[at] = _LOST
    return _columns(lines)


def _columns(lines: list[str]) -> list[np.ndarray]:
    table = np.loadtxt(lines, _FIELDS, ndmin=1) if any(lines) else np.zeros(0, _FIELDS)
    if (table["mark"] != b"E:").any():
        raise ValueError
    return [table["time"], _hexadecimal(table["type"]), _hexadecimal(table["code"]), table["value"]]


def _hexadecimal(words: np.ndarray) -> np.ndarray:
    keys = np.ascontiguousarray(words).view(np.uint64)
    distinct = np.unique(keys)
    values = [int(word, 16) for word in distinct.view(words.dtype).tolist()]
    return np.array(values, int)[distinct.searchsorted(keys)]


def _why(line: str) -> str:
    return NULS if "\0" in line else f"not a line of evemu: {line[:40]!r}"
