"""From depth maps to the colours of the gel. The smooth parts are small matrix products."""

import cv2
import numpy as np

from poseit_sim.errors import InputError
from poseit_sim.render import gel_shading
from poseit_sim.render.devices import Array, Host
from poseit_sim.sensors.gelsight.grids import COARSE, FINE, blur, centres, evaluate, resample
from poseit_sim.sensors.gelsight.preset import SHADOW_SIDES, Preset

DEEPEST = 0.02
MM_PER_METRE = 1000

# The gel beside a wide contact sinks to half of this share of its depth.
_DRAPE = 0.6
# Steepens the drape, for the part of a sharp edge's drop that no pixel can show as a slope.
_SKIRT = 1.6
_FAINTEST_LEVEL = 0.5
_SHALLOWEST_DRAPE = 1e-9
_FEWEST_STRIPS = 10


class _Axis:
    """The matrices that act along the rows, or those along the columns, transposed."""

    def __init__(self, preset: Preset, axis: int, device: Host) -> None:
        fine, coarse, side = FINE[axis], COARSE[axis], preset.view[axis]
        drape = np.sqrt(_DRAPE) * blur(centres(fine), fine, preset.drape_width / side)
        halve = resample(centres(coarse), fine)
        step = preset.shadow_length / side
        places = (centres(coarse) + step * (np.arange(SHADOW_SIDES)[:, None] - 1)).ravel()
        self.drape, self.slope, self.halve, self.nearby, self.double = (
            device.put(matrix.T if axis else matrix)
            for matrix in (
                drape,
                _SKIRT * np.gradient(drape, side / fine, axis=0),
                halve,
                blur(places, coarse, step / 2),
                resample(centres(fine), coarse),
            )
        )


class Optics:
    """A preset's lights at one image size.

    Attributes:
        pixel: (width, height) of a pixel in metres.
    """

    def __init__(self, preset: Preset, size: tuple[int, int], device: Host) -> None:
        height, width = size
        self.pixel = preset.view[1] / width, preset.view[0] / height
        self._device, self._tallest_shadow = device, preset.tallest_shadow
        self._rows, self._columns = _Axis(preset, 0, device), _Axis(preset, 1, device)

        planes = evaluate(preset.background, centres(height), centres(width), preset.zoom)
        background = cv2.merge([cv2.add(plane, 0, dtype=cv2.CV_8U) for plane in planes])
        self._background = device.put(background, "uint8")
        packed = cv2.cvtColor(background, cv2.COLOR_RGB2RGBA).view("<i4")[..., 0]
        self._packed_background = device.put(packed, "int32")

        self._strip = int(np.clip(width // _FEWEST_STRIPS, 1, gel_shading.WIDEST_STRIP))
        starts = (np.arange(0, width + self._strip, self._strip) + 0.5) / width
        weights = evaluate(preset.shading, np.arange(1, FINE[0]) / FINE[0], starts, preset.zoom)
        weights = weights.reshape(-1, *weights.shape[2:]).transpose(1, 2, 0)
        self._weights = device.put(np.stack([weights[:, :-1], np.diff(weights, axis=1) / self._strip], 3))

        shadows = evaluate(preset.shadows * MM_PER_METRE, centres(COARSE[0]), centres(COARSE[1]), preset.zoom)
        by_side = shadows.reshape(3, SHADOW_SIDES, SHADOW_SIDES, *COARSE)
        self._shadows = device.put(by_side.transpose(0, 1, 3, 2, 4))

    def pool(self, depth: Array) -> Array:
        """(N, *FINE) mean depths. This is the one pass over every pixel, so it checks them too."""
        cells = self._device.empty((len(depth), *FINE))
        gel_shading.pool(depth, cells, self._device.is_worth_sharing(depth, 150_000))
        if not cells.max() <= DEEPEST:
            raise InputError(
                f"A depth map holds metres that the object reaches into the gel, up to {DEEPEST}. "
                f"This one has values near {float(cells.max()):.3g}."
            )
        return cells

    def halve(self, cells: Array) -> Array:
        return self._rows.halve @ cells @ self._columns.halve

    def paint(self, depth: Array, cells: Array, images: Array) -> None:
        """Fill (N, H, W, 3) images with the gel, without its markers."""
        layers = self._drape(cells)
        drape = self.halve(layers[:, 0])
        shadows = self._device.xp.einsum("naibj,caibj->ncij", self._overhang(drape), self._shadows)
        layers[:, 3:] = self._rows.double @ shadows @ self._columns.double
        visible = (shadows * shadows).sum(1) > _FAINTEST_LEVEL**2
        activity = self._device.put((drape > _SHALLOWEST_DRAPE) * gel_shading.DRAPED + visible, "uint8")
        images[...] = self._background
        parallel = self._device.is_worth_sharing(depth, 40_000)
        bands = self._device.bands_per_image
        tables = self._weights, self._packed_background
        layers = layers.reshape(len(layers), -1)
        gel_shading.shade(depth, layers, activity, *tables, *self.pixel, self._strip, bands, images, parallel)

    def features(self, depth: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """What a preset's shading and then its shadows weigh, at some (row, column) of one depth map."""
        layers = self._drape(self.pool(depth[None]))
        samples = np.empty((len(pixels), gel_shading.TERMS + 1), np.float32)
        gel_shading.sample_terms(depth[None], layers, pixels, *self.pixel, samples)
        overhang = self._overhang(self.halve(layers[:, 0]))[0].transpose(1, 3, 0, 2).reshape(*COARSE, -1)
        places = ((pixels + 0.5) / depth.shape * COARSE - 0.5).astype(np.float32)
        shadows = [
            cv2.remap(each, places[:, 1:], places[:, :1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for each in cv2.split(overhang * MM_PER_METRE)
        ]
        return np.hstack([samples[:, :-1], samples[:, -1:] * np.hstack(shadows)])

    def _drape(self, cells: Array) -> Array:
        layers = self._device.empty((len(cells), gel_shading.LAYERS, *FINE))
        across = cells @ self._columns.drape
        layers[:, 0] = self._rows.drape @ across
        layers[:, 1] = self._rows.drape @ (cells @ self._columns.slope)
        layers[:, 2] = self._rows.slope @ across
        return layers

    def _overhang(self, drape: Array) -> Array:
        """(N, 3, rows, 3, columns) metres by which the gel around each cell stands in the light's way."""
        nearby = self._rows.nearby @ drape @ self._columns.nearby
        nearby = nearby.reshape(-1, SHADOW_SIDES, COARSE[0], SHADOW_SIDES, COARSE[1])
        return (nearby - drape[:, None, :, None]).clip(0, self._tallest_shadow)
