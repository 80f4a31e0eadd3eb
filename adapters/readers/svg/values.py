"""SVG's lengths, transforms and colours. Each parser raises `ValueError` for what it cannot read.

Points, and sizes, are complex numbers.
"""

import cmath
import functools
import math
import re
from typing import Any, NamedTuple

from stream_seg.adapters.extras import needs

with needs("svg"):
    import tinycss2
    from tinycss2.color4 import parse_color

PIXELS = {"in": 96.0, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6, "pt": 96 / 72, "pc": 16.0}
"""In each physical unit."""
FONT_SIZE = 16.0
LARGEST = 1e38  # browsers compute in single precision
_RADIANS = {"": math.tau / 360, "deg": math.tau / 360, "grad": math.tau / 400, "turn": math.tau}
_RADIANS["rad"] = 1.0
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([a-z]*|%)", re.IGNORECASE)
_LISTED = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?[a-z%]*|[^\s,]+", re.IGNORECASE)
_FUNCTION = re.compile(r"[\s,]*(\w+)\s*\(([^()]*)\)|(\S)")
_URL = re.compile(r"url\(\s*[\"']?(.*?)[\"']?\s*\)(.*)", re.DOTALL)
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}
_ALIGNMENT = re.compile(r"x(Min|Mid|Max)Y(Min|Mid|Max)")
_SHARES = {"Min": 0.0, "Mid": 0.5, "Max": 1.0}


class Affine(NamedTuple):
    """Where a step along x goes, and one along y, and the origin."""

    x: complex = 1 + 0j
    y: complex = 1j
    shift: complex = 0j

    def __call__(self, points: Any) -> Any:
        return points.real * self.x + points.imag * self.y + self.shift

    def __matmul__(self, inner: "Affine") -> "Affine":
        x, y, _ = self
        across, down = (step.real * x + step.imag * y for step in (inner.x, inner.y))
        return Affine(across, down, self(inner.shift))

    @property
    def area(self) -> float:
        """Of the unit square's image; negative if it is mirrored."""
        return (self.x.conjugate() * self.y).imag

    @property
    def is_sound(self) -> bool:
        """Whether it leaves anything to see, and keeps it within what a float can compute with."""
        return abs(self.area) > LARGEST**-2 and sum(map(abs, self)) < LARGEST

    def inverse(self) -> "Affine":
        x, y, area = self.x, self.y, self.area
        linear = Affine(complex(y.imag, -x.imag) / area, complex(-y.real, x.real) / area)
        return linear._replace(shift=-linear(self.shift))


IDENTITY = Affine()


def moved(by: complex) -> Affine:
    return Affine(shift=by)


def turned(by: complex) -> Affine:
    """And scaled, unless `by` is of length one."""
    return Affine(by + 0j, by * 1j)


class Box(NamedTuple):
    corner: complex
    size: complex

    @property
    def frame(self) -> Affine:
        """What takes the unit square to it."""
        return Affine(self.size.real + 0j, self.size.imag * 1j, self.corner)

    @property
    def is_empty(self) -> bool:
        return not (self.size.real > 0 and self.size.imag > 0)


def words(text: str) -> list[str]:
    return _LISTED.findall(text)


def quantity(text: str) -> tuple[float, str]:
    """A number and its unit."""
    if not (found := _QUANTITY.fullmatch(text.strip())) or abs(amount := float(found[1])) > LARGEST:
        raise ValueError(text)
    return amount, found[2].lower()


@functools.lru_cache(4096)
def length(text: str, whole: float = math.nan, font_size: float = FONT_SIZE) -> float:
    """In user units. A percentage is of `whole`."""
    amount, unit = quantity(text)
    if unit in ("", "px"):
        return amount
    relative = {"%": whole / 100, "em": font_size, "ex": font_size / 2, "rem": FONT_SIZE}
    if math.isnan(scale := PIXELS.get(unit) or relative.get(unit, math.nan)):
        raise ValueError(text)
    return amount * scale


def angle(text: str) -> float:
    amount, unit = quantity(text)
    if unit not in _RADIANS:
        raise ValueError(text)
    return amount * _RADIANS[unit]


def fraction(text: str) -> float:
    return min(max(length(text, 1), 0), 1)


def view_box(text: str) -> Box:
    x, y, width, height = (length(word) for word in words(text))
    if min(width, height) < 0:
        raise ValueError(text)
    return Box(complex(x, y), complex(width, height))


