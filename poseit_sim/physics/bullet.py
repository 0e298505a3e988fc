"""PyBullet, imported without the banner that its C code writes to standard error, and its conventions."""

import os
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

BASE = -1
_STDERR = 2


def _import_quietly() -> ModuleType:
    saved = os.dup(_STDERR)
    with open(os.devnull, "wb") as sink:  # noqa: PTH123
        os.dup2(sink.fileno(), _STDERR)
        try:
            return import_module("pybullet")
        finally:
            os.dup2(saved, _STDERR)
            os.close(saved)


pybullet = _import_quietly()


def pose_matrix(position: Any, quaternion: Any) -> np.ndarray:
    """A pose as PyBullet gives it. Several times faster than SciPy's rotations, for use at every step."""
    axes, (x, y, z) = pybullet.getMatrixFromQuaternion(quaternion), position
    return np.array((*axes[:3], x, *axes[3:6], y, *axes[6:], z, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)
