"""Stand-ins for the 26 objects of the PoseIt dataset."""

from functools import cache
from typing import Any

import tomli

from poseit_sim.objects.assembly import assemble
from poseit_sim.objects.grasp_object import GraspObject
from poseit_sim.objects.shapes import Part, ball, box
from poseit_sim.paths import ASSETS


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    return tomli.loads((ASSETS / "objects" / "poseit.toml").read_text(encoding="utf-8"))


def build_stand_in(name: str) -> GraspObject:
    entry = catalogue()[name]
    parts = [_part(**fields) for fields in entry["parts"]]
    return assemble(name, parts, entry["material"], entry["mass_g"] / 1000)


def _part(**fields: Any) -> Part:
    if "box" in fields:
        fields["profile"] = box(*fields.pop("box"))
    if "ball" in fields:
        x, y, z = fields.pop("ball")
        fields.update(profile=ball(x, y, z, fields.get("sag", Part.sag)), fillet=0)
    return Part(**fields)
