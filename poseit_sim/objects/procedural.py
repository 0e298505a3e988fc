"""An endless family of household-like objects, each fixed by its number. Lengths here are millimetres."""

import colorsys
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from poseit_sim.objects.assembly import assemble
from poseit_sim.objects.grasp_object import GraspObject
from poseit_sim.objects.grasps import can_grasp
from poseit_sim.objects.materials import MATERIALS
from poseit_sim.objects.shapes import Part, ball, box

MASS_RANGE = (0.02, 0.4)
_DENSITY_SPREAD = 3.0
_MOULDED_SHARE = 0.25
_MOULDINGS = ("flutes", "rings", "knurl", "dimples")


def build_procedural(number: int) -> GraspObject:
    rng = np.random.default_rng(number)
    material = list(MATERIALS)[rng.integers(len(MATERIALS))]
    family = _FAMILIES[rng.integers(len(_FAMILIES))]
    while True:
        parts = [_finish(part, material, rng) for part in family(rng)]
        obj = assemble(f"procedural-{number}", parts, material, _log_uniform(rng, *MASS_RANGE))
        if can_grasp(obj):
            return obj


def _finish(part: Part, material: str, rng: Generator) -> Part:
    """Gives a part its density and relief. Most keep the material's pattern, which hints at the friction."""
    pattern, pitch, depth = MATERIALS[material].relief
    if rng.random() < _MOULDED_SHARE:
        pattern, pitch, depth = _MOULDINGS[rng.integers(len(_MOULDINGS))], rng.uniform(1.2, 3.5), 0.25
    relief = (pattern, pitch * rng.uniform(0.8, 1.25), depth * rng.uniform(0.7, 1.4))
    density = part.density * _log_uniform(rng, 1 / _DENSITY_SPREAD, _DENSITY_SPREAD)
    return replace(part, relief=relief, density=density)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _colour(rng: Generator) -> str:
    rgb = colorsys.hsv_to_rgb(*rng.uniform((0, 0, 0.15), (1, 0.9, 0.95)))
    return "#" + bytes(int(255 * channel) for channel in rgb).hex()


def _corner(rng: Generator) -> float | None:
    return rng.uniform(1.5, 10) if rng.random() < 0.45 else None


def _bottle(rng: Generator) -> list[Part]:
    wide, height, neck, cap = rng.uniform((14, 55, 0.35, 12), (42, 180, 0.8, 40))
    deep = wide * min(rng.uniform(0.5, 1.4), 1)
    neck, waist, shoulder = neck * deep, rng.uniform(0.88, 1), height * rng.uniform(0.65, 0.88)
    profile = [
        (0, wide, deep),
        (shoulder / 2, wide * waist, deep * waist),
        (shoulder, wide, deep),
        (height, neck),
    ]
    return [
        Part(profile, _colour(rng), _corner(rng), fillet=rng.uniform(3, 9)),
        Part([(height - 4, neck + 1.5), (height + cap, neck + 1.5)], _colour(rng)),
    ]


def _packet(rng: Generator) -> list[Part]:
    """A box or can in two lengths, so that one end can be the heavier."""
    x, y, length, share = rng.uniform((25, 10, 50, 0.15), (100, 65, 230, 0.5))
    corner, fillet = _corner(rng), rng.uniform(0.6, 4)
    y = y if corner else x
    return [
        Part(box(x, y, length * (1 - share)), _colour(rng), corner, fillet),
        Part(box(x, y, length * share), _colour(rng), corner, fillet, at=(0, 0, length * (1 - share))),
    ]


