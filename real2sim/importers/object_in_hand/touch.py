"""Tare the BioTacs, whose counts the release stores raw, and clear contact flags that have gone stale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from real2sim.importers.object_in_hand.recording import Recording

_LEAST_IDLE_FRAMES = 3
_FRAMES_COMPARED = 500
# In mean absolute counts over a sensor's electrodes. Noise alone is about 0.5.
_LEAST_IDLE_SPREAD = 3.0
_PRESSURE_AT_TOUCH = 10


class _Rest(NamedTuple):
    """One finger's resting counts, and how far from them it strays while it touches nothing."""

    source: str
    electrodes: np.ndarray
    pressure: float
    spread: float


def tare(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings of one hand, in the order that they were made, with tared counts."""
    rests = zip(*(_rests(recordings, finger) for finger in range(5)), strict=True)
    return [_tared(recording, own) for recording, own in zip(recordings, rests, strict=True)]


def _tared(recording: Recording, rests: Sequence[_Rest]) -> Recording:
    signals = dict(recording.signals)
    live = np.count_nonzero(signals["electrodes"], axis=2) > 0
    signals["electrodes"] = (signals["electrodes"] - [rest.electrodes for rest in rests]) * live[..., None]
    if "pressure" in signals:
        signals["pressure"] = (signals["pressure"] - [rest.pressure for rest in rests]) * live
    if "touching" in signals:
        signals["touching"] = signals["touching"] & live
        if recording.layout != "bag":
            # The extractor repeats the last message while no finger touches, so only then are flags wrong.
            pressed = abs(signals["electrodes"]).mean(axis=2) > [rest.spread for rest in rests]
            signals["touching"] &= (pressed & signals["touching"]).any(axis=1, keepdims=True)
    sources = [rest.source if live[:, finger].any() else "dead" for finger, rest in enumerate(rests)]
    return replace(recording, signals=signals, tare=sources)


def _rests(recordings: Sequence[Recording], finger: int) -> list[_Rest]:
    """A stale flag says touching, never the reverse, so frames without a flag can be trusted to be idle."""
    readings = [_live_readings(recording, finger) for recording in recordings]
    idle = {
        place: _rest_over(own, ~own["touching"], "idle")
        for place, own in enumerate(readings)
        if "touching" in own and np.count_nonzero(~own["touching"]) >= _LEAST_IDLE_FRAMES
    }
    if not idle:
        shared = set.intersection(*map(set, readings))
        pooled = {name: np.concatenate([own[name] for own in readings]) for name in shared}
        return [_lightest_rest(pooled)] * len(recordings)
    nearest = abs(np.subtract.outer(range(len(recordings)), list(idle))).argmin(axis=1)
    borrowed = [rest._replace(source="borrowed") for rest in idle.values()]
    return [idle.get(place, borrowed[other]) for place, other in enumerate(nearest)]


def _live_readings(recording: Recording, finger: int) -> dict[str, np.ndarray]:
    live = recording.signals["electrodes"][:, finger].any(axis=1)
    names = recording.signals.keys() & {"electrodes", "pressure", "touching"}
    return {name: recording.signals[name][live, finger] for name in names}


def _lightest_rest(readings: dict[str, np.ndarray]) -> _Rest:
    counts = readings["electrodes"]
    if not len(counts):
        return _Rest("dead", np.zeros(19), 0, 0)
    if "pressure" in readings:
        frames = readings["pressure"] <= readings["pressure"].min() + _PRESSURE_AT_TOUCH
    else:
        # A contact lowers a few electrodes and raises most, so at rest the typical one is at its lowest.
        compared = counts[:: 1 + len(counts) // _FRAMES_COMPARED]
        lightest = compared[np.median(compared[None] - compared[:, None], axis=2).mean(axis=1).argmax()]
        frames = abs(counts - lightest).mean(axis=1) <= _LEAST_IDLE_SPREAD
    # This may still be a touch, so no flag is cleared by it.
    return _rest_over(readings, frames, "lightest")._replace(spread=-np.inf)


def _rest_over(readings: dict[str, np.ndarray], frames: np.ndarray, source: str) -> _Rest:
    counts = readings["electrodes"][frames]
    electrodes = np.median(counts, axis=0)
    spread = max(np.percentile(abs(counts - electrodes).mean(axis=1), 90), _LEAST_IDLE_SPREAD)
    pressure = np.median(readings["pressure"][frames]) if "pressure" in readings else 0
    return _Rest(source, electrodes, pressure, spread)
