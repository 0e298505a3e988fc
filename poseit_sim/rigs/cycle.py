"""PoseIt's cycle: grasp, pose, shake and retract, each labelled from the object's motion in the gripper."""

import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.frames import transform_points
from poseit_sim.physics.trajectory import Trajectory
from poseit_sim.physics.world import World
from poseit_sim.rigs import arm, motions
from poseit_sim.rigs.hold import Hold, Stepping
from poseit_sim.rigs.motions import Shake, Timing
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial

PHASES = ("grasp", "pose", "shake", "retract")
IDLE_SECONDS = 1.0
GRIP_TIME = 1.6
GRIP_TIME_LIMITS = (GRIP_TIME, 10)
GRIPPER_MASS_LIMITS = (0.1, 10)

# The jaws wait, approach, squeeze and settle; the lift starts at the last of these times.
_CLOSING_TIMES = (IDLE_SECONDS, 1.3, GRIP_TIME, 1.8)
_LIFT_SECONDS = 1.6
_SETTLE_SECONDS = 0.6
_POSE_WAIT_SECONDS = 1.0
_LOWER_SECONDS = 3.0
_RELEASE_SECONDS = 3.0
# An object that has slipped meets the rack early. The arm stops this far past that touch.
_MAX_PUSH = 0.01
_SEVERITY = ("pass", "slip", "drop")


@dataclass(frozen=True)
class CycleSettings:
    """What is the same in every cycle.

    Attributes:
        visible_slip: A phase is labelled `slip` once a point of the object has moved this many metres
            relative to the gripper.
        grip_time: Seconds from the start until the jaws have closed.
        gripper_mass: Kilograms of all that hangs from the wrench sensor but the object.
        wrist_offsets: For each holding pose, the degrees that wrist 1, 2 and 3 turn from pose 1.
    """

    visible_slip: float = 0.008
    grip_time: float = GRIP_TIME
    gripper_mass: float = arm.GRIPPER_MASS
    wrist_offsets: tuple[tuple[float, float, float], ...] = arm.WRIST_OFFSETS
    shake: Shake = field(default_factory=Shake)
    stepping: Stepping = field(default_factory=Stepping)

    def __post_init__(self) -> None:
        require_within("visible_slip", self.visible_slip, 0.0001, 0.1, "m")
        require_within("grip_time", self.grip_time, *GRIP_TIME_LIMITS, "s")
        require_within("gripper_mass", self.gripper_mass, *GRIPPER_MASS_LIMITS, "kg")
        if len(self.wrist_offsets) != len(arm.WRIST_OFFSETS) or any(self.wrist_offsets[0]):
            raise InputError("wrist_offsets needs a row for each of the 16 poses. The first is [0, 0, 0].")
        for pose, offsets in enumerate(self.wrist_offsets, start=1):
            for joint, (offset, low, high) in enumerate(zip(offsets, *arm.WRIST_OFFSET_LIMITS, strict=True)):
                require_within(
                    f"The offset of wrist {joint + 1} in pose {pose}", offset, low, high, "degrees"
                )

    @cached_property
    def holding_poses(self) -> dict[int, tuple[float, ...]]:
        """Joint angles by pose number."""
        return dict(enumerate(map(tuple, arm.holding_joints(self.wrist_offsets).tolist()), start=1))

    def make_world(self) -> World:
        return World(arm.ROBOT, 1 / self.stepping.rate)


