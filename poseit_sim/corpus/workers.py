"""Run one function over many indices in fresh, single-threaded processes."""

import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

import cloudpickle
import cv2
from loky import cpu_count
from loky.backend import get_context

from poseit_sim.errors import PoseItError, require_within

Result = TypeVar("Result")
Initializer = Callable[[], object] | None

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Enough queued work that one slow episode does not leave the other workers idle.
QUEUED_PER_WORKER = 8
_MAX_WORKERS = 1024


def worker_count(workers: int | None) -> int:
    """All cores, unless a number is given."""
    workers = cpu_count() if workers is None else workers
    require_within("The number of workers", workers, 1, _MAX_WORKERS)
    return workers


def map_in_order(
    job: Callable[[int], Result], indices: Iterable[int], workers: int, initializer: Initializer
) -> Generator[Result, None, None]:
    """Yields ``job(index)`` in order, holding few results at a time. One worker is the calling process.

    loky neither forks, which Taichi does not survive, nor runs the main script again, so a plain script
    needs no ``__main__`` guard. The job is sent to each worker once, and keeps its caches there.

    Each worker has a pipe of its own. A process pool shares one, and waits on it for ever when a worker is
    killed halfway through sending a result.
    """
    if workers == 1:
        if initializer:
            initializer()
        yield from map(job, indices)
        return
    idle: SimpleQueue[Connection] = SimpleQueue()
    pickled = cloudpickle.dumps((job, initializer))
    threads = ThreadPoolExecutor(workers)
    with ExitStack() as stack:
        stack.callback(threads.shutdown, cancel_futures=True)
        try:
            started = dict(_start_worker(stack) for _ in range(workers))
            for pipe in started:
                pipe.send_bytes(pickled)
                idle.put(pipe)
            submitted = (threads.submit(_ask, idle, index) for index in indices)
            for future in kept_ahead(submitted, QUEUED_PER_WORKER * workers):
                yield future.result()
        except ConnectionError as error:
            raise _died() from error
        # Left to exit by itself, a worker saves its compiled kernels for the next run.
        for pipe in started:
            pipe.close()
        for process in started.values():
            process.join()


def kept_ahead(items: Iterator[Result], count: int) -> Iterator[Result]:
    """Draws ``count`` items before they are asked for, which starts the work that they stand for."""
    queued = deque(islice(items, count))
    while queued:
        yield queued.popleft()
        queued.extend(islice(items, 1))


def started_job(pickled: bytes) -> Callable[[int], Any]:
    """In a worker, the job of a pickled job and initializer."""
    cv2.setNumThreads(1)
    job, initializer = cloudpickle.loads(pickled)
    if initializer:
        initializer()
    return job


def _start_worker(stack: ExitStack) -> tuple[Connection, Any]:
    context = get_context("loky")
    ours, theirs = context.Pipe()
    with theirs:
        process = context.Process(target=_serve, args=(theirs, os.getpid()), env=ONE_THREAD, daemon=True)
        process.start()
    stack.callback(process.join)
    stack.callback(process.terminate)
    return ours, process


def _ask(idle: SimpleQueue[Connection], index: int) -> Any:
    pipe = idle.get()
    try:
        pipe.send(index)
        result, error, trace = pipe.recv()
    except (EOFError, OSError) as broken:
        raise _died() from broken
    finally:
        idle.put(pipe)
    if error:
        raise error from RuntimeError(f"In a worker:\n{trace}")
    return result


def _died() -> PoseItError:
    return PoseItError(
        "A worker process died: it crashed, was killed or ran out of memory. "
        "Finished episodes are kept, and the same command resumes."
    )


def _serve(pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, OSError):
        pickled, job = pipe.recv_bytes(), None
        while True:
            index = pipe.recv()
            reply: tuple[Any, Exception | None, str]
            try:
                job = job or started_job(pickled)
                reply = job(index), None, ""
            except Exception as error:
                reply = None, error, traceback.format_exc()
            pipe.send_bytes(cloudpickle.dumps(reply))


def _exit_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise go on with its job, however long."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
