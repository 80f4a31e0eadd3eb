"""Measures of signals whose answers are known, and beside an independent library."""

import csv
import io
import math
import sys

import numpy as np
import pytest
import recording_files as files
from scipy import signal

import stream_seg
from stream_seg import Drawing, Stroke
from stream_seg.cli import main
from stream_seg.kinematics import measures, pacing, spline

CLOCKS = {
    "200 Hz": lambda seconds: np.linspace(0, seconds, round(200 * seconds) + 1),
    "60 Hz": lambda seconds: np.linspace(0, seconds, round(60 * seconds) + 1),
    "uneven": lambda seconds: (
        seconds
        * (t := np.r_[0, np.random.default_rng(1).uniform(1, 5, round(120 * seconds))]).cumsum()
        / t.sum()
    ),
}
every_clock = pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)


def stroke(path, time=None, pressure=None):
    return Stroke(np.column_stack([np.real(path), np.imag(path)]), time, pressure)


def row(*strokes, per="stroke", at=0):
    table = measures(Drawing("d", [*strokes], unit="mm"), per)
    return {name: values[at] for name, values in table.items()}


def least_jerk(share):
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


@every_clock
def test_a_movement_of_least_jerk(clock):
    t = clock(1.5)
    found = row(stroke((30 + 40j) * least_jerk(t / 1.5), t + 1.7e9))
    expected = {"duration": 1.5, "length": 50, "width": 30, "height": 40, "mean_speed": 50 / 1.5}
    expected |= {"peak_speed": 1.875 * 50 / 1.5, "normalised_jerk": math.sqrt(360)}
    expected |= {"speed_peaks": 1, "pauses": 0, "corners": 0, "lines": 1, "segments": 1}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)


QUICK_MOVEMENTS = {
    "least jerk": lambda u: 20 * least_jerk(u),
    "cycloid": lambda u: 20 * (u - np.sin(2 * np.pi * u) / (2 * np.pi)),
    "round an arc": lambda u: 10 * np.exp(2j * least_jerk(u)),
    "two that overlap": lambda u: 10 * least_jerk(u / 0.65) + 10j * least_jerk((u - 0.35) / 0.65),
}


@pytest.mark.parametrize("path", QUICK_MOVEMENTS.values(), ids=QUICK_MOVEMENTS)
@pytest.mark.parametrize("seconds", [0.15, 0.2, 0.3, 0.5, 1])
def test_normalised_jerk_does_not_depend_on_duration(path, seconds):
    fine, t = path(np.linspace(0, 1, 4001)), CLOCKS["200 Hz"](seconds)
    steps, jerks = abs(np.diff(fine)), abs(np.diff(fine, 3)) * 4000**3
    found = row(stroke(path(t / seconds), t))
    expected = math.sqrt(np.mean(jerks**2) / 2) / steps.sum()
    assert found["normalised_jerk"] == pytest.approx(expected, rel=0.06)
    assert found["peak_speed"] == pytest.approx(4000 * steps.max() / seconds, rel=0.02)


@every_clock
def test_a_quick_movement_has_one_peak_and_a_quicker_one_no_jerk(clock):
    quick, quicker = (row(stroke(20 * least_jerk(t / t[-1]), t)) for t in map(clock, (0.15, 0.1)))
    assert quick["normalised_jerk"] == pytest.approx(math.sqrt(360), rel=0.02)
    assert quick["speed_peaks"] == quicker["speed_peaks"] == 1
    assert np.isnan(quicker["normalised_jerk"])


@every_clock
def test_a_steady_circle(clock):
    t = clock(2)
    found = row(stroke(10 * np.exp(1j * np.pi * t), t))
    assert found["peak_speed"] == pytest.approx(10 * np.pi, rel=0.005)
    assert found["normalised_jerk"] == pytest.approx((2 * np.pi) ** 2 / math.sqrt(2), rel=0.01)
    assert (found["speed_peaks"], found["pauses"]) == (1, 0) and found["tremor_power"] < 1e-6


@every_clock
def test_three_sides_with_a_rest_at_one_corner(clock):
    t = clock(2)
    path = 20 * (least_jerk(t / 0.5) + 1j * least_jerk(t / 0.5 - 1) - least_jerk(t / 0.5 - 3))
    found = row(stroke(path, t))
    assert (found["speed_peaks"], found["pauses"], found["corners"]) == (3, 1, 2)
    assert found["pause_time"] == pytest.approx(0.58, abs=0.03)  # with the slow ends beside it


