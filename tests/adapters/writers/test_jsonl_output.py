"""The lines that are woven from arrays hold the events that the narrator tells."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from drawn import AWKWARD, drawing_of
from msgspec import structs

from stream_seg import Drawing, Stroke, Style, __version__, synthetic
from stream_seg.adapters.writers import WriteOptions, as_bytes, jsonl
from stream_seg.engine.whole_strokes import segment_ink
from stream_seg.ink.chains import Chains
from stream_seg.ink.events import from_dict
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.segmented import Stored
from stream_seg.ink.tolerance import Tolerance
from stream_seg.synthetic.demo_page import sketch

NOTHING = Stroke(np.empty((0, 2)))


def written(batch):
    """As text, so that the order of fields and the types of numbers count too."""
    lines = b"".join(jsonl.render(batch, WriteOptions())).splitlines()
    return [json.dumps(json.loads(line)) for line in lines]


def told(batch):
    return [json.dumps(event.to_dict()) for event in batch.typed_events()]


def odd_stroke(rng):
    ink = sketch().strokes[rng.integers(6)] if rng.random() < 0.5 else synthetic.handwriting(60)
    count = len(ink.points)
    holes = np.where(rng.random(count) < 0.3, np.nan, 1)
    time, pressure, width = (
        [None, values, values * holes][rng.integers(3)]
        for values in (ink.time, ink.pressure, 1 + rng.random(count))
    )
    style = [None, Style(), Style("#00ff00", 0.5, 2.0, "highlighter", dash=(1.0, 2.0))]
    stroke = Stroke(ink.points, time, pressure, width, style[rng.integers(3)])
    return NOTHING if rng.random() < 0.25 else stroke


def odd_batch(seed):
    rng = np.random.default_rng(seed)
    names = ["a", 'é "b"\n\\', "caf\udce9", ""]
    drawings = [
        Drawing(
            names[rng.integers(4)],
            [odd_stroke(rng) for _ in range(rng.integers(4))],
            source="odd\udcff",
            label=[None, *names][rng.integers(5)],
            page=(210.0, 297.0) if seed % 2 else None,
        )
        for _ in range(rng.integers(1, 6))
    ]
    return segment_ink(Tolerance(0.5, "%").applied(InkBatch.of(*drawings)))


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_drawings_gives_its_events_however_it_is_batched(seed):
    batch = odd_batch(seed)
    assert written(batch) == told(batch)
    assert [line for one in SegmentedDrawing.each(batch) for line in written(one.batch)] == told(
        batch
    )


def test_drawings_of_a_batch_are_saved_in_the_order_given_and_pickled_alone():
    drawings = SegmentedDrawing.each(odd_batch(7)) + SegmentedDrawing.each(odd_batch(9))
    for chosen in drawings, drawings[::-1], drawings[1::2], drawings[:1] * 3:
        alone = (as_bytes([pickle.loads(pickle.dumps(one))], "jsonl") for one in chosen)
        assert as_bytes(chosen, "jsonl") == b"".join(alone)


def test_every_optional_field_of_a_segment_is_written():
    extra = {
        "smooth": True,
        "times": ((0.5, 1.0), (0.5, 2.0)),
        "widths": ((0.0, 1e-7), (1.0, 1e16)),
    }
    pieces = [structs.replace(one, **extra) for one in AWKWARD.values() if one.kind != "dot"]
    batch = drawing_of(*pieces, *AWKWARD.values()).batch
    assert written(batch) == told(batch)


def test_ink_without_samples_has_nulls_and_keeps_its_shapes_and_endings():
    full = sketch().segment().batch
    ink = replace(full.ink, points=np.empty((0, 2)), bounds=0 * full.ink.bounds)
    chains = [
        [structs.replace(one, first=None, last=None) for one in chain]
        for chain in full.chains.segments()
    ]
    stored = [Stored(full.shapes.get(at)) for at in range(len(chains))]
    stored[1] = stored[1]._replace(ended="gap")
    batch = replace(full, ink=ink, chains=Chains.of(chains), stored=stored)
    assert written(batch) == told(batch)
    counted = replace(batch, stored=[one._replace(samples=7) for one in stored])
    assert written(counted) == told(counted) != told(batch)
    events = [*map(json.loads, written(batch))]
    assert {e[name] for e in events for name in ("first", "last", "samples") if name in e} == {None}
    assert [e["stroke"] for e in events if e.get("ended") == "gap"] == [1]
    assert [e["stroke"] for e in events if "shape" in e] == [*full.shapes] != []


def test_saved_events_read_back_as_they_were():
    lines = written(odd_batch(3)) + written(sketch().segment().batch)
    assert [json.dumps(from_dict(json.loads(line)).to_dict()) for line in lines] == lines


def test_the_heading_records_the_page_release_and_settings():
    heading = next(Drawing("a", [], page=(4.0, 3.0)).segment(effort="fast", keep="none").events())
    assert (heading["page"], heading["release"]) == ([4, 3], __version__)
    assert heading["settings"].items() >= {"effort": "fast", "keep": []}.items()
