"""An object's surface, from its points alone, with quick lookups of the nearest place on it."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

_CELLS = 80
_MARGIN = 0.03
_NEIGHBOURS = 10


class Shape:
    """Its frame is the object's, moved to ``centre``, so that a turn does not also move it.

    Attributes:
        centre: The mean of the points, in the object's frame.
        points: (N, 3) about the centre, in a random order.
        neighbours: (N, 10), the points nearest to each.
        axes: (3, 3), with a principal axis in each row.
        area: Of the surface, in square metres.
    """

    def __init__(self, object_points: np.ndarray) -> None:
        self.centre = object_points.mean(axis=0)
        self.points = (object_points - self.centre).astype(np.float32)
        self.axes = np.linalg.eigh(self.points.T @ self.points)[1].T
        gaps, self.neighbours = KDTree(self.points).query(self.points, _NEIGHBOURS)
        patches = self.points[self.neighbours] - self.points[self.neighbours].mean(axis=1, keepdims=True)
        self._normals = np.linalg.eigh(patches.swapaxes(1, 2) @ patches)[1][..., 0].copy()
        self.area = float(len(gaps) * np.pi * np.mean(gaps[:, -1] ** 2) / (_NEIGHBOURS - 1))
        self._low = self.points.min(axis=0) - _MARGIN
        extent = np.ptp(self.points, axis=0) + 2 * _MARGIN
        self._cell = float(extent.max() / _CELLS)
        self._reach = float(gaps[:, 3].mean() + self._cell / 2)
        self._last = (extent / self._cell).astype(np.int32)
        owners = np.full(self._last + 1, -1, np.int32)
        owners[tuple(self._cells(self.points).T)] = np.arange(len(self.points))
        self._owners = owners[tuple(distance_transform_edt(owners < 0, return_indices=True)[1])]

    def nearest(self, places: np.ndarray) -> np.ndarray:
        cells = self._cells(places)
        return self._owners[cells[..., 0], cells[..., 1], cells[..., 2]]

    def offsets(self, places: np.ndarray) -> np.ndarray:
        """From the surface to each place. A point stands for a flat disc that reaches its neighbours."""
        nearest = self.nearest(places)
        gaps, normals = places - self.points.take(nearest, axis=0), self._normals.take(nearest, axis=0)
        along = gaps - dot(gaps, normals)[..., None] * normals
        return gaps - along * np.minimum(self._reach / length(along), 1)[..., None]

    def _cells(self, places: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum((places - self._low) / self._cell, 0).astype(np.int32), self._last)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", first, second)


def length(vectors: np.ndarray) -> np.ndarray:
    """Never zero, so that it can divide."""
    return np.sqrt(dot(vectors, vectors) + 1e-14)
