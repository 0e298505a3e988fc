"""The usual way to detect slip without a simulator, as a baseline: marker flow and shading, in amounts."""

import cv2
import numpy as np

from poseit_sim.models.baselines import Regression
from poseit_sim.models.interface import Readings

_FRAMES = 11
_SIZE = (320, 240)
# Pixels at that size.
_WIDER_THAN_A_MARKER = 15
_GRAIN, _LIGHTING = 2, 20


class FlowAndShading(Regression):
    """Sees the dense flow and the change of colour since the first frame, and the imprint's contrast."""

    _class_weight = "balanced"

    def features(self, readings: Readings) -> np.ndarray:
        tactile = readings["tactile"]
        positions, repeats = np.unique(
            np.linspace(0, len(tactile) - 1, _FRAMES).astype(int), return_counts=True
        )
        frames = [cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA) for image in tactile[positions]]
        greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
        colours = [_without_markers(frame) for frame in frames]
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        speeds = [cv2.magnitude(*cv2.split(flow.calc(greys[0], grey, None))) for grey in greys]  # type: ignore[call-overload]
        series = np.array(
            [
                [speed.mean() for speed in speeds],
                [np.percentile(speed[::2, ::2], 98) for speed in speeds],
                [np.percentile(abs(colour - colours[0]), 99) for colour in colours],
                [np.percentile(abs(colour - _blurred(colour, _LIGHTING / 2)), 99) for colour in colours],
            ]
        ).repeat(repeats, axis=1)
        return np.log1p([*series.max(axis=1), *series[:, -1], *series[:, _FRAMES // 2], series[-1, 0]])


def _without_markers(frame: np.ndarray) -> np.ndarray:
    """At half the size."""
    half = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return _blurred(cv2.medianBlur(half, _WIDER_THAN_A_MARKER // 2), _GRAIN / 2).astype(np.float32)


def _blurred(image: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), deviation)
