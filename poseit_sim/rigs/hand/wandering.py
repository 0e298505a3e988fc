"""Where the operator takes the object and the wrist next."""

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.frames import inverse, limited, transform, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.rig import RATE, HandState
from poseit_sim.rigs.hand.settings import Posture

_SHIFT_SPREAD = 0.008
_WRIST_GAIN, _WRIST_SPEED = 0.05, np.radians(6) / RATE
_GOAL_SECONDS = (1.2, 2.5)
_RETREAT_STEPS = 12
_AXIS_SPREAD = 0.45


class Wandering:
    """Goals lie `Posture.turn` from the first pose, about a drifting axis through the grasp."""

    def __init__(self, first: HandState, posture: Posture, rng: np.random.Generator) -> None:
        self._first, self._posture, self._rng = first.palm_T_object, posture, rng
        thumb, *fingers = transform_points(inverse(first.links[shadow.PALM]), first.biotacs[:, :3, 3])
        self._pivot = (thumb + np.mean(fingers, axis=0)) / 2
        self._axis = np.zeros(3)
        self._choose()

    def goal(self, unsafe: bool = False) -> np.ndarray:
        """This step's `palm_T_object`. An unsafe grasp is taken back towards where it began."""
        self._steps_left -= 1
        if self._steps_left < 0:
            self._choose()
        elif unsafe and self._goal is not self._first:
            self._goal, self._steps_left, self._axis = self._first, _RETREAT_STEPS, -self._axis / 2
        return self._goal

    def with_wrist_moved(self, targets: np.ndarray) -> np.ndarray:
        moved = targets.copy()
        moved[shadow.WRIST] += limited(_WRIST_GAIN * (self._wrist - targets[shadow.WRIST]), _WRIST_SPEED)
        return moved

    def _choose(self) -> None:
        rng, posture = self._rng, self._posture
        self._axis = self._axis + rng.normal(0, _AXIS_SPREAD, 3)
        self._axis /= np.linalg.norm(self._axis)
        turn = Rotation.from_rotvec(self._axis * rng.uniform(*posture.turn), degrees=True)
        shifted = self._pivot + rng.normal(0, _SHIFT_SPREAD, 3)
        self._goal: np.ndarray = transform(shifted, turn) @ transform(-self._pivot) @ self._first
        self._wrist = np.radians([rng.uniform(*posture.wrist_flexion), rng.uniform(*posture.wrist_deviation)])
        self._steps_left: int = round(rng.uniform(*_GOAL_SECONDS) * RATE)
