"""A wrist force-torque sensor."""

from dataclasses import dataclass

import numpy as np

_Axes = tuple[float, float, float, float, float, float]


@dataclass(frozen=True)
class WrenchSensor:
    """Reads Fx Fy Fz in newtons and Tx Ty Tz in newton metres. The defaults are an OnRobot HEX-E's.

    Attributes:
        rate: Samples a second.
        noise: Standard deviation of a sample.
        full_scale: Where a reading saturates.
    """

    rate: float = 100.0
    noise: _Axes = (0.035, 0.035, 0.15, 0.002, 0.002, 0.001)
    full_scale: _Axes = (200.0, 200.0, 200.0, 10.0, 10.0, 6.5)

    def read(
        self, times: np.ndarray, wrenches: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sample (N, 6) true wrenches at the sensor's own rate. Returns times and readings."""
        sampled = times[0] + np.arange(int((times[-1] - times[0]) * self.rate) + 1) / self.rate
        readings = np.stack([np.interp(sampled, times, axis) for axis in wrenches.T], axis=1)
        readings += rng.standard_normal(readings.shape) * self.noise
        return sampled, np.clip(readings, np.negative(self.full_scale), self.full_scale)
