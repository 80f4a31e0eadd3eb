"""Telling formats apart by how they begin, since extensions such as .txt and .xml say little."""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from os.path import splitext
from typing import Any, Literal

from stream_seg.adapters.readers.source import NULS, Source, decoded
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.samples import InkBatch

HEAD_BYTES = 2**16
SSEG_SIGNATURE = b"\x89SG"

_NUMBER = rb"[ \t]*+[-+.\d][-+.\deE]*+"
_XML = rb"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!(?:[^>\[]|\[.*?\])*+>\s*+)*+<(?:\w+:)?"
_LIST = rb"\[[^][]*+\]\s*+,\s*+"
# A module of this package for each, tried in order. Anything else is read as a table.
_SIGNATURES = {
    "archive": rb"\x1f\x8b|PK\x03\x04",
    "remarkable": rb"reMarkable \.?lines",
    "xournal": rb"\s*+(?=<).*?<xournal[\s>]",
    "whiteboard": _XML + rb"WhiteboardCaptureSession[\s>]",
    "svg": _XML + rb"svg[\s>]",
    "inkml": rb"\s*+<(?:[?!]|[\w:.-]++(?:\s++[\w:.-]++\s*+=|\s*+>\s*+<))",
    # Strokes of a list for each axis; a fourth list shows them to be lists of points.
    "quickdraw": rb'[\s\[]*+\{.*?"drawing"\s*+:\s*+\[\s*+'
    rb'(?![^{}"]{0,999}?(?:%s){3})(?:\]|\[\s*+[][])' % _LIST,
    "obsidian": rb"\s*+---\s.*?excalidraw-plugin:",
    # JSON under a comment or a Markdown fence is broken JSON, and not a table with a title.
    "json_ink": rb"(?:\s*+(?://|```)[^\n]*+)*+"
    rb'(?:[\s\[\],]*+\{\s*+["}]|\s*+\[[\s\[\],]*+-?[\d.]++[\deE+-]*+\s*+[],])',
    "evemu": rb"(?:\s*+#[^\r\n]*+)*+\s*+(?:N: [^\r\n]*+\s++I: |E: \d++\.\d++ )",
    "svc": rb"\s*+\d++[ \t]*+[\r\n]++(?:%s){4}(?:(?:%s){3})?[ \t]*+(?:[\r\n]|$)"
    % (_NUMBER, _NUMBER),
    "unipen": rb"(?:.*\n|.*\r)?\.(?:VERSION|INCLUDE|COORD|SEGMENT|PEN_DOWN|HIERARCHY|COMMENT)\s",
}
# A file with one of these that begins wrongly is damaged, and its own reader can best say how.
EXTENSIONS = {
    ".excalidraw": "json_ink",
    ".inkml": "inkml",
    ".jsonl": "json_ink",
    ".ndjson": "quickdraw",
    ".rm": "remarkable",
    ".rmdoc": "archive",
    ".rmn": "archive",
    ".svc": "table",
    ".tldr": "json_ink",
    ".xoj": "archive",
    ".xopp": "archive",
}
_SEARCHED = ("json_ink", "obsidian", "study")
_NOT_ONLY_UTF8 = ("archive", "inkml", "svg", "whiteboard", "xournal")
WITH_COLUMNS = ("table", "svc", *_SEARCHED)

_AS_CSV, _AS_FRAME = "save it as CSV", "save it as CSV, or load it and pass it to stream_seg.read"
_ZIP = rb"PK\x03\x04.*?"
# What is often tried and is not read: how it begins, and what to do instead.
_UNREAD = {
    "an Rnote document": (
        rb'RNOTE|\s*+\{.*?"(?:engine_snapshot|store_snapshot)"',
        "export it as .xopp",
    ),
    "a spreadsheet": (
        _ZIP + rb"(?:xl/(?:workbook|worksheets|_rels)|opendocument\.spread)",
        _AS_CSV,
    ),
    "an old Office file": (rb"\xd0\xcf\x11\xe0", "save a spreadsheet as CSV"),
    "a NumPy file": (rb"\x93NUMPY|PK\x03\x04.{26}[^\0]{0,200}\.npy", _AS_FRAME),
    "a Parquet or Arrow file": (rb"PAR1[\0-\x1f]|ARROW1\0", _AS_FRAME),
    "an HDF5 or MATLAB file": (rb"\x89HDF|MATLAB \d\.\d MAT", _AS_FRAME),
    "a database": (rb"SQLite format 3\0", _AS_FRAME),
    "a picture or PDF": (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-", "it has no pen samples"),
}
_UNREAD_STARTS = [(name, re.compile(start, re.DOTALL)) for name, (start, _) in _UNREAD.items()]
UNREAD_INK = ("an Rnote document",)


def recognise(head: bytes, name: str = "") -> str:
    if name.endswith(".content") and re.search(rb'"(?:fileType|cPages|pageCount)"', head):
        return "remarkable_notebook"
    # Without its marks and zero bytes, the start of XML in UTF-16 is that of XML in UTF-8.
    text = head.lstrip(b"\xef\xbb\xbf\xfe\xff").replace(b"\0", b"")
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, text, re.DOTALL))
    format = next(matches, EXTENSIONS.get(splitext(name)[1].lower(), "table"))
    if format == "table" and (re.search(rb"\[\s*[-\d.\[{(n]", text) or b"trial_type" in text):
        from stream_seg.adapters.readers.study import is_study

        return "study" if is_study(decoded(text).splitlines()) else format
    return format


def segmented(head: bytes) -> Literal["sseg", "events"] | None:
    """Which of this program's own outputs a file is, if any."""
    if head.startswith(SSEG_SIGNATURE):
        return "sseg"
    events = rb'\s*\{\s*"event"\s*:\s*"(?:drawing|segment|stroke|shape|preview|figure)"'
    is_event = re.match(events, head.removeprefix(BOM_UTF8))
    return "events" if is_event and b'"drawing"' in head else None


def unread(head: bytes) -> str | None:
    """The name of a format that is known and not read."""
    if head.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, 1000)
    text = head if head.startswith(b"PK") else head[:1000]
    return next((name for name, start in _UNREAD_STARTS if start.match(text)), None)


def read(format: str, source: Source) -> Iterator[Drawing | InkBatch]:
    if kind := segmented(source.head):
        what = "packed ink" if kind == "sseg" else "saved events"
        raise source.error(None, f"holds {what}, not samples; use `stream-seg convert`")
    if name := unread(source.head):
        raise source.error(None, f"is {name}, which is not read; {_UNREAD[name][1]}")
    if b"\0" in source.head[:16] and format not in _NOT_ONLY_UTF8:
        if (at := source.head.find(bytes(4), 0, 20)) >= 0:
            raise source.error(source.head.count(b"\n", 0, at) + 1, NULS)
        raise source.error(None, "is UTF-16 or not text at all; save text as UTF-8")
    reader = import_module(f"{__package__}.{format}").read
    return _searched(reader, source) if format in _SEARCHED else reader(source)


def _searched(read: Any, source: Source) -> Iterator[InkBatch]:
    """For a format in which ink must be looked for, it is an error to find none and no damage."""
    said = False

    def tell(damage: ValueError) -> None:
        nonlocal said
        said = True
        source.on_damage(damage)

    for ink in read(replace(source, on_damage=tell)):
        said = True
        yield ink
    if not said:
        cause = "holds no ink that can be read: no samples with x and y, and no lists of points"
        raise source.error(None, cause)
