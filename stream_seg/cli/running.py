"""Running the live loop as a program: signals, and counts in the log."""

import asyncio
import gc
import logging
import signal
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_seg.adapters.live.playback import Playback
    from stream_seg.live import Loop, Sink

COUNT_SECONDS = 60.0
"""How often the counts are logged, if they have changed."""
PATIENCE = 3.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_log = logging.getLogger("stream_seg")


def run_async(main: Coroutine[Any, Any, Any]) -> Any:
    gc.freeze()  # a full collection of Numba's objects would stall the loop for a tenth of a second
    return asyncio.run(main)


async def run_until_stopped(
    loop: "Loop | Playback",
    *sinks: "Sink",
    ready: str | None = None,
    give_up: Callable[[], None] = lambda: None,
) -> int | None:
    """Run the loop, and return the signal that stopped it, if one did. A second one kills.

    `give_up` is called if the loop is still running a while after the signal.
    """
    scheduler, received = asyncio.get_running_loop(), None
    work = asyncio.create_task(loop.run(*sinks))

    def stop(number: int, _: object) -> None:
        nonlocal received
        received = number
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        scheduler.call_soon_threadsafe(loop.stop)
        scheduler.call_soon_threadsafe(scheduler.call_later, PATIENCE, give_up)

    former = {number: signal.signal(number, stop) for number in STOP_SIGNALS}
    try:
        if ready is not None:
            for _ in range(2):  # one turn starts the loop, and the next its source
                await asyncio.sleep(0)
            _log.info("%s", ready)
        logged = str(loop.tally)
        while not work.done():
            await asyncio.wait([work], timeout=COUNT_SECONDS)
            if logged != (logged := str(loop.tally)) and not work.done():
                _log.info("so far: %s", logged)
        work.result()
        _log.info("%s", loop.tally)
        return received
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)
