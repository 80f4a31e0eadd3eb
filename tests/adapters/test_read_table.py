import random

import numpy as np
import pandas as pd
import pytest
from reading import ink_of, points, read, refusal, salvage

import stream_seg
from stream_seg.adapters.readers import table

TWO_STROKES = [[[1.5, 2], [3, 4]], [[5, 6], [7, 8]]]


@pytest.fixture(autouse=True, params=["one block", "many blocks"])
def block_size(request, monkeypatch):
    """Where a block ends must change nothing, so every test runs with tiny blocks as well."""
    if request.param == "many blocks":
        monkeypatch.setattr(table, "BLOCK", 16)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,stroke\n1.5,2,a\n3,4,a\n5,6,b\n7,8,b",
        "Stroke ID\tPos Y\tposX\n1\t2\t1.5\n1.0\t4\t3\n2\t6\t5\n\t8\t7",
        "x,y,pen_down\n1.5,2,TRUE\n3,4,TRUE\n9,9,FALSE\n5,6,TRUE\n7,8,TRUE",
        "x,y,in_air\n1.5,2,0\n3,4,0\n,,1\n5,6,0\n7,8,0",
        "x,y,type\n0,0,up\n0,0,move\n1.5,2,pointerdown\n3,4,move\n3,4,up\n5,6,down\n7,8,move",
        "x,y,eos\n1.5,2,0\n3,4,1\n5,6,0\n7,8,1",
        "x,y,tool\n1.5,2,pen\n3,4,pen\n9,9,eraser\n5,6,pen\n7,8,pen",
        "x,y,pressure\n1.5,2,1\n3,4,\n9,9,0\n5,6,n/a\n7,8,2",
        "x,y,pressure,stroke\n1.5,2,0,1\n3,4,1,1\n9,9,0,1\n9,9,0,1\n5,6,1,2\n7,8,0,2",
        "x,y,pressure,pen\n1.5,2,0,0\n3,4,0,0\nNaN,NaN,0,0\n5,6,0,0\n7,8,0,0",
        "x,y,t\n1.5,2,9\n3,4,soon\n,,3\n5,6,1\n7,8\n",
        "x,y,is_drawing\n1.5,2,1\n3,4,1\n9,9,0\n5,6,1\n7,8,1",
        "x,y,action\n1.5,2,0\n3,4,2\n3,4,1\n9,9,7\n5,6,0\n7,8,2\n7,8,1",
        "x,y,event\n1.5,2,0\n3,4,1\n3,4,2\n5,6,0\n7,8,1\n7,8,2",
        "x,y,phase\n1.5,2,0\n3,4,1\n3,4,3\n5,6,0\n7,8,1\n7,8,3",
        "x,y,type\n1.5,2,start\n3,4,move\n5,6,start\n7,8,move",
        "x,y,type\n1.5,2,ACTION_DOWN\n3,4,ACTION_MOVE\n5,6,ACTION_DOWN\n7,8,ACTION_MOVE",
        "x,y,state\n1.5,2,down\n3,4,down\n9,9,up\n5,6,down\n7,8,down",
        "x,y,new_stroke\n1.5,2,1\n3,4,0\n5,6,1\n7,8,0",
        "x,y,down\n1.5,2,1\n3,4,1\nx,y,down\n5,6,1\n7,8,1",
        "stroke,x,y\n9007199254740993,1.5,2\n9007199254740993,3,4\n9007199254740992,5,6\n,7,8",
        "subject,stroke,x,y\ns1,1,1.5,2\ns1,1,3,4\ns1,2,5,6\ns1,2,7,8\nTotal,,,",
        'x\ty\tnote\tstroke\n1.5\t2\t"\t1\n3\t4\t"\t1\n5\t6\t"\t2\n7\t8\t"\t2',
        'stroke,x,y,note\n1,1.5,2,"open\n1,3,4,a\n2,5,6,shut"\n2,7,8,"b\n',
        "label,stroke,x,y\n#,1,1.5,2\n#,1,3,4\n#,2,5,6\n#,2,7,8",
        "1.5 2\n3\t4\nnan nan\n 5  6\n7 8",
        "# x y\n1.5 2\n3 4\n# lifted\nnan nan\n5 6\n7 8",
        "sep=;\nPlot of x y;;\nRate;200;\n\nX;Y;Stroke;\n"
        "1,5;2;1;\n;;;\n3;4;1;\n\n5;6;2;\n7;8;2;\n;;;",
        'x, y, note, stroke\n"1,5", 2, "a, b", 1\n3,4,"c\n9,9,d",1\n5,6,5" pad,2\n7,8,,2',
        "x,y,stroke\n-,-,-\n1.5,2,0\n3,4,0\n5,6,1\n7,8,1",
        ",x,y,stroke\n0,1.5,2,0\n1,3,4,0\n2,5,6,1\n3,7,8,1",
    ],
)
def test_ways_to_write_two_strokes(text):
    assert ink_of(text) == TWO_STROKES


