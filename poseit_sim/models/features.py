"""The default model's inputs. A sensor that an episode lacks gives NaN."""

import numpy as np

from poseit_sim.models import gel
from poseit_sim.models.interface import Readings

_WINDOW_FRAMES = 8
_PHASE_FRAMES = 4
_SETTLED_SECONDS = 0.3
_FORCE_NOISE = 0.05
_TORQUE_NOISE = 0.002


def window_features(readings: Readings) -> np.ndarray:
    """The gel's change over a clip, in proportions alone, which carry over to another sensor."""
    tactile = readings["tactile"]
    picks = np.unique(tactile.position_at(np.linspace(tactile.times[0], tactile.times[-1], _WINDOW_FRAMES)))
    return gel.measure_change([gel.take_apart(image) for image in tactile[picks]]).proportions


def grasp_features(readings: Readings) -> np.ndarray:
    """The grip, and the load, width and contact in each phase that the task shows."""
    starts = sorted(readings.phases.values())
    spans = list(zip(starts, [*starts[1:], np.inf], strict=True))
    # The grasp phase is read from the lift on: before it, the gel changes because the jaws close.
    spans[0] = (readings.meta.get("grip_time", spans[0][0]), spans[0][1])
    grip = max(readings.meta.get("grip_force") or np.nan, _FORCE_NOISE)
    parts = [np.log([grip])]
    for start, stop in spans:
        parts += [_load(readings, stop, grip), _width(readings, start, stop)]
    return np.concatenate([*parts, _touch(readings, spans)])


def _settled(readings: Readings, stream: str, stop: float, size: int) -> np.ndarray:
    """The mean of the last samples before ``stop``."""
    if stream not in readings or not (before := readings[stream].times < stop).any():
        return np.full(size, np.nan)
    times = readings[stream].times
    return (
        readings[stream][before & (times >= times[before][-1] - _SETTLED_SECONDS)].mean(axis=0).reshape(size)
    )


def _load(readings: Readings, stop: float, grip: float) -> np.ndarray:
    """Slip depends on load over grip, which is a difference of these logarithms."""
    wrench = _settled(readings, "wrench", stop, 6)
    force = np.linalg.norm(wrench[:3]) + _FORCE_NOISE
    torque = np.linalg.norm(wrench[3:]) + _TORQUE_NOISE
    magnitudes = np.log(np.abs(wrench[3:]) + _TORQUE_NOISE)
    return np.r_[wrench, magnitudes, np.log([force, force / grip, torque / grip])]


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
