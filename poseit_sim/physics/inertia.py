"""Newton-Euler for a body that moves rigidly with a frame."""

from dataclasses import dataclass

import numpy as np

GRAVITY = np.array([0.0, 0.0, -9.81])

_NO_SHIFT = np.eye(6)
_LEVI_CIVITA = -np.cross(np.eye(3)[:, None], np.eye(3)[None]).swapaxes(1, 2)


def cross_matrix(vector: np.ndarray) -> np.ndarray:
    x, y, z = vector.tolist()
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def twist_shift(point: np.ndarray) -> np.ndarray:
    """The 6x6 matrix that refers a twist (linear, angular) at the origin to `point`.

    Its transpose refers a wrench (force, torque) at `point` to the origin.
    """
    shift, (x, y, z) = _NO_SHIFT.copy(), point.tolist()
    shift[0, 4], shift[0, 5], shift[1, 3], shift[1, 5], shift[2, 3], shift[2, 4] = z, -y, -z, x, y, -x
    return shift


def excitation(specific_force: np.ndarray, spin: np.ndarray, spin_rate: np.ndarray) -> np.ndarray:
    """The (N, 15) terms of a frame's motion in which the load on any body fixed to it is linear.

    Args:
        specific_force: (N, 3) acceleration of the origin less gravity, in the frame.
        spin: (N, 3) angular velocity in the frame.
        spin_rate: (N, 3) angular acceleration in the frame.
    """
    return np.hstack([specific_force, spin_rate, (spin[:, :, None] * spin[:, None]).reshape(-1, 9)])


@dataclass(frozen=True, eq=False)
class Inertia:
    """Mass in kg, with the principal moments in kg m2 along the axes of the body's own frame."""

    mass: float
    moments: np.ndarray

    def load_matrix(self, frame_T_body: np.ndarray) -> np.ndarray:
        """(15, 6): `excitation` times this is the wrench that carries the body, about the frame's origin."""
        axes, centre = frame_T_body[:3, :3], frame_T_body[:3, 3]
        lever = cross_matrix(centre)
        about_origin = (axes * self.moments) @ axes.T - self.mass * lever @ lever
        identity = np.eye(3)
        centripetal = identity[:, :, None] * centre - centre[:, None, None] * identity
        matrix = np.empty((6, 15))
        matrix[:3] = self.mass * np.hstack([identity, -lever, centripetal.reshape(3, 9)])
        matrix[3:] = np.hstack([self.mass * lever, about_origin, (_LEVI_CIVITA @ about_origin).reshape(3, 9)])
        return matrix.T
