"""Obsidian's notes, tldraw, and the tables and JSON of jsPsych and PsychoPy."""

import base64
import json
import math
import struct

import numpy as np
import pandas as pd
import pytest
from reading import ink_of, points, read, refusal, salvage

import stream_seg
from stream_seg import Style
from stream_seg.adapters.readers import obsidian

TICK = [[0, 0], [10, 5], [20, 0]]
SCENE = {
    "type": "excalidraw",
    "elements": [{"type": "freedraw", "x": 1, "y": 2, "points": TICK}, {"type": "text"}],
}
# By lz-string 1.5.0, of that scene with repeats and characters of 8, 16 and 32 bits in its text.
COMPRESSED = (
    "N4IgLgngDgpiBcIYA8DGBDANgSwCYCd0B3EAGiUxgFsYA7MAZwQG1RJYEQAzfGGA4mRDIEARnIQEAJnJQA9tnpN4zZgA\n\n"
    "ZSagLqlmojQFYdzKRu1aAvqTbQ4iMCjBCHyJ4nQfP6AAQAf74Bi3t6AvBuAUbsgFpZAA"
)


def note(language, scene):
    head = "---\n\nexcalidraw-plugin: parsed\ntags: [excalidraw]\n\n---\n```json\n[[1, 2]]\n```\n"
    return f"{head}%%\n## Drawing\n```{language}\n{scene}\n```\n%%"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text", [note("json", json.dumps(SCENE, indent="\t")), note("compressed-json", COMPRESSED)]
)
def test_an_obsidian_note_gives_its_drawing(text, line_end, tmp_path):
    (tmp_path / "a.excalidraw.md").write_bytes(text.replace("\n", line_end).encode())
    (tmp_path / "b.md").write_text("---\ntitle: x y\n---\n1 2\n")
    (drawing,) = stream_seg.read(tmp_path)
    assert (points(drawing), drawing.left_out) == ([[[1, 2], [11, 7], [21, 2]]], {"text": 1})


def test_a_broken_or_huge_obsidian_note_is_refused(monkeypatch):
    assert "line 13: the compressed drawing is" in refusal(note("compressed-json", COMPRESSED[:80]))
    assert "line 13: broken JSON" in refusal(note("json", json.dumps(SCENE)[:-9]))
    assert "no `Drawing` section" in refusal(note("json", "{}").replace("## Drawing", ""))
    monkeypatch.setattr(obsidian, "MAX_BYTES", 100)
    assert "over the limit" in refusal(note("compressed-json", COMPRESSED))


def test_excalidraw_s_constant_pen_has_one_width():
    element = {"type": "freedraw", "points": [[0, 0], [1, 0], [30, 0]], "strokeWidth": 2}
    element["strokeOptions"] = {"variability": "constant"}
    (stroke,) = read(json.dumps([element]))[0].strokes
    assert stroke.style.width == 5.6 and stroke.width is None


def shape(name, segment=None, props=(), **fields):
    segment = segment or {"points": [{"x": x, "y": y, "z": 0.5} for x, y in TICK]}
    record = {"typeName": "shape", "id": f"shape:{name}", "type": "draw", "parentId": "page:a"}
    brush = {"color": "red", "size": "m", "dash": "solid", "segments": [segment], **dict(props)}
    return record | {"x": 0, "y": 0, "index": "a1", "props": brush} | fields


def tldraw(*records):
    return json.dumps({"tldrawFileFormatVersion": 1, "schema": {}, "records": records})


@pytest.mark.parametrize(
    "segment",
    [
        {"points": [{"x": x, "y": y, "z": 0.25 + x / 40} for x, y in TICK]},
        # These two are as @tldraw/tlschema 5.1.1 encodes those points.
        {"points": "AAAAAAA0AEkARQA4AE0AAAA6"},
        {"path": "AAAAAAAAAAAAAIA+AEkARQA0AEkAxQA0"},
    ],
)
def test_tldraw_s_samples_are_read_however_they_are_stored(segment):
    (drawing,) = read(tldraw(shape("a", segment, {"isPen": True}, x=100)))
    (stroke,) = drawing.strokes
    assert points(drawing) == [[[100, 0], [110, 5], [120, 0]]]
    assert stroke.pressure.tolist() == [0.25, 0.5, 0.75]
    assert stroke.style == Style("#e03131", width=4.5)


def test_tldraw_s_samples_may_lack_pressure():
    path = base64.b64encode(struct.pack("<2f4e", 0, 0, 10, 5, 10, -5)).decode()
    assert ink_of(tldraw(shape("a", {"path": path, "dim": 2}))) == [TICK]


