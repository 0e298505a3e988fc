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
_LONGEST_DELAY = 3.6
# A harder shake or a faster pace would take the UR5e's joints past their top speed.
SHAKE_LIMITS = {"roll": (0, 35), "acceleration": (0, 8)}
PACING_LIMITS = {"pace": (0.7, 3), "pace_scatter": (0, 1), "pause": (0.05, 10), "pause_scatter": (0, 1.5)}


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
        require_within("shake.roll", self.roll, *SHAKE_LIMITS["roll"], "degrees")
        require_within("shake.acceleration", self.acceleration, *SHAKE_LIMITS["acceleration"], "m/s2")


@dataclass(frozen=True)
class Timing:
    """How fast one cycle runs.

    Attributes:
        pace: Factor on the length of every travel of the arm.
        pause: Seconds that the arm waits before each travel after the lift.
    """

    pace: float = 1.0
    pause: float = 1.4


@dataclass(frozen=True)
class Pacing:
    """The medians of `Timing`, and the standard deviations of their logarithms.

    By default grasp plus pose lasts about as long as in the release: 5 to 16 s, with a median of 9.
    """

    pace: float = Timing.pace
    pace_scatter: float = 0.2
    pause: float = Timing.pause
    pause_scatter: float = 0.7

    def __post_init__(self) -> None:
        for name, limits in PACING_LIMITS.items():
            require_within(f"pacing.{name}", getattr(self, name), *limits)

    def draw(self, rng: np.random.Generator) -> Timing:
        pace, pause = rng.lognormal(np.log([self.pace, self.pause]), [self.pace_scatter, self.pause_scatter])
        pace = np.clip(pace, PACING_LIMITS["pace"][0], 1.5 * self.pace)
        return Timing(float(pace), float(min(pause, self.pause + _LONGEST_DELAY)))


def still(joints: np.ndarray, seconds: float, time_step: float) -> np.ndarray:
    return np.tile(joints, (round(seconds / time_step) + 1, 1))


def vertical(start_height: float, end_height: float, seconds: float, time_step: float) -> np.ndarray:
    progress = minimum_jerk(round(seconds / time_step))
    return arm.pointing_down(start_height + (end_height - start_height) * progress)


def travel(start: np.ndarray, end: np.ndarray, pace: float, time_step: float) -> np.ndarray:
    """A straight line in joint space."""
    return start + np.outer(minimum_jerk(round(travel_seconds(start, end, pace) / time_step)), end - start)


def travel_seconds(start: np.ndarray, end: np.ndarray, pace: float) -> float:
    """At pace 1, 1.5 s and a further second for each quarter turn."""
    return pace * (1.5 + abs(end - start).max() / (np.pi / 2))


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
