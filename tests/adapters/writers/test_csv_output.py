import math

import numpy as np
import pandas as pd
import pytest
from drawn import AWKWARD, dot, drawing_of

from stream_seg import Drawing, Stroke, __version__
from stream_seg.adapters.writers import save
from stream_seg.synthetic.demo_page import sketch


def table(tmp_path, *drawings):
    save(drawings, tmp_path / "out.csv")
    return pd.read_csv(tmp_path / "out.csv")


def test_kinematics_of_a_known_movement(tmp_path):
    angle = np.linspace(0, -math.pi, 101)
    pressure = np.where(np.arange(101) == 50, np.nan, np.linspace(0.2, 0.6, 101))
    points = 10 * np.column_stack([np.cos(angle), np.sin(angle)])
    stroke = Stroke(points, np.linspace(3, 5, 101), pressure)
    (row,) = table(tmp_path, Drawing("half", [stroke], unit="mm").segment(0.01)).itertuples()
    assert (row.drawing, row.unit, row.kind, row.first, row.last) == ("half", "mm", "arc", 0, 100)
    assert (row.length, row.curvature) == pytest.approx((10 * math.pi, -0.1), rel=1e-3)
    assert (row.start_time, row.duration, row.mean_pressure) == pytest.approx((3, 2, 0.4))
    assert row.mean_speed == pytest.approx(5 * math.pi, rel=1e-3)
    assert row.rms_error <= row.max_error <= 0.01


def test_a_row_for_each_segment_event(tmp_path):
    segmented = sketch().segment()
    events = [event for event in segmented.events() if event["event"] == "segment"]
    for event, (_, row) in zip(events, table(tmp_path, segmented).iterrows(), strict=True):
        for name in event.keys() - {"event", "time", "pressure", "times", "pressures"}:
            is_point = isinstance(event[name], list)
            cell = [row[f"{name}_x"], row[f"{name}_y"]] if is_point else row[name]
            assert cell == pytest.approx(event[name], rel=1e-12)


def test_it_records_the_settings_and_leaves_out_what_is_not_kept(tmp_path):
    rows = table(tmp_path, sketch().segment(models="line,arc", keep="time"))
    assert rows.loc[0, ["release", "models", "keep"]].tolist() == [__version__, "line,arc", "time"]
    assert rows.duration.notna().all() and rows.mean_pressure.isna().all()


def test_what_is_unknown_is_empty_and_columns_stay_numeric(tmp_path):
    stopped_clock = Stroke(np.array([[0.0, 0], [5, 0]]), np.zeros(2), np.full(2, np.nan))
    rows = table(
        tmp_path, drawing_of(dot(0j), AWKWARD["corner"]), Drawing("a", [stopped_clock]).segment()
    )
    assert rows.curvature.isna().tolist() == [True, False, False]
    assert rows[["mean_speed", "mean_pressure", "radius"]].isna().all(axis=None)
    assert (rows.dtypes["length":"mean_pressure"] == "float64").all()


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("-x", "'-x"),
        ("\t@a", "'\t@a"),
        ('é, "b"\nc', 'é, "b"\nc'),
        ("a=b", "a=b"),
        ("'=1+1", "''=1+1"),
    ],
)
def test_labels_and_names_stay_text(tmp_path, label, cell):
    rows = table(tmp_path, drawing_of(dot(0j), id=label, label=label, source=label))
    assert rows[["drawing", "label", "source"]].to_numpy().tolist() == [[cell] * 3]
