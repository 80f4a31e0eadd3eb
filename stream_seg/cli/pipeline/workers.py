"""Where tasks run: in threads, in processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from stream_seg.adapters.extras import needs
from stream_seg.engine.threads import thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

# Enough that no worker waits while an earlier, slower task holds up the output.
TASKS_A_WORKER = 4
CONNECT_SECONDS = 10


def local(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int | None
) -> Generator[Result, None, None]:
    """Results in order, from so many processes, or else from a thread on each core.

    Threads cost nothing to start. Processes also share out the work that holds the GIL.
    """
    tasks, count = iter(tasks), thread_count(jobs)
    if count == 1:
        yield from map(work, tasks)
        return
    # This thread does the first: what it compiles is compiled once, and Ctrl-C can stop that.
    first = [*map(work, islice(tasks, 1))]
    pool = Processes(count) if jobs else ThreadPoolExecutor(count)
    try:
        yield from first
        yield from in_order(pool, count, work, tasks)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(
    pool: Executor, workers: int, work: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    """Only a few tasks are taken ahead, which bounds memory. `Executor.map` would take them all."""
    pending: deque[Future[Result]] = deque()
    for task in tasks:
        # Bound in a partial, because Dask would take apart and rebuild a plain argument.
        pending.append(pool.submit(partial(work, task)))
        while pending and (len(pending) >= TASKS_A_WORKER * workers or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class Processes(ThreadPoolExecutor):
    """Worker processes, each on a pipe of its own, and a thread to wait on each.

    The workers of a `ProcessPoolExecutor` share one pipe, and it hangs for good if one of them
    is killed part way through a large result.
    """

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._processes = []
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for _ in range(jobs):
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                process = multiprocessing.Process(target=_serve, args=[theirs], daemon=True)
                process.start()
            self._processes.append(process)
            self._idle.put(ours)

    def submit(self, function: Callable[..., Result], /, *args: Any, **kw: Any) -> Future[Result]:
        return super().submit(self._call, partial(function, *args, **kw))

    def _call(self, task: Callable[[], Result]) -> Result:
        pipe = self._idle.get()
        try:
            pipe.send(task)
            return pipe.recv()
        except (EOFError, OSError):
            raise OSError("a worker process died, perhaps for want of memory") from None
        finally:
            self._idle.put(pipe)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        super().shutdown(wait, cancel_futures=cancel_futures)


def _serve(pipe: Connection) -> None:
    """A worker's life. It leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(pipe.recv()())


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def cluster(
    work: Callable[[Task], Result], tasks: Iterable[Task], address: str
) -> Generator[Result, None, None]:
    with needs("cluster"):
        import dask
        import distributed
    # Faults are reported below in one line, and a large drawing has to be sent whole.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with (
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}),
        distributed.Client(address, timeout=CONNECT_SECONDS) as client,
    ):
        executor = client.get_executor(pure=False)
        if not client.nthreads():
            logging.getLogger("stream_seg").info("%s: waiting for a worker", address)
        try:
            # A worker dies on a task that it cannot unpickle, so first ask whether it can.
            if fault := executor.submit(pickle.loads, pickle.dumps(work)).exception():
                raise OSError(f"{address} cannot run this release of stream-seg: {fault}")
            tasks = iter(tasks)
            yield from in_order(executor, 1, work, islice(tasks, 1))  # so that only one compiles
            yield from in_order(executor, max(1, sum(client.nthreads().values())), work, tasks)
        except distributed.KilledWorker:
            raise OSError(f"{address}: workers keep dying on the same part of the input") from None
        except (CancelledError, distributed.client.ClosedClientError):
            raise OSError(f"{address}: the scheduler went away, or cancelled the work") from None
