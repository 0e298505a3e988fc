"""What changed on a gel between frames, measured alike for any size, tint and marker layout.

Lengths are shares of the image's width. Colours are relative to brightness, so the exposure cancels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

_SIZE = (160, 120)
_SHADING_SIZE = (80, 60)
_WIDER_THAN_A_MARKER = np.ones((15, 15), np.uint8)
_MARKER_DARKNESS = 0.25
# Changes of colour below this are what noise, compression and moving markers' rims leave.
_SHADING_NOISE = 0.004
CONTACT_CONTRAST = 0.04
_MOTION_NOISE = 0.0005

CHANGE_FEATURES = 23
CONTACT_FEATURES = 13


class Measures(NamedTuple):
    """Amounts depend on the gel's stiffness, zoom and contrast. Proportions do not."""

    amounts: np.ndarray
    proportions: np.ndarray


@dataclass(frozen=True)
class GelFrame:
    """One image taken apart.

    Attributes:
        darkness: uint8; the markers alone, bright on black.
        shading: Colour over brightness, with the markers filled in and the mean tint removed.
        relief: The shading less its smooth part, which leaves the imprint without needing a reference.
    """

    darkness: np.ndarray
    shading: np.ndarray
    relief: np.ndarray


def take_apart(image: np.ndarray) -> GelFrame:
    small = cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA)
    # An imprint darkens one colour and lights another. Only a marker is dark in all three.
    red, green, blue = cv2.split(small)
    value = cv2.max(cv2.max(red, green), blue)
    unmarked = cv2.morphologyEx(value, cv2.MORPH_CLOSE, _WIDER_THAN_A_MARKER)
    darkness = cv2.divide(cv2.subtract(unmarked, value), unmarked, scale=255)
    covered = cv2.dilate((darkness > 255 * _MARKER_DARKNESS).astype(np.uint8), np.ones((3, 3), np.uint8))

    clear = cv2.resize(1 - covered.astype(np.float32), _SHADING_SIZE, interpolation=cv2.INTER_AREA)
    clear = cv2.merge([(clear > 0.99) + np.float32(1e-4)] * 3)
    weighted = cv2.resize(small, _SHADING_SIZE, interpolation=cv2.INTER_AREA) * clear
    filled = _blur(weighted, 3) + 0.05 * _blur(weighted, 9) + 1e-6
    # Dividing by brightness removes the exposure, the weights above and what is left of a marker's rim.
    shading = filled / cv2.transform(filled, np.full((3, 3), 1 / 3, np.float32))
    shading = cv2.subtract(shading, cv2.mean(shading))  # type: ignore[call-overload]
    return GelFrame(darkness, shading, shading - _smooth_part(shading))


def measure_change(frames: Sequence[GelFrame]) -> Measures:
    """How the markers and the imprint changed from the first frame on, which may be in contact."""
    first, last = frames[0], frames[-1]
    places, moves = track_markers(frames)
    farthest = moves[np.linalg.norm(moves, axis=2).mean(axis=1).argmax()]
    relief = [root_mean_square(frame.relief) + _SHADING_NOISE for frame in frames]
    changes = [root_mean_square(frame.shading - first.shading) + _SHADING_NOISE for frame in frames]
    relief_changes = [root_mean_square(frame.relief - first.relief) + _SHADING_NOISE for frame in frames]
    steps = [
        root_mean_square(after.relief - before.relief) + _SHADING_NOISE for before, after in pairwise(frames)
    ]
    late = root_mean_square(last.relief - frames[len(frames) // 2].relief) + _SHADING_NOISE
    imprint = [
        relief[-1] / relief[0],
        min(relief) / max(relief),
        relief_changes[-1] / relief[0],
        max(relief_changes) / relief[0],
        max(steps, default=_SHADING_NOISE) / relief[0],
        late / relief[0],
        max(changes) / relief[0],
    ]
    final, peak = _motion(places, moves[-1]), _motion(places, farthest)
    return Measures(
        np.r_[final.amounts, peak.amounts, np.log([changes[-1], max(changes)])],
        np.r_[final.proportions, peak.proportions, np.log(imprint)],
    )


def measure_contact(frames: Sequence[GelFrame]) -> np.ndarray:
    """The last frame's contact and marker field, given frames that lead to it from no contact."""
    places, moves = track_markers(frames)
    imprint = frames[-1].shading - frames[0].shading
    contact = cv2.moments((np.linalg.norm(imprint, axis=2) > CONTACT_CONTRAST).astype(np.uint8))
    width, height = _SHADING_SIZE
    area = contact["m00"] + 1
    return np.r_[
        np.concatenate(_motion(places, moves[-1])),
        np.log(area / (width * height)),
        np.log(root_mean_square(imprint) + _SHADING_NOISE),
        np.log(root_mean_square(frames[-1].relief - frames[0].relief) + _SHADING_NOISE),
        np.sqrt((contact["mu20"] + contact["mu02"]) / area) / width,
        (contact["m10"] - contact["m00"] * width / 2) / area / width,
        (contact["m01"] - contact["m00"] * height / 2) / area / width,
    ]


def _blur(image: np.ndarray, width: int) -> np.ndarray:
    return cv2.blur(image, (width, width))


def _smooth_part(image: np.ndarray) -> np.ndarray:
    """Blurred twice and sharpened once, so that the lamps' curved falloff is followed closely."""
    smooth = _blur(_blur(image, 13), 13)
    return 2 * smooth - _blur(_blur(smooth, 13), 13)


def root_mean_square(field: np.ndarray) -> float:
    return cv2.norm(field) / np.sqrt(field.shape[0] * field.shape[1])


def track_markers(frames: Sequence[GelFrame]) -> tuple[np.ndarray, np.ndarray]:
    """The markers' places about the centre (M, 2), and how far each has moved by each frame (T, M, 2)."""
    markers = (frames[0].darkness > 255 * _MARKER_DARKNESS).astype(np.uint8)
    _, _, stats, centres = cv2.connectedComponentsWithStats(markers)
    start = centres[1:][stats[1:, cv2.CC_STAT_AREA] >= 3].astype(np.float32)
    if not len(start):
        return np.zeros((1, 2)), np.zeros((len(frames), 1, 2))
    path = [start]
    for before, after in pairwise(frames):
        found, seen, _ = cv2.calcOpticalFlowPyrLK(
            before.darkness, after.darkness, path[-1], path[-1].copy(), winSize=(9, 9), maxLevel=1
        )
        path.append(np.where(seen, found, path[-1]))
    return (start - np.array(_SIZE) / 2) / _SIZE[0], (np.array(path) - start) / _SIZE[0]


def _motion(places: np.ndarray, moves: np.ndarray) -> Measures:
    """A marker field's size, shear, twist and spread. None depends on which way the sensor is mounted."""
    lengths = np.linalg.norm(moves, axis=1)
    mean, largest = lengths.mean(), np.sort(lengths)[int(0.95 * len(lengths))]
    shear = moves.mean(axis=0)
    weights = lengths + 1e-9
    arms = places - weights @ places / weights.sum()
    directions = arms / (np.linalg.norm(arms, axis=1, keepdims=True) + 0.02)
    rest = moves - shear
    twist = abs(np.mean(directions[:, 0] * rest[:, 1] - directions[:, 1] * rest[:, 0]))
    spread = np.mean(np.sum(directions * rest, axis=1))
    sizes = np.array([mean, largest, np.linalg.norm(shear), twist])
    shares = np.array([sizes[2], twist, spread]) / (mean + _MOTION_NOISE)
    return Measures(np.log1p(sizes / _MOTION_NOISE), shares)
