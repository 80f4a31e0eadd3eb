"""The container: what it holds besides paths, and what damage does to it."""

import hashlib
import io
import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from packed import PEN, assert_alike, framed, fuzzed, ink_of, varied
from scribbles import awkward_stroke

import stream_seg
from stream_seg import Drawing, Stroke, Style
from stream_seg.adapters import saved
from stream_seg.codec import frames
from stream_seg.codec.packing import write_packed
from stream_seg.codec.unpacking import packed_batches
from stream_seg.codec.values import read_value, spell, varint
from stream_seg.ink.drawing import Inkless, Place

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def data():
    return stream_seg.pack(varied())


def test_drawings_keep_their_names_units_pages_styles_and_settings(data):
    for given, back in zip(varied(), stream_seg.unpack(data), strict=True):
        heading = next(given.events())
        del heading["release"]
        heading["settings"].pop("grid", None)
        assert next(back.events()) == heading | {"source": "packed ink"}
        assert [s.ink.style for s in back.strokes] == [s.ink.style for s in given.strokes]
        assert [bool(s.segments) for s in back.strokes] == [bool(s.segments) for s in given.strokes]
        assert {e["samples"] for e in back.events() if e["event"] == "stroke"} <= {None}


@pytest.mark.parametrize(
    "value",
    [None, True, "", "pen", "#00ff7f", "#00FF7F", "naïve", 0.0, -2.5, 1e-280, 1 / 3, (1.0, ("a",))],
)
def test_a_value_comes_back_as_it_was(value):
    for before in (None, "naïf", "naî"):
        assert read_value(io.BytesIO(spell(value, before)), before) == value


@pytest.mark.parametrize("style", [Style(tool="crayon"), Style(width=float("nan"))])
def test_what_could_not_be_read_back_is_not_written(style):
    with pytest.raises(ValueError, match="drawing odd: "):
        stream_seg.pack([Drawing("odd", [Stroke([(0, 0), (5, 5)], style=style)]).segment(1)])


def test_no_drawings_and_files_end_to_end(data):
    assert stream_seg.unpack(nothing := stream_seg.pack([])) == []
    assert ink_of(stream_seg.unpack(data + nothing + data)) == 2 * ink_of(stream_seg.unpack(data))


@pytest.mark.parametrize("tolerance", [0.5, np.pi])
def test_a_stroke_alone_has_little_overhead(tolerance):
    dot = Drawing("a", [Stroke(np.zeros((1, 2)))])
    assert len(stream_seg.pack([dot.segment(tolerance)])) <= (20 if tolerance == 0.5 else 26)
    assert len(stream_seg.pack([replace(dot, strokes=[]).segment(tolerance)])) <= 24


def test_a_long_drawing_takes_several_frames_however_it_is_batched():
    strokes = [Stroke(awkward_stroke(seed, 30), style=[None, PEN][seed % 2]) for seed in range(40)]
    (few,) = stream_seg.unpack(stream_seg.pack(Drawing("a", strokes).segment(1)))
    long = few.with_strokes(few.strokes * 150)
    data = stream_seg.pack([few, long, few])
    assert len(list(frames.read_frames(io.BytesIO(data)))) > 4
    assert [len(one.strokes) for one in stream_seg.unpack(data)] == [40, 6000, 40]
    assert stream_seg.unpack(data)[1].strokes[-2].segments == few.strokes[-2].segments
    passages, again = [*packed_batches(io.BytesIO(data), "", in_passages=True)], io.BytesIO()
    assert sum(batch.first_stroke > 0 for batch in passages) > 1
    write_packed(passages, again)
    assert again.getvalue() == data


def test_drawings_that_meet_where_files_are_joined_are_one():
    strokes = [Stroke(awkward_stroke(seed, 30), style=[None, PEN][seed % 2]) for seed in range(6)]
    log = [stream_seg.pack(Drawing("a", [stroke]).segment(1)) for stroke in strokes]
    whole = stream_seg.unpack(stream_seg.pack(Drawing("a", strokes).segment(1)))
    assert ink_of(stream_seg.unpack(stream_seg.pack([]).join(log))) == ink_of(whole)
    others = [Drawing("b", strokes).segment(1), Drawing("b", strokes).segment(2)]
    assert len(stream_seg.unpack(b"".join([*log, *map(stream_seg.pack, others)]))) == 3
    assert len(stream_seg.unpack(stream_seg.pack(2 * whole))) == 2
    (torn,), faults = salvage(b"".join(log)[:-3])
    assert (len(torn.strokes), len(faults)) == (5, 1)


