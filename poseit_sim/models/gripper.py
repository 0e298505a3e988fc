"""Takes the gripper's own weight out of the wrench, using nothing but the wrench.

A wrench is tared with the empty gripper pointing down. With ``down`` the direction of gravity in the sensor's
frame, and z the tool's axis, a resting reading is therefore

    force = gripper's weight * (down - z) + object's weight * down
    torque = gripper's moment x (down - z) + object's moment x down

where a moment is a weight times its centre. After the lift, ``down`` is z and only the object shows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

_Z = np.array([0.0, 0.0, 1.0])
# Newtons by which a tilt must lower Fz to be told from noise.
_LEAST_TILT = 1.0
# N m. An object that turned in the jaws between the two readings leaves more than this.
_TORQUE_SCATTER = 0.005


class ObjectLoad(NamedTuple):
    """Gravity's direction (N, 3), and the object's torque (N, 3) about the pads, in the sensor's frame."""

    down: np.ndarray
    torque: np.ndarray


@dataclass(frozen=True)
class Gripper:
    """Its weight in newtons, its moment (3,) in N m, and the metres along z at which objects hang."""

    weight: float
    moment: np.ndarray
    reach: float

    @classmethod
    def fitted(cls, lifted: np.ndarray, posed: np.ndarray) -> "Gripper | None":
        """From resting wrenches (N, 6) after the lift and in the pose. None if no pose is tilted."""
        tilted = lifted[:, 2] - posed[:, 2] > _LEAST_TILT
        if not tilted.any():
            return None
        lifted, posed = lifted[tilted], posed[tilted]
        carried, force = lifted[:, 2], posed[:, :3]
        weight = float(np.median((np.square(force).sum(axis=1) - carried**2) / (2 * (carried - force[:, 2]))))

        def unexplained(values: np.ndarray) -> np.ndarray:
            down, torque = cls(weight, values[:3], values[3]).object_load(lifted, posed)
            return (torque - unturned_torque(lifted, down)).ravel()

        values = least_squares(unexplained, np.zeros(4), loss="soft_l1", f_scale=_TORQUE_SCATTER).x
        return cls(weight, values[:3], float(values[3]))

    def object_load(self, lifted: np.ndarray, posed: np.ndarray) -> ObjectLoad:
        down = posed[:, :3] + self.weight * _Z
        down /= np.linalg.norm(down, axis=1, keepdims=True) + 1e-9
        at_pads = np.cross(self.reach * _Z, lifted[:, 2:3] * down)
        return ObjectLoad(down, posed[:, 3:] - np.cross(self.moment, down - _Z) - at_pads)


def unturned_torque(lifted: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The torque of an object that hangs level with the pads, and has not moved since the lift."""
    return np.cross(np.cross(_Z, lifted[:, 3:]), down)
