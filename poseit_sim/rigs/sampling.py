"""Drawing trials: the object, its physical parameters, the grasp and the force."""

from dataclasses import dataclass, replace

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.objects import Grasp, GraspObject, ObjectSet, grasp_at, sample_grasp
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.rigs import arm
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.elastic_layer import ElasticLayer

LIGHT_FORCES = (5.0, 15.0, 40.0)
MASS_RANGE = (0.001, 20.0)
FRICTION_RANGE = (0.01, 3.0)
_CANDIDATES = 12


def require_grip_force(force: float) -> None:
    require_within("grip_force", force, *arm.GRIP_FORCE_RANGE, "N")


@dataclass(frozen=True)
class Sampling:
    """How trials vary.

    Attributes:
        friction_scale: Factor on the nominal friction of each object's material.
        friction_scatter: Standard deviation of the logarithm of the friction from trial to trial.
        mass_scatter: The same for the mass.
        unstable_share: The share of grasps that are sought among those which slip at the lightest force that
            bears the object's weight. The others are taken as they come.
    """

    friction_scale: float = 0.5
    friction_scatter: float = 0.15
    mass_scatter: float = 0.05
    unstable_share: float = 0.85

    def __post_init__(self) -> None:
        require_within("sampling.friction_scale", self.friction_scale, 0.1, 2)
        require_within("sampling.friction_scatter", self.friction_scatter, 0, 1)
        require_within("sampling.mass_scatter", self.mass_scatter, 0, 1)
        require_within("sampling.unstable_share", self.unstable_share, 0, 1)


@dataclass(frozen=True)
class Fixed:
    """The parts of a trial that are given instead of drawn. `grasp_point` is in metres, in the object's frame."""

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


def draw_trial(
    objects: ObjectSet, sampling: Sampling, layer: ElasticLayer, fixed: Fixed, rng: np.random.Generator
) -> Trial:
    """Unless it is fixed, the force is the lightest of the paper's that bears the object's weight."""
    obj = objects.draw(rng) if fixed.object is None else objects.get(fixed.object)
    scatter = rng.lognormal(0, [sampling.mass_scatter, sampling.friction_scatter]).tolist()
    mass = fixed.mass or obj.mass * scatter[0]
    friction = fixed.friction or obj.friction * sampling.friction_scale * scatter[1]
    needed = -GRAVITY[2] * mass / friction
    force = next((force for force in LIGHT_FORCES if force > needed), arm.GRIP_FORCE_RANGE[1])
    seek_unstable = rng.random() < sampling.unstable_share and fixed.grasp_point is None
    candidates = []
    for _ in range(_CANDIDATES):
        trial = Trial(obj, _draw_grasp(obj, fixed, rng), force, mass, friction, layer)
        if trial.pinch is not None:
            candidates.append(trial)
            if not seek_unstable or trial.static_usage > 1:
                break
    if not candidates:
        raise InputError(f"The pads find no surface of {obj.name} to press on. Choose another grasp point.")
    trial = max(candidates, key=lambda candidate: candidate.static_usage)
    return trial if fixed.grip_force is None else replace(trial, grip_force=float(fixed.grip_force))


def _draw_grasp(obj: GraspObject, fixed: Fixed, rng: np.random.Generator) -> Grasp:
    return (
        sample_grasp(obj, rng)
        if fixed.grasp_point is None
        else grasp_at(obj, np.array(fixed.grasp_point), rng)
    )