@every_clock
@pytest.mark.parametrize("seconds, pauses", [(0.04, 0), (0.15, 1), (0.5, 1)])
def test_a_dead_stop_in_steady_movement(clock, seconds, pauses):
    t = clock(2)
    found = row(stroke(30 * (t - np.clip(t - 1, 0, seconds)), t))
    assert [found["pauses"], found["pause_time"]] == pytest.approx(
        [pauses, seconds * pauses], abs=0.03
    )


def test_a_mouse_that_sends_nothing_while_it_rests():
    t = CLOCKS["200 Hz"](0.5)
    found = row(stroke(np.r_[40 * t, 20.2 + 40 * t], np.r_[t, 3600.5 + t]))
    assert found["pauses"] == 1 and found["pause_time"] == pytest.approx(3600, abs=0.05)


@every_clock
@pytest.mark.parametrize("hertz", [3, 3.2, 4.3, 6, 9.6, 11.8, 12])
def test_tremor_on_a_spiral(clock, hertz):
    t = clock(6)
    path = 8 * t * np.exp(4j * t) + 0.3 * np.exp(1j) * np.sin(2 * np.pi * hertz * t)
    for per in "stroke", "drawing":
        found = row(stroke(path, t), per=per)
        assert found["tremor_frequency"] == pytest.approx(hertz, abs=0.05)
        assert found["tremor_power"] == pytest.approx(0.3**2 / 2, rel=0.04)


@every_clock
@pytest.mark.parametrize("seconds", [1.3, 6])
@pytest.mark.parametrize("hertz", [0.5, 2, 2.8])
def test_smooth_circles_have_no_tremor(clock, seconds, hertz):
    t = clock(seconds)
    found = row(stroke(np.round(20 * np.exp(2j * np.pi * hertz * t), 4), t))
    assert found["tremor_power"] < 1e-5 and np.isnan(found["tremor_frequency"])


def test_tremor_power_is_the_mean_square_within_the_band():
    t = CLOCKS["200 Hz"](8)
    waves = {2: 20, 3.5: 0.2, 7: 0.4j, 11: 0.1, 13: 0.5}
    found = row(stroke(sum(size * np.sin(2 * np.pi * f * t + f) for f, size in waves.items()), t))
    assert found["tremor_power"] == pytest.approx((0.2**2 + 0.4**2 + 0.1**2) / 2, rel=0.02)
    assert found["tremor_frequency"] == pytest.approx(7, abs=0.05)


@pytest.mark.parametrize("per", ["stroke", "drawing"])
@pytest.mark.parametrize("gap", [0.06, 0.09, 0.12, 1])
@pytest.mark.parametrize("untimed", [False, True])
def test_a_gap_costs_only_itself(per, gap, untimed):
    t = CLOCKS["200 Hz"](10)
    path = np.round(20 * np.exp(2j * t) + 0.3 * np.sin(2 * np.pi * 5 * t), 2)
    kept = abs(t - 4.003) > gap / 2
    broken = stroke(path, np.where(kept, t, np.nan)) if untimed else stroke(path[kept], t[kept])
    whole, found = row(stroke(path, t), per=per), row(broken, per=per)
    for name in "peak_speed", "normalised_jerk", "tremor_power", "tremor_frequency":
        assert found[name] == pytest.approx(whole[name], rel=0.04), name
    assert found["covered"] == pytest.approx(1 - (gap > 0.1) * gap / 10, abs=0.001)
    assert whole["covered"] == 1


def test_a_peak_of_speed_that_a_gap_divides_counts_once():
    t = CLOCKS["200 Hz"](2)
    t = t[abs(t - 1) > 0.08]
    found = row(stroke(50 * least_jerk(t / 2), t))
    assert (found["speed_peaks"], found["pauses"]) == (1, 0)
    assert found["normalised_jerk"] == pytest.approx(math.sqrt(360), rel=0.02)


def test_a_stroke_with_a_slow_clock_does_not_empty_its_drawing():
    t = CLOCKS["200 Hz"](3)
    found = row(stroke(10 * t, t), stroke(50 * t[:201:20], t[:201:20] + 4), per="drawing")
    assert [found[name] for name in ("covered", "peak_speed")] == pytest.approx([0.75, 10])


