# mypy: allow-untyped-defs
"""The rasteriser behind both the gel and the cameras.

A view is a 4x4 matrix from a mesh's frame to (X, Y, Z, W): the point lies at column X / W and row Y / W,
with pixel centres at whole numbers, and Z metres away. W is 1 in an orthographic view and Z in a perspective
one. Edges are tested in these homogeneous coordinates, so a triangle that crosses the near plane needs no
cutting. Each thread owns a band of rows and meets the triangles in the same order.

The buffer holds an order, which is linear across the image and smaller for nearer surfaces: Z in an
orthographic view and -1 / Z in a perspective one.
"""

from typing import Any

from poseit_sim.render.clusters import CLUSTER_SIZE
from poseit_sim.render.runtime import Static, array, threads, ti

NO_FACE = -1

Views: Any = array(ti.f64, 1, 4, 4)
FloatImage: Any = array(ti.f32, 2)
IntImage: Any = array(ti.i32, 2)

# Triangles overlap by this many pixels, so that rounding opens no crack between them.
_OVERLAP = 1e-6
_PIXELS_WORTH_A_THREAD = 20_000
_BANDS_PER_THREAD = 4


def band_count(size: tuple[int, int]) -> int:
    """Into how many bands an image is best split. With one, the work stays in the calling thread."""
    useful_threads = min(threads(), size[0] * size[1] // _PIXELS_WORTH_A_THREAD)
    return useful_threads * _BANDS_PER_THREAD if useful_threads > 1 else 1


@ti.func
def project(view, triangle):
    """A triangle's corners as the rows (X, Y, Z, W)."""
    shift = view[:, 3]
    return ti.cast(triangle, ti.f64) @ view[:, :3].transpose() + ti.Matrix.rows([shift, shift, shift])


@ti.func
def edge_functions(corners):
    """Rows that take (column, row, 1) to each corner's weight / W, all times the returned determinant."""
    a, b, c = corners[0, :].xyw, corners[1, :].xyw, corners[2, :].xyw
    return ti.Matrix.rows([b.cross(c), c.cross(a), a.cross(b)]), a.dot(b.cross(c))


@ti.func
def rasterise_band(
    triangles: Static,
    boxes: Static,
    first_cluster: Static,
    views: Static,
    perspective: Static,
    near,
    far,
    top,
    bottom,
    order: Static,
    face: Static,
):
    """Draw both sides of every triangle into rows top to bottom - 1. Empty pixels get an infinite order."""
    width = order.shape[1]
    for row in range(top, bottom):
        for column in range(width):
            order[row, column] = ti.math.inf
            face[row, column] = NO_FACE
    for mesh in range(views.shape[0]):
        view = views[mesh]
        x, y, z, w = view[0, :], view[1, :], view[2, :], view[3, :]
        sides = [x, (width - 1) * w - x, y - top * w, (bottom - 1) * w - y]
        ends = [z - ti.Vector([0, 0, 0, near]), ti.Vector([0, 0, 0, far]) - z]
        for cluster in range(first_cluster[mesh], first_cluster[mesh + 1]):
            box = boxes[cluster]
            if (
                _reaches(box, sides[2])
                and _reaches(box, sides[3])
                and _reaches(box, sides[0])
                and _reaches(box, sides[1])
                and _reaches(box, ends[0])
                and _reaches(box, ends[1])
            ):
                for slot in range(cluster * CLUSTER_SIZE, (cluster + 1) * CLUSTER_SIZE):
                    corners = project(view, triangles[slot])
                    _draw(corners, slot, perspective, near, far, top, bottom, order, face)


@ti.func
def _reaches(box, plane):
    return plane.xyz.dot(box[0, :]) + abs(plane.xyz).dot(box[1, :]) + plane.w >= -_OVERLAP


@ti.func
def _draw(corners, slot, perspective: Static, near, far, top, bottom, order: Static, face: Static):
    x, y, z = corners[:, 0], corners[:, 1], corners[:, 2]
    low = ti.Vector([0, top], ti.f64)
    high = ti.Vector([order.shape[1] - 1, bottom - 1], ti.f64)
    if ti.static(perspective):
        x, y = x / z, y / z
    if ti.static(not perspective) or z.min() > near:
        low = ti.max(low, ti.ceil(ti.Vector([x.min(), y.min()]) - _OVERLAP))
        high = ti.min(high, ti.floor(ti.Vector([x.max(), y.max()]) + _OVERLAP))
    if low.x <= high.x and low.y <= high.y and z.max() >= near and z.min() <= far:
        edges, determinant = edge_functions(corners)
        if abs(determinant) > 1e-12:
            edges *= 1 / determinant
            nearest, closest, plane = near, z.min(), z @ edges
            if ti.static(perspective):
                nearest, closest = -1 / near, -1 / ti.max(z.min(), near / 2)
                plane = -(edges[0, :] + edges[1, :] + edges[2, :])
            # A level edge gets a slope so slight that it admits either the whole row or none of it.
            across = ti.select(abs(edges[:, 0]) < 1e-30, 1e-30, edges[:, 0])
            crossing_rate, crossing = -edges[:, 1] / across, -edges[:, 2] / across
            slack = _OVERLAP * (1 + abs(crossing_rate))
            for row in range(ti.i32(low.y), ti.i32(high.y) + 1):
                at = crossing + crossing_rate * row
                left = ti.min(ti.select(across > 0, at - slack, low.x).max(), high.x + 1)
                right = ti.max(ti.select(across < 0, at + slack, high.x).min(), low.x - 1)
                start = plane.y * row + plane.z
                for column in range(
                    ti.ceil(ti.max(left, low.x), ti.i32), ti.floor(ti.min(right, high.x), ti.i32) + 1
                ):
                    here = ti.f32(ti.max(start + plane.x * column, closest))
                    if here >= nearest and here < order[row, column]:
                        order[row, column] = here
                        face[row, column] = slot
