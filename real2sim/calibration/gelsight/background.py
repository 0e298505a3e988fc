"""What one no-contact frame tells of a sensor: its markers, the gel beneath them and the camera's noise."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from poseit_sim.sensors.gelsight import Preset
from poseit_sim.sensors.gelsight.grids import series_of

_FAINTEST = 0.2
# Fewer dark spots than this are dust, and stay in the background.
_FEWEST_MARKERS = 8
_WIDEST_MARKER = 1 / 11
_MAD_TO_DEVIATION = 1.48


@dataclass(frozen=True, eq=False)
class Dots:
    """The markers in a frame.

    Attributes:
        table: (M, 4) column, row, radius and opacity.
        blur: Width of their edges in pixels.
    """

    table: np.ndarray
    blur: float

    def covered(self, frame: np.ndarray) -> np.ndarray:
        """Which pixels of another frame of this sensor its markers spoil, wherever they have moved to."""
        if not len(self.table):
            return np.zeros(frame.shape[:2], bool)
        dark = _darkness(frame, 3 * self.table[:, 2].max() + 2 * self.blur) > 0.6 * _FAINTEST
        return cv2.dilate(dark.astype(np.uint8), _disc(2 * self.blur + 3)) > 0


def find_dots(frame: np.ndarray) -> Dots:
    darkness = _darkness(frame, max(frame.shape) * _WIDEST_MARKER)
    labels, count = ndimage.label(darkness > _FAINTEST)
    rows, edges = [], []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        around = tuple(slice(max(span.start - 3, 0), span.stop + 3) for span in box)
        own = ndimage.binary_dilation(labels[around] == label, iterations=2)
        spot = darkness[around] * own
        opacity = np.median(spot[spot > 0.8 * spot.max()])
        core = np.argwhere(spot > opacity / 2)
        lengths = np.linalg.eigvalsh(np.cov(core.T, bias=True)) + 1 / 12
        if len(core) >= 3 and lengths[1] < 9 * lengths[0]:
            y, x = np.add(ndimage.center_of_mass(spot), [span.start for span in around])
            radius = np.sqrt(len(core) / np.pi)
            rows.append((x, y, radius, opacity))
            edges.append(np.count_nonzero(abs(spot / opacity - 0.5) < 0.3) / (0.6 * 2 * np.pi * radius))
    if min(count, len(rows)) < _FEWEST_MARKERS:
        return Dots(np.empty((0, 4)), 1.0)
    return Dots(np.array(rows), float(np.median(edges)))


def filled(frame: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The frame in float32, with each covered pixel a mean of the nearest others."""
    result, known = frame.astype(np.float32), (~covered).astype(np.float32)
    weighted, missing, width = result * known[..., None], covered.copy(), 2.0
    while missing.any() and width < max(frame.shape) / 8:
        weight = cv2.GaussianBlur(known, (0, 0), width)
        reached = missing & (weight > 0.25)
        result[reached] = cv2.GaussianBlur(weighted, (0, 0), width)[reached] / weight[reached, None]
        missing &= ~reached
        width *= 2
    return result


def adopted(like: Preset, frame: np.ndarray, dots: Dots, pixel: float) -> Preset:
    """`like` with the frame's background, markers and noise, at `pixel` metres a pixel."""
    height, width = frame.shape[:2]
    covered = dots.covered(frame)
    gel = filled(frame, covered)
    grain = abs(gel - cv2.GaussianBlur(gel, (0, 0), 3))[~covered]
    return replace(
        like,
        size=(height, width),
        layer=replace(like.layer, extent=(height * pixel, width * pixel)),
        background=series_of(gel.transpose(2, 0, 1), (height, width)),
        markers=((dots.table + np.array([0.5, 0.5, 0, 0])) * (1 / width, 1 / height, pixel, 1)).astype(
            np.float32
        ),
        marker_blur=dots.blur * pixel,
        noise=float(np.median(grain) * _MAD_TO_DEVIATION),
        zoom=1.0,
    )


def _darkness(frame: np.ndarray, widest: float) -> np.ndarray:
    """The share of the light that is missing from spots up to `widest` pixels across.

    A marker dims every colour, whereas a slope or a shadow dims one or two.
    """
    smooth = cv2.GaussianBlur(frame, (3, 3), 0.6)
    side = int(widest) | 1
    around = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8)).astype(np.float32)
    return np.minimum.reduce(cv2.split((around - smooth) / (around + 4)))


def _disc(diameter: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(diameter) | 1,) * 2)
