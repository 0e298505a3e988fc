"""Where the operator takes the object and the wrist next."""

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.frames import angle_between, inverse, limited, transform, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.rig import RATE, HandState
from poseit_sim.rigs.hand.settings import Posture

_SHIFT_SPREAD = 0.008
_WRIST_GAIN, _WRIST_SPEED = 0.05, np.radians(6) / RATE
_GOAL_SECONDS = (1.2, 2.5)
_RETREAT_STEPS = 12
_AXIS_SPREAD = np.radians(14)
_LEAST_PROGRESS, _PATIENCE_STEPS = np.radians(2), 12


class Wandering:
    """Goals lie `Posture.turn` from the first pose, about axes through the grasp.

    Each axis is drawn around the turn that has been reached, so the goals drift to where the fingers can go.

    Attributes:
        goal: The present `palm_T_object` to work towards.
    """

    def __init__(self, first: HandState, posture: Posture, rng: np.random.Generator) -> None:
        self._first, self._posture, self._rng = first.palm_T_object, posture, rng
        thumb, *fingers = transform_points(inverse(first.links[shadow.PALM]), first.biotacs[:, :3, 3])
        self._pivot = (thumb + np.mean(fingers, axis=0)) / 2
        self._choose(self._first)

    def advance(self, palm_T_object: np.ndarray, unsafe: bool) -> None:
        """Move on when time is up or the turn stalls. An unsafe grasp is first taken back a little."""
        self._steps_left -= 1
        stalled = False
        if self._steps_left % _PATIENCE_STEPS == 0:
            stalled = (
                self._checked is not None and angle_between(palm_T_object, self._checked) < _LEAST_PROGRESS
            )
            self._checked = palm_T_object
        if self._steps_left <= 0 or stalled:
            self._choose(palm_T_object)
        elif unsafe and self.goal is not self._first:
            self.goal, self._steps_left = self._first, _RETREAT_STEPS

    def with_wrist_moved(self, targets: np.ndarray) -> np.ndarray:
        moved = targets.copy()
        moved[shadow.WRIST] += limited(_WRIST_GAIN * (self._wrist - targets[shadow.WRIST]), _WRIST_SPEED)
        return moved

    def _choose(self, palm_T_object: np.ndarray) -> None:
        rng, posture = self._rng, self._posture
        reached = Rotation.from_matrix(palm_T_object[:3, :3] @ self._first[:3, :3].T).as_rotvec()
        axis = reached + rng.normal(0, _AXIS_SPREAD, 3)
        turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(*posture.turn), degrees=True)
        shifted = self._pivot + rng.normal(0, _SHIFT_SPREAD, 3)
        self.goal: np.ndarray = transform(shifted, turn) @ transform(-self._pivot) @ self._first
        self._wrist = np.radians([rng.uniform(*posture.wrist_flexion), rng.uniform(*posture.wrist_deviation)])
        self._steps_left: int = round(rng.uniform(*_GOAL_SECONDS) * RATE)
        self._checked: np.ndarray | None = None
