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
    clear_band,
    edge_functions,
    project,
    rasterise,
)
from poseit_sim.render.runtime import (
    Float,
    Int,
    Static,
    array,
    kernel,
    larger,
    scratch,
    share_next_loop,
    smaller,
    ti,
)
from poseit_sim.render.scene import FaceRecords, Paints, Parts, Scene, Texels

ColourImage: Any = array(ti.u8, 2, 3)
Lights: Any = array(ti.f32, 1, 3, 4)

_KEY_LIGHT = np.array([0.36, -0.48, 0.8])
_AMBIENT, _SKY, _KEY, _FILL, _GLOSS = 0.4, 0.1, 0.36, 0.24, 36.0
_FAR = 1e6
_TEXELS_PER_PIXEL = 2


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
    eye = -world_T_camera[:3, 2]
    halfway = (_KEY_LIGHT + eye) / (np.linalg.norm(_KEY_LIGHT + eye) + 1e-6)
    directions = np.array([_KEY_LIGHT, (0, 0, 1), eye, halfway])
    lights = (world_T_meshes[:, :3, :3].swapaxes(1, 2) @ directions.T).astype(np.float32, order="C")
    buffers = scratch(depth.shape, "float32"), scratch(depth.shape, "int32")
    bands = band_count(depth.shape)
    arrays = vars(scene).values()
    _photograph(*arrays, views, lights, mask_ids, near, *buffers, rgb, depth, mask, bands, bands > 1)


@kernel
def _photograph(
    triangles: Triangles,
    boxes: Boxes,
    parts: Parts,
    normals: Triangles,
    faces: FaceRecords,
    paints: Paints,
    texels: Texels,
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
        top, bottom = clear_band(band, bands, order, face)
        for mesh in range(parts.shape[0]):
            first, end, solid = parts[mesh][:3]
            view = views[mesh]
            rasterise(triangles, boxes, first, end, view, True, solid, near, _FAR, top, bottom, order, face)
        known, mask_id, first_texel, side = NO_FACE, 0, 0, 0
        planes, origin = ti.Matrix.zero(ti.f32, 7, 3), ti.Vector.zero(ti.i32, 2)
        for row in range(top, bottom):
            for column in range(face.shape[1]):
                slot = face[row, column]
                if slot == NO_FACE:
                    continue
                z = -1 / order[row, column]
                if 0 < depth[row, column] <= z:
                    continue
                if slot != known:
                    known, record = slot, faces[slot]
                    mesh = record[3]
                    paint = ti.Matrix.cols([paints[record[0]], paints[record[1]], paints[record[2]]])
                    corners = project(views[mesh], triangles[slot])
                    planes, origin, texture_share = _planes(corners, paint, normals[slot], lights[mesh])
                    mask_id, first_texel, side = mask_ids[mesh], parts[mesh][3], parts[mesh][4]
                    while side > 1 and texture_share * side * side > _TEXELS_PER_PIXEL:
                        first_texel, side = first_texel + side * side, side >> 1
                value = planes @ ti.Vector([column - origin.x, row - origin.y, 1]) * z
                colour = value[:3]
                if side > 0:
                    colour = _sample(texels, first_texel, side, value[3:5])
                lit = ti.cast(colour * value[5] + value[6] + 0.5, ti.i32)
                rgb[row, column] = ti.cast(ti.math.clamp(lit, 0, 255), ti.u8)
                depth[row, column], mask[row, column] = z, mask_id


@ti.func
def _planes(corners, paint, normals, light):
    """How a triangle looks across the image.

    Returns rows that take (column, row, 1), counted from an origin, to red, green, blue, u, v, brightness
    and gloss, each over Z; that origin; and the share of the texture that one pixel covers.
    """
    edges, determinant = edge_functions(corners)
    # An origin near the triangle keeps single precision enough.
    origin = ti.cast(smaller(larger(corners[0, :].xy / larger(corners[0, 3], 1e-6), 0.0), 4096.0), ti.i32)
    edges[:, 2] = edges @ ti.Vector([origin.x, origin.y, 1])
    scale = 1 / determinant
    weights, planes = ti.cast(edges * scale, ti.f32), ti.Matrix.zero(ti.f32, 7, 3)
    planes[:5, :] = paint @ weights
    planes[5:, :] = _light(normals * ti.select(determinant < 0, 1.0, -1.0) @ light) @ weights
    along, across = paint[3:, 1] - paint[3:, 0], paint[3:, 2] - paint[3:, 0]
    area = along.cross(across)
    return planes, origin, ti.f32(abs(area * scale * (corners[:, 2].sum() / 3) ** 3))


@ti.func
def _light(cosines):
    """Brightness and gloss at three corners, from their normals' cosines with each of the four directions."""
    key, up, eye, halfway = cosines[:, 0], cosines[:, 1], cosines[:, 2], cosines[:, 3]
    brightness = _AMBIENT + _SKY * up + _KEY * larger(key, 0.0) + _FILL * larger(eye, 0.0)
    # The floor keeps the power clear of denormal numbers, which are slow.
    return ti.Matrix.rows([brightness, _GLOSS * larger(halfway, 0.5) ** 32])


@ti.func
def _sample(texels: Static, first, side, uv):
    place = uv * side - 0.5
    low = ti.floor(place, ti.i32)
    part, high, low = place - low, (low + 1) & (side - 1), low & (side - 1)
    upper = ti.math.mix(texels[first + low.y * side + low.x], texels[first + low.y * side + high.x], part.x)
    lower = ti.math.mix(texels[first + high.y * side + low.x], texels[first + high.y * side + high.x], part.x)
    return ti.math.mix(upper, lower, part.y)
