"""One grasp to be tried: the object, where and how hard it is held, and its physical parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from poseit_sim.frames import transform, transform_points
from poseit_sim.objects import Grasp, GraspObject
from poseit_sim.physics.inertia import GRAVITY, Inertia
from poseit_sim.physics.world import HULL_MARGIN, Box
from poseit_sim.rigs import arm
from poseit_sim.rigs.pinch import Pinch, close_jaws
from poseit_sim.sensors.elastic_layer import ElasticLayer


@dataclass(frozen=True, eq=False)
class Trial:
    """The body frame lies at the object's centre of mass, along its principal axes.

    Attributes:
        grip_force: Newtons, the sum of both jaws'.
        mass: Kilograms.
        friction: Coefficient of a pad against the object: sliding starts at friction x grip force.
        layer: The gel on each pad.
    """

    object: GraspObject
    grasp: Grasp
    grip_force: float
    mass: float
    friction: float
    layer: ElasticLayer

    @cached_property
    def pinch(self) -> Pinch | None:
        """The jaws closed on the resting object, or None if they miss it."""
        mesh, grasp = self.object.mesh, self.grasp
        return close_jaws(self.layer, mesh, grasp.tool_T_object, grasp.width, self.grip_force, self.friction)

    @cached_property
    def tool_T_object(self) -> np.ndarray:
        return transform((self.pinch.shift if self.pinch else 0, 0, 0)) @ self.grasp.tool_T_object

    @cached_property
    def grasp_height(self) -> float:
        """Metres of the tool above the table, with the object standing on the rack."""
        return arm.RACK.high[2] + float(transform_points(self.tool_T_object, self.object.hull)[:, 2].max())

    @cached_property
    def world_T_object(self) -> np.ndarray:
        return (
            arm.link_poses(arm.pointing_down(np.array([self.grasp_height])))["tool"][0] @ self.tool_T_object
        )

    @cached_property
    def inertia(self) -> Inertia:
        return Inertia(self.mass, self.mass * self.object.principal[0])

    @cached_property
    def object_T_body(self) -> np.ndarray:
        return self.object.principal[1]

    @cached_property
    def rack(self) -> Box:
        """The rack as PyBullet has it: just touching the resting object's convex parts."""
        lowest = min(
            transform_points(self.world_T_object, part)[:, 2].min() for part in self.object.convex_parts
        )
        return Box(arm.RACK.low, (*arm.RACK.high[:2], lowest - HULL_MARGIN))

    @cached_property
    def static_usage(self) -> float:
        """The share of the limit surface that the object's weight takes at the reference pose."""
        if self.pinch is None:
            return np.inf
        lift = self.mass * GRAVITY
        centre = transform_points(self.tool_T_object, self.object.centre_of_mass)
        return float(np.linalg.norm(self.pinch.surface.usage(np.concatenate([lift, np.cross(centre, lift)]))))

    @property
    def truth(self) -> dict[str, Any]:
        """What only the simulator knows, as JSON values."""
        assert self.pinch is not None
        return {
            "mass": self.mass,
            "friction": self.friction,
            "material": self.object.material,
            "grasp_point": self.grasp.point.tolist(),
            "patch_radius": self.pinch.gel_patch.radius,
            "patch_area": float(self.pinch.gel_patch.area),
            "static_usage": self.static_usage,
        }
