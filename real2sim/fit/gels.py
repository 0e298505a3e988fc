"""A set of gels: each has the background, the markers and the noise of one episode."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from poseit_sim.corpus import Episode
from poseit_sim.models.gel import take_apart
from poseit_sim.sensors.gelsight import Preset
from real2sim.calibration.gelsight.background import adopted, find_dots

MOST_GELS = 16
_COMPARED_CLIPS = 8
_WIDEST = 640
# Too few to draw an imprint, and enough for the lamps' falloff.
_SMOOTH_ORDERS = (4, 5)


def fit_gels(episodes: Sequence[Episode], like: Preset, credit: str) -> tuple[list[Preset], str]:
    """Presets from an even spread of the episodes, and what they rest on. The lights are those of `like`."""
    like = replace(like, credit=credit)
    if untouched := [each["tactile_reference"] for each in episodes if "tactile_reference" in each]:
        frames = [untouched[group[0]][0] for group in _groups(len(untouched))]
        return [_preset(like, frame) for frame in frames], "no-contact frames"
    clips, presets = [each["tactile"] for each in episodes if "tactile" in each], []
    # A clip may begin in contact, so the flattest first frame is taken, and only its smooth part.
    for group in _groups(len(clips)):
        frames = [clips[at][0] for at in group[:: -(-len(group) // _COMPARED_CLIPS)]]
        preset = _preset(like, min(frames, key=lambda frame: np.square(take_apart(frame).relief).sum()))
        rows, columns = _SMOOTH_ORDERS
        presets.append(replace(preset, background=preset.background[:, :rows, :columns]))
    return presets, "first frames of clips, smoothed since they may be in contact"


def _groups(count: int) -> list[np.ndarray]:
    return np.array_split(np.arange(count), min(count, MOST_GELS)) if count else []


def _preset(like: Preset, frame: np.ndarray) -> Preset:
    if (scale := _WIDEST / max(frame.shape)) < 1:
        frame = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return adopted(like, frame, find_dots(frame), like.view[1] / frame.shape[1])
