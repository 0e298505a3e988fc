"""The small joint motion that rolls an object on the fingertips, by weighted least squares.

Everything is in the palm's frame. The unknowns are the 24 joints' steps, then the object's shift and turn.
"""

import numpy as np

from poseit_sim.frames import cross
from poseit_sim.rigs.hand import shadow

_JOINTS = len(shadow.LINKS)
_LIMIT_MARGIN = np.radians(7)
# Metres of slip that one unit of error is worth.
_JOINT_WEIGHT, _LIMIT_WEIGHT, _SHIFT_WEIGHT, _TURN_WEIGHT = 0.002, 0.1, 0.04, 0.008
_WEIGHTS = np.repeat([_JOINT_WEIGHT, _SHIFT_WEIGHT, _TURN_WEIGHT], [_JOINTS, 3, 3]) ** 2
_PASSES = 3
_IDENTITY = np.eye(3)


class Steering:
    """Collects wishes for one control step.

    Args:
        links: (24, 4, 4) the pose of each joint's child.
        pivot: (3,) the point about which the object's turn is taken.
    """

    def __init__(self, links: np.ndarray, pivot: np.ndarray) -> None:
        self._axes = (links[:, :3, :3] @ shadow.AXES[:, :, None])[..., 0]
        self._origins, self._pivot = links[:, :3, 3], pivot
        self._rows: list[np.ndarray] = []
        self._wanted: list[np.ndarray] = []

    def roll(self, links: np.ndarray, points: np.ndarray, motions: np.ndarray, weights: np.ndarray) -> None:
        """Have (N, 3) points of links move against the object by `motions` and no more."""
        self._rows.append(
            (weights[:, None, None] * self._against_object(links, points)).reshape(-1, _JOINTS + 6)
        )
        self._wanted.append((weights[:, None] * motions).ravel())

    def part(
        self, links: np.ndarray, points: np.ndarray, normals: np.ndarray, gains: np.ndarray, weight: float
    ) -> None:
        """Have points of links gain (N,) metres on the object along its normals, and slide as they like."""
        self._rows.append(weight * (normals[:, None] @ self._against_object(links, points))[:, 0])
        self._wanted.append(weight * gains)

    def solve(self, joints: np.ndarray, steps: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """(24,) radians to add to `joints`.

        The wished-for (24,) `steps`, and (2, 3) shift and turn of the object, give way to the contacts. A
        joint is braked as it nears a limit.
        """
        rows, wanted = np.concatenate(self._rows), np.concatenate(self._wanted)
        normal, right = (
            rows.T @ rows + np.diag(_WEIGHTS),
            rows.T @ wanted + _WEIGHTS * np.append(steps, motion),
        )
        brakes = np.zeros(len(_WEIGHTS))
        for _ in range(_PASSES):
            found = np.linalg.solve(normal + np.diag(brakes), right)[:_JOINTS]
            room = np.where(found > 0, shadow.HIGH - joints, joints - shadow.LOW)
            needed = (_LIMIT_WEIGHT * np.maximum(1 - room / _LIMIT_MARGIN, 0) ** 2) ** 2 * (found != 0)
            if (needed <= brakes[:_JOINTS]).all():
                break
            brakes[:_JOINTS] = np.maximum(brakes[:_JOINTS], needed)
        return found

    def _against_object(self, links: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(N, 3, unknowns): how points of links move, less how the object moves there."""
        rows = np.empty((len(links), _JOINTS + 6, 3))
        rows[:, :_JOINTS] = cross(self._axes, points[:, None] - self._origins) * shadow.MOVES[links, :, None]
        rows[:, _JOINTS:-3] = -_IDENTITY
        rows[:, -3:] = cross((points - self._pivot)[:, None], _IDENTITY)
        return rows.swapaxes(1, 2)
