"""The arm's wrist under velocity commands."""

import numpy as np

from poseit_sim.physics.trajectory import Trajectory
from poseit_sim.rigs import arm

# The least and the most radians that each joint turns from the reference pose.
WRIST_LIMITS = np.radians([[0, -180, -90], [90, 0, 90]])


class Wrist:
    """Starts at rest in the reference pose. Over each period its velocity ramps to the commanded one."""

    def __init__(self, time_step: float, period: float) -> None:
        self.angles = np.zeros(3)
        self.velocity = np.zeros(3)
        self._time_step = time_step
        self._period = period
        self._tool_twist = np.zeros((2, 3))

    @property
    def joints(self) -> np.ndarray:
        return _joints(self.angles)

    def turn(self, velocity: np.ndarray) -> Trajectory:
        """One period. The command is lowered where a joint could not otherwise stop within its limits."""
        period = self._period
        coasted = self.angles + self.velocity * period / 2
        velocity = np.clip(velocity, *(WRIST_LIMITS - coasted) / period)
        times = np.linspace(0, period, round(period / self._time_step) + 1)[:, None]
        angles = self.angles + self.velocity * times + (velocity - self.velocity) * times**2 / (2 * period)
        trajectory = arm.trajectory(_joints(angles), self._time_step, self._tool_twist)
        self.angles, self.velocity, self._tool_twist = angles[-1], velocity, trajectory.twists[-1]
        return trajectory


def _joints(angles: np.ndarray) -> np.ndarray:
    return arm.HOLDING_POSES[arm.REFERENCE_POSE] + np.concatenate([np.zeros_like(angles), angles], axis=-1)