def test_smoothing_is_that_of_a_butterworth_filter_run_both_ways():
    t = np.arange(4000) / 1000
    noise = np.random.default_rng(2).normal(size=len(t))
    paced, _ = pacing.pace(noise + 0j, t, np.array([0, len(t)]), np.ones(1))
    path = spline.smooth(paced, 10, 4).path().real
    expected = signal.sosfiltfilt(signal.butter(4, 10, fs=1000, output="sos"), noise - noise[0])
    assert path[50:350] == pytest.approx(expected[500:3500:10], abs=0.02)


def test_samples_stamped_together_or_with_a_few_times_missing_give_the_right_speed():
    t = CLOCKS["200 Hz"](1)
    holes = np.where(np.arange(len(t)) % 7 == 3, np.nan, t)
    for time in t[-(-np.arange(len(t)) // 4) * 4], holes:
        found = row(stroke(50 * least_jerk(t), time))
        assert found["peak_speed"] == pytest.approx(1.875 * 50, rel=0.01)
        assert found["speed_peaks"] == 1


T = CLOCKS["200 Hz"](2)
SMOOTHED = {"peak_speed", "speed_peaks", "normalised_jerk", "pauses", "pause_time"}
SMOOTHED |= {"tremor_frequency", "tremor_power"}


@pytest.mark.parametrize(
    "kept, time, has_duration",
    [
        (slice(None), None, False),
        (slice(None), 0 * T, False),
        (slice(None), T % 1.5, False),
        (slice(None), np.where(T < 1.9, T, np.nan), False),
        (slice(None), np.where(abs(T - 1) < 0.99, np.nan, T), True),
        (slice(None, None, 20), T, True),
    ],
    ids=["none", "stuck", "runs back", "no end", "only ends", "10 Hz"],
)
@pytest.mark.parametrize("per", ["stroke", "drawing"])
def test_what_a_poor_clock_hides_is_left_empty(kept, time, has_duration, per):
    found = row(stroke(10 * T[kept], None if time is None else time[kept]), per=per)
    assert found["length"] == pytest.approx(20) and np.isnan([found[n] for n in SMOOTHED]).all()
    expected = [2, 10] if has_duration else [np.nan] * 2
    assert [found["duration"], found["mean_speed"]] == pytest.approx(expected, nan_ok=True)


def test_a_drawing_adds_up_its_strokes_and_the_time_between_them():
    t = CLOCKS["200 Hz"](1)
    strokes = [
        stroke(10 * least_jerk(t), t, np.full(len(t), 2.0)),
        stroke([]),
        stroke([5j], [1.25], [np.nan]),
        stroke(30j * least_jerk(t), t + 2, np.full(len(t), 4.0)),
    ]
    expected = {"strokes": 3, "duration": 3, "time_on_paper": 2, "time_in_air": 1, "length": 40}
    expected |= {"mean_speed": 20, "peak_speed": 56.25, "speed_peaks": 2, "width": 10, "height": 30}
    expected |= {"mean_pressure": 3, "pressure_sd": 1, "peak_pressure": 4, "dots": 1, "lines": 2}
    found = row(*strokes, per="drawing")
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    table = measures([Drawing("a", strokes), Drawing("none", []), Drawing("b", strokes[3:])])
    np.testing.assert_equal(table["time_in_air"], [np.nan, np.nan, 0.25, 0.75, np.nan])
    restarted = row(strokes[3], strokes[0], per="drawing")
    assert restarted["time_on_paper"] == 2 and np.isnan(restarted["duration"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("per", ["stroke", "drawing"])
def test_rows_do_not_depend_on_their_neighbours(per):
    random, drawings = np.random.default_rng(3), []
    for number in range(25):
        strokes = []
        for size in random.choice([0, 1, 2, 5, 40, 400], random.integers(4)):
            time = np.cumsum(random.choice([0, 0.008, 0.3], size, p=[0.1, 0.89, 0.01]))
            time[random.random(size) < 0.02] = np.nan
            strokes.append(Stroke(random.normal(size=(size, 2)).cumsum(0), time + 9 * len(strokes)))
        drawings.append(Drawing(str(number), strokes))
    together, apart = measures(drawings, per, 1), [measures(d, per, 1) for d in drawings]
    for name in [*together][4:]:
        expected = np.concatenate([table[name] for table in apart])
        assert together[name] == pytest.approx(expected, nan_ok=True), name


def test_real_writing_agrees_with_handwriting_features(ink):
    features = pytest.importorskip("handwriting_features.features")
    path = ink / "formats/svc/millimetres.svc"
    theirs = features.HandwritingFeatures.from_svc(str(path))
    strokes, whole = (measures(stream_seg.read(path), per) for per in ("stroke", "drawing"))
    for name in "length", "width", "height", "duration":
        # It leaves off a recording's last sample, and so cuts the last stroke short.
        assert strokes[name][:-1] == pytest.approx(getattr(theirs, f"stroke_{name}")()[:-1])
    assert whole["duration"] == pytest.approx(theirs.writing_duration_overall())
    assert whole["time_on_paper"] == pytest.approx(theirs.writing_duration(), abs=0.009)
    assert whole["mean_pressure"] == pytest.approx(np.mean(theirs.pressure()))
    assert whole["mean_speed"] == pytest.approx(np.mean(theirs.velocity()), rel=0.02)
    # Its own time in the air leaves out the moments at which the pen is too high to be sensed.
    off_paper = theirs.writing_duration_overall() - theirs.writing_duration()
    assert whole["time_in_air"] == pytest.approx(off_paper, abs=0.009)


def table_of(text):
    return [*csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))]


@pytest.fixture
def study(tmp_path):
    for name, scale in ("small", 1), ("middling", 10), ("large", 200):
        ink = [stroke * (scale, scale, 1, 1) for stroke in files.scribbles(2, 200)]
        (tmp_path / f"{name}.csv").write_bytes(files.table(ink))
    return tmp_path


def test_the_command_uses_one_tolerance_for_a_run_and_says_which(study, capfd):
    assert main(["measure", str(study), "--per", "drawing"]) == 0
    out, err = capfd.readouterr()
    rows, expected = table_of(out), measures(stream_seg.read(study), "drawing")
    (tolerance,) = {row["tolerance"] for row in rows}
    assert f"tolerance {float(tolerance):g} units" in err and [*rows[0]] == [*expected]
    for name in "length", "speed_peaks", "tremor_power", "segments":
        assert [float(row[name]) for row in rows] == pytest.approx(expected[name], rel=1e-5)
    assert rows[0]["pauses"] == "0" and rows[0]["label"] == ""


def test_workers_give_the_same_table(study, cli):
    alone, shared = (cli("measure", study, *more) for more in ([], ["--jobs", 2]))
    assert (
        shared.returncode == 0
        and shared.stdout == alone.stdout
        and len(table_of(shared.stdout)) == 6
    )


def test_a_cluster_gives_the_same_table(study, capfd):
    distributed = pytest.importorskip("distributed")
    assert main(["measure", str(study)]) == 0
    alone = capfd.readouterr().out
    options = {"processes": False, "dashboard_address": None, "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", **options) as cluster:
        assert main(["measure", str(study), "--scheduler", cluster.scheduler_address]) == 0
    assert capfd.readouterr().out == alone


def test_a_pipe_is_measured_and_a_label_stays_text(monkeypatch, capfd):
    record = files.quickdraw(files.scribbles(1, 20)).replace(b"scribble", b"=1+1")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(record)))
    assert main(["measure", "-"]) == 0
    assert [row["label"] for row in table_of(capfd.readouterr().out)] == ["'=1+1"]


@pytest.mark.parametrize(
    "option, cause", [(["--tolerance", "1mm"], "--resolution"), (["-o", "out.svg"], "CSV")]
)
def test_what_cannot_be_done_is_refused(study, capfd, option, cause):
    assert main(["measure", str(study), *option]) == 1
    assert cause in capfd.readouterr().err


def test_a_segmented_drawing_is_measured_by_its_samples_and_one_without_any_is_refused():
    segmented = Drawing("", [Stroke([(0, 0), (3, 4)])]).segment()
    assert stream_seg.measures(segmented)["length"].tolist() == [5]
    unsampled = stream_seg.unpack(stream_seg.pack([segmented]))
    with pytest.raises(ValueError, match="taken from samples"):
        stream_seg.measures(unsampled)
