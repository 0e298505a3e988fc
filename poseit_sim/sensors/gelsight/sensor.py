"""The GelSight as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.mesh import Mesh
from poseit_sim.render.devices import Array, device_named
from poseit_sim.render.surface import surface_distance
from poseit_sim.sensors.elastic_layer import ElasticLayer
from poseit_sim.sensors.gelsight.grids import COARSE, centres
from poseit_sim.sensors.gelsight.markers import GelLoad, Markers
from poseit_sim.sensors.gelsight.optics import Optics
from poseit_sim.sensors.gelsight.preset import Preset, load_preset
from poseit_sim.sensors.gelsight.variation import varied
from poseit_sim.sensors.image_size import checked_size

Load = GelLoad | Sequence[GelLoad | None] | None

_EXPOSURE_SPREAD = 0.006


@dataclass(frozen=True, eq=False)
class GelReading:
    """An image and the truth behind it. A batch's arrays start with an axis for the frame.

    Attributes:
        image: (H, W, 3) uint8 RGB.
        depth: (H, W) metres that the object reaches into the resting gel, 0 where it does not.
        mask: (H, W) bool, true in contact.
        pressure: (H, W) pascals. Times `GelSight.pixel_area`, it sums to the normal force in view.
        markers: (M, 2) column and row of each marker at rest, for every frame.
        marker_shifts: (M, 2) pixels by which each has moved.
        points: (K, 3) the contact in the pad frame, a point for each pixel. A batch has a list of them.
    """

    image: Array
    depth: Array
    mask: Array
    pressure: Array
    markers: Array
    marker_shifts: Array
    points: Array | list[Array]


class GelSight:
    """A camera-based tactile sensor. It keeps no state between frames.

    The pad frame has its origin at the apex of the resting gel, x along the image's columns, y along its
    rows and z out of the gel.

    Args:
        preset: "poseit", "gelsight-cmu", "gelsight-mini", or a file from `real2sim calibrate gelsight`.
        size: (height, width) of images and depth maps. By default the real sensor's, which is (480, 640)
            for the shipped presets. Every size shows the same part of the pad.
        device: "cpu" works on NumPy arrays, and "cuda" on torch tensors.
    """

    def __init__(
        self, preset: str | Path | Preset = "poseit", size: tuple[int, int] | None = None, device: str = "cpu"
    ) -> None:
        self.preset = preset if isinstance(preset, Preset) else load_preset(preset)
        self.size = checked_size(self.preset.size if size is None else size)
        self.device = device
        self._device = device_named(device)
        self._optics = Optics(self.preset, self.size, self._device)
        self._markers = Markers(self.preset, self.size, self._device)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.preset, self.size, self.device)

    @property
    def layer(self) -> ElasticLayer:
        """The gel's shape and stiffness, which turn depth into pressure."""
        return self.preset.layer

    @property
    def pixel_area(self) -> float:
        """Square metres."""
        return self._optics.pixel[0] * self._optics.pixel[1]

    def randomized(self, rng: np.random.Generator, strength: float = 1.0) -> "GelSight":
        """Another gel of this make, with its own lights, tint, markers, zoom, stiffness and wear.

        Strength 0 gives this one again. The pad's extent never changes.
        """
        require_within("strength", strength, 0, 3)
        return type(self)(varied(self.preset, _checked_rng(rng), strength), self.size, self.device)

    def depth(self, mesh: Mesh, pad_T_mesh: np.ndarray, near: float = -0.01) -> Array:
        """Metres that a mesh reaches into the resting gel at each pixel, 0 where it does not.

        Args:
            mesh: In metres. Any object with `vertices` and `faces` will do, such as a trimesh.
            pad_T_mesh: (4, 4), or (N, 4, 4) for (N, H, W) depth maps.
            near: Surfaces at a lower z lie behind the finger, and are ignored.
        """
        mesh = _as_mesh(mesh)
        if np.ndim(pad_T_mesh) == 3 and len(pad_T_mesh):
            return self._device.xp.stack([self.depth(mesh, pose, near) for pose in pad_T_mesh])
        return self._device.put(self._depth(mesh, pad_T_mesh, near, self.size))

    def dragged(self, mesh: Mesh, pad_T_mesh: np.ndarray, load: GelLoad, near: float = -0.01) -> np.ndarray:
        """The mesh's pose once the gel has given way sideways under the load.

        Rigid-body physics leaves that motion out. With it, a stuck imprint rides with the markers.
        """
        return self._markers.give(self._depth(_as_mesh(mesh), pad_T_mesh, near, COARSE), load) @ pad_T_mesh

    def render(self, depth: Array, load: Load = None, rng: np.random.Generator | None = None) -> Array:
        """The (H, W, 3) or (N, H, W, 3) uint8 RGB image.

        Args:
            depth: (H, W) or (N, H, W) metres that the object reaches into the resting gel. 0 or less
                is no touch.
            load: The shear and twist that drag the markers: one for all frames, or one for each.
            rng: Adds the camera's noise and exposure drift.
        """
        depth = self._checked(depth)
        images, _ = self._render(depth.reshape(-1, *self.size), load, rng)
        return images[0] if depth.ndim == 2 else images

    def read(self, depth: Array, load: Load = None, rng: np.random.Generator | None = None) -> GelReading:
        """Like `render`, with the contact's depth, mask, pressure, marker field and points."""
        depth = self._checked(depth)
        depths = depth.reshape(-1, *self.size).clip(0, None)
        images, shifts = self._render(depths, load, rng)
        masks = depths > 0
        points = []
        for each, mask in zip(depths, masks, strict=True):
            cloud = self._resting_points[mask]
            cloud[:, 2] -= each[mask]
            points.append(cloud)
        frames = 0 if depth.ndim == 2 else slice(None)
        pressure, markers = self.layer.pressure(depths[frames]), self._markers.rest + 0
        return GelReading(
            images[frames], depths[frames], masks[frames], pressure, markers, shifts[frames], points[frames]
        )

    def _checked(self, depth: Array) -> Array:
        try:
            depth = self._device.put(depth)
        except (TypeError, ValueError) as error:
            raise InputError(f"A depth map must be an array of numbers: {error}") from error
        if depth.ndim not in (2, 3) or tuple(depth.shape[-2:]) != self.size:
            raise InputError(
                f"This GelSight takes depths of shape {self.size} or (N, {self.size[0]}, {self.size[1]}), "
                f"not {tuple(depth.shape)}. Its size is set by GelSight(size=(height, width))."
            )
        return depth

    def _render(self, depths: Array, load: Load, rng: np.random.Generator | None) -> tuple[Array, Array]:
        loads = _one_per_frame(load, len(depths))
        images = self._device.empty((*depths.shape, 3), "uint8")
        shifts = self._device.empty((len(depths), len(self._markers.rest), 2))
        run = max(self._device.pixels_per_run // (self.size[0] * self.size[1]), 1)
        for start in range(0, len(depths), run):
            part = slice(start, start + run)
            cells = self._optics.pool(depths[part])
            self._optics.paint(depths[part], cells, images[part])
            shifts[part] = self._markers.draw(self._optics.halve(cells), loads and loads[part], images[part])
        if rng is not None:
            for image in images:
                gain = 1 + _EXPOSURE_SPREAD * _checked_rng(rng).standard_normal()
                self._device.expose(image, gain, self.preset.noise, rng)
        return images, shifts

    def _depth(self, mesh: Mesh, pad_T_mesh: np.ndarray, near: float, size: tuple[int, int]) -> np.ndarray:
        distance = surface_distance(mesh, pad_T_mesh, size, self.preset.view, near, far=0)
        np.subtract(_resting_gel(size, self.preset.view, self.layer.dome_radius)[2], distance, out=distance)
        return np.maximum(distance, 0, out=distance)

    @cached_property
    def _resting_points(self) -> Array:
        coordinates = _resting_gel(self.size, self.preset.view, self.layer.dome_radius)
        return self._device.put(np.stack(np.broadcast_arrays(*coordinates), -1))


@lru_cache(8)
def _resting_gel(
    size: tuple[int, int], view: tuple[float, float], dome_radius: float
) -> tuple[np.ndarray, ...]:
    y, x = (((centres(n) - 0.5) * side).astype(np.float32) for n, side in zip(size, view, strict=True))
    return x, y[:, None], (x**2 + y[:, None] ** 2) / np.float32(-2 * dome_radius)


def _as_mesh(mesh: Any) -> Mesh:
    if isinstance(mesh, Mesh):
        return mesh
    if not (hasattr(mesh, "vertices") and hasattr(mesh, "faces")):
        raise InputError(f"A mesh needs vertices and faces, as from trimesh.load_mesh(path), not {mesh!r}.")
    return Mesh(np.asarray(mesh.vertices), np.asarray(mesh.faces), np.empty((0, 3), np.uint8))


def _one_per_frame(load: Load, frames: int) -> list[GelLoad] | None:
    if load is None:
        return None
    loads = list(load) if isinstance(load, Sequence) else [load] * frames
    if len(loads) != frames or not all(isinstance(each, GelLoad | None) for each in loads):
        raise InputError(f"load must be a GelLoad, or a list with one for each of the {frames} depth maps.")
    return [each or GelLoad() for each in loads]


def _checked_rng(rng: np.random.Generator) -> np.random.Generator:
    if not isinstance(rng, np.random.Generator):
        raise InputError(f"rng must be a generator such as numpy.random.default_rng(0), not {rng!r}.")
    return rng
