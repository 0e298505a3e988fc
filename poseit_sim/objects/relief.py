"""Tiles of the surface detail that is too fine for triangles."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from poseit_sim.mesh import Relief

_SAMPLES = 128
_REPEATS = 12
_ROWS, _COLUMNS = np.mgrid[:_SAMPLES, :_SAMPLES] * (_REPEATS / _SAMPLES)


def _wave(cycles: np.ndarray) -> np.ndarray:
    return np.cos(2 * np.pi * cycles)


def _noise(stretch: float = 1.0) -> np.ndarray:
    """Random bumps about one pitch apart, and `stretch` times longer from row to row."""
    frequency = np.fft.fftfreq(_SAMPLES, _REPEATS / _SAMPLES)
    radius = np.hypot(frequency, stretch * frequency[:, None])
    white = np.random.default_rng(0).standard_normal((_SAMPLES, _SAMPLES))
    bumps = np.fft.ifft2(np.fft.fft2(white) * np.sqrt(radius) * np.exp(-(radius**2))).real
    return np.tanh(bumps / (2 * bumps.std()))


# On an object that stands along z, flutes and grain run along it and rings around it.
PATTERNS: dict[str, Callable[[], np.ndarray]] = {
    "flutes": lambda: np.tanh(2 * _wave(_COLUMNS)),
    "rings": lambda: np.tanh(2 * _wave(_ROWS)),
    "knurl": lambda: np.minimum(_wave(_COLUMNS + _ROWS), _wave(_COLUMNS - _ROWS)),
    "weave": lambda: np.abs(_wave(_COLUMNS / 2) * _wave(_ROWS / 2)) + 0.4 * _noise(),
    "studs": lambda: np.tanh(3 * (_wave(_COLUMNS) + _wave(_ROWS) - 0.8)),
    "dimples": lambda: -np.maximum(_wave(_COLUMNS) + _wave(_ROWS), 0),
    "stipple": _noise,
    "pores": lambda: -(np.maximum(_noise(), 0) ** 2),
    "grain": lambda: _noise(stretch=8),
}


@lru_cache(maxsize=256)
def make_relief(pattern: str, pitch_mm: float, depth_mm: float) -> Relief:
    """A tile whose features are `pitch_mm` apart and `depth_mm` from peak to valley, with a mean of zero."""
    heights = PATTERNS[pattern]()
    heights = (heights - heights.mean()) * (depth_mm * 1e-3 / np.ptp(heights))
    return Relief(heights.astype(np.float32), pitch_mm * 1e-3 * _REPEATS)
