"""Tare the BioTacs, whose counts the release stores raw, and clear contact flags that have gone stale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from real2sim.importers.object_in_hand.recording import Recording

_LEAST_IDLE_FRAMES = 3
_FRAMES_COMPARED = 200
# In mean absolute counts over a sensor's electrodes. Noise alone is about 0.5.
_LEAST_IDLE_SPREAD = 3.0
_PRESSURE_AT_TOUCH = 10


class _Rest(NamedTuple):
    """One finger's resting counts, and how far from them it strays while it touches nothing."""

    electrodes: np.ndarray
    pressure: float
    spread: float


def tare(recordings: Sequence[Recording]) -> list[tuple[Recording, list[str]]]:
    """One object's recordings with tared counts, and where each finger's resting level came from.

    The sources are ``idle`` (frames with no contact flag), ``borrowed`` (those of the nearest sequence),
    ``lightest`` (the frames that seem least pressed) and ``dead``.
    """
    idle = [[_idle_rest(recording, finger) for recording in recordings] for finger in range(5)]
    return [_tared(recording, place, idle) for place, recording in enumerate(recordings)]


def _tared(recording: Recording, place: int, idle: list[list[_Rest | None]]) -> tuple[Recording, list[str]]:
    signals = {name: values.copy() for name, values in recording.signals.items()}
    alive = signals["electrodes"].any(axis=2)
    at_rest, sources = ~alive, []
    for finger, live in enumerate(alive.T):
        known = [(abs(other - place), rest) for other, rest in enumerate(idle[finger]) if rest]
        if not live.any():
            rest, source = _Rest(np.zeros(19), 0, 0), "dead"
        elif known:
            distance, rest = min(known, key=lambda pair: pair[0])
            source = "borrowed" if distance else "idle"
        else:
            rest, source = _lightest_rest(recording, finger), "lightest"
        sources.append(source)
        signals["electrodes"][live, finger] -= rest.electrodes
        if "pressure" in signals:
            signals["pressure"][:, finger] = (signals["pressure"][:, finger] - rest.pressure) * live
        if source != "lightest":
            at_rest[:, finger] |= abs(signals["electrodes"][:, finger]).mean(axis=1) <= rest.spread
    if "touching" in signals:
        signals["touching"] &= alive
        if recording.layout != "bag":
            # The extractor repeats the last message while no finger touches, so only then are flags wrong.
            signals["touching"][(at_rest | ~signals["touching"]).all(axis=1)] = False
    return replace(recording, signals=signals), sources


def _idle_rest(recording: Recording, finger: int) -> _Rest | None:
    """A stale flag says touching, never the reverse, so frames without a flag can be trusted."""
    if "touching" not in recording.signals:
        return None
    idle = ~recording.signals["touching"][:, finger] & recording.signals["electrodes"][:, finger].any(axis=1)
    return _rest_over(recording, finger, idle) if idle.sum() >= _LEAST_IDLE_FRAMES else None


def _lightest_rest(recording: Recording, finger: int) -> _Rest:
    counts = recording.signals["electrodes"][:, finger]
    live = counts.any(axis=1)
    if "pressure" in recording.signals:
        pressure = recording.signals["pressure"][:, finger]
        return _rest_over(recording, finger, live & (pressure <= pressure[live].min() + _PRESSURE_AT_TOUCH))
    # A contact lowers a few electrodes and raises most, so at rest the typical electrode is at its lowest.
    compared = counts[live][:: 1 + live.sum() // _FRAMES_COMPARED]
    lightest = compared[np.median(compared[None] - compared[:, None], axis=2).mean(axis=1).argmax()]
    return _rest_over(recording, finger, abs(counts - lightest).mean(axis=1) <= _LEAST_IDLE_SPREAD)


def _rest_over(recording: Recording, finger: int, frames: np.ndarray) -> _Rest:
    counts = recording.signals["electrodes"][frames, finger]
    electrodes = np.median(counts, axis=0)
    spread = max(np.percentile(abs(counts - electrodes).mean(axis=1), 90), _LEAST_IDLE_SPREAD)
    pressure = recording.signals.get("pressure")
    return _Rest(electrodes, 0 if pressure is None else np.median(pressure[frames, finger]), spread)
