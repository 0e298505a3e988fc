"""How press, shear and twist move the markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.render.devices import Array, Host
from poseit_sim.render.gel_markers import draw_markers, friction_traction
from poseit_sim.sensors.gelsight.grids import COARSE, bell, centres
from poseit_sim.sensors.gelsight.preset import Preset

# The gel stiffens as it shears, and no marker gets further from its place than this many metres.
_FURTHEST = 0.004
_FURTHEST_SINKING = 0.0004


@dataclass(frozen=True)
class GelLoad:
    """What the object does to the gel besides pressing it, in the pad frame.

    The patch can carry a shear of friction x normal force, or a twist of that times its radius, or a mix
    on the ellipsoid between them. Under a larger load the object slides, and the markers go no further.

    Attributes:
        shear: (x, y) newtons.
        twist: Newton metres about +z through the centre of pressure. Positive turns x towards y.
        friction: Coefficient between the gel and the object.
        normal: Newtons. By default, the sum of the pressure that is in view.
    """

    LARGEST: ClassVar[float] = 1e4

    shear: tuple[float, float] = (0.0, 0.0)
    twist: float = 0.0
    friction: float = 1.0
    normal: float | None = None

    def __post_init__(self) -> None:
        if np.shape(self.shear) != (2,):
            raise InputError(f"shear must be (x, y) in newtons, not {self.shear!r}.")
        for component in self.shear:
            require_within("shear", component, -self.LARGEST, self.LARGEST, "N")
        require_within("twist", self.twist, -self.LARGEST, self.LARGEST, "N m")
        require_within("friction", self.friction, 0, 100)
        if self.normal is not None:
            require_within("normal", self.normal, 0, self.LARGEST, "N")


class Markers:
    """A preset's markers at one image size.

    Attributes:
        rest: (M, 2) column and row of each marker on the untouched gel.
    """

    def __init__(self, preset: Preset, size: tuple[int, int], device: Host) -> None:
        self._preset, self._device = preset, device
        height, width = preset.view
        self._pixel = width / size[1], height / size[0]
        self._cell = width / COARSE[1], height / COARSE[0]
        dots = preset.markers.copy()
        dots[:, :2] = (0.5 + (dots[:, :2] - 0.5) * preset.zoom) * size[::-1] - 0.5
        self._dots, self.rest = device.put(dots), device.put(dots[:, :2])

        flow = preset.flow
        (y, dy, ddy), (x, dx, ddx) = (
            _spreading(cells, side, flow.widths) for cells, side in zip(COARSE, preset.view, strict=True)
        )
        pairs = [flow.squeeze, flow.compliance, np.multiply(flow.pile_up, np.square(flow.widths))]
        squeeze, compliance, pile = np.array(pairs).reshape(3, -1, 1, 1)
        # Matrices for the rows and for the columns, by direction of motion, direction of traction and part.
        press = -squeeze * np.array([y, dy]), np.array([dx, x])
        drag = (
            compliance * np.array([[y, dy], [dy, y + pile * ddy]]),
            np.array([[x + pile * ddx, pile * dx], [pile * dx, x]]),
        )
        self._press, self._drag = (
            (device.put(rows), device.put(columns.swapaxes(-1, -2))) for rows, columns in (press, drag)
        )
        places = np.meshgrid((centres(COARSE[1]) - 0.5) * width, (centres(COARSE[0]) - 0.5) * height)
        self._places = np.reshape(places, (2, -1))
        self._swell = device.put(flow.magnification * np.stack(places))

    def traction(self, cells: Array, loads: Sequence[GelLoad]) -> Array:
        """(N, 2, *COARSE) pascals along x and y, for (N, *COARSE) mean depths."""
        rows = [(*load.shear, load.twist, load.friction, load.normal or 0) for load in loads]
        traction = self._device.empty((len(cells), 2, *COARSE))
        pressure = self._device.put(self._preset.layer.pressure(cells))
        parallel = self._device.is_worth_sharing(cells, 4000)
        friction_traction(pressure, self._device.put(rows), *self._cell, traction, parallel)
        return traction

    def draw(self, cells: Array, loads: Sequence[GelLoad] | None, images: Array) -> Array:
        """Draw the markers into the images, and return their (N, M, 2) displacements in pixels."""
        shifts = self._device.empty((len(cells), len(self._dots), 2))
        if len(self._dots):
            parallel = self._device.is_worth_sharing(images, 500_000)
            bands = self._device.bands_per_image if parallel else 1
            flow, blur = self._flow(cells, loads), self._preset.marker_blur
            draw_markers(flow, self._dots, *self._pixel, blur, images, shifts, bands, parallel)
        return shifts

    def give(self, cells: np.ndarray, load: GelLoad) -> np.ndarray:
        """(4, 4) the rigid motion that best follows the gel under one contact, as the load drags it."""
        batch = self._device.put(cells[None])
        drag = self._device.get((self._flow(batch, [load]) - self._flow(batch, None))[0]).reshape(2, -1)
        # The hardest-pressed cells are the last to slip.
        weights = self._preset.layer.pressure(cells.ravel().astype(float)) ** 2 + 1e-30
        weights /= weights.sum()
        centre, shift = self._places @ weights, drag @ weights
        x, y = self._places - centre[:, None]
        angle = weights @ (x * drag[1] - y * drag[0]) / (weights @ (x * x + y * y) + self._cell[0] ** 2 / 6)
        motion, cosine, sine = np.eye(4), np.cos(angle), np.sin(angle)
        motion[:2, :2] = (cosine, -sine), (sine, cosine)
        motion[:2, 3] = centre + shift - motion[:2, :2] @ centre
        return motion

    def _flow(self, cells: Array, loads: Sequence[GelLoad] | None) -> Array:
        parts = self._press[0] @ cells[:, None, None] @ self._press[1]
        if loads is not None:
            parts += (self._drag[0] @ self.traction(cells, loads)[:, None, :, None] @ self._drag[1]).sum(2)
        sunk = cells.mean((1, 2))[:, None, None, None]
        flow = parts.sum(2) + sunk / (1 + sunk / _FURTHEST_SINKING) * self._swell
        return flow / (1 + (flow * flow).sum(1)[:, None] / _FURTHEST**2) ** 0.5


def _spreading(cells: int, side: float, widths: Sequence[float]) -> tuple[np.ndarray, ...]:
    """Gaussians of each width, and two derivatives. The gel may bulge past the pad's edges."""
    bells = np.stack([bell(centres(cells), cells, width / side) for width in widths])
    bells /= np.maximum(np.reshape(widths, (-1, 1, 1)) * cells / side, 0.4) * np.sqrt(2 * np.pi)
    slopes = np.gradient(bells, side / cells, axis=1)
    return bells, slopes, np.gradient(slopes, side / cells, axis=1)
