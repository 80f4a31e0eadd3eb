import json
import math

import numpy as np
import pandas as pd
import pytest
from reading import ink_of, points, read, refusal, salvage

import stream_seg
from stream_seg import Style

INK = [[[0, 0], [10, 1], [20, 0]], [[0, 30], [10, 31], [20, 30], [25, 30], [26, 30]]]
OBJECTS = [[{"x": x, "y": y} for x, y in stroke] for stroke in INK]
AXES = [[[x for x, _ in stroke], [y for _, y in stroke]] for stroke in INK]
FRAME = pd.DataFrame(
    [(n, *point) for n, s in enumerate(INK) for point in s], None, ["stroke", *"xy"]
)
LAYOUTS = {
    "pairs": INK,
    "objects": OBJECTS,
    "axes": AXES,
    "pairs under drawing": {"drawing": INK, "id": 3},
    "holders": [{"points": stroke, "color": "red"} for stroke in OBJECTS],
    "holders with a box": [{"x": 0, "y": 0, "points": s, "bbox": [[0, 0], [9, 9]]} for s in INK],
    "flat pairs": {"lines": [{"points": np.ravel(stroke).tolist()} for stroke in INK]},
    "a list an axis": [{"x": x, "y": y} for x, y in AXES],
    "axes apart": {"xs": [x for x, _ in AXES], "ys": [y for _, y in AXES]},
    "deep": {"version": 2, "result": {"signature": {"strokes": OBJECTS, "redo": OBJECTS}}},
    "layers": {"layers": [{"strokes": [stroke]} for stroke in OBJECTS]},
    "named strokes": {"first": OBJECTS[0], "second": OBJECTS[1]},
    "deleted": [{"points": INK[0]}, {"points": INK[0], "isDeleted": True}, {"points": INK[1]}],
    "positions": [[{"position": point} for point in stroke] for stroke in INK],
    "nulls": [*OBJECTS[0], None, *OBJECTS[1]],
    "a recording": {"rate": 200, "samples": FRAME.to_dict("records")},
    **{o: json.loads(FRAME.to_json(orient=o)) for o in ("columns", "split", "records", "table")},
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("value", LAYOUTS.values(), ids=LAYOUTS)
def test_ways_to_nest_two_strokes(value, indent):
    assert ink_of(json.dumps(value, indent=indent)) == INK


def test_lines_are_strokes_of_one_drawing_or_else_drawings():
    assert ink_of("".join(json.dumps({"points": stroke}) + "\n" for stroke in INK)) == INK
    lines = [json.dumps({"label": word, "strokes": INK}) for word in "ab"]
    drawings = read("\n".join([*lines, json.dumps({"id": "z", "strokes": INK})]))
    assert [(d.id[-5:], d.label, points(d)) for d in drawings] == [
        ("ink:1", "a", INK),
        ("ink:2", "b", INK),
        ("ink:z", None, INK),
    ]


def test_drawings_of_one_name_stay_apart_and_strokes_may_name_theirs():
    assert len(read(json.dumps([{"subject": "ann", "strokes": INK}] * 2))) == 2
    strokes = [
        {"trial": n // 2, "word": "eraser", "type": "circle", "points": INK[1]} for n in range(3)
    ]
    drawings = read("\n".join(map(json.dumps, strokes)))
    assert [(len(d.strokes), d.label) for d in drawings] == [(2, "eraser"), (1, "eraser")]


def test_an_object_s_x_and_y_move_only_points_that_begin_at_its_origin():
    assert ink_of(json.dumps({"x": 3, "y": 4, "strokes": OBJECTS[:1]})) == [
        [[3, 4], [13, 5], [23, 4]]
    ]
    (drawing,) = read(json.dumps({"x": 3, "y": 4, "strokes": OBJECTS[1:]}))
    assert points(drawing) == INK[1:] and "absolute" in drawing.notes[0]


def test_unnamed_values_are_time_or_pressure_where_that_is_plain_and_else_refused():
    rows = [[0, 0, 0.5, 100], [1, 0, 0.25, 108], [2, 0, 0.75, 116], [3, 0, 0, 124], [4, 0, 1, 132]]
    (stroke,) = read(json.dumps([rows]))[0].strokes
    assert stroke.pressure[1] == 0.25 and stroke.time[1] == 0.108 and len(stroke.points) == 5
    flags = json.dumps([[x, 0, int(x != 2)] for x in range(5)])
    assert "--columns x,y,-" in refusal(flags)
    assert ink_of(flags, columns="x,y,down") == [[[0, 0], [1, 0]], [[3, 0], [4, 0]]]
    assert "--columns names 4" in refusal(flags, columns="x,y,down,time")


def test_a_bad_stroke_or_sample_costs_only_itself():
    ink, messages = salvage(
        json.dumps([{"x": [1, 2], "y": [1]}, {"x": [1, "?", 3], "y": [1, 2, 3]}])
    )
    assert ink == [[[[1, 1]], [[3, 3]]]]
    assert "differ in length" in messages[0] and "sample 2: x is '?'" in messages[1]


@pytest.mark.parametrize("text", ['{"rate": 200}', '{"sizes": [1, 2], "tags": [{"a": 1}]}'])
def test_json_with_no_ink_says_so(text):
    assert "holds no ink" in refusal(text)


def test_nesting_is_limited():
    assert "nested past the limit" in refusal('{"a":' * 50 + "[[1, 2]]" + "}" * 50)


def test_a_canvas_gives_its_page_styles_and_what_its_eraser_left():
    pen = {"points": [[0, 5], [10, 5]], "stroke": "#00f", "strokeWidth": 2, "pressures": [0, 1]}
    eraser = {"points": [[5, 0], [5, 9]], "tool": "eraser", "strokeWidth": 2}
    shape = {"points": [[0, 0], [9, 9]], "tool": "rectangle"}
    (drawing,) = read(json.dumps({"width": 40, "height": 30, "lines": [pen, eraser, shape]}))
    assert (drawing.page, drawing.left_out) == ((40, 30), {"shape": 1})
    assert [stroke.style for stroke in drawing.strokes] == [Style("#0000ff", width=2)] * 2
    left, right = drawing.strokes
    assert left.points[-1, 0] <= 4 and right.points[0, 0] >= 6 and left.pressure[0] == 0


def test_react_sketch_canvas_s_eraser_is_not_ink():
    pen = {"drawMode": True, "strokeWidth": 4, "paths": [{"x": 0, "y": 5}, {"x": 20, "y": 5}]}
    eraser = {"drawMode": False, "strokeWidth": 8, "paths": [{"x": 10, "y": 0}, {"x": 10, "y": 9}]}
    assert ink_of(json.dumps([pen, eraser])) == [[[0, 5], [6, 5]], [[14, 5], [20, 5]]]


def test_a_drawing_that_is_all_eraser_says_why_it_is_empty():
    (drawing,) = read(json.dumps({"tool": "eraser", "lineWidth": 3, "strokes": INK}))
    assert not drawing.strokes and "marked as an eraser" in drawing.notes[0]


@pytest.mark.parametrize("top", ["// saved by the app", "```json"])
def test_json_under_a_comment_is_named_as_broken_json(top):
    assert "line 1: broken JSON" in refusal(f"{top}\n{json.dumps({'strokes': OBJECTS})}")


def test_excalidraw_s_freehand_is_placed_turned_and_styled_and_the_rest_counted():
    drawn = {"type": "freedraw", "x": 100, "y": 50, "points": [[0, 0], [10, 0], [20, 0]]}
    drawn |= {"strokeColor": "#e03131", "opacity": 40, "strokeWidth": 2, "pressures": [0.5, 0.5, 1]}
    elements = [drawn | {"angle": math.pi / 2}, drawn | {"isDeleted": True}, {"type": "text"}]
    elements.append(drawn | {"type": "arrow"})
    state = {"viewBackgroundColor": "#fffce8"}
    (drawing,) = read(json.dumps({"type": "excalidraw", "elements": elements, "appState": state}))
    (stroke,) = drawing.strokes
    assert stroke.points == pytest.approx(np.array([[110, 40], [110, 50], [110, 60]]))
    assert (stroke.style.color, stroke.style.opacity) == ("#e03131", 0.4)
    assert stroke.width == pytest.approx([12.02, 12.02, 16.17], abs=0.01)
    assert (drawing.left_out, drawing.background) == ({"text": 1, "shape": 1}, "#fffce8")


def test_signature_pad_is_thinner_where_it_is_quicker():
    samples = [{"x": x, "y": 0, "time": 1.7e12 + 10 * i} for i, x in enumerate([0, 0, 10, 110])]
    group = {"penColor": "rgb(0, 0, 128)", "minWidth": 0.5, "maxWidth": 2.5, "dotSize": 0}
    text = json.dumps(
        [group | {"velocityFilterWeight": 1, "points": p} for p in (samples, samples[:1])]
    )
    line, dot = read(text)[0].strokes
    assert line.width.tolist() == [3, 5, 2.5, 1] and dot.style == Style("#000080", width=3)


def test_real_files_have_their_strokes(ink):
    for name, sizes in ("omniglot.txt", [40, 13]), ("signature-pad.json", [1, 1, 16]):
        (drawing,) = stream_seg.read(ink / "more" / name)
        assert [len(stroke.points) for stroke in drawing.strokes] == sizes
