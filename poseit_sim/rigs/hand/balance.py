"""How hard each fingertip must press so that friction carries an object."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from poseit_sim.frames import cross
from poseit_sim.rigs.hand import shadow

PATCH_RADIUS = 0.003
# A digit presses with at most a gentle force plus some times the weight, and never beyond its strength.
_GENTLE_FORCE, _WEIGHTS_PRESSED, _STRENGTH = 7.0, 5.0, 22.0
# Forces are planned as if there were only this share of the friction.
_FRICTION_USED = 0.6
_LEAST_FORCES = np.array([2.0, 0.6, 0.6, 0.6, 0.6])
_LEVER = 0.03
_EFFORT_WEIGHT = 0.015
_TOLERATED_IMBALANCE = 0.3
_TURNS = np.linspace(0, 2 * np.pi, 6, endpoint=False)
# The edges of a contact's cone, as shares of its friction along two tangents and about its normal.
_EDGES = np.vstack([np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]), (0, 0, 1), (0, 0, -1)])
_ANY_DIRECTION = np.array([0.8, 0.48, 0.36])


@dataclass(frozen=True, eq=False)
class Load:
    """An object's (3,) weight in newtons and (3,) centre of mass, and the skin's friction against it."""

    weight: np.ndarray
    centre: np.ndarray
    friction: float

    def share(self, digits: np.ndarray, points: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, float]:
        """The least pressing forces, by non-negative least squares over the edges of the friction cones.

        Args:
            digits: (N,) which digits touch.
            points: (N, 3) where.
            normals: (N, 3) the object's outward normals there.

        Returns:
            (N,) newtons along the normals, and the strain, which passes 1 where the grasp is unsafe.
        """
        middle = points.mean(axis=0)
        along = cross(normals, _ANY_DIRECTION)
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
        edges = _EDGES * self.friction * _FRICTION_USED
        forces = edges[:, :2] @ np.stack([along, cross(normals, along)], axis=1) - normals[:, None]
        torques = cross((points - middle)[:, None], forces) + edges[:, 2:] * PATCH_RADIUS * normals[:, None]
        wrenches = np.concatenate([forces, torques / _LEVER], axis=2)
        least = _LEAST_FORCES[digits]
        gravity = np.concatenate([self.weight, cross(self.centre - middle, self.weight) / _LEVER])
        unbalanced = gravity + least @ wrenches.mean(axis=1)
        columns = wrenches.reshape(-1, 6).T
        effort = _EFFORT_WEIGHT * np.eye(len(digits)).repeat(len(_EDGES), axis=1)
        extra, _ = nnls(np.vstack([columns, effort]), np.concatenate([-unbalanced, 0 * least]), maxiter=1000)
        pressing = least + extra.reshape(len(digits), -1).sum(axis=1)
        imbalance = np.linalg.norm(columns @ extra + unbalanced) / _TOLERATED_IMBALANCE
        most = min(_GENTLE_FORCE + _WEIGHTS_PRESSED * float(np.linalg.norm(self.weight)), _STRENGTH)
        strain = max(pressing.max() / most, imbalance, float(shadow.THUMB not in digits))
        return pressing * min(most / pressing.max(), 1), float(strain)