@pytest.mark.parametrize(
    "header, clock, seconds",
    [
        ("t", ["0", "0.008"], [0, 0.008]),
        ("t", ["0", "1"], [0, 0.001]),
        ("t", ["0.5", "1.48"], [0.0005, 0.00148]),
        ("t", ["0", "1000"], [0, 0.001]),
        ("Time", ["100", "108"], [0.1, 0.108]),
        ("timestamp", ["0", "8000"], [0, 0.008]),
        ("timestamp", ["1700000000000", "1700000000001"], [1.7e9, 1.7e9 + 0.001]),
        ("time (s)", ["0", "8"], [0, 8]),
        ("timeMs", ["0", "1"], [0, 0.001]),
        ("time", ["0 ms", "8 ms"], [0, 0.008]),
        ("time", ["01/03/2024 12:01:00.25 AM", "1 March 2024 1:00:00.5 pm"], [60.25, 46800.5]),
        ("time", ["00:01:00.000", "00:01:00.500"], [60, 60.5]),
        ("time", ["1970-01-02T01:00:00+01:00", "1970-01-02 00:00:00.5"], [86400, 86400.5]),
    ],
)
def test_time_comes_in_seconds(header, clock, seconds):
    (drawing,) = read(f"x,y,{header}\n1,1,{clock[0]}\n2,2,{clock[1]}")
    assert drawing.strokes[0].time == pytest.approx(seconds, rel=0, abs=1e-6)


@pytest.mark.parametrize("header", ["x_cm,Y [mm]", "x,y\ncm,mm", "X in cm,y (millimetres)"])
def test_units_in_the_header_give_millimetres(header):
    (drawing,) = read(f"{header}\n1,2\n")
    assert (drawing.unit, points(drawing)) == ("mm", [[[10, 2]]])


@pytest.mark.parametrize(
    "text, start",
    [
        ("x,y\n1,2\n\n3,four\n", "ink, line 4: y is 'four'"),
        ("x,y\n1,2\n3,inf\n", "ink, line 3: y is missing or not finite"),
        ("x,y\n1,2\n,4\n", "ink, line 3: x is missing"),
        ("x,y\nlost,gone\n1,2\n", "ink, line 2: x is 'lost'"),
        ("x,y\n1,2\n3,5,4,5\n", "ink, line 3: has 4 values for 2 columns"),
        ('"x","y"\n"1","2"\n"3","4', "ink, line 3: y is '\"4'"),
        ("x,y,t\n1000,2000,0\n1001,2001,8\n1002,20", "ink, line 4: the last row is cut short"),
        ("x,y,note\n1,2,a\n3,4,b" + "\0" * 99 + "\n5,6,c\n", "ink, line 3: has NUL bytes"),
        ("x,y\n1,2\n# a" + "\0" * 99 + "\n5,6\n", "ink, line 3: has NUL bytes"),
        ('x,y,t\n1,2,992\n3,4,"1,000"\n', "ink, line 3: '1,000' could have a decimal mark"),
        ("x,y,down\n1,2,1\n3,4,maybe\n", "ink, line 3: down is 'maybe'"),
        ("x,y,x\n1,2,3\n", "ink, line 1: columns 1 and 3 could both be x"),
        ("east,north\n1,2\n", "ink, line 1: no columns are named x and y"),
        ("1,2\n3,4,5\n", "ink, line 2: has 3 values"),
        ("x;y\n1.002,5;9\n", "ink, line 2: x is '1.002,5', which is not a number unless it has"),
        ("x;y\n1.002;987\n", "ink, line 2: '1.002' could have a decimal mark"),
        ('x,y\n2.5,"1,002"\n', "ink, line 2: '1,002' could have a decimal mark"),
    ],
)
def test_faults_are_named(text, start):
    assert refusal(text).startswith(start)


