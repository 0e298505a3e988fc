"""Where the operator takes the object and the wrist next."""

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.rig import RATE
from poseit_sim.rigs.hand.settings import Posture

_TURN_SPEEDS = np.radians([20, 40]) / RATE
_SHIFT_SPEED = 0.015 / RATE
_SHIFT_SPREAD = 0.008
_WRIST_SPEED = np.radians(6) / RATE
_GOAL_SECONDS = (1.2, 2.5)
_RETREAT_STEPS = 12
_AXIS_SPREAD = 0.8
_SMOOTHING = 0.3


class Wandering:
    """Goals lie `Posture.turn` from the first orientation, about an axis that drifts from goal to goal.

    Args:
        palm_T_object: The first pose.
        middle: (3,) the first middle of the grasp, in the palm's frame.
        joints: (24,) the first joint angles.
    """

    def __init__(
        self,
        palm_T_object: np.ndarray,
        middle: np.ndarray,
        joints: np.ndarray,
        posture: Posture,
        rng: np.random.Generator,
    ) -> None:
        self._first, self._first_middle = palm_T_object[:3, :3], middle
        self._posture, self._rng = posture, rng
        self._axis, self._motion = np.zeros(3), np.zeros((2, 3))
        self._steps_left = 0

    def step(self, palm_T_object: np.ndarray, middle: np.ndarray, unsafe: bool) -> np.ndarray:
        """(2, 3) the object's next shift and turn. An unsafe grasp is taken back towards where it began."""
        self._steps_left -= 1
        if self._steps_left < 0:
            self._choose_goal()
        elif unsafe and self._goal is not self._first:
            self._goal, self._goal_middle, self._steps_left = self._first, self._first_middle, _RETREAT_STEPS
            self._axis = -self._axis / 2
        turn = Rotation.from_matrix(self._goal @ palm_T_object[:3, :3].T).as_rotvec()
        motion = [_limited((self._goal_middle - middle) / 20, _SHIFT_SPEED), _limited(turn / 5, self._speed)]
        self._motion += _SMOOTHING * (motion - self._motion)
        return self._motion

    def wrist_step(self, joints: np.ndarray) -> np.ndarray:
        return _limited((self._wrist - joints[shadow.WRIST]) / 20, _WRIST_SPEED)

    def _choose_goal(self) -> None:
        rng, posture = self._rng, self._posture
        self._axis = self._axis + _AXIS_SPREAD * rng.normal(size=3) / np.sqrt(3)
        self._axis /= np.linalg.norm(self._axis)
        self._goal = (
            Rotation.from_rotvec(self._axis * rng.uniform(*posture.turn), True).as_matrix() @ self._first
        )
        self._goal_middle = self._first_middle + rng.normal(0, _SHIFT_SPREAD, 3)
        self._wrist = np.radians(rng.uniform(*np.transpose([posture.wrist_flexion, posture.wrist_deviation])))
        self._speed, self._steps_left = rng.uniform(*_TURN_SPEEDS), round(rng.uniform(*_GOAL_SECONDS) * RATE)


def _limited(vector: np.ndarray, longest: float) -> np.ndarray:
    return vector * longest / max(np.linalg.norm(vector), longest)
