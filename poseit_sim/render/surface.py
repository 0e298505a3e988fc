# mypy: allow-untyped-defs
"""What faces a flat pad: an orthographic view of one mesh, with its fine relief."""

from typing import Any

import numpy as np

from poseit_sim.errors import InputError
from poseit_sim.mesh import Mesh, Relief
from poseit_sim.render.clusters import Boxes, Indices, Triangles, clusters_of, per_object
from poseit_sim.render.raster import NO_FACE, FloatImage, IntImage, Views, band_count, clear_band, rasterise
from poseit_sim.render.runtime import Float, Int, Static, array, kernel, larger, share_next_loop, ti

Heights: Any = array(ti.f32, 1)
Tiles: Any = array(ti.f64, 1, 3)

# On a steeper face, relief shifts the surface along the pad's axis no further than at this cosine.
_STEEPEST_COSINE = 0.3
_BLUR_IN_CELLS = 0.5
_CELL_SIZES_KEPT = 4
_RUN = 64


def surface_distance(
    mesh: Mesh,
    pad_T_mesh: np.ndarray,
    size: tuple[int, int],
    extent: tuple[float, float],
    near: float,
    far: float = np.inf,
) -> np.ndarray:
    """The z of the nearest surface at the centre of each cell of a pad, looking along the pad's +z.

    Args:
        mesh: Both sides of its faces count.
        pad_T_mesh: (4, 4) rigid transform.
        size: (rows, columns) of cells. Columns run along x and rows along y.
        extent: (height, width) in metres that the cells tile, centred on the pad's origin.
        near: Surfaces at a lower z are ignored.
        far: Surfaces that lie wholly at a higher z may be left out, which saves time.

    Returns:
        (rows, columns) float32 metres, inf where there is no surface.
    """
    if np.shape(pad_T_mesh) != (4, 4) or not np.isfinite(pad_T_mesh).all():
        raise InputError("A mesh's pose must be a finite 4x4 matrix.")
    rows, columns = size
    view = np.array(pad_T_mesh, np.float64, order="C")
    view[0] *= columns / extent[1]
    view[1] *= rows / extent[0]
    view[0, 3] += (columns - 1) / 2
    view[1, 3] += (rows - 1) / 2
    clusters = clusters_of(mesh)
    distance, face = np.empty(size, np.float32), np.empty(size, np.int32)
    bands = band_count(size)
    geometry = clusters.triangles, clusters.boxes, view[None]
    _look(*geometry, near, min(far + _tallest_relief(mesh), 1e30), distance, face, bands, bands > 1)
    if mesh.reliefs and mesh.face_relief is not None:
        cell = max(extent[0] / rows, extent[1] / columns)
        views = np.stack([view, np.linalg.inv(view)])
        _emboss(clusters.triangles, *_relief_tables(mesh, cell), views, distance, face, bands, bands > 1)
    return distance


@per_object
def _tallest_relief(mesh: Mesh) -> float:
    return max((float(abs(relief.heights).max()) for relief in mesh.reliefs), default=0) / _STEEPEST_COSINE


@per_object
def _by_cell_size(_: Mesh | Relief) -> dict[float, Any]:
    return {}