def test_three_decimals_are_decimals_where_nothing_speaks_against_it():
    assert ink_of("x;y\n1,002;2,500\n") == [[[1.002, 2.5]]]
    assert ink_of("x;y\n0,002;987\n") == [[[0.002, 987]]]


def test_unnamed_columns_need_the_option_that_the_error_shows():
    text = "\n".join(f"{8 * i};{i % 5};{i % 3}" for i in range(20))
    assert "3 columns have no names" in refusal(text) and "--columns time,x,y" in refusal(text)
    assert ink_of(text, columns="time,x,y") == [[[i % 5, i % 3] for i in range(20)]]
    assert ink_of("east,north,up\n1,2,3", columns="y,x,-") == [[[2, 1]]]
    assert "--columns names 2" in refusal(text, columns="x,y")
    assert "has 3 columns, but --columns names 4" in refusal(text, columns="x,y,-,time")
    assert "must name x and y" in refusal(text, columns="x,-,-")


def test_a_column_tells_drawings_apart():
    drawings = read("trial,label,x,y\n1,a,1,2\n1,a,3,4\n2,b,5,6\n1,a,7,8")
    assert [(d.id.rpartition("/")[2], d.label, points(d)) for d in drawings] == [
        ("ink:1", "a", [[[1, 2], [3, 4]]]),
        ("ink:2", "b", [[[5, 6]]]),
        ("ink:1#2", "a", [[[7, 8]]]),
    ]


def test_a_header_alone_is_an_empty_drawing():
    assert ink_of("x,y,t\n") == []


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "quoting": 1}])
def test_what_pandas_writes_comes_back_exactly(options):
    frame = pd.DataFrame(np.random.default_rng(0).normal(0, 99, (200, 2)), columns=["Y", "X"])
    frame["stroke"] = frame.index // 50
    expected = [group[["X", "Y"]].to_numpy().tolist() for _, group in frame.groupby("stroke")]
    assert ink_of(frame.to_csv(**options)) == expected


def test_y_runs_up_in_mindlogger_exports_and_where_its_name_says_so():
    export = "line_number,x,y,UTC_Timestamp,seconds,epoch_time_in_seconds_start\n0,1,2,9,0,9"
    assert read(export)[0].y_up and read("x,Y up (mm)\n1,2")[0].y_up
    assert read("1,2", columns="x,y_up")[0].y_up
    assert not read("line_number,x,y,y_up\n0,1,2,false")[0].y_up


def test_decimal_commas_leave_the_marks_in_words_alone():
    drawings = read("page;label;x;y\n1;a;1,5;2\n1.1;b, c.;3,25;4\n1.1;b, c.;5,5;6")
    assert [(d.id[-4:], d.label, points(d)) for d in drawings[1:]] == [
        (":1.1", "b, c.", [[[3.25, 4], [5.5, 6]]])
    ]


def test_a_thousands_separator_among_decimal_commas_is_refused_in_any_block():
    assert refusal("x;y\n1,5;2\n3,5;1.002\n").startswith("ink, line 3: '1.002' could have")


def test_numpy_reads_gaps_and_marks_as_the_splitter_does(monkeypatch):
    rng, tables = random.Random(3), []
    odd = ["", "", "", " ", '""', "#N/A", "1,002", "1.002", "987", "a,b", '"a,,b"', "nan", "#"]
    for _ in range(150):
        separator, mark = rng.choice([",.", ";,", ";.", "\t,", " ."])
        names = ["x", "y", *rng.sample(["time_ms", "pressure", "down", "subject", "other"], 2)]
        rng.shuffle(names)
        rows = [names]
        for at in range(8):
            usual = {"time_ms": str(8 * at), "down": str(at % 3 % 2), "subject": f"s{at // 4}"}
            row = [usual.get(name, f"{rng.random() * 9:.2f}".replace(".", mark)) for name in names]
            row = [rng.choice(odd) if rng.random() < 0.05 else cell for cell in row]
            rows += [row, *[[""] * rng.choice([1, 4])] * (rng.random() < 0.1)]
        tables.append("".join(separator.join(row) + "\n" for row in rows))

    def outcome(text):
        try:
            ink, messages = salvage(text)
        except ValueError as error:
            return str(error).partition(", line")[2]
        return ink, [message.partition(" is ")[0] for message in messages]

    quickly = [*map(outcome, tables)]
    monkeypatch.setattr(table._Parser, "_plain", lambda *_: None)
    assert quickly == [*map(outcome, tables)]


