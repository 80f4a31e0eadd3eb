"""Strokes made from whatever a user holds, and the tolerance that a drawing calls for."""

import numpy as np
import pandas as pd
import pytest

from stream_seg import Drawing, Stroke, save
from stream_seg.ink.samples import InkBatch
from stream_seg.ink.tolerance import FOR_DOTS, Tolerance

WIDE = [(-30000, 0), (30000, 0)]


@pytest.mark.parametrize("points", [WIDE, pd.DataFrame(WIDE), np.int16(WIDE), np.ma.array(WIDE)])
def test_points_of_any_type_give_the_same_tolerance_and_line(points):
    segmented = Drawing("a", [Stroke(points)]).segment()
    ((line,),) = (stroke.segments for stroke in segmented.strokes)
    assert (segmented.tolerance, line.start, line.end) == (600, *WIDE)


@pytest.mark.parametrize(
    "time",
    [
        np.array([0, 20_000], "timedelta64[us]"),
        pd.to_timedelta([0, 20], unit="ms"),
        pd.Series(pd.to_datetime(["2024-05-01 10:00:00.000", "2024-05-01 10:00:00.020"], utc=True)),
    ],
)
def test_durations_and_dates_become_seconds(time):
    assert np.diff(Stroke(WIDE, time).time) == pytest.approx([0.02], abs=1e-6)


def test_what_is_masked_is_never_ink():
    with pytest.raises(ValueError, match="sample 1 is masked"):
        Stroke(np.ma.masked_greater(WIDE, 0))
    assert np.isnan(Stroke(WIDE, pressure=np.ma.masked_equal([1, 9], 9)).pressure[1])


def test_readings_must_match_the_points():
    with pytest.raises(ValueError, match=r"width must have shape \(2,\)"):
        Stroke(WIDE, width=[1, 2, 3])


def test_each_drawing_of_a_batch_has_the_tolerance_that_the_docs_define():
    rng = np.random.default_rng(0)
    drawings = [
        Drawing("a", [Stroke(rng.random((rng.integers(4), 2))) for _ in range(rng.integers(6))])
        for _ in range(200)
    ]

    def diagonal(points):
        return np.hypot(*np.ptp(points, axis=0)) if len(points) else 0

    batch = InkBatch.of(*drawings)
    default, share = (Tolerance.parse(form).for_batch(batch) for form in (None, "2%"))
    for at, drawing in enumerate(drawings):
        sizes = [size for stroke in drawing.strokes if (size := diagonal(stroke.points))]
        assert default[at] == pytest.approx(np.median(sizes) / 100 if sizes else FOR_DOTS)
        assert share[at] == pytest.approx(diagonal(InkBatch.of(drawing).points) / 50 or FOR_DOTS)


def test_numbers_will_do_for_names_and_bare_points_for_strokes(tmp_path):
    save(Drawing(7, (WIDE, np.array(WIDE)), label=np.int64(3)).segment(), tmp_path / "a.csv")
    rows = pd.read_csv(tmp_path / "a.csv")
    assert rows[["drawing", "label", "stroke"]].to_numpy().tolist() == [[7, 3, 0], [7, 3, 1]]


def test_ink_that_is_not_segmented_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match=r"segment\(\) first"):
        save([Drawing("a", [WIDE])], tmp_path / "a.csv")


@pytest.mark.parametrize("unit", [None, "mm"])
def test_millimetres_are_those_of_the_plot(unit):
    ink = InkBatch.of(Drawing("a", [[(0, 0), (300, 400)]], unit=unit))
    assert Tolerance.parse("0.1mm").for_batch(ink, size=100) == pytest.approx([0.4])
