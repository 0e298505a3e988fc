"""What one frame says about the object, put into the hand's frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from poseit_sim.models.in_hand.poses import moved, rotations_of
from poseit_sim.models.interface import Readings

SIZE = 112
SKIN_RADIUS = 0.007
# In a fingertip's J1 frame, the BioTac's skin is a capsule about these places.
_SKIN_AXIS = np.array([[-0.0004, 0.004, along] for along in (0.032, 0.025, 0.018, 0.011)])
_DECODED_TOGETHER = 32
_FEWEST_PIXELS = 6
_BEHIND = 0.015


@dataclass(frozen=True, eq=False)
class Frame:
    """Images are ``SIZE`` pixels square.

    Attributes:
        intrinsics: (3, 3), of these images.
        rotation: (3, 3) of ``camera_T_hand``, whose other part is ``shift``.
        fingertips: (5, 3, 4), each ``hand_T_fingertip``.
        skins: (5, 4, 3), places along the axis of each BioTac, from its tip.
    """

    rgb: np.ndarray
    depth: np.ndarray
    intrinsics: np.ndarray
    rotation: np.ndarray
    shift: np.ndarray
    fingertips: np.ndarray
    skins: np.ndarray
    touching: np.ndarray

    @cached_property
    def grasp(self) -> np.ndarray:
        return self.skins[:, 0].mean(axis=0)

    @cached_property
    def cloud(self) -> np.ndarray:
        """(SIZE, SIZE, 3), each pixel's place."""
        pixels = np.arange(SIZE, dtype=np.float32)
        across, down = (pixels - self.intrinsics[:2, 2:]) / np.diag(self.intrinsics)[:2, None]
        seen = np.dstack([across * self.depth, down[:, None] * self.depth, self.depth])
        return ((seen.reshape(-1, 3) - self.shift) @ self.rotation).reshape(seen.shape)


def shrunk(images: np.ndarray) -> np.ndarray:
    """(N, H, W, ...) to ``SIZE`` by picking pixels, since a mean of depths would lie on no surface."""
    rows, columns = (
        np.rint(np.arange(SIZE) * side / SIZE).astype(int).clip(0, side - 1) for side in images.shape[1:3]
    )
    return images[:, rows][:, :, columns]


def frames_of(readings: Readings, positions: np.ndarray) -> Iterator[Frame]:
    for start in range(0, len(positions), _DECODED_TOGETHER):
        chunk = positions[start : start + _DECODED_TOGETHER]
        depth, cameras, tips = (readings[name][chunk] for name in ("depth", "camera_T_hand", "fingertips"))
        scale = np.array([[SIZE / depth.shape[2]], [SIZE / depth.shape[1]], [1]])
        geometry = (
            np.tile(readings["depth"].intrinsics * scale, (len(chunk), 1, 1)),
            rotations_of(cameras),
            cameras[:, :3],
            np.concatenate([rotations_of(tips), tips[..., :3, None]], axis=-1),
            moved(tips, _SKIN_AXIS),
        )
        yield from map(
            Frame,
            shrunk(readings["rgb"][chunk]),
            np.nan_to_num(shrunk(depth), posinf=0),
            *(each.astype(np.float32) for each in geometry),
            readings["touching"][chunk] > 0 if "touching" in readings else np.zeros((len(chunk), 5), bool),
        )


def hues(rgb: np.ndarray) -> np.ndarray:
    """Colour without brightness, less its mean, which takes out the light's tint."""
    shares = (rgb + np.float32(4)) / (rgb.sum(axis=-1, keepdims=True, dtype=np.float32) + 12)
    return shares - shares.mean(axis=0)


@dataclass(frozen=True, eq=False)
class View:
    """What the camera shows of the object.

    Attributes:
        points: (N, 3), some of the object's pixels in a random order, and their ``hues``.
        pixels: How many pixels the object has.
        area: The square metres that they span.
        clear_to: (SIZE, SIZE), the depth up to which each ray is surely empty; 0 where nothing is known.
        inward: (SIZE, SIZE, 2), the step in pixels to the nearest ray on which the object may lie.
    """

    points: np.ndarray
    hues: np.ndarray
    pixels: int
    area: float
    clear_to: np.ndarray
    inward: np.ndarray


def view_of(frame: Frame, mask: np.ndarray, most: int, rng: np.random.Generator) -> View | None:
    """None if the camera shows next to nothing of the object."""
    shown = np.flatnonzero(mask & (frame.depth > 0))
    if len(shown) < _FEWEST_PIXELS:
        return None
    picks = rng.choice(shown, min(most, len(shown)), replace=False)
    past = ~mask & (frame.depth > np.quantile(frame.depth.ravel()[picks], 0.9) + _BEHIND)
    distance = np.minimum(cv2.distanceTransform(past.astype(np.uint8), cv2.DIST_L2, 3), SIZE)
    inward = np.dstack(np.gradient(distance)[::-1]) * np.minimum(0.5 - distance, 0)[..., None]
    clear_to = cv2.erode(frame.depth, np.ones((3, 3), np.uint8))
    colours = hues(frame.rgb.reshape(-1, 3)[picks])
    area = float(np.square(frame.depth.ravel()[shown] / frame.intrinsics[0, 0]).sum())
    return View(frame.cloud.reshape(-1, 3)[picks], colours, len(shown), area, clear_to, inward)
