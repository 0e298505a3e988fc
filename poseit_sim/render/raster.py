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
from poseit_sim.render.runtime import Static, array, larger, smaller, threads, ti

NO_FACE = -1

Views: Any = array(ti.f64, 1, 4, 4)
FloatImage: Any = array(ti.f32, 2)
IntImage: Any = array(ti.i32, 2)

# Triangles overlap by this many pixels, so that rounding opens no crack between them.
_OVERLAP = 1e-6
_ROUGH_OVERLAP = 0.02
_BEYOND = float("inf")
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
    return triangle @ view[:, :3].transpose() + ti.Matrix.rows([shift, shift, shift])


@ti.func
def edge_functions(corners):
    """Rows that take (column, row, 1) to each corner's weight / W, all times the returned determinant."""
    a, b, c = corners[0, :].xyw, corners[1, :].xyw, corners[2, :].xyw
    return ti.Matrix.rows([b.cross(c), c.cross(a), a.cross(b)]), a.dot(b.cross(c))


@ti.func
def clear_band(band, bands, order: Static, face: Static):
    """Empty one of the image's bands, and return its first row and the row after its last."""
    top, bottom = band * face.shape[0] // bands, (band + 1) * face.shape[0] // bands
    for row in range(top, bottom):
        for column in range(face.shape[1]):
            order[row, column], face[row, column] = _BEYOND, NO_FACE
    return top, bottom


@ti.func
def rasterise(
    triangles: Static,
    boxes: Static,
    first_cluster,
    end_cluster,
    view,
    perspective: Static,
    fronts_only,
    near,
    far,
    top,
    bottom,
    order: Static,
    face: Static,
):
    """Draw one mesh's clusters into rows top to bottom - 1, wherever they lower `order`."""
    width = order.shape[1]
    rough_view, wanted = ti.cast(view, ti.f32), ti.Vector.zero(ti.i32, CLUSTER_SIZE)
    x, y, z, w = view[0, :], view[1, :], view[2, :], view[3, :]
    sides = [y - top * w, (bottom - 1) * w - y, x, (width - 1) * w - x]
    ends = [z - ti.Vector([0, 0, 0, near]), ti.Vector([0, 0, 0, far]) - z]
    for cluster in range(first_cluster, end_cluster):
        box = boxes[cluster]
        if (
            _reaches(box, sides[0])
            and _reaches(box, sides[1])
            and _reaches(box, sides[2])
            and _reaches(box, sides[3])
            and _reaches(box, ends[0])
            and _reaches(box, ends[1])
        ):
            # This loop is vectorised, and rules out most triangles that are smaller than a pixel.
            for k in range(CLUSTER_SIZE):
                corners = project(rough_view, triangles[cluster * CLUSTER_SIZE + k])
                low, high = _bounds(corners, perspective, near, _ROUGH_OVERLAP, top, bottom, width)
                wanted[k] = ti.i32((low <= high).all())
            for k in range(CLUSTER_SIZE):
                if wanted[k]:
                    slot = cluster * CLUSTER_SIZE + k
                    corners = project(view, triangles[slot])
                    edges, determinant = edge_functions(corners)
                    facing = ti.select(fronts_only, -determinant, abs(determinant)) > 1e-12
                    if facing and _least(corners[:, 2]) <= far:
                        low, high = _bounds(corners, perspective, near, _OVERLAP, top, bottom, width)
                        weights = edges * (1 / determinant)
                        _fill(weights, corners[:, 2], low, high, slot, perspective, near, order, face)


@ti.func
def _reaches(box, plane):
    return plane.xyz.dot(box[0, :]) + abs(plane.xyz).dot(box[1, :]) + plane.w >= -_OVERLAP


@ti.func
def _fill(weights, z, low, high, slot, perspective: Static, near, order: Static, face: Static):
    nearest, closest, plane = near, _least(z), z @ weights
    if ti.static(perspective):
        nearest, closest = -1 / near, -1 / larger(_least(z), near / 2)
        plane = -(weights[0, :] + weights[1, :] + weights[2, :])
    # A level edge gets a slope so slight that it admits either the whole row or none of it.
    across = -1 / ti.select(abs(weights[:, 0]) < 1e-30, 1e-30, weights[:, 0])
    rate, crossing = weights[:, 1] * across, weights[:, 2] * across
    slack = _OVERLAP * (1 + abs(rate))
    # An edge bounds each row on the left or on the right. On the other side it is out of reach.
    lefts, rights = (
        ti.select(across < 0, crossing - slack, -_BEYOND),
        ti.select(across > 0, crossing + slack, _BEYOND),
    )
    first, last = ti.f64(low.x), ti.f64(high.x)
    for row in range(low.y, high.y + 1):
        left = ti.ceil(larger(_most(lefts + rate * row), first))
        right = smaller(_least(rights + rate * row), last)
        if left <= right:
            start = plane.y * row + plane.z
            for column in range(ti.i32(left), ti.i32(right) + 1):
                here = ti.f32(larger(start + plane.x * column, closest))
                if here >= nearest and here < order[row, column]:
                    order[row, column] = here
                    face[row, column] = slot


@ti.func
def _bounds(corners, perspective: Static, near, margin, top, bottom, width):
    """The first and the last (column, row) of a band that a triangle may cover."""
    scale = 1 / corners[:, 3] if ti.static(perspective) else 1.0
    x, y = corners[:, 0] * scale, corners[:, 1] * scale
    low, high = ti.Vector([_least(x), _least(y)]) - margin, ti.Vector([_most(x), _most(y)]) + margin
    if ti.static(perspective):
        cut = _least(corners[:, 2]) <= near
        low, high = ti.select(cut, -_BEYOND, low), ti.select(cut, _BEYOND, high)
    first, end = ti.Vector([0, top]), ti.Vector([width, bottom])
    low, high = smaller(larger(low, first), end), larger(smaller(high, end - 1), first - 1)
    # Casts round towards zero, so the numbers are made positive first.
    return end - ti.cast(end - low, ti.i32), ti.cast(high + 1, ti.i32) - 1


@ti.func
def _least(three):
    return smaller(smaller(three[0], three[1]), three[2])


@ti.func
def _most(three):
    return larger(larger(three[0], three[1]), three[2])
