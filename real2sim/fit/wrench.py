"""What a resting wrench tells: the sensor's noise, the gripper's mass and the holding poses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from poseit_sim.corpus import Episode, Stream
from poseit_sim.models.gripper import Gripper
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.rigs import arm
from poseit_sim.rigs.cycle import GRIPPER_MASS_LIMITS, IDLE_SECONDS
from poseit_sim.sensors.wrench import WrenchSensor
from real2sim.fit.findings import Finding, measured

TIME_STEP = 1 / WrenchSensor.rate
Z = np.array([0.0, 0.0, 1.0])

_SMOOTHED_SAMPLES = 5
_RESTING_SAMPLES = 25
# Newtons that a tilt of about 3 degrees gives. A lift changes only Fz.
_LEVEL_FORCE = 0.7
# PoseIt's sensor wanders by about as much, so a turn counts as begun at this share of its force.
_LEVEL_SHARE = 0.25
# Degrees. Gravity this near the tool's axis tells nothing of the roll.
_ON_AXIS = 3.0


@dataclass(frozen=True, eq=False)
class Turn:
    """One cycle's wrench from the grip to the shake.

    Attributes:
        force: (N, 3), smoothed.
        lifted: (6,) at rest before the turn.
        posed: (6,) at the end.
        unrest: Newtons by which the force still changed at the end.
    """

    episode: Episode
    times: np.ndarray
    force: np.ndarray
    lifted: np.ndarray
    posed: np.ndarray
    unrest: float

    @property
    def pose(self) -> int:
        return self.episode.meta["pose"]


def read_turn(episode: Episode) -> Turn | None:
    """The turn is found in the wrench, since the release's `pose` stamp is loose by about 2 s."""
    if episode.meta.get("pose") not in arm.HOLDING_POSES or "grip_time" not in episode.meta:
        return None
    held = episode["wrench"].between(episode.meta["grip_time"], np.inf)
    if len(held) < 2 * _RESTING_SAMPLES or not np.isfinite(wrench := held[:].astype(float)).all():
        return None
    force = smoothed(wrench[:, :3])
    tilting = np.linalg.norm(force.clip(None, (np.inf, np.inf, 0)), axis=1)
    if not len(level := np.flatnonzero(tilting < max(_LEVEL_FORCE, _LEVEL_SHARE * tilting[-1]))):
        return None
    before, posed = wrench[-2 * _RESTING_SAMPLES :].reshape(2, -1, 6).mean(axis=1)
    lifted = np.median(wrench[: level[-1] + 1], axis=0)
    return Turn(episode, held.times, force, lifted, posed, float(np.linalg.norm((posed - before)[:3])))


def smoothed(force: np.ndarray) -> np.ndarray:
    return uniform_filter1d(force, _SMOOTHED_SAMPLES, axis=0)


def simulated_force(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the empty gripper's untared and smoothed force, along a motion sampled at `TIME_STEP`."""
    force = -(arm.trajectory(joints, TIME_STEP).excitation @ arm.GRIPPER_LOAD_MATRIX)[:, :3]
    return np.arange(len(force)) * TIME_STEP, smoothed(force)


def idle_noise(wrench: Stream) -> np.ndarray:
    """(6,) standard deviations over the first second, before the jaws close."""
    idle = wrench[wrench.times < wrench.times.min(initial=np.inf) + IDLE_SECONDS]
    return idle.std(axis=0, ddof=1) if len(idle) > 1 else np.full(6, np.nan)


def fit_noise(episodes: Sequence[Episode]) -> Finding:
    spreads = [each for episode in episodes if np.isfinite(each := idle_noise(episode["wrench"])).all()]
    if not spreads:
        return Finding("wrench_noise", None, "no wrench has an idle first second")
    return measured("wrench_noise", np.median(spreads, axis=0), (0, 10), f"{len(spreads)} idle seconds")


def fit_gripper(turns: Sequence[Turn]) -> Gripper | None:
    gripper = Gripper.fitted(*_resting(turns)) if turns else None
    return gripper if gripper and gripper.weight > 0 else None


def gripper_mass(gripper: Gripper) -> Finding:
    kilograms = gripper.weight / -GRAVITY[2]
    return measured("cycle.gripper_mass", kilograms, GRIPPER_MASS_LIMITS, "gravity in the tilted poses")


def fit_poses(turns: Sequence[Turn], gripper: Gripper) -> Finding:
    offsets, counts = np.array(arm.WRIST_OFFSETS, float), {}
    for pose in list(arm.HOLDING_POSES)[1:]:
        own = sorted((turn for turn in turns if turn.pose == pose), key=lambda turn: turn.unrest)
        counts[pose] = len(own)
        if own:
            # A stamp in whole seconds can cut an episode off before the arm has come to rest.
            down = gripper.object_load(*_resting(own[: (len(own) + 1) // 2])).down
            offsets[pose - 1] = offsets_for(np.median(down, axis=0), offsets[pose - 1])
    basis = f"gravity in the wrench, {min(filter(None, counts.values()), default=0)} or more episodes a pose"
    if unseen := [str(pose) for pose, count in counts.items() if not count]:
        basis += f"; our own estimates for the poses with none: {', '.join(unseen)}"
    return Finding("cycle.wrist_offsets", (offsets.round(1) + 0).tolist(), basis)


def offsets_for(down: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Wrist offsets, within the arm's limits, that put gravity along `down` in the tool's frame.

    Gravity says nothing of the turn about the vertical, so the joint that tilts `like` is kept if it can be.
    """
    tilt = np.degrees(np.arctan2(np.hypot(*down[:2]), down[2]))
    most = arm.WRIST_OFFSET_LIMITS[1][0]
    offsets = np.array([0, -tilt, 0] if like[1] or tilt > most + _ON_AXIS else [min(tilt, most), 0, 0])
    if min(tilt, 180 - tilt) < _ON_AXIS:
        return np.r_[offsets[:2], like[2]]
    unrolled = down_at(offsets[None])[0]
    return np.r_[offsets[:2], np.angle(complex(*unrolled[:2]) / complex(*down[:2]), deg=True)]


def down_at(offsets: np.ndarray) -> np.ndarray:
    """(N, 3) the direction of gravity in the tool's frame, for (N, 3) wrist offsets."""
    return -arm.link_poses(arm.holding_joints(offsets))["tool"][:, 2, :3]


def _resting(turns: Sequence[Turn]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([turn.lifted for turn in turns]), np.array([turn.posed for turn in turns])
