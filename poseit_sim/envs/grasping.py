"""What the gripper's environments share: the first grasp, the sensors, and rendering."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from poseit_sim.envs.base import PICTURE_HEIGHT, Observation, RigEnv
from poseit_sim.envs.readings import LAST_STEP, SENSORS, Readings
from poseit_sim.errors import DivergedError, InputError, chosen
from poseit_sim.frames import transform_points
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.rigs import arm
from poseit_sim.rigs.cameras import RigCamera
from poseit_sim.rigs.cycle import Cycle
from poseit_sim.rigs.motions import Timing
from poseit_sim.rigs.sampling import Fixed, with_force
from poseit_sim.rigs.station import RigSettings, Station
from poseit_sim.rigs.touch import gel_frames
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.gelsight import GelSight
from poseit_sim.validation import settings_from

_OPTIONS = [each.name for each in fields(Fixed)]
_MAX_DRAWS = 50
# Friction goes mostly with the material, whose surface the gel can see, and little with chance.
_SAMPLING = {"material_contrast": 2, "friction_scatter": 0.1, "grasp_candidates": 1}
_FORCE_MARGINS = (0.6, 1.6)
_TYPICAL_FRICTION = 0.25
_TYPICAL_PATCH_RADIUS = 0.005


class GraspingEnv(RigEnv):
    """An object grasped and lifted to the reference pose. Subclasses say what is done with it."""

    def __init__(
        self,
        objects: str | Path | Sequence[str | Path] = "poseit",
        sensors: str | Iterable[str] = SENSORS,
        tactile_size: tuple[int, int] = (240, 320),
        camera_size: tuple[int, int] = (224, 224),
        render_mode: str | None = None,
        **rig_settings: Any,
    ) -> None:
        super().__init__(render_mode)
        if isinstance(sampling := rig_settings.get("sampling", {}), dict):
            rig_settings["sampling"] = _SAMPLING | sampling
        self._station = Station(settings_from(RigSettings, rig_settings | {"objects": objects}))
        self._readings = Readings(sensors, tactile_size, camera_size)
        self._trace: Trace | None = None

    @property
    def cycle(self) -> Cycle:
        """The simulator's state, for oracles. `cycle.branch()` looks ahead without changing it."""
        return self._cycle

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._grasp(options)
        self._draw_task()
        return self._observe(), self._info()

    def render(self) -> Any:
        """The front camera beside the GelSight. With `human`, every motion is shown as it happens."""
        if self.render_mode != "rgb_array":
            return None
        if self._trace is None:
            raise ResetNeeded("Call reset() before render().")
        return self._picture(self._trace, LAST_STEP)

    def close(self) -> None:
        self._station.world.close()
        super().close()

    def _grasp(self, options: dict[str, Any] | None) -> None:
        chosen("option", options or {}, _OPTIONS)
        fixed = Fixed(**options or {})
        self._running = False
        watch_fall = "rgb" in self._readings.sensors or self.render_mode is not None
        for _ in range(_MAX_DRAWS):
            self._preset, trials = self._station.draw(fixed, self.np_random)
            attempts = (with_force(trial, fixed.grip_force or self._draw_force(trial)) for trial in trials)
            try:
                self._cycle, trace = self._station.lift(
                    attempts, Timing(pause=0), watch_fall and fixed.decides_lift
                )
            except DivergedError:
                continue
            if self._cycle.holding or fixed.decides_lift:
                break
        else:
            raise InputError(
                f"None of {_MAX_DRAWS} grasps lifted {trials[0].object.name}. "
                "Choose lighter objects, or more friction."
            )
        self._cycle.hold.watch_fall = watch_fall
        self._picture_gel: GelSight | None = None
        self._readings.begin(self._preset, self._cycle, trace, self.np_random)
        self._running = True
        self._play(trace)

    def _draw_task(self) -> None:
        """Set up what is to be done with the object, once it has been lifted."""
        raise NotImplementedError

    def _draw_force(self, trial: Trial) -> float:
        """About what the load needs on a typical surface, which leaves the true margin for touch to find.

        At the paper's 80 N nearly every pose holds, so there would be nothing to choose.
        """
        lever = transform_points(trial.tool_T_object, trial.object.centre_of_mass)[1]
        needed = -GRAVITY[2] * trial.mass * np.hypot(1, lever / _TYPICAL_PATCH_RADIUS) / _TYPICAL_FRICTION
        margin = np.exp(self.np_random.uniform(*np.log(_FORCE_MARGINS)))
        return float(np.clip(needed * margin, *arm.GRIP_FORCE_RANGE))

    def _play(self, trace: Trace) -> None:
        """Make a trace the present, and show it if there is a window."""
        self._trace = trace
        if self.render_mode == "human":
            fps = self.metadata["render_fps"]
            for step in np.arange(len(trace))[:: -round(1 / (fps * self._cycle.time_step))][::-1]:
                self._show(self._picture(trace, np.array([step])))

    def _picture(self, trace: Trace, step: np.ndarray) -> np.ndarray:
        trial = self._cycle.trial
        self._picture_gel = self._picture_gel or GelSight(
            self._preset, (PICTURE_HEIGHT, PICTURE_HEIGHT * 4 // 3)
        )
        (seen,) = RigCamera("front", (PICTURE_HEIGHT, PICTURE_HEIGHT)).frames(trace, step, trial.object.mesh)
        return np.hstack([seen.rgb, *gel_frames(self._picture_gel, trial, trace, step, None)])

    def _observe(self) -> Observation:
        assert self._trace is not None
        return dict(self._readings.read(self._cycle, self._trace))

    def _info(self) -> dict[str, Any]:
        trial = self._cycle.trial
        known = {"object": trial.object.name, "mass": trial.mass, "friction": trial.friction}
        return known | {"grasp_point": trial.grasp.point.copy(), "labels": dict(self._cycle.labels)}
