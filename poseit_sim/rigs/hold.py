"""An object in the moving jaws: stepped in PyBullet where it slips, carried rigidly elsewhere."""

import copy
import math
from dataclasses import dataclass

import numpy as np

from poseit_sim.errors import DivergedError, require_within
from poseit_sim.frames import transform, transform_points
from poseit_sim.physics.inertia import cross_matrix, twist_shift
from poseit_sim.physics.trajectory import Trajectory, small_rotation_vector
from poseit_sim.physics.world import World
from poseit_sim.rigs import arm
from poseit_sim.rigs.pinch import Pinch, close_jaws
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial

# The patches are found again once the object has slid this far, counting a turn at the pad's rim.
_REPRESS_DISTANCE = 0.0007
_PAD_RIM = 0.01
_CALM_STEPS = 3
_GRAZE = 1e-5
_MAX_SPEED = 10.0
_MAX_LAG = 0.03
_RESTING_SPEED = 0.002
_JAW_SPEED = 0.2


@dataclass(frozen=True)
class Stepping:
    """How the dynamics are integrated.

    Attributes:
        rate: Steps a second.
        skip_rigid: Whether to skip PyBullet while the grasp can bear its load.
    """

    rate: int = 120
    skip_rigid: bool = True

    def __post_init__(self) -> None:
        require_within("stepping.rate", self.rate, 100, 2000, "Hz")


