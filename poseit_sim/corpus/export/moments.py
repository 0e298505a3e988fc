"""The statistics that LeRobot normalises with, gathered an episode at a time."""

from typing import Any

import numpy as np

from poseit_sim.corpus.episode import Stream

_IMAGES_SAMPLED = 2
_PIXEL_STEP = 5


class Moments:
    """Of each element of a vector, each channel of an image, and all the values of a larger array."""

    def __init__(self) -> None:
        self._frames = self._rows = 0
        self._mean: Any = 0.0
        self._squares: Any = 0.0
        self._least: Any = np.inf
        self._most: Any = -np.inf
        self._shape: tuple[int, ...] = (-1,)

    def add(self, column: np.ndarray) -> None:
        self._add(column.reshape(-1, column.shape[1] if column.ndim == 2 else 1).astype(float), len(column))

    def add_image(self, stream: Stream, positions: np.ndarray, frames: int) -> None:
        picks = positions[(np.arange(_IMAGES_SAMPLED) * 2 + 1) * frames // (2 * _IMAGES_SAMPLED)]
        self._shape = (3, 1, 1)
        self._add(stream[picks][:, ::_PIXEL_STEP, ::_PIXEL_STEP].reshape(-1, 3) / 255, frames)

    @property
    def stats(self) -> dict[str, Any]:
        deviation = np.sqrt(self._squares / self._rows)
        found = {"min": self._least, "max": self._most, "mean": self._mean, "std": deviation}
        stats = {name: each.reshape(self._shape).tolist() for name, each in found.items()}
        return stats | {"count": [self._frames]}

    def _add(self, rows: np.ndarray, frames: int) -> None:
        """Chan's update, which keeps a small spread around a large mean."""
        shift, share = rows.mean(axis=0) - self._mean, len(rows) / (self._rows + len(rows))
        self._squares = self._squares + len(rows) * rows.var(axis=0) + shift**2 * self._rows * share
        self._mean = self._mean + shift * share
        self._least = np.minimum(self._least, rows.min(axis=0))
        self._most = np.maximum(self._most, rows.max(axis=0))
        self._rows += len(rows)
        self._frames += frames
