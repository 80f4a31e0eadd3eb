"""Obsidian's .excalidraw.md: a note that ends in Excalidraw's JSON, plain or compressed."""

import base64
import re
from collections.abc import Iterator

from stream_seg.adapters.readers import json_ink, json_text
from stream_seg.adapters.readers.source import MAX_BYTES, Source
from stream_seg.ink.samples import InkBatch

_DRAWING = re.compile(r"^##? Drawing\s*^```(compressed-)?json *\n", re.MULTILINE)
_END = 2


def read(source: Source) -> Iterator[InkBatch]:
    text = source.text()
    if not (fences := [*_DRAWING.finditer(text)]):
        raise source.error(None, "is an Excalidraw note with no `Drawing` section")
    line = text.count("\n", 0, fences[-1].end()) + 1
    scene = text[fences[-1].end() :].partition("\n```")[0]
    if fences[-1][1]:
        try:
            scene = _decompressed(scene, source)
        except IndexError:
            raise source.error(line, "the compressed drawing is broken or cut short") from None
    return json_ink.nested(source, [json_text.parse(source, scene.encode(errors="replace"), line)])


def _decompressed(text: str, source: Source) -> str:
    """lz-string's base 64: LZW with codes that grow, each written from its lowest bit.

    Codes 0 and 1 bring in a new character of 8 or 16 bits. Its Python ports have no limit on size.
    """
    digits = re.sub(r"[^A-Za-z\d+/]", "", text, flags=re.ASCII)
    data = base64.b64decode(digits + "A" * (-len(digits) % 4))
    bits = f"{int.from_bytes(data):0{8 * len(data)}b}"[::-1]
    at, size, words, found = len(bits), 0, ["", "", ""], list[str]()

    def take(count: int) -> int:
        nonlocal at
        if (at := at - count) < 0:
            raise IndexError
        return int(bits[at : at + count], 2)

    while (code := take(len(words).bit_length())) != _END:
        if code < _END:
            words.append(chr(take(8 << code)))
            code = len(words) - 1
        word = found[-1] + found[-1][0] if code == len(words) else words[code]
        if found:
            words.append(found[-1] + word[0])
        found.append(word)
        if (size := size + len(word)) > MAX_BYTES:
            raise source.too_large()
    return "".join(found).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
