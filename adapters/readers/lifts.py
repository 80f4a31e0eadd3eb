"""Where the pen is down: from a column for its state, from its pressure, or from its jumps."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from stream_seg.adapters.readers.channels import MISSING, filled, number, shifted

# ON and OFF are states. DOWN may be one, but after a MOVE it is an event, as OPENS always is.
AS_BEFORE, OFF, ON, DOWN, OPENS, MOVE, UNKNOWN, _ZERO = range(8)
_WORDS = {
    word: state
    for state, words in {
        ON: "true t yes y on wahr vrai verdadero contact draw lineto",
        OFF: "false f no n off falsch faux falso up end ended release released cancel cancelled "
        "hover air lift leave out hovermove hoverenter hoverexit",
        DOWN: "down press pressed",
        OPENS: "start begin began moveto",
        MOVE: "move moved drag stationary",
    }.items()
    for word in words.split()
} | dict.fromkeys(MISSING, AS_BEFORE)
_PREFIXES = ("pen", "pointer", "mouse", "touch", "action")
_LARGEST_CODE = 10


def _code(meanings: dict[int, int]) -> np.ndarray:
    numbers = (meanings.get(value, UNKNOWN) for value in range(_LARGEST_CODE + 1))
    return np.array([*range(_ZERO), *numbers], np.int8)


FLAG = _code({0: OFF, 1: ON})
# Numbered events: down, move and up counted from 0; Android's; UIKit's and Unity's; from 1.
_EVENT_CODES = [
    _code({0: OPENS, 1: MOVE, 2: OFF}),
    _code({0: OPENS, 2: MOVE} | dict.fromkeys([1, 3, 7, 9, 10], OFF)),
    _code({0: OPENS, 1: MOVE, 2: MOVE, 3: OFF, 4: OFF}),
    _code({1: OPENS, 2: MOVE, 3: OFF}),
]

# A pause lasts this many usual intervals, and longer than a pen's events are ever held back.
PAUSE_INTERVALS, LEAST_PAUSE_SECONDS = 3, 0.04
# A jump is this many times the mean of the nearest few steps, on whichever side they are longer.
JUMP_STEPS, NEIGHBOURS = 4, 4


class Drawings(NamedTuple):
    """Which rows are in which drawing."""

    firsts: np.ndarray
    sizes: np.ndarray

    def any(self, flags: np.ndarray) -> np.ndarray:
        """For each row, whether any in its drawing has the flag."""
        return np.logical_or.reduceat(flags, self.firsts).repeat(self.sizes)

    def filled(self, values: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Each value that is not given takes the last in its drawing that is."""
        given[self.firsts] = True
        return filled(values, given)


@functools.lru_cache(maxsize=256)
def state_of(text: str, header: str) -> int:
    """A cell's state, with a number left for one of the codes above to interpret."""
    if text == header:
        return AS_BEFORE
    if (value := number(text)) in range(_LARGEST_CODE + 1):
        return _ZERO + int(value)
    word = text.lower()
    for prefix in _PREFIXES:
        if word.startswith(prefix) and word != prefix:
            word = word.removeprefix(prefix).lstrip("_- ")
    return _WORDS.get(word.replace("_", ""), UNKNOWN)


