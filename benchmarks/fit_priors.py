"""Fit the packed format's priors, on half of each recording, and print them as priors.txt is.

    python -m benchmarks.fit_priors

Files can only be read with the priors that wrote them, so new priors need a new format version.
"""

import msgspec
import numpy as np

import stream_seg
from benchmarks.common import INK
from benchmarks.packed_ink import FITTED, PERCENTS, first_halves, notes, pages
from stream_seg.codec.coder import EVEN, LETTERS_A_NAT, NAT
from stream_seg.codec.encoder import NO_STYLES, Encoder
from stream_seg.codec.whole import packable

RATES = (16, 8, 8, 4, 2, 1)
STROKES_A_LESSON = 12
WIDEST = 27
"""In letters from even odds."""


def segmented():
    for _, page, diagonal in pages(FITTED):
        for percent in PERCENTS:
            for joints in ("natural", "free"):
                yield page.segment(diagonal * percent / 100, joints=joints)
    for path in sorted(INK.glob("corpus/*.ndjson")):  # with their times
        yield from (drawing.segment() for drawing in stream_seg.read(path)[FITTED][:40])
    recordings = [*notes(), *INK.glob("formats/svc/*"), *INK.glob("formats/inkml/*")]
    for drawing in first_halves(sorted(recordings)):
        yield (fitted := drawing.segment())
        yield from without_samples(fitted, 10)


def without_samples(fitted, strokes):
    """As `convert` finds saved events."""
    events = [e for e in fitted.events() if e.get("stroke", 0) < strokes]
    return stream_seg.unpack(b"\n".join(map(msgspec.json.encode, events)))


def lessons(drawings):
    for drawing in drawings:
        batch = packable(drawing.batch)
        count, free = len(batch.chains), batch.settings["joints"] == "free"
        for first in range(0, count, STROKES_A_LESSON):
            strokes = first, min(first + STROKES_A_LESSON, count)
            yield batch.chains, NO_STYLES, strokes, drawing.tolerance, free


def fit(lessons):
    """Let the coder learn from no knowledge, ever more slowly."""
    encoder, shuffle = Encoder(), np.random.default_rng(0)
    encoder.coder["weights"] = 0
    for encoder.coder["rate"] in RATES:
        for at in shuffle.permutation(len(lessons)):
            encoder.memory[:] = 0
            encoder.write(*lessons[at], closes=True)
    return encoder.coder["weights"][0]


def main():
    steps = np.rint(fit([*lessons(segmented())]) * LETTERS_A_NAT / NAT).clip(-WIDEST, WIDEST)
    for row in (steps + ord(EVEN)).astype(np.uint8):
        print(row.tobytes().decode().rstrip(EVEN))


if __name__ == "__main__":
    main()
