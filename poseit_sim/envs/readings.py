"""The sensor readings that the gripper's environments observe."""

from collections.abc import Iterable

import numpy as np
from gymnasium import spaces

from poseit_sim.errors import chosen
from poseit_sim.rigs import arm
from poseit_sim.rigs.cameras import RigCamera
from poseit_sim.rigs.cycle import IDLE_SECONDS, Cycle
from poseit_sim.rigs.touch import gel_frames
from poseit_sim.rigs.trace import Trace
from poseit_sim.sensors.gelsight import GelSight, Preset
from poseit_sim.sensors.image_size import checked_size
from poseit_sim.sensors.wrench import WrenchSensor

SENSORS = ("tactile", "rgb", "wrench")
LAST_STEP = np.array([-1])
_AVERAGED_SECONDS = 0.5


class Readings:
    """Each sensor has its own noise generator, so that switching one off changes nothing else."""

    def __init__(
        self, sensors: str | Iterable[str], tactile_size: tuple[int, int], camera_size: tuple[int, int]
    ) -> None:
        self.sensors = chosen("sensor", sensors, SENSORS)
        self._tactile_size = checked_size(tactile_size)
        self._camera = RigCamera("front", camera_size)
        self._wrench_sensor = WrenchSensor()

    def spaces(self) -> dict[str, spaces.Space]:
        found: dict[str, spaces.Space] = {
            "grip_force": spaces.Box(*arm.GRIP_FORCE_RANGE, (1,)),
            "gripper_width": spaces.Box(0, arm.MAX_OPENING, (1,)),
        }
        if "tactile" in self.sensors:
            for name in ("tactile", "tactile_reference"):
                found[name] = spaces.Box(0, 255, (*self._tactile_size, 3), np.uint8)
        if "rgb" in self.sensors:
            found["rgb"] = spaces.Box(0, 255, (*self._camera.camera.size, 3), np.uint8)
        if "wrench" in self.sensors:
            # Taring can double the sensor's range.
            limit = 2 * np.array(self._wrench_sensor.full_scale, np.float32)
            found["wrench"] = spaces.Box(-limit, limit)
        return found

    def begin(self, preset: Preset, cycle: Cycle, grasp: Trace, rng: np.random.Generator) -> None:
        """Take the no-contact readings from the start of a grasp phase."""
        self._gel_noise, self._wrench_noise = map(np.random.default_rng, rng.integers(2**63, size=2))
        if "tactile" in self.sensors:
            self._gel = GelSight(preset, self._tactile_size)
            (self._reference,) = gel_frames(self._gel, cycle.trial, grasp, np.array([0]), self._gel_noise)
        if "wrench" in self.sensors:
            self._tare = self._mean_wrench(
                grasp, slice(round(IDLE_SECONDS / cycle.time_step)), cycle.time_step
            )

    def read(self, cycle: Cycle, trace: Trace) -> dict[str, np.ndarray]:
        """What the sensors read at the end of a trace."""
        found = {
            "grip_force": np.array([cycle.hold.grip_force], np.float32),
            "gripper_width": trace.width[-1:].clip(0, arm.MAX_OPENING).astype(np.float32),
        }
        if "tactile" in self.sensors:
            (found["tactile"],) = gel_frames(self._gel, cycle.trial, trace, LAST_STEP, self._gel_noise)
            found["tactile_reference"] = self._reference.copy()
        if "rgb" in self.sensors:
            found["rgb"] = self._camera.frames(trace, LAST_STEP, cycle.trial.object.mesh)[0].rgb
        if "wrench" in self.sensors:
            recent = slice(-round(_AVERAGED_SECONDS / cycle.time_step), None)
            found["wrench"] = (self._mean_wrench(trace, recent, cycle.time_step) - self._tare).astype(
                np.float32
            )
        return found

    def _mean_wrench(self, trace: Trace, steps: slice, time_step: float) -> np.ndarray:
        wrenches = trace.wrench(steps)
        _, readings = self._wrench_sensor.read(
            np.arange(len(wrenches)) * time_step, wrenches, self._wrench_noise
        )
        return readings.mean(axis=0)