def _tool(rng: Generator) -> list[Part]:
    """A handle and a shaft that ends in a hammer's head, a blade or a knob."""
    wide, grip, shaft = rng.uniform((7, 65, 15), (18, 120, 100))
    deep, swell, end = wide * rng.uniform(0.55, 1), rng.uniform(1, 1.15), grip + shaft
    handle = [(0, wide, deep), (grip / 2, wide * swell, deep * swell), (grip, wide, deep)]
    size, colour = rng.uniform(40, 90), _colour(rng)
    heads = (
        Part(box(size / 3, size / 3, size), colour, _corner(rng), turn=(0, 90, 0), at=(-size / 2, 0, end)),
        Part(box(size * 0.7, rng.uniform(2, 9), size), colour, 4.0, at=(0, 0, end - 10), density=2),
        Part(ball(size * 0.55, size * 0.4, size * 0.7), colour, fillet=0, at=(0, 0, end - 10)),
    )
    return [
        Part(handle, _colour(rng), _corner(rng), fillet=5),
        Part([(grip - 5, deep / 2), (end, deep / 2)], colour, density=2),
        heads[rng.integers(len(heads))],
    ]


def _vessel(rng: Generator) -> list[Part]:
    """A cup, bowl or tray, sometimes with a pan's handle."""
    wide, height, wall, flare = rng.uniform((28, 35, 2, 0), (70, 100, 5, 0.2))
    corner, rim = _corner(rng), wide + flare * height
    deep = wide * rng.uniform(0.7, 1) if corner else wide
    profile = [(0, wide, deep), (height, rim, deep + flare * height)]
    parts = [Part(profile, _colour(rng), corner, fillet=3, wall=wall)]
    if rng.random() < 0.4:
        handle = box(*rng.uniform((8, 12, 40), (14, 24, 120)))
        parts.append(Part(handle, _colour(rng), 3.0, turn=(0, 90, 0), at=(rim - wall, 0, height - 9)))
    return parts


def _fruit(rng: Generator) -> list[Part]:
    """A lobe and a smaller one that grows out of it."""
    x, y, z = rng.uniform(32, 72) * rng.uniform((0.85, 0.85, 0.9), (1.1, 1.1, 1.6))
    small, lean = rng.uniform((0.35, -0.25), (0.7, 0.25))
    return [
        Part(ball(x, y, z), _colour(rng), fillet=0),
        Part(ball(x * small, y * small, z * small), _colour(rng), fillet=0, at=(x * lean, 0, z * 0.7)),
    ]


def _bent_bar(rng: Generator) -> list[Part]:
    wide, deep, length, straight, taper = rng.uniform((5, 5, 100, 0.1, 0.7), (16, 16, 250, 0.7, 1.3))
    radius = max(length * (1 - straight) / rng.uniform(0.4, 2), 3 * wide)
    profile = [(0, wide, deep), (length, wide * taper, deep)]
    return [Part(profile, _colour(rng), _corner(rng), fillet=3, bend=(length * straight, radius))]


def _tube(rng: Generator) -> list[Part]:
    """A squeeze tube: round at the cap and flat at the crimp."""
    radius, length, cap = rng.uniform((11, 80, 14), (24, 170, 28))
    profile = [(cap, radius), (cap + length * 0.35, radius * 1.1, radius), (cap + length, radius * 1.5, 1)]
    return [
        Part([(0, radius * 0.8), (cap + 1, radius * 0.8)], _colour(rng)),
        Part(profile, _colour(rng), fillet=6),
    ]


def _bracket(rng: Generator) -> list[Part]:
    """Two bars that meet as an L or a T, like a hair dryer or a squeegee."""
    x, y, length, cross, position = rng.uniform((14, 10, 80, 60, 0.1), (38, 38, 190, 170, 0.5))
    crossbar = box(x * rng.uniform(0.7, 1.4), y * rng.uniform(0.7, 1.4), cross)
    return [
        Part(box(x, y, length), _colour(rng), _corner(rng), fillet=2),
        Part(crossbar, _colour(rng), _corner(rng), 2, turn=(0, 90, 0), at=(-cross * position, 0, length)),
    ]


_FAMILIES = (_bottle, _bottle, _packet, _packet, _tool, _tool, _vessel, _fruit, _bent_bar, _tube, _bracket)
