"""Evenly spread points that stand for a mesh's surface while grasps are sought."""

from typing import NamedTuple

import numpy as np

from poseit_sim.mesh import Mesh

_SPACING = 0.0016
_COUNT_RANGE = (5_000, 300_000)
# Successive multiples of these fill the unit square evenly (the R2 sequence).
_STEPS = np.array([[0.7548776662466927], [0.5698402909980532]])


class SurfacePoints(NamedTuple):
    """(3, N) float32 points and unit normals, and the mesh's area. A normal may point either way."""

    points: np.ndarray
    normals: np.ndarray
    area: float


def spread_points(mesh: Mesh) -> SurfacePoints:
    first, second, third = (mesh.vertices.T.take(corner, axis=1) for corner in mesh.faces.T)
    second, third = second - first, third - first
    normals = np.cross(second, third, axis=0)
    double_areas = np.linalg.norm(normals, axis=0)
    running_area = np.cumsum(double_areas, dtype=float) / 2
    area = running_area[-1]
    count = int(np.clip(area / _SPACING**2, *_COUNT_RANGE))

    index = np.arange(count)
    face = np.searchsorted(running_area, (index + 0.5) * (area / count))
    multiples = _STEPS * index
    square = (multiples - np.floor(multiples)).astype(np.float32)
    u, v = np.where(square[0] + square[1] > 1, 1 - square, square)
    points = first.take(face, axis=1) + u * second.take(face, axis=1) + v * third.take(face, axis=1)
    return SurfacePoints(points, normals.take(face, axis=1) / double_areas[face], area)
