"""Libraries that only an extra installs."""

from importlib import import_module
from typing import Any

from poseit_sim.errors import InputError


def from_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed. In poseit-sim\'s folder, run: pip install ".[{extra}]"'
        ) from error
