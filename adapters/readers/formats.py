"""Telling formats apart by how they begin, since extensions such as .txt and .xml say little."""

import re
from collections.abc import Iterator
from importlib import import_module
from os.path import splitext

from stream_seg.adapters.readers.source import Source
from stream_seg.ink import Drawing

HEAD_BYTES = 2**16

_NUMBER = rb"[ \t]*+[-+.\d][-+.\deE]*+"
# A module of this package for each, tried in order. Anything else is read as a table.
_SIGNATURES = {
    "archive": rb"\x1f\x8b|PK\x03\x04",
    "remarkable": rb"reMarkable \.?lines",
    "xournal": rb"\s*+(?=<).*?<xournal[\s>]",
    "inkml": rb"\s*+<(?:[?!]|[\w:.-]++(?:\s++[\w:.-]++\s*+=|\s*+>\s*+<))",
    "json_samples": rb"\s*+\[[\s\[]*+-?[\d.]++\s*+,|"  # bare numbers, which are not a table's row
    rb'[\s\[\]]*+\{(?!.*?"drawing"\s*+:\s*+\[).*?"(?:x|y|down)"\s*+:',
    "quickdraw": rb'[\s\[]*+\{\s*+["}]',
    "evemu": rb"(?:\s*+#[^\r\n]*+)*+\s*+(?:N: [^\r\n]*+\s++I: |E: \d++\.\d++ )",
    "svc": rb"\s*+\d++[ \t]*+[\r\n]++(?:%s){4}(?:(?:%s){3})?[ \t]*+(?:[\r\n]|$)"
    % (_NUMBER, _NUMBER),
    "unipen": rb"(?:.*?[\r\n])?\.(?:VERSION|INCLUDE|COORD|SEGMENT|PEN_DOWN|HIERARCHY|COMMENT)\s",
}
# A file with one of these that begins wrongly is damaged, and its own reader can best say how.
EXTENSIONS = {
    ".inkml": "inkml",
    ".jsonl": "json_samples",
    ".ndjson": "quickdraw",
    ".rm": "remarkable",
    ".rmdoc": "archive",
    ".svc": "table",
    ".xoj": "archive",
    ".xopp": "archive",
}
WITH_COLUMNS = ("table",)


def recognise(head: bytes, name: str = "") -> str:
    # Without its marks and zero bytes, the start of XML in UTF-16 is that of XML in UTF-8.
    text = head.lstrip(b"\xef\xbb\xbf\xfe\xff").replace(b"\0", b"")
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, text, re.DOTALL))
    return next(matches, EXTENSIONS.get(splitext(name)[1].lower(), "table"))


def read(format: str, source: Source) -> Iterator[Drawing]:
    if b"\0" in source.head[:16] and format not in ("archive", "inkml", "xournal"):
        raise source.error(None, "is UTF-16 or not text at all; save text as UTF-8")
    drawings: Iterator[Drawing] = import_module(f"{__package__}.{format}").read(source)
    return drawings
