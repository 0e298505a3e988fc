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
_RETREAT_STEPS, _NEAR_FIRST = 12, np.radians(8)
_CANDIDATES, _STRIDE_DEGREES = 24, 29
_FAR_SHARE = 0.6
_LEAST_PROGRESS, _PATIENCE_STEPS = np.radians(2), 12


class Wandering:
    """Goals lie `Posture.turn` from the first pose, about axes through the grasp.

    Each is about one stride from the pose that has been reached, so that the object keeps moving. After one
    that the fingers could not follow far, the next is about an axis that went well before.

    Attributes:
        goal: The present `palm_T_object` to work towards.
    """

    goal: np.ndarray
    _steps_left: int
    _checked: np.ndarray | None

    def __init__(self, first: HandState, posture: Posture, rng: np.random.Generator) -> None:
        self._first, self._posture, self._rng = first.palm_T_object, posture, rng
        thumb, *fingers = transform_points(inverse(first.links[shadow.PALM]), first.biotacs[:, :3, 3])
        self._pivot = (thumb + np.mean(fingers, axis=0)) / 2
        self._good_axes: list[np.ndarray] = []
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
        elif (
            unsafe
            and self.goal is not self._first
            and angle_between(palm_T_object, self._first) > _NEAR_FIRST
        ):
            self.goal, self._steps_left = self._first, _RETREAT_STEPS

    def with_wrist_moved(self, targets: np.ndarray) -> np.ndarray:
        moved = targets.copy()
        moved[shadow.WRIST] += limited(_WRIST_GAIN * (self._wrist - targets[shadow.WRIST]), _WRIST_SPEED)
        return moved

    def _choose(self, palm_T_object: np.ndarray) -> None:
        rng, posture = self._rng, self._posture
        turn = Rotation.from_rotvec(self._next_axis(palm_T_object) * rng.uniform(*posture.turn), degrees=True)
        shifted = self._pivot + rng.normal(0, _SHIFT_SPREAD, 3)
        self.goal = transform(shifted, turn) @ transform(-self._pivot) @ self._first
        self._wrist = np.radians([rng.uniform(*posture.wrist_flexion), rng.uniform(*posture.wrist_deviation)])
        self._steps_left = round(rng.uniform(*_GOAL_SECONDS) * RATE)
        self._checked = None

    def _next_axis(self, palm_T_object: np.ndarray) -> np.ndarray:
        reached = Rotation.from_matrix(palm_T_object[:3, :3] @ self._first[:3, :3].T).as_rotvec(degrees=True)
        if np.linalg.norm(reached) > _FAR_SHARE * np.mean(self._posture.turn):
            self._good_axes.append(reached / np.linalg.norm(reached))
        elif self._good_axes:
            return self._good_axes.pop(self._rng.integers(len(self._good_axes)))
        axes = self._rng.normal(size=(_CANDIDATES, 3))
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        strides = np.linalg.norm(axes * np.mean(self._posture.turn) - reached, axis=1)
        return axes[np.abs(strides - _STRIDE_DEGREES).argmin()]
