"""Times and colours as programs write them, in files and live feeds alike."""

import functools
import re
from datetime import UTC, datetime

_WITH_ALPHA = re.compile(r"(rgb|hsl)a?\(([^,]*,[^,]*,[^,]*),\s*(\d*\.?\d+)\s*\)")
_PACKED = re.compile(r"-\d{1,10}|\d{9,10}|0x[0-9a-f]{8}")


@functools.lru_cache(maxsize=1024)
def parse_color(text: str) -> tuple[str, float] | None:
    """The "#rrggbb" and opacity of a CSS colour, or of Android's and Flutter's ARGB integer."""
    from PIL import ImageColor

    text, opacity = text.strip().lower(), 1.0
    if text == "transparent":
        return "#000000", 0.0
    if match := _WITH_ALPHA.fullmatch(text):  # Pillow would take the alpha to run to 255
        text, opacity = f"{match[1]}({match[2]})", min(float(match[3]), 1)
    elif _PACKED.fullmatch(text):
        argb = f"{int(text, 16 if 'x' in text else 10) % 2**32:08x}"
        text = f"#{argb[2:]}{argb[:2]}"
    try:
        red, green, blue, *alpha = (min(part, 255) for part in ImageColor.getrgb(text))
    except ValueError:
        return None
    return f"#{red:02x}{green:02x}{blue:02x}", round(alpha[0] / 255, 3) if alpha else opacity


def iso_seconds(word: str) -> float | None:
    """Seconds for an ISO date and time, in UTC unless it has a zone, or for a time of day."""
    try:
        when = datetime.fromisoformat(f"1970-01-01T{word}" if word[2:3] == ":" else word)
    except ValueError:
        return None
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
