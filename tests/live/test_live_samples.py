import json

import pytest

from stream_seg.live import PEN_UP, Sample
from stream_seg.live.samples import MAX_MESSAGE_BYTES, decode_samples, encode_samples


@pytest.mark.parametrize(
    ("message", "samples"),
    [
        (b'{"x": 12.5, "y": 40}', [Sample(12.5, 40)]),
        (
            b'[{"x":1,"y":2,"t":0.5,"pressure":0.4,"down":true,"seq":17,"tilt":3}]',
            [Sample(1, 2, 0.5, 0.4, True, 17)],
        ),
        (b'{"x": 1, "y": 2, "down": 0, "t": null}', [Sample(1, 2, down=False)]),
        (b'\xef\xbb\xbf{"x": 1, "y": 2}\r', [Sample(1, 2)]),
        (b'{"down": false}', [PEN_UP]),
        (b'{"x": null, "y": null, "down": false, "seq": 3}', [Sample(down=False, seq=3)]),
        (b"[]", []),
    ],
)
def test_good_messages(message, samples):
    assert decode_samples(message) == (samples, None)
    assert decode_samples(encode_samples(samples)) == (samples, None)


@pytest.mark.parametrize(
    "message",
    [
        b"",
        b"hello",
        b"\xff\xfe\xfd",
        b"3",
        b'{"x": 1}',
        b'{"x": 1, "y": 2',
        b'{"x": NaN, "y": 2}',
        b'{"x": 1e999, "y": 2}',
        b'{"x": "left", "y": 2}',
        b'{"x": true, "y": 2}',
        b'{"x": 1, "y": 2, "seq": -1}',
        b'{"x": 1, "y": 2, "seq": 99999999999999999999}',
        b'{"x": 1, "y": 2, "seq": 9223372036854775807}',
        pytest.param(b'{"x": 1%s, "y": 2}' % (b"0" * 400), id="long number"),
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b'{"x": 1, "y": 2}' + b" " * MAX_MESSAGE_BYTES, id="oversized"),
    ],
)
def test_bad_messages_give_a_reason_and_no_samples(message):
    samples, problem = decode_samples(message)
    assert samples == [] and problem


def test_a_bad_sample_costs_neither_its_neighbours_nor_the_pen_up():
    fields = [{"x": 1, "y": 2}, {"x": float("nan"), "y": 2}, {"x": 3, "y": 4}, {"down": False}]
    samples, problem = decode_samples(json.dumps(fields).encode())
    assert samples == [Sample(1, 2), Sample(3, 4), PEN_UP]
    assert problem.startswith("sample 1: ")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ('"t": "2024-01-01T00:00:01.5Z"', {"t": 1704067201.5}),
        ('"t": "2024-01-01T01:00:00+01:00"', {"t": 1704067200}),
        ('"t": "00:01:02.5"', {"t": 62.5}),
        ('"t": NaN', {}),
        ('"color": "Red", "width": "2"', {"color": "Red", "width": 2}),
        ('"t": "3"', {"t": 3}),
    ],
)
def test_readings_as_programs_write_them(field, value):
    assert decode_samples(b'{"x":1,"y":2,%s}' % field.encode()) == ([Sample(1, 2, **value)], None)


@pytest.mark.parametrize(
    "field",
    [
        '"t":"soon"',
        '"t":[1]',
        '"t":"inf"',
        '"t":1e999',
        '"pressure":{}',
        '"width":-1',
        '"color":7',
        '"page":[1]',
        '"page":"\\ud800"',
    ],
)
def test_a_bad_reading_is_reported_and_costs_no_ink(field):
    samples, problem = decode_samples(b'{"x":1,"y":2,"seq":3,%s}' % field.encode())
    assert samples == [Sample(1, 2, seq=3)] and field.split('"')[1] in problem
