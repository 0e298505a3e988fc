# mypy: allow-untyped-defs
"""A mesh's faces in small compact groups, so that the rasteriser can skip most of them."""

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from poseit_sim.errors import InputError
from poseit_sim.mesh import Mesh
from poseit_sim.render.runtime import array, kernel, share_next_loop, ti

CLUSTER_SIZE = 16
_BITS_PER_AXIS = 10

Key = TypeVar("Key")
Value = TypeVar("Value")

Points: Any = array(ti.f32, 1, 3)
Faces: Any = array(ti.i32, 1, 3)
Triangles: Any = array(ti.f32, 1, 3, 3)
Boxes: Any = array(ti.f32, 1, 2, 3)
Indices: Any = array(ti.i32, 1)
SortKeys: Any = array(ti.i64, 1)


def per_object(derive: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Remember what is derived from an object for as long as that object lives."""
    derived: weakref.WeakKeyDictionary[Key, Value] = weakref.WeakKeyDictionary()

    @functools.wraps(derive)
    def cached(key: Key) -> Value:
        if key not in derived:
            derived[key] = derive(key)
        return derived[key]

    return cached


@dataclass(frozen=True, eq=False)
class Clusters:
    """Triangles in runs of CLUSTER_SIZE. Copies of the last triangle fill the last run.

    Attributes:
        triangles: (F, 3, 3) float32 corners.
        boxes: (F / CLUSTER_SIZE, 2, 3) float32 centre and half sides of each run's bounding box.
        source_face: (F,) int32 index of each triangle among the mesh's faces.
    """

    triangles: np.ndarray
    boxes: np.ndarray
    source_face: np.ndarray


@per_object
def clusters_of(mesh: Mesh) -> Clusters:
    vertices = np.ascontiguousarray(mesh.vertices, np.float32)
    faces = np.ascontiguousarray(mesh.faces, np.int32)
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or not len(faces):
        raise InputError("A mesh needs (V, 3) vertices and (F, 3) faces, with at least one face.")
    if faces.min() < 0 or faces.max() >= len(vertices) or not np.isfinite(vertices).all():
        raise InputError("A mesh's vertices must be finite, and its faces must index them.")
    cells = (vertices - vertices.min()) * np.float32((2**_BITS_PER_AXIS - 1) / max(np.ptp(vertices), 1e-9))
    keys = np.empty(len(faces), np.int64)
    _morton_keys(cells, faces, keys)
    order = np.pad(np.sort(keys).astype(np.int32), (0, -len(faces) % CLUSTER_SIZE), "edge")
    triangles = np.empty((len(order), 3, 3), np.float32)
    boxes = np.empty((len(order) // CLUSTER_SIZE, 2, 3), np.float32)
    _gather(vertices, faces, order, triangles, boxes)
    return Clusters(triangles, boxes, order)


@kernel
def _morton_keys(cells: Points, faces: Faces, keys: SortKeys):
    """The place of each face's centre on a space-filling curve, with the face's index in the low half."""
    share_next_loop(False)
    for face in range(faces.shape[0]):
        bits = ti.cast((cells[faces[face][0]] + cells[faces[face][1]] + cells[faces[face][2]]) / 3, ti.i32)
        bits = (bits | bits << 16) & 0x030000FF
        bits = (bits | bits << 8) & 0x0300F00F
        bits = (bits | bits << 4) & 0x030C30C3
        bits = (bits | bits << 2) & 0x09249249
        keys[face] = ti.cast(bits[0] | bits[1] << 1 | bits[2] << 2, ti.i64) << 32 | face


@kernel
def _gather(vertices: Points, faces: Faces, order: Indices, triangles: Triangles, boxes: Boxes):
    share_next_loop(False)
    for cluster in range(boxes.shape[0]):
        low = vertices[faces[order[cluster * CLUSTER_SIZE]][0]]
        high = low
        for slot in range(cluster * CLUSTER_SIZE, (cluster + 1) * CLUSTER_SIZE):
            face = faces[order[slot]]
            a, b, c = vertices[face[0]], vertices[face[1]], vertices[face[2]]
            triangles[slot] = ti.Matrix.rows([a, b, c])
            low, high = ti.min(low, a, b, c), ti.max(high, a, b, c)
        # The margin covers the rounding of the centre.
        boxes[cluster] = ti.Matrix.rows([(low + high) / 2, (high - low) / 2 + 1e-6 * abs(high)])
