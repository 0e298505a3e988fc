# mypy: allow-untyped-defs
"""The only import of Taichi, and the runtime that every kernel starts on first use.

Kernels read and write plain arrays and keep no fields, so the runtime can stop at any time: it does before
a fork, which its threads would not survive. A runtime that the user started is used as it is.

Taichi reads annotations as its own types and rejects `-> None`, so kernel modules allow untyped functions.
"""

import contextlib
import functools
import io
import itertools
import multiprocessing.util
import os
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.paths import cache_folder

os.environ.setdefault("TI_SKIP_VERSION_CHECK", "ON")
os.environ.setdefault("ENABLE_TAICHI_HEADER_PRINT", "0")

import taichi

ti: Any = taichi
Static: Any = ti.template()
Int: Any = ti.i32
Float: Any = ti.f32

_STALE_LOCK_SECONDS = 10
_GPU_BLOCK = 128

_lock = threading.RLock()
_threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_arch = ti.cpu
_own_runtime: Any = None
_launched: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = weakref.WeakKeyDictionary()


def array(dtype: Any, ndim: int, *element: int) -> Any:
    """The annotation of a kernel's array argument, whose last axes may form a vector or a matrix."""
    if element:
        dtype = (ti.types.vector if len(element) == 1 else ti.types.matrix)(*element, dtype)
    return ti.types.ndarray(dtype, ndim, needs_grad=False)


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Like `ti.kernel`, but starts the runtime when needed and may be called from any thread.

    Static arguments come last. Taichi checks the first call with each combination of array types. Later ones
    skip its Python layer, which takes longer than a small kernel does.
    """
    checked = ti.kernel(function)._primal
    types = [argument.annotation for argument in checked.arguments]
    array_axes = {slot: kind.ndim for slot, kind in enumerate(types) if hasattr(kind, "ndim")}
    statics = [slot for slot, kind in enumerate(types) if kind is Static]
    integers = [slot for slot, kind in enumerate(types) if kind is Int]
    reals = [slot for slot, kind in enumerate(types) if kind is Float]

    @functools.wraps(function)
    def launch(*arguments: Any) -> None:
        layouts = [_layout(arguments[slot], axes) for slot, axes in array_axes.items()]
        key = (function, *layouts, *[arguments[slot] for slot in statics])
        with _lock:
            program = _program() or _start()
            known = _launched.setdefault(ti.lang.impl.get_runtime(), {})
            if key not in known:
                checked(*arguments)
                if all(layouts):
                    built = checked.compiled_kernels[checked.ensure_compiled(*arguments)]
                    known[key] = (
                        built,
                        program.compile_kernel(program.config(), program.get_device_caps(), built),
                    )
                return
            built, compiled = known[key]
            context = built.make_launch_context()
            for slot, axes in array_axes.items():
                values = arguments[slot]
                address, shape = values.ctypes.data, values.shape[:axes]
                context.set_arg_external_array_with_shape((slot,), address, values.nbytes, shape, 0)
            for slot in integers:
                context.set_arg_int((slot,), int(arguments[slot]))
            for slot in reals:
                context.set_arg_float((slot,), float(arguments[slot]))
            program.launch_kernel(compiled, context)

    return launch


def _layout(values: Any, axes: int) -> tuple[Any, ...] | None:
    plain = isinstance(values, np.ndarray) and values.flags.c_contiguous
    return (values.dtype, values.ndim, values.shape[axes:]) if plain else None


@functools.lru_cache(8)
def scratch(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """Memory for the length of one launch. Launches take turns, so they can share it."""
    return np.empty(shape, dtype)


def share_next_loop(parallel: bool) -> None:
    """Inside a kernel: hand the next loop's turns to the threads one by one, or run it in the caller."""
    if parallel:
        ti.loop_config(block_dim=1 if _arch == ti.cpu else _GPU_BLOCK)
    else:
        ti.loop_config(serialize=True)


# Without this mark, Taichi warns of any plain function that a kernel calls while it compiles.
vars(share_next_loop)["_is_wrapped_kernel"] = True


@ti.func
def larger(a, b):
    """One instruction, where ti.max takes several in order to skip NaNs. A NaN in `b` is passed on."""
    return ti.select(a > b, a, b)


@ti.func
def smaller(a, b):
    return ti.select(a < b, a, b)


def threads() -> int:
    return _threads


def set_threads(count: int) -> None:
    """Limit this process's rendering to `count` threads. Results do not depend on it."""
    global _threads
    require_within("The number of threads", count, 1, 1024)
    with _lock:
        if count != _threads:
            _threads = int(count)
            _stop()


def use_cuda() -> None:
    """Run this process's kernels on the GPU from now on. NumPy arguments are then copied there and back."""
    global _arch
    with _lock:
        if _program() is not None and ti.lang.impl.current_cfg().arch == ti.cuda:
            _arch = ti.cuda
            return
        _stop()
        if _program() is not None:
            raise InputError("Taichi is already running on another device. Start it with arch=ti.cuda.")
        if not ti.lang.misc.is_arch_supported(ti.cuda):
            raise InputError("Taichi finds no CUDA device. Choose from: cpu.")
        _arch = ti.cuda


def _program() -> Any:
    return ti.lang.impl.get_runtime().prog


def _start() -> Any:
    global _own_runtime
    before = _thread_ids()
    with contextlib.redirect_stdout(io.StringIO()):
        ti.init(
            arch=_arch,
            enable_fallback=False,
            log_level=ti.ERROR,
            cpu_max_num_threads=_threads,
            make_cpu_multithreading_loop=False,  # It gives loops of under 512 turns to one thread.
            fast_math=False,  # Serial and parallel builds of a kernel must round alike.
            offline_cache_file_path=str(_kernel_folder()),
        )
    _spread_over_cores(_thread_ids() - before)
    _own_runtime = ti.lang.impl.get_runtime()
    # Stopping writes the cache. Unlike atexit, this also runs when a worker process ends.
    multiprocessing.util.Finalize(None, _stop, exitpriority=0)
    return _program()


def _thread_ids() -> set[int]:
    """Empty except on Linux."""
    return {int(entry.name) for entry in Path("/proc/self/task").glob("*")}


def _spread_over_cores(thread_ids: set[int]) -> None:
    """A launch is so short that Linux often wakes all of its threads on one core, and leaves them there."""
    if thread_ids and _threads == len(cores := sorted(os.sched_getaffinity(0))):
        for thread_id, core in zip(sorted(thread_ids), itertools.cycle(cores)):
            with contextlib.suppress(OSError):
                os.sched_setaffinity(thread_id, {core})


def _kernel_folder() -> Path:
    folder = cache_folder() / "kernels"
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        # Taichi guards its cache with a file that a killed process leaves behind, which disables it for good.
        if time.time() - (folder / "ticache.lock").stat().st_mtime > _STALE_LOCK_SECONDS:
            (folder / "ticache.lock").unlink()
    if not os.access(folder, os.W_OK):
        # Even with its cache off, Taichi crashes on a folder that it cannot make.
        folder = Path(tempfile.mkdtemp(prefix="poseit-sim-"))
        multiprocessing.util.Finalize(None, shutil.rmtree, (folder, True), exitpriority=-1)
    return folder


def _stop() -> None:
    with _lock:
        if ti.lang.impl.get_runtime() is _own_runtime:
            _launched.clear()
            ti.reset()


def _before_fork() -> None:
    _lock.acquire()
    _stop()


def _after_fork_in_child() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=lambda: _lock.release(), after_in_child=_after_fork_in_child
    )
