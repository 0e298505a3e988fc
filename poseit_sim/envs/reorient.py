"""Turning an object to a goal pose with the Shadow hand's fingers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from poseit_sim.corpus.in_hand import REGION_SIZE
from poseit_sim.envs.base import (
    DROP_REWARD,
    PICTURE_HEIGHT,
    Observation,
    RigEnv,
    StepResult,
    clipped_action,
)
from poseit_sim.envs.hand_readings import SENSORS, HandReadings, pose_reading, pose_space
from poseit_sim.errors import DivergedError, InputError, chosen, require_within
from poseit_sim.frames import angle_between, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.handling import hand_over, is_gripped
from poseit_sim.rigs.hand.operator import Operator
from poseit_sim.rigs.hand.rig import RATE, HandRig
from poseit_sim.rigs.hand.scene import HandCamera
from poseit_sim.rigs.hand.settings import SCENARIOS, HandSettings
from poseit_sim.rigs.hand.station import HandStation
from poseit_sim.rigs.hand.wandering import Wandering
from poseit_sim.rigs.sampling import Fixed
from poseit_sim.validation import settings_from

_OPTIONS = ("object", "scenario", "mass", "friction")
_MAX_DRAWS = 10
_ANGLE_TOLERANCE, _PLACE_TOLERANCE = np.radians(10), 0.02
_METRES_A_RADIAN = 0.1
_SUCCESS_REWARD = 1.0
_FALLING_STEPS = 6
_MIDDLE = ((shadow.HIGH + shadow.LOW) / 2)[shadow.MOVING]
_HALF_RANGE = ((shadow.HIGH - shadow.LOW) / 2)[shadow.MOVING]


class ReorientEnv(RigEnv):
    """`ObjectInHand-Reorient-v0`: bring an object to a goal pose in the hand, without dropping it.

    ## Actions

    `Box(-1, 1, (19,))`, at 30 Hz: the target of each moving joint, from its lower limit to its upper. The
    order is FFJ2-4, LFJ2-5, MFJ2-4, RFJ2-4, THJ2-5, WRJ1-2. Targets move at up to 2 radians a second, and
    values outside the box are clipped. `observation["targets"]` as the action keeps the present grasp.

    ## Observations

    | Key | Sensor | Space | Meaning |
    |---|---|---|---|
    | `joints`, `targets` | | (19,) | On the action's scale |
    | `goal_pose` | | (7,) | The object's goal in the palm's frame, xyz + xyzw with w >= 0 |
    | `object_pose` | `pose` | (7,) | Its true pose, likewise |
    | `electrodes` | `tactile` | (95,) | Tared counts, 19 a digit, from the thumb to the little finger |
    | `pressure` | `tactile` | (5,) | Tared counts |
    | `rgb` | `rgb` | (224, 224, 3) uint8 | Half a metre square about the fingertips |
    | `depth` | `depth` | (224, 224, 1) uint8 | 2 mm a level, 128 at the fingertips, 0 for a hole |
    | `mask` | `depth` | (224, 224, 1) uint8 | 255 where the object shows |

    `info` has `object`, `scenario`, `mass`, `friction`, `angle_error` (radians), `position_error` (metres,
    at the centre of mass), `dropped` and `is_success`.

    ## Reward

    Each step earns the fall in `angle_error` + `position_error` / 0.1 m, since two BioTacs last held the
    object. A step without that grip earns nothing, so a drop costs only its -1, however the object tumbles.
    Reaching the goal adds 1. Poses are in the palm's frame, so the wrist alone earns nothing.

    ## Start

    The fingertips have just taken the object. The goal is 30 to 50 degrees away (`posture.turn`), about any
    axis through the grasp. `options` may fix `object`, `scenario`, `mass` (kg) and `friction`.

    ## End

    The episode terminates within 10 degrees and 2 cm of the goal with two BioTacs on the object, or once
    nothing has touched it for 0.2 s. It is truncated after `max_steps`, or with `info["diverged"]`.

    ## Arguments

    - `objects`: ObjectInHand's seven by default; set names, catalogue names and mesh paths.
    - `sensors`: any of `tactile`, `rgb`, `depth` and `pose`.
    - `camera_size`: (height, width). `max_steps` (300). `render_mode`: `rgb_array` or `human`.
    - The other fields of `poseit_sim.rigs.hand.settings.HandSettings`. Nested ones may be dicts.
    """

    metadata: dict[str, Any] = RigEnv.metadata | {"render_fps": RATE}

    def __init__(
        self,
        sensors: str | Iterable[str] = SENSORS,
        camera_size: tuple[int, int] = REGION_SIZE,
        max_steps: int = 300,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(render_mode)
        require_within("max_steps", max_steps, 1, 100_000)
        self.max_steps = max_steps
        self._station = HandStation(settings_from(HandSettings, settings))
        self._readings = HandReadings(self._station, sensors, camera_size)
        self._rig: HandRig | None = None
        self.action_space = spaces.Box(-1, 1, (len(shadow.MOVING),))
        own = {name: spaces.Box(-1, 1, (len(shadow.MOVING),)) for name in ("joints", "targets")}
        self.observation_space = spaces.Dict(self._readings.spaces() | own | {"goal_pose": pose_space()})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._running = False
        self._rig, self._operator = self._take(options or {})
        self._goal = Wandering(self._rig.state, self._station.settings.posture, self.np_random).goal
        self._readings.begin(self._rig.start, self._rig.state, self.np_random)
        self._picture_camera: HandCamera | None = None
        self._steps = self._steps_falling = 0
        self._gripped_distance = self._distance()
        self._running = True
        self._play()
        return self._observe(), self._info()

    def step(self, action: Any) -> StepResult:
        command = clipped_action(action, len(shadow.MOVING), "the joints' targets")
        self._require_running()
        targets = shadow.LOW.copy()
        targets[shadow.MOVING] = _MIDDLE + command * _HALF_RANGE
        try:
            touched = len(self.rig.step(targets).touched) > 0
        except DivergedError:
            return self._abandon()
        self._steps += 1
        self._steps_falling = 0 if touched else self._steps_falling + 1
        self._play()
        info = self._info()
        reward = _SUCCESS_REWARD * info["is_success"] + DROP_REWARD * info["dropped"]
        if is_gripped(self.rig.state):
            before, self._gripped_distance = self._gripped_distance, self._distance()
            reward += before - self._gripped_distance
        ended = info["is_success"] or info["dropped"]
        return self._finish_step(reward, ended, not ended and self._steps >= self.max_steps)

    def scripted_action(self) -> np.ndarray:
        """What the controller behind `generate in-hand` would do next. It sees the simulator's state."""
        return _on_action_scale(self._operator.act(self.rig.state, self.rig.targets, self._goal))

    @property
    def rig(self) -> HandRig:
        if self._rig is None:
            raise ResetNeeded("Call reset() first.")
        return self._rig

    def render(self) -> Any:
        """The camera's view, without its noise."""
        return self._picture() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._station.world.close()
        super().close()

    def _take(self, options: dict[str, Any]) -> tuple[HandRig, Operator]:
        station, rng = self._station, self.np_random
        chosen("option", options, _OPTIONS)
        fixed = Fixed(**{key: value for key, value in options.items() if key != "scenario"})
        scenarios = station.settings.scenarios
        if "scenario" in options:
            scenarios = chosen("scenario", [options["scenario"]], tuple(SCENARIOS))
        if fixed.object is not None:
            station.require_fit(fixed.object)
        for _ in range(_MAX_DRAWS):
            name = fixed.object or str(rng.choice(station.objects.names))
            start = station.draw(name, str(rng.choice(scenarios)), rng, fixed.mass, fixed.friction)
            if start is None and fixed.decides_lift:
                break
            if start is not None:
                rig = HandRig(start, station.world)
                operator = Operator(start, np.random.default_rng(rng.integers(2**63)))
                if hand_over(rig, operator):
                    return rig, operator
        raise InputError(f"No fingertip grasp carries {name}. Choose less mass, or more friction.")

    def _errors(self) -> tuple[float, float]:
        pose, centre = self.rig.state.palm_T_object, self.rig.start.object.centre_of_mass
        offset = transform_points(pose, centre) - transform_points(self._goal, centre)
        return float(angle_between(pose, self._goal)), float(np.linalg.norm(offset))

    def _distance(self) -> float:
        angle, offset = self._errors()
        return angle + offset / _METRES_A_RADIAN

    def _observe(self) -> Observation:
        return self._readings.read(self.rig.state, self._steps / RATE) | {
            "joints": _on_action_scale(self.rig.state.joints),
            "targets": _on_action_scale(self.rig.targets),
            "goal_pose": pose_reading(self._goal),
        }

    def _info(self) -> dict[str, Any]:
        start, (angle, offset) = self.rig.start, self._errors()
        return {
            "object": start.object.name,
            "scenario": start.scenario,
            "mass": start.mass,
            "friction": start.friction,
            "angle_error": angle,
            "position_error": offset,
            "dropped": self._steps_falling >= _FALLING_STEPS,
            "is_success": bool(
                angle < _ANGLE_TOLERANCE and offset < _PLACE_TOLERANCE and is_gripped(self.rig.state)
            ),
        }

    def _play(self) -> None:
        if self.render_mode == "human":
            self._show(self._picture())

    def _picture(self) -> np.ndarray:
        state = self.rig.state
        self._picture_camera = self._picture_camera or self._readings.camera((PICTURE_HEIGHT, PICTURE_HEIGHT))
        return self._picture_camera.draw(state)[0].rgb


def _on_action_scale(joints: np.ndarray) -> np.ndarray:
    return ((joints[shadow.MOVING] - _MIDDLE) / _HALF_RANGE).clip(-1, 1).astype(np.float32)
