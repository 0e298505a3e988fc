"""The arm's motions in PoseIt's cycle, as joint angles at every time step."""

from dataclasses import dataclass

import numpy as np
from scipy.signal.windows import tukey

from poseit_sim.errors import require_within
from poseit_sim.physics.trajectory import minimum_jerk
from poseit_sim.rigs import arm

_ROLL_PERIOD = 1.5
_ROLLS = 2
_BURST_SECONDS = 2.0
_BURST_HERTZ = 2.5


@dataclass(frozen=True)
class Shake:
    """Two rolls about the tool's axis, then a burst along each of the world's axes: 9 s in all.

    Attributes:
        roll: Degrees to either side.
        acceleration: Peak of a burst in m/s2.
    """

    roll: float = 20.0
    acceleration: float = 3.0

    def __post_init__(self) -> None:
        # Beyond these the UR5e's joints would pass their top speed.
        require_within("shake.roll", self.roll, 0, 35, "degrees")
        require_within("shake.acceleration", self.acceleration, 0, 8, "m/s2")


@dataclass(frozen=True)
class Timing:
    """How fast one cycle runs.

    Attributes:
        pace: Factor on the length of every travel of the arm.
        pause: Seconds that the arm waits before each travel after the lift.
    """

    pace: float = 1.0
    pause: float = 1.4

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Timing":
        """Grasp plus pose then lasts about as long as in the release: 5 to 16 s, with a median of 9."""
        pace, pause = rng.lognormal([0, np.log(cls.pause)], [0.2, 0.7])
        return cls(float(np.clip(pace, 0.7, 1.5)), float(min(pause, 5.0)))


def still(joints: np.ndarray, seconds: float, time_step: float) -> np.ndarray:
    return np.tile(joints, (round(seconds / time_step) + 1, 1))


def vertical(start_height: float, end_height: float, seconds: float, time_step: float) -> np.ndarray:
    progress = minimum_jerk(round(seconds / time_step))
    return arm.pointing_down(start_height + (end_height - start_height) * progress)


def travel(start: np.ndarray, end: np.ndarray, pace: float, time_step: float) -> np.ndarray:
    """A straight line in joint space, which takes 1.5 s and a further second for each quarter turn."""
    seconds = pace * (1.5 + abs(end - start).max() / (np.pi / 2))
    return start + np.outer(minimum_jerk(round(seconds / time_step)), end - start)


def shake(joints: np.ndarray, settings: Shake, time_step: float) -> np.ndarray:
    roll = _faded_sine(_ROLLS * _ROLL_PERIOD, 1 / _ROLL_PERIOD, 0.25, time_step)
    burst = _faded_sine(_BURST_SECONDS, _BURST_HERTZ, 0.6, time_step)
    burst *= settings.acceleration * time_step**2 / abs(np.diff(burst, 2)).max()
    rolling = np.outer(roll, np.radians([0, 0, 0, 0, 0, settings.roll]))
    return joints + chain(rolling, *(np.outer(burst, rates) for rates in _joint_rates_per_metre(joints)))


def chain(*motions: np.ndarray) -> np.ndarray:
    """Join motions, each of which starts where the one before ends."""
    return np.concatenate([motions[0], *(motion[1:] for motion in motions[1:])])


def _faded_sine(seconds: float, hertz: float, faded_share: float, time_step: float) -> np.ndarray:
    samples = round(seconds / time_step) + 1
    return np.sin(2 * np.pi * hertz * np.linspace(0, seconds, samples)) * tukey(samples, faded_share)


def _joint_rates_per_metre(joints: np.ndarray) -> np.ndarray:
    """(3, 6) joint motions that move the tool along x, y and z.

    Wrist 1 undoes the pitch and the other wrist joints rest, which avoids the wrist's singularity.
    """
    modes = np.array([[1, 0, 0, 0, 0, 0], [0, 1, 0, -1, 0, 0], [0, 0, 1, -1, 0, 0]])
    nudge = 1e-6
    tool = arm.link_poses(np.vstack([joints, joints + nudge * modes]))["tool"][:, :3, 3]
    return np.linalg.solve((tool[1:] - tool[0]) / nudge, modes)
