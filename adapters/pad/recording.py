"""A file that each page plays for itself. It is read anew each time, so none of it is let go."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stream_seg.adapters.live.playback import Playback
from stream_seg.adapters.live.replay import Replay, play
from stream_seg.adapters.pad.history import weight
from stream_seg.adapters.readers import ReadOptions
from stream_seg.ink.drawing import Drawing
from stream_seg.ink.events import Event
from stream_seg.ink.results import SegmentedDrawing
from stream_seg.live import Batch, Loop

MOST_SHOWN = 3_000_000
"""Samples and events together, which take about half a gigabyte of a page's memory."""
MOST_REMARKS = 3

Messages = AsyncGenerator[list[Event] | dict[str, Any], None]
"""Events, in lists, and news for the page itself."""


@dataclass(frozen=True)
class Recording:
    path: str
    options: ReadOptions = field(default_factory=ReadOptions)
    speed: float = 1.0
    tolerance: str | None = None
    tell: Callable[[Exception | str], None] = lambda _: None
    """Is told of damage, and of what a reader had to assume, at each reading."""

    @property
    def name(self) -> str:
        return Path(self.path).absolute().name

    async def messages(
        self, rush: float, scale: float, settings: dict[str, Any], only: int | None = None
    ) -> Messages:
        """The first `rush` strokes come at once. `only` counts the drawings that have ink."""
        remarks: list[str] = []
        left_out: Counter[str] = Counter()

        def remark(what: Exception | str) -> None:
            remarks.append(str(what).replace(self.path, self.name))
            self.tell(what)

        def notice() -> str:
            lines = remarks[-MOST_REMARKS:]
            if len(remarks) > MOST_REMARKS:
                lines[-1] += f" (and {len(remarks) - MOST_REMARKS:,} more)"
            if +left_out:
                counts = (f"{noun} ({count:,})" for noun, count in (+left_out).items())
                lines += [f"Only ink is shown. Left out: {', '.join(counts)}."]
            return "\n".join(lines)

        def pick(drawings: Iterator[Drawing | SegmentedDrawing]) -> Iterator[Any]:
            if only is not None:
                drawings = islice(filter(_has_ink, drawings), only, only + 1)
            for drawing in drawings:
                left_out.update(drawing.left_out if isinstance(drawing, Drawing) else ())
                yield drawing

        told, room = "", MOST_SHOWN
        try:
            how: dict[str, Any] = {"speed": self.speed, "tolerance": self.tolerance}
            how |= {"rush": rush, "pick": pick}
            # This reads the first drawing, which may take long enough to stall other pages.
            player = await asyncio.to_thread(play, self.path, self.options, remark, **how)
            is_sseg = self.path.lower().endswith(".sseg")
            size = Path(self.path).stat().st_size if is_sseg else None
            yield {"isPacked": isinstance(player, Playback), "fileBytes": size}
            if isinstance(player, Playback):
                rounds = player.rounds()
            else:
                batches = _batches(player, scale, remark)
                rounds = Loop(batches, previews=True, echo=True, timeout=None, **settings).rounds()
            async with aclosing(rounds):
                async for events in rounds:
                    yield events
                    room -= sum(weight(event) for event in events if event["event"] != "preview")
                    if room < 0:
                        remark(f"{self.path} has more ink than a page can hold")
                        break
                    if told != notice():
                        yield {"notice": (told := notice())}
        except (ValueError, OSError) as error:  # the ink so far stays, to be seen and saved
            remark(error)
        yield {"isPlaying": False, "notice": notice()}


def _has_ink(drawing: Drawing | SegmentedDrawing) -> bool:
    if isinstance(drawing, Drawing):
        return any(len(stroke.points) for stroke in drawing.strokes)
    return any(stroke.segments for stroke in drawing.strokes)


async def _batches(
    replay: Replay, scale: float, on_note: Callable[[str], None]
) -> AsyncIterator[Batch]:
    noted = 0
    async for batch in replay:
        for note in [*replay.notes][noted:]:
            on_note(note)
            noted += 1
        assert batch.feed.tolerance is not None
        yield replace(batch, feed=replace(batch.feed, tolerance=scale * batch.feed.tolerance))


async def dropped(name: str, data: bytes, *how: Any) -> Messages:
    """The messages of a file that a page has sent. It is on the disk only while it plays."""
    with tempfile.TemporaryDirectory(prefix="stream-seg-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, name.replace(":", "_"))  # on Windows that would name a drive
        path.write_bytes(data)
        async with aclosing(Recording(str(path)).messages(*how)) as messages:
            async for message in messages:
                for event in message if isinstance(message, list) else ():
                    event["drawing"] = event["drawing"].replace(str(path), name)
                yield message
