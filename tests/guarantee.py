"""The guarantee, checked from a segment's JSON fields with none of the product's geometry."""

from itertools import pairwise

import numpy as np

from stream_seg import Segmenter

FLATNESS = 5e-4  # of the tolerance; the engine keeps more than this in hand


def plane(points):
    return np.asarray(points, float).reshape(-1, 2) @ [1, 1j]


def xy(path):
    return np.column_stack([path.real, path.imag])


def joints(segments):
    return plane([segments[0].start, *(piece.end for piece in segments)])


def curve_of(fields, origin, tolerance):
    """A function from t to points, in tolerances from `origin`."""

    def local(name):
        return plane((np.array(fields[name]) - origin) / tolerance)[0]

    start, end = local("start"), local("end")
    if fields["kind"] == "arc":
        center = local("center")
        spoke = fields["radius"] / tolerance * np.exp(1j * np.angle(start - center))
        return lambda t: center + spoke * np.exp(1j * fields["sweep"] * t)
    if fields["kind"] == "conic":
        w = fields["weight"]
        assert w > -1
        control = (1 + w) * local("shoulder") - (start + end) / 2
        return lambda t: (
            ((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)
            / (1 + 2 * t * (1 - t) * (w - 1))
        )
    return lambda t: start + t * (end - start)


def polyline_of(curve):
    t = np.linspace(0, 1, 98)
    while True:
        between = (t[1:] + t[:-1]) / 2
        coarse = abs(curve(between) - (curve(t[1:]) + curve(t[:-1])) / 2) > FLATNESS
        if not coarse.any():
            return curve(t)
        t = np.union1d(t, between[coarse])


def distances(points, polyline):
    edge = np.append(np.diff(polyline), 0)
    offset = points[:, None] - polyline
    share = (offset * edge.conj()).real / np.maximum(abs(edge) ** 2, 1e-30)
    return abs(offset - share.clip(0, 1) * edge).min(axis=1)


def assert_close_in_order(ink, polyline):
    lengths = abs(np.diff(polyline))
    starts = np.cumsum(lengths) - lengths
    into_edge = np.exp(-1j * np.angle(np.diff(polyline)))
    position = 0.0
    for number, sample in enumerate(ink):
        seen = (sample - polyline[:-1]) * into_edge
        half = np.sqrt(np.maximum(1 - seen.imag**2, 0))
        earliest = np.maximum(starts + np.maximum(seen.real - half, 0), position)
        latest = starts + np.minimum(seen.real + half, lengths)
        usable = (abs(seen.imag) <= 1) & (earliest <= latest + 1e-9)
        assert usable.any(), f"its sample {number} is too far away or out of order"
        position = earliest[usable].min()


def assert_chained(points, segments):
    assert [piece.index for piece in segments] == list(range(len(segments)))
    assert (segments[0].first, segments[-1].last) == (0, len(points) - 1)
    for before, after in pairwise(segments):
        assert (before.last, before.end) == (after.first, after.start)


def assert_guarantee(points, segments, tolerance):
    """Points 1 to 3: chained, close and in order, and nothing invented."""
    points = np.asarray(points, float)
    assert_chained(points, segments)
    for piece in segments:
        fields, origin = piece.to_dict(), points[piece.first]
        ink = plane((points[piece.first : piece.last + 1] - origin) / tolerance)
        curve = curve_of(fields, origin, tolerance)
        polyline = polyline_of(curve)
        ends = plane((np.array([piece.start, piece.end]) - origin) / tolerance)
        assert abs(polyline[[0, -1]] - ends).max() < 1e-3
        assert abs(ends - ink[[0, -1]]).max() <= 1
        assert_close_in_order(ink, polyline)
        assert distances(polyline[:: 1 + len(polyline) // 1000], ink).max() <= 1
        # A curve one tolerance outside its ink is longer by the angle it turns through.
        turning = max(2 * np.pi, abs(fields.get("sweep", 0)))
        assert abs(np.diff(polyline)).sum() <= abs(np.diff(ink)).sum() + turning + 2


def pushed(points, tolerance, **settings):
    """The segments of samples pushed one by one, and the sample at which each became final."""
    segmenter, segments, moments = Segmenter(tolerance, **settings), [], []
    for index, (x, y) in enumerate(np.asarray(points).tolist()):
        segments += segmenter.push(x, y)
        moments += [index] * (len(segments) - len(moments))
    segments += segmenter.pen_up()
    return segments, moments + [len(points) - 1] * (len(segments) - len(moments))


def longest_delay(segments, moments):
    """The most segments that the pen was ahead of one as it became final."""
    pen_is_in = np.searchsorted([piece.last for piece in segments], moments)
    return max(pen_is_in - np.arange(len(segments)))


def turn_at_joint(before, after):
    """The angle between two segments, from the velocity of each where they meet."""

    def velocity(piece, t):
        fields = piece.to_dict()
        start, end = complex(*piece.start), complex(*piece.end)
        if piece.kind == "arc":
            return 1j * fields["sweep"] * ((end if t else start) - complex(*fields["center"]))
        if piece.kind == "conic":
            w, shoulder = fields["weight"], complex(*fields["shoulder"])
            pull = (1 + w) * (shoulder - (end if t else start))
            return (start - end) / 2 - pull if t else pull - (end - start) / 2
        return end - start

    return abs(np.angle(velocity(after, 0) / velocity(before, 1)))


def assert_smooth_where_stated(segments):
    assert not segments[0].smooth
    for before, after in pairwise(segments):
        assert not after.smooth or turn_at_joint(before, after) <= 0.001


def ink_turns(ink, arm=3):
    """Degrees between the chords `arm` long on each side of each sample; NaN near the ends."""

    def chord(offsets):
        reach = abs(offsets)
        out = np.argmax(reach >= arm)
        if not out:
            return np.nan
        return np.interp(arm, reach[out - 1 : out + 1], offsets[out - 1 : out + 1])

    turns = [-chord(ink[i:] - at) * np.conj(chord(ink[i::-1] - at)) for i, at in enumerate(ink)]
    return abs(np.angle(turns, deg=True))
