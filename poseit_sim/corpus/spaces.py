"""Gymnasium's spaces as named arrays, and as JSON."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from poseit_sim.errors import InputError

_ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def leaves(space: spaces.Space, value: Any, name: str = "") -> Iterator[tuple[str, spaces.Space, Any]]:
    """Each array's name, space and value. The keys of nested spaces are joined by dots."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            plain = re.sub(r"[^\w-]", "_", str(key))
            yield from leaves(inner, value[key], f"{name}.{plain}" if name else plain)
    elif isinstance(space, _ARRAYS):
        yield name, space, value
    else:
        raise InputError(
            f"A {type(space).__name__} space cannot be stored. Use Box, Discrete, MultiDiscrete or "
            "MultiBinary, alone or in a Dict or Tuple."
        )


def describe(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Discrete):
        return {"n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    else:
        low, high = (space.low, space.high) if isinstance(space, spaces.Box) else (np.array(0), np.array(1))
    return {"low": _bound(low), "high": _bound(high), "shape": list(space.shape), "dtype": space.dtype.name}


def described(description: dict[str, Any]) -> spaces.Space:
    if "n" in description:
        return spaces.Discrete(description["n"], start=description["start"])
    shape, dtype = description["shape"], description["dtype"]
    low, high = (np.full(shape, np.array(description[end]), dtype) for end in ("low", "high"))
    return spaces.Box(low, high, dtype=dtype)


def widest_box(shape: list[int], dtype: str) -> spaces.Space:
    kind = np.dtype(dtype).kind
    low, high = (0.0, 1.0) if kind == "b" else (-np.inf, np.inf)
    if kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return described({"low": low, "high": high, "shape": shape, "dtype": dtype})


def _bound(values: np.ndarray) -> Any:
    """One value if all are equal. JSON has no infinity, so floats are written as text."""
    values = values.ravel()[0] if len(np.unique(values)) == 1 else values
    return (values.astype(str) if values.dtype.kind == "f" else values).tolist()
