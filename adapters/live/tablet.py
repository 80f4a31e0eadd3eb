"""A pen tablet or pen display on Linux, read through evdev, as a source for the live loop."""

import asyncio
import errno
import logging
import os
import struct
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from stream_seg.adapters.extras import needs
from stream_seg.adapters.pen_decoder import (
    ABS_PRESSURE,
    ABS_X,
    ABS_Y,
    BTN_TOOL_FINGER,
    BTN_TOOL_PEN,
    BTN_TOUCH,
    EV_ABS,
    EV_KEY,
    DeviceState,
    PenDecoder,
)
from stream_seg.live import Batch, Feed, Sample

DEVICES = Path("/sys/class/input")
MOST_EVENTS_A_TURN = 1024
"""More than the kernel holds for a tablet, and yet a flood cannot keep the loop from running."""

_log = logging.getLogger("stream_seg")
_BITS_A_WORD = 8 * struct.calcsize("l")
_ADVICE = {
    errno.EACCES: "permission denied; add yourself to the input group "
    "(sudo usermod -aG input $USER) and log in again",
    errno.ENOENT: "no such device; see stream-seg listen --list-pens",
    errno.ENOTTY: "not an input device; see stream-seg listen --list-pens",
    errno.ENODEV: "the tablet was unplugged",
}


class PenDevice(NamedTuple):
    path: str
    name: str
    readable: bool

    def __str__(self) -> str:
        return f"{self.path}\t{self.name}" + ("" if self.readable else "\t(no permission to read)")


def list_pens() -> list[PenDevice]:
    """The pens that are plugged in. Sysfs describes even those that this user may not open."""
    pens = []
    for node in sorted(DEVICES.glob("event*"), key=lambda node: int(node.name[len("event") :])):
        with suppress(OSError):  # unplugged just now
            axes, keys = (_codes(node / "device/capabilities" / kind) for kind in ("abs", "key"))
            # Cheap tablets name no tool, but unlike touchpads they name no finger either.
            bare = ABS_PRESSURE in axes and BTN_TOUCH in keys and BTN_TOOL_FINGER not in keys
            if {ABS_X, ABS_Y} <= axes and (BTN_TOOL_PEN in keys or bare):
                path = f"/dev/input/{node.name}"
                name = (node / "device/name").read_text(errors="replace").strip()
                pens.append(PenDevice(path, name, os.access(path, os.R_OK)))
    return pens


def _codes(bitmap: Path) -> set[int]:
    """The bits set in a sysfs bitmap: hexadecimal words, the highest first."""
    return {
        place * _BITS_A_WORD + bit
        for place, word in enumerate(reversed(bitmap.read_text().split()))
        for bit in range(_BITS_A_WORD)
        if int(word, 16) >> bit & 1
    }


class Tablet:
    """The ink of one device, from the time it is first iterated until it is unplugged.

    `resolution` is units per millimetre, for a device that does not state its own.
    """

    def __init__(
        self, path: str | os.PathLike[str], resolution: float | None = None, y_up: bool = False
    ) -> None:
        with needs("tablet"):
            import evdev

        self._path = os.fspath(path)
        with self._explained():
            self._device = evdev.InputDevice(self._path)
        abilities = self._device.capabilities(absinfo=False)
        self._keys = abilities.get(EV_KEY, [])
        axes = abilities.get(EV_ABS, [])
        self._resolutions = {axis: self._device.absinfo(axis).resolution for axis in axes}
        if not {ABS_X, ABS_Y} <= self._resolutions.keys():
            raise ValueError(
                f"{self._path}: {self._device.name!r} has no absolute x and y, so it is no tablet; "
                "see stream-seg listen --list-pens"
            )
        unit = PenDecoder(self._resolutions, self._keys).unit
        if unit is not None and resolution is not None:
            _log.warning("%s: --resolution is not used, since the tablet states its own", path)
            resolution = None
        self.feed = Feed(self._path, unit=unit, resolution=resolution, y_up=y_up)

    async def __aiter__(self) -> AsyncIterator[Batch]:
        name = self._device.name
        gap = Batch(name, (), gap=True)
        yield gap  # a journal may hold a stroke from before, and the pen has moved since
        with self._explained():
            decoder = PenDecoder(self._resolutions, self._keys, self._present_state)
            while True:
                await self._readable()
                # One at a time, so that none is in hand when the state is asked for.
                for event in islice(iter(self._device.read_one, None), MOST_EVENTS_A_TURN):
                    if pen := decoder.feed(event.type, event.code, event.value, event.timestamp()):
                        yield gap if pen.gap else Batch(name, [Sample(*pen[:5])], self.feed)

    def _present_state(self) -> DeviceState:
        # Queued events are older than the answer, and asking for the keys removes the key events
        # from among them. What remained would turn hovering into ink.
        while self._device.read_one() is not None:
            pass
        keys = self._device.active_keys()
        axes = {axis: self._device.absinfo(axis).value for axis in self._resolutions}
        return DeviceState(axes, keys)

    async def _readable(self) -> None:
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._device.fd, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(self._device.fd)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = _ADVICE.get(error.errno or 0, error.strerror or str(error))
            raise OSError(error.errno, advice, self._path) from None