class Cycle:
    """One trial on the rig. Each phase returns its trace and adds to `labels`."""

    def __init__(self, trial: Trial, world: World, settings: CycleSettings, timing: Timing) -> None:
        self.trial = trial
        self.hold = Hold(trial, world, settings.stepping.skip_rigid, settings.gripper_mass)
        self.labels: dict[str, str] = {}
        self.pose = arm.REFERENCE_POSE
        self.time_step = world.time_step
        self._settings = settings
        self._timing = timing
        self._phase_start = trial.tool_T_object

    @property
    def holding(self) -> bool:
        return self.hold.pinch is not None

    def branch(self) -> "Cycle":
        """An independent continuation from the present state."""
        twin = copy.copy(self)
        twin.hold, twin.labels = self.hold.branch(), dict(self.labels)
        return twin

    def grasp(self) -> Trace:
        """Wait, close the jaws and lift to the reference pose."""
        pace, time_step = self._timing.pace, self.time_step
        closing = self._close()
        lift = motions.vertical(self.trial.grasp_height, arm.HOLDING_HEIGHT, _LIFT_SECONDS * pace, time_step)
        joints = motions.chain(lift, motions.still(lift[-1], _SETTLE_SECONDS * pace, time_step))
        return Trace.join([closing, self.run("grasp", arm.trajectory(joints, time_step))])

    def move_to(self, pose: int, phase: str = "pose") -> Trace:
        """Go to a holding pose and wait there. Several moves make one `pose` phase."""
        poses, start, self.pose = self._settings.holding_poses, self.pose, pose
        return self.run(phase, _move(poses[start], poses[pose], self._timing, self.time_step))

    def shake(self, joints: np.ndarray | None = None) -> Trace:
        """Shake about the present holding pose, or about other joint angles."""
        centre = self._settings.holding_poses[self.pose] if joints is None else joints
        return self.run("shake", _shake(tuple(centre), self._settings.shake, self.time_step))

    def retract(self) -> Trace:
        """Return to the reference pose, lower the object to where it was taken from, and let go."""
        back = self.move_to(arm.REFERENCE_POSE, "retract")
        height = self.trial.grasp_height
        if self.holding:
            lowest = transform_points(self.hold.tool_T_object, self.trial.object.hull)[:, 2].max()
            height = min(max(height, arm.RACK.high[2] + lowest - _MAX_PUSH), arm.HOLDING_HEIGHT)
        timing, time_step = self._timing, self.time_step
        lower = motions.vertical(arm.HOLDING_HEIGHT, height, _LOWER_SECONDS * timing.pace, time_step)
        joints = motions.chain(motions.still(lower[0], _POSE_WAIT_SECONDS + timing.pause, time_step), lower)
        down = self.run("retract", arm.trajectory(joints, time_step))
        self.hold.release()
        waiting = motions.still(joints[-1], _RELEASE_SECONDS, time_step)
        return Trace.join([back, down, self.hold.follow(arm.trajectory(waiting, time_step))])

    def run(self, phase: str, trajectory: Trajectory, grip_force: float | None = None) -> Trace:
        """Follow a trajectory as a part of `phase`, at a new grip force if one is given."""
        present, steps_before = self.holding, self.hold.steps_simulated
        if phase not in self.labels:
            self._phase_start = self.hold.tool_T_object
            self.hold.forget_contacts()
        if grip_force is not None:
            self.hold.squeeze(grip_force)
        trace = self.hold.follow(trajectory)
        if not present:
            self.labels.setdefault(phase, "not_present")
            return trace
        label = "pass" if self.holding else "drop"
        if self.holding and self.hold.steps_simulated > steps_before:
            moved = largest_movement(self.trial.object.hull, self._phase_start, trace.tool_T_object)
            label = "slip" if moved > self._settings.visible_slip else "pass"
        self.labels[phase] = max(label, self.labels.get(phase, "pass"), key=_SEVERITY.index)
        return trace

    def _close(self) -> Trace:
        trial, time_step = self.trial, self.time_step
        joints = arm.pointing_down(np.array([trial.grasp_height]))[0]
        closing = np.add(_CLOSING_TIMES, self._settings.grip_time - GRIP_TIME)
        waiting = arm.trajectory(motions.still(joints, closing[-1], time_step), time_step)
        trace = Trace.empty_handed(waiting, self._settings.gripper_mass)
        times = np.arange(len(trace)) * time_step
        closed = self.hold.width
        trace.tool_T_object[:] = trial.tool_T_object
        trace.width[:] = np.interp(times, closing[:3], [trial.grasp.opening, trial.grasp.width, closed])
        trace.in_jaws[times > closing[0]] = True
        trace.grip_force[times >= closing[2]] = trial.grip_force
        return trace


def seconds_from_grip_to_shake(joints: np.ndarray, timing: Timing) -> float:
    """For the holding pose with these joint angles."""
    lift = _CLOSING_TIMES[-1] - GRIP_TIME + (_LIFT_SECONDS + _SETTLE_SECONDS) * timing.pace
    travel = motions.travel_seconds(arm.HOLDING_POSES[arm.REFERENCE_POSE], joints, timing.pace)
    return lift + timing.pause + travel + _POSE_WAIT_SECONDS


def largest_movement(points: np.ndarray, start: np.ndarray, poses: np.ndarray) -> float:
    """Metres that the farthest-moving of (N, 3) points gets from where the pose `start` puts it."""
    change = (poses[::-2] - start)[:, :3]
    moved = change.reshape(-1, 4) @ np.vstack([points.T, np.ones(len(points))])
    return float(np.sqrt(np.square(moved).reshape(len(change), 3, -1).sum(axis=1).max()))


@lru_cache(maxsize=len(arm.HOLDING_POSES) ** 2)
def _move(start: tuple[float, ...], end: tuple[float, ...], timing: Timing, time_step: float) -> Trajectory:
    first, last = np.array(start), np.array(end)
    joints = motions.chain(
        motions.still(first, timing.pause, time_step),
        motions.travel(first, last, timing.pace, time_step),
        motions.still(last, _POSE_WAIT_SECONDS, time_step),
    )
    return arm.trajectory(joints, time_step)


@lru_cache(maxsize=2 * len(arm.HOLDING_POSES))
def _shake(joints: tuple[float, ...], settings: Shake, time_step: float) -> Trajectory:
    return arm.trajectory(motions.shake(np.array(joints), settings, time_step), time_step)
