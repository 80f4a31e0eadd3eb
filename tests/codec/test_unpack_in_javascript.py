"""stream-seg.js unpacks what Python does, which shows that the specification is complete."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from packed import as_lines, assert_alike, framed, fuzzed, varied

import stream_seg
from stream_seg.codec.coder import CHANCES
from stream_seg.codec.values import spell, varint
from stream_seg.ink.drawing import Place

SCRIPT = """
import { unpack } from "./stream-seg.mjs";
const outcomes = given.map((hex) => {
  try {
    return { drawings: unpack(Buffer.from(hex, "hex")) };
  } catch ({ message, drawings }) {
    return { message, drawings };
  }
});
console.log(JSON.stringify(outcomes));
"""


@pytest.fixture
def unpack_each(in_node):
    return lambda files: in_node(SCRIPT, [data.hex() for data in files])


def grouped(drawing):
    heading, *events = json.loads(json.dumps(list(drawing.events())))
    strokes = [[] for _ in range(len(drawing.chains))]
    for event in events:
        if event["event"] == "segment":
            strokes[event["stroke"]].append(event)
    return heading | {"source": "", "strokes": strokes}


def assert_agree(unpack_each, files):
    for data, outcome in zip(files, unpack_each(files), strict=True):
        assert "message" not in outcome
        assert_alike(outcome["drawings"], [*map(grouped, stream_seg.unpack(data))])


def test_every_feature_and_copied_events(unpack_each):
    data, copied = stream_seg.pack(varied()), stream_seg.pack(stream_seg.unpack(as_lines(varied())))
    far = stream_seg.Drawing("far", [stream_seg.Stroke([(0, 0), (4e11, -1e11), (3, 9e11)])])
    huge = stream_seg.pack([far.segment(1)])
    kept = Path(__file__).with_name("version_1.sseg").read_bytes()
    placed = stream_seg.pack(replace(far, place=Place("a.pdf", 2)).segment(1))
    assert_agree(
        unpack_each,
        [kept, data, copied, 2 * huge + 2 * placed, stream_seg.pack([]) + data + copied],
    )


@pytest.mark.parametrize("joints", ["natural", "free"])
def test_the_corpus_and_the_notes(unpack_each, ink, joints):
    paths = [*ink.glob("corpus/*"), ink / "notes/tools-v6.rm", ink / "formats/xournal/strokes.xopp"]
    start = int(joints == "free")
    chosen = [drawing for path in paths for drawing in stream_seg.read(path)[start::12]]
    tolerances = [None, "0.2%", "0.5%"] * len(chosen)
    fitted = [d.segment(t, joints=joints) for d, t in zip(chosen, tolerances, strict=False)]
    assert_agree(unpack_each, [stream_seg.pack(fitted)])


def test_damage_gives_an_error_with_the_drawings_before_it(unpack_each):
    data = stream_seg.pack(varied())
    flipped = data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]
    cut, damaged, later, other = unpack_each([data[:-3], flipped, data[:3] + b"\7", b"<svg/>"])
    assert ("cut short" in cut["message"], len(cut["drawings"])) == (True, 3)
    assert ("checksum" in damaged["message"], len(damaged["drawings"])) == (True, 3)
    assert "version 7" in later["message"]
    assert (".sseg" in other["message"], other["drawings"]) == (True, [])


def assert_accept_the_same(unpack_each, files):
    for data, outcome in zip(files, unpack_each(files), strict=True):
        faults = []
        drawings = stream_seg.unpack(data, on_damage=faults.append)
        assert ("message" in outcome) == bool(faults), (data, faults, outcome)
        for drawing, found in zip(drawings, outcome["drawings"], strict=True):
            ends = [segment["end"] for stroke in found["strokes"] for segment in stroke]
            assert ends == drawing.chains.rows["end"].tolist()


def test_fuzzed_and_cut_files_are_refused_by_both_or_give_the_same_paths(unpack_each):
    log = 3 * stream_seg.pack(varied()[0])
    assert_accept_the_same(
        unpack_each, [*fuzzed(600), *(log[:end] for end in range(9, len(log), 7))]
    )


REMARKS = ['{"0":{"ended":"gap"}}', '{"0":{"ended":null}}', '{"a":{}}', '{"0":[]}', "[]", "{"]
REMARKS += ['{"9":{"shape":"triangle","corners":[[0,1]]}}', '{"0":{"shape":"circle","radius":1}}']
PLACES = ["{}", '{"page":0}', '{"page":2,"document":null}', '{"before":null}', '{"page":1.5}']
PLACES += ['{"after":[{"count":1,"size":[1,2]}]}', '{"after":[{"count":1,"size":[1,0]}]}', "null"]
VALUES = [None, True, "", "mm", "free", "#00ff00", 0.0, -1.0, 0.5, 1e-306, 1e300, (), ("a",)]
VALUES += [(1.0, 2.0), (1.0, -2.0, 3.0), ((),), (("red", 1.0),), ((1.0,),), (("a", True),)]
VALUES += [((None, None, 1.0, "crayon"),), ((*[None] * 5, (1.0,), 0.5, "more"),), *REMARKS, *PLACES]


@pytest.mark.parametrize("version", [1, 2])
def test_both_refuse_the_same_heads(unpack_each, version):
    no_strokes = b"\xff"
    heads = [varint(1 << field) + spell(value) for field in range(17) for value in VALUES]
    files = [framed(head + 4 * no_strokes, version) for head in heads]
    assert stream_seg.unpack(files[2]) != []
    assert_accept_the_same(unpack_each, files)


def test_no_chance_depends_on_the_last_digits_of_exp():
    exact = 4096 / (1 + np.exp(-np.arange(-255, 256) / 32))
    assert abs(exact - CHANCES).max() < 0.4999
