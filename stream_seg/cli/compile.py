"""`stream-seg compile`: every kernel, ahead of use."""

import argparse
import logging
import sys
from contextlib import suppress

from stream_seg.cli.run_options import positive_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive_count, metavar="N", help="processes (default: one for each core)"
    )


def run(args: argparse.Namespace) -> int:
    import time
    from concurrent.futures import FIRST_COMPLETED, wait

    from stream_seg.cli.pipeline.workers import Processes
    from stream_seg.cli.rehearsals import REHEARSALS
    from stream_seg.engine.threads import thread_count
    from stream_seg.models.kernel_cache import writable_root

    if (root := writable_root()) is None:
        raise OSError("there is nowhere to keep the code; name a folder in NUMBA_CACHE_DIR")
    began, done, faults = time.monotonic(), 0, []
    print(f"compiling into {root}", file=sys.stderr)
    pool = Processes(min(thread_count(args.jobs), len(REHEARSALS)))
    try:
        running = {pool.submit(_rehearse, name): name for name in _after(None)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name, done = running.pop(future), done + 1
                faults += future.result()
                seconds = time.monotonic() - began
                print(f"{done}/{len(REHEARSALS)} {name} ({seconds:.0f} s)", file=sys.stderr)
                running |= {pool.submit(_rehearse, later): later for later in _after(name)}
    finally:
        pool.shutdown(cancel_futures=True)
    if faults:
        raise OSError(f"{root}: the code could not be saved: {faults[0]}")
    return 0


def _after(first: str | None) -> list[str]:
    from stream_seg.cli.rehearsals import REHEARSALS

    return [name for name, rehearsal in REHEARSALS.items() if rehearsal.after == first]


def _rehearse(name: str) -> list[str]:
    """In a worker. Returns why its code could not be saved, if so."""
    from stream_seg.adapters.extras import MissingExtra
    from stream_seg.cli.rehearsals import REHEARSALS
    from stream_seg.models.jit import UNSAVED

    logging.getLogger("stream_seg").setLevel(logging.ERROR)
    with suppress(MissingExtra):  # a feature that is not installed
        REHEARSALS[name].use()
    return UNSAVED
