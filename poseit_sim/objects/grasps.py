"""Choosing where to grasp.

The object lies on a slotted rack that the fingers pass through. It takes one of its resting orientations,
leaning a little so that the jaws are square to it, and is propped at another only if no resting one will do.
"""

import math
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from poseit_sim.errors import InputError
from poseit_sim.frames import transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.objects.grasp_object import GraspObject
from poseit_sim.objects.jaws import Grasp, Jaws, fit_jaws
from poseit_sim.objects.resting import resting_directions, spread_directions
from poseit_sim.objects.surface_points import spread_points

_LEAN = math.sin(math.radians(12))
# Jaws that pinch a sloping wall tip the whole vessel until the wall is upright.
_WALL_LEAN = math.sin(math.radians(40))
_WALL_THICKNESS = 0.012
_VESSEL_AREA_RATIO = 1.1
# Beside the gripper's body an object may stand this much higher than its underside, short of the wrist.
_HEADROOM = 0.05
_AIM_SCATTER = 0.003
_PROPPED = spread_directions(48)
_SCREENING_TRIES = 30
_TRIES_A_REST = 6
_MOST_TRIES = 30
_NUDGES = 6
_NUDGE = 0.005
_AXIS_MISS = 0.005
_ON_A_FACE = 0.003
_DEFAULT_JAWS = Jaws()


class _Shape:
    """What the search needs of one object for one gripper."""

    def __init__(self, obj: GraspObject, jaws: Jaws) -> None:
        self.jaws, self.hull, self.surface = jaws, obj.hull, spread_points(obj.mesh)
        is_vessel = self.surface.area > _VESSEL_AREA_RATIO * ConvexHull(obj.hull).area
        self.lean = _WALL_LEAN if is_vessel else _LEAN

    def fit(self, anchor: np.ndarray, closing: np.ndarray, down: np.ndarray, choice: float) -> Grasp | None:
        grasp = fit_jaws(self.surface, self.jaws, anchor, closing, down, choice)
        if grasp is None:
            return None
        hull = transform_points(grasp.tool_T_object, self.hull)
        lean = abs(grasp.tool_T_object[0, :3] @ down)
        sound = (
            lean < (self.lean if grasp.width < _WALL_THICKNESS else _LEAN)
            and hull[:, 2].min() > self.jaws.body_underside - _HEADROOM
            and np.linalg.norm(hull, axis=1).max() < self.jaws.reach - 0.002
        )
        return grasp if sound else None


@dataclass
class _Rest:
    """One orientation of the object: `down` is gravity in its frame."""

    shape: _Shape
    down: np.ndarray
    chance: float

    @cached_property
    def sides(self) -> np.ndarray:
        """Indices of the surface points that face sideways and are not too deep for the fingers."""
        points, normals, _ = self.shape.surface
        down = self.down.astype(np.float32)
        deepest = (self.shape.hull @ self.down).min() - self.shape.jaws.body_underside + _HEADROOM
        return np.flatnonzero((np.abs(down @ normals) < self.shape.lean) & (down @ points < deepest))

    @cached_property
    def example(self) -> Grasp | None:
        """A grasp found with a generator of its own, so that no draw depends on the draws before it."""
        return self.search(np.random.default_rng(0), _SCREENING_TRIES) if len(self.sides) else None

    def search(self, rng: np.random.Generator, tries: int) -> Grasp | None:
        points, normals, _ = self.shape.surface
        for draw in rng.random((tries, 6)):
            side = self.sides[int(draw[0] * len(self.sides))]
            normal = normals[:, side] * (1 if draw[1] < 0.5 else -1)
            scatter = _AIM_SCATTER * (2 * draw[2:5] - 1)
            anchor = points[:, side] + scatter - normal * (scatter @ normal)
            if grasp := self.shape.fit(anchor, normal, self.down, draw[5]):
                return grasp
        return None

    def near_example(self, rng: np.random.Generator) -> Grasp | None:
        """For objects that offer so few holds that a blind search seldom finds one."""
        assert self.example
        closing = self.example.tool_T_object[0, :3]
        for nudge in rng.uniform(-_NUDGE, _NUDGE, (_NUDGES, 3)):
            if grasp := self.shape.fit(self.example.point + nudge, closing, self.down, rng.random()):
                return grasp
        return deepcopy(self.example)


