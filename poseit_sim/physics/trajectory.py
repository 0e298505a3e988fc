"""A sampled motion of an arm, with what the tool feels along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from poseit_sim.frames import inverse
from poseit_sim.physics.inertia import GRAVITY, excitation

_SKEW_PART = (np.eye(9)[:, (7, 2, 3)] - np.eye(9)[:, (5, 6, 1)]) / 2


def minimum_jerk(steps: int) -> np.ndarray:
    """(steps + 1,) progress from 0 to 1 from rest to rest. Its top speed is 1.875 times the mean."""
    time = np.linspace(0, 1, steps + 1)
    return time**3 * (10 - 15 * time + 6 * time**2)


def small_rotation_vector(rotation: np.ndarray) -> np.ndarray:
    """(..., 3) for (..., 3, 3) rotations of a few degrees at most."""
    return rotation.reshape(*rotation.shape[:-2], 9) @ _SKEW_PART


@dataclass(frozen=True, eq=False)
class Trajectory:
    """N time steps: step k leads from sample k to sample k + 1.

    Velocities are differences between samples, as in PyBullet's integrator, so a body that is pushed by
    exactly its rigid load stays on the tool.

    Attributes:
        time_step: Seconds.
        joints: (N + 1, joints) radians.
        world_T_tool: (N + 1, 4, 4).
        initial_twist: (2, 3) linear and angular velocity of the tool before the first step, in world axes.
    """

    time_step: float
    joints: np.ndarray
    world_T_tool: np.ndarray
    initial_twist: np.ndarray

    def __len__(self) -> int:
        return len(self.joints) - 1

    @cached_property
    def tool_T_world(self) -> np.ndarray:
        return inverse(self.world_T_tool)

    @cached_property
    def twists(self) -> np.ndarray:
        """(N + 1, 2, 3) linear and angular velocity of the tool on reaching each sample, in world axes."""
        linear = np.diff(self.world_T_tool[:, :3, 3], axis=0)
        angular = small_rotation_vector(self.world_T_tool[1:, :3, :3] @ self.tool_T_world[:-1, :3, :3])
        return np.concatenate(
            [self.initial_twist[None], np.stack([linear, angular], axis=1) / self.time_step]
        )

    @cached_property
    def excitation(self) -> np.ndarray:
        """(N, 15), in the tool frame: see `inertia.excitation`."""
        axes = self.world_T_tool[:-1, :3, :3]
        rates = np.diff(self.twists, axis=0) / self.time_step
        rates[:, 0] -= GRAVITY
        rates = rates @ axes
        spin = ((self.twists[1:, 1:] + self.twists[:-1, 1:]) / 2 @ axes)[:, 0]
        return excitation(rates[:, 0], spin, rates[:, 1])

    @cached_property
    def drift(self) -> np.ndarray:
        """(N, 6) twist relative to the tool, in its frame, that each step gives a free, resting body."""
        relative = -self.twists[1:]
        relative[:, 0] += GRAVITY * self.time_step
        return (relative @ self.world_T_tool[:-1, :3, :3]).reshape(-1, 6)