def fitted(view: Box, port: Box, preserve_aspect_ratio: str) -> Affine:
    """What shows a `viewBox` in a viewport."""
    if "none" in preserve_aspect_ratio:
        return port.frame @ view.frame.inverse()
    choose = max if "slice" in preserve_aspect_ratio else min
    scale = choose(port.size.real / view.size.real, port.size.imag / view.size.imag)
    found = _ALIGNMENT.search(preserve_aspect_ratio)
    x, y = (_SHARES[side] for side in (found.groups() if found else ("Mid", "Mid")))
    spare = port.size - scale * view.size
    corner = port.corner + complex(x * spare.real, y * spare.imag)
    return moved(corner - scale * view.corner) @ turned(scale)


def origin(text: str, size: complex) -> complex:
    """A `transform-origin`, from the corner of a box of this size."""
    x, y = [*text.lower().split(), "center", "center"][:2]
    if x in ("top", "bottom") or y in ("left", "right"):
        x, y = y, x
    return complex(length(_SIDES.get(x, x), size.real), length(_SIDES.get(y, y), size.imag))


def transform(text: str, size: complex) -> Affine:
    """A list of transforms. Percentages are of `size`."""
    matrix = IDENTITY
    for name, arguments, _ in _FUNCTION.findall("" if text.strip() == "none" else text):
        matrix @= _one_transform(name.lower(), words(arguments), size)
    return matrix


def transform_attribute(text: str, size: complex) -> Affine:
    """Browsers pass over one that has units, as only CSS may."""
    if re.search(r"[\d.](?![eE][-+\d])[a-zA-Z%]", text):
        raise ValueError(text)
    return transform(text, size)


def _one_transform(name: str, arguments: list[str], size: complex) -> Affine:
    match name, arguments:
        case "matrix", [_, _, _, _, _, _]:
            a, b, c, d, e, f = map(length, arguments)
            return Affine(complex(a, b), complex(c, d), complex(e, f))
        case ("translate", [x, y]) | ("translate3d", [x, y, _]):
            return moved(complex(length(x, size.real), length(y, size.imag)))
        case "translate" | "translatex", [x]:
            return moved(length(x, size.real) + 0j)
        case "translatey", [y]:
            return moved(length(y, size.imag) * 1j)
        case "scale", [_] | [_, _]:
            return Affine(length(arguments[0], 1) + 0j, length(arguments[-1], 1) * 1j)
        case "scalex", [x]:
            return Affine(x=length(x, 1) + 0j)
        case "scaley", [y]:
            return Affine(y=length(y, 1) * 1j)
        case "rotate" | "rotatez", [turn]:
            return turned(cmath.rect(1, angle(turn)))
        case "rotate", [turn, x, y]:
            pivot = complex(length(x), length(y))
            return moved(pivot) @ turned(cmath.rect(1, angle(turn))) @ moved(-pivot)
        case "skewx" | "skew", [x]:
            return Affine(y=complex(math.tan(angle(x)), 1))
        case "skewy", [y]:
            return Affine(x=complex(1, math.tan(angle(y))))
        case "skew", [x, y]:
            return Affine(complex(1, math.tan(angle(y))), complex(math.tan(angle(x)), 1))
    raise ValueError(name)


class Colour(NamedTuple):
    name: str | None
    """As "#rrggbb", or None if it is not known."""
    alpha: float = 1.0


class Link(NamedTuple):
    """To another element, with the paint to use if there is none."""

    target: str
    fallback: "Colour | str | None" = None


def link(text: str) -> Link | None:
    if text.lower() == "none":
        return None
    if not (found := _URL.fullmatch(text)):
        raise ValueError(text)
    return Link(found[1], colour(found[2]) if found[2].strip() else None)


def paint(text: str) -> Colour | Link | str | None:
    return link(text) if text.startswith("url(") else colour(text)


def colour(text: str) -> Colour | str | None:
    """None for "none"; and a keyword for a colour that is taken from elsewhere."""
    text = text.partition("icc-color")[0].strip().lower()
    if re.fullmatch("#[0-9a-f]{6}", text):
        return Colour(text)
    if text in ("none", "currentcolor", "context-stroke", "context-fill"):
        return None if text == "none" else text
    token = tinycss2.parse_one_component_value(text)
    if token.type == "function" and token.name == "light-dark":
        token = next((one for one in token.arguments if one.type != "whitespace"), token)
    if (found := parse_color(token)) is None or isinstance(found, str):
        raise ValueError(text)
    if found.space not in ("srgb", "hsl", "hwb", "display-p3"):
        return Colour(None, found.alpha)
    channels = (found if found.space == "display-p3" else found.to("srgb")).coordinates
    levels = (round(255 * min(max(channel or 0, 0), 1)) for channel in channels)
    return Colour("#" + bytes(levels).hex(), found.alpha)
