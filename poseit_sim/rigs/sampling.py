"""Drawing trials: the object, its physical parameters, the grasp and the force."""

import math
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.objects import Grasp, GraspObject, ObjectSet, grasp_at, sample_grasp
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.rigs import arm
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.elastic_layer import ElasticLayer

LIGHT_FORCES = (5.0, 15.0, 40.0)
FIRM_FORCE = 80.0
MASS_RANGE = (0.001, 20.0)
FRICTION_RANGE = (0.01, 3.0)
_MAX_MISSES = 20
_MIDDLE_FRICTION = 0.75


def require_grip_force(force: float) -> None:
    require_within("grip_force", force, *arm.GRIP_FORCE_RANGE, "N")


@dataclass(frozen=True)
class Sampling:
    """How trials vary.

    Attributes:
        friction_scale: Factor on the nominal friction of each object's material.
        material_contrast: Power to which the ratios between the materials' coefficients are raised.
        friction_scatter: Standard deviation of the logarithm of the friction from trial to trial.
        mass_scatter: The same for the mass.
        grasp_candidates: How many grasps are drawn, of which the least stable one that lifts the object is
            taken. With 1, grasps are taken as they come.
    """

    friction_scale: float = 0.3
    material_contrast: float = 1.0
    friction_scatter: float = 0.3
    mass_scatter: float = 0.05
    grasp_candidates: int = 4

    def __post_init__(self) -> None:
        require_within("sampling.friction_scale", self.friction_scale, 0.1, 2)
        require_within("sampling.material_contrast", self.material_contrast, 0, 3)
        require_within("sampling.friction_scatter", self.friction_scatter, 0, 1)
        require_within("sampling.mass_scatter", self.mass_scatter, 0, 1)
        require_within("sampling.grasp_candidates", self.grasp_candidates, 1, 100)


@dataclass(frozen=True)
class Fixed:
    """The parts of a trial that are not drawn. `grasp_point` is in metres, in the object's frame."""

    object: str | None = None
    grasp_point: tuple[float, float, float] | None = None
    grip_force: float | None = None
    mass: float | None = None
    friction: float | None = None

    def __post_init__(self) -> None:
        if self.grip_force is not None:
            require_grip_force(self.grip_force)
        if self.mass is not None:
            require_within("mass", self.mass, *MASS_RANGE, "kg")
        if self.friction is not None:
            require_within("friction", self.friction, *FRICTION_RANGE)
        if self.grasp_point is not None and not _is_point(self.grasp_point):
            raise InputError(f"grasp_point must be three numbers, in metres, not {self.grasp_point!r}.")

    @property
    def decides_lift(self) -> bool:
        return any(
            value is not None for value in (self.grasp_point, self.grip_force, self.mass, self.friction)
        )


def _is_point(value: object) -> bool:
    point = np.asarray(value, dtype=object)
    return point.shape == (3,) and all(isinstance(number, Real) and math.isfinite(number) for number in point)


def draw_trials(
    objects: ObjectSet, sampling: Sampling, layer: ElasticLayer, fixed: Fixed, rng: np.random.Generator
) -> list[Trial]:
    """Grasps of one object, the least stable first.

    Unless it is fixed, their force is the lightest of the paper's that bears the object's weight.
    """
    obj = objects.draw(rng) if fixed.object is None else objects.get(fixed.object)
    scatter = rng.lognormal(0, [sampling.mass_scatter, sampling.friction_scatter]).tolist()
    mass = float(fixed.mass or obj.mass * scatter[0])
    nominal = obj.friction * (obj.friction / _MIDDLE_FRICTION) ** (sampling.material_contrast - 1)
    friction = float(fixed.friction or nominal * sampling.friction_scale * scatter[1])
    needed = -GRAVITY[2] * mass / friction
    force = float(fixed.grip_force or next((force for force in LIGHT_FORCES if force > needed), FIRM_FORCE))
    wanted = 1 if fixed.decides_lift else sampling.grasp_candidates
    drawn = (
        Trial(obj, _draw_grasp(obj, fixed, rng), force, mass, friction, layer)
        for _ in range(wanted + _MAX_MISSES)
    )
    trials = list(islice((trial for trial in drawn if trial.pinch), wanted))
    if not trials:
        raise InputError(f"The pads find no surface of {obj.name} to press on. Choose another grasp point.")
    return sorted(trials, key=lambda trial: -trial.static_usage)


def with_force(trial: Trial, force: float) -> Trial:
    return trial if force == trial.grip_force else replace(trial, grip_force=force)


def _draw_grasp(obj: GraspObject, fixed: Fixed, rng: np.random.Generator) -> Grasp:
    return (
        sample_grasp(obj, rng)
        if fixed.grasp_point is None
        else grasp_at(obj, np.array(fixed.grasp_point), rng)
    )
