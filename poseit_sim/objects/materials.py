"""How each material grips the gel, and what the gel sees of it. All values are estimates."""

from typing import NamedTuple


class Material(NamedTuple):
    """The nominal friction coefficient against the gel, and the arguments of `make_relief`."""

    friction: float
    relief: tuple[str, float, float]


# A soft gel grips by adhesion, so smooth faces hold better than fibrous ones.
MATERIALS = {
    "fabric": Material(0.4, ("weave", 1.2, 0.25)),
    "paper": Material(0.5, ("stipple", 0.7, 0.12)),
    "cardboard": Material(0.6, ("grain", 0.7, 0.07)),
    "wood": Material(0.65, ("grain", 1.3, 0.18)),
    "matte plastic": Material(0.75, ("stipple", 1.1, 0.09)),
    "metal": Material(0.8, ("grain", 0.4, 0.012)),
    "leather": Material(0.85, ("pores", 1.5, 0.1)),
    "plastic": Material(0.9, ("stipple", 3.0, 0.012)),
    "glass": Material(1.0, ("stipple", 6.0, 0.004)),
    "foam": Material(1.05, ("pores", 1.0, 0.25)),
    "rubber": Material(1.2, ("studs", 1.4, 0.08)),
}