class _Planner:
    def __init__(self, obj: GraspObject, jaws: Jaws) -> None:
        self.shape = _Shape(obj, jaws)
        downs, chances = resting_directions(obj.hull, obj.centre_of_mass)
        self.resting = [_Rest(self.shape, *rest) for rest in zip(downs, chances, strict=True)]
        self.propped = [_Rest(self.shape, down, 1.0) for down in _PROPPED]

    def sample(self, rng: np.random.Generator) -> Grasp | None:
        for rests in (self.resting, self.propped):
            for _ in range(_MOST_TRIES // _TRIES_A_REST):
                rest = next((rest for rest in _by_chance(rests, rng) if rest.example), None)
                if rest is None:
                    break
                if grasp := rest.search(rng, _TRIES_A_REST):
                    return grasp
            if rest is not None:
                return rest.near_example(rng)
        return None

    def at(self, point: np.ndarray, rng: np.random.Generator) -> Grasp | None:
        points, normals, _ = self.shape.surface
        offsets = points - point[:, None]
        along = np.sum(offsets * normals, axis=0)
        miss = np.linalg.norm(offsets - along * normals, axis=0)
        within_jaws = np.abs(along) < self.shape.jaws.max_opening / 2
        aimed = (miss < _AXIS_MISS + _LEAN / 2 * np.abs(along)) & within_jaws
        # A point on a face, or within a thin wall, asks for that face and not for the distant edges.
        choices = (aimed & (np.abs(along) < _ON_A_FACE), aimed)

        for chosen, rests in product(choices, (self.resting, self.propped)):
            axes = normals[:, chosen].T
            found = []
            for rest in _by_chance(rests, rng):
                level = axes[np.abs(axes @ rest.down) < self.shape.lean]
                for axis in rng.permutation(level)[: _SCREENING_TRIES // 3]:
                    if grasp := self.shape.fit(point, axis, rest.down, rng.random()):
                        if math.dist(grasp.point, point) < _AXIS_MISS:
                            return grasp
                        found.append(grasp)
                        break
            if found:
                return min(found, key=lambda grasp: math.dist(grasp.point, point))
        return None


def _by_chance(rests: list[_Rest], rng: np.random.Generator) -> list[_Rest]:
    """A random order in which each comes first in proportion to its chance."""
    waits = rng.exponential(size=len(rests)) / [rest.chance for rest in rests]
    return [rests[index] for index in waits.argsort()]


_planners: WeakKeyDictionary[Mesh, dict[tuple[Jaws, bytes], _Planner]] = WeakKeyDictionary()


def _planner(obj: GraspObject, jaws: Jaws) -> _Planner:
    planners, key = _planners.setdefault(obj.mesh, {}), (jaws, obj.centre_of_mass.tobytes())
    if key not in planners:
        planners[key] = _Planner(obj, jaws)
    return planners[key]


def sample_grasp(obj: GraspObject, rng: np.random.Generator, jaws: Jaws = _DEFAULT_JAWS) -> Grasp:
    """A random grasp from above, anywhere on the object that has two opposed faces for the pads."""
    grasp = _planner(obj, jaws).sample(rng)
    if grasp is None:
        size = " x ".join(f"{extent:.0f}" for extent in np.ptp(obj.hull, axis=0) * 1e3)
        raise InputError(f"The gripper fits nowhere on {obj.name!r} ({size} mm). {_needs(jaws)}")
    return grasp


def can_grasp(obj: GraspObject, jaws: Jaws = _DEFAULT_JAWS) -> bool:
    planner = _planner(obj, jaws)
    return any(rest.example for rest in planner.resting + planner.propped)


def grasp_at(
    obj: GraspObject, point: ArrayLike, rng: np.random.Generator, jaws: Jaws = _DEFAULT_JAWS
) -> Grasp:
    """A grasp whose closing axis passes through `point`: metres in the object's frame, on or inside it."""
    try:
        target = np.asarray_chkfinite(point, dtype=float).reshape(3)
    except (TypeError, ValueError):
        raise InputError(
            f"A grasp point is x, y, z in metres in the object's frame, not {point!r}."
        ) from None
    grasp = _planner(obj, jaws).at(target, rng)
    if grasp is None:
        example = sample_grasp(obj, np.random.default_rng(0), jaws).point
        raise InputError(
            f"{obj.name!r} cannot be grasped at {target.tolist()}. {_needs(jaws)} "
            f"The object spans {obj.hull.min(axis=0).round(3).tolist()} to "
            f"{obj.hull.max(axis=0).round(3).tolist()} m, and can be grasped at {example.round(4).tolist()}."
        )
    return grasp


def _needs(jaws: Jaws) -> str:
    return (
        f"A grasp needs two near-parallel faces under {jaws.max_opening * 1e3:.0f} mm apart, room for the "
        f"fingers and the gripper's body, and the whole object within {jaws.reach:g} m."
    )
