"""The faults of a RealSense D435, added to an ideal camera's frame."""

from functools import cache

import cv2
import numpy as np

from poseit_sim.sensors.camera import Camera, CameraFrame

# The colour camera of ObjectInHand, to which depth is registered.
SIZE = (480, 640)
INTRINSICS = np.array([[611.666, 0, 325.213], [0, 610.092, 253.658], [0, 0, 1]])

_BASELINE = 0.05
_LEAST_DEPTH = 0.1
_EDGE_METRES = 0.015
_DARK_LEVEL = 40
# Standard scores of the smooth noise above which depth is lost: anywhere, on a dark surface, at an edge.
_HOLE_SCORES = (3.2, 1.9, 0.4)
_NOISE_MARGIN = 256


class RealSense:
    """One sequence's exposure and noise, for a camera that shows a region of the D435's image.

    Args:
        light: 1 for a lit room. With less, the automatic gain makes up a part of it and adds noise.
        depth_noise: The standard deviation of depth at 1 m, in metres. It grows with the distance squared.
    """

    def __init__(self, camera: Camera, light: float, depth_noise: float, rng: np.random.Generator) -> None:
        self._rng, self._size, self._depth_noise = rng, camera.size, depth_noise
        gains = np.sqrt(light) * rng.uniform(0.95, 1.35) * rng.lognormal(0, 0.05, 3)
        curve = np.linspace(0, 1, 256)[:, None, None] ** rng.uniform(0.9, 1.2)
        self._tones = (255 * curve * gains).clip(0, 255).astype(np.uint8)
        self._grain, self._blur = rng.uniform(0.7, 1.8) / light, rng.uniform(0.35, 0.65)
        self._disparity_at_a_metre = np.float32(camera.intrinsics[0, 0] * _BASELINE)
        region_T_image = camera.intrinsics @ np.linalg.inv(INTRINSICS)
        (left, right), (top, bottom), _ = region_T_image @ np.array([(0, SIZE[1]), (0, SIZE[0]), (1, 1)])
        rows, columns = np.indices(camera.size)
        margin = int(self._disparity_at_a_metre / _LEAST_DEPTH) + 1
        self._places = rows * (camera.size[1] + margin) + columns + margin
        self._second_view = np.zeros(self._places.max() + 1, np.float32)
        self._unseen = np.nonzero((columns < left) | (columns >= right) | (rows < top) | (rows >= bottom))

    def read(self, frame: CameraFrame) -> CameraFrame:
        """Depth comes in whole millimetres, with 0 for a hole. Beyond the D435's image everything is 0."""
        grain, smooth = _noise(self._size)
        rgb = cv2.LUT(cv2.GaussianBlur(frame.rgb, (3, 3), self._blur), self._tones)
        rgb = cv2.addWeighted(rgb, 1, self._cut(grain), self._grain / 16, -8 * self._grain)
        depth = frame.depth + self._depth_noise * frame.depth**2 * self._cut(smooth)
        depth = np.rint(depth * 1000) / np.float32(1000)
        depth[self._holes(frame, self._cut(smooth))] = 0
        seen = CameraFrame(rgb, depth, frame.mask.astype(np.uint8))
        for image in seen:
            image[self._unseen] = 0
        return seen

    def _holes(self, frame: CameraFrame, chance: np.ndarray) -> np.ndarray:
        # Stereo has no depth for what the second imager cannot see: a band to the left of each near surface.
        # Of the pixels that fall on one place there, the rightmost is the nearest, and it is written last.
        disparity = self._disparity_at_a_metre / np.maximum(frame.depth, _LEAST_DEPTH)
        places = self._places - disparity.astype(int)
        self._second_view[places] = disparity
        shadow = self._second_view[places] > disparity + 1
        edge = cv2.morphologyEx(frame.depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > _EDGE_METRES
        dark = frame.rgb[..., 2] < _DARK_LEVEL
        dark &= frame.rgb[..., 0] < _DARK_LEVEL
        anywhere, on_dark, at_edge = (chance > score for score in _HOLE_SCORES)
        return shadow | anywhere | (dark & on_dark) | (edge & at_edge)

    def _cut(self, noise: np.ndarray) -> np.ndarray:
        row, column = self._rng.integers(_NOISE_MARGIN, size=2)
        return noise[row : row + self._size[0], column : column + self._size[1]]


@cache
def _noise(size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Sheets from which each frame cuts its own: colour grain of 128 +- 16, and smooth standard scores."""
    rng, shape = np.random.default_rng(0), (size[0] + _NOISE_MARGIN, size[1] + _NOISE_MARGIN)
    grain = rng.normal(128, 14, (*shape, 1)) + rng.normal(0, 8, (*shape, 3))
    smooth = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), 1.5)
    return grain.round().clip(0, 255).astype(np.uint8), smooth / smooth.std()
