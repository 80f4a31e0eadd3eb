"""evdev reads real `input_event` structs from a pipe here; tests/qemu has the real kernel."""

import asyncio
import errno
import os
import re
import struct
from contextlib import closing

import pytest

import stream_seg
from stream_seg.adapters.live import tablet
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.tablet import Tablet, list_pens
from stream_seg.live import Loop
from stream_seg.synthetic import handwriting

evdev = pytest.importorskip("evdev", reason="it is for Linux, and on ARM needs the tablet extra")
e = evdev.ecodes

PEN_KEYS = [e.BTN_TOOL_PEN, e.BTN_TOOL_RUBBER, e.BTN_TOUCH]
PEN_AXES = {e.ABS_X: 200, e.ABS_Y: 100, e.ABS_PRESSURE: 0}


class PipeDevice(evdev.eventio.EventIO):
    """As in the kernel, its state is that after the newest event, read yet or not."""

    name = "Test pen"

    def __init__(self, keys=PEN_KEYS, resolutions=PEN_AXES):
        self.fd, self.inlet = os.pipe2(os.O_NONBLOCK)
        self.keys, self.resolutions = keys, resolutions
        self.state = {}
        self.unread = 0
        self.unplugged = False

    def capabilities(self, absinfo):
        return {e.EV_KEY: self.keys, e.EV_ABS: [*self.resolutions]}

    def absinfo(self, axis):
        value = self.state.get((e.EV_ABS, axis), 0)
        return evdev.AbsInfo(value, 0, 99999, 0, 0, self.resolutions[axis])

    def active_keys(self):
        return [key for key in self.keys if self.state.get((e.EV_KEY, key))]

    def read_one(self):
        if self.unplugged and self.unread <= 1:
            raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))
        event = super().read_one()
        self.unread -= event is not None
        return event

    def send(self, type, code, value, seconds=0, microseconds=0):
        self.state[type, code] = value
        self.unread += 1
        os.write(self.inlet, struct.pack("llHHi", seconds, microseconds, type, code, value))

    def move(self, points, **keys):
        for name, value in keys.items():
            self.send(e.EV_KEY, e.ecodes[name], value)
        for x, y in points:
            self.send(e.EV_ABS, e.ABS_X, int(x))
            self.send(e.EV_ABS, e.ABS_Y, int(y))
            self.send(e.EV_SYN, e.SYN_REPORT, 0)

    async def until_read(self):
        while self.unread:
            await asyncio.sleep(0.001)


@pytest.fixture
def listen(monkeypatch):
    """The loop's events while `act(device)` runs. Then the device is unplugged."""

    async def run(act, device, resolution, journal):
        monkeypatch.setattr(evdev, "InputDevice", lambda path: device)
        source = Tablet("/dev/input/event7", resolution)

        async def hand():
            device.send(e.EV_MSC, e.MSC_SCAN, 0)
            await device.until_read()
            await act(device)
            device.unplugged = True
            device.send(e.EV_MSC, e.MSC_SCAN, 0)

        events, acting = [], asyncio.create_task(hand())
        with pytest.raises(OSError, match="the tablet was unplugged: '/dev/input/event7'"):
            async with asyncio.timeout(200):
                async for event in Loop(source, echo=True, journal=journal):
                    events.append(event)
        await acting
        os.close(device.fd)
        os.close(device.inlet)
        return events

    return lambda act, device=None, resolution=None, journal=None: asyncio.run(
        run(act, device or PipeDevice(), resolution, journal)
    )


def strokes_in(events, per_unit=(200, 100)):
    """Each stroke's points, in the device's own counts, and how it ended."""
    strokes, points = [], []
    for event in events:
        if event["event"] == "samples":
            points += [(round(x * per_unit[0]), round(y * per_unit[1])) for x, y in event["points"]]
        elif event["event"] == "stroke":
            strokes.append((points, event["ended"]))
            points = []
    return strokes


def line(y):
    return [(x, y) for x in range(1000, 2000, 100)]


def test_ink_is_in_millimetres_and_equals_the_offline_result(listen):
    counts = ((handwriting(300).points + 20) * (200, 100)).round()

    async def act(pen):
        pen.move(counts, BTN_TOOL_PEN=1, BTN_TOUCH=1)
        pen.move(counts[-1:], BTN_TOUCH=0)

    events = listen(act)
    offline = stream_seg.segment(counts / (200, 100), 0.1, time=[0] * 300, pressure=[0] * 300)
    assert [stream_seg.Segment.from_dict(one) for one in events if "kind" in one] == offline
    assert [events[0][key] for key in ("drawing", "unit", "y_up")] == ["Test pen", "mm", False]


def test_hover_and_eraser_are_not_ink_and_unplugging_keeps_the_open_stroke(listen):
    async def act(pen):
        pen.move(line(1), BTN_TOOL_PEN=1)
        pen.move(line(2), BTN_TOUCH=1)
        pen.move(line(3), BTN_TOUCH=0)
        pen.move(line(4), BTN_TOOL_PEN=0, BTN_TOOL_RUBBER=1, BTN_TOUCH=1)
        pen.move(line(5), BTN_TOOL_PEN=1, BTN_TOOL_RUBBER=0, BTN_TOUCH=0)
        pen.move(line(6), BTN_TOUCH=1)

    assert strokes_in(listen(act)) == [(line(2), "pen_up"), (line(6), "shutdown")]


def test_lost_events_end_the_stroke_and_stale_hover_does_not_become_ink(listen, caplog):
    async def act(pen):
        pen.move(line(1), BTN_TOOL_PEN=1, BTN_TOUCH=1)
        pen.send(e.EV_SYN, e.SYN_DROPPED, 0)
        pen.move(line(2), BTN_TOUCH=0)
        pen.move(line(3)[:1], BTN_TOUCH=1)
        await pen.until_read()
        pen.move(line(3))

    assert strokes_in(listen(act)) == [(line(1), "gap"), (line(3), "shutdown")]
    assert caplog.messages == ["pen 'Test pen': gap: the source lost track of the pen"]