@pytest.mark.parametrize("layout", ["file", "snapshot", "list"])
def test_tldraw_s_shapes_are_placed_by_their_parents_and_stacked_on_their_pages(layout):
    records = [
        shape("top", type="highlight", index="a3"),
        shape("in", None, {"scaleX": 2}, parentId="shape:group", x=1, index="a9"),
        shape("group", type="group", x=50, rotation=math.pi / 2, opacity=0.5, index="a2"),
        shape("words", type="text"),
        shape("other", parentId="page:b"),
        {"typeName": "page", "id": "page:b", "name": "Back", "index": "a2"},
        {"typeName": "page", "id": "page:a", "name": "Front", "index": "a1"},
    ]
    store = {"document": {"store": {record["id"]: record for record in records}}}
    texts = {"file": tldraw(*records), "snapshot": json.dumps(store), "list": json.dumps(records)}
    front, back = read(texts[layout])
    assert (front.id[-6:], front.left_out, back.id[-5:]) == (":Front", {"text": 1}, ":Back")
    turned, marker = front.strokes
    assert turned.points == pytest.approx(np.array([[50, 1], [45, 21], [50, 41]]))
    assert turned.style.opacity == 0.5 and marker.style.tool == "highlighter"


def test_a_broken_tldraw_shape_costs_only_itself():
    ink, messages = salvage(tldraw(shape("a", {"path": "AAAA"}), shape("b")))
    assert ink == [[TICK]] and messages == [", line 1: shape:a has no sound points"]


def sketch(start, end):
    moves = [{"x": x, "y": y, "action": "move"} for x, y in TICK]
    return [moves[0] | {"action": "start", "t": start}, *moves[1:], {"action": "end", "t": end}]


TRIALS = [
    {"trial_type": "instructions", "trial_index": 0, "stimulus": "<p>Draw,\nplease</p>"},
    *(
        {
            "trial_type": "sketchpad",
            "trial_index": index,
            "strokes": [sketch(500, 3900), sketch(6500, 9900)],
            "png": "data:image/png;base64," + "A" * 200_000,
        }
        for index in (1, 2)
    ),
]
AS_CELLS = pd.DataFrame([t | {"strokes": json.dumps(t.get("strokes", []))} for t in TRIALS])


@pytest.mark.parametrize(
    "text",
    [json.dumps(TRIALS), AS_CELLS.to_csv(index=False, quoting=1), pd.DataFrame(TRIALS).to_csv()],
    ids=["JSON", "CSV", "through pandas"],
)
def test_jspsych_s_strokes_keep_the_times_of_their_ends(text):
    first, second = read(text)
    assert points(first) == points(second) == [TICK, TICK] and not first.notes
    times = [stroke.time for stroke in second.strokes]
    np.testing.assert_allclose(times, [[0.5, np.nan, 3.9], [6.5, np.nan, 9.9]])


PSYCHOPY = """trials.thisN,color,pen.x,pen.y,pen.leftButton,pen.time,participant,
,,,,,,p1,
0,red,"[0, 1, 2, 3]","[5, 6, 7, 8]","[1, 1, 0, 1]","[0, 1, 2, 3]",p1,
1,blue,"[np.float64(-0.5), np.float64(1e-2)]","[0.0, 0.0]","[True, True]","[0.0, 0.02]",p1,
"""


@pytest.mark.parametrize("name", ["pen", "mouse"])
def test_psychopy_s_mouse_draws_while_its_button_is_down(name, tmp_path):
    (tmp_path / "p1.csv").write_text(PSYCHOPY.replace("pen.", f"{name}."), "utf-8-sig")
    first, second = stream_seg.read(tmp_path)
    assert first.id.endswith("p1.csv:0:p1") and first.y_up and not first.notes
    assert points(first) == [[[0, 5], [1, 6]], [[3, 8]]]
    assert points(second) == [[[-0.5, 0], [0.01, 0]]]
    assert first.strokes[0].time.tolist() == [0, 1] and first.strokes[0].style is None


def test_a_title_and_the_case_of_a_header_change_nothing():
    header, rows = PSYCHOPY.split("\n", 1)
    saved = read(f"Study 1, day 2\n\n{header.upper()}\n{rows}")
    assert [*map(points, saved)] == [*map(points, read(PSYCHOPY))]


def test_a_broken_list_costs_its_trial():
    ink, (message,) = salvage(PSYCHOPY.replace("6, 7, 8]", "6, 7"))
    assert len(ink) == 1 and message.startswith(", line 3: broken JSON")


def test_lists_of_any_table_are_ink_unless_its_rows_are_samples():
    (drawing,) = read("word;x;y\ntick;[0, 10, 20];[0, 5, 0]\n")
    assert (drawing.label, points(drawing)) == ("tick", [TICK])
    assert ink_of('id,path\n1,"[(0, 0), (10, 5), (20, 0)]"\n') == [TICK]
    assert ink_of('x,y,tilt\n1,2,"[3, 4]"\n5,6,"[7, 8]"\n') == [[[1, 2], [5, 6]]]
    assert ink_of('east,north,tilt\n1,2,"[3, 4]"\n', columns="x,y,-") == [[[1, 2]]]
