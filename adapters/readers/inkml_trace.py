"""The text of an InkML trace: points between commas, each a value for each channel."""

import math
import re
from typing import NamedTuple

import numpy as np

# Values need no space between them where the next cannot be mistaken for more digits.
_VALUE = re.compile(
    r"""\s*+([!'"]?)\s*+([-+]?\s*+(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|#[\dA-Fa-f]++)"""
    r"""|(?i:nan|inf(?:inity)?)|[TF*?]|\S)"""
)
# The specification names about twenty.
MAX_CHANNELS = 64
_WORDS = {"T": 1.0, "F": 0.0, "?": math.nan}


def decode(text: str, required: int, defaults: dict[int, str | None]) -> np.ndarray:
    """A row for each point. Channels past the first `required` may be left out, and then hold.

    Until it is first given, such a channel has its default, which is 0 if it states none.
    """
    stated = max((index + 1 for index, word in defaults.items() if word is not None), default=0)
    points = text.strip().removesuffix(",").replace("\n", " ").split(",")
    if not points[0].strip() and len(points) == 1:
        return np.empty((0, required))
    # Most traces change their coding only in their first points. The rest is a table of numbers.
    mark = max(map(text.rfind, "'\"!"))
    coded = text.count(",", 0, mark) + 1 if mark >= 0 else 0
    rest = _table(points[coded:], "." not in text, coded > 0)
    if rest is not None and rest.shape[1] >= stated:
        if not coded:
            return rest
        head = _channels(points[:coded], required, defaults, stated)
        if len(head) == rest.shape[1]:
            return np.column_stack([*map(_Channel.continued, head, rest.T)])
    columns = [channel.values for channel in _channels(points, required, defaults, stated)]
    return np.array(columns).reshape(-1, len(points)).T


def _table(points: list[str], whole: bool, crowded: bool) -> np.ndarray | None:
    if not points or not points[0].strip():
        return None
    lines = ",".join(points).replace("-", " -").split(",") if crowded else points
    try:
        table = np.loadtxt(lines, np.int64 if whole else float, ndmin=2, comments=None)
    except ValueError:
        return None
    return table.astype(float, copy=False) if len(table) == len(points) else None


class _Channel(NamedTuple):
    values: list[float]
    order: str
    value: float
    step: float

    def continued(self, given: np.ndarray) -> np.ndarray:
        if self.order == '"':
            given = self.step + given.cumsum()
        if self.order != "!":
            given = self.value + given.cumsum()
        return np.concatenate([self.values, given])


def _channels(
    points: list[str], required: int, defaults: dict[int, str | None], stated: int
) -> list[_Channel]:
    rows = [_VALUE.findall(point.rstrip()) for point in points]
    widths = [len(row) for row in rows]
    if min(widths) < min(max(widths), required):
        raise ValueError(f"point {np.argmin(widths)} has {min(widths)} values, not {required}")
    if max(widths) > MAX_CHANNELS:
        raise ValueError(f"point {np.argmax(widths)} has over the limit of {MAX_CHANNELS} values")
    columns = []
    for c in range(max(max(widths), min(stated, MAX_CHANNELS))):
        first = _unusual(defaults[c] or "0", 0) if c in defaults else math.nan
        columns.append(_channel([row[c] if c < len(row) else None for row in rows], first))
    return columns


def _channel(tokens: list[tuple[str, str] | None], value: float) -> _Channel:
    """Undo difference coding: ! is a value, ' a step and " a change of step, until another."""
    values = []
    order, step, change = "!", 0.0, 0.0
    for token in tokens:
        if token is None:
            values.append(value)
            continue
        order, word = token[0] or order, token[1]
        try:
            given = float(word)
        except ValueError:
            repeated = value if order == "!" else step if order == "'" else change
            given = repeated if word == "*" else _unusual(word, len(values))
        if word == "?":
            values.append(given)
            continue
        if order == "!":
            new_step, value = given - value, given
        else:
            new_step = given if order == "'" else step + given
            value += new_step
        step, change = new_step, new_step - step
        values.append(value)
    return _Channel(values, order, value, step)


def _unusual(word: str, index: int) -> float:
    word = "".join(word.split())
    try:
        if "#" in word:
            return float.fromhex(word.replace("#", ""))
        return _WORDS[word] if word in _WORDS else float(word)
    except (ValueError, OverflowError):
        raise ValueError(f"point {index} has {word!r} where a number should be") from None
