"""The inputs of the paper's models: 20 steps of image features, wrench and grip force."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from poseit_sim.models.interface import Readings

STEPS = 20
INPUTS = {"vision": ("rgb",), "tactile": ("tactile",), "both": ("tactile", "rgb")}
_MID_GREY = 128


@dataclass(frozen=True)
class Sequences:
    """Readings to an array (20, features). A camera that an episode lacks gives NaN.

    Attributes:
        streams: The image streams to read.
        embed: Square frames on a scale of 0 to 255, to a vector each.
        size: The frames' side.
        width: The vectors' length.
    """

    streams: tuple[str, ...]
    embed: Callable[[np.ndarray], np.ndarray]
    size: int
    width: int

    def __call__(self, readings: Readings) -> np.ndarray:
        wrench = readings["wrench"]
        times = np.linspace(wrench.times[0], wrench.times[-1], STEPS)
        parts = [self._image_features(readings, stream, times) for stream in self.streams]
        force = np.full((STEPS, 1), readings.meta.get("grip_force"), float)
        return np.hstack([*parts, wrench[_nearest(wrench, times)], force], dtype=np.float32)

    def _image_features(self, readings: Readings, stream: str, times: np.ndarray) -> np.ndarray:
        if stream not in readings:
            return np.full((STEPS, self.width), np.nan)
        picks, order = np.unique(_nearest(readings[stream], times), return_inverse=True)
        frames = np.array([self._resized(frame) for frame in readings[stream][picks]])
        if stream == "tactile":
            before = readings["tactile_reference" if "tactile_reference" in readings else "tactile"][0]
            frames = frames.astype(np.int16) - self._resized(before) + _MID_GREY
        return self.embed(frames)[order]

    def _resized(self, frame: np.ndarray) -> np.ndarray:
        return cv2.resize(frame, (self.size, self.size), interpolation=cv2.INTER_AREA)


def _nearest(stream: Any, times: np.ndarray) -> np.ndarray:
    return np.abs(stream.times - times[:, None]).argmin(axis=1)
