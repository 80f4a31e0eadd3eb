"""Segments as the `d` of an SVG path, within a thousandth of the tolerance of them."""

import cmath
import math
from collections.abc import Sequence

from stream_seg.adapters.writers.bows import LEAST_SWEEP, OUTPUT_SHARE, Bow, bows
from stream_seg.segment_kinds import Arc, Segment

# SVG finds an arc's centre from its ends, which magnifies errors by 1/cos(sweep/2): without
# bound at a half turn. So no piece turns more than 150°.
LEAST_WEIGHT = math.cos(math.radians(150 / 2))
# Rounding the ends of an arc that bulges by fewer steps than this would change its shape.
LEAST_BULGE_IN_STEPS = 20
# Browsers add up relative moves in single precision, so one in this many is absolute.
ANCHOR_EVERY = 32


def path_data(segments: Sequence[Segment], tolerance: float, origin: complex = 0j) -> str:
    """One stroke's path, with coordinates measured from `origin`, x + iy."""
    if not segments:
        return ""
    path = _Path(complex(*segments[0].start) - origin, tolerance)
    for segment in segments:
        if segment.kind in ("dot", "line"):
            path.command("l", complex(*segment.end) - origin)
            continue
        draw = path.circular if isinstance(segment, Arc) else path.conic
        for bow in bows(segment, LEAST_WEIGHT, origin):
            draw(bow)
    return "".join(path.commands).replace(" -", "-")


def decimals_for(tolerance: float) -> int:
    """The fewest decimals whose step is no more than the output's share of the tolerance."""
    return _decimals(OUTPUT_SHARE * tolerance)


def _decimals(step: float) -> int:
    return max(0, math.ceil(-math.log10(step) - 1e-9))


def number(value: float, decimals: int) -> str:
    """A rounded number without a needless character."""
    text = f"{abs(value):.{decimals}f}"
    text = text.strip("0").rstrip(".") if decimals else text.lstrip("0")
    return ("-" + text if value < 0 else text) if text else "0"


class _Path:
    """A pen that moves between points of a decimal grid, so that relative moves cannot drift."""

    def __init__(self, start: complex, tolerance: float) -> None:
        self.decimals = decimals_for(tolerance)
        self.step = 10.0**-self.decimals
        # What is left for the shape of a curve, once its points have moved to the grid.
        self.allowance = OUTPUT_SHARE * tolerance - self.step * math.sqrt(0.5)
        self.commands: list[str] = []
        self.position = 0j
        self.command("m", start)

    def snap(self, point: complex) -> complex:
        return complex(round(point.real / self.step), round(point.imag / self.step)) * self.step

    def command(self, letter: str, *points: complex, shape: str = "") -> None:
        base = self.position
        if len(self.commands) % ANCHOR_EVERY == 0:
            letter, base = letter.upper(), 0j
        numbers = []
        for point in points:
            self.position = self.snap(point)
            move = self.position - base
            numbers += [number(move.real, self.decimals), number(move.imag, self.decimals)]
        self.commands.append(letter + shape + " ".join(numbers))

    def on_grid(self, bow: Bow) -> Bow:
        """The bow between its rounded ends. Radii fitted to this do not magnify the rounding."""
        return Bow(self.position, bow.shoulder, self.snap(bow.end), bow.weight)

    def circular(self, bow: Bow) -> None:
        drawn = self.on_grid(bow)
        bulge, half_chord = drawn.bulge, abs(drawn.end - drawn.start) / 2
        if abs(bulge) < max(LEAST_BULGE_IN_STEPS * self.step, half_chord * LEAST_SWEEP / 4):
            return self.bezier(bow)
        radius = (half_chord * (half_chord / abs(bulge)) + abs(bulge)) / 2
        # An error in the radius moves the shoulder 1/w − 1 times as far.
        text = number(radius, _decimals(self.allowance / (1 / bow.weight - 1)))
        self.command("a", bow.end, shape=f"{text} {text} 0 0 {bulge > 0:d} ")

    def conic(self, bow: Bow) -> None:
        drawn = self.on_grid(bow)
        bulge, ellipse = drawn.bulge, drawn.ellipse()
        if ellipse is None or abs(bulge) < LEAST_BULGE_IN_STEPS * self.step:
            return self.bezier(bow)
        major, angle = cmath.polar(ellipse.major)
        # Straining the ellipse by ε moves this piece by at most ε·major·(1 − w)(2 + 1/w).
        # An error in either axis is a strain, and so is one in the angle over the axes' ratio.
        strain = self.allowance / (major * (1 - bow.weight) * (2 + 1 / bow.weight))
        minor = major * ellipse.ratio
        shape = [number(axis, _decimals(strain * axis)) for axis in (major, minor)]
        shape.append(number(math.degrees(angle), _decimals(math.degrees(strain * ellipse.ratio))))
        self.command("a", bow.end, shape=f"{' '.join(shape)} 0 {bulge > 0:d} ")

    def bezier(self, bow: Bow) -> None:
        """The simplest polynomial curves that are close enough."""
        start, _, end, w = bow
        rise, control = abs(bow.rise), bow.control
        if rise <= self.allowance:
            self.command("l", end)
        elif rise * abs(w - 1) / (2 * w) <= self.allowance:
            self.command("q", control, end)
        elif _cubic_error(bow) <= self.allowance:
            reach = 4 * w / (3 * (1 + w))
            self.command("c", start + reach * (control - start), end + reach * (control - end), end)
        else:
            for half in bow.halves():
                self.bezier(half)


def _cubic_error(bow: Bow) -> float:
    """How far a bow can be from the cubic with the same ends, end tangents and shoulder.

    In barycentric coordinates on start, control and end, the conic is f = τ₁² − 4w²τ₀τ₂ = 0,
    and a point is within |f|·max(1, 1/w²)·|control − M|/2 of it, where M halves the chord.
    On that cubic |f| peaks at w²(w − 1)²/(27(w + 1)²).
    """
    w = bow.weight
    return abs(bow.rise) * (w - 1) ** 2 * max(w, 1 / w) / (54 * (w + 1))
