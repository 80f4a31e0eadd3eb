"""Where batches run: in this process, on this machine's cores, or on a Dask cluster."""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from stream_seg.adapters.extras import needs

Task = TypeVar("Task")
Result = TypeVar("Result")

# Enough that no worker waits while an earlier, slower task holds up the output.
TASKS_A_WORKER = 4
CONNECT_SECONDS = 10


class Workers(NamedTuple):
    executor: Executor
    window: int
    """The most tasks under way or waiting to be written, which is what bounds memory."""

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in order. `Executor.map` would take in every task at once."""
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            # Bound in a partial, because Dask would take apart and rebuild a plain argument.
            pending.append(self.executor.submit(partial(function, task)))
            if len(pending) >= self.window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _ThisProcess(Executor):
    def submit(self, function: Callable[..., Result], /, *args: Any, **kw: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kw))
        return future


class _Processes(ThreadPoolExecutor):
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

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self.shutdown(cancel_futures=True)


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


@contextmanager
def local(jobs: int, warm_up: Callable[[], None]) -> Iterator[Workers]:
    if jobs == 1:
        yield Workers(_ThisProcess(), 1)
        return
    warm_up()
    with _Processes(jobs) as pool:
        yield Workers(pool, TASKS_A_WORKER * jobs)


@contextmanager
def cluster(address: str, warm_up: Callable[[], None]) -> Iterator[Workers]:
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
            probe = executor.submit(pickle.loads, pickle.dumps(warm_up))
            if fault := probe.exception() or executor.submit(warm_up).exception():
                raise OSError(f"{address} cannot run this release of stream-seg: {fault}")
            yield Workers(executor, TASKS_A_WORKER * max(1, sum(client.nthreads().values())))
        except distributed.KilledWorker:
            raise OSError(f"{address}: workers keep dying on the same part of the input") from None
        except (CancelledError, distributed.client.ClosedClientError):
            raise OSError(f"{address}: the scheduler went away, or cancelled the work") from None
