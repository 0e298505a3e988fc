# mypy: allow-untyped-defs
"""Meshes packed into the flat arrays from which one kernel launch draws a whole scene."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from poseit_sim.errors import InputError
from poseit_sim.mesh import Mesh
from poseit_sim.render.clusters import Faces, Indices, Points, Triangles, clusters_of, per_object
from poseit_sim.render.runtime import array, kernel, share_next_loop, ti

_LARGEST_TEXTURE = 1024
_CREASE_COSINE = 0.8
_SCENES_KEPT = 16
_MIXERS = np.random.default_rng(0).integers(2**63, size=3, dtype=np.uint64) | np.uint64(1)

FaceRecords: Any = array(ti.i32, 1, 4)
Paints: Any = array(ti.f32, 1, 5)
Texels: Any = array(ti.u8, 1, 3)
Parts: Any = array(ti.i32, 1, 5)


@dataclass(frozen=True, eq=False)
class Scene:
    """Several meshes, each in its own frame. The first two arrays are those of `Clusters`.

    Attributes:
        parts: (meshes, 5) first cluster, the cluster after the last, whether the mesh is a solid, first
            texel, and the texture's side, which is 0 without a texture.
        normals: (F, 3, 3) unit normals at the corners.
        faces: (F, 4) each triangle's three rows in `paints`, then its mesh.
        paints: (V, 5) red, green, blue, and the texture's column and row as fractions.
        texels: (T, 3) each mesh's square texture, followed by its halvings down to one texel.
    """

    triangles: np.ndarray
    boxes: np.ndarray
    parts: np.ndarray
    normals: np.ndarray
    faces: np.ndarray
    paints: np.ndarray
    texels: np.ndarray


@dataclass(frozen=True, eq=False)
class _Looks:
    normals: np.ndarray
    faces: np.ndarray
    paints: np.ndarray
    texels: np.ndarray
    texture_side: int
    solid: bool


@lru_cache(_SCENES_KEPT)
def scene_of(meshes: tuple[Mesh, ...]) -> Scene:
    clusters, looks = [clusters_of(mesh) for mesh in meshes], [_looks_of(mesh) for mesh in meshes]
    first_paint = _starts([each.paints for each in looks])
    first_texel = _starts([each.texels for each in looks])
    first_cluster = _starts([each.boxes for each in clusters])
    parts = [
        (*first_cluster[k : k + 2], each.solid, first_texel[k], each.texture_side)
        for k, each in enumerate(looks)
    ]
    return Scene(
        triangles=np.concatenate([each.triangles for each in clusters]),
        boxes=np.concatenate([each.boxes for each in clusters]),
        parts=np.array(parts, np.int32),
        normals=np.concatenate([each.normals for each in looks]),
        faces=np.concatenate(
            [each.faces + np.array([*[first_paint[k]] * 3, k], np.int32) for k, each in enumerate(looks)]
        ),
        paints=np.concatenate([each.paints for each in looks]),
        texels=np.concatenate([each.texels for each in looks]),
    )


def _starts(arrays: list[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, arrays)], dtype=np.int32)


@per_object
def _looks_of(mesh: Mesh) -> _Looks:
    order, count = clusters_of(mesh).source_face, len(mesh.vertices)
    if np.shape(mesh.colors) != (count, 3) or (mesh.uv is not None and np.shape(mesh.uv) != (count, 2)):
        raise InputError("A mesh needs (V, 3) colors, and any uv must be (V, 2), for its V vertices.")
    faces = np.ascontiguousarray(mesh.faces, np.int32)
    normals = np.empty((len(order), 3, 3), np.float32)
    links = np.full(count, -1, np.int32), np.empty(faces.size, np.int32)
    vertices = np.ascontiguousarray(mesh.vertices, np.float32)
    _corner_normals(vertices, faces, order, *links, np.empty((len(faces), 4), np.float32), normals)
    paints = np.zeros((count, 5), np.float32)
    paints[:, :3] = mesh.colors
    levels = [np.zeros((0, 0, 3), np.uint8)]
    if mesh.texture is not None and mesh.uv is not None:
        paints[:, 3:] = np.nan_to_num(mesh.uv) * (1, -1) + (0, 1)
        levels = _halvings(mesh.texture)
    texels = np.concatenate([level.reshape(-1, 3) for level in levels])
    records = np.zeros((len(order), 4), np.int32)
    records[:, :3] = faces.take(order, 0)
    return _Looks(normals, records, paints, texels, len(levels[0]), _is_solid(vertices, faces))


def _is_solid(vertices: np.ndarray, faces: np.ndarray) -> bool:
    """Whether the surface is closed and faces outwards, so that the backs of its faces are always hidden."""
    # Each edge of a closed surface is walked once each way, so an antisymmetric hash of the edges sums to 0.
    bits = (vertices + np.float32(0)).view(np.uint32).astype(np.uint64)
    hashed = bits @ _MIXERS
    a, b, c = hashed.take(faces.T)
    a2, b2, c2 = (hashed ^ (hashed >> np.uint64(29))).take(faces.T)
    if (a * (b2 - c2) + b * (c2 - a2) + c * (a2 - b2)).sum():
        return False
    p, q, r = vertices.take(faces.T, 0)
    return bool((p * np.cross(q - p, r - p)).sum() > 0)


def _halvings(texture: np.ndarray) -> list[np.ndarray]:
    if texture.ndim != 3 or texture.shape[2] != 3 or texture.dtype != np.uint8 or not texture.size:
        raise InputError("A mesh's texture must be (H, W, 3) uint8.")
    side = min(_LARGEST_TEXTURE, 1 << (max(texture.shape[:2]) - 1).bit_length())
    levels = []
    while side:
        texture = cv2.resize(texture, (side, side), interpolation=cv2.INTER_AREA)
        levels.append(texture)
        side //= 2
    return levels


NormalsAndAreas: Any = array(ti.f32, 1, 4)


@kernel
def _corner_normals(
    vertices: Points,
    faces: Faces,
    order: Indices,
    last_corner: Indices,
    earlier_corner: Indices,
    flat: NormalsAndAreas,
    normals: Triangles,
):
    """At each corner, the mean normal of the faces around its vertex that no crease parts from its own."""
    share_next_loop(False)
    for face in range(faces.shape[0]):
        a, b, c = vertices[faces[face][0]], vertices[faces[face][1]], vertices[faces[face][2]]
        across = (b - a).cross(c - a)
        area = across.norm() + 1e-20
        flat[face] = ti.math.vec4(across / area, area)
        for k in range(3):
            earlier_corner[3 * face + k] = last_corner[faces[face][k]]
            last_corner[faces[face][k]] = 3 * face + k
    share_next_loop(False)
    for slot in range(order.shape[0]):
        own = flat[order[slot]].xyz
        for k in range(3):
            total = ti.Vector.zero(ti.f32, 3)
            corner = last_corner[faces[order[slot]][k]]
            while corner >= 0:
                other = flat[ti.raw_div(corner, 3)]
                total += other.xyz * ti.select(other.xyz.dot(own) > _CREASE_COSINE, other.w, 0.0)
                corner = earlier_corner[corner]
            normals[slot][k, :] = total.normalized(1e-20)