def test_omniglot_may_have_spaces_at_its_line_ends():
    assert ink_of("START  \n1.5,2,0  \n3,4,9  \nBREAK  \n5,6,20  \n7,8,29  \n") == TWO_STROKES


def test_the_minus_sign_of_a_nordic_spreadsheet_is_a_minus():
    assert ink_of("x;y\n1,5;2\n\N{MINUS SIGN}1,5;2") == [[[1.5, 2], [-1.5, 2]]]


@pytest.mark.parametrize("block_size", ["one block"], indirect=True)
def test_a_last_number_that_lacks_digits_is_cut_short_but_a_far_corner_is_not():
    assert "cut short" in refusal("x,y\n1000,2000\n1001,2001\n1002,2002\n1003,20")
    assert ink_of("x,y\n0,0\n200,0\n200,200\n0,20") == [[[0, 0], [200, 0], [200, 200], [0, 20]]]


@pytest.mark.parametrize("block_size", ["one block"], indirect=True)
def test_a_spreadsheet_s_total_is_no_ink_but_a_word_that_reads_so_is():
    assert ink_of("subject,x,y\na,1,2\na,3,4\nTotal,4,6\n,,\n") == [[[1, 2], [3, 4]]]
    assert ink_of("label,x,y\nsum,1,2\nsum,3,4\n") == [[[1, 2], [3, 4]]]


def test_a_bad_cell_costs_its_sample_and_is_not_bridged():
    ink, messages = salvage("x,y\n1,2\n3,four\n5,6\n7,?\n")
    assert ink == [[[[1, 2]], [[5, 6]]]]
    assert messages == [", line 3: y is 'four', which is not a number (the first of 2 bad samples)"]


def test_lost_rows_cost_the_drawings_that_they_may_be_in():
    text = "trial,x,y\n1,1,1\n2,2,2\n2,2\0\0\0,3\n3,3,3\n4,4,4\n5,5,5\n5,5"
    ink, messages = salvage(text)
    assert ink == [[[[1, 1]]], [[[4, 4]]]]
    assert [message[:8] for message in messages] == [", line 4", ", line 8"]


def test_names_that_differ_stay_different():
    names = [b"S\xfcd", b"S\xf6d", b"007", b"7", b"5152802093400064123", b"5152802093400064124"]
    drawings = read(b"subject,x,y\n" + b"".join(name + b",1,2\n" for name in names))
    assert len({drawing.id for drawing in drawings}) == 6 and "#" not in drawings[-1].id


def two_runs(jump, between="", clock=80):
    rows = [f"{2 * i},0,{8 * i}" for i in range(10)]
    rows += [between] * (between != "") + [
        f"{20 + 2 * i},{jump},{clock + 8 * i}" for i in range(10)
    ]
    return "\n".join(["x,y,time_ms", *rows, ""])


@pytest.mark.parametrize(
    "sign", [{"between": " "}, {"between": ",,"}, {"clock": 900}, {"clock": 0}]
)
def test_an_empty_row_a_pause_or_a_clock_that_runs_back_is_a_lift_only_with_a_jump(sign):
    assert [*map(len, ink_of(two_runs(70, **sign)))] == [10, 10]
    (drawing,) = read(two_runs(0, **sign))
    (stroke,) = drawing.strokes
    assert (np.diff(stroke.time[np.isfinite(stroke.time)]) >= 0).all()


