"""Where reMarkable's typed text falls. Ink beside it is stored relative to a character's baseline.

The file holds only the characters and their paragraphs' styles, so the lines are laid out here.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rmscene import CrdtId
from rmscene.crdt_sequence import CrdtSequence
from rmscene.scene_items import END_MARKER, ParagraphStyle
from rmscene.text import expand_text_items

MAX_CHARACTERS = 200_000
START, _END = CrdtId(0, 2**48 - 2), CrdtId(0, 2**48 - 1)


class _Type(NamedTuple):
    """A paragraph's measures, in pixels."""

    size: float
    first: float
    """From the top of the text to the baseline, for the first paragraph."""
    above: float
    below: float
    """One paragraph's `below` and the next's `above` add up to the step between baselines."""
    indent: float = 0


_PLAIN = _Type(32.1, 33.6, 69.7, 0)
_TYPES = {
    ParagraphStyle.BASIC: _PLAIN,
    ParagraphStyle.PLAIN: _PLAIN,
    ParagraphStyle.BOLD: _Type(36.1, 37.4, 89.4, -6.3),
    ParagraphStyle.HEADING: _Type(64.1, 63.3, 163.5, 0.8),
}
_LIST_ITEM = _PLAIN._replace(indent=48)
_LINE_SPACING = 1.4  # in sizes, within a paragraph; an estimate
_LINE_BREAK = "\u2028"


class Typeset(NamedTuple):
    baselines: dict[Any, float]
    """By a character's id."""
    sure: float
    """The lowest baseline that has no paragraph of several lines above it."""
    paragraphs: int
    """Those that are not blank."""


def lay_out(text: Any) -> Typeset:
    baselines, y, wraps, count = dict[Any, float](), None, list[float](), 0
    for type, ids, letters in _paragraphs(text):
        y = text.pos_y + type.first if y is None else y + type.above
        baselines.setdefault(START, y)
        lines = list(_line_numbers(letters, (text.width - type.indent) / type.size))
        heights = [y + line * type.size * _LINE_SPACING for line in lines]
        baselines |= zip(ids, heights, strict=True)
        wraps += [y] if lines[-1] else []
        y, count = heights[-1] + type.below, count + bool(letters.strip("\0 \n\u2028"))
    return Typeset(baselines, min(wraps, default=baselines[_END]), count)


def _paragraphs(text: Any) -> Iterator[tuple[_Type, list[Any], str]]:
    """Each ends with its line feed. A character that was deleted, or is a code, is a NUL."""
    items = text.items.sequence_items()
    if sum(item.deleted_length for item in items) > MAX_CHARACTERS:
        raise ValueError(f"more than the limit of {MAX_CHARACTERS:,} deleted characters")
    opening, ids, letters = END_MARKER, [], []
    for id, letter in [*CrdtSequence(expand_text_items(items)).items(), (_END, "\n")]:
        ids.append(id)
        letters.append(letter if letter and isinstance(letter, str) else "\0")
        if letter == "\n":
            style = text.styles[opening].value if opening in text.styles else ParagraphStyle.PLAIN
            yield _TYPES.get(style, _LIST_ITEM), ids, "".join(letters)
            opening, ids, letters = id, [], []


def _line_numbers(letters: str, room: float) -> Iterator[int]:
    """For each letter. Lines are `room` sizes long, and break between words where they can."""
    line, x = 0, 0.0
    for word, space in re.findall("([^ \n\u2028]*)([ \n\u2028])", letters):
        if x and word and x + sum(map(_width, word)) > room:
            line, x = line + 1, 0
        for letter in word:
            if x and x + _width(letter) > room:
                line, x = line + 1, 0
            x += _width(letter)
            yield line
        yield line
        line, x = (line + 1, 0) if space == _LINE_BREAK else (line, x + _width(" "))


@functools.cache
def _width(letter: str) -> float:
    """In sizes. Words in Pillow's own font are as wide as the tablet's to about a hundredth."""
    from PIL import ImageFont

    return 0.0 if letter == "\0" else ImageFont.load_default(1000).getlength(letter) / 1000
