"""PyBullet, imported without the banner that its C code writes to standard error."""

import os
from importlib import import_module
from types import ModuleType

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
