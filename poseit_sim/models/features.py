"""The default model's inputs. A sensor that an episode lacks gives NaN."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from poseit_sim.models import gel
from poseit_sim.models.interface import Readings

_PHASE_FRAMES = 4
_SETTLED_SECONDS = 0.3
_LEAST_LIFT_SECONDS = 1.5
_SMOOTHED_SAMPLES = 15
_FORCE_NOISE = 0.05
_TORQUE_NOISE = 0.002


def grasp_features(readings: Readings) -> np.ndarray:
    """The grip, the load at the lift, and the width and contact in each phase that the task shows."""
    spans = _spans(readings)
    grip = max(readings.meta.get("grip_force") or np.nan, _FORCE_NOISE)
    widths = [_width(readings, start, stop) for start, stop in spans]
    return np.concatenate(
        [np.log([grip]), _lift(readings, *spans[0], grip), *widths, _touch(readings, spans)]
    )


def resting_wrenches(readings: Readings) -> np.ndarray:
    """The wrench at the end of the first phase and of the last."""
    spans = _spans(readings)
    return np.concatenate([_settled(readings, "wrench", stop, 6) for _, stop in (spans[0], spans[-1])])


def log_torque(torque: np.ndarray) -> np.ndarray:
    return np.log(np.abs(torque) + _TORQUE_NOISE)


def _spans(readings: Readings) -> list[tuple[float, float]]:
    first, *later = sorted(readings.phases.values())
    # The grasp phase is read from the lift on: before it, the gel changes because the jaws close.
    closed = readings.meta.get("grip_time", first)
    # PoseIt's stamp of the pose phase can come before the lift.
    later = [max(start, closed + _LEAST_LIFT_SECONDS) for start in later]
    return list(zip([closed, *later], [*later, np.inf], strict=True))


def _settled(readings: Readings, stream: str, stop: float, size: int) -> np.ndarray:
    """The mean of the last samples before ``stop``."""
    if stream not in readings or not (before := readings[stream].times < stop).any():
        return np.full(size, np.nan)
    times = readings[stream].times
    return (
        readings[stream][before & (times >= times[before][-1] - _SETTLED_SECONDS)].mean(axis=0).reshape(size)
    )


def _lift(readings: Readings, start: float, stop: float, grip: float) -> np.ndarray:
    """Slip depends on load over grip, a difference of logarithms. A pivot lowers the torque from its peak."""
    wrench, peak = _settled(readings, "wrench", stop, 6), np.full(3, np.nan)
    if "wrench" in readings and len(lift := readings["wrench"].between(start, stop)):
        peak = np.abs(uniform_filter1d(lift[:][:, 3:], _SMOOTHED_SAMPLES, axis=0)).max(axis=0)
    force = np.log(np.linalg.norm(wrench[:3]) + _FORCE_NOISE)
    torques = log_torque(np.r_[wrench[3:], np.linalg.norm(wrench[3:])])
    loads = np.r_[force, torques]
    return np.r_[wrench, loads, loads - np.log(grip), log_torque(peak[:2]) - torques[:2]]


def _width(readings: Readings, start: float, stop: float) -> np.ndarray:
    first, last = (
        _settled(readings, "gripper_width", time, 1)[0] for time in (start + _SETTLED_SECONDS, stop)
    )
    return np.array([last, np.log(abs(last - first) + 1e-4)])


def _touch(readings: Readings, spans: list[tuple[float, float]]) -> np.ndarray:
    if "tactile" not in readings:
        return np.full(len(spans) * (gel.CONTACT_FEATURES + gel.CHANGE_FEATURES), np.nan)
    tactile = readings["tactile"]
    picks = []
    for start, stop in spans:
        last = max(int(np.searchsorted(tactile.times, stop)) - 1, 0)
        first = min(int(np.searchsorted(tactile.times, start)), last)
        picks.append(np.unique(np.linspace(first, last, _PHASE_FRAMES).round().astype(int)))
    needed = np.unique(np.concatenate(picks))
    frames = dict(zip(needed, map(gel.take_apart, tactile[needed]), strict=True))
    reference = gel.take_apart(
        readings["tactile_reference" if "tactile_reference" in readings else "tactile"][0]
    )
    parts = []
    for positions in picks:
        parts.append(gel.measure_contact([reference, frames[positions[-1]]]))
        parts.extend(gel.measure_change([frames[position] for position in positions]))
    return np.concatenate(parts)
