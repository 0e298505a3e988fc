"""An estimated setting with its evidence, and the TOML file that holds them."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import tomlkit
from numpy.typing import ArrayLike

from poseit_sim.corpus.fitted import Fitted

_DIGITS = 4
_LONGEST_INLINE = 80


class Finding(NamedTuple):
    """A setting by its dotted key. With no value it keeps its default, and `basis` says why."""

    key: str
    value: Any
    basis: str


def measured(key: str, value: ArrayLike, limits: tuple[float, float], basis: str) -> Finding:
    """A number or a list of them, rounded, and held within what the simulator takes."""
    allowed = np.clip(value, *limits)
    if not np.allclose(allowed, value):
        basis += f"; measured as {rounded(value)}, which is beyond the simulator's limit"
    return Finding(key, rounded(allowed), basis)


def rounded(value: ArrayLike) -> Any:
    return np.vectorize(lambda number: float(f"{number:.{_DIGITS}g}"))(value).tolist()


def as_toml(rig: str, findings: Iterable[Finding], record: Fitted) -> str:
    document = tomlkit.document()
    document.add(tomlkit.comment(f"Written by real2sim fit, for poseit-sim generate {rig} --config"))
    recorded = [Finding(f"fitted.{key}", value, "") for key, value in asdict(record).items() if value]
    for key, value, basis in [*sorted(findings, key=lambda each: each.key.count(".")), *recorded]:
        if value is not None:
            *path, name = key.split(".")
            table: Any = document
            for part in path:
                table = table.setdefault(part, tomlkit.table())
            item = tomlkit.item(value)
            if isinstance(item, tomlkit.items.Array):
                item.multiline(len(item.as_string()) > _LONGEST_INLINE)
            table[name] = item.comment(basis) if basis else item
    return document.as_string()
