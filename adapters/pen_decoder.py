"""Linux input events in, pen samples out. No I/O: recordings and live tablets both feed it.

Names and rules are those of the kernel's Documentation/input/event-codes.rst.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple

EV_SYN, EV_KEY, EV_ABS = 0x00, 0x01, 0x03
SYN_REPORT, SYN_DROPPED = 0x00, 0x03
ABS_X, ABS_Y, ABS_PRESSURE = 0x00, 0x01, 0x18
BTN_LEFT, BTN_TOUCH = 0x110, 0x14A
BTN_TOOL_PEN, BTN_TOOL_RUBBER, BTN_TOOL_FINGER = 0x140, 0x141, 0x145
TOOLS = frozenset(range(0x140, 0x148))
PENS = frozenset({BTN_TOOL_PEN, 0x142, 0x143, 0x144})  # also brush, pencil and airbrush


class PenSample(NamedTuple):
    """A point of ink or, with `down` false, the end of a stroke, which is not ink."""

    x: float
    y: float
    time: float
    pressure: float | None
    down: bool
    gap: bool = False
    """The stroke ends because events were lost, and not because the pen lifted."""


class DeviceState(NamedTuple):
    """What a device says of itself when asked (EVIOCGABS and EVIOCGKEY)."""

    axes: Mapping[int, int]
    """The present value of each absolute axis."""
    keys: Collection[int]
    """The keys that are held."""


class PenDecoder:
    """Follows one device. Hover, and contact by an eraser or a puck, give no ink.

    `resolutions` has units per millimetre for each of the device's absolute axes, 0 where it
    states none; `keys` are the key codes it can send. `resync` is asked for the device's state
    at the start and after lost events. Without it, what was lost is learnt from later events.
    """

    def __init__(
        self,
        resolutions: Mapping[int, float],
        keys: Collection[int],
        resync: Callable[[], DeviceState] | None = None,
    ) -> None:
        per_mm = resolutions.get(ABS_X, 0), resolutions.get(ABS_Y, 0)
        self.unit: Literal["mm"] | None = "mm" if min(per_mm) > 0 else None
        self.per_unit = per_mm if self.unit else (1, 1)
        self._switch: int | None = BTN_TOUCH
        if BTN_TOUCH not in keys:
            self._switch = None if ABS_PRESSURE in resolutions else BTN_LEFT
        # A finger draws on a touch screen, but beside a pen it is the hand at rest.
        self._drawing_tools = PENS if BTN_TOOL_PEN in keys else PENS | {BTN_TOOL_FINGER}
        self._resync = resync
        self._newest: PenSample | None = None
        self._dropping = False
        self._tools: set[int] | None = None
        self._start_over()

    def feed(self, type: int, code: int, value: int, time: float) -> PenSample | None:
        """Take one event, with its time in seconds. Most give nothing."""
        if type == EV_SYN and code == SYN_DROPPED:
            self._dropping = True
            return self._lift(time, gap=True)
        if type == EV_SYN and code == SYN_REPORT:
            if not self._dropping:
                return self._report(time)
            self._dropping = False
            self._start_over()
        elif self._dropping:
            pass
        elif type == EV_ABS:
            self._axes[code] = value
        elif type == EV_KEY:
            self._set_key(code, value != 0)
        return None

    def _start_over(self) -> None:
        self._axes: dict[int, int] = {}
        self._touching: bool | None = None  # until the switch is heard from, pressure decides
        self._tools = self._tools or None  # None until a tool is heard from
        if self._resync is not None:
            axes, held = self._resync()
            self._axes.update(axes)
            self._tools = {*TOOLS.intersection(held)} or None
            if self._switch is not None:
                self._touching = self._switch in held

    def _set_key(self, code: int, held: bool) -> None:
        if code == self._switch:
            self._touching = held
        elif code in TOOLS:
            others = (self._tools or set()) - {code}
            self._tools = others | {code} if held else others

    def _report(self, time: float) -> PenSample | None:
        axes, tools = self._axes, self._tools
        pressure = axes.get(ABS_PRESSURE)
        touching = (pressure or 0) > 0 if self._touching is None else self._touching
        draws = tools is None or (BTN_TOOL_RUBBER not in tools and tools & self._drawing_tools)
        if not (touching and draws and ABS_X in axes and ABS_Y in axes):
            return self._lift(time, gap=False)
        x, y = axes[ABS_X] / self.per_unit[0], axes[ABS_Y] / self.per_unit[1]
        self._newest = PenSample(x, y, time, pressure, True)
        return self._newest

    def _lift(self, time: float, gap: bool) -> PenSample | None:
        newest, self._newest = self._newest, None
        return newest and PenSample(newest.x, newest.y, time, None, False, gap)