class Hold:
    """The state of one grasp. No array is changed in place, so a shallow copy is a branch."""

    def __init__(self, trial: Trial, world: World, skip_rigid: bool, gripper_mass: float) -> None:
        if trial.pinch is None:
            raise DivergedError(f"At {trial.grip_force:g} N, {trial.object.name} sinks through the gel.")
        self.trial = trial
        self.grip_force = trial.grip_force
        self.pinch: Pinch | None = trial.pinch
        self.width = trial.pinch.width
        self.watch_fall = True
        self.steps_simulated = 0
        self._world = world
        self._skip_rigid = skip_rigid
        self._gripper_mass = gripper_mass
        self._body_T_object = np.linalg.inv(trial.object_T_body)
        self._tool_T_body = trial.tool_T_object @ trial.object_T_body
        self._world_T_body = trial.world_T_object @ trial.object_T_body
        self._twist: np.ndarray | None = None
        self._lag = np.zeros(6)
        self._slid = 0.0
        self._idle_width = 0.0
        self._calm = _CALM_STEPS
        self._prop: np.ndarray | None = None
        self._ignored: tuple[str, ...] | None = None
        self._token = object()
        self._placed = False

    def branch(self) -> "Hold":
        twin = copy.copy(self)
        twin._world, twin._token = self._world.spare, object()
        return twin

    @property
    def _built(self) -> bool:
        return self._world.occupant is self._token

    @property
    def tool_T_object(self) -> np.ndarray:
        return self._tool_T_body @ self._body_T_object

    def forget_contacts(self) -> None:
        """Rebuild the world at the next step, so that what follows depends on this object's state alone."""
        self._token = object()

    def squeeze(self, force: float) -> None:
        """Change the grip force, in newtons."""
        if self.pinch and force != self.grip_force:
            self.grip_force = force
            self._press_again()

    def release(self) -> None:
        """Open the jaws."""
        self._idle_width = self.trial.grasp.opening
        if self.pinch:
            self._lose()

    def follow(self, trajectory: Trajectory) -> Trace:
        trace = Trace.empty_handed(trajectory, self._gripper_mass)
        step = 0
        while step < len(trajectory):
            calm = self._calm >= _CALM_STEPS
            if self.pinch is None and (calm or not self.watch_fall):
                self._leave_behind(trajectory, step, trace)
                break
            if self.pinch and calm and self._skip_rigid:
                step = self._carry(self.pinch, trajectory, step, trace)
            if step < len(trajectory):
                self._simulate(trajectory, step, trace)
                step += 1
        trace.tool_T_object[:] = (trace.tool_T_object.reshape(-1, 4) @ self._body_T_object).reshape(-1, 4, 4)
        return trace

    def _carry(self, pinch: Pinch, trajectory: Trajectory, start: int, trace: Trace) -> int:
        """Move the object with the tool up to the first step at which it would slip or meet the rack.

        An object that has pivoted until it leans on the gripper's body is held by that contact too.
        """
        loads = trajectory.excitation[start:] @ self.trial.inertia.load_matrix(self._tool_T_body)
        on_pads = loads
        if self._prop is not None:
            on_pads = loads - pinch.surface.propping(loads, self._prop)[:, None] * self._prop
        ending = np.square(pinch.surface.usage(on_pads)).sum(axis=1) > 1
        ending |= self._below_rack(trajectory.world_T_tool[start + 1 :])
        count = int(ending.argmax()) if ending.any() else len(loads)
        if count:
            self._record(trace, slice(start, start + count), on_pads[:count], loads[:count])
            self._world_T_body = trajectory.world_T_tool[start + count] @ self._tool_T_body
            self._twist, self._lag, self._placed = None, np.zeros(6), False
        self._calm = _CALM_STEPS if count == len(loads) else 0
        return start + count

    def _below_rack(self, world_T_tool: np.ndarray) -> np.ndarray | bool:
        hull = transform_points(self.tool_T_object, self.trial.object.hull)
        clearance = world_T_tool[:, 2, 3] - (arm.RACK.high[2] - _GRAZE)
        if clearance.min() ** 2 > np.square(hull).sum(axis=1).max():
            return False
        return (hull @ world_T_tool[:, 2, :3].T).min(axis=0) < -clearance

    def _leave_behind(self, trajectory: Trajectory, start: int, trace: Trace) -> None:
        trace.tool_T_object[start:] = trajectory.tool_T_world[start:-1] @ self._world_T_body
        widths = self._idle_jaws(_JAW_SPEED * trajectory.time_step * np.arange(len(trajectory) - start + 1))
        trace.width[start:], self.width = widths[:-1], float(widths[-1])

    def _idle_jaws(self, travel: np.ndarray | float) -> np.ndarray:
        return self.width + np.clip(self._idle_width - self.width, -travel, travel)

    def _lose(self) -> None:
        self.pinch, self._calm = None, 0

    def _record(self, trace: Trace, steps: int | slice, on_pads: np.ndarray, load: np.ndarray) -> None:
        trace.tool_T_object[steps] = self._tool_T_body
        trace.width[steps] = self.width
        if self.pinch:
            trace.in_jaws[steps] = True
            trace.grip_force[steps] = self.grip_force
            trace.load[steps] += load
            trace.gel_load[steps] = self.pinch.surface.first_pad_load(on_pads)

    def _simulate(self, trajectory: Trajectory, step: int, trace: Trace) -> None:
        twist = self._enter_world(trajectory, step)
        time_step, world, pinch, before = trajectory.time_step, self._world, self.pinch, self._tool_T_body
        wrench, slip = np.zeros(6), None
        if pinch:
            surface = pinch.surface
            world_T_tool = trajectory.world_T_tool[step]
            axes = world_T_tool[:3, :3]
            at_origin = twist_shift(-before[:3, 3]) @ (twist @ axes).ravel() + trajectory.drift[step]
            # The lag is what other contacts and the integrator have added to the law's own motion. Feeding it
            # back lets the pads answer those contacts, and leaves no creep.
            free = surface.twist_to_centre @ at_origin + self._lag / time_step
            wrench, slip = surface.resist(self.trial.inertia, before, free, time_step)
            wrench = wrench @ surface.twist_to_centre
            force, torque = (wrench.reshape(2, 3) @ axes.T).tolist()
            world.push_body(force, torque, world_T_tool[:3, 3].tolist())
        self._record(trace, step, wrench, wrench)
        self._world_T_body, self._twist = world.step(self._joint_positions(trajectory, step + 1))
        self._tool_T_body = trajectory.tool_T_world[step + 1] @ self._world_T_body
        self.steps_simulated += 1
        touched, from_robot = world.contacts()
        if pinch is None:
            self.width = float(self._idle_jaws(_JAW_SPEED * time_step))
            resting = from_robot is None and abs(self._twist).max() < _RESTING_SPEED
            self._calm = self._calm + 1 if resting or self._world_T_body[2, 3] < arm.TABLE.low[2] else 0
            return
        self._prop = None
        if from_robot is not None:
            self._prop = (from_robot @ axes).ravel() @ twist_shift(trajectory.tool_T_world[step, :3, 3])
            trace.load[step] += self._prop
        self._calm = self._calm + 1 if slip is None and touched <= {"gripper"} else 0
        self._account_for_slip(pinch, before, None if slip is None else slip * time_step)

    def _account_for_slip(self, pinch: Pinch, before: np.ndarray, slip: np.ndarray | None) -> None:
        assert self._twist is not None
        after, centre = self._tool_T_body, pinch.surface.centre
        turn = after[:3, :3] @ before[:3, :3].T
        moved = np.concatenate(
            [turn @ (centre - before[:3, 3]) + after[:3, 3] - centre, small_rotation_vector(turn)]
        )
        self._lag = self._lag + (moved if slip is None else moved - slip)
        if not (
            math.hypot(*self._twist[0].tolist()) < _MAX_SPEED
            and math.hypot(*self._lag[:3].tolist()) < _MAX_LAG
        ):
            raise DivergedError(f"The physics diverged while holding {self.trial.object.name}.")
        if slip is not None:
            self._slid += math.hypot(*slip[:3].tolist()) + _PAD_RIM * math.hypot(*slip[3:].tolist())
            if self._slid > _REPRESS_DISTANCE:
                self._press_again()

    def _press_again(self) -> None:
        trial = self.trial
        self._slid = 0.0
        self.pinch = close_jaws(
            trial.layer, trial.object.mesh, self.tool_T_object, self.width, self.grip_force, trial.friction
        )
        if self.pinch is None:
            self._lose()
        else:
            self.width = self.pinch.width
            self._tool_T_body = transform((self.pinch.shift, 0, 0)) @ self._tool_T_body
            self._lag = self._lag * (0, 1, 1, 1, 1, 1)
            if self._built and self._placed:
                self._world.shift_body(
                    self._world_T_body[:3, :3] @ self._tool_T_body[0, :3] * self.pinch.shift
                )

    def _joint_positions(self, trajectory: Trajectory, sample: int) -> list[float]:
        return [*trajectory.joints[sample].tolist(), self.width / 2, self.width / 2]

    def _enter_world(self, trajectory: Trajectory, step: int) -> np.ndarray:
        """Bring PyBullet up to date with what was done outside it. Returns the body's twist."""
        world = self._world
        if self._twist is None:
            linear, angular = trajectory.twists[step]
            lever = trajectory.world_T_tool[step, :3, :3] @ self._tool_T_body[:3, 3]
            self._twist = np.array([linear + cross_matrix(angular) @ lever, angular])
        if not self._built:
            world.build([arm.TABLE, self.trial.rack], self.trial.inertia, self.trial.object.principal_parts)
        if not (self._built and self._placed):
            world.place_robot(self._joint_positions(trajectory, step))
            world.place_body(trajectory.world_T_tool[step] @ self._tool_T_body, self._twist)
        if not self._built:
            # Coarse convex parts may reach into the gripper's body where the fine mesh clears it.
            if self._ignored is None:
                self._ignored = (*arm.FINGERS, *(["gripper"] if world.overlaps("gripper") else []))
            world.ignore(self._ignored)
        world.occupant, self._placed = self._token, True
        return self._twist
