"""Run one function over many indices in fresh, single-threaded processes."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from itertools import islice
from typing import Any, TypeVar

import cv2
from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from poseit_sim.errors import PoseItError, require_within

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Enough queued work that one slow episode does not leave the other workers idle.
_QUEUED_PER_WORKER = 8
_MAX_WORKERS = 1024

_job: Callable[[int], Any]


def worker_count(workers: int | None) -> int:
    """All cores, unless a number is given."""
    workers = cpu_count() if workers is None else workers
    require_within("The number of workers", workers, 1, _MAX_WORKERS)
    return workers


def map_in_order(
    job: Callable[[int], Result], indices: range, workers: int, initializer: Callable[[], object] | None
) -> Generator[Result, None, None]:
    """Yields ``job(index)`` in order, holding few results at a time. One worker is the calling process.

    loky neither forks, which Taichi does not survive, nor runs the main script again, so a plain script
    needs no ``__main__`` guard. The job is sent to each worker once, and keeps its caches there.
    """
    if workers == 1:
        if initializer:
            initializer()
        yield from map(job, indices)
        return
    pool = ProcessPoolExecutor(
        workers, initializer=_start, initargs=(job, initializer, os.getpid()), env=_ONE_THREAD
    )
    finished = False
    try:
        submitted = (pool.submit(_run, index) for index in indices)
        queued = deque(islice(submitted, _QUEUED_PER_WORKER * workers))
        while queued:
            result = queued.popleft().result()
            queued.extend(islice(submitted, 1))
            yield result
        finished = True
    except BrokenProcessPool as error:
        raise PoseItError(
            "A worker process died: it crashed, was killed or ran out of memory. "
            "Finished episodes are kept, and the same command resumes."
        ) from error
    finally:
        pool.shutdown(kill_workers=not finished)


def _start(job: Callable[[int], Any], initializer: Callable[[], object] | None, parent: int) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    cv2.setNumThreads(1)
    if initializer:
        initializer()


def _exit_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise wait on its pipe for ever."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _run(index: int) -> Any:
    return _job(index)
