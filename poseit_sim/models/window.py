"""The slip model's inputs: what the gel did over a window that starts in contact, with no reference frame."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from poseit_sim.models import gel
from poseit_sim.models.interface import Readings

_FRAMES = 8
# Deviations in pixels of the shading. Between them lie the imprint's texture, and then its shape.
_BLURS = (0.8, 2.0, 4.5)
_RIMS = (2, 4)
_COLOUR_NOISE = 0.001
# Shares of the image's width.
_MOTION_NOISE, _STEP_NOISE = 0.0005, 0.0002
_MARKER_REACH = 0.05
_FLOW_CELL = 4

_Bands = tuple[np.ndarray, ...]


def window_features(readings: Readings) -> np.ndarray:
    tactile = readings["tactile"]
    picks = np.unique(tactile.position_at(np.linspace(tactile.times[0], tactile.times[-1], _FRAMES)))
    frames = [gel.take_apart(image) for image in tactile[picks]]
    places, moves = gel.track_markers(frames)
    bands = [_bands(frame.shading) for frame in frames]
    slid = [
        _sliding(bands[since], bands[-1], _carried_back(frames[-1].shading, places, moves[-1] - moves[since]))
        for since in (0, min(len(frames) // 2, len(frames) - 2))
    ]
    ratios = np.concatenate([_firmness(bands[-1]), *slid, _settling(moves, bands)])
    return np.r_[gel.measure_change(frames).proportions, np.log(ratios)]


def _bands(shading: np.ndarray) -> _Bands:
    blurred = [cv2.GaussianBlur(shading, (0, 0), deviation) for deviation in _BLURS]
    pairs = zip(pairwise(blurred), _RIMS, strict=True)
    return tuple((sharper - softer)[rim:-rim, rim:-rim] for (sharper, softer), rim in pairs)


def _strength(field: np.ndarray) -> float:
    return gel.root_mean_square(field) + _COLOUR_NOISE


def _firmness(bands: _Bands) -> np.ndarray:
    """How strong the imprint is: overall, at a typical place, and at its strongest. Light grips fail."""
    levels = [np.quantile(np.linalg.norm(band, axis=2), (0.5, 0.98)) + _COLOUR_NOISE for band in bands]
    return np.concatenate([list(map(_strength, bands)), *levels])


def _carried_back(shading: np.ndarray, places: np.ndarray, moves: np.ndarray) -> _Bands:
    """The imprint with the markers' motion undone."""
    height, width = shading.shape[:2]
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    cells = (pixels[::_FLOW_CELL, ::_FLOW_CELL] + (_FLOW_CELL - np.array([width, height])) / 2) / width
    weights = np.exp(-np.square(cells[:, :, None] - places).sum(axis=3) / (2 * _MARKER_REACH**2)) + 1e-12
    flow = width * weights @ moves / weights.sum(axis=2, keepdims=True)
    sources = pixels + cv2.resize(flow.astype(np.float32), (width, height))
    return _bands(cv2.remap(shading, *cv2.split(sources), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))  # type: ignore[call-overload]


def _sliding(before: _Bands, after: _Bands, carried_back: _Bands) -> np.ndarray:
    """A stuck imprint rides with the markers. What else changed, against the imprint and the whole change."""
    shares = []
    for old, new, back in zip(before, after, carried_back, strict=True):
        unexplained = _strength(back - old)
        shares += [unexplained / (_strength(old) + _strength(new)), unexplained / _strength(new - old)]
    return np.array(shares)


def _settling(moves: np.ndarray, bands: Sequence[_Bands]) -> np.ndarray:
    """Whether the markers spring back or wander, and whether they and the imprint are at rest by the end."""
    distances = np.linalg.norm(moves, axis=2).mean(axis=1) + _MOTION_NOISE
    steps = np.linalg.norm(np.diff(moves, axis=0), axis=2).mean(axis=1) + _STEP_NOISE
    changes = np.array([_strength(after[0] - before[0]) for before, after in pairwise(bands)])
    late_step, late_change = steps[-2:].mean(), changes[-2:].mean()
    markers = [
        distances[-1] / distances.max(),
        distances[-1] / steps.sum(),
        late_step / steps.max(),
        late_step,
    ]
    return np.array([*markers, late_change / changes.max(), late_change / _strength(bands[-1][0])])