def ink_and_starts(
    rows: Mapping[str, np.ndarray], drawings: Drawings, whole_strokes: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Which rows are ink, which begin a stroke though the row before is ink, and whether a drawing
    was taken for ink though nothing says so and its pressure is zero."""
    starts = rows["opens"] | rows.get("starts", False)
    if "stroke" in rows:
        names = filled(rows["stroke"], rows["stroke"] != 0)
        starts[1:] |= (names[1:] != names[:-1]) & (names[:-1] != 0)
    if "first" in rows:
        starts |= (rows["first"] > OFF) & (rows["first"] < MOVE)
    if "last" in rows:
        starts[1:] |= rows["last"][:-1] == ON
    numbered = whole_strokes or bool({"stroke", "first", "last"} & rows.keys())
    states, stated = _stated(rows, drawings)
    ink, unpressed = np.ones(len(starts), bool), False
    if "pressure" in rows and not whole_strokes and not stated.all():
        hover = _hover(rows["pressure"], starts if numbered else None) & ~stated
        pressed = drawings.any(rows["pressure"] > 0)
        ink, unpressed = ~(hover & pressed), bool((hover & ~pressed).any())
    if stated.any():
        down, opens = _by_state(states, drawings)
        ink, starts = np.where(stated, down, ink), starts | (opens & stated)
    ink &= (rows["x"] == rows["x"]) | (rows["y"] == rows["y"])
    if not (numbered or stated.all()):
        lands = ink & ~shifted(ink)
        lands[drawings.firsts] = ink[drawings.firsts]
        has_lifts = np.repeat(np.add.reduceat(lands, drawings.firsts) > 1, drawings.sizes)
        suspects = _suspects(rows, drawings) & ~stated & ~has_lifts
        starts[_jumps(rows["x"], rows["y"], suspects, drawings)] = True
    return ink, starts, unpressed


def _stated(rows: Mapping[str, np.ndarray], drawings: Drawings) -> tuple[np.ndarray, np.ndarray]:
    """The pen's state in each row, and the rows in whose drawing a column gives it."""
    count = len(rows["line"])
    if "down" in rows:
        return rows["down"], drawings.any(rows["down"] != AS_BEFORE)
    if "up" in rows:
        given = rows["up"] != AS_BEFORE
        flipped = np.where(rows["up"] == ON, OFF, ON)
        return np.where(given, flipped, AS_BEFORE), drawings.any(given)
    states, stated = np.zeros(count, np.int8), np.zeros(count, bool)
    for name in [name for name in rows if name.startswith("state")]:
        found, sound = _vouched_for(rows[name], drawings)
        states, stated = np.where(stated, states, found), stated | sound
    return states, stated


def _suspects(rows: Mapping[str, np.ndarray], drawings: Drawings) -> np.ndarray:
    """The rows before which something happened that may have been a lift."""
    suspects = rows.get("blank", np.zeros(len(rows["line"]), bool))
    if "time" in rows:
        suspects = suspects | _interruptions(rows["time"], drawings)
    if "color" in rows:
        suspects = suspects | (np.diff(rows["color"], prepend=0) != 0)
    return suspects


def _vouched_for(column: np.ndarray, drawings: Drawings) -> tuple[np.ndarray, np.ndarray]:
    """A column that may hold the pen's state or something else: its states, and where it does."""
    found = FLAG[column]
    lands = drawings.any((found == ON) | (found == DOWN)) & drawings.any(found == OFF)
    events = drawings.any(found == DOWN) & drawings.any(found == MOVE)
    sound = (lands | events | drawings.any(found == OPENS)) & ~drawings.any(found == UNKNOWN)
    for code in _EVENT_CODES if not sound.all() and (column > _ZERO + 1).any() else []:
        read = code[column]
        wrong = (read == UNKNOWN) | ((read == MOVE) & shifted(read == OFF))
        fits = ~sound & drawings.any(read == OPENS) & drawings.any(read == MOVE)
        fits &= ~drawings.any(wrong)
        found, sound = np.where(fits, read, found), sound | fits
    return found, sound


def _by_state(found: np.ndarray, drawings: Drawings) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are ink, and which begin a stroke though no row lifted the pen."""
    opens = (found == OPENS) | ((found == DOWN) & shifted(found == MOVE))
    return drawings.filled(found, (found != AS_BEFORE) & (found != MOVE)) != OFF, opens


def _hover(pressure: np.ndarray, starts: np.ndarray | None) -> np.ndarray:
    """The rows that have no pressure. `starts` are those of numbered strokes."""
    lifted = pressure == 0
    if starts is not None:
        # A numbered stroke may touch down or leave with no pressure; hover lasts longer.
        pairs = lifted[1:] & lifted[:-1] & ~starts[1:]
        lifted = np.r_[False, pairs] | np.r_[pairs, False]
    return lifted


def _interruptions(time: np.ndarray, drawings: Drawings) -> np.ndarray:
    """The rows that follow a pause, or at which the clock has run back."""
    intervals = np.diff(filled(time, time == time), prepend=np.nan)
    intervals[drawings.firsts] = 0
    found = intervals >= LEAST_PAUSE_SECONDS
    if found.any():
        # The geometric mean is little moved by the pauses themselves.
        ticks = intervals > 0
        logs = np.add.reduceat(np.log(np.where(ticks, intervals, 1)), drawings.firsts)
        usual = np.exp(logs / np.maximum(np.add.reduceat(ticks, drawings.firsts), 1))
        found &= intervals > np.repeat(PAUSE_INTERVALS * usual, drawings.sizes)
    return found | (intervals < 0)


def _jumps(x: np.ndarray, y: np.ndarray, suspects: np.ndarray, drawings: Drawings) -> np.ndarray:
    """The places of those `suspects` that the pen reached by a step far beyond its neighbours."""
    places = np.flatnonzero(suspects)
    if not len(places):
        return places
    steps = np.abs(np.diff(x + 1j * y, prepend=np.nan))
    steps[drawings.firsts] = 0
    ordinary = np.flatnonzero((steps > 0) & ~suspects)
    drawing = np.searchsorted(drawings.firsts, places, "right") - 1
    limits: np.ndarray = ordinary.searchsorted(np.append(drawings.firsts, len(x)))
    middle, lengths = np.searchsorted(ordinary, places), np.r_[steps[ordinary], 0]
    usual = np.zeros(len(places))
    for side in np.arange(-NEIGHBOURS, 0), np.arange(NEIGHBOURS):
        near = middle + side[:, None]
        inside = (limits[drawing] <= near) & (near < limits[drawing + 1])
        total = lengths[np.where(inside, near, -1)].sum(0)
        usual = np.maximum(usual, total / np.maximum(inside.sum(0), 1))
    return places[(usual > 0) & (steps[places] > JUMP_STEPS * usual)]
