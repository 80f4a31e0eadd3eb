import numpy as np
import pandas as pd
import pytest
from reading import points, read

import stream_seg

FRAME = pd.DataFrame(
    {
        "subject": ["ann"] * 4 + ["bo"] * 2,
        "X (mm)": [0, 1, 2, 3, 4, 5],
        "Y (mm)": [0.5] * 6,
        "time_ms": [0, 8, 16, 24, 0, 8],
        "pen_down": [True, True, False, True, True, True],
    }
)


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.set_index("subject"),
        FRAME.to_dict("list"),
        FRAME.to_records(),
    ],
    ids=["frame", "nullable", "index", "dict", "records"],
)
def test_a_table_in_memory_reads_as_its_csv_does(table):
    found, saved = stream_seg.read(table), read(FRAME.to_csv())
    assert [(d.id, d.unit) for d in found] == [("table:ann", "mm"), ("table:bo", "mm")]
    assert [*map(points, found)] == [*map(points, saved)]
    assert found[1].strokes[0].time.tolist() == [0, 0.008]


@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp(0), pd.Timestamp(0, tz="CET")])
def test_dates_and_durations_come_in_seconds(start):
    clock = start + pd.to_timedelta([0, None, 20_000], "ms")
    (drawing,) = stream_seg.read(pd.DataFrame({"x": [0, 1, 2], "y": 0, "t": clock}))
    np.testing.assert_equal(drawing.strokes[0].time, [0, np.nan, 20])


def test_missing_and_masked_positions_lift_the_pen():
    for x in pd.array([0, None, 2]), np.ma.array([0, 1, 2], mask=[0, 1, 0]):
        assert points(*stream_seg.read({"x": x, "y": x})) == [[[0, 0]], [[2, 2]]]


def test_options_apply_and_faults_are_named():
    unnamed = pd.DataFrame([[2, 4], [6, 8]])
    (drawing,) = stream_seg.read(unnamed, columns="y,x", resolution=2, y_up=True)
    assert (points(drawing), drawing.y_up) == ([[[2, 1], [4, 3]]], True)
    with pytest.raises(ValueError, match="no columns are named x and y"):
        stream_seg.read(unnamed)
    with pytest.raises(ValueError, match="sample 2: y is 'oops'"):
        stream_seg.read({"x": [1, 2], "y": [1, "oops"]})
    with pytest.raises(ValueError, match="a path or a table"):
        stream_seg.read([[1, 2]])
