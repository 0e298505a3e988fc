"""Active pose selection."""

import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from poseit_sim.envs.base import DROP_REWARD, Observation, StepResult
from poseit_sim.envs.grasping import GraspingEnv
from poseit_sim.errors import DivergedError, InputError, require_within
from poseit_sim.rigs import arm

POSES = len(arm.HOLDING_POSES)
COMMIT = POSES

# An object that lies on a finger hardly ever slips. Were such poses worth as much as the others, one of them
# would be the right choice in nearly every episode, whatever the sensors read.
_MOST_USEFUL = (1 - 0.5 * abs(arm.UP_IN_POSES[:, 0])).astype(np.float32)


class HoldEnv(GraspingEnv):
    """`PoseIt-Hold-v0`: choose the most useful holding pose in which the object survives a shake.

    ## Actions

    `Discrete(17)`. Action k, from 0 to 15, moves to pose k + 1 and waits there for a second. The object
    may slip or fall on the way. Action 16 commits: the arm shakes in its present pose. With no moves left,
    every action commits.

    ## Observations

    | Key | Space | Meaning |
    |---|---|---|
    | `tactile` | (240, 320, 3) uint8 | The GelSight now |
    | `tactile_reference` | (240, 320, 3) uint8 | The GelSight before contact |
    | `rgb` | (224, 224, 3) uint8 | The front camera |
    | `wrench` | (6,) | N and N m, tared before contact, the mean of the last 0.5 s |
    | `grip_force` | (1,) | N, the sum of both jaws |
    | `gripper_width` | (1,) | m |
    | `pose` | `Discrete(16)` | The action that leads to the present pose |
    | `usefulness` | (16,) | The reward, from 0 to 1, for a pass in each pose |
    | `moves_left` | (1,) | The share of `max_moves` that remains |

    `info` holds `labels` (the phases so far; all moves make one `pose` phase), and the simulator's `object`,
    `mass`, `friction` and `grasp_point`.

    ## Reward

    A move costs `move_cost`. The shake gives the pose's usefulness for a pass and 0 for a slip. A drop, in a
    move or in the shake, gives -1.

    ## Start

    `reset` draws an object, its mass and friction, a gel and a grasp. The force is 0.6 to 1.6 times what the
    load would need on a typical surface, within 5 to 80 N. Each pose's usefulness is drawn evenly from 0 to
    1, or to as little as 0.5 where the object would lie on a finger. The arm then grasps and lifts to pose 1.

    `options` can fix `object`, `grasp_point` (metres in the mesh's frame), `grip_force`, `mass` and
    `friction`. A grasp that fails to lift is drawn again, unless one of the last four is fixed: then
    `info["labels"]` reports the drop, and the first step ends the episode. How the object rests, and so the
    closing axis through a fixed `grasp_point`, is still drawn from the seed.

    ## End

    The episode terminates after the shake or a drop. If the physics diverges it is truncated, with no
    reward and `info["diverged"]`.

    ## Arguments

    - `objects`: set names (`poseit`, `ycb`, `procedural`), catalogue names and mesh paths.
    - `sensors`: any of `tactile`, `rgb` and `wrench`. One that is left out is neither observed nor computed.
    - `tactile_size`, `camera_size`: (height, width).
    - `max_moves` (4) and `move_cost` (0.02).
    - `render_mode`: `rgb_array` or `human`.
    - The other fields of `poseit_sim.rigs.station.RigSettings`, such as `mesh_unit` and `gel`. Nested
      ones may be dicts, as in `sampling={"friction_scale": 1}`.
    """

    def __init__(self, *arguments: Any, max_moves: int = 4, move_cost: float = 0.02, **keywords: Any) -> None:
        require_within("max_moves", max_moves, 1, 1000)
        require_within("move_cost", move_cost, 0, 1)
        super().__init__(*arguments, **keywords)
        self.max_moves = operator.index(max_moves)
        self.move_cost = move_cost
        self.action_space = spaces.Discrete(POSES + 1)
        task = {
            "pose": spaces.Discrete(POSES),
            "usefulness": spaces.Box(0, 1, (POSES,)),
            "moves_left": spaces.Box(0, 1, (1,)),
        }
        self.observation_space = spaces.Dict(self._readings.spaces() | task)

    def _draw_task(self) -> None:
        self._usefulness = self.np_random.random(POSES, np.float32) * _MOST_USEFUL
        self._moves = 0

    def step(self, action: Any) -> StepResult:
        index = np.asarray(action)
        if index.dtype.kind not in "iu" or index.shape or not 0 <= index <= COMMIT:
            raise InputError(
                "The action must be a whole number: 0 to 15 move to poses 1 to 16, and 16 commits. "
                f"Got {action!r}."
            )
        self._require_running()
        cycle = self.cycle
        if not cycle.holding:
            return self._finish_step(DROP_REWARD, True)
        commits = bool(index == COMMIT) or self._moves >= self.max_moves
        try:
            self._play(cycle.shake() if commits else cycle.move_to(int(index) + 1))
        except DivergedError:
            return self._abandon()
        self._moves += not commits
        if not cycle.holding:
            return self._finish_step(DROP_REWARD, True)
        if commits:
            return self._finish_step(
                self._usefulness[cycle.pose - 1] * (cycle.labels["shake"] == "pass"), True
            )
        return self._finish_step(-self.move_cost, False)

    def _observe(self) -> Observation:
        return super()._observe() | {
            "pose": np.int64(self.cycle.pose - 1),
            "usefulness": self._usefulness.copy(),
            "moves_left": np.array([1 - self._moves / self.max_moves], np.float32),
        }