def test_a_journalled_stroke_is_not_joined_to_ink_after_a_restart(listen, tmp_path):
    async def act(pen):
        pen.move(line(1), BTN_TOOL_PEN=1, BTN_TOUCH=1)

    events = []
    for _ in range(2):
        with closing(SqliteJournal(tmp_path)) as journal:
            events += listen(act, journal=journal)
    ended = [(event["samples"], event["ended"]) for event in events if "ended" in event]
    assert ended == [(len(line(1)), "gap")]


def test_a_pen_that_was_down_before_listening_began_draws_at_once(listen):
    device = PipeDevice()
    device.move(line(1), BTN_TOOL_PEN=1, BTN_TOUCH=1)

    async def act(pen):
        pen.move(line(2))

    assert strokes_in(listen(act, device)) == [(line(2), "shutdown")]


def test_a_device_with_no_resolution_takes_the_one_given(listen):
    async def act(pen):
        pen.move(line(1), BTN_TOOL_PEN=1, BTN_TOUCH=1)

    events = listen(act, PipeDevice(resolutions=dict.fromkeys(PEN_AXES, 0)), resolution=50)
    assert strokes_in(events, (50, 50)) == [(line(1), "shutdown")]
    assert events[0]["unit"] == "mm"


@pytest.mark.parametrize("name", ["cintiq-12wx", "dth2242", "uc-logic"])
def test_a_recording_played_as_a_device_gives_the_files_segments(listen, ink, name):
    path = ink / "formats" / "evemu" / f"{name}.events"
    text = path.read_text()
    (drawing,) = stream_seg.read(path)
    offline = drawing.segment()
    described = re.findall(r"Event code (\d+) \(ABS.*\n(?:#.*\n){5}#\s+Resolution\s+(\d+)", text)
    stated = re.findall(r"^A: (\w+)(?: \S+){4} (\d+)", text, re.MULTILINE)
    resolutions = dict.fromkeys(PEN_AXES, 0) | {int(axis): int(v) for axis, v in described}
    resolutions |= {int(axis, 16): int(value) for axis, value in stated}
    recorded = re.findall(r"^E: (\d+)\.(\d+) (\w+) (\w+) (\S+)", text, re.MULTILINE)

    async def act(pen):
        for seconds, microseconds, type, code, value in recorded:
            pen.send(int(type, 16), int(code, 16), int(value), int(seconds), int(microseconds))
            if pen.unread > 1000:
                await pen.until_read()

    events = listen(act, PipeDevice(PEN_KEYS, resolutions), offline.tolerance)
    live = [
        (one["stroke"], one["kind"], one["last"], one["end"]) for one in events if "kind" in one
    ]
    assert live == [
        (number, piece.kind, piece.last, [*piece.end])
        for number, stroke in enumerate(offline.strokes)
        for piece in stroke.segments
    ]


def test_what_cannot_be_read_is_explained(monkeypatch, tmp_path):
    with pytest.raises(OSError, match=r"no such device.*--list-pens"):
        Tablet(tmp_path / "event1")
    (tmp_path / "event2").touch()
    with pytest.raises(OSError, match="not an input device"):
        Tablet(tmp_path / "event2")

    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(evdev, "InputDevice", refuse)
    with pytest.raises(PermissionError, match="usermod -aG input"):
        Tablet("/dev/input/event7")
    monkeypatch.setattr(evdev, "InputDevice", lambda path: PipeDevice([e.KEY_A], {}))
    with pytest.raises(ValueError, match=r"event7: 'Test pen' .* is no tablet"):
        Tablet("/dev/input/event7")


def test_pens_are_listed_in_order_and_other_devices_are_not(monkeypatch, tmp_path):
    def bitmap(codes):
        size = 8 * struct.calcsize("l")
        bits = sum(1 << code for code in codes)
        places = range(0, bits.bit_length() or 1, size)
        return " ".join(f"{bits >> place & (1 << size) - 1:x}" for place in reversed(places))

    for node, name, keys, axes in [
        ("event10", "Pen", PEN_KEYS, PEN_AXES),
        ("event9", "Cheap pen", [e.BTN_TOUCH], PEN_AXES),
        ("event1", "Keyboard", [e.KEY_A], []),
        ("event2", "Touchpad", [e.BTN_TOUCH, e.BTN_TOOL_FINGER], PEN_AXES),
        ("event3", "Joystick", [e.BTN_TRIGGER], [e.ABS_X, e.ABS_Y]),
    ]:
        device = tmp_path / node / "device"
        (device / "capabilities").mkdir(parents=True)
        (device / "name").write_text(f"{name}\n")
        (device / "capabilities" / "key").write_text(bitmap(keys))
        (device / "capabilities" / "abs").write_text(bitmap(axes))
    monkeypatch.setattr(tablet, "DEVICES", tmp_path)
    listed = [pen[:2] for pen in list_pens()]
    assert listed == [("/dev/input/event9", "Cheap pen"), ("/dev/input/event10", "Pen")]


def test_a_resolution_that_is_of_no_use_is_mentioned_and_y_may_run_up(monkeypatch, caplog):
    monkeypatch.setattr(evdev, "InputDevice", lambda _: PipeDevice())
    feed = Tablet("/dev/input/event7", 50, y_up=True).feed
    assert (feed.unit, feed.resolution, feed.y_up) == ("mm", None, True)
    assert "--resolution is not used" in caplog.text
