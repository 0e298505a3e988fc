# mypy: allow-untyped-defs
"""What faces a flat pad: an orthographic view of one mesh, with its fine relief."""

import numpy as np

from poseit_sim.errors import InputError
from poseit_sim.mesh import Mesh
from poseit_sim.render.clusters import Boxes, Indices, Triangles, clusters_of
from poseit_sim.render.raster import FloatImage, IntImage, Views, band_count, clear_band, rasterise
from poseit_sim.render.relief import Heights, Tiles, emboss, relief_tables
from poseit_sim.render.runtime import Float, Int, Static, kernel, scratch, share_next_loop

_FURTHEST = 1e30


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
    views = np.array([pad_T_mesh] * 2, np.float64)
    view = views[0]
    view[0] *= columns / extent[1]
    view[1] *= rows / extent[0]
    view[0, 3] += (columns - 1) / 2
    view[1, 3] += (rows - 1) / 2
    clusters = clusters_of(mesh)
    *tables, reach = relief_tables(mesh, max(extent[0] / rows, extent[1] / columns))
    if reach:
        views[1] = np.linalg.inv(view)
    images = np.empty(size, np.float32), scratch((rows, columns), "int32")
    bands, limits = band_count(size), (near, min(far + reach, _FURTHEST))
    _look(
        clusters.triangles, clusters.boxes, *tables, views, *limits, int(reach > 0), *images, bands, bands > 1
    )
    return images[0]


@kernel
def _look(
    triangles: Triangles,
    boxes: Boxes,
    kinds: Indices,
    tiles: Tiles,
    heights: Heights,
    view_and_inverse: Views,
    near: Float,
    far: Float,
    has_relief: Int,
    distance: FloatImage,
    face: IntImage,
    bands: Int,
    parallel: Static,
):
    share_next_loop(parallel)
    for band in range(bands):
        top, bottom = clear_band(band, bands, distance, face)
        view, end = view_and_inverse[0], boxes.shape[0]
        rasterise(triangles, boxes, 0, end, view, False, False, near, far, top, bottom, distance, face)
        if has_relief:
            emboss(triangles, kinds, tiles, heights, view_and_inverse, top, bottom, distance, face)
