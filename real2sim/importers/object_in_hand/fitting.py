"""Settle which frame the recorded poses are in, by drawing our mesh under each candidate."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from poseit_sim.mesh import Mesh
from poseit_sim.sensors.camera import Camera
from poseit_sim.sensors.realsense import INTRINSICS, SIZE
from real2sim.importers.object_in_hand.recording import Picture, Recording

# Above what 10 mm of calibration error leaves, and half of what the wrong frames do.
LARGEST_RESIDUAL = 0.014
LEAST_SEEN = 0.15
_FRAMES = 24
_WORST_ERROR = 0.03
# A surface this far in front of the mesh is taken to be the hand.
_HAND_GAP = 0.015
# The extractor's masks are made of discs of radius 5 pixels.
_MASK_MARGIN = np.ones((13, 13), np.uint8)
_ALIKE_RATIO, _ALIKE_METRES = 1.25, 0.0005

_TILES, _TILE_PIXELS = 6, 256
_GREEN, _RED, _WHITE = (0, 255, 0), (255, 0, 0), (255, 255, 255)


class View(NamedTuple):
    picture: Picture
    camera_T_posed: np.ndarray


class Fit(NamedTuple):
    """How well one candidate explains the pictures.

    Attributes:
        residual: The mean error of depth in metres, over the pixels of the mesh that the hand does not hide.
            None counts for more than 30 mm, which a masked pixel that the mesh misses also costs.
        seen: The share of the mesh's pixels with a depth reading at which that reading is on the mesh.
        outlines: The mesh's pixels in each view.
    """

    residual: float
    seen: float
    outlines: list[np.ndarray]

    @property
    def fits(self) -> bool:
        return self.residual <= LARGEST_RESIDUAL and self.seen >= LEAST_SEEN


def sample_views(recordings: Sequence[Recording]) -> tuple[list[View], list[str]]:
    """Frames spread over all the sequences, and why any of them could not be read."""
    views, faults = [], []
    each = -(-_FRAMES // len(recordings))
    for recording in recordings[:: 1 + len(recordings) // (2 * _FRAMES)]:
        positions = np.unique(((np.arange(each) + 0.5) * len(recording.times) / each).astype(int))
        try:
            for position, picture in zip(positions, recording.pictures(positions.tolist()), strict=True):
                if isinstance(picture, str):
                    faults.append(picture)
                else:
                    views.append(View(picture, recording.camera_T_posed[position]))
        except ValueError as error:
            faults.append(str(error))
    return views, faults


def fit_candidate(views: Sequence[View], mesh: Mesh, posed_T_object: np.ndarray) -> Fit:
    camera = Camera(SIZE, INTRINSICS, np.eye(4))
    gaps, missed, outlines = [], 0, []
    for picture, camera_T_posed in views:
        depth = camera.render([(mesh, camera_T_posed @ posed_T_object, 1)]).depth
        outlines.append(outline := depth > 0)
        measured = outline & (picture.depth > 0)
        gaps.append(picture.depth[measured] - depth[measured])
        if picture.mask is not None:
            missed += int(
                np.count_nonzero(picture.mask[cv2.dilate(outline.view(np.uint8), _MASK_MARGIN) == 0])
            )
    behind = np.concatenate(gaps)
    errors = np.minimum(abs(behind[behind > -_HAND_GAP]), _WORST_ERROR)
    if not len(errors):
        return Fit(_WORST_ERROR, 0.0, outlines)
    residual = (errors.sum(dtype=float) + missed * _WORST_ERROR) / (len(errors) + missed)
    return Fit(float(residual), float(np.mean(abs(behind) < _HAND_GAP)), outlines)


def best_candidates(fits: dict[str, Fit]) -> list[str]:
    """The best candidate, and any that is nearly as good. Empty if none fits."""
    least = min((fit.residual for fit in fits.values() if fit.fits), default=-np.inf)
    alike = least * _ALIKE_RATIO + _ALIKE_METRES
    return [name for name, fit in fits.items() if fit.seen >= LEAST_SEEN and fit.residual <= alike]


def describe_fit(name: str, fit: Fit) -> str:
    return f"{name}: residual {fit.residual * 1000:.1f} mm, {fit.seen:.0%} seen"


def overlay(views: Sequence[View], fits: dict[str, Fit], chosen: str | None) -> bytes:
    """A PNG with a row of frames for each candidate. The mesh's outline is green for the chosen one."""
    shown = np.unique(np.linspace(0, len(views) - 1, _TILES).round().astype(int))
    rows = []
    for name, fit in fits.items():
        tiles = []
        for place in shown:
            image = views[place].picture.rgb.copy()
            contours = cv2.findContours(
                fit.outlines[place].view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
            )
            cv2.drawContours(image, contours[0], -1, _GREEN if name == chosen else _RED, 2)
            tiles.append(_tile(image, np.any([each.outlines[place] for each in fits.values()], axis=0)))
        title = np.zeros((28, _TILE_PIXELS * _TILES, 3), np.uint8)
        text = describe_fit(name, fit) + (" (chosen)" if name == chosen else "")
        cv2.putText(title, text, (6, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _WHITE, 1, cv2.LINE_AA)
        blank = np.zeros((_TILE_PIXELS, _TILE_PIXELS * (_TILES - len(tiles)), 3), np.uint8)
        rows += [title, np.hstack([*tiles, blank])]
    return cv2.imencode(".png", cv2.cvtColor(np.vstack(rows), cv2.COLOR_RGB2BGR))[1].tobytes()


def _tile(image: np.ndarray, outlines: np.ndarray) -> np.ndarray:
    """The square around every candidate's outline."""
    left, top, width, height = cv2.boundingRect(outlines.view(np.uint8))
    side = min(int(1.3 * max(width, height)) or SIZE[0], SIZE[0])
    corner = np.clip([top + (height - side) // 2, left + (width - side) // 2], 0, np.subtract(SIZE, side))
    square = image[corner[0] : corner[0] + side, corner[1] : corner[1] + side]
    return cv2.resize(square, (_TILE_PIXELS, _TILE_PIXELS), interpolation=cv2.INTER_AREA)
