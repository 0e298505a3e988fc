"""The check on an image size that the cameras and the GelSight share."""

from numbers import Integral
from typing import Any

from poseit_sim.errors import InputError

_SMALLEST, _LARGEST = 8, 4096


def checked_size(size: Any) -> tuple[int, int]:
    sides = list(size) if hasattr(size, "__iter__") else []
    if len(sides) != 2 or not all(isinstance(n, Integral) and _SMALLEST <= int(n) <= _LARGEST for n in sides):
        raise InputError(
            f"An image size is (height, width), whole numbers from {_SMALLEST} to {_LARGEST}, not {size!r}."
        )
    return int(sides[0]), int(sides[1])
