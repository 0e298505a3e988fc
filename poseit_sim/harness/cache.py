"""Arrays that are slow to compute, kept in the user's cache under a hash of what they depend on."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from filelock import FileLock

from poseit_sim.corpus.files import write_atomically
from poseit_sim.paths import cache_folder


def content_key(*parts: str | np.ndarray) -> str:
    digest = hashlib.sha256()
    for part in parts:
        array = np.ascontiguousarray(part)
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def remembered(kind: str, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """An entry that is missing or damaged is computed again."""
    folder = cache_folder() / kind
    with suppress(OSError, ValueError, EOFError):
        return np.load(folder / f"{key}.npy", allow_pickle=False)
    array, file = compute(), io.BytesIO()
    np.save(file, array, allow_pickle=False)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        write_atomically(folder / f"{key}.npy", file.getvalue())
    return array
