"""`stream-seg compile`: every kernel, ahead of use."""

import argparse
import sys

from stream_seg.cli.run_options import positive_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive_count, metavar="N", help="processes (default: one for each core)"
    )


def run(args: argparse.Namespace) -> int:
    import time
    from concurrent.futures import FIRST_COMPLETED, wait

    from stream_seg.cli.pipeline.workers import Processes
    from stream_seg.cli.rehearsals import REHEARSALS, following, rehearse
    from stream_seg.engine.threads import thread_count
    from stream_seg.models.kernel_cache import writable_root

    if (root := writable_root()) is None:
        raise OSError("there is nowhere to keep the code; name a folder in NUMBA_CACHE_DIR")
    began, done, faults = time.monotonic(), 0, []
    print(f"compiling into {root}", file=sys.stderr)
    pool = Processes(min(thread_count(args.jobs), len(REHEARSALS)))
    try:
        running = {pool.submit(rehearse, name): name for name in following(None)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name, done = running.pop(future), done + 1
                faults += future.result()
                seconds = time.monotonic() - began
                print(f"{done}/{len(REHEARSALS)} {name} ({seconds:.0f} s)", file=sys.stderr)
                running |= {pool.submit(rehearse, later): later for later in following(name)}
    finally:
        pool.shutdown(cancel_futures=True)
    if faults:
        raise OSError(f"{root}: the code could not be saved: {faults[0]}")
    return 0
