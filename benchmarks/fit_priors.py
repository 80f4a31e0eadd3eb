"""Fit the packed format's priors, on half of each recording, and write them where they are kept.

    python -m benchmarks.fit_priors

Files can only be read with the priors that wrote them, so new priors need a new format version.
"""

from pathlib import Path

import msgspec
import numpy as np

import stream_seg
from benchmarks.common import INK
from benchmarks.packed_ink import FITTED, PERCENTS, first_halves, notes, pages
from stream_seg.codec import priors as kept
from stream_seg.codec.batches import leaves_of
from stream_seg.codec.coder import NODES
from stream_seg.codec.contexts import ROWS
from stream_seg.codec.frames import Encoder

ROOT = Path(__file__).parents[1]
# The search follows the priors, and the priors the search.
ROUNDS = 4
RATES = (16, 8, 8, 4, 2, 1)
STROKES_A_LESSON = 12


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
        (leaf,) = leaves_of(drawing.batch)
        at, count = leaf.gridded.offsets(), len(leaf.gridded.strokes)
        for first in range(0, count, STROKES_A_LESSON):
            yield leaf.between(first, min(first + STROKES_A_LESSON, count), at)


def fit(leaves):
    """Let the coder learn from no knowledge, ever more slowly."""
    coder, shuffle = kept.new_coder(), np.random.default_rng(0)
    coder["weights"] = 0
    for coder["rate"] in RATES:
        for at in shuffle.permutation(len(leaves)):
            encoder = Encoder()
            encoder.coder = coder
            encoder.body(leaves[at]._replace(opens=True))
    return coder["weights"][0]


def main():
    drawings, text = list(segmented()), ROOT / "stream_seg/codec/priors.txt"
    weights = np.zeros((ROWS, NODES))
    for _ in range(ROUNDS + 1):
        if weights.any():
            print(f"{len(stream_seg.pack(drawings)):,} bytes")
        text.write_text(kept.to_text(weights))
        kept.priors.cache_clear()
        weights = fit(list(lessons(drawings)))


if __name__ == "__main__":
    main()
