"""What happened over a stretch of time, before any sensor has read it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from poseit_sim.physics.inertia import twist_shift
from poseit_sim.physics.trajectory import Trajectory
from poseit_sim.rigs import arm

_TORQUE_TO_SENSOR = twist_shift(-arm.tool_T_sensor[:3, 3])


@dataclass(frozen=True, eq=False)
class Trace:
    """One row for each of N time steps.

    Attributes:
        joints: (N, 6) radians.
        tool_T_object: (N, 4, 4).
        width: (N,) metres between the pads' resting faces.
        in_jaws: (N,) whether the jaws hold the object or are closing on it.
        grip_force: (N,) newtons with which the jaws press on the object; 0 unless they hold it.
        load: (N, 6) wrench that carries the gripper and the object, about the tool's origin.
        gel_load: (N, 3) shear along the pad's x and y, and twist, that the object applies to the gel.
    """

    joints: np.ndarray
    tool_T_object: np.ndarray
    width: np.ndarray
    in_jaws: np.ndarray
    grip_force: np.ndarray
    load: np.ndarray
    gel_load: np.ndarray

    @classmethod
    def empty_handed(cls, trajectory: Trajectory, gripper_mass: float) -> "Trace":
        """The arm's part of a trace, to which the object's is then written."""
        steps = len(trajectory)
        return cls(
            joints=trajectory.joints[:-1],
            tool_T_object=np.empty((steps, 4, 4)),
            width=np.zeros(steps),
            in_jaws=np.zeros(steps, bool),
            grip_force=np.zeros(steps),
            load=trajectory.excitation @ (arm.GRIPPER_LOAD_MATRIX * (gripper_mass / arm.GRIPPER_MASS)),
            gel_load=np.zeros((steps, 3)),
        )

    @classmethod
    def join(cls, traces: Sequence["Trace"]) -> "Trace":
        return cls(
            *(np.concatenate([getattr(trace, field.name) for trace in traces]) for field in fields(cls))
        )

    def __len__(self) -> int:
        return len(self.joints)

    def wrench(self, steps: np.ndarray | slice) -> np.ndarray:
        """What the gripper applies to the wrench sensor, in the sensor's frame, untared."""
        return -self.load[steps] @ _TORQUE_TO_SENSOR
