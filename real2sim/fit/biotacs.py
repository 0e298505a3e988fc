"""The levels and the noise of a hand's BioTacs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from poseit_sim.corpus import Episode
from poseit_sim.corpus.in_hand import FINGERS, PAPER_OBJECTS
from poseit_sim.errors import PoseItError
from poseit_sim.generation import InHandEpisodes, InHandSettings
from poseit_sim.rigs.hand.settings import LIMITS, Fingertips
from poseit_sim.rigs.hand.station import HandStation
from poseit_sim.rigs.hand.touch import Touch
from poseit_sim.sensors.biotac.preset import Preset, load_preset
from real2sim.fit.findings import Finding, measured

_GRASPS, _SECONDS = 14, 1.0
_GAINS = np.geomspace(0.05, 8, 8)
_THINNING = 5
_OUTLIER = 6


def dead_fingers(episodes: Sequence[Episode]) -> list[str]:
    alive = np.mean([each["electrodes"][:].any(axis=(0, 2)) for each in episodes], axis=0)
    return [name for name, share in zip(FINGERS, alive, strict=True) if share < 0.5]


def touch_level(counts: np.ndarray) -> float:
    """The RMS of each finger's (T, 5, ...) counts, summed over the fingers, in a mean frame."""
    return (
        np.sqrt(np.square(counts.reshape(*counts.shape[:2], -1), dtype=float).mean(axis=2)).sum(axis=1).mean()
    )


def resting_noise(episode: Episode, signal: str) -> float:
    """Of the counts of the live fingers that touch nothing. NaN if there are none, or no flags."""
    if "touching" not in episode:
        return np.nan
    counts = episode[signal][:].reshape(len(episode[signal]), len(FINGERS), -1)
    idle = ~episode["touching"][:] & counts.any(axis=(0, 2))
    if not (steps := np.abs(np.diff(counts, axis=0)[idle[1:] & idle[:-1]])).size:
        return np.nan
    return float(np.sqrt(np.square(steps[steps <= _OUTLIER * (np.median(steps) + 1)]).mean() / 2))


def fit_noisy_preset(episodes: Sequence[Episode], credit: str) -> Preset | None:
    """The shipped preset with the corpus's noise."""
    noises = [noise for each in episodes if np.isfinite(noise := resting_noise(each, "electrodes"))]
    return replace(load_preset(), credit=credit, noise=float(np.median(noises))) if noises else None


def fit_gain(episodes: Sequence[Episode], scenarios: Sequence[str]) -> Finding:
    """No sensor reads the force, so a few grasps are simulated, and read at each of several gains."""
    if not (level := np.mean([touch_level(each["electrodes"][:]) for each in episodes])) > 0:
        return Finding("biotac.gain", None, "every electrode reads zero")
    known = sorted({each.meta.get("object", "") for each in episodes} & set(PAPER_OBJECTS.values()))
    settings = InHandSettings(known or InHandSettings.objects, scenarios=tuple(scenarios), seconds=_SECONDS)
    source, dead, grasps, levels = InHandEpisodes(settings, seed=0), tuple(dead_fingers(episodes)), [], []
    for index in range(_GRASPS):
        with suppress(PoseItError):
            start, states = source.attempt(index)
            if states:
                grasps.append((start, states[::_THINNING]))
    for gain in _GAINS:
        station = HandStation(replace(settings, biotac=Fingertips(variation=0, gain=(gain, gain), dead=dead)))
        readings = (
            Touch(start, station, np.random.default_rng(0)).read(states, np.zeros(len(states)))
            for start, states in grasps
        )
        levels.append(np.mean([touch_level(each.electrodes) for each in readings]))
    middle = np.exp(np.interp(np.log(level), np.log(np.maximum.accumulate(levels)), np.log(_GAINS)))
    gains = middle * np.divide(Fingertips.gain, np.mean(Fingertips.gain))
    return measured("biotac.gain", gains, LIMITS["biotac.gain"], f"a level of {level:.0f} counts")
