# mypy: allow-untyped-defs
"""Adding a mesh's fine relief to an orthographic view of it."""

from typing import Any, NamedTuple

import numpy as np

from poseit_sim.errors import InputError
from poseit_sim.mesh import Mesh, Relief
from poseit_sim.render.clusters import clusters_of, per_object
from poseit_sim.render.raster import NO_FACE
from poseit_sim.render.runtime import Static, array, larger, ti

Heights: Any = array(ti.f32, 1, 4)
Tiles: Any = array(ti.f64, 1, 3)

# On a steeper face, relief shifts the surface along the pad's axis no further than at this cosine.
_STEEPEST_COSINE = 0.3
_BLUR_IN_CELLS = 0.5
_CELL_SIZES_KEPT = 4
_RUN = 64


class ReliefTables(NamedTuple):
    """A mesh's reliefs, as cells of one size can show them.

    Attributes:
        kinds: Each triangle's relief, or -1.
        tiles: Each relief's first row in `heights`, its samples a side, and its tiles a metre.
        heights: The four bilinear coefficients of each sample.
        reach: The most metres by which relief moves a surface along the view, or 0 for a smooth mesh.
    """

    kinds: np.ndarray
    tiles: np.ndarray
    heights: np.ndarray
    reach: float


_SMOOTH = ReliefTables(np.zeros(1, np.int32), np.zeros((1, 3)), np.zeros((1, 4), np.float32), 0.0)


def relief_tables(mesh: Mesh, cell: float) -> ReliefTables:
    if not mesh.reliefs or mesh.face_relief is None:
        return _SMOOTH
    tables = _by_cell_size(mesh)
    if (found := tables.get(cell)) is None:
        if len(tables) >= _CELL_SIZES_KEPT:
            tables.clear()
        found = tables[cell] = _tabulate(mesh, cell)
    return found


@per_object
def _by_cell_size(_: Mesh) -> dict[float, ReliefTables]:
    return {}


def _tabulate(mesh: Mesh, cell: float) -> ReliefTables:
    kinds = np.asarray(mesh.face_relief, np.int32)
    if kinds.shape != (len(mesh.faces),) or kinds.max() >= len(mesh.reliefs):
        raise InputError("A mesh's face_relief needs one entry a face: an index into reliefs, or -1.")
    each = [_band_limited(relief, cell) for relief in mesh.reliefs]
    starts = np.cumsum([0, *map(len, each[:-1])])
    tiles = np.column_stack(
        [starts, [(len(relief.heights), 1 / relief.tile_size) for relief in mesh.reliefs]]
    )
    heights = np.concatenate(each)
    reach = float(abs(heights[:, 0]).max()) / _STEEPEST_COSINE
    return ReliefTables(kinds[clusters_of(mesh).source_face], tiles, heights, reach)


def _band_limited(relief: Relief, cell: float) -> np.ndarray:
    """The tile without detail finer than a cell, as rows of `ReliefTables.heights`."""
    side = len(relief.heights)
    frequency = np.fft.fftfreq(side, relief.tile_size / side)
    gain = np.exp(-2 * (np.pi * _BLUR_IN_CELLS * cell * frequency) ** 2).astype(np.float32)
    spectrum = np.fft.rfft2(relief.heights) * np.outer(gain, gain[: side // 2 + 1])
    heights = np.fft.irfft2(spectrum, (side, side))
    along = np.roll(heights, -1, 1) - heights
    down, bend = (np.roll(values, -1, 0) - values for values in (heights, along))
    return np.stack([heights, along, down, bend], -1, dtype=np.float32).reshape(-1, 4)


@ti.func
def emboss(
    triangles: Static,
    kinds: Static,
    tiles: Static,
    heights: Static,
    view_and_inverse: Static,
    top,
    bottom,
    distance: Static,
    face: Static,
):
    """Move each drawn cell of rows top to bottom - 1 by its face's relief."""
    at, part = ti.Vector.zero(ti.i32, _RUN), ti.Matrix.zero(ti.f32, 3, _RUN)
    view, inverse = ti.cast(view_and_inverse[0], ti.f32), ti.cast(view_and_inverse[1], ti.f32)
    for row in range(top, bottom):
        end = 0
        while end < face.shape[1]:
            # A run of cells that see one face. On threads, only loops over local copies are vectorised.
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
                part[2, k] = distance[row, first + k]
            nearest = part[2, 0]
            for k in range(count):
                turns = origin + axes[:, 0] * k + axes[:, 2] * (part[2, k] - nearest)
                turns -= ti.cast(turns, ti.i32)
                place = ti.select(turns < 0, turns + 1, turns) * side
                corner = ti.math.clamp(ti.cast(place, ti.i32), 0, side - 1)
                part[0, k], part[1, k] = place - corner
                at[k] = start + corner.y * side + corner.x
            for k in range(count):
                height, along, down, bend = heights[at[k]]
                part[2, k] += shift * (
                    height + (part[0, k] * along + part[1, k] * (down + part[0, k] * bend))
                )
            for k in range(count):
                distance[row, first + k] = part[2, k]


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
