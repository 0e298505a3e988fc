"""The sensor readings that the hand's environment observes."""

from collections.abc import Iterable

import numpy as np
from gymnasium import spaces

from poseit_sim.corpus.in_hand import FINGERS, OBJECT
from poseit_sim.errors import chosen
from poseit_sim.frames import to_xyz_xyzw, transform_points
from poseit_sim.rigs.hand.rig import HandState
from poseit_sim.rigs.hand.scene import HandCamera
from poseit_sim.rigs.hand.start import Start
from poseit_sim.rigs.hand.station import HandStation
from poseit_sim.rigs.hand.touch import Touch
from poseit_sim.sensors.biotac.geometry import ELECTRODE_COUNT
from poseit_sim.sensors.biotac.skin import FULL_SCALE
from poseit_sim.sensors.image_size import checked_size

SENSORS = ("tactile", "rgb", "depth", "pose")
_DEPTH_STEP = 0.002


def pose_space() -> spaces.Box:
    return spaces.Box(-1, 1, (7,))


def pose_reading(palm_T_object: np.ndarray) -> np.ndarray:
    pose = to_xyz_xyzw(palm_T_object)
    pose[3:] *= np.copysign(1, pose[6])
    return pose.clip(-1, 1).astype(np.float32)


class HandReadings:
    """Each sensor has its own noise generator, so that switching one off changes nothing else."""

    def __init__(
        self, station: HandStation, sensors: str | Iterable[str], camera_size: tuple[int, int]
    ) -> None:
        self._station, self._sensors = station, chosen("sensor", sensors, SENSORS)
        self._size = checked_size(camera_size)

    def spaces(self) -> dict[str, spaces.Space]:
        fingers, counts = len(FINGERS), (-FULL_SCALE, FULL_SCALE)
        by_sensor: dict[str, dict[str, spaces.Space]] = {
            "tactile": {
                "electrodes": spaces.Box(*counts, (fingers * ELECTRODE_COUNT,)),
                "pressure": spaces.Box(*counts, (fingers,)),
            },
            "rgb": {"rgb": spaces.Box(0, 255, (*self._size, 3), np.uint8)},
            "depth": {name: spaces.Box(0, 255, (*self._size, 1), np.uint8) for name in ("depth", "mask")},
            "pose": {"object_pose": pose_space()},
        }
        return {name: space for sensor in self._sensors for name, space in by_sensor[sensor].items()}

    def begin(self, start: Start, first: HandState, rng: np.random.Generator) -> None:
        self._start, self._first = start, first
        self._camera_seed, touch_seed = rng.integers(2**63, size=2)
        self._touch = Touch(start, self._station, np.random.default_rng(touch_seed))
        if {"rgb", "depth"} & set(self._sensors):
            self._camera = self.camera(self._size)
            self._distance = transform_points(self._camera.camera_T_hand, first.biotacs[:, :3, 3])[
                :, 2
            ].mean()

    def camera(self, size: tuple[int, int]) -> HandCamera:
        """This episode's scene, at any size."""
        rng = np.random.default_rng(self._camera_seed)
        return HandCamera(self._start, [self._first], self._station.settings.camera, rng, size)

    def read(self, state: HandState, seconds: float) -> dict[str, np.ndarray]:
        found = {}
        if "tactile" in self._sensors:
            touch = self._touch.read([state], np.array([seconds]))
            found["electrodes"], found["pressure"] = touch.electrodes.ravel(), touch.pressure.ravel()
        if {"rgb", "depth"} & set(self._sensors):
            frame, _ = self._camera.see(state)
            if "rgb" in self._sensors:
                found["rgb"] = frame.rgb
            if "depth" in self._sensors:
                levels = np.rint(128 + (frame.depth - self._distance) / _DEPTH_STEP).clip(1, 255)
                found["depth"] = (levels * (frame.depth > 0)).astype(np.uint8)[..., None]
                found["mask"] = np.uint8(255) * (frame.mask == OBJECT)[..., None]
        if "pose" in self._sensors:
            found["object_pose"] = pose_reading(state.palm_T_object)
        return found
