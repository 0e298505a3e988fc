"""Turning an object to a goal orientation with the least grip force."""

from typing import Any

import numpy as np
from gymnasium import spaces

from poseit_sim.envs.base import DROP_REWARD, Observation, StepResult, clipped_action
from poseit_sim.envs.grasping import GraspingEnv
from poseit_sim.errors import DivergedError, InputError, require_within
from poseit_sim.rigs import arm
from poseit_sim.rigs.wrist import WRIST_LIMITS, Wrist

CONTROL_RATE = 10
_TOP_SPEED = np.radians(60)
_FORCE_STEP = np.sqrt(2)
_GOAL_TOLERANCE = np.radians(10)
_LEAST_GOAL_DISTANCE = np.radians(30)
_FULL_FORCE_PENALTY = 0.8
_FORCE_COST = 0.002


class HoldContinuousEnv(GraspingEnv):
    """`PoseIt-HoldContinuous-v0`: turn the wrist to a goal and survive the shake there with the least force.

    ## Actions

    `Box(-1, 1, (4,))`, at 10 Hz. The first three are the speeds of the wrist's joints, 1 being 60 degrees a
    second. The last multiplies the grip force by 2 ** (action / 2), within 5 to 80 N. Values outside the box
    are clipped. The wrist spans the 16 holding poses: from the reference pose, its joints turn by 0 to 90,
    -180 to 0 and -90 to 90 degrees.

    ## Observations

    | Key | Space | Meaning |
    |---|---|---|
    | `tactile` | (240, 320, 3) uint8 | The GelSight now |
    | `tactile_reference` | (240, 320, 3) uint8 | The GelSight before contact |
    | `rgb` | (224, 224, 3) uint8 | The front camera |
    | `wrench` | (6,) | N and N m, tared before contact, the mean over the step |
    | `grip_force` | (1,) | N, the sum of both jaws |
    | `gripper_width` | (1,) | m |
    | `wrist` | (3,) | Radians from the reference pose |
    | `wrist_velocity` | (3,) | Radians a second |
    | `to_goal` | (3,) | Radians that each joint has still to turn |

    `info` is as in `PoseIt-Hold-v0`, and all steps before the shake make its `pose` phase.

    ## Reward

    The effort is log(force / 5 N) / log(16), from 0 to 1. Each step earns the fall in the length of
    `to_goal`, divided by pi, less 0.002 times the effort. The shake adds 1 - 0.8 x effort for a pass and 0
    for a slip. A drop adds -1.

    ## Start

    As in `PoseIt-Hold-v0`, with the same `options`. The goal is drawn evenly over the wrist's range, at
    least 30 degrees away.

    ## End

    Once `to_goal` is shorter than 10 degrees the arm stops and shakes at the present force, and the episode
    terminates. So does a drop. It is truncated after `max_steps`, or with `info["diverged"]`.

    ## Arguments

    `max_steps` (80), and `objects`, `sensors`, the image sizes, `render_mode` and the rig's settings as in
    `PoseIt-Hold-v0`.
    """

    def __init__(self, *arguments: Any, max_steps: int = 80, **keywords: Any) -> None:
        require_within("max_steps", max_steps, 1, 100_000)
        super().__init__(*arguments, **keywords)
        if (rate := self._station.settings.cycle.stepping.rate) % CONTROL_RATE:
            raise InputError(
                f"stepping.rate must be a multiple of the {CONTROL_RATE} Hz control rate, not {rate}."
            )
        self.max_steps = max_steps
        self.action_space = spaces.Box(-1, 1, (4,))
        task = {name: spaces.Box(-4, 4, (3,)) for name in ("wrist", "wrist_velocity", "to_goal")}
        self.observation_space = spaces.Dict(self._readings.spaces() | task)

    def _draw_task(self) -> None:
        self._wrist = Wrist(self.cycle.time_step, 1 / CONTROL_RATE)
        self._goal: Any = np.zeros(3)
        while self._distance() < _LEAST_GOAL_DISTANCE:
            self._goal = self.np_random.uniform(*WRIST_LIMITS)
        self._steps = 0

    def step(self, action: Any) -> StepResult:
        command = clipped_action(action, 4, "three wrist speeds and a change of force")
        self._require_running()
        if not self.cycle.holding:
            return self._finish_step(DROP_REWARD, True)
        try:
            return self._advance(command)
        except DivergedError:
            return self._abandon()

    def _advance(self, command: np.ndarray) -> StepResult:
        cycle, distance = self.cycle, self._distance()
        least, most = arm.GRIP_FORCE_RANGE
        force = float(np.clip(cycle.hold.grip_force * _FORCE_STEP ** command[3], least, most))
        effort = np.log(force / least) / np.log(most / least)
        self._play(cycle.run("pose", self._wrist.turn(command[:3] * _TOP_SPEED), force))
        self._steps += 1
        reward = (distance - self._distance()) / np.pi - _FORCE_COST * effort
        if cycle.holding and self._distance() < _GOAL_TOLERANCE:
            self._play(cycle.run("pose", self._wrist.turn(np.zeros(3))))
            if cycle.holding:
                self._play(cycle.shake(self._wrist.joints))
                reward += (1 - _FULL_FORCE_PENALTY * effort) * (cycle.labels["shake"] == "pass")
        if not cycle.holding:
            return self._finish_step(reward + DROP_REWARD, True)
        shaken = "shake" in cycle.labels
        return self._finish_step(reward, shaken, not shaken and self._steps >= self.max_steps)

    def _distance(self) -> float:
        return float(np.linalg.norm(self._goal - self._wrist.angles))

    def _observe(self) -> Observation:
        wrist = self._wrist
        task = {"wrist": wrist.angles, "wrist_velocity": wrist.velocity, "to_goal": self._goal - wrist.angles}
        return super()._observe() | {name: value.astype(np.float32) for name, value in task.items()}
