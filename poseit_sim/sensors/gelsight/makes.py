"""Gels and cameras of other makes, far wider than `variation`, for a model that must suit any GelSight."""

from dataclasses import replace

import cv2
import numpy as np

from poseit_sim.sensors.gelsight.preset import Preset

_MARKERS_ACROSS = (7, 15)
_GRID_TURN = 0.2
# The shipped presets' fitted squeezes lie at the ends of these ranges, near and far.
_SQUEEZES = ((3e-4, 1e-3), (1e-3, 0.015))
_FAINTEST = 0.2
_QUALITIES = (40, 95)
_BLOTCH_LEVELS = 1.8
_BLOTCHES = (40, 53)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def with_printed_markers(preset: Preset, rng: np.random.Generator) -> Preset:
    """A square grid of equal dots, with its own pitch, turn, size and darkness."""
    height, width = preset.layer.extent
    pitch, reach = width / rng.uniform(*_MARKERS_ACROSS), _MARKERS_ACROSS[1]
    steps = np.arange(-reach, reach + 1)
    grid = ((steps + rng.random())[:, None] + 1j * (steps + rng.random())).ravel()
    grid += log_uniform(rng, 0.004, 0.03) * (rng.standard_normal((len(grid), 2)) @ (1, 1j))
    grid *= pitch * np.exp(1j * rng.normal(0, _GRID_TURN))
    places = np.column_stack([grid.real / width, grid.imag / height])
    places = places[(abs(places) < 0.55).all(axis=1)] + 0.5
    looks = np.tile([pitch * rng.uniform(0.12, 0.24), rng.uniform(0.5, 0.85)], (len(places), 1))
    markers = np.hstack([places, looks]).astype(np.float32)
    return replace(preset, markers=markers, marker_blur=pitch * rng.uniform(0.03, 0.1))


def with_other_flow(preset: Preset, give: float, rng: np.random.Generator) -> Preset:
    """Markers that a shear moves `give` times as far, and that a press spreads by a drawn amount."""
    near, far = preset.flow.compliance
    squeeze = log_uniform(rng, *_SQUEEZES[0]), log_uniform(rng, *_SQUEEZES[1])
    return replace(preset, flow=replace(preset.flow, compliance=(give * near, give * far), squeeze=squeeze))


def faint(preset: Preset, rng: np.random.Generator) -> Preset:
    """Imprints of lower contrast, as under dim lights or from a soft object."""
    contrast = np.float32(log_uniform(rng, _FAINTEST, 1))
    return replace(preset, shading=contrast * preset.shading, shadows=contrast * preset.shadows)


def compressed(images: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """A cheap camera's video: blotches of colour that differ in every frame, and JPEG's blocks."""
    quality, levels = int(rng.uniform(*_QUALITIES)), rng.uniform(0, _BLOTCH_LEVELS)
    filmed = []
    for image in images:
        blotches = cv2.resize(levels * rng.standard_normal((*_BLOTCHES, 3), np.float32), image.shape[1::-1])
        bgr = cv2.add(image[..., ::-1], blotches, dtype=cv2.CV_8U)
        _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
        filmed.append(np.ascontiguousarray(np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))[..., ::-1]))
    return filmed
