"""Volume, centre of mass and inertia of triangle meshes."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from trimesh.grouping import unique_rows


class Solid(NamedTuple):
    """A body's volume, centre of mass (3,), and the covariance (3, 3) of its mass about that centre."""

    volume: float
    centre: np.ndarray
    covariance: np.ndarray

    @property
    def unit_inertia(self) -> np.ndarray:
        return np.trace(self.covariance) * np.eye(3) - self.covariance


def enclosed_solid(triangles: np.ndarray) -> Solid:
    """The uniform solid inside closed (F, 3, 3) triangles. Its volume is negative if they face inwards."""
    apex = triangles[0, 0].astype(float)
    corners = triangles - apex
    volumes = np.einsum("ij,ij->i", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6
    volume = volumes.sum()
    if volume == 0:
        return Solid(0.0, apex, np.zeros((3, 3)))
    shares = volumes / volume
    sums = corners[:, 0] + corners[:, 1] + corners[:, 2]
    centre = shares @ sums / 4
    second_moment = sum((points.T * shares) @ points for points in (sums, *corners.swapaxes(0, 1))) / 20
    return Solid(volume, apex + centre, second_moment - np.outer(centre, centre))


def combine(solids: list[Solid], masses: list[float]) -> Solid:
    shares = np.divide(masses, sum(masses))
    centres = np.array([solid.centre for solid in solids])
    centre = shares @ centres
    offsets = centres - centre
    within = np.tensordot(shares, [solid.covariance for solid in solids], 1)
    return Solid(sum(solid.volume for solid in solids), centre, within + (offsets.T * shares) @ offsets)


def capped_triangles(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The mesh's triangles, and a fan across each of its holes."""
    first, welded = unique_rows(vertices, digits=6)
    points, corners = vertices[first].astype(float), welded[faces]
    starts, ends = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    edges = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(points),) * 2).tocsr()
    unmatched = (edges - edges.T).maximum(0).tocoo()
    _, hole = connected_components(unmatched, directed=False)
    centres = np.stack([np.bincount(hole, axis) for axis in points.T], axis=1) / np.bincount(hole)[:, None]
    fans = np.stack([points[unmatched.col], points[unmatched.row], centres[hole[unmatched.row]]], axis=1)
    return np.concatenate([vertices[faces], np.repeat(fans, unmatched.data.astype(int), axis=0)])