def test_a_jump_alone_or_inside_a_numbered_stroke_is_no_lift():
    assert len(ink_of(two_runs(70))) == 1
    numbered = two_runs(70, clock=900).replace("\n", ",1\n").replace("ms,1", "ms,stroke")
    assert len(ink_of(numbered)) == 1


def test_a_dot_between_two_lifts_is_a_stroke():
    assert [*map(len, ink_of(two_runs(70, "18,30,500", 900)))] == [10, 1, 10]


def test_a_stray_time_and_a_negative_pressure_are_missing_values():
    (drawing,) = read("x,y,t,p\n0,0,0,1\n1,0,99,-1\n2,0,0.02,1\n3,0,0.03,1\n4,0,0.04,1\n")
    (stroke,) = drawing.strokes
    np.testing.assert_equal(stroke.time, [0, np.nan, 0.02, 0.03, 0.04])
    np.testing.assert_equal(stroke.pressure, [1, np.nan, 1, 1, 1])


def test_colour_opacity_width_and_tool_are_read():
    text = """stroke,x_cm,y_cm,color,line_width,opacity,tool
1,0,0,#F00,0.1,1,pen
1,1,0,,0.1,,pen
2,0,1,"rgba(0, 0, 255, 0.5)",0.2,0.5,highlighter
2,1,1,,0.4,,highlighter
3,1,1,-16711936,,,
"""
    first, second, third = read(text)[0].strokes
    assert first.style == stream_seg.Style("#ff0000", None, 1) and first.width is None
    assert second.style == stream_seg.Style("#0000ff", 0.25, 2, "highlighter")
    assert second.width.tolist() == [2, 4] and third.style == stream_seg.Style("#00ff00")
    assert read("x,y,width,height\n1,2,23,23")[0].strokes[0].style is None


def test_numbers_are_read_as_python_reads_them():
    random = np.random.default_rng(1)
    values = random.normal(size=150) * 10.0 ** random.integers(-2, 15, 150)
    texts = [form.format(v) for v in values.tolist() for form in ("{!r}", "{:.18e}", "{:+.5f}")]
    ((*found,),) = ink_of("x,y\n" + "".join(f"{text},0\n" for text in texts))
    assert [x for x, _ in found] == [*map(float, texts)]
    assert ink_of("x,y\n1e-300,1.5E+300\n")[0][0] == pytest.approx([1e-300, 1.5e300], rel=1e-15)


def test_an_eraser_s_rows_cut_the_ink_drawn_before_them_in_their_own_drawing():
    rows = ["a,0,5,pen,1", "a,10,5,pen,1", "a,5,0,eraser,2", "a,5,9,eraser,2"]
    rows += ["a,0,7,pen,1", "a,10,7,pen,1", "b,0,5,pen,1", "b,10,5,pen,1"]
    first, second = read("\n".join(["page,x,y,tool,line_width", *rows]))
    assert points(first) == [[[0, 5], [4, 5]], [[6, 5], [10, 5]], [[0, 7], [10, 7]]]
    assert points(second) == [[[0, 5], [10, 5]]] and not first.notes


def test_an_eraser_of_no_stated_width_takes_no_ink_and_a_note_says_so():
    (drawing,) = read("x,y,eraser\n0,0.5,0\n1,0.5,0\n0.5,0,1\n0.5,1,1")
    assert points(drawing) == [[[0, 0.5], [1, 0.5]]] and "no width" in drawing.notes[0]


@pytest.mark.parametrize(
    "text, note",
    [
        ("x,y,time\n0,0,0\n1,0,1\n2,0,2", "count milliseconds"),
        ("x,y,time\n0,0,0\n1,0,0.01", "count seconds"),
        ("x,y,time\n" + "".join(f"{at},0,{at // 9}\n" for at in range(30)), "count seconds"),
        ("x,y,time_s,pressure\n0,0,0,0\n1,0,1,0", "pressure is zero throughout"),
        ("x,y,time_s,pressure,down\n0,0,0,0,1\n1,0,1,0,1", None),
        ("x,y,time\n0,0,12:00:00\n1,0,12:00:01", None),
    ],
)
def test_what_was_assumed_is_said(text, note):
    (drawing,) = read(text)
    assert [note in sentence for sentence in drawing.notes] == [True] * bool(note)
