import io
import json
import os
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from reading import ink_of, points, read, refusal, salvage
from recording_files import quickdraw, scribbles

from stream_seg.adapters import readers

RECORD = {
    "key_id": 5,
    "word": "tick",
    "drawing": [[[1, 2], [3, 4]], [], [[], []], [[5], [6], [250]]],
}
LINE = json.dumps(RECORD) + "\n"


@pytest.mark.parametrize(
    "text",
    [LINE, json.dumps(RECORD, indent=2), json.dumps([RECORD]), json.dumps([RECORD], indent=1)],
)
def test_empty_strokes_keep_their_numbers_however_the_record_is_laid_out(text):
    (drawing,) = read(text)
    assert (drawing.id, drawing.label) == ("5", "tick")
    assert points(drawing) == [[[1, 3], [2, 4]], [], [], [[5, 6]]]
    assert drawing.strokes[0].time is None and drawing.strokes[3].time.tolist() == [0.25]


def test_a_record_with_no_id_is_named_by_its_line():
    first, second = read('{"drawing": []}\n\n{"drawing": []}')
    assert first.id.endswith("ink:1") and second.id.endswith("ink:3") and not second.strokes


@pytest.mark.parametrize(
    "record, cause",
    [
        ('{"drawing": [[[1, NaN], [1, 2]]]}', "stroke 0, sample 1 is not finite"),
        ('{"drawing": [[], [[1], [1e999]]]}', "stroke 1, sample 0 is not finite"),
        ('{"drawing": [[[1, null], [1, 2]]]}', "sample 1 is not finite"),
        ('{"drawing": [[[1, 2], [1]]]}', "2 x values but 1 y values"),
        ('{"drawing": [[[1, 2]]]}', "not 1 lists"),
        ('{"drawing": [[1, 2]]}', "must be a list of strokes"),
        ('{"word": "cat"}', "`drawing`"),
        ('{"drawing": [[[1, 2], [1', "broken JSON at column 25"),
        ('{"a":' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_record_is_named(record, cause):
    message = refusal(LINE + record + "\n" + LINE)
    assert message.startswith("ink, line 2: ") and cause in message
    ink, messages = salvage(LINE + record + "\n" + LINE)
    assert ink == [points(*read(LINE))] * 2 and len(messages) == 1


def test_numbers_in_quotes_are_numbers():
    assert ink_of('{"drawing": [[["1", "2.5"], [3, "-4"]]]}') == [[[1, 3], [2.5, -4]]]
    assert "must be a list" in refusal('{"drawing": [[["1,2"], ["3]"]]]}')


def test_a_bad_clock_costs_no_ink():
    (drawing,) = read('{"drawing": [[[1, 2], [3, 4], [0, NaN]], [[1, 2], [3, 4], [0]]]}')
    assert np.isnan(drawing.strokes[0].time).tolist() == [False, True]
    assert drawing.strokes[1].time is None and len(drawing.strokes[1].points) == 2


def test_parts_cover_a_file_and_errors_keep_their_line(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "PART_BYTES", 1000)
    path = tmp_path / "many.ndjson"
    records = [quickdraw(scribbles(1, 10, seed), str(seed)) for seed in range(40)]
    path.write_bytes(b"".join([*records, b"{broken\n", *records]))
    parts, ids, damage = list(readers.split(path, readers.ReadOptions(resolution=2))), [], []
    assert len(parts) > 10 and sum(part.size for part in parts) == path.stat().st_size
    for drawing in (drawing for part in parts for drawing in part.drawings(damage.append)):
        ids.append((drawing.id, drawing.unit))
    assert ids == [(str(seed), "mm") for seed in range(40)] * 2
    assert ["line 41: broken" in str(error) for error in damage] == [True]


def test_standard_input_gives_each_record_as_it_arrives(monkeypatch):
    out, into = os.pipe()
    with open(out, "rb") as stream, open(into, "wb", buffering=0) as writer:
        os.set_blocking(out, False)  # reading ahead then fails instead of hanging
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=stream))
        drawings = readers.iter_drawings("-")
        for id in "abc":
            writer.write(quickdraw(scribbles(1, 3), id))
            assert next(drawings).id == id


def test_samples_come_alone_or_in_lists_and_a_pen_up_is_not_ink():
    text = '{"x": 1, "y": 2}\n[{"x": 3, "y": 4}, {"x": 9, "y": 9, "down": false}]\n{"x": 5, "y": 6}'
    assert ink_of(text) == [[[1, 2], [3, 4]], [[5, 6]]]


def test_redeliveries_count_once_and_gaps_and_reboots_are_not_bridged():
    sent = [(0, 0), (1, 1), (1, 1), (2, 2), (5, 5), (6, 6), (0, 7), (1, 8)]
    text = "\n".join(json.dumps({"x": x, "y": 0, "seq": seq}) for seq, x in sent)
    assert [[x for x, _ in stroke] for stroke in ink_of(text)] == [[0, 1, 2], [5, 6], [7, 8]]


def test_samples_saved_from_a_table_keep_their_strokes():
    text = "\n".join(json.dumps({"x": x, "y": 0, "stroke": x // 2}) for x in range(4))
    assert ink_of(text) == [[[0, 0], [1, 0]], [[2, 0], [3, 0]]]


def test_a_bad_sample_far_into_a_file_is_named_by_its_line():
    good = '{"x": 1, "y": 2}\n' * 20_000
    assert refusal(good + '{"x": 1}\n' + good).startswith("ink, line 20001: y is missing")
    assert len(ink_of(good + '{"x": 1, "y": 2, "t": NaN}\n' + good)[0]) == 40_001


def test_samples_that_have_been_through_pandas_give_the_same_ink():
    text = '{"x": 1, "y": 2, "seq": 0}\n{"down": false, "seq": 1}\n{"x": 3, "y": 4, "seq": 2}'
    saved = pd.read_json(io.StringIO(text), lines=True).to_json(orient="records", lines=True)
    assert "null" in saved and ink_of(saved) == ink_of(text) == [[[1, 2]], [[3, 4]]]


def test_words_for_a_sample_s_time_pressure_or_stroke_cost_no_ink():
    rows = [("0.5", "n/a", "a"), ("soon", 1, "a"), (1, "", "b")]
    samples = [{"x": 1, "y": 2, "t": t, "pressure": p, "stroke": s} for t, p, s in rows]
    ((first, second),) = (drawing.strokes for drawing in read(json.dumps(samples)))
    np.testing.assert_equal([first.time, first.pressure], [[0.5, np.nan], [np.nan, 1]])
    assert second.time.tolist() == [1]


def test_a_first_record_that_is_cut_short_costs_only_itself():
    ink, (message,) = salvage('{"key_id": 1, "drawing": [[[\n' + LINE * 2)
    assert len(ink) == 2 and message.startswith(", line 1: broken JSON")


def test_a_broken_line_among_samples_lifts_the_pen():
    ink, (message,) = salvage('{"x": 1, "y": 2}\n{"x": 3, \0\0\0\n{"x": 5, "y": 6}\n')
    assert ink == [[[[1, 2]], [[5, 6]]]] and message.startswith(", line 2: has NUL")


def test_a_gap_in_seq_is_reported_and_a_late_redelivery_is_known():
    sent = [*range(20_000), *range(19_000, 20_010), *range(20_015, 20_020)]
    (drawing,) = read("".join(f'{{"x": {seq}, "y": 0, "seq": {seq}}}\n' for seq in sent))
    assert [len(stroke.points) for stroke in drawing.strokes] == [20_010, 5]
    assert ["seq skips 5, first at line 21011" in note for note in drawing.notes] == [True]


def test_labels_in_another_encoding_stay_different():
    lines = [LINE.encode().replace(b"tick", word) for word in (b"S\xfcd", b"S\xf6d")]
    assert [drawing.label for drawing in read(b"".join(lines))] == ["S\\xfcd", "S\\xf6d"]


@pytest.mark.parametrize(
    "field, values",
    [
        ("pen_down", [True, True, False, True, True]),
        ("drawing", [True, True, False, True, True]),
        ("pressure", [1, 1, 0, 1, 1]),
        ("type", ["down", "move", "up", "down", "move"]),
        ("tool", ["pen", "pen", "eraser", "pen", "pen"]),
    ],
)
def test_samples_take_the_names_that_tables_do(field, values):
    samples = [{"posX": at, "Y": 0, field: value} for at, value in enumerate(values)]
    assert ink_of(json.dumps(samples)) == [[[0, 0], [1, 0]], [[3, 0], [4, 0]]]


def test_a_record_s_numbers_are_read_as_python_reads_them():
    random = np.random.default_rng(1)
    values = random.normal(size=150) * 10.0 ** random.integers(-2, 15, 150)
    texts = [form.format(v) for v in values.tolist() for form in ("{!r}", "{:.18E}", "{:.5f}")]
    axis = ", ".join(texts)
    assert ink_of(f'{{"drawing": [[[{axis}], [{axis}]]]}}') == [[[float(t)] * 2 for t in texts]]