def test_only_a_drawing_with_a_place_needs_version_2():
    place = Place("a.pdf", 3, before=(Inkless(2, (210.0, 297.0), 1),))
    plain = Drawing("a", [awkward_stroke(2, 30)])
    drawings = [one.segment(1) for one in (plain, replace(plain, place=place), plain)]
    data = stream_seg.pack(drawings)
    assert [version for _, version, *_ in frames.read_frames(io.BytesIO(data))] == [1, 2, 0]
    assert [one.drawing.place for one in stream_seg.unpack(data)] == [None, place, None]
    assert stream_seg.pack(stream_seg.unpack(data)) == data


def test_ink_that_takes_almost_no_bits_is_still_read():
    dots = Drawing("dots", [Stroke(np.zeros((1, 2)))] * 20_000).segment(1)
    assert len(stream_seg.unpack(stream_seg.pack([dots]))[0].chains.rows) == 20_000


def salvage(data):
    faults = []
    return stream_seg.unpack(data, on_damage=faults.append), faults


def test_a_cut_file_gives_the_drawings_before_the_cut(data):
    whole, counts = stream_seg.unpack(data), []
    for end in range(len(data)):
        drawings, faults = salvage(data[:end])
        assert len(faults) == 1
        assert end < 3 or "cut short" in str(faults[0])
        assert ink_of(drawings) == ink_of(whole[: len(drawings)])
        counts.append(len(drawings))
    assert counts == sorted(counts)
    assert {*counts} == {0, 1, 2, 3}
    with pytest.raises(ValueError, match="cut short"):
        stream_seg.unpack(data[:-1])


def test_any_damaged_byte_is_noticed(data):
    whole, rng = stream_seg.unpack(data), np.random.default_rng(0)
    for at in range(len(data)):
        damaged = bytearray(data)
        damaged[at] ^= int(rng.integers(1, 256))
        drawings, faults = salvage(bytes(damaged))
        assert faults
        assert ink_of(drawings) == ink_of(whole[: len(drawings)])


def test_a_later_version_is_named(data):
    with pytest.raises(ValueError, match="version 3"):
        stream_seg.unpack(data[:3] + b"\3" + data[4:])


def test_a_fuzzed_file_with_true_checksums_gives_an_error_or_well_formed_ink():
    accepted = 0
    for data in fuzzed(1500):
        drawings, _ = salvage(data)
        for drawing in drawings:
            accepted += 1
            rows, knots = drawing.chains.rows, drawing.chains.knots
            assert np.isfinite([rows["start"], rows["end"]]).all()
            assert np.isfinite(rows["control"][rows["kind"] > 1]).all()
            assert np.isfinite(knots["value"]).all()
            assert ((knots["u"] >= 0) & (knots["u"] <= 1)).all()
    assert accepted > 100


@pytest.mark.parametrize(
    "data",
    [
        b"\x89SG\1" + varint(3 << 44),
        b"\x89SG\1" + b"\xff" * 50,
        framed(b"\1" + varint(1 << 43 | 1)),  # a name of a terabyte
        framed(b"\x40" + varint(1 << 43 | 4)),  # as many styles
        framed(b"\x40" + b"\x0c" * 5000),  # lists within lists
        framed(bytes(2000)),  # a stroke with no end
    ],
    ids=range(6),
)
def test_huge_claims_are_refused(data):
    with pytest.raises(ValueError, match="damaged"):
        stream_seg.unpack(data)


def test_a_file_of_version_1_is_read_as_it_always_was():
    expected = [*map(json.loads, (HERE / "version_1.jsonl").read_text().splitlines())]
    assert_alike(json.loads(json.dumps(ink_of(stream_seg.load(HERE / "version_1.sseg")))), expected)


def test_the_priors_of_version_1_never_change():
    priors = files("stream_seg.codec").joinpath("priors.txt").read_text()
    assert hashlib.sha256(priors.encode()).hexdigest().startswith("a5aad27852fc9582")


def test_a_page_that_grows_a_stroke_at_a_time_stays_one_drawing_and_small(monkeypatch):
    monkeypatch.setattr(saved, "SEALED_BYTES", 2500)
    strokes = [Stroke(awkward_stroke(seed, 60), style=PEN) for seed in range(150)]
    page, file = Drawing("a", strokes).segment(0.3), b""
    for stroke in page.strokes:
        file = saved.extended(file, page.with_strokes([stroke]))
    assert ink_of(stream_seg.unpack(file)) == ink_of(
        stream_seg.unpack(whole := stream_seg.pack(page))
    )
    assert 2500 < len(whole) < len(file) < 1.1 * len(whole)
    with pytest.raises(ValueError, match="damaged"):
        saved.extended(file[:-1], page)
