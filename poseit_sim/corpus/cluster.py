"""Run episodes and folds on a Ray cluster. Results come back to the calling process, which alone writes."""

import logging
import os
import secrets
import site
import socket
import sys
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import cloudpickle

from poseit_sim.corpus.workers import (
    ONE_THREAD,
    QUEUED_PER_WORKER,
    Initializer,
    Result,
    kept_ahead,
    started_job,
    worker_count,
)
from poseit_sim.errors import InputError, PoseItError
from poseit_sim.extras import from_extra

_RETRIES = 8
_CONNECT_SECONDS = 10
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}

_current: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
_jobs_of_this_worker: dict[str, Callable[[int], Any]] = {}


@contextmanager
def ray_cluster(address: str, workers: int | None = None) -> Iterator["Cluster"]:
    """Inside this block, a Ray cluster makes a corpus's episodes and trains a benchmark's folds.

    Args:
        address: ``HOST:PORT`` of a running cluster, ``auto`` for the one on this machine, or ``local`` to
            start one. If the script has called ``ray.init`` itself, ``auto`` uses that connection.
        workers: For ``local``, how many cores to use; all by default.
    """
    with ExitStack() as stack:
        cluster = Cluster(address, worker_count(workers), stack)
        stack.callback(_current.reset, _current.set(cluster))
        yield cluster


def current_cluster() -> "Cluster | None":
    return _current.get()


class Cluster:
    """Connects at first use, so that bad input is refused before Ray has to start."""

    def __init__(self, address: str, workers: int, stack: ExitStack) -> None:
        self._ray = from_extra("ray", "ray")
        if address != "auto" and self._ray.is_initialized():
            raise InputError(f"Ray is already connected. Use the address 'auto', not {address!r}.")
        self._address, self._workers, self._stack = address, workers, stack

    def map_in_order(
        self, job: Callable[[int], Result], indices: Iterable[int], initializer: Initializer, gpus: int = 0
    ) -> Generator[Result, None, None]:
        """Yields ``job(index)`` in order, each from one core. What a lost node was doing is done again."""
        ray = self._connected()
        resources = ray.cluster_resources()
        task = ray.remote(num_gpus=min(gpus, resources.get("GPU", 0)), max_retries=_RETRIES)(_run)
        pickled = cloudpickle.dumps((job, initializer))
        setting = ray.put((version("poseit-sim"), Path.cwd(), sys.path, pickled))
        key, unfinished = uuid.uuid4().hex, set()

        def submit(index: int) -> Any:
            # In a list, the job stays a reference, which a worker fetches only once.
            unfinished.add(reference := task.remote(key, [setting], index))
            return reference

        ahead = QUEUED_PER_WORKER * max(int(resources.get("CPU", 0)), 1)
        try:
            for reference in kept_ahead(map(submit, indices), ahead):
                result = ray.get(reference)
                unfinished.remove(reference)
                yield result
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise PoseItError(
                f"The Ray cluster failed with {type(error).__name__}. "
                "Finished work is kept, and the same command resumes."
            ) from error
        finally:
            for reference in unfinished:
                ray.cancel(reference)

    def _connected(self) -> Any:
        ray = self._ray
        if not ray.is_initialized():
            self._stack.callback(ray.shutdown)
            try:
                if self._address == "local":
                    _start_on_loopback(ray, self._workers, self._stack)
                else:
                    _require_listening(self._address)
                    ray.init(self._address, runtime_env={"env_vars": ONE_THREAD}, **_QUIET)
            except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                raise InputError(f"Cannot use the Ray cluster {self._address!r}: {error}") from error
        return ray


def _require_listening(address: str) -> None:
    """Ray itself tries for many minutes."""
    if address != "auto":
        place = urlsplit(address if "//" in address else f"//{address}")
        if not place.port:
            raise ValueError("an address is HOST:PORT, auto or local.")
        socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()


def _start_on_loopback(ray: Any, workers: int, stack: ExitStack) -> None:
    """Even with usage reporting off, Ray asks the clouds' metadata servers where it runs, unless its home
    has a cluster's configuration. So its own processes get a home with an empty one.
    """
    home = Path(stack.enter_context(TemporaryDirectory(prefix="poseit-ray-")))
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # Workers get the user's home back, and would look there for the cluster's token.
    stack.enter_context(patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex(32)))
    for_workers = ONE_THREAD | {"HOME": str(Path.home())}
    for_ray = {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        # On any system, this keeps Ray's ports on loopback. Ray reads it on import, which has happened here.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    with patch.dict(os.environ, for_ray), patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
        ray.init(
            "local",
            num_cpus=workers,
            include_dashboard=False,
            runtime_env={"env_vars": for_workers},
            **_QUIET,
        )


def _run(key: str, setting: list[Any], index: int) -> Any:
    import ray

    if key not in _jobs_of_this_worker:
        release, folder, import_path, pickled = ray.get(setting[0])
        if (installed := version("poseit-sim")) != release:
            raise InputError(
                f"{socket.gethostname()} has poseit-sim {installed}, and the run needs {release}."
            )
        # With a shared disk, relative paths and the user's own modules then mean what they do to the caller.
        with suppress(OSError):
            os.chdir(folder)
        sys.path += [entry for entry in import_path if entry not in sys.path]
        _jobs_of_this_worker.clear()
        _jobs_of_this_worker[key] = started_job(pickled)
    return _jobs_of_this_worker[key](index)
