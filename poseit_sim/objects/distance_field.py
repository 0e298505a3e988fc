"""Distances to an object's convex parts, on a grid, so that thousands of finger places are tried at once."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull, KDTree

from poseit_sim.objects.grasp_object import GraspObject
from poseit_sim.objects.surface_points import spread_points

_SPACING = 0.003
_MOST_CELLS = 400_000
_REACH = 0.03
_TOUCHED_WITHIN = 0.02
_ROUNDING = 0.004
_TRUE_SURFACE_WITHIN = 0.003


class DistanceField:
    """Signed distances in metres, in the frame of the object's mesh. They level off 3 cm outside it.

    Attributes:
        surface: (N, 3) points spread evenly on the mesh.
    """

    def __init__(self, held: GraspObject) -> None:
        self.surface = np.ascontiguousarray(spread_points(held.mesh).points.T)
        self._low, size = held.hull.min(axis=0) - _REACH, np.ptp(held.hull, axis=0) + 2 * _REACH
        self._spacing = max(_SPACING, np.cbrt(size.prod() / _MOST_CELLS))
        self._shape = np.ceil(size / self._spacing).astype(int) + 1
        self._strides = np.array([self._shape[1] * self._shape[2], self._shape[2], 1])
        cells = (np.moveaxis(np.indices(self._shape), 0, -1) * self._spacing + self._low).astype(np.float32)
        distances = np.full(self._shape, _REACH, np.float32)
        for part in held.convex_parts:
            planes = ConvexHull(part).equations.astype(np.float32)
            first = ((part.min(axis=0) - _REACH - self._low) / self._spacing).astype(int).clip(0)
            end = ((part.max(axis=0) + _REACH - self._low) / self._spacing).astype(int) + 1
            across = slice(first[1], end[1]), slice(first[2], end[2])
            for layer, points in zip(distances[first[0] : end[0]], cells[first[0] :], strict=False):
                outside = (planes[:, :3] @ points[across].reshape(-1, 3).T + planes[:, 3:]).max(axis=0)
                layer[across] = np.minimum(layer[across], outside.reshape(layer[across].shape))
        rounded = gaussian_filter(distances, _ROUNDING / self._spacing, mode="nearest")
        slopes = np.stack(np.gradient(rounded, self._spacing), axis=-1).reshape(-1, 3)
        self._distances = distances.ravel()
        self._flatness = np.linalg.norm(slopes, axis=1)
        self._normals = slopes / np.maximum(self._flatness, 1e-6)[:, None]
        # Hulls bridge hollows, where a finger would be seen to press on air.
        near = np.flatnonzero((self._distances > 0) & (self._distances < _TOUCHED_WITHIN))
        feet = cells.reshape(-1, 3)[near] - self._distances[near, None] * self._normals[near]
        gaps, _ = KDTree(self.surface).query(feet, distance_upper_bound=_TRUE_SURFACE_WITHIN)
        self._flatness[near[np.isinf(gaps)]] /= 2

    def rough_distance(self, points: np.ndarray) -> np.ndarray:
        """(...) for (..., 3) points, to within a cell."""
        return self._distances[self._cells(points) @ self._strides]

    def probe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Distance, outward normal and flatness at (..., 3) points.

        Flatness is 1 over a face, less over an edge, and halved where the parts stand clear of the mesh.
        """
        cells = self._cells(points)
        index = cells @ self._strides
        normals = self._normals[index]
        beyond = ((points - self._low - cells * self._spacing) * normals).sum(axis=-1)
        return self._distances[index] + beyond, normals, self._flatness[index]

    def curvature(self, points: np.ndarray) -> np.ndarray:
        """(N,) the mean curvature in 1/m around (N, 3) points of the surface: 0 if flat, 1 / r on a ball."""
        steps = self._spacing * np.eye(3)
        outside = (points + self._spacing * self.probe(points)[1])[:, None]
        spread = self.probe(outside + steps)[1] - self.probe(outside - steps)[1]
        return (np.trace(spread, axis1=1, axis2=2) / (4 * self._spacing)).clip(0)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        cells = ((points - self._low) / self._spacing + 0.5).astype(int)
        return np.minimum(np.maximum(cells, 0), self._shape - 1)
