"""Where a sensor's arrays live. Code that is given a device runs on NumPy arrays and torch tensors alike."""

from functools import lru_cache
from importlib import import_module
from typing import Any

import cv2
import numpy as np

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.render import runtime

Array = Any

_NOISE_ZERO, _NOISE_STEPS_PER_SIGMA = 128, 24
_NOISE_STARTS = 1 << 20


class Host:
    """NumPy arrays in main memory."""

    xp: Any = np
    # Few enough for the work on one run of frames to stay in the processor's cache.
    pixels_per_run = 1 << 21
    bands_per_image = 2

    def is_worth_sharing(self, work: Array, elements: int) -> bool:
        """Whether to wake the threads, for a kernel that gains from them above this many elements."""
        return work.size > elements and runtime.threads() > 1

    def put(self, values: Any, dtype: str = "float32") -> Array:
        return np.ascontiguousarray(values, dtype)

    def get(self, values: Array) -> np.ndarray:
        return values

    def empty(self, shape: tuple[int, ...], dtype: str = "float32") -> Array:
        return np.empty(shape, dtype)

    def expose(self, image: Array, gain: float, noise: float, rng: np.random.Generator) -> None:
        """Scale an image in place, and add Gaussian noise with a deviation of `noise` levels."""
        grain = _noise(self, image.shape)[rng.integers(_NOISE_STARTS) :][: np.prod(image.shape)]
        weight = noise / _NOISE_STEPS_PER_SIGMA
        self._blend(image, gain, grain.reshape(image.shape), weight, -_NOISE_ZERO * weight)

    def _blend(self, image: Array, gain: float, other: Array, weight: float, offset: float) -> None:
        cv2.addWeighted(image, gain, other, weight, offset, dst=image)


class Torch(Host):
    """Torch tensors on one device."""

    pixels_per_run = 1 << 28
    bands_per_image = 30

    def __init__(self, device: str) -> None:
        self.xp = import_module("torch")
        self._device = device

    def is_worth_sharing(self, work: Array, elements: int) -> bool:
        return True

    def put(self, values: Any, dtype: str = "float32") -> Array:
        values = values.detach() if self.xp.is_tensor(values) else np.array(values, order="C")
        return self.xp.as_tensor(values, dtype=getattr(self.xp, dtype), device=self._device).contiguous()

    def get(self, values: Array) -> np.ndarray:
        return values.cpu().numpy()

    def empty(self, shape: tuple[int, ...], dtype: str = "float32") -> Array:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype), device=self._device)

    def _blend(self, image: Array, gain: float, other: Array, weight: float, offset: float) -> None:
        image[...] = (image * gain + other * weight + offset).round().clip(0, 255)


HOST = Host()


def device_named(name: str) -> Host:
    if name == "cpu":
        return HOST
    if name != "cuda":
        raise unknown_choice("device", name, ["cpu", "cuda"])
    device = _cuda()
    runtime.use_cuda()
    return device


@lru_cache(1)
def _cuda() -> Torch:
    device = Torch("cuda")
    if not device.xp.cuda.is_available():
        raise InputError("The device 'cuda' is absent: torch finds no CUDA GPU. Choose from: cpu.")
    return device


@lru_cache(4)
def _noise(device: Host, shape: tuple[int, ...]) -> Array:
    """Each frame's noise is a stretch of this array, since drawing it afresh costs more than the frame."""
    normal = np.random.default_rng(0).standard_normal(np.prod(shape) + _NOISE_STARTS, np.float32)
    return device.put((normal * _NOISE_STEPS_PER_SIGMA + _NOISE_ZERO).round().clip(0, 255), "uint8")
