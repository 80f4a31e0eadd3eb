"""What Python callers pass, and what an interruption leaves."""

import math
import signal
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from stream_seg import Segmenter, segment, segment_many
from stream_seg.synthetic import handwriting

LINE = [(0, 0), (5, 0), (9, 0)]
STEPS = [0, 10, 20]
NOON = datetime(2020, 1, 1, 12, tzinfo=UTC)
NAIVE_NOON = NOON.replace(tzinfo=None)


@pytest.mark.parametrize(
    ("time", "start"),
    [
        (np.array(STEPS, "m8[ms]"), 0),
        (np.array(STEPS, "m8[ms]").astype("m8[ns]"), 0),
        ([timedelta(milliseconds=step) for step in STEPS], 0),
        (pd.Series(pd.to_timedelta(STEPS, "ms")), 0),
        (np.datetime64(NAIVE_NOON, "ns") + np.array(STEPS, "m8[ms]"), NOON.timestamp()),
        ([NAIVE_NOON + timedelta(milliseconds=step) for step in STEPS], NOON.timestamp()),
        (pd.Series(NOON + pd.to_timedelta(STEPS, "ms")).dt.tz_convert("+02:00"), NOON.timestamp()),
    ],
)
def test_durations_and_dates_become_seconds(time, start):
    (line,) = segment(LINE, 1, time=time)
    assert line.time == pytest.approx((start, start + 0.02), rel=0, abs=1e-6)
    segmenter = Segmenter(1)
    for point, one in zip(LINE, time, strict=True):
        segmenter.push(*point, one)
    assert segmenter.pen_up() == [line]


@pytest.mark.parametrize(
    "time",
    [
        np.ma.array([7, 1, 1], mask=[1, 0, 0]),
        [None, 1, 1],
        pd.Series([pd.NA, 1, 1], dtype="Int64"),
        [pd.NA, 1, 1],
        np.array(["NaT", 1, 1], "m8[s]"),
        [pd.NaT, timedelta(seconds=1), timedelta(seconds=1)],
    ],
)
def test_a_masked_or_empty_reading_is_missing(time):
    assert segment(LINE, 1, time=time) == segment(LINE, 1, time=[math.nan, 1, 1])


def test_a_masked_sample_is_refused():
    masked = np.ma.array(LINE, float, mask=[[0, 0], [0, 1], [0, 0]])
    for points in (masked, list(masked)):
        with pytest.raises(ValueError, match="sample 1 is masked"):
            segment(points, 1)
    with pytest.raises(ValueError, match="stroke 1: sample 1 is masked"):
        segment_many([LINE, masked], 1)
    assert segment(np.ma.array(LINE), 1) == segment(LINE, 1)


def test_what_is_not_a_position_or_a_pressure_is_refused():
    for points in (np.array(LINE, "m8[s]"), np.array(LINE, complex)):
        with pytest.raises(ValueError, match="pairs of numbers"):
            segment(points, 1)
    with pytest.raises(ValueError, match="pressure must be made of numbers"):
        segment(LINE, 1, pressure=np.array(STEPS, "m8[s]"))
    with pytest.raises(ValueError, match="stroke 1: time must have shape"):
        segment_many([LINE, LINE], 1, time=[None, [1]])


def test_small_integers_do_not_overflow():
    points = np.array([(-30000, 0), (30000, 0), (30000, 30000)], np.int16)
    assert [piece.length for piece in segment(points, 1)] == [60000, 30000]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs an interval timer")
@pytest.mark.parametrize("chunk", [1, 50, 20_000])
def test_the_chain_comes_out_whole_however_often_it_is_interrupted(chunk):
    ink, rng, interruptions = handwriting(20_000), np.random.default_rng(0), 0
    samples = list(zip(*ink.points.T, ink.time, ink.pressure, strict=True))
    segmenter, parts, armed = Segmenter(0.05), [], False

    def interrupt(*_):
        if armed:
            raise KeyboardInterrupt

    def step():
        if (taken := segmenter.samples) == len(samples):
            return None
        if chunk == 1:
            x, y, time, pressure = samples[taken]
            return segmenter.push(x, y, time, pressure)  # with a *, Ctrl-C could drop the result
        run = slice(taken, taken + chunk)
        return segmenter.extend(ink.points[run], ink.time[run], ink.pressure[run])

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        while not parts or parts[-1] is not None:
            try:
                armed = True
                signal.setitimer(signal.ITIMER_REAL, 10 ** rng.uniform(-5, -2.5))
                while not parts or parts[-1] is not None:
                    parts += [step()]
                armed = False
            except KeyboardInterrupt:
                interruptions += 1
    finally:
        armed = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    whole = [piece for part in parts[:-1] for piece in part] + segmenter.pen_up()
    assert interruptions
    assert whole == segment(ink.points, 0.05, time=ink.time, pressure=ink.pressure)
