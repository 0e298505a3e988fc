"""The objects that an environment or a corpus draws from."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from poseit_sim.errors import unknown_choice
from poseit_sim.objects import ycb
from poseit_sim.objects.grasp_object import GraspObject

_load = lru_cache(maxsize=128)(ycb.load_scan)


class ObjectSet:
    def __init__(
        self,
        objects: str | Path | Sequence[str | Path],
        *,
        mesh_unit: str | None = None,
        ycb_textures: str | Path | None = None,
    ) -> None:
        entries = str(objects).split(",") if isinstance(objects, str | Path) else map(str, objects)
        self.names = tuple(n for entry in entries for n in (ycb.catalogue() if entry == "ycb" else [entry]))
        self.identity = {"objects": list(self.names)}

    def draw(self, rng: np.random.Generator) -> GraspObject:
        return self.get(self.names[rng.integers(len(self.names))])

    def get(self, name: str | Path) -> GraspObject:
        if name not in ycb.catalogue():
            raise unknown_choice("object", name, ycb.catalogue())
        return _load(name)
