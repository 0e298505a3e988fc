# mypy: allow-untyped-defs
"""A perspective view of a scene: colour, depth and mask, drawn over what the images already hold."""

from typing import Any

import numpy as np

from poseit_sim.render.clusters import Boxes, Indices, Triangles
from poseit_sim.render.raster import (
    NO_FACE,
    FloatImage,
    IntImage,
    Views,
    band_count,
    edge_functions,
    project,
    rasterise_band,
)
from poseit_sim.render.runtime import Float, Int, Static, array, kernel, share_next_loop, ti
from poseit_sim.render.scene import FaceRecords, Paints, Scene, Texels, Textures

ColourImage: Any = array(ti.u8, 2, 3)
Lights: Any = array(ti.f32, 1, 3, 3)

_KEY_LIGHT = np.array([0.36, -0.48, 0.8])
_AMBIENT, _SKY, _KEY, _FILL, _GLOSS = 0.4, 0.1, 0.36, 0.24, 36.0
_FAR = 1e6


def photograph(
    scene: Scene,
    world_T_meshes: np.ndarray,
    mask_ids: np.ndarray,
    intrinsics: np.ndarray,
    world_T_camera: np.ndarray,
    near: float,
    rgb: np.ndarray,
    depth: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Draw into `rgb`, `depth` and `mask` wherever the scene is nearer than `depth`, or `depth` is 0."""
    camera_T_meshes = np.linalg.inv(world_T_camera) @ world_T_meshes
    views = intrinsics[[0, 1, 2, 2]] @ camera_T_meshes[:, :3]
    directions = np.array([_KEY_LIGHT, (0, 0, 1), -world_T_camera[:3, 2]])
    lights = (directions @ world_T_meshes[:, :3, :3]).astype(np.float32)
    buffers = np.empty(depth.shape, np.float32), np.empty(depth.shape, np.int32)
    bands = band_count(depth.shape)
    arrays = vars(scene).values()
    _photograph(*arrays, views, lights, mask_ids, near, *buffers, rgb, depth, mask, bands, bands > 1)


@kernel
def _photograph(
    triangles: Triangles,
    boxes: Boxes,
    first_cluster: Indices,
    normals: Triangles,
    faces: FaceRecords,
    paints: Paints,
    texels: Texels,
    textures: Textures,
    views: Views,
    lights: Lights,
    mask_ids: Indices,
    near: Float,
    order: FloatImage,
    face: IntImage,
    rgb: ColourImage,
    depth: FloatImage,
    mask: IntImage,
    bands: Int,
    parallel: Static,
):
    share_next_loop(parallel)
    for band in range(bands):
        top, bottom = band * face.shape[0] // bands, (band + 1) * face.shape[0] // bands
        rasterise_band(triangles, boxes, first_cluster, views, True, near, _FAR, top, bottom, order, face)
        known, mask_id, first_texel, side = NO_FACE, 0, 0, 0
        # Each row takes (column, row, 1) to a value over Z: red, green, blue, u, v, brightness and gloss.
        planes = ti.Matrix.zero(ti.f32, 7, 3)
        origin = ti.Vector.zero(ti.i32, 2)
        for row in range(top, bottom):
            for column in range(face.shape[1]):
                slot = face[row, column]
                if slot != NO_FACE:
                    z = -1 / order[row, column]
                    if depth[row, column] == 0 or z < depth[row, column]:
                        if slot != known:
                            known, record, origin = slot, faces[slot], ti.Vector([column, row])
                            mesh = record[3]
                            edges, determinant = edge_functions(project(views[mesh], triangles[slot]))
                            edges[:, 2] = edges @ ti.Vector([column, row, 1])
                            weights = ti.cast(edges * (1 / determinant), ti.f32)
                            corners = ti.Matrix.cols(
                                [paints[record[0]], paints[record[1]], paints[record[2]]]
                            )
                            planes[:5, :] = corners @ weights
                            outward = normals[slot] * ti.select(determinant < 0, 1.0, -1.0)
                            planes[5:, :] = _light(outward, lights[mesh]) @ weights
                            mask_id, first_texel, side = mask_ids[mesh], textures[mesh][0], textures[mesh][1]
                            if side > 0:
                                uv = corners[3:, :]
                                span = ti.Matrix.cols(
                                    [uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]]
                                ).determinant()
                                coverage = abs(span / determinant) * z * z * z
                                while side > 1 and coverage * side * side > 2:
                                    first_texel, side = first_texel + side * side, side // 2
                        value = planes @ ti.Vector([column - origin.x, row - origin.y, 1]) * z
                        colour = value[:3]
                        if side > 0:
                            colour = _sample(texels, first_texel, side, value[3:5])
                        lit = colour * value[5] + value[6] + 0.5
                        rgb[row, column] = ti.cast(ti.math.clamp(ti.cast(lit, ti.i32), 0, 255), ti.u8)
                        depth[row, column] = z
                        mask[row, column] = mask_id


@ti.func
def _light(normals, directions):
    """Brightness and gloss at three corners, from a key light, the sky and a fill light at the camera."""
    key, up, eye = normals @ directions[0, :], normals @ directions[1, :], normals @ directions[2, :]
    brightness = _AMBIENT + _SKY * up + _KEY * ti.max(key, 0) + _FILL * ti.max(eye, 0)
    halfway = (directions[0, :] + directions[2, :]).normalized(1e-6)
    return ti.Matrix.rows([brightness, _GLOSS * ti.max(normals @ halfway, 0) ** 32])


@ti.func
def _sample(texels: Static, first, side, uv):
    place = uv * side - 0.5
    low = ti.floor(place, ti.i32)
    part, high, low = place - low, (low + 1) & (side - 1), low & (side - 1)
    upper = ti.math.mix(texels[first + low.y * side + low.x], texels[first + low.y * side + high.x], part.x)
    lower = ti.math.mix(texels[first + high.y * side + low.x], texels[first + high.y * side + high.x], part.x)
    return ti.math.mix(upper, lower, part.y)
