"""Every kind of segment in one form that vector formats can be written from.

Points are complex numbers here, x + iy, which keeps scalar geometry short and quick.
"""

import cmath
import math
from typing import NamedTuple

from stream_seg.models.course_pieces import PARABOLA_BAND
from stream_seg.segment_kinds import Arc, Conic, Segment

OUTPUT_SHARE = 0.001
"""The share of the tolerance that the engine leaves for conversion and rounding."""

# Programs that draw an arc from its centre often do so in single precision, and go astray on
# a circle or ellipse that is far larger than the piece of it that they draw.
LEAST_SWEEP = 0.01  # radians
LEAST_AXIS_RATIO = 0.01


class Ellipse(NamedTuple):
    center: complex
    major: complex
    """From the centre to one end of the longer axis."""
    ratio: float
    """The shorter axis over the longer."""


class Bow(NamedTuple):
    """A conic arc, as `Conic` defines it. A circular arc has weight cos(sweep/2)."""

    start: complex
    shoulder: complex
    end: complex
    weight: float

    @property
    def rise(self) -> complex:
        """From the middle of the chord to the shoulder."""
        return self.shoulder - (self.start + self.end) / 2

    @property
    def control(self) -> complex:
        """Where the end tangents meet. It needs a weight above zero."""
        return self.shoulder + self.rise / self.weight

    @property
    def bulge(self) -> float:
        """How far the shoulder is off the chord's line; above zero if it turns +x to +y."""
        chord = self.end - self.start
        return (chord * self.rise.conjugate()).imag / abs(chord) if chord else 0.0

    def halves(self) -> tuple["Bow", "Bow"]:
        start, shoulder, end, weight = self
        reach = (end - start) / 2 / (1 + weight)  # from the shoulder to each half's control
        w = math.sqrt((1 + weight) / 2)
        before = ((start - shoulder) / 2 - w * reach) / (1 + w)
        after = ((end - shoulder) / 2 + w * reach) / (1 + w)
        return Bow(start, shoulder + before, shoulder, w), Bow(shoulder, shoulder + after, end, w)

    def pieces(self, least_weight: float) -> list["Bow"]:
        """Itself, halved until no weight is less than this."""
        if self.weight >= least_weight:
            return [self]
        return [piece for half in self.halves() for piece in half.pieces(least_weight)]

    def ellipse(self) -> Ellipse | None:
        """The ellipse that it lies on, unless there is none or it is too long to draw well."""
        w = self.weight
        if 1 - w <= PARABOLA_BAND:
            return None
        # With conjugate semi-diameters u and v the ellipse is u·cos φ + v·sin φ, which is the
        # sum of two circles turning opposite ways. The major axis is where they line up.
        u = self.rise / (1 - w)
        v = (self.end - self.start) / 2 / math.sqrt((1 - w) * (1 + w))
        (r, angle), (other_r, other_angle) = cmath.polar(u - 1j * v), cmath.polar(u + 1j * v)
        if abs(r - other_r) <= LEAST_AXIS_RATIO * (r + other_r):
            return None
        major = cmath.rect((r + other_r) / 2, (angle + other_angle) / 2)
        return Ellipse(self.shoulder - u, major, abs(r - other_r) / (r + other_r))


def bows(segment: Segment, least_weight: float, origin: complex = 0j) -> list[Bow]:
    """A segment, measured from `origin`, in pieces of at least this weight."""
    start, end = complex(*segment.start) - origin, complex(*segment.end) - origin
    if isinstance(segment, Conic):
        shoulder = complex(*segment.shoulder) - origin
        return Bow(start, shoulder, end, segment.weight).pieces(least_weight)
    if not isinstance(segment, Arc):
        return [Bow(start, (start + end) / 2, end, 1.0)]
    count = math.ceil(abs(segment.sweep) / (2 * math.acos(least_weight))) or 1
    sweep = segment.sweep / count
    spoke = complex(*segment.start) - complex(*segment.center)
    joints = [start + spoke * (cmath.rect(1, k * sweep) - 1) for k in range(count)]
    # Shoulders come from the chords, which stay exact however far away the centre is.
    lift, weight = -0.5j * math.tan(sweep / 4), math.cos(sweep / 2)
    return [
        Bow(a, (a + b) / 2 + lift * (b - a), b, weight)
        for a, b in zip(joints, [*joints[1:], end], strict=True)
    ]