def _relief_tables(mesh: Mesh, cell: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each triangle's relief, each relief's (first height, side, tiles a metre), and all the heights."""
    tables = _by_cell_size(mesh)
    if cell not in tables:
        if len(tables) == _CELL_SIZES_KEPT:
            tables.clear()
        kinds = np.asarray(mesh.face_relief, np.int32)
        if kinds.shape != (len(mesh.faces),) or kinds.max() >= len(mesh.reliefs):
            raise InputError("A mesh's face_relief needs one entry a face: an index into reliefs, or -1.")
        heights = [_band_limited(relief, cell) for relief in mesh.reliefs]
        starts = np.cumsum([0] + [tile.size for tile in heights])
        tiles = [
            (start, len(relief.heights), 1 / relief.tile_size)
            for start, relief in zip(starts, mesh.reliefs, strict=False)
        ]
        tables[cell] = kinds[clusters_of(mesh).source_face], np.array(tiles), np.concatenate(heights)
    return tables[cell]


def _band_limited(relief: Relief, cell: float) -> np.ndarray:
    """The tile without detail finer than a cell, flattened, with its first row and column repeated."""
    side = len(relief.heights)
    frequency = np.fft.fftfreq(side, relief.tile_size / side)
    gain = np.exp(-2 * (np.pi * _BLUR_IN_CELLS * cell * frequency) ** 2).astype(np.float32)
    spectrum = np.fft.rfft2(relief.heights) * np.outer(gain, gain[: side // 2 + 1])
    return np.pad(np.fft.irfft2(spectrum, (side, side)), (0, 1), "wrap").astype(np.float32).ravel()


@kernel
def _look(
    triangles: Triangles,
    boxes: Boxes,
    views: Views,
    near: Float,
    far: Float,
    distance: FloatImage,
    face: IntImage,
    bands: Int,
    parallel: Static,
):
    share_next_loop(parallel)
    for band in range(bands):
        top, bottom = clear_band(band, bands, distance, face)
        view, end = views[0], boxes.shape[0]
        rasterise(triangles, boxes, 0, end, view, False, False, near, far, top, bottom, distance, face)


@kernel
def _emboss(
    triangles: Triangles,
    kinds: Indices,
    tiles: Tiles,
    heights: Heights,
    view_and_inverse: Views,
    distance: FloatImage,
    face: IntImage,
    bands: Int,
    parallel: Static,
):
    share_next_loop(parallel)
    for band in range(bands):
        at, shifted = ti.Vector.zero(ti.i32, _RUN), ti.Vector.zero(ti.f32, _RUN)
        part = ti.Matrix.zero(ti.f32, 2, _RUN)
        view, inverse = ti.cast(view_and_inverse[0], ti.f32), ti.cast(view_and_inverse[1], ti.f32)
        for row in range(band * face.shape[0] // bands, (band + 1) * face.shape[0] // bands):
            end = 0
            while end < face.shape[1]:
                # A run of cells that see one face. The loops over it that write to local arrays are fast.
                first, slot = end, face[row, end]
                limit = ti.min(first + _RUN, face.shape[1])
                while end < limit and face[row, end] == slot:
                    end += 1
                if slot == NO_FACE or kinds[slot] < 0:
                    continue
                count, tile = ti.min(end - first, _RUN), tiles[kinds[slot]]
                start, side = ti.i32(tile[0]), ti.i32(tile[1])
                axes, shift = _projection(triangles[slot], view, inverse)
                axes *= ti.f32(tile[2])
                origin = ti.math.fract(axes @ ti.Vector([first, row, distance[row, first], 1.0]))
                for k in range(count):
                    turns = (
                        origin
                        + axes[:, 0] * k
                        + axes[:, 2] * (distance[row, first + k] - distance[row, first])
                    )
                    turns -= ti.cast(turns, ti.i32)
                    place = ti.select(turns < 0, turns + 1, turns) * side
                    corner = ti.math.clamp(ti.cast(place, ti.i32), 0, side - 1)
                    part[0, k], part[1, k] = place - corner
                    at[k] = start + corner.y * (side + 1) + corner.x
                for k in range(count):
                    upper, lower = heights[at[k]], heights[at[k] + side + 1]
                    upper += part[0, k] * (heights[at[k] + 1] - upper)
                    lower += part[0, k] * (heights[at[k] + side + 2] - lower)
                    shifted[k] = distance[row, first + k] + shift * (upper + part[1, k] * (lower - upper))
                for k in range(count):
                    distance[row, first + k] = shifted[k]


@ti.func
def _projection(corners, view, inverse):
    """From (column, row, z, 1) to the two mesh axes of a face's tile; and z's change per unit of height."""
    normal = (corners[1, :] - corners[0, :]).cross(corners[2, :] - corners[0, :])
    cosine, lean = view[2, :].xyz.dot(normal) / (normal.norm() + 1e-30), abs(normal)
    along_x = lean.x >= lean.y and lean.x >= lean.z
    along_z = not along_x and lean.z > lean.y
    axes = [
        ti.select(along_x, inverse[1, :], inverse[0, :]),
        ti.select(along_z, inverse[1, :], inverse[2, :]),
    ]
    return ti.Matrix.rows(axes), ti.math.sign(cosine) / larger(abs(cosine), _STEEPEST_COSINE)
