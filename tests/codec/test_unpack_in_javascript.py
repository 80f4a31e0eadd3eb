"""stream-seg.js unpacks what Python does, which shows that the specification is complete."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from packed import as_lines, assert_alike, fuzzed, varied

import stream_seg
from stream_seg.adapters.browser import module_text
from stream_seg.codec.coder import CHANCES

SCRIPT = """
import { unpack } from "./stream-seg.mjs";
import { readFileSync } from "node:fs";
const outcomes = JSON.parse(readFileSync(0)).map((hex) => {
  try {
    return { drawings: unpack(Buffer.from(hex, "hex")) };
  } catch ({ message, drawings }) {
    return { message, drawings };
  }
});
console.log(JSON.stringify(outcomes));
"""


@pytest.fixture
def unpack_each(program, tmp_path):
    (tmp_path / "stream-seg.mjs").write_text(module_text())

    def run(files):
        command = [program("node"), "--input-type=module", "-e", SCRIPT]
        given = json.dumps([data.hex() for data in files])
        return json.loads(subprocess.check_output(command, input=given, text=True, cwd=tmp_path))

    return run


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
    assert_agree(unpack_each, [kept, data, copied, huge, stream_seg.pack([]) + data + copied])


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


def test_fuzzed_files_that_python_accepts_give_the_same_paths(unpack_each):
    files = list(fuzzed(400))
    for data, outcome in zip(files, unpack_each(files), strict=True):
        for drawing in stream_seg.unpack(data, on_damage=lambda _: None):
            (found,) = outcome["drawings"]
            ends = [segment["end"] for stroke in found["strokes"] for segment in stroke]
            assert ends == drawing.chains.rows["end"].tolist()


def test_no_chance_depends_on_the_last_digits_of_exp():
    exact = 4096 / (1 + np.exp(-np.arange(-255, 256) / 32))
    assert abs(exact - CHANCES).max() < 0.4999
